//! The planes from which a choice is made, in bounded memory.

use super::Context;
use crate::io::Stored;
use crate::restore::calibration;
use crate::{Image, Result};
use std::borrow::Cow;

const LEAST_PLANES: usize = 3;

/// All of `planes`, or as many as fit, at even steps. One of them has colour if any has.
pub(super) fn spread<'a>(
    (stack, options): Context<'a>,
    planes: &[usize],
) -> Result<Vec<Cow<'a, Image>>> {
    let count = options.affordable(stack, planes[0]).max(LEAST_PLANES).min(planes.len());
    let load = |plane: usize| stack.planes[plane].image.load();
    let mut images = calibration::spread(planes, count).map(load).collect::<Result<Vec<_>>>()?;
    let may_miss_colour = count < planes.len() && images[0].shape().layout.colours() > 1;
    if may_miss_colour && images.iter().all(|image| image.is_grey()) {
        let coloured = planes
            .iter()
            .copied()
            .map(load)
            .find(|image| !image.as_ref().is_ok_and(|i| i.is_grey()));
        images.extend(coloured.transpose()?);
    }
    Ok(images)
}

/// The middle of a run: as many planes as fit, but at least `least`.
pub(super) fn middle<'a>((stack, options): Context, run: &'a [usize], least: usize) -> &'a [usize] {
    let count = options.affordable(stack, run[0]).max(least).min(run.len());
    &run[(run.len() - count) / 2..][..count]
}
