//! Sums and extremes over a whole image.

use super::{Colour, Image};
use rayon::prelude::*;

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

    #[inline]
    fn add(&mut self, colours: &[f64]) {
        self.pixels += 1;
        for (sum, &value) in self.sums.iter_mut().zip(colours) {
            if value.is_finite() {
                *sum += value;
                let [low, high] = &mut self.extremes;
                *low = if value < *low { value } else { *low };
                *high = if value > *high { value } else { *high };
            } else {
                self.not_finite = Some(value);
            }
        }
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

impl Image {
    /// Of the pixels that are not missing.
    pub(crate) fn summary(&self) -> Summary {
        self.summary_of(|pixel| self.shape().layout.present(pixel))
    }

    /// Of the colours that `pick` takes from each pixel.
    pub(crate) fn summary_of(&self, pick: impl Fn(&[f64]) -> Option<&[f64]> + Sync) -> Summary {
        let of_row = |y| {
            let (row, mut summary) = (self.row(y), Summary::EMPTY);
            let pixels = row.chunks_exact(self.shape().layout.channels());
            pixels.filter_map(&pick).for_each(|colours| summary.add(colours));
            summary
        };
        // Rows are added in their order, so that the sums do not depend on the threads.
        let rows: Vec<_> = (0..self.shape().height).into_par_iter().map(of_row).collect();
        rows.into_iter().fold(Summary::EMPTY, Summary::joined)
    }

    /// Of the pixels that are not missing.
    pub(crate) fn mean_colour(&self) -> Colour {
        let (Summary { pixels, sums, .. }, colours) =
            (self.summary(), self.shape().layout.colours());
        [0, 1, 2].map(|c| (sums[c % colours] / pixels.max(1) as f64) as f32)
    }
}
