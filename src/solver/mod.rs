//! Iterations over a batch of lanes. A solver steps; the driver owns the loop and the stop test.

mod admm;
mod driver;
mod patches;
mod primal_dual;
mod problem;
mod shrinkage;
mod splits;

pub(crate) use patches::{Patches, Weights};
pub(crate) use problem::Problem;

use crate::Prior;
use crate::Result;
use crate::gpu::{Plane, Recording};
use crate::lanes::{Batch, LaneTable, Sums};
use crate::select::MixSums;
use patches::ESTIMATES;

trait Solver {
    /// The driver gives up after this many steps.
    fn max_steps(&self) -> usize;

    /// Finishes `work` with a fixed number of iterations of the lanes that `table` lists, whose
    /// places in the batch are `indices`. Returns each lane's distance from its solution, as a
    /// multiple of the tolerance. The results of lanes that are left out stay where they are.
    fn step(&mut self, work: Recording, table: &LaneTable, indices: &[usize]) -> Result<Vec<f64>>;
}

/// A solved batch.
pub(crate) struct Solved {
    /// x
    pub solution: Plane,
    /// Ax
    pub fit: Plane,
    /// What the solver knows of each lane. Empty if nothing.
    tallies: Vec<Tally>,
    /// What x is a mix of.
    estimates: Option<[Plane; ESTIMATES]>,
    /// False if some lane ran into the limit on steps.
    pub converged: bool,
}

/// Sums over a lane's core that fall out of solving it.
#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    penalty: Option<f64>,
    /// An exact trace, or a count of free coefficients.
    df: f64,
}

impl Solved {
    fn denoised(x: Plane) -> Self {
        Self { solution: x.clone(), fit: x, tallies: Vec::new(), estimates: None, converged: true }
    }

    /// Each lane's sums against its partner. Empty unless x is a mix.
    pub fn measure_mixes(&self, batch: &Batch) -> Result<Vec<MixSums>> {
        self.estimates
            .as_ref()
            .map_or(Ok(Vec::new()), |estimates| patches::measure(batch, estimates))
    }

    /// Each lane's sums, against the partner that `partner_distance` gives for its index.
    pub fn measure(
        &self,
        batch: &Batch,
        prior: Prior,
        partner_distance: impl Fn(usize) -> usize,
    ) -> Result<Vec<Sums>> {
        let mut sums = batch.measure(prior, [&self.solution, &self.fit], partner_distance)?;
        for (sums, tally) in sums.iter_mut().zip(&self.tallies) {
            sums.penalty = tally.penalty.unwrap_or(sums.penalty);
            sums.known_df = tally.df;
        }
        Ok(sums)
    }
}
