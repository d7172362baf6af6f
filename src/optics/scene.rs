//! An image as light in one channel.

use super::Field;
use crate::raster::{Rect, Sample, Survey, median, quantile, with_values};
use crate::{SampleType, Transfer, View};
use rayon::prelude::*;

/// Fewer samples at the highest value are no plateau.
const LEAST_CLIPPED: usize = 8;
/// JPEG's ripples take a clipped plateau down by about this many levels.
const RIPPLE_LEVELS: f64 = 3.0;
/// A plateau has more samples than this share of the range below it has.
const NEAR_SHARE: f64 = 0.02;
/// If the median of every colour lies above this share of the range, white is the ground, as paper
/// is. It is then no light that shines over its surroundings.
const PAPER_SHARE: f64 = 0.7;
const SURVEYED_PIXELS: usize = 64 << 10;
/// The median size of the difference between two samples of Gaussian noise, in σ.
const MEDIAN_STEP: f64 = 0.954;

/// The side of the squares at whose steps a window is tried.
const CELL_SIDE: usize = 64;
/// Slopes are measured across this many pixels, at about this many places at most.
const SLOPE_REACH: usize = 4;
const MOST_SLOPES: usize = 1 << 17;

pub(crate) struct Scene<'a> {
    image: &'a View<'a>,
    transfer: Transfer,
    white: f64,
    /// The stored value from which samples are clipped, if some are.
    pub clipping: Option<f64>,
}

impl<'a> Scene<'a> {
    /// `stored` is the type that the samples had in their file.
    pub fn new(image: &'a View<'a>, stored: SampleType, transfer: Transfer) -> Self {
        Self { image, transfer, white: stored.white(), clipping: clipping(image, stored) }
    }

    /// Takes every sample as it is.
    pub fn unclipped(image: &'a View<'a>, transfer: Transfer) -> Self {
        Self { image, transfer, white: image.sample_type().white(), clipping: None }
    }

    pub fn whole(&self) -> Rect {
        Rect::whole(self.image.shape())
    }

    /// The mean of the colours, unless the pixel is missing or clipped.
    fn light(&self, x: usize, y: usize) -> Option<f64> {
        let colour = self.image.colour(x, y)?.map(f64::from);
        let colours = &colour[..self.image.shape().layout.colours()];
        let light = |&value: &f64| self.white * self.transfer.light(value / self.white);
        let is_clipped = self.clipping.is_some_and(|level| colours.iter().any(|&v| v >= level));
        (!is_clipped).then(|| colours.iter().map(light).sum::<f64>() / colours.len() as f64)
    }

    pub fn cut(&self, rect: Rect) -> Field {
        let light = |x, y| self.light(rect.left + x, rect.top + y).unwrap_or(f64::NAN);
        Field::from_fn(rect.width(), rect.height(), light)
    }

    /// For each side, the square with the most edges in its poorest direction. A blur along all edges
    /// leaves no trace.
    pub fn richest<const N: usize>(&self, sides: [usize; N]) -> [Rect; N] {
        let whole = self.whole();
        let step = (whole.pixels() / MOST_SLOPES).isqrt().max(SLOPE_REACH);
        let tensor = |cell: Rect| {
            let corners = cell.pieces(step, step).filter_map(|square| {
                let (x, y) =
                    (square.left.checked_sub(SLOPE_REACH)?, square.top.checked_sub(SLOPE_REACH)?);
                let here = self.light(square.left, square.top)?;
                let slope = [self.light(x, square.top)?, self.light(square.left, y)?];
                Some(nalgebra::Vector2::from(slope.map(|other| here - other)))
            });
            // The root keeps a few lamps from outweighing a texture.
            corners.map(|slope| slope * slope.transpose() / (slope.norm() + 1e-300)).sum()
        };
        let cells: Vec<_> = whole.pieces(CELL_SIDE, CELL_SIDE).collect();
        let tensors: Vec<nalgebra::Matrix2<f64>> = cells.par_iter().copied().map(tensor).collect();
        let across = whole.right.div_ceil(CELL_SIDE);
        let richness = |window: Rect| {
            let span =
                |start: usize, end: usize| start.div_ceil(CELL_SIDE)..end.div_ceil(CELL_SIDE);
            let indices = span(window.top, window.bottom)
                .flat_map(|y| span(window.left, window.right).map(move |x| y * across + x));
            let sum: nalgebra::Matrix2<f64> = indices.map(|index| tensors[index]).sum();
            sum.trace() - (sum.m11 - sum.m22).hypot(2.0 * sum.m12)
        };
        sides.map(|side| {
            let windows = cells.iter().map(|cell| cell.square_around(side, whole));
            let scored = windows.map(|window| (richness(window), window));
            scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(whole, |best| best.1)
        })
    }
}

/// The values under which these shares of the known light lie.
pub(super) fn levels<const N: usize>(field: &Field, shares: [f64; N]) -> Option<[f64; N]> {
    let mut known: Vec<_> = field.iter().copied().filter(|value| value.is_finite()).collect();
    (!known.is_empty()).then(|| shares.map(|share| quantile(&mut known, share).unwrap_or(0.0)))
}

/// The σ of the noise, from the steps across two pixels, which mild correlation hardly narrows.
pub(super) fn sigma(field: &Field) -> f64 {
    let rows = field.as_slice().chunks(field.nrows());
    let steps = rows.flat_map(|row| row.array_windows().map(|[a, _, b]| (a - b).abs()));
    median(steps.filter(|&step| step > 0.0)).unwrap_or(0.0) / MEDIAN_STEP
}

/// A sensor may clip below its file's white. Samples then pile up at the image's highest value.
fn clipping(image: &View, stored: SampleType) -> Option<f64> {
    let [lowest, highest] = image.extremes();
    let is_white = !stored.is_float() && highest >= stored.white();
    let near = highest - NEAR_SHARE * (highest - lowest);
    let [at_top, below] = with_values!(image, samples => tally(image, samples, [near, highest]));
    let ripple = if is_white && stored == SampleType::U8 { RIPPLE_LEVELS } else { 0.0 };
    let is_plateau = lowest < highest && at_top >= LEAST_CLIPPED && (is_white || at_top > below);
    let is_ground = || {
        let medians = Survey::of_pixels(image, SURVEYED_PIXELS).medians();
        medians.iter().all(|&level| f64::from(level) - lowest > PAPER_SHARE * (highest - lowest))
    };
    (is_plateau && !is_ground()).then_some(highest - ripple)
}

/// The colour samples that equal `highest`, and the others from `near` on.
fn tally<T: Sample>(image: &View, samples: &[T], [near, highest]: [f64; 2]) -> [usize; 2] {
    let layout = image.shape().layout;
    let of_row = |row: &[T]| {
        let high = row.iter().enumerate().filter(|pair| (*pair.1).into() >= near);
        let colours = high.filter(|pair| pair.0 % layout.channels() < layout.colours());
        colours.fold([0; 2], |mut counts, (_, &value)| {
            counts[usize::from(value.into() != highest)] += 1;
            counts
        })
    };
    let rows = samples.par_chunks(image.shape().width * layout.channels());
    rows.map(of_row).reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]])
}
