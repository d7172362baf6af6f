//! Iterations over a batch of lanes. A solver steps; the driver owns the loop and the stop test.

mod admm;
mod denoisers;
mod driver;
pub(crate) mod edges;
mod lights;
mod plan;
mod primal_dual;
mod shrinkage;
mod splits;
mod volume;

pub(crate) use denoisers::Denoiser;
pub(crate) use driver::iterate;
pub(crate) use lights::Lights;
pub(crate) use plan::{DataTerm, Goal, Method, Operator, Penalty, Plan};
pub(crate) use volume::{Demand, VolumePlan};

use crate::Prior;
use crate::Result;
use crate::gpu::{Binding, Plane, Recording, shader};
use crate::lanes::{Batch, Lane, LaneTable, PartialSums, Pending, Sums};
use crate::select::{ESTIMATES, MixSums};

trait Solver {
    /// The driver gives up after this many steps.
    fn max_steps(&self) -> usize;

    /// Records a fixed number of iterations of the lanes in `table` that have not stopped. The
    /// results and sums of all others stay where they are. For the sums, see `lane_stop.wgsl`.
    fn step(&mut self, work: &mut Recording, table: &LaneTable, sums: &PartialSums<4>);

    /// The largest squared error that is accepted after the last step, as a share of its scale.
    fn tolerance(&self, lane: &Lane) -> f64;
}

/// A solved batch.
pub(crate) struct Solved {
    /// x
    pub solution: Plane,
    /// Ax
    pub fit: Plane,
    /// What the solver knows of each lane. Empty if nothing.
    tallies: Vec<Tally>,
    /// The estimates that were mixed to give x.
    estimates: Option<[Plane; ESTIMATES]>,
    /// False if some lane ran into the limit on steps.
    pub converged: bool,
}

/// Sums over a lane's core that its solver finds on the way.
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

    /// x, plus each lane's share of y − Ax.
    pub fn with_grain(&self, batch: &Batch, work: &mut Recording) -> Result<Plane> {
        if batch.lanes.iter().all(|lane| lane.grain == 0.0) {
            return Ok(self.solution.clone());
        }
        let result = batch.scratch_plane()?;
        let kernel = batch.strips.kernel("lane_grain", shader!("lane_grain"));
        let bindings = [&batch.data, &self.solution, &self.fit, &result].map(Binding::from);
        batch.table.run(work, &kernel, &bindings, &[]);
        Ok(result)
    }

    /// Each lane's sums against its partner. x must be a mix.
    pub fn measure_mixes<'a>(&self, batch: &Batch<'a>) -> Result<Pending<'a, Vec<MixSums>>> {
        denoisers::mix::measure(batch, self.estimates.as_ref().expect("x is a mix"))
    }

    /// Each lane's sums, against the partner that `partner_distance` gives for its index. They are
    /// recorded on `work`.
    pub fn measure<'g>(
        &self,
        batch: &Batch,
        work: Recording<'g>,
        prior: Prior,
        partner_distance: impl Fn(usize) -> usize,
    ) -> Result<Pending<'g, Vec<Sums>>> {
        let sums = batch.measure(work, prior, [&self.solution, &self.fit], partner_distance)?;
        let tallies = self.tallies.clone();
        Ok(sums.map(move |mut sums| {
            for (sums, tally) in sums.iter_mut().zip(tallies) {
                sums.penalty = tally.penalty.unwrap_or(sums.penalty);
                sums.known_df = tally.df;
            }
            sums
        }))
    }
}
