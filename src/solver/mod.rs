//! Iterations over a batch of lanes. A solver steps; the driver owns the loop and the stop test.

mod driver;
mod primal_dual;

pub(crate) use driver::{Solved, solve};
pub(crate) use primal_dual::PrimalDual;

use crate::Result;
use crate::gpu::{Plane, Recording};
use crate::lanes::{Lane, LaneTable};

pub(crate) trait Solver {
    /// Planes that the solver allocates.
    const PLANES: usize;
    /// The driver gives up after this many steps.
    fn max_steps(&self) -> usize;

    /// Finishes `work` with a fixed number of iterations of `lanes`, which `table` lists. The
    /// first step gets every lane. Returns each lane's distance from its solution, as a multiple
    /// of the tolerance.
    fn step(&mut self, work: Recording, table: &LaneTable, lanes: &[&Lane]) -> Result<Vec<f64>>;

    /// Holds x for every lane, whichever step was its last.
    fn solution(&self) -> &Plane;
}
