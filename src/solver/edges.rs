//! A scene of few, sharp edges: ‖Ax − y‖² + λ‖∇x‖₀ by half-quadratic splitting. It is no picture to
//! look at, but a blur can be measured against it.
//!
//! See Xu, Zheng and Jia, "Unnatural L0 sparse representation for natural image deblurring" (2013).

use super::splits::{DataSplit, Phase};
use crate::gpu::{Binding, Plane, Recording, named, shader};
use crate::lanes::Batch;
use crate::operator::{Blur, Response};
use crate::{Psf, Result};

/// Beside those of the blur.
pub(crate) const PLANES: usize = DataSplit::PLANES;
const ITERATIONS: usize = 8;
/// The weight of the split grows from the first times λ to the second.
const STIFFNESS: [f64; 2] = [0.01, 4.0];

/// The squared slope from which the solution for this λ has an edge.
pub(crate) fn least_energy(lambda: f64) -> f64 {
    lambda / STIFFNESS[1]
}

/// x and Ax. Each lane has its own PSF, and data whose mean squared slope is 1.
pub(crate) fn solve(
    batch: &Batch,
    psfs: &[Psf],
    lambda: f64,
    work: &mut Recording,
) -> Result<[Plane; 2]> {
    let x_step = |stiffness: f64| {
        let parameters = vec![named("stiffness", stiffness as f32)];
        Response::with_gains(shader!("shared/edges_response"), parameters)
    };
    let (blur, data) = (Blur::new(batch, psfs, &x_step(1.0), work)?, DataSplit::new(batch)?);
    let keep =
        batch.strips.kernel("edges_keep", shader!("edges_keep")).include(shader!("shared/admm"));
    let (first, [a, b]) = (STIFFNESS[0] * lambda, &blur.input);
    for iteration in 0..ITERATIONS {
        let stiffness =
            first * (STIFFNESS[1] / first).powf(iteration as f64 / (ITERATIONS - 1) as f64);
        let (phase, x) = match iteration {
            0 => (Phase::Start, a),
            _ => (Phase::Complete, &blur.output[0]),
        };
        data.hand_over(batch, &blur, work, phase)?;
        let least_energy = named("least_energy", (lambda / stiffness) as f32);
        batch.table.run(work, &keep, &[x, b].map(Binding::from), &[least_energy]);
        blur.solve(work, &batch.table, &x_step(stiffness));
    }
    Ok(blur.output)
}
