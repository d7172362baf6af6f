//! What an image shows of the optics that made it: stars, the sky under them, and the blur.

mod beads;
mod drift;
mod fourier;
mod kernel;
mod moffat;
mod scene;
mod sky;
mod spectrum;
mod stars;
#[cfg(test)]
mod tests;

pub(crate) use drift::{Signature, Tracker};
pub(crate) use kernel::{Correlator, Kernel, resized, slopes};
pub(crate) use scene::Scene;
pub(crate) use sky::Sky;
pub(crate) use spectrum::Spectrum;
pub(crate) use stars::Stars;

/// Light at (x, y), with NaN where it is not known. Its storage is in reading order.
pub(crate) type Field = nalgebra::DMatrix<f64>;

/// In pixels²: the variance of the blur that a picture has although it counts as sharp.
const USUAL_SOFTNESS: f64 = 0.3;
