//! Recording dispatches, submitting them and reading the answer.

use super::device::{Gpu, lock};
use super::kernel::{GROUP_SIZE, Kernel};
use super::resource::{Buffer, Plane};
use crate::{Error, Result};
use bytemuck::Pod;
use futures_intrusive::channel::shared::oneshot_channel;

const MAX_GROUPS_PER_AXIS: u32 = 65_535;

/// Copied behind the answer by a submission's last command. Metal reports a failed submission
/// as done, and then this is missing.
const COMPLETION_MARKER: [u8; 4] = *b"done";

/// A resource of a dispatch. Its place in the list is its `@binding`.
#[derive(Clone, Copy)]
pub(crate) enum Binding<'a> {
    Buffer(&'a Buffer),
    Plane(&'a Plane),
}

impl<'a> From<&'a Buffer> for Binding<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        Self::Buffer(buffer)
    }
}

impl<'a> From<&'a Plane> for Binding<'a> {
    fn from(plane: &'a Plane) -> Self {
        Self::Plane(plane)
    }
}

/// Dispatches that run in order, in one submission.
pub(crate) struct Recording<'a> {
    gpu: &'a Gpu,
    /// Encoded only at the end, so that new kernels can be compiled side by side.
    commands: Vec<Command>,
}

enum Command {
    Dispatch { kernel: Kernel, resources: Vec<Resource>, launch: [u32; 5] },
    Clear { buffer: wgpu::Buffer, bytes: u64 },
}

enum Resource {
    Buffer(wgpu::Buffer),
    Plane(wgpu::TextureView),
}

impl Gpu {
    pub fn record(&self) -> Recording<'_> {
        Recording { gpu: self, commands: Vec::new() }
    }

    fn encode(&self, commands: &[Command]) -> wgpu::CommandEncoder {
        let kernels = commands.iter().filter_map(|command| match command {
            Command::Dispatch { kernel, .. } => Some(kernel),
            Command::Clear { .. } => None,
        });
        self.compile(kernels.clone());
        let mut timed = lock(&self.stamps);
        let stamps = timed.as_mut().filter(|_| kernels.clone().next().is_some()).map(|all| {
            &*all.push_mut(self.new_stamps(kernels.map(|kernel| kernel.label).collect()))
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut dispatches = 0;
        for command in commands {
            match command {
                Command::Dispatch { kernel, resources, launch } => {
                    let timestamp_writes = stamps.map(|stamps| stamps.around(dispatches));
                    let pass = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
                    self.encode_dispatch(
                        encoder.begin_compute_pass(&pass),
                        kernel,
                        resources,
                        launch,
                    );
                    dispatches += 1;
                }
                Command::Clear { buffer, bytes } => encoder.clear_buffer(buffer, 0, Some(*bytes)),
            }
        }
        encoder
    }

    fn encode_dispatch(
        &self,
        mut pass: wgpu::ComputePass,
        kernel: &Kernel,
        resources: &[Resource],
        launch: &[u32; 5],
    ) {
        let pipeline = self.pipeline(kernel);
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry {
                binding,
                resource: match resource {
                    Resource::Buffer(buffer) => buffer.as_entire_binding(),
                    Resource::Plane(view) => wgpu::BindingResource::TextureView(view),
                },
            })
            .collect();
        let bind_group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });
        let groups = launch[4].div_ceil(GROUP_SIZE);
        let group_rows = groups.div_ceil(MAX_GROUPS_PER_AXIS).max(1);

        pass.set_pipeline(&pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.set_immediates(0, bytemuck::cast_slice(launch));
        pass.dispatch_workgroups(groups.div_ceil(group_rows), group_rows, 1);
    }
}

impl<'a> Recording<'a> {
    pub fn gpu(&self) -> &'a Gpu {
        self.gpu
    }

    /// Runs at least `invocations` invocations. The kernel sees that count and `arguments` in
    /// `launch` (see `shared/invocation.wgsl`).
    pub fn dispatch(
        &mut self,
        kernel: &Kernel,
        bindings: &[Binding],
        invocations: usize,
        arguments: &[u32],
    ) {
        let resource = |binding: &Binding| match binding {
            Binding::Buffer(buffer) => Resource::Buffer(buffer.0.clone()),
            Binding::Plane(plane) => Resource::Plane(wgpu::TextureView::clone(&plane.0)),
        };
        let mut launch = [0; 5];
        launch[..arguments.len()].copy_from_slice(arguments);
        launch[4] = invocations as u32;
        let resources = bindings.iter().map(resource).collect();
        self.commands.push(Command::Dispatch { kernel: kernel.clone(), resources, launch });
    }

    pub fn clear(&mut self, buffer: &Buffer, first_bytes: usize) {
        self.commands.push(Command::Clear { buffer: buffer.0.clone(), bytes: first_bytes as u64 });
    }

    /// Submits the work without waiting for it.
    pub fn submit(self) {
        self.gpu.queue.submit([self.gpu.encode(&self.commands).finish()]);
    }

    /// Submits the work, waits for it, and lends the contents of `answer` to `take`.
    pub fn finish<T: Pod, R>(self, answer: &Buffer, take: impl FnOnce(&[T]) -> R) -> Result<R> {
        let gpu = self.gpu;
        let length = answer.0.size();
        let marker = gpu.buffer_with(&COMPLETION_MARKER)?;
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let staging = gpu.allocate(length as usize + COMPLETION_MARKER.len(), usage)?;
        let mut encoder = gpu.encode(&self.commands);
        encoder.copy_buffer_to_buffer(&answer.0, 0, &staging, 0, length);
        encoder.copy_buffer_to_buffer(&marker.0, 0, &staging, length, marker.0.size());
        gpu.queue.submit([encoder.finish()]);

        let (sender, receiver) = oneshot_channel();
        staging.map_async(wgpu::MapMode::Read, .., move |mapped| drop(sender.send(mapped)));
        gpu.wait()?;
        let mapped = pollster::block_on(receiver.receive()).is_some_and(|mapped| mapped.is_ok());
        let view = mapped.then(|| staging.get_mapped_range(..).ok()).flatten();
        let bytes = view.as_ref().and_then(|view| view.strip_suffix(&COMPLETION_MARKER));
        let bytes = bytes.ok_or_else(|| Error::DeviceLost("its work did not complete".into()))?;
        Ok(take(bytemuck::cast_slice(bytes)))
    }
}
