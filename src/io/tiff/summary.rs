//! What a file's tags mean to other formats and to the options.

use super::description::Description;
use super::directory::Directory;
use super::page::Page;
use super::tag::{self, alpha, photometric};
use super::{Structure, exif, imagej, ome, shaped};
use crate::io::{AxesSource, AxisKind, Format, Metadata, history};
use crate::{Image, Samples};

/// `image` is the first page's.
pub fn of(pages: &[Page], description: &Description, image: &Image) -> Metadata {
    let (first, tags) = (&pages[0], &pages[0].tags);
    let is_present = |tag| pages.iter().any(|page| page.tags.bytes(tag).is_some());
    let missed = tag::MISSED.into_iter().filter(|&(tag, _)| is_present(tag));
    let text = tags.text(tag::DESCRIPTION);
    Metadata {
        icc: tags.bytes(tag::ICC).map(<[u8]>::to_vec),
        exif: exif::from_tags(tags),
        xmp: tags.bytes(tag::XMP).map(<[u8]>::to_vec),
        description: text.filter(|text| !description.is_structural && !text.is_empty()),
        pixels_per_metre: tags.pixels_per_metre(description.resolution_units),
        no_data: first.no_data().map(|value| as_stored(value, image)),
        has_tone_curve: first.is(photometric::YCBCR),
        has_separate_channels: description.has_separate_channels,
        objectives: description.objectives.clone(),
        is_inverted: first.is(photometric::WHITE_IS_ZERO),
        is_premultiplied: tags.number(tag::EXTRA_SAMPLES) == Some(alpha::PREMULTIPLIED),
        history: history(tags),
        left_out: missed.map(|(_, name)| name).collect(),
        ..Metadata::default()
    }
}

pub fn history(tags: &Directory) -> Vec<String> {
    history::ours(tags.text(tag::HISTORY).unwrap_or_default().lines())
}

/// Writers print the ends of the range of 32-bit floats with as few as two digits.
fn as_stored(no_data: f64, image: &Image) -> f64 {
    let Samples::F32(samples) = image.samples() else { return no_data };
    let end = f32::MAX.copysign(no_data as f32);
    let is_near_end = (no_data / f64::from(end) - 1.0).abs() < 1e-3;
    let is_end = is_near_end && !samples.contains(&(no_data as f32));
    (if is_end { end } else { no_data as f32 }).into()
}

pub fn spacing(kind: AxisKind, description: &Description, metadata: &Metadata) -> Option<f64> {
    let stated = description.spacings.iter().find(|spacing| spacing.0 == kind);
    let has_unit = description.resolution_units[0].is_some();
    let from_tags =
        if has_unit { metadata.resolution_step(kind) } else { metadata.pixel_size(kind) };
    stated.map(|spacing| spacing.1).or(from_tags)
}

impl Structure {
    fn text(&self) -> String {
        self.pages[0].tags.text(tag::DESCRIPTION).unwrap_or_default()
    }

    fn is_georeferenced(&self) -> bool {
        tag::GEO.iter().any(|&tag| self.pages[0].tags.bytes(tag).is_some())
    }

    /// `has_colours` says that its samples were taken as RGB.
    pub fn is_picture(&self, has_colours: bool) -> bool {
        let tags = &self.pages[0].tags;
        let has = |tag| tags.bytes(tag).is_some() || tags.children.contains_key(&tag);
        let is_measured = Description::is_microscopy(&self.text())
            || self.is_georeferenced()
            || [tag::GDAL_METADATA, tag::GDAL_NO_DATA, tag::CFA_PATTERN].into_iter().any(has);
        !is_measured && (has_colours || has(tag::ICC) || has(tag::EXIF))
    }

    /// Whether its description may be replaced by one that gives other axes.
    pub(super) fn can_restate(&self) -> bool {
        let text = self.text();
        text.is_empty() || imagej::is_imagej(&text) || shaped::is_shaped(&text)
    }

    /// What an output in `format` lacks, besides what none gets.
    pub fn left_out(&self, format: Format, metadata: &Metadata) -> Vec<&'static str> {
        let (is_tiff, is_ome) = (format == Format::Tiff, ome::is_ome(&self.text()));
        let is_fixed = is_tiff && !self.can_restate();
        let has_depth = metadata.is_voxel_stated && metadata.axes.voxel()[0].is_some();
        let is_photo = matches!(format, Format::Png | Format::Jpeg);
        let parts = [
            (!is_tiff && self.is_georeferenced(), "georeferencing"),
            (!is_tiff && is_ome, "OME metadata"),
            (is_photo && exif::loses_maker_note(&self.pages[0].tags), "maker note"),
            (is_fixed && metadata.axes.source() == AxesSource::Stated, "stated axes"),
            (is_fixed && has_depth && !is_ome, "stated spacing in depth"),
        ];
        parts.into_iter().filter_map(|(is_lost, name)| is_lost.then_some(name)).collect()
    }
}
