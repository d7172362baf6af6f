//! A small draw from a noise model, added to a lane's data to see how its solution responds.

use super::NoiseModel;
use super::bands::{BANDS, SIDE};
use super::curve::Curve;
use crate::operator::BlockDct;
use crate::raster::Rect;
use nalgebra::DMatrix;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use std::f64::consts::PI;

/// A correlated pattern is made of independent patches, each far wider than the noise is correlated.
const PATCH_SIDE: usize = 64;

/// A square of noise that repeats over the image, so that it depends on a pixel's place and not
/// on the lane that holds it.
#[derive(Debug)]
pub(crate) struct Probe {
    /// [`Probe::SIDE`]² values with the model's spectrum.
    pub pattern: Vec<f32>,
    /// Scales the pattern at each brightness.
    pub variance: Curve,
    mean_variance: f64,
}

impl Probe {
    pub const SIDE: usize = 256;

    /// `share` is its size beside the noise. See [`NoiseModel::variance_after_clipping`] for `clipping_weight`.
    pub fn new(model: &NoiseModel, share: f64, clipping_weight: f64) -> Self {
        // Only signs are random. That makes the estimate of df steadier than Gaussian draws do, and
        // gives a white probe exactly the expected energy, which GCV needs.
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut sign = || if random.random() { 1.0 } else { -1.0 };
        let pattern = match model.is_white() {
            true => (0..Self::SIDE * Self::SIDE).map(|_| sign() as f32).collect(),
            false => correlated_pattern(&model.spectrum, sign),
        };
        let mut variance = model.variance_after_clipping(clipping_weight);
        variance.knots.iter_mut().for_each(|knot| knot.1 *= share * share);
        Self { pattern, variance, mean_variance: (share * model.sigma).powi(2) }
    }

    /// The degrees of freedom, from the covariance between the probe and the response to it.
    /// Unless the noise is white and even, this is the df that makes UPRE unbiased.
    pub fn df(&self, covariance: f64) -> f64 {
        covariance / self.mean_variance
    }
}

fn correlated_pattern(spectrum: &[f64; BANDS], mut sign: impl FnMut() -> f64) -> Vec<f32> {
    let synthesis = BlockDct::new(PATCH_SIDE, PATCH_SIDE).inverse();
    let amplitudes = fine_amplitudes(spectrum);
    let mut pattern = vec![0.0; Probe::SIDE * Probe::SIDE];
    let square = Rect { left: 0, top: 0, right: Probe::SIDE, bottom: Probe::SIDE };
    for patch in square.pieces(PATCH_SIDE, PATCH_SIDE) {
        let values = synthesis.apply(amplitudes.iter().map(|size| size * sign()));
        for ((x, y), value) in patch.positions().zip(values) {
            pattern[y * Probe::SIDE + x] = value as f32;
        }
    }
    pattern
}

/// The size of each DCT coefficient of a patch whose small blocks have the given spectrum.
///
/// Each band of a small block answers to a wide range of frequencies. Richardson-Lucy iterations
/// undo that blur and keep the result positive.
fn fine_amplitudes(spectrum: &[f64; BANDS]) -> Vec<f64> {
    const ITERATIONS: usize = 12;
    let dct = BlockDct::new(SIDE, 1);
    let response = DMatrix::from_fn(SIDE, PATCH_SIDE, |band, frequency| {
        let step = PI * (frequency as f64 + 0.5) / PATCH_SIDE as f64;
        let wave = |phase: f64| dct.apply((0..SIDE).map(|x| (step * x as f64 + phase).cos()))[band];
        (wave(0.0).powi(2) + wave(PI / 2.0).powi(2)) / PATCH_SIDE as f64
    });
    let measured = DMatrix::from_column_slice(SIDE, SIDE, spectrum);
    let back_scale = ((PATCH_SIDE / SIDE) as f64).powi(2);
    let mut fine = DMatrix::repeat(PATCH_SIDE, PATCH_SIDE, 1.0);
    for _ in 0..ITERATIONS {
        let ratios = measured.component_div(&(&response * &fine * response.transpose()));
        fine.component_mul_assign(&(response.transpose() * (ratios * back_scale) * &response));
    }
    fine.iter().map(|variance| variance.sqrt()).collect()
}
