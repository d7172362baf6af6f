//! Deconvolution of volumes under photon and read noise, with light that is never negative.
//!
//! The steps are those of Richardson (1972) and Lucy (1974) with a penalty, taken on the root of the
//! light with Nesterov's momentum. The unseen scene beyond the faces follows Bertero and Boccacci, "A
//! simple method for the reduction of boundary effects in the Richardson-Lucy approach" (2005). The
//! roughness is from Good and Gaskins (1971); for microscopy, see Verveer and Jovin (1998).

use super::{Demand, VolumePlan, VolumeSolver, drive};
use crate::gpu::{Binding, Kernel, Plane, Recording, named, shader};
use crate::lanes::{Lane, PartialSums, Volumes};
use crate::operator::{Convolution, VolumeBlur};
use crate::solver::Solved;
use crate::{Prior, Result, VolumePsf};

/// The transfer, the curvatures, the roots and their next guess, and three while those are renewed.
pub(super) const PLANES: usize = 7;
const ITERATIONS: [usize; 2] = [20, 200];
/// It stops once x would change by less than this share of its spread, were the iterations doubled at
/// their present pace. On simulated cells, more than that gains under 0.2 dB.
const TOLERANCE: f64 = 0.24;

struct Deconvolution<'a> {
    plan: &'a VolumePlan<'a>,
    volumes: &'a Volumes<'a>,
    blur: VolumeBlur<'a>,
    curvatures: Plane,
    roots: Plane,
    ahead: Plane,
}

fn kernel(volumes: &Volumes, label: &'static str, source: &'static str) -> Kernel {
    volumes.kernel(label, source).include(shader!("shared/photons"))
}

pub(super) fn solve<'a>(
    plan: &VolumePlan,
    psf: &VolumePsf,
    volumes: &'a Volumes<'a>,
    mut work: Recording<'a>,
    demand: Demand,
    report: &dyn Fn(f64),
) -> Result<(Solved, usize)> {
    let (batch, blur) = (volumes.batch, VolumeBlur::new(volumes, psf, &mut work)?);
    let (weights, weighted) = (batch.scratch_plane()?, batch.scratch_plane()?);
    let start = kernel(volumes, "volume_start", shader!("volume_start"));
    volumes.run(&mut work, &start, &[&batch.data, &weights, &weighted].map(Binding::from), &[]);
    let curvatures = blur.convolve(&mut work, weights, Convolution::Adjoint)?;
    let weighted = blur.convolve(&mut work, weighted, Convolution::Adjoint)?;
    let roots = batch.scratch_plane()?;
    let seed = kernel(volumes, "volume_seed", shader!("volume_seed"));
    volumes.run(&mut work, &seed, &[&curvatures, &weighted, &roots].map(Binding::from), &[]);
    drop(weighted);

    let mut solver = Deconvolution { plan, volumes, blur, curvatures, ahead: roots.clone(), roots };
    let limit = demand.iterations.map_or((ITERATIONS[1], true), |count| (count, false));
    let (iterations, converged) = drive(&mut solver, (volumes, work), limit, report)?;

    let (mut work, x) = (batch.gpu.record(), batch.scratch_plane()?);
    let finish = volumes.kernel("volume_finish", shader!("volume_finish"));
    volumes.run(&mut work, &finish, &[&solver.roots, &x].map(Binding::from), &[]);
    let mut solved = Solved { converged, ..Solved::denoised(x.clone()) };
    if demand.has_fit {
        solved.fit = solver.blur.convolve(&mut work, x, Convolution::Forward)?;
    }
    work.submit()?;
    Ok((solved, iterations))
}

impl VolumeSolver for Deconvolution<'_> {
    fn advance(
        &mut self,
        work: &mut Recording,
        iteration: usize,
        sums: &PartialSums<4>,
    ) -> Result<()> {
        let (volumes, batch) = (self.volumes, self.volumes.batch);
        let model = self.blur.convolve(work, self.ahead.clone(), Convolution::OfSquares)?;
        let misfit = batch.scratch_plane()?;
        let compare = kernel(volumes, "volume_misfit", shader!("volume_misfit"));
        volumes.run(work, &compare, &[&batch.data, &model, &misfit].map(Binding::from), &[]);
        drop(model);
        let gradients = self.blur.convolve(work, misfit, Convolution::Adjoint)?;

        let (roots, ahead) = (batch.scratch_plane()?, batch.scratch_plane()?);
        let step = kernel(volumes, "volume_step", shader!("volume_step"))
            .constant("IS_ROUGHNESS", self.plan.prior == Prior::Auto)
            .constant("ISOTROPIC", self.plan.prior != Prior::TvAniso);
        let planes = [&self.roots, &self.ahead, &gradients, &self.curvatures, &roots, &ahead];
        let bindings = [&planes.map(Binding::from)[..], &[sums.into()]].concat();
        let momentum = named("momentum", iteration as f32 / (iteration + 3) as f32);
        volumes.run(work, &step, &bindings, &[self.plan.steps(), momentum]);
        (self.roots, self.ahead) = (roots, ahead);
        Ok(())
    }

    fn distance(&self, sums: &[[f64; 4]], iterations: usize) -> f64 {
        let Volumes { batch, slices, .. } = self.volumes;
        let of_volume = |(sums, lanes): (&[[f64; 4]], &[Lane])| {
            let [change, squares, total, count] =
                [0, 1, 2, 3].map(|i| sums.iter().map(|s| s[i]).sum::<f64>());
            // A change that is lost in the noise does not matter, however flat x is.
            let spread = squares - total * total / count + count * lanes[0].photons.dark_variance;
            iterations as f64 * (change / spread).sqrt() / TOLERANCE
        };
        let volumes = sums.chunks(*slices).zip(batch.lanes.chunks(*slices));
        volumes.map(of_volume).fold(ITERATIONS[0] as f64 / iterations as f64, f64::max)
    }
}
