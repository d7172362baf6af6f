//! The loop that steps a solver until each lane has stopped.

use super::Solver;
use crate::Result;
use crate::gpu::{Plane, Recording};
use crate::lanes::Batch;

pub(crate) struct Solved {
    pub solution: Plane,
    /// False if some lane ran into the limit on steps.
    pub converged: bool,
}

/// Solves every lane. `pending` is work that has to run first, and `report` is told the share
/// done.
///
/// A lane stops by its own distance, or its partner's if it is a probe twin, and is then left
/// out of all dispatches. So its result does not depend on the rest of the batch.
pub(crate) fn solve<'a>(
    batch: &Batch<'a>,
    mut solver: impl Solver,
    mut pending: Recording<'a>,
    report: impl Fn(f64),
) -> Result<Solved> {
    let mut running: Vec<usize> = (0..batch.lanes.len()).collect();
    let mut distances = vec![0.0; batch.lanes.len()];
    let mut subset = None;
    for _ in 0..solver.max_steps() {
        let lanes: Vec<_> = running.iter().map(|&index| &batch.lanes[index]).collect();
        let stepped = solver.step(pending, subset.as_ref().unwrap_or(&batch.table), &lanes)?;
        for (&index, distance) in running.iter().zip(stepped) {
            distances[index] = distance;
        }
        // Distances fall about as fast as the iteration count grows.
        let shares = distances.iter().map(|distance| distance.max(1.0).recip());
        report(shares.sum::<f64>() / distances.len() as f64);

        running.retain(|&index| {
            let lane = &batch.lanes[index];
            let leader = index - lane.probe.map_or(0, |_| lane.partner_distance);
            distances[leader] > 1.0
        });
        if running.is_empty() {
            break;
        }
        if running.len() < lanes.len() {
            subset = Some(batch.subset(&running)?);
        }
        pending = batch.gpu.record();
    }
    Ok(Solved { solution: solver.solution().clone(), converged: running.is_empty() })
}
