//! Solving lanes in batches that fit on the device.

use super::Engine;
use super::job::Job;
use crate::gpu::Gpu;
use crate::lanes::{Batch, Lane, NeighbourLanes};
use crate::solver::{Plan, Solved};
use crate::{Error, Result};

impl Job<'_> {
    pub fn fits(&self, plan: &Plan, lanes: &[Lane]) -> bool {
        fits(self.engine, self.memory_cap, plan, lanes)
    }

    /// As [`Plan::footprint`], with the lanes' neighbours.
    pub fn footprint(
        &self,
        plan: &Plan,
        lanes: &[Lane],
        neighbours: Option<&NeighbourLanes>,
    ) -> Option<usize> {
        let gpu = &self.engine.gpu;
        Some(
            plan.footprint(gpu, lanes)?
                + neighbours.map_or(Some(0), |around| around.footprint(gpu))?,
        )
    }

    /// `report` is told the share of this batch that is done.
    pub fn solve<T>(
        &self,
        plan: &Plan,
        (lanes, neighbours): (&[Lane], Option<NeighbourLanes>),
        report: impl Fn(f64),
        take: impl FnOnce(&Batch, Solved) -> Result<T>,
    ) -> Result<T> {
        let gpu = &self.engine.gpu;
        begin(gpu, self.footprint(plan, lanes, neighbours.as_ref()), self.memory_cap)?;
        let neighbours = neighbours.map(|around| around.load(gpu, lanes.len())).transpose()?;
        let (mut batch, loading) = Batch::load(gpu, lanes)?;
        batch.neighbours = neighbours;
        take(&batch, plan.solve(&batch, loading, report)?)
    }

    /// Solves runs of `unit` lanes in as few batches as fit. `take` is told each one's first lane.
    pub fn solve_in_batches(
        &self,
        plan: &Plan,
        lanes: &[Lane],
        unit: usize,
        report: &dyn Fn(f64),
        mut take: impl FnMut(usize, &Batch, Solved) -> Result<()>,
    ) -> Result<()> {
        let mut size = lanes.len();
        while size > unit && !lanes.chunks(size).all(|batch| self.fits(plan, batch)) {
            size = (size / unit).div_ceil(2) * unit;
        }
        for (first, part) in (0..).step_by(size).zip(lanes.chunks(size)) {
            let done =
                |share| report((first as f64 + share * part.len() as f64) / lanes.len() as f64);
            self.solve(plan, (part, None), done, |batch, solved| take(first, batch, solved))?;
        }
        Ok(())
    }
}

/// Readies the device for a batch that needs so many bytes, or refuses it.
pub(super) fn begin(gpu: &Gpu, bytes: Option<usize>, memory_cap: usize) -> Result<()> {
    let bytes =
        bytes.filter(|&bytes| bytes <= memory_cap).ok_or_else(|| too_large(bytes, memory_cap))?;
    gpu.begin_batch(bytes, memory_cap);
    Ok(())
}

pub(super) fn fits(engine: &Engine, memory_cap: usize, plan: &Plan, lanes: &[Lane]) -> bool {
    let bytes = plan.footprint(&engine.gpu, lanes);
    bytes.is_some_and(|bytes| bytes <= memory_cap)
}

/// `needed` is `None` if no amount of memory would help.
fn too_large(needed: Option<usize>, memory_cap: usize) -> Error {
    let cause = match needed {
        Some(bytes) => format!(
            "needs {} MiB of device memory, but the memory cap is {} MiB",
            bytes.div_ceil(1 << 20),
            memory_cap >> 20
        ),
        None => "is larger than the device's textures or buffers can be".into(),
    };
    Error::InvalidOption(format!("the smallest part of this problem {cause}"))
}
