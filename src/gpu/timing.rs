//! Timing each dispatch on the device.

use super::device::{Gpu, lock};
use super::resource::Buffer;
use crate::{Error, Result};

/// What one kernel cost the device.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct KernelTime {
    /// Its file in `shaders/`.
    pub name: &'static str,
    /// How often it ran.
    pub dispatches: usize,
    /// Of all its dispatches.
    pub seconds: f64,
}

/// A submission's timestamps: one before and one after each of its kernels.
pub(super) struct Stamps {
    names: Vec<&'static str>,
    queries: wgpu::QuerySet,
}

impl Stamps {
    pub fn around(&self, dispatch: u32) -> wgpu::ComputePassTimestampWrites<'_> {
        wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(2 * dispatch),
            end_of_pass_write_index: Some(2 * dispatch + 1),
        }
    }
}

impl Gpu {
    pub fn start_timing(&self) -> Result<()> {
        if !self.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return Err(Error::Driver("it has no timestamps".into()));
        }
        *lock(&self.stamps) = Some(Vec::new());
        Ok(())
    }

    /// The kernels since timing started, costliest first.
    pub fn stop_timing(&self) -> Result<Vec<KernelTime>> {
        let mut times: Vec<KernelTime> = Vec::new();
        let all = lock(&self.stamps).take();
        for Stamps { names, queries } in all.into_iter().flatten() {
            for (name, [start, end]) in names.into_iter().zip(self.ticks(&queries)?) {
                let seconds = end.saturating_sub(start) as f64
                    * f64::from(self.queue.get_timestamp_period())
                    * 1e-9;
                match times.iter_mut().find(|time| time.name == name) {
                    Some(time) => {
                        time.dispatches += 1;
                        time.seconds += seconds;
                    }
                    None => times.push(KernelTime { name, dispatches: 1, seconds }),
                }
            }
        }
        times.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        Ok(times)
    }

    pub(super) fn new_stamps(&self, names: Vec<&'static str>) -> Stamps {
        let (ty, count) = (wgpu::QueryType::Timestamp, 2 * names.len() as u32);
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty, count };
        Stamps { names, queries: self.device.create_query_set(&descriptor) }
    }

    fn ticks(&self, queries: &wgpu::QuerySet) -> Result<Vec<[u64; 2]>> {
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let ticks = self.allocate(queries.count() as usize * size_of::<u64>(), usage)?;
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encoder.resolve_query_set(queries, 0..queries.count(), &ticks, 0);
        self.queue.submit([encoder.finish()]);
        self.record().finish(&Buffer(ticks), <[_]>::to_vec)
    }
}
