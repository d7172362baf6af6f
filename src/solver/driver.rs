//! The loop that steps a solver until each lane has stopped.

use super::Solver;
use crate::Result;
use crate::gpu::Recording;
use crate::lanes::Batch;

/// Solves every lane that is not inert, and returns whether all of them converged. `pending` is
/// work that has to run first, and `report` is told the share done.
///
/// A lane stops by its own distance, or its partner's if it is a probe twin, and is then left
/// out of all dispatches. So its result does not depend on the rest of the batch.
pub(super) fn drive<'a>(
    batch: &Batch<'a>,
    solver: &mut impl Solver,
    mut pending: Recording<'a>,
    report: impl Fn(f64),
) -> Result<bool> {
    let mut running: Vec<usize> =
        (0..batch.lanes.len()).filter(|&i| !batch.lanes[i].is_inert).collect();
    let mut distances = vec![0.0; batch.lanes.len()];
    let mut table = batch.subset(&running)?;
    for _ in 0..solver.max_steps() {
        for (&index, distance) in running.iter().zip(solver.step(pending, &table, &running)?) {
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
            return Ok(true);
        }
        if running.len() < table.lanes() {
            table = batch.subset(&running)?;
        }
        pending = batch.gpu.record();
    }
    Ok(false)
}
