//! How large a file may be. Headers are checked before anything is allocated for their samples.

use super::AxisKind::{X, Y};
use super::{Axes, Cause};

/// The most pixels in one plane.
pub const MAX_PIXELS: usize = 1 << 31;
/// The most pages or planes in one file.
pub const MAX_PLANES: usize = 1 << 20;
/// The most pixels in all planes of one file.
pub const MAX_TOTAL_PIXELS: u64 = 1 << 36;

/// The most bytes that one byte of Deflate can stand for.
pub(super) const DEFLATE_RATIO: u64 = 1032;

/// What a file's headers have announced so far.
#[derive(Default)]
pub(super) struct Tally {
    planes: usize,
    pixels: u64,
}

impl Tally {
    pub fn add(&mut self, [width, height]: [usize; 2], planes: usize) -> Result<(), Cause> {
        let pixels = width.saturating_mul(height);
        if pixels > MAX_PIXELS {
            let cause = format!("its {width}×{height} pixels are over the limit of {MAX_PIXELS}");
            return Err(cause.into());
        }
        if pixels == 0 || planes == 0 {
            return Err("it has no pixels".into());
        }
        self.planes = self.planes.saturating_add(planes);
        check_planes(self.planes)?;
        self.pixels += pixels as u64 * planes as u64;
        if self.pixels > MAX_TOTAL_PIXELS {
            let cause =
                format!("its planes are over the limit of {MAX_TOTAL_PIXELS} pixels in all");
            return Err(cause.into());
        }
        Ok(())
    }
}

/// For a file that holds one array.
pub(super) fn check_array(axes: &Axes) -> Result<(), Cause> {
    Tally::default()
        .add([axes.length(X), axes.length(Y)], axes.plane_count().min(count(&axes.shape())))
}

pub(super) fn check_planes(count: usize) -> Result<(), Cause> {
    if count > MAX_PLANES {
        return Err(format!("it is over the limit of {MAX_PLANES} pages or planes").into());
    }
    Ok(())
}

/// The product of an array's lengths. It saturates.
pub(super) fn count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, &length| count.saturating_mul(length))
}
