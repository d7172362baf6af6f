//! Noise: its model, estimating it, drawing probes from it, and making it for tests.

mod bands;
mod blocks;
mod curve;
mod estimate;
mod estimator;
mod features;
mod fixed;
mod model;
mod offset;
mod periodogram;
mod places;
mod plain;
mod pooling;
mod power;
mod probe;
mod synthetic;
#[cfg(test)]
mod tests;
mod under_blur;

pub(crate) use bands::BANDS;
pub(crate) use estimate::{level, models};
pub(crate) use fixed::fixed_share;
pub(crate) use model::NoiseModel;
pub use model::{Noise, NoiseReport};
pub(crate) use periodogram::Periodogram;
pub(crate) use power::{BandNoise, Power, SCALES};
pub(crate) use probe::Probe;
pub use synthetic::{add_blur, add_noise, sigma_for_bsnr};
