//! Device memory: buffers and planes.

use super::device::Gpu;
use crate::{Error, Result};
use bytemuck::Pod;
use std::sync::Arc;

/// Running out of memory inside one large `write_buffer` would lose the device.
const UPLOAD_CHUNK_BYTES: usize = 16 << 20;

/// A storage buffer.
#[derive(Clone)]
pub(crate) struct Buffer(pub(super) wgpu::Buffer);

/// A 2-D array of 32-bit words, four neighbours in a row to a texel (`rgba32uint`).
///
/// It is a texture because the software driver loads texels about twice as fast as buffer
/// elements, and because a texture is not held to the size limit of a buffer binding.
#[derive(Clone)]
pub(crate) struct Plane(pub(super) Arc<wgpu::TextureView>);

impl Plane {
    /// Whether it has a clone. Recorded work does not count.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

impl Gpu {
    pub fn buffer(&self, bytes: usize) -> Result<Buffer> {
        use wgpu::BufferUsages as Usage;
        let usage = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST;
        self.allocate(bytes, usage).map(Buffer)
    }

    pub fn buffer_with<T: Pod>(&self, values: &[T]) -> Result<Buffer> {
        self.buffer_of_parts(size_of_val(values), [bytemuck::cast_slice(values)].into_iter())
    }

    /// Copies `parts`, which have `bytes` in all, straight into the memory that the device reads.
    pub fn buffer_of_parts<'a>(
        &self,
        bytes: usize,
        mut parts: impl Iterator<Item = &'a [u8]>,
    ) -> Result<Buffer> {
        let (buffer, mut rest): (_, &[u8]) = (self.buffer(bytes)?, &[]);
        for start in (0..bytes).step_by(UPLOAD_CHUNK_BYTES) {
            if start > 0 {
                // Frees the staging memory of the chunk before.
                self.queue.submit([]);
                self.wait()?;
            }
            let length = UPLOAD_CHUNK_BYTES.min(bytes - start);
            let size = wgpu::BufferSize::new(length as u64).expect("a chunk is not empty");
            let Some(mut chunk) = self.queue.write_buffer_with(&buffer.0, start as u64, size)
            else {
                // Waiting tells a lost device from a full one.
                return self.wait().and(Err(Error::OutOfMemory));
            };
            let mut filled = 0;
            while filled < length {
                if rest.is_empty() {
                    rest = parts.next().expect("the parts fill the buffer");
                }
                let piece;
                (piece, rest) = rest.split_at(rest.len().min(length - filled));
                chunk.slice(filled..filled + piece.len()).copy_from_slice(piece);
                filled += piece.len();
            }
        }
        self.check().map(|()| buffer)
    }

    pub fn plane(&self, texels: usize, rows: usize) -> Result<Plane> {
        // The software driver compiles a kernel anew for sides that are powers of two.
        let side = |length: usize| {
            (length + usize::from(length.is_power_of_two() && length != self.max_plane_side()))
                .max(3)
        };
        let (texels, rows) = (side(texels), side(rows));
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width: texels as u32,
                height: rows as u32,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba32Uint,
            usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::STORAGE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let view = texture.create_view(&wgpu::TextureViewDescriptor::default());
        self.check().map(|()| Plane(view.into()))
    }

    pub(super) fn allocate(&self, bytes: usize, usage: wgpu::BufferUsages) -> Result<wgpu::Buffer> {
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: bytes as u64,
            usage,
            mapped_at_creation: false,
        });
        self.check().map(|()| buffer)
    }
}
