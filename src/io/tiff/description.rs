//! What the first page's description says about all pages.

use super::{imagej, ome, shaped};
use crate::io::axes::Extent;
use crate::io::bands::Bands;
use crate::io::{Axes, AxisKind};
use crate::{Objective, SampleType};

#[derive(Default)]
pub struct Description {
    /// It is about the file's structure, and is no text for people.
    pub is_structural: bool,
    /// The axes along which the pages lie, the slowest first. Empty if they are not known.
    pub outer: Vec<Extent>,
    /// All axes, if it gives an array whose last ones need not be those of a page.
    pub array: Option<Vec<Extent>>,
    /// Each page's position and channel, if it lists them.
    pub places: Vec<Option<[usize; 2]>>,
    /// It counts the samples of a pixel as channels.
    pub has_separate_channels: bool,
    /// tifffile wrote it from an array without names, and calls any 3 or 4 samples RGB or RGBA.
    pub is_bare_array: bool,
    /// How many pages follow each other under the only directory.
    pub unlisted_pages: Option<usize>,
    /// The micrometres in the unit of the resolution tags, across and down.
    pub resolution_units: [Option<f64>; 2],
    /// For each channel.
    pub objectives: Vec<Objective>,
    /// In µm or seconds.
    pub spacings: Vec<(AxisKind, f64)>,
}

impl Description {
    /// `bands` are those of the first of the `pages`.
    pub fn new(text: &str, pages: usize, bands: &Bands) -> Self {
        imagej::describe(text, pages, bands.channels())
            .or_else(|| ome::describe(text, pages, bands.channels()))
            .or_else(|| shaped::describe(text, pages, bands))
            .unwrap_or_default()
    }

    pub fn is_microscopy(text: &str) -> bool {
        imagej::is_imagej(text) || ome::is_ome(text)
    }
}

/// A description for pages that hold an array with these axes: ImageJ's where that can say it all,
/// or else tifffile's. What else `old` says is kept if it is of the same kind.
pub fn of_axes(axes: &Axes, bands: &Bands, sample_type: SampleType, old: Option<&str>) -> String {
    let is_shaped = old.is_some_and(|old| !imagej::is_imagej(old));
    let for_imagej = (!is_shaped).then(|| imagej::of_axes(axes, bands, sample_type, old));
    for_imagej.flatten().unwrap_or_else(|| shaped::of_axes(axes, old))
}
