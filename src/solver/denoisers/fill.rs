//! Filling the pixels that have no data.
//!
//! The weights are Shepard's (1968).

use super::kernel;
use crate::Result;
use crate::gpu::{Plane, Recording, named, shader};
use crate::lanes::Batch;

/// `data` with no void pixel. If it `wraps`, the padding mirrors the frame's start too.
pub(in crate::solver) fn filled(
    batch: &Batch,
    work: &mut Recording,
    data: &Plane,
    wraps: bool,
) -> Result<Plane> {
    let (fill, result) =
        (kernel(batch.strips, "patch_fill", shader!("patch_fill")), batch.scratch_plane()?);
    batch.table.run(
        work,
        &fill,
        &[data.into(), (&result).into()],
        &[named("wraps", u32::from(wraps))],
    );
    Ok(result)
}
