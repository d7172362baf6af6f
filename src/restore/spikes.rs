//! Hot pixels and cosmic rays. They never passed through the PSF, and deblurring would make
//! them ring.

use crate::raster::{Rect, Sample, with_values};
use crate::{Psf, View};
use rayon::prelude::*;
use std::ops::Range;

/// A spike stands this many typical differences between neighbours above all of its own.
const LEAST_HEIGHT: f64 = 20.0;
/// Its brightest neighbour has less than this share of what a point source would give it.
const SHARE_OF_SPILL: f64 = 0.25;

/// Pixels of a row that are ruled out together.
const RUN: usize = 16;

/// The spikes' indices in reading order. `roughness` is the typical difference between neighbours.
pub(super) fn find(image: &View, psf: &Psf, roughness: f64) -> Vec<usize> {
    let (whole, spill) = (Rect::whole(image.shape()), least_spill(psf));
    let least_height = LEAST_HEIGHT * roughness;
    let is_spike = |x: usize, y: usize| {
        let colour = image.colour(x, y)?;
        let is_lone = |c: usize| {
            let around = Rect::pixel(x, y).grown(1, whole).positions();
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
        (0..image.shape().layout.colours()).any(is_lone).then_some(y * whole.right + x)
    };
    let channels = image.shape().layout.channels();
    let in_row = |y: usize| {
        let length = whole.right * channels;
        let runs = with_values!(image, samples => steep_runs(&samples[y * length..][..length], channels, least_height));
        runs.into_iter().flatten().filter_map(move |x| is_spike(x, y))
    };
    whole.rows().into_par_iter().flat_map_iter(in_row).collect()
}

/// The runs of a row's pixels in which a sample may stand `height` above one beside it. Most
/// runs have none, which vector instructions can tell quickly.
fn steep_runs<T: Sample>(row: &[T], channels: usize, height: f64) -> Vec<Range<usize>> {
    let pixels = row.len() / channels;
    let is_steep = |run: &Range<usize>| {
        let samples =
            &row[run.start.saturating_sub(1) * channels..pixels.min(run.end + 1) * channels];
        let steps = samples
            .iter()
            .zip(&samples[channels..])
            .map(|(&a, &b)| (b.into() as f32 - a.into() as f32).abs());
        // A missing neighbour gives NaN, which counts as steep.
        pixels == 1 || !steps.fold(true, |is_level, step| is_level & (step <= height as f32))
    };
    (0..pixels).step_by(RUN).map(|first| first..pixels.min(first + RUN)).filter(is_steep).collect()
}

/// The least that any tap of the PSF has in its brightest neighbour, as a share of itself. Taps
/// under a hundredth of the peak do not count.
fn least_spill(psf: &Psf) -> f64 {
    let [width, height] = psf.size();
    let whole = Rect::of_size(width, height);
    let tap = |(x, y)| psf.taps()[y * width + x];
    let peak = psf.taps().iter().copied().fold(0.0, f64::max);
    let spill = |(x, y)| {
        let around = Rect::pixel(x, y).grown(1, whole).positions();
        around.filter(|&at| at != (x, y)).map(tap).fold(0.0, f64::max) / tap((x, y))
    };
    whole.positions().filter(|&at| tap(at) > peak / 100.0).map(spill).fold(1.0, f64::min)
}
