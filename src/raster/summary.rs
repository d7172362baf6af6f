//! Sums and extremes over a whole image.

use super::shape::is_missing;
use super::{Colour, Layout, Sample, View, with_values};
use rayon::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pixels {
    All,
    /// Those that are not missing.
    Present,
}

/// Of the finite colour samples of some pixels.
#[derive(Clone, Copy)]
pub(crate) struct Summary {
    pub pixels: usize,
    /// For each colour. Grey has only the first.
    pub sums: [f64; 3],
    /// The lowest and the highest.
    pub extremes: [f64; 2],
    /// One of the samples that were left out.
    pub not_finite: Option<f64>,
}

impl Summary {
    const EMPTY: Self =
        Self { pixels: 0, sums: [0.0; 3], extremes: [f64::MAX, f64::MIN], not_finite: None };

    /// The constants let the compiler keep the sums in registers.
    fn of_row<const COLOURS: usize, const CHANNELS: usize>(row: &[f64], counts: Pixels) -> Self {
        let (mut summary, mut extremes) = (Self::EMPTY, [Self::EMPTY.extremes; COLOURS]);
        for pixel in row.as_chunks::<CHANNELS>().0 {
            let (colours, alpha) = pixel.split_at(COLOURS);
            if counts == Pixels::Present && is_missing(colours, alpha) {
                continue;
            }
            summary.pixels += 1;
            for ((sum, [low, high]), &value) in
                summary.sums.iter_mut().zip(&mut extremes).zip(colours)
            {
                if value.is_finite() {
                    *sum += value;
                    *low = if value < *low { value } else { *low };
                    *high = if value > *high { value } else { *high };
                } else {
                    summary.not_finite = Some(value);
                }
            }
        }
        extremes
            .into_iter()
            .map(|extremes| Self { extremes, ..Self::EMPTY })
            .fold(summary, Self::joined)
    }

    fn joined(self, other: Self) -> Self {
        let ([low, high], [other_low, other_high]) = (self.extremes, other.extremes);
        Self {
            pixels: self.pixels + other.pixels,
            sums: [0, 1, 2].map(|c| self.sums[c] + other.sums[c]),
            extremes: [low.min(other_low), high.max(other_high)],
            not_finite: self.not_finite.or(other.not_finite),
        }
    }
}

impl View<'_> {
    pub(crate) fn summary(&self, counts: Pixels) -> Summary {
        let of_row = match self.shape().layout {
            Layout::Grey => Summary::of_row::<1, 1>,
            Layout::GreyAlpha => Summary::of_row::<1, 2>,
            Layout::Rgb => Summary::of_row::<3, 3>,
            Layout::Rgba => Summary::of_row::<3, 4>,
        };
        let of_row = |y| of_row(&self.row(y), counts);
        // Rows are added in their order, so that the sums do not depend on the threads.
        let rows: Vec<_> = (0..self.shape().height).into_par_iter().map(of_row).collect();
        rows.into_iter().fold(Summary::EMPTY, Summary::joined)
    }

    /// The lowest and the highest colour sample of the pixels that are not missing. In a colour image
    /// of floats, a pixel's finite samples count even if another is NaN.
    pub(crate) fn extremes(&self) -> [f64; 2] {
        let quick = (!self.shape().layout.has_alpha())
            .then(|| with_values!(self, values => extremes(values)));
        let quick = quick.filter(|ends| ends.iter().all(|end| end.is_finite()));
        quick.unwrap_or_else(|| self.summary(Pixels::Present).extremes)
    }

    /// Of all finite colour samples.
    pub(crate) fn finite_sum(&self) -> f64 {
        match self.shape().layout.has_alpha() {
            true => self.summary(Pixels::All).sums.iter().sum(),
            false => with_values!(self, values => finite_sum(values)),
        }
    }

    /// Of the pixels that are not missing.
    pub(crate) fn mean_colour(&self) -> Colour {
        let (Summary { pixels, sums, .. }, colours) =
            (self.summary(Pixels::Present), self.shape().layout.colours());
        [0, 1, 2].map(|c| (sums[c % colours] / pixels.max(1) as f64) as f32)
    }
}

/// Compares in the samples' own type, in as many lanes as vector instructions have.
fn extremes<T: Sample>(samples: &[T]) -> [f64; 2] {
    const LANES: usize = 32;
    let widen =
        |[low, high]: [f64; 2], [lower, higher]: [f64; 2]| [low.min(lower), high.max(higher)];
    let of_part = |part: &[T]| {
        let (runs, rest) = part.as_chunks::<LANES>();
        let first = part.iter().find(|&&value| !value.into().is_nan()).unwrap_or(&part[0]);
        let [mut lows, mut highs] = [[*first; LANES]; 2];
        for run in runs {
            for lane in 0..LANES {
                lows[lane] = if run[lane] < lows[lane] { run[lane] } else { lows[lane] };
                highs[lane] = if run[lane] > highs[lane] { run[lane] } else { highs[lane] };
            }
        }
        let ends = lows.iter().chain(&highs).chain(rest);
        ends.map(|&value| [value.into(); 2]).fold(Summary::EMPTY.extremes, widen)
    };
    samples.par_chunks(1 << 18).map(of_part).reduce(|| Summary::EMPTY.extremes, widen)
}

/// Adds in several lanes, and the parts in their order, so that the sum does not depend on the threads.
fn finite_sum<T: Sample>(samples: &[T]) -> f64 {
    const LANES: usize = 8;
    let finite = |sample: T| Some(sample.into()).filter(|value| value.is_finite()).unwrap_or(0.0);
    let of_part = |part: &[T]| {
        let ((runs, rest), mut sums) = (part.as_chunks::<LANES>(), [0.0; LANES]);
        for run in runs {
            (0..LANES).for_each(|lane| sums[lane] += finite(run[lane]));
        }
        sums.into_iter().chain(rest.iter().map(|&sample| finite(sample))).sum()
    };
    samples.par_chunks(1 << 18).map(of_part).collect::<Vec<f64>>().into_iter().sum()
}
