//! Pages for planes that come from another format, or that no longer fit their own pages.

use super::directory::Directory;
use super::page::Page;
use super::tag::{self, alpha, photometric};
use super::{Structure, description, exif};
use crate::Layout;
use crate::io::AxisKind::{C, S, X, Y};
use crate::io::bands::Bands;
use crate::io::metadata::Native;
use crate::io::raw::Storage;
use crate::io::{Axes, Metadata, Stored};
use tiff::tags::Type;

impl Structure {
    /// One page for each plane, or for each run of channels that an array had last.
    pub(super) fn for_planes(planes: &[&dyn Stored], metadata: &Metadata) -> Self {
        let (planes, masks) = planes.split_at(metadata.unmasked_count(planes.len()));
        let (mut first, common) = carried_tags(planes[0], metadata);
        let kind = |plane: &dyn Stored| (plane.shape(), plane.sample_type());
        let is_array = planes.iter().all(|&plane| kind(plane) == kind(planes[0]));
        let (axes, per_page) =
            if is_array { page_layout(planes, metadata) } else { (Axes::default(), 1) };

        let page = |(index, images): (usize, &[&dyn Stored])| {
            let mut tags = if index == 0 { std::mem::take(&mut first) } else { common.clone() };
            let layout = images[0].shape().layout;
            let meaning = match layout.colours() {
                3 => photometric::RGB,
                _ if metadata.is_inverted => photometric::WHITE_IS_ZERO,
                _ => photometric::BLACK_IS_ZERO,
            };
            tags.set(tag::PHOTOMETRIC, Type::SHORT, &[meaning]);
            let extra = match layout.has_alpha() {
                true if metadata.is_premultiplied => vec![alpha::PREMULTIPLIED],
                true => vec![alpha::STRAIGHT],
                false => vec![alpha::NONE; per_page - 1],
            };
            if !extra.is_empty() {
                tags.set(tag::EXTRA_SAMPLES, Type::SHORT, &extra);
            }
            let storage = Storage::of(images[0].sample_type(), tags.is_big_endian);
            let bands = Bands { layouts: vec![layout; per_page], ..Bands::of(images[0], false) };
            let mut page = Page { tags, bands, storage, is_mask: false };
            metadata.cfa(index * per_page).inspect(|letters| page.set_mosaic(letters));
            page
        };
        let mut pages: Vec<_> = planes.chunks(per_page).enumerate().map(page).collect();
        pages.extend(masks.iter().map(|&mask| Page::for_mask(mask, common.is_big_endian)));
        let mut structure = Self { is_big_tiff: false, pages };
        let has_spacing = axes.iter().any(|axis| axis.spacing.is_some());
        let has_outer = axes.outer().next().is_some();
        if structure.can_restate() && (has_outer || (has_spacing && !metadata.is_picture())) {
            structure.restate(&axes, planes[0]);
        }
        structure
    }

    /// Writes `axes` into the description, and their pixel size into the resolution tags.
    pub(super) fn restate(&mut self, axes: &Axes, first: &dyn Stored) {
        let Page { tags, bands, .. } = &mut self.pages[0];
        let old = tags.text(tag::DESCRIPTION).filter(|text| !text.is_empty());
        let text = description::of_axes(axes, bands, first.sample_type(), old.as_deref());
        tags.set_text(tag::DESCRIPTION, &text);
        if let [_, Some(y), Some(x)] = axes.voxel() {
            self.pages
                .iter_mut()
                .for_each(|page| page.tags.set_pixels_per_unit([1.0 / x, 1.0 / y]));
        }
    }
}

/// The axes in the order in which they are stored, and the planes in one page.
fn page_layout(planes: &[&dyn Stored], metadata: &Metadata) -> (Axes, usize) {
    let axes = metadata.axes_of(planes);
    let kinds: Vec<_> = axes.iter().map(|axis| axis.kind).collect();
    let channels = axes.length(C);
    let is_grey = planes[0].shape().layout == Layout::Grey;
    match kinds.ends_with(&[Y, X, C]) && is_grey && channels <= u16::MAX.into() {
        true => (axes, channels),
        false => (axes.with_plane_last([Y, X, S]), 1),
    }
}

/// The tags for the first page, and those for each further one.
fn carried_tags(plane: &dyn Stored, metadata: &Metadata) -> (Directory, Directory) {
    let mut first = metadata.exif.as_deref().and_then(exif::to_tags).unwrap_or_default();
    let shape = plane.shape();
    if let Native::Tiff(old) = &metadata.native
        && old.pages[0].bands.size == [shape.width, shape.height]
    {
        // Its EXIF, if it has any, is in this byte order too.
        let mut kept = old.pages[0].tags.clone();
        kept.retain(|tag| tag::GEO.contains(&tag) || tag == tag::HISTORY);
        first.is_big_endian = kept.is_big_endian;
        first.fields.extend(kept.fields);
    }
    let mut common = Directory { is_big_endian: first.is_big_endian, ..Directory::default() };
    metadata.pixels_per_metre.inspect(|&resolution| common.set_pixels_per_metre(resolution));
    metadata.icc.as_ref().inspect(|icc| common.set_bytes(tag::ICC, Type::UNDEFINED, icc));
    first.fields.extend(common.fields.clone());
    metadata.xmp.as_ref().inspect(|xmp| first.set_bytes(tag::XMP, Type::BYTE, xmp));
    metadata.description.as_ref().inspect(|text| first.set_text(tag::DESCRIPTION, text));
    (first, common)
}
