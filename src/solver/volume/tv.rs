//! TV denoising of volumes, by the iterations of `primal_dual.rs` with a third axis.

use super::{VolumePlan, VolumeSolver, drive};
use crate::gpu::{Binding, Plane, Recording, named, shader};
use crate::lanes::{Lane, PartialSums, Volumes};
use crate::solver::Solved;
use crate::{Prior, Result};

/// x and three duals, each on two sides.
pub(super) const PLANES: usize = 8;
const MAX_ITERATIONS: usize = 2000;
/// The duality gap that is accepted, as a share of α·Σ|x − y|. It leaves about 1 % of σ.
const TOLERANCE: f64 = 0.009;

struct Tv<'a> {
    plan: &'a VolumePlan<'a>,
    volumes: &'a Volumes<'a>,
    x: Plane,
    duals: [Plane; 3],
}

pub(super) fn solve<'a>(
    plan: &VolumePlan,
    volumes: &'a Volumes<'a>,
    mut work: Recording<'a>,
    report: &dyn Fn(f64),
) -> Result<(Solved, usize)> {
    let zeros = work.zero_plane(volumes.batch.plane_size())?;
    let (x, duals) = (volumes.batch.data.clone(), [zeros.clone(), zeros.clone(), zeros]);
    let mut solver = Tv { plan, volumes, x, duals };
    let (iterations, converged) =
        drive(&mut solver, (volumes, work), (MAX_ITERATIONS, true), report)?;
    Ok((Solved { converged, ..Solved::denoised(solver.x) }, iterations))
}

impl VolumeSolver for Tv<'_> {
    fn advance(
        &mut self,
        work: &mut Recording,
        iteration: usize,
        sums: &PartialSums<4>,
    ) -> Result<()> {
        let (volumes, batch) = (self.volumes, self.volumes.batch);
        let theta = 4.0 / (iteration as f64 + 6.0);
        let norm: f64 = self.plan.steps.iter().map(|step| 4.0 * step * step).sum();
        let mut run = |kernel, planes: &[&Plane], size: f64| {
            let planes = planes.iter().map(|&plane| Binding::from(plane));
            let bindings: Vec<_> = planes.chain([sums.into()]).collect();
            volumes.run(work, &kernel, &bindings, &[self.plan.steps(), named("size", size as f32)]);
        };

        let duals = [batch.scratch_plane()?, batch.scratch_plane()?, batch.scratch_plane()?];
        let dual = volumes.kernel("volume_tv_dual", shader!("volume_tv_dual"));
        let dual = dual.constant("ISOTROPIC", self.plan.prior != Prior::TvAniso);
        let planes: Vec<_> = [&self.x].into_iter().chain(&self.duals).chain(&duals).collect();
        run(dual, &planes, 0.98 * (4.0 - 2.0 * theta) / (norm * theta));

        let x = batch.scratch_plane()?;
        let primal = volumes.kernel("volume_tv_primal", shader!("volume_tv_primal"));
        run(primal, &[&batch.data, &self.x, &duals[0], &duals[1], &duals[2], &x], theta);
        (self.x, self.duals) = (x, duals);
        Ok(())
    }

    fn distance(&self, sums: &[[f64; 4]], _: usize) -> f64 {
        let Volumes { batch, slices, .. } = self.volumes;
        let of_volume = |(sums, lanes): (&[[f64; 4]], &[Lane])| {
            let [gap, moved] = [0, 1].map(|i| sums.iter().map(|sums| sums[i]).sum::<f64>());
            gap / (TOLERANCE * lanes[0].alpha.min(3.0) * moved).max(f64::MIN_POSITIVE)
        };
        sums.chunks(*slices).zip(batch.lanes.chunks(*slices)).map(of_volume).fold(0.0, f64::max)
    }
}
