//! The probes of a batch, in the layout of `shared/probe.wgsl`.

use super::Lane;
use crate::Result;
use crate::gpu::{Buffer, Gpu, Kernel, shader};
use crate::noise::Probe;
use crate::raster::QUAD;

/// Each probe once, however many lanes share it.
#[derive(Default)]
pub(super) struct ProbeTable<'a> {
    places: Vec<(&'a Probe, u32)>,
    quads: Vec<[f32; QUAD]>,
}

impl<'a> ProbeTable<'a> {
    /// The first quad of the lane's probe.
    pub fn place(&mut self, lane: &Lane<'a>) -> u32 {
        let Some(probe) = lane.probe else { return 0 };
        if let Some(&(_, place)) = self.places.iter().find(|known| std::ptr::eq(known.0, probe)) {
            return place;
        }
        let place = self.quads.len() as u32;
        self.places.push((probe, place));
        self.quads.extend(probe.pattern.as_chunks().0);
        self.quads.extend(probe.variance.segments());
        place
    }

    pub fn upload(mut self, gpu: &Gpu) -> Result<Buffer> {
        // A binding cannot be empty.
        self.quads.push([0.0; QUAD]);
        gpu.buffer_with(&self.quads)
    }
}

pub(super) fn link(kernel: Kernel) -> Kernel {
    kernel
        .include(shader!("shared/probe"))
        .include(shader!("shared/curve"))
        .constant("PROBE_SIDE", Probe::SIDE)
}
