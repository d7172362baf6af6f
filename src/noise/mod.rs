//! Noise: estimating it, drawing probes from it, and making it for tests.

mod blocks;
mod estimate;
mod synthetic;

pub(crate) use estimate::estimate;
pub use synthetic::{add_noise, sigma_for_bsnr};

/// A probe's size as a share of the noise: small enough to measure a derivative, and large
/// enough to stand clear of rounding.
const PROBE_SHARE: f64 = 0.1;

/// One channel's noise: white and Gaussian.
#[derive(Debug, Clone, Copy)]
pub(crate) struct NoiseModel {
    /// In normalised units.
    pub sigma: f64,
}

/// A small draw of noise (`shared/probe.wgsl`), added to a lane's data to see how its solution
/// responds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Probe {
    pub gain: f64,
    pub seed: u32,
}

impl NoiseModel {
    pub fn probe(self, seed: u32) -> Probe {
        Probe { gain: PROBE_SHARE * self.sigma, seed }
    }

    /// The degrees of freedom, from the covariance between a probe and the response to it.
    pub fn df(self, covariance: f64) -> f64 {
        covariance / self.probe(0).gain.powi(2)
    }
}
