//! The trained estimator, which reads the noise in each block. `training/estimator.py` has the same
//! layers.
//!
//! Twice, each block hears what the others show: all of them, and those about as bright as itself.
//! So a block full of texture learns the noise from plainer ones.

use super::bands::{BANDS, Bands};
use crate::imaging::{Linear, Weights, rectified, weights};
use nalgebra::DMatrix;
use rayon::prelude::*;
use std::array::from_fn;
use std::sync::LazyLock;

const BRIGHTNESS_BINS: usize = 5;
/// The blocks of one task.
const LOT: usize = 48;
const MOST_SCORE: f32 = 6.0;
/// Part of every predicted error, as in training.
const LEAST_ERROR: f64 = 0.03;

static ESTIMATOR: LazyLock<Estimator> = LazyLock::new(|| Estimator::new(&weights!("estimator")));

/// What the estimator makes of one block.
pub(super) struct Reading {
    /// The noise's energy in each band.
    pub variances: Bands,
    /// The mean error to expect in their logarithms.
    pub errors: Bands,
    /// As in [`NoiseModel`](super::NoiseModel).
    pub tails: f64,
    pub compression: f64,
}

/// `features` has one block to a column, and is relative to the variance `reference`.
pub(super) fn read(features: &DMatrix<f32>, reference: f64) -> Vec<Reading> {
    let answers = ESTIMATOR.answer(features);
    let reading = |block: usize| {
        let answer = |row: usize| f64::from(answers[block / LOT][(row, block % LOT)]);
        // A plain block holds nothing but noise, so its own energy is the answer.
        let variance = |band: usize| {
            let (guess, own) = (answer(band), 2.0 * f64::from(features[(band, block)]));
            reference * (guess + (own - guess) / (1.0 + (-answer(BANDS + band)).exp())).exp()
        };
        Reading {
            variances: from_fn(variance),
            errors: from_fn(|band| answer(2 * BANDS + band).exp() + LEAST_ERROR),
            tails: answer(3 * BANDS),
            compression: answer(3 * BANDS + 1),
        }
    };
    (0..features.ncols()).into_par_iter().with_min_len(LOT).map(reading).collect()
}

struct Estimator {
    head: Linear,
    first: Linear,
    exchanges: [Exchange; 2],
    last: Linear,
    tail: Linear,
}

struct Exchange {
    scores: Linear,
    own: Linear,
    all: DMatrix<f32>,
    alike: DMatrix<f32>,
    out: Linear,
}

impl Estimator {
    fn new(weights: &Weights) -> Self {
        let exchange = |index| {
            let name = |layer| format!("exchanges.{index}.{layer}");
            let [scores, own, out] = ["scores", "own", "out"].map(|l| weights.linear(&name(l)));
            let [all, alike] = ["all", "alike"].map(|layer| weights.matrix(&name(layer)));
            Exchange { scores, own, all, alike, out }
        };
        let [head, first, last, tail] =
            ["head", "first", "last", "tail"].map(|l| weights.linear(l));
        Self { head, first, exchanges: from_fn(exchange), last, tail }
    }

    /// One matrix for each lot.
    fn answer(&self, features: &DMatrix<f32>) -> Vec<DMatrix<f32>> {
        let start = |values: &[f32]| {
            let rows = features.nrows();
            let features = DMatrix::from_column_slice(rows, values.len() / rows, values);
            // The last feature is the block's rank by brightness.
            let tents = DMatrix::from_fn(features.ncols(), BRIGHTNESS_BINS, |block, bin| {
                let place = features[(rows - 1, block)] * (BRIGHTNESS_BINS - 1) as f32;
                (1.0 - (place - bin as f32).abs()).max(0.0)
            });
            Lot { state: self.first.apply(&self.head.rectified(&features)), tents }
        };
        let mut lots: Vec<_> =
            features.as_slice().par_chunks(LOT * features.nrows()).map(start).collect();
        self.exchanges.iter().for_each(|exchange| exchange.apply(&mut lots));
        lots.par_iter().map(|lot| self.tail.apply(&self.last.rectified(&lot.state))).collect()
    }
}

/// Some of the blocks.
struct Lot {
    /// One block to a column.
    state: DMatrix<f32>,
    /// Each block's share in each bin of brightness.
    tents: DMatrix<f32>,
}

impl Exchange {
    fn apply(&self, lots: &mut [Lot]) {
        let told: Vec<_> = lots.par_iter().map(|lot| self.told_by(lot)).collect();
        let [sums, totals] =
            [0, 1].map(|part| told.iter().map(|told| &told[part]).sum::<DMatrix<_>>());
        let totals = totals.add_scalar(1e-6);
        let of_all = &self.all * sums.column_sum().component_div(&totals.column_sum());
        let mut heard = &self.alike * sums.component_div(&totals);
        heard.column_iter_mut().for_each(|mut bin| bin += &of_all);
        lots.par_iter_mut().for_each(|Lot { state, tents }| {
            let change = rectified(self.own.apply(state) + &heard * tents.transpose());
            *state += self.out.apply(&change);
        });
    }

    /// For each bin: the weighted sum of the states, and the sum of the weights.
    fn told_by(&self, Lot { state, tents }: &Lot) -> [DMatrix<f32>; 2] {
        let scores = self.scores.apply(state).map(|s| (MOST_SCORE * (s / MOST_SCORE).tanh()).exp());
        let rows_of_a_score = state.nrows() / scores.nrows();
        let mut weighted = state.clone();
        for (rows, score) in weighted.as_mut_slice().chunks_mut(rows_of_a_score).zip(&scores) {
            rows.iter_mut().for_each(|value| *value *= score);
        }
        let totals = scores * tents;
        let total = |row, bin| totals[(row / rows_of_a_score, bin)];
        [weighted * tents, DMatrix::from_fn(state.nrows(), BRIGHTNESS_BINS, total)]
    }
}
