//! FITS images and cubes. Headers keep their cards byte for byte, and other HDUs are carried over.

mod coordinates;
mod hdu;
mod header;
mod mosaic;
mod read;
mod role;
mod scaling;
mod tiles;
mod write;

pub(super) use read::{decode, history};
pub(super) use write::{encode, own_units};

use super::bands::Bands;
use super::limits::count;
use super::scaling::Scaling;
use super::{Levels, Shelved};
use crate::{Image, Layout, SampleType, Samples, Shape};
use header::Header;

/// A part of a file.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Unit {
    /// Bytes of HDUs that are not restored, as one row of an image.
    Carried(Shelved),
    Cube(Cube),
}

/// An HDU that is restored.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Cube {
    header: Header,
    scaling: Scaling,
    /// One plane.
    bands: Bands,
    /// The lengths of the axes along which the planes lie, the slowest first.
    outer: Vec<usize>,
}

/// There must be at least one byte.
fn as_row(bytes: Vec<u8>) -> Image {
    Image::new(Shape::new(bytes.len(), 1, Layout::Grey), Samples::U8(bytes))
        .expect("there are bytes")
}

/// The integers that a plane of this type would be stored as.
pub(super) fn levels(units: &[Unit], plane: usize, sample_type: SampleType) -> Option<Levels> {
    let mut end = 0;
    let scaling = units.iter().find_map(|unit| {
        let Unit::Cube(cube) = unit else { return None };
        end += count(&cube.outer);
        (plane < end).then_some(cube.scaling)
    })?;
    scaling.levels().filter(|_| scaling.is_read_as(sample_type))
}

/// Drops the other planes, and moves the reference pixel so that world coordinates stay true.
pub(super) fn keep_plane(units: &mut Vec<Unit>, index: usize) {
    let mut first = 0;
    units.retain_mut(|unit| {
        let Unit::Cube(Cube { header, outer, bands, .. }) = unit else { return true };
        let planes = first..first + count(outer);
        first = planes.end;
        if !planes.contains(&index) {
            // Extensions need a primary header, and may inherit its cards.
            let is_primary = header.has("SIMPLE");
            *unit = Unit::Carried(as_row(header.without_data().to_bytes()).into());
            return is_primary;
        }
        let mut rest = index - planes.start;
        let lowest_axis = if bands.channels() > 1 { 4 } else { 3 };
        for (axis, length) in (lowest_axis..).zip(outer.iter_mut().rev()) {
            coordinates::keep_place(header, axis, rest % *length);
            rest /= std::mem::replace(length, 1);
        }
        true
    });
}
