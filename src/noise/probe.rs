//! A small draw from a noise model, added to a lane's data to see how its solution responds.
//!
//! See Ramani, Blu and Unser (2008).

use super::NoiseModel;
use super::bands::Bands;
use super::power::{FREQUENCIES, Power};
use crate::imaging::BlockDct;
use crate::raster::Rect;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// A correlated pattern is made of independent patches, each far wider than the noise is correlated.
const PATCH_SIDE: usize = FREQUENCIES;

/// A square of noise that repeats over the image, so that it depends on a pixel's place and not
/// on the lane that holds it.
#[derive(Debug)]
pub(crate) struct Probe {
    /// [`Probe::SIDE`]² values with the model's spectrum, and then the table of the variance that
    /// scales them.
    pub quads: Vec<[f32; 4]>,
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
        let pattern: Vec<_> = match model.is_white() {
            true => (0..Self::SIDE * Self::SIDE).map(|_| sign() as f32).collect(),
            false => correlated_pattern(&model.spectrum, sign),
        };
        let mut variance = model.variance_after_clipping(clipping_weight);
        variance.knots.iter_mut().for_each(|knot| knot.1 *= share * share);
        let table = model.places.quads().chain(variance.segments());
        let quads = pattern.as_chunks().0.iter().copied().chain(table).collect();
        Self { quads, mean_variance: (share * model.sigma).powi(2) }
    }

    /// The degrees of freedom, from the covariance between the probe and the response to it.
    /// Unless the noise is white and even, this is the df that makes UPRE unbiased.
    pub fn df(&self, covariance: f64) -> f64 {
        covariance / self.mean_variance
    }
}

fn correlated_pattern(spectrum: &Bands, mut sign: impl FnMut() -> f64) -> Vec<f32> {
    let synthesis = BlockDct::new(PATCH_SIDE, PATCH_SIDE).inverse();
    let amplitudes = Power::of_bands(spectrum).0.map(f64::sqrt);
    let mut pattern = vec![0.0; Probe::SIDE * Probe::SIDE];
    let square = Rect::of_size(Probe::SIDE, Probe::SIDE);
    for patch in square.pieces(PATCH_SIDE, PATCH_SIDE) {
        let values = synthesis.apply(amplitudes.iter().map(|size| size * sign()));
        for ((x, y), value) in patch.positions().zip(values) {
            pattern[y * Probe::SIDE + x] = value as f32;
        }
    }
    pattern
}
