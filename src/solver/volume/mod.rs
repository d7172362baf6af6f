//! Problems in three dimensions, whose lanes are the slices of volumes.

mod deconvolution;
#[cfg(test)]
mod tests;
mod tv;

use super::{Solved, iterate};
use crate::gpu::{Gpu, Parameter, Recording, named};
use crate::lanes::{Lane, PartialSums, Pending, Volumes, footprint};
use crate::operator::VolumeBlur;
use crate::raster::QUAD;
use crate::{Prior, Result, VolumePsf};

/// Iterations between two tests of convergence.
const ITERATIONS_IN_STEP: usize = 4;
/// A tile's context beyond the PSF's reach, in voxels: across, and along z.
const HALO: [usize; 2] = [12, 8];
/// Light from further away, in voxels, is smooth, and a tile's unseen surroundings can stand for it.
const MOST_HALO_REACH: usize = 24;
/// Up to this padding in voxels, each face has its own.
const UNSHARED_PADDING: usize = 12;

/// What is minimised in a volume.
#[derive(Clone, Copy)]
pub(crate) struct VolumePlan<'a> {
    /// Without one, the prior is TV.
    pub psf: Option<&'a VolumePsf>,
    /// [`Prior::Auto`] stands for Good's roughness.
    pub prior: Prior,
    /// The weights of the differences along x, y and z.
    pub steps: [f64; 3],
}

/// What a solve has to deliver.
#[derive(Clone, Copy)]
pub(crate) struct Demand {
    /// Whether Ax is needed.
    pub has_fit: bool,
    /// So many iterations of a deconvolution, or else as many as it needs.
    pub iterations: Option<usize>,
}

trait VolumeSolver {
    /// Records one iteration, which is numbered from 0.
    fn advance(
        &mut self,
        work: &mut Recording,
        iteration: usize,
        sums: &PartialSums<4>,
    ) -> Result<()>;

    /// Above 1 while it has not converged. `sums` are those of each lane after so many iterations.
    fn distance(&self, sums: &[[f64; 4]], iterations: usize) -> f64;
}

impl VolumePlan<'_> {
    /// The texels, rows and slices on which a frame of so many pixels and slices is solved. Under a
    /// wide PSF opposite faces share their padding, since each sees the far part of it only faintly.
    pub fn domain(&self, frame: [usize; 3]) -> [usize; 3] {
        let Some(&VolumePsf { reach: [z, y, x], .. }) = self.psf else {
            return [frame[0].div_ceil(QUAD), frame[1], frame[2]];
        };
        let paddings = [x, y, z].map(|reach| (reach + 2).max(UNSHARED_PADDING.min(2 * reach)));
        let padded =
            |axis: usize| frame[axis] + paddings[axis].min(frame[axis].max(UNSHARED_PADDING));
        VolumeBlur::domain([0, 1, 2].map(padded))
    }

    /// The context that a tile needs so that no seam shows: in pixels, and in slices.
    pub fn halo(&self) -> [usize; 2] {
        let [z, y, x] = self.psf.map_or([8, 12, 12], |psf| psf.reach);
        [x.max(y).min(MOST_HALO_REACH) + HALO[0], z.min(MOST_HALO_REACH) + HALO[1]]
    }

    /// As [`footprint`].
    pub fn footprint(&self, gpu: &Gpu, lanes: &[Lane]) -> Option<usize> {
        footprint(
            gpu,
            lanes,
            if self.psf.is_some() { deconvolution::PLANES } else { tv::PLANES },
            1,
        )
    }

    /// Also returns the number of iterations. `pending` has to run first, and `report` is told the
    /// share done.
    pub fn solve<'a>(
        &self,
        volumes: &'a Volumes<'a>,
        pending: Recording<'a>,
        demand: Demand,
        report: &dyn Fn(f64),
    ) -> Result<(Solved, usize)> {
        match self.psf {
            Some(psf) => deconvolution::solve(self, psf, volumes, pending, demand, report),
            None => tv::solve(self, volumes, pending, report),
        }
    }

    fn steps(&self) -> Parameter {
        named("steps", self.steps.map(|step| step as f32))
    }
}

/// Runs up to `most` iterations, or fewer if it `may_stop`. Returns their number, and whether it converged.
fn drive<'a>(
    solver: &mut impl VolumeSolver,
    (volumes, mut work): (&Volumes<'a>, Recording<'a>),
    (most, may_stop): (usize, bool),
    report: &dyn Fn(f64),
) -> Result<(usize, bool)> {
    let gpu = volumes.batch.gpu;
    let sums = volumes.batch.table.strip_sums(gpu)?;
    let (mut done, mut distance) = (0, 0.0);
    let submit = |solver: &mut _, step: usize| {
        let mut work = std::mem::replace(&mut work, gpu.record());
        let iterations = step * ITERATIONS_IN_STEP..(step + 1) * ITERATIONS_IN_STEP;
        iterations
            .into_iter()
            .try_for_each(|i| VolumeSolver::advance(solver, &mut work, i, &sums))?;
        sums.read(work)
    };
    let receive = |solver: &mut _, sums: Pending<Vec<[f64; 4]>>, _| {
        done += ITERATIONS_IN_STEP;
        let sums = sums.wait()?;
        distance = if may_stop { VolumeSolver::distance(solver, &sums, done) } else { 0.0 };
        report(if may_stop { distance.max(1.0).recip() } else { done as f64 / most as f64 });
        Ok(distance > 1.0 || !may_stop)
    };
    // A queued step would change the result, so each waits for the one before.
    iterate(solver, [most.div_ceil(ITERATIONS_IN_STEP), 1], submit, receive)?;
    Ok((done, distance <= 1.0))
}
