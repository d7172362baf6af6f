//! The lanes of a batch as volumes (`shared/volume.wgsl`).

use super::Batch;
use crate::gpu::{Binding, Kernel, Parameter, Recording, named, shader};

pub(crate) struct Volumes<'a> {
    /// All its lanes have the same domain.
    pub batch: &'a Batch<'a>,
    /// The lanes of each volume, and how many of them come before the padding.
    pub slices: usize,
    pub filled: usize,
}

impl Volumes<'_> {
    pub fn count(&self) -> usize {
        self.batch.lanes.len() / self.slices
    }

    pub fn kernel(&self, label: &'static str, source: &'static str) -> Kernel {
        self.batch.strips.kernel(label, source).include(shader!("shared/volume"))
    }

    /// As [`LaneTable::run`](super::LaneTable::run).
    pub fn run(
        &self,
        work: &mut Recording,
        kernel: &Kernel,
        bindings: &[Binding],
        own: &[Parameter],
    ) {
        self.run_flat(self.batch.table.strips(), work, kernel, bindings, own);
    }

    pub fn run_flat(
        &self,
        invocations: usize,
        work: &mut Recording,
        kernel: &Kernel,
        bindings: &[Binding],
        own: &[Parameter],
    ) {
        let in_column = self.batch.atlas.origins.partition_point(|origin| origin[0] == 0);
        let slices = named("slices", [self.slices, self.filled, in_column].map(|n| n as u32));
        let parameters = [&[slices], own].concat();
        self.batch.table.run_flat(invocations, work, kernel, bindings, &parameters);
    }
}
