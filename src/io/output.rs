//! From a stack's planes to the images that a format stores.

use super::array::recut;
use super::limits::count;
use super::{Cause, Format, Metadata, Saving, Shelf, Shelved, Stored};
use crate::{Error, Image, Layout, Result, SampleType, Shape};
use std::borrow::Cow;
use std::path::Path;

/// Planes and metadata as an encoder takes them.
pub(super) struct Output<'a> {
    images: Vec<Outgoing<'a>>,
    pub metadata: Cow<'a, Metadata>,
}

/// A plane on its way to a file. It is changed only as it is loaded.
pub(super) enum Outgoing<'a> {
    Given(&'a dyn Stored),
    Regrouped(Shelved),
    Converted(Box<Self>, SampleType),
    Marked(Box<Self>, Marking),
}

/// How missing pixels get a value that the integer type `depth` holds.
#[derive(Clone, Copy)]
pub(super) struct Marking {
    depth: SampleType,
    old: f64,
    new: f64,
    /// For valid pixels that have the new value.
    aside: f64,
}

impl Outgoing<'_> {
    pub fn all(planes: &[Self]) -> Vec<&dyn Stored> {
        planes.iter().map(|plane| plane as _).collect()
    }

    pub fn converted(self, depth: Option<SampleType>) -> Self {
        match depth.filter(|&depth| depth != self.sample_type()) {
            Some(depth) => Self::Converted(self.into(), depth),
            None => self,
        }
    }

    fn source(&self) -> &dyn Stored {
        match self {
            Self::Given(plane) => *plane,
            Self::Regrouped(plane) => plane,
            Self::Converted(plane, _) | Self::Marked(plane, _) => &**plane,
        }
    }
}

impl Stored for Outgoing<'_> {
    fn shape(&self) -> Shape {
        self.source().shape()
    }

    fn sample_type(&self) -> SampleType {
        match self {
            Self::Converted(_, depth) | Self::Marked(_, Marking { depth, .. }) => *depth,
            _ => self.source().sample_type(),
        }
    }

    fn load(&self) -> Result<Cow<'_, Image>> {
        let image = self.source().load()?;
        match self {
            Self::Converted(_, depth) => image.converted(*depth).map(Cow::Owned),
            Self::Marked(_, marking) => marking.apply(&image).map(Cow::Owned),
            _ => Ok(image),
        }
    }

    fn shelf(&self) -> Shelf {
        self.source().shelf()
    }
}

impl Marking {
    fn is_gap(self, value: f64) -> bool {
        value == self.old || value.is_nan()
    }

    fn apply(self, image: &Image) -> Result<Image> {
        // The valid pixels alone decide whether the type can hold the image.
        let (layout, valid) = (image.shape().layout, image.values().find(|&v| !self.is_gap(v)));
        let fill = |value| if self.is_gap(value) { valid.unwrap_or(0.0) } else { value };
        let filled =
            image.mapped(image.sample_type(), fill, |alpha| alpha).converted(self.depth)?;
        let mark = |(index, (before, after)): (usize, (f64, f64))| match after {
            _ if index % layout.channels() == layout.colours() => after,
            _ if self.is_gap(before) => self.new,
            _ if after == self.new => self.aside,
            _ => after,
        };
        let values = image.values().zip(filled.values()).enumerate().map(mark);
        Image::from_values(image.shape(), self.depth, values)
    }
}

impl<'a> Output<'a> {
    pub fn new(
        path: &Path,
        planes: &[&'a dyn Stored],
        metadata: &'a Metadata,
        saving: &Saving,
    ) -> Result<Self> {
        let (planes, masks) = planes.split_at(metadata.unmasked_count(planes.len()));
        let images = planes.iter().copied().map(Outgoing::Given).collect();
        let mut output = Self { images, metadata: Cow::Borrowed(metadata) };
        // Saving names the fault in a path without a format.
        let Some(format) = Format::from_path(path) else { return Ok(output) };
        output.mark_gaps(format, saving.depth);
        output
            .regroup(format, saving.depth)
            .map_err(|cause| Error::Write { path: path.into(), cause: cause.to_string() })?;
        if format == Format::Tiff {
            output.images.extend(masks.iter().copied().map(Outgoing::Given));
        }
        Ok(output)
    }

    pub fn images(&self) -> Vec<&dyn Stored> {
        Outgoing::all(&self.images)
    }

    /// Gives missing pixels a value that the integer type `depth` holds, where the format can name
    /// it. Valid pixels step aside from that value.
    fn mark_gaps(&mut self, format: Format, depth: Option<SampleType>) {
        let Some((depth, [lowest, highest])) = depth.zip(depth.and_then(SampleType::range)) else {
            return;
        };
        let old = match (self.metadata.no_data, format) {
            (Some(old), Format::Fits | Format::Tiff) => old,
            (None, Format::Fits) => f64::NAN,
            _ => return,
        };
        let is_held = old.fract() == 0.0 && (lowest..=highest).contains(&old);
        let spare = if lowest < 0.0 { lowest } else { highest };
        let new = if is_held { old } else { spare };
        let aside = if new == highest { new - 1.0 } else { new + 1.0 };
        let marking = Marking { depth, old, new, aside };
        let needs_marks = |image: &Outgoing| match is_held {
            true => Ok(image.sample_type().is_float()),
            false => image.load().map(|image| image.values().any(|value| marking.is_gap(value))),
        };
        // A plane that cannot be loaded fails again when it is written.
        if !self.images.iter().any(|image| needs_marks(image).unwrap_or(true)) {
            return;
        }
        self.images =
            self.images.drain(..).map(|image| Outgoing::Marked(image.into(), marking)).collect();
        self.metadata.to_mut().no_data = Some(new);
    }

    /// Puts planes that were cut along other axes back into the pages that the file had.
    fn regroup(&mut self, format: Format, depth: Option<SampleType>) -> Result<(), Cause> {
        let Metadata { bands: Some(bands), is_regrouped: true, axes, native, .. } = &*self.metadata
        else {
            return Ok(());
        };
        // Three channels fit into a picture, but a fourth would turn into its opacity.
        let is_picture = matches!(format, Format::Png | Format::Jpeg)
            && bands.layouts == [Layout::Rgb]
            && axes.plane_count() == 3;
        let is_own =
            native.format() == Some(format) && (format == Format::Fits || !format.is_array());
        if !(is_own || is_picture) || !axes.describe(&self.images()) {
            return Ok(());
        }
        // The type changes first, since a channel that goes back to alpha's place is not rescaled.
        let old: Vec<_> = self.images.drain(..).map(|image| image.converted(depth)).collect();
        let (old, shelf) = (Outgoing::all(&old), old[old.len() - 1].shelf());
        let mut next = recut(axes.blocks(&old));
        for _ in 0..count(&axes.shape()) / bands.samples() {
            let page = shelf.put_all(bands.split(next(bands.samples())?)?)?;
            self.images.extend(page.into_iter().map(Outgoing::Regrouped));
        }
        drop(next);
        if !self.metadata.masks.is_empty() {
            self.metadata.to_mut().first_mask = self.images.len();
        }
        Ok(())
    }
}
