//! What the kernels of a batch know about the noise: probes and the variances of bands.

use crate::Result;
use crate::gpu::{Buffer, Gpu};
use crate::raster::QUAD;

type Quads = [[f32; QUAD]];

/// Each table once, however many lanes share it.
#[derive(Default)]
pub(super) struct NoiseTables<'a> {
    places: Vec<(&'a Quads, u32)>,
    quads: Vec<[f32; QUAD]>,
}

impl<'a> NoiseTables<'a> {
    /// The first quad of `table`.
    pub fn place(&mut self, table: &'a Quads) -> u32 {
        if let Some(&(_, place)) = self.places.iter().find(|known| std::ptr::eq(known.0, table)) {
            return place;
        }
        let place = self.quads.len() as u32;
        self.places.push((table, place));
        self.quads.extend(table);
        place
    }

    pub fn upload(mut self, gpu: &Gpu) -> Result<Buffer> {
        // A binding cannot be empty.
        self.quads.push([0.0; QUAD]);
        gpu.buffer_with(&self.quads)
    }
}
