//! Hot pixels and cosmic rays. They never passed through the PSF, and deblurring would make
//! them ring.

use crate::raster::Rect;
use crate::{Image, Psf};
use rayon::prelude::*;

/// A spike stands this many typical differences between neighbours above all of its own.
const LEAST_HEIGHT: f64 = 20.0;
/// Its brightest neighbour has less than this share of what a point source would give it.
const SHARE_OF_SPILL: f64 = 0.25;

/// The spikes' indices in reading order. `roughness` is the typical difference between neighbours.
pub(super) fn find(image: &Image, psf: &Psf, roughness: f64) -> Vec<usize> {
    let (whole, spill) = (Rect::whole(image.shape()), least_spill(psf));
    let least_height = LEAST_HEIGHT * roughness;
    let is_spike = |x: usize, y: usize| {
        let (colour, beside) = (
            image.colour(x, y)?,
            image.colour(x.checked_sub(1).unwrap_or(1).min(whole.right - 1), y),
        );
        let is_high =
            |c: usize| beside.is_none_or(|beside| f64::from(colour[c] - beside[c]) > least_height);
        let is_lone = |c: usize| {
            let around =
                Rect { left: x, top: y, right: x + 1, bottom: y + 1 }.grown(1, whole).positions();
            let neighbours =
                around.filter(|&at| at != (x, y)).filter_map(|(x, y)| image.colour(x, y));
            let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
            let (low, high) =
                neighbours.map(|colour| colour[c].into()).fold((f64::MAX, f64::MIN), widen);
            let value = f64::from(colour[c]);
            low <= high
                && value - high > least_height
                && high - low < SHARE_OF_SPILL * spill * (value - low)
        };
        (0..image.shape().layout.colours())
            .any(|c| is_high(c) && is_lone(c))
            .then_some(y * whole.right + x)
    };
    let in_row = |y| (0..whole.right).filter_map(move |x| is_spike(x, y));
    whole.rows().into_par_iter().flat_map_iter(in_row).collect()
}

/// The least that any tap of the PSF has in its brightest neighbour, as a share of itself. Taps
/// under a hundredth of the peak do not count.
fn least_spill(psf: &Psf) -> f64 {
    let [width, height] = psf.size();
    let whole = Rect { left: 0, top: 0, right: width, bottom: height };
    let tap = |(x, y)| psf.taps()[y * width + x];
    let peak = psf.taps().iter().copied().fold(0.0, f64::max);
    let spill = |(x, y)| {
        let around =
            Rect { left: x, top: y, right: x + 1, bottom: y + 1 }.grown(1, whole).positions();
        around.filter(|&at| at != (x, y)).map(tap).fold(0.0, f64::max) / tap((x, y))
    };
    whole.positions().filter(|&at| tap(at) > peak / 100.0).map(spill).fold(1.0, f64::min)
}
