//! An open device, and turning its failures into errors.

use super::adapter::{self, AdapterInfo, AdapterKind, Identity};
use super::kernel::Kernel;
use super::pool::Pool;
use super::queue::Timeline;
use super::resource::{Buffer, STORAGE, buffer_descriptor};
use super::timing::Timer;
use crate::{Error, Result};
use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub(crate) struct Gpu {
    /// The kind of adapter whose settings are used. Only tests make it differ from the real one.
    pub tuning: AdapterKind,
    /// While it is set, no work is submitted.
    pub is_cancelled: Arc<AtomicBool>,
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) pipelines: Mutex<HashMap<Kernel, wgpu::ComputePipeline>>,
    pub(super) pool: Mutex<Pool>,
    /// See [`Gpu::constants`].
    pub(super) constants: Mutex<HashMap<String, Vec<Buffer>>>,
    pub(super) timeline: Mutex<Timeline>,
    /// Held from encoding to submitting, so that threads keep the passes in the order of their numbers.
    pub(super) turn: Mutex<()>,
    /// The number of the last pass that ran to its end: see `pass_mark.wgsl`.
    pub(super) marker: wgpu::Buffer,
    /// Set while kernels are timed.
    pub(super) timer: Mutex<Option<Timer>>,
    /// While this is set, kernels are listed here instead of being run.
    #[cfg(test)]
    pub(super) listed: Mutex<Option<std::collections::HashSet<Kernel>>>,
    memory_budget: usize,
    identity: Identity,
    faults: Arc<Faults>,
}

/// What wgpu's callbacks have reported.
#[derive(Default)]
struct Faults {
    /// Only the first is kept: the later ones are its consequences.
    first_error: Mutex<Option<Error>>,
    loss: OnceLock<String>,
}

impl Gpu {
    pub fn open(wanted_adapter: Option<&str>) -> Result<Self> {
        let pick = |infos: &[_]| wanted_adapter.map_or(Ok(0), |w| adapter::position(infos, w));
        Self::on(adapter::choose(pick)?)
    }

    pub fn open_every_card() -> Result<Vec<Self>> {
        adapter::every_card()?.into_iter().map(Self::on).collect()
    }

    /// A fresh device on the same adapter.
    pub fn reopen(&self) -> Result<Self> {
        Self::on(adapter::choose(|infos| self.identity.position(infos))?)
    }

    fn on((identity, adapter): (Identity, wgpu::Adapter)) -> Result<Self> {
        let name = &identity.info.name;
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter::REQUIRED_FEATURES
                | (adapter.features() & wgpu::Features::TIMESTAMP_QUERY),
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Error::Driver(format!("cannot open {name}: {error}")))?;

        let faults = Arc::new(Faults::default());
        let on_error = Arc::clone(&faults);
        device.on_uncaptured_error(Arc::new(move |error| {
            lock(&on_error.first_error).get_or_insert(translate(error));
        }));
        let on_loss = Arc::clone(&faults);
        device.set_device_lost_callback(move |reason, message| {
            on_loss.loss.get_or_init(|| format!("{reason:?} {message}").trim().to_owned());
        });
        let kind = identity.info.kind;
        Ok(Self {
            tuning: kind,
            is_cancelled: Arc::default(),
            marker: device.create_buffer(&buffer_descriptor(size_of::<u32>(), STORAGE)),
            device,
            queue,
            pipelines: Mutex::default(),
            pool: Mutex::default(),
            constants: Mutex::default(),
            timeline: Mutex::default(),
            turn: Mutex::default(),
            timer: Mutex::default(),
            #[cfg(test)]
            listed: Mutex::default(),
            memory_budget: adapter::memory_budget(kind, adapter::device_memory(&adapter)),
            identity,
            faults,
        })
    }

    pub fn info(&self) -> &AdapterInfo {
        &self.identity.info
    }

    pub fn is_software(&self) -> bool {
        self.tuning == AdapterKind::Software
    }

    /// The bytes of device memory that a job may use by default. It is the same on every run.
    pub fn memory_budget(&self) -> usize {
        self.memory_budget
    }

    /// Whether a workgroup can have this many invocations and share this many bytes.
    pub fn allows_group(&self, invocations: usize, bytes: usize) -> bool {
        let limits = self.device.limits();
        let most = limits.max_compute_invocations_per_workgroup;
        invocations <= most.min(limits.max_compute_workgroup_size_x) as usize
            && bytes <= limits.max_compute_workgroup_storage_size as usize
    }

    /// The most texels along one side of a plane.
    pub fn max_plane_side(&self) -> usize {
        self.device.limits().max_texture_dimension_2d as usize
    }

    pub fn max_buffer_bytes(&self) -> usize {
        let limits = self.device.limits();
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) as usize
    }

    /// Reports what has failed since the last call. A lost device is reported every time.
    pub(super) fn check(&self) -> Result<()> {
        let error = lock(&self.faults.first_error).take();
        if error.is_some() {
            // If a loss caused the error, this makes wgpu say so.
            let _ = self.poll(None);
            lock(&self.timeline).passes = 0;
        }
        match (error, self.faults.loss.get()) {
            (_, Some(reason)) => Err(Error::DeviceLost(reason.clone())),
            (Some(error), None) => Err(error),
            (None, None) => Ok(()),
        }
    }

    /// Waits for the submission with this index, or else for all. `wgpu::Device::poll` panics on
    /// a lost device; the layer below it returns an error.
    pub(super) fn poll(&self, submission_index: Option<u64>) -> Result<()> {
        let core = self.device.as_core().expect("native devices come from wgpu-core");
        let polled = core.poll(wgpu::wgt::PollType::Wait { submission_index, timeout: None });
        polled.map(drop).map_err(|error| Error::DeviceLost(error.to_string()))
    }
}

fn translate(error: wgpu::Error) -> Error {
    match error {
        wgpu::Error::OutOfMemory { .. } => Error::OutOfMemory,
        other => Error::Driver(other.to_string()),
    }
}

/// The guarded values are whole after every statement, so poisoning means nothing here.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use crate::{Engine, Error, Image, Layout, Options, SampleType, Shape};

    #[test]
    fn a_reopened_engine_gives_the_result_that_the_lost_one_would_have() {
        let values = (0..400).map(|index| f64::from(index * 37 % 101));
        let shape = Shape::new(20, 20, Layout::Grey);
        let image = Image::from_values(shape, SampleType::U8, values).unwrap();
        let (mut engine, options) = (Engine::new().unwrap(), Options::default().alpha(9.0));
        let expected = engine.restore(&image, &options).unwrap().image;
        engine.gpu.device.destroy();
        assert!(matches!(engine.restore(&image, &options), Err(Error::DeviceLost(_))));
        assert_eq!(engine.reopen().unwrap().restore(&image, &options).unwrap().image, expected);
    }
}
