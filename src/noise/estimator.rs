//! The trained estimator, which reads the noise in each block. `training/estimator.py` has the same
//! layers.
//!
//! Twice, each block hears what the others show: all of them, and those about as bright as itself.
//! So a block full of texture learns the noise from plainer ones.

use super::bands::{BANDS, Bands};
use crate::imaging::{Linear, Weights, weights};
use nalgebra::DMatrix;
use std::array::from_fn;
use std::sync::LazyLock;

const BRIGHTNESS_BINS: usize = 5;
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
        let answer = |row: usize| f64::from(answers[(row, block)]);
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
    (0..features.ncols()).map(reading).collect()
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

    fn answer(&self, features: &DMatrix<f32>) -> DMatrix<f32> {
        // The last feature is the block's rank by brightness.
        let tents = DMatrix::from_fn(features.ncols(), BRIGHTNESS_BINS, |block, bin| {
            let place = features[(features.nrows() - 1, block)] * (BRIGHTNESS_BINS - 1) as f32;
            (1.0 - (place - bin as f32).abs()).max(0.0)
        });
        let state = self.first.apply(&self.head.rectified(features));
        let state = self.exchanges.iter().fold(state, |state, step| step.apply(state, &tents));
        self.tail.apply(&self.last.rectified(&state))
    }
}

impl Exchange {
    /// `tents` has each block's share in each bin of brightness.
    fn apply(&self, state: DMatrix<f32>, tents: &DMatrix<f32>) -> DMatrix<f32> {
        let scores =
            self.scores.apply(&state).map(|s| (MOST_SCORE * (s / MOST_SCORE).tanh()).exp());
        let rows_of_a_score = state.nrows() / scores.nrows();
        let weights = scores.iter().flat_map(|&score| std::iter::repeat_n(score, rows_of_a_score));
        let weights = DMatrix::from_vec(state.nrows(), state.ncols(), weights.collect());
        let sums = weights.component_mul(&state) * tents;
        let totals = (weights * tents).add_scalar(1e-6);
        let of_all = &self.all * sums.column_sum().component_div(&totals.column_sum());
        let mut heard = &self.alike * sums.component_div(&totals);
        heard.column_iter_mut().for_each(|mut bin| bin += &of_all);
        let change = (self.own.apply(&state) + heard * tents.transpose()).map(|v| v.max(0.0));
        state + self.out.apply(&change)
    }
}
