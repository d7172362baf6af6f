//! Copies between the host and the device, which travel while the device works.

use super::device::{Gpu, lock};
use super::queue::Submission;
use super::resource::Buffer;
use crate::{Error, Result};
use bytemuck::Pod;
use futures_intrusive::channel::shared::oneshot_channel;
use rayon::prelude::*;
use wgpu::BufferUsages as Usage;

/// The device copies one chunk while the host fills the next.
const UPLOAD_CHUNK_BYTES: usize = 16 << 20;
/// One core copies at least this much.
const TASK_BYTES: usize = 512 << 10;
/// Tables up to this size go through `write_buffer`, which saves a submission. Larger ones do not,
/// because running out of memory in it loses the device.
const MAX_TABLE_BYTES: usize = 1 << 20;
const MARKER_BYTES: usize = size_of::<u32>();

/// A buffer's contents on their way to the host. Dropping it discards them.
pub(crate) struct Readback<'a> {
    gpu: &'a Gpu,
    /// The contents, and then the device's marker.
    staging: Buffer,
    submission: Submission,
}

impl Readback<'_> {
    /// Waits for the contents, but for no later work, and lends them to `take`.
    pub fn take<T: Pod, R>(self, take: impl FnOnce(&[T]) -> R) -> Result<R> {
        self.gpu.mapped(&self.staging, wgpu::MapMode::Read, self.submission, |slice| {
            let view = slice.get_mapped_range().ok()?;
            Some(take(bytemuck::cast_slice(
                view.strip_suffix(&self.submission.passes.to_le_bytes())?,
            )))
        })
    }
}

impl Gpu {
    /// A new storage buffer of exactly these values.
    pub fn buffer_with<T: Pod>(&self, values: &[T]) -> Result<Buffer> {
        let (buffer, bytes) = (self.buffer(size_of_val(values))?, bytemuck::cast_slice(values));
        if bytes.len() > MAX_TABLE_BYTES {
            return self.upload(&buffer, [bytes].into_iter()).map(|()| buffer);
        }
        self.queue.write_buffer(&buffer.raw, 0, bytes);
        self.check().map(|()| buffer)
    }

    /// Uniform buffers of so many `bytes`, which start with the values that `make` gives. They are
    /// made once for each name, and stay on the device.
    pub fn constants(
        &self,
        name: String,
        bytes: usize,
        make: impl FnOnce() -> Vec<Vec<f32>>,
    ) -> Result<Vec<Buffer>> {
        if let Some(buffers) = lock(&self.constants).get(&name) {
            return Ok(buffers.clone());
        }
        let uniform = |values: &Vec<f32>| {
            let raw =
                self.with_room(|| self.new_buffer(bytes, Usage::UNIFORM | Usage::COPY_DST))?;
            self.queue.write_buffer(&raw, 0, bytemuck::cast_slice(values));
            self.check().map(|()| Buffer { raw, bytes })
        };
        let buffers = make().iter().map(uniform).collect::<Result<Vec<_>>>()?;
        lock(&self.constants).insert(name, buffers.clone());
        Ok(buffers)
    }

    /// Fills `buffer` with `parts`, ahead of all work that has not been submitted yet.
    pub fn upload<'a>(
        &self,
        buffer: &Buffer,
        mut parts: impl Iterator<Item = &'a [u8]>,
    ) -> Result<()> {
        let _turn = lock(&self.turn);
        let mut last_use = lock(&self.timeline).last_upload;
        let (mut travelling, mut rest): (_, &[u8]) = (Vec::new(), &[]);
        for start in (0..buffer.bytes).step_by(UPLOAD_CHUNK_BYTES) {
            let length = UPLOAD_CHUNK_BYTES.min(buffer.bytes - start);
            let staging = self.pooled_buffer(length, Usage::MAP_WRITE | Usage::COPY_SRC)?;
            self.mapped(&staging, wgpu::MapMode::Write, last_use, |slice| {
                let mut chunk = slice.get_mapped_range_mut().ok()?;
                let (mut empty, mut copies) = (chunk.slice(..), Vec::new());
                while !empty.is_empty() {
                    if rest.is_empty() {
                        rest = parts.next().expect("the parts fill the buffer");
                    }
                    let source = rest.split_off(..rest.len().min(empty.len()))?;
                    copies.push((empty.split_off(..source.len())?, source));
                }
                let copies_per_task = copies.len() * TASK_BYTES / length;
                let copies = copies.into_par_iter().with_min_len(copies_per_task);
                copies.for_each(|(mut target, source)| target.copy_from_slice(source));
                Some(())
            })?;
            let mut encoder = self.device.create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(
                &staging.raw,
                0,
                &buffer.raw,
                start as u64,
                length as u64,
            );
            let submission = self.submit(encoder);
            lock(&self.timeline).last_upload = submission;
            // The software driver gains nothing from an overlap, so it reuses one chunk.
            if self.is_software() { last_use = submission } else { travelling.push(staging) }
        }
        Ok(())
    }

    /// Starts a copy of `answer`. `submit` has to end its last submission with the commands it is given.
    pub(super) fn download(
        &self,
        answer: &Buffer,
        submit: impl FnOnce(&dyn Fn(&mut wgpu::CommandEncoder)) -> Result<Submission>,
    ) -> Result<Readback<'_>> {
        let usage = Usage::MAP_READ | Usage::COPY_DST;
        let staging = self.pooled_buffer(answer.bytes + MARKER_BYTES, usage)?;
        let length = answer.bytes as u64;
        let submission = submit(&|encoder| {
            encoder.copy_buffer_to_buffer(&answer.raw, 0, &staging.raw, 0, length);
            encoder.copy_buffer_to_buffer(
                &self.marker,
                0,
                &staging.raw,
                length,
                MARKER_BYTES as u64,
            );
        })?;
        Ok(Readback { gpu: self, staging, submission })
    }

    /// Maps `staging` once `last_use` is done. `access` returns `None` if something is amiss.
    fn mapped<R>(
        &self,
        staging: &Buffer,
        mode: wgpu::MapMode,
        last_use: Submission,
        access: impl FnOnce(wgpu::BufferSlice) -> Option<R>,
    ) -> Result<R> {
        let slice = staging.raw.slice(..staging.bytes as u64);
        let (sender, receiver) = oneshot_channel();
        slice.map_async(mode, move |outcome| drop(sender.send(outcome)));
        let waited = self.wait_for(last_use);
        // A lost device may never answer.
        let is_mapped = !matches!(waited, Err(Error::DeviceLost(_)))
            && pollster::block_on(receiver.receive()).is_some_and(|outcome| outcome.is_ok());
        let result = (is_mapped && waited.is_ok()).then(|| access(slice)).flatten();
        if is_mapped {
            staging.raw.unmap();
        }
        waited?;
        result.ok_or_else(|| Error::DeviceLost("its work did not complete".into()))
    }
}
