//! The planes before and after those of a batch, on the device (`shared/neighbours.wgsl`).

use super::{Batch, Lane, footprint};
use crate::Result;
use crate::gpu::{Buffer, Gpu, Plane};

/// For each lane of a batch and each pair, the two lanes that hold its neighbours.
pub(crate) struct NeighbourLanes<'a> {
    /// With how far the scene has moved in each, across and down.
    pub lanes: Vec<(Lane<'a>, [isize; 2])>,
    /// So many pairs in a row lie along one axis, by rising distance.
    pub chain: usize,
    /// Of the noise's variance, the share that neighbours have in common.
    pub fixed_share: f64,
}

pub(crate) struct Neighbours {
    pub data: Plane,
    pub sources: Buffer,
    /// For each lane.
    pub pairs: usize,
    pub chain: usize,
    pub fixed_share: f64,
}

impl<'a> NeighbourLanes<'a> {
    /// The most pairs for a lane.
    pub const MOST_PAIRS: usize = 8;

    fn plain(&self) -> Vec<Lane<'a>> {
        self.lanes.iter().map(|pair| pair.0).collect()
    }

    /// As [`footprint`].
    pub fn footprint(&self, gpu: &Gpu) -> Option<usize> {
        footprint(gpu, &self.plain(), 0, 1)
    }

    /// For a batch of so many lanes. Nothing that has been recorded may still wait to be submitted.
    pub fn load(&self, gpu: &Gpu, own_lanes: usize) -> Result<Neighbours> {
        let lanes = self.plain();
        let (batch, work) = Batch::load(gpu, &lanes)?;
        work.submit()?;
        let source = |(record, (_, drift)): (&super::table::LaneRecord, &(Lane, [isize; 2]))| {
            [
                record.origin,
                record.size,
                record.corner.map(u32::cast_signed),
                drift.map(|d| d as i32),
            ]
        };
        let sources: Vec<_> = batch.records.iter().zip(&self.lanes).map(source).collect();
        Ok(Neighbours {
            sources: gpu.buffer_with(&sources)?,
            data: batch.data,
            pairs: lanes.len() / (2 * own_lanes),
            chain: self.chain,
            fixed_share: self.fixed_share,
        })
    }
}
