//! FITS images and cubes. Headers keep their cards byte for byte, and other HDUs are carried over.

mod header;
mod read;
mod scaling;
mod write;

pub(super) use read::decode;
pub(super) use write::{encode, own_units};

use super::interleave::Block;
use super::limits::count;
use header::Header;
use scaling::Scaling;

/// A part of a file.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Unit {
    /// Whole HDUs that are not restored.
    Carried(Vec<u8>),
    Cube(Cube),
}

/// An HDU that is restored.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Cube {
    header: Header,
    scaling: Scaling,
    /// One plane.
    block: Block,
    /// The axes along which the planes lie, the slowest first.
    outer: Vec<usize>,
}

/// Drops the other planes, and moves the reference pixel so that world coordinates stay true.
pub(super) fn keep_plane(units: &mut Vec<Unit>, index: usize) {
    let mut first = 0;
    units.retain_mut(|unit| {
        let Unit::Cube(Cube { header, outer, block, .. }) = unit else { return true };
        let planes = first..first + count(outer);
        first = planes.end;
        let mut rest = index.saturating_sub(planes.start);
        let lowest_axis = if block.channels() > 1 { 4 } else { 3 };
        for (axis, length) in (lowest_axis..).zip(outer.iter_mut().rev()) {
            header.set_number(&format!("NAXIS{axis}"), 1.0);
            let keyword = format!("CRPIX{axis}");
            if let Some(reference) = header.number(&keyword) {
                header.set_number(&keyword, reference - (rest % *length) as f64);
            }
            rest /= std::mem::replace(length, 1);
        }
        planes.contains(&index)
    });
}
