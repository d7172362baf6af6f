//! Readers, one solver for each device, and writers, joined by bounded queues.

#[cfg(test)]
mod tests;

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, Sender, bounded};
use denoise_image::Error;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex};
use std::time::{Duration, Instant};

/// A file that loses this many devices is given up, as it may be the cause.
const MAX_ATTEMPTS: usize = 3;

/// The work on each file, which is known by its number.
pub trait Stages: Sync {
    type Device: Send;
    type Loaded: Send;
    type Solved: Send;

    /// Of host memory, before the file is read and after.
    fn bytes(&self, file: usize, loaded: Option<&Self::Loaded>) -> usize;
    fn read(&self, file: usize) -> Result<Self::Loaded>;
    fn solve(
        &self,
        device: &mut Self::Device,
        file: usize,
        loaded: Self::Loaded,
    ) -> Result<Self::Solved>;
    fn reopen(&self, lost: &Self::Device) -> Result<Self::Device>;
    /// Called once for each file that was begun. A break ends the run.
    fn finish(&self, file: usize, solved: Result<Self::Solved>, spent: Duration)
    -> ControlFlow<()>;
}

pub struct Limits {
    /// Of readers, and of writers. With one, and one device, files end in their order.
    pub threads: usize,
    /// No further file is read while those under way hold this much.
    pub bytes: usize,
    /// So many files may be under way whatever their size.
    pub files: usize,
}

/// A file between two stages.
struct Item<'a, T> {
    file: usize,
    content: Result<T>,
    spent: Duration,
    lease: Lease<'a>,
}

struct Pipeline<'a, S> {
    stages: &'a S,
    count: usize,
    next: AtomicUsize,
    budget: Budget,
    is_stopped: AtomicBool,
}

/// Returns when all files are finished, a break was asked for, or no device is left.
pub fn run<S: Stages>(stages: &S, count: usize, devices: Vec<S::Device>, limits: Limits) {
    let threads = limits.threads;
    let budget = Budget { limits, held: Mutex::default(), freed: Condvar::new() };
    let pipeline = &Pipeline { stages, count, next: 0.into(), budget, is_stopped: false.into() };
    let (to_solvers, loaded) = bounded(0);
    let (to_writers, solved) = bounded(threads);
    // Each queue closes when the threads at one of its ends are gone.
    std::thread::scope(move |scope| {
        for _ in 0..threads {
            let (to_solvers, solved) = (to_solvers.clone(), solved.clone());
            scope.spawn(move || pipeline.read(to_solvers));
            scope.spawn(move || pipeline.write(solved));
        }
        for device in devices {
            let (loaded, to_writers) = (loaded.clone(), to_writers.clone());
            scope.spawn(move || pipeline.solve(device, loaded, to_writers));
        }
    });
}

impl<S: Stages> Pipeline<'_, S> {
    fn read<'a>(&'a self, to_solvers: Sender<Item<'a, S::Loaded>>) {
        let files = std::iter::repeat_with(|| self.next.fetch_add(1, Relaxed));
        for file in files.take_while(|&file| file < self.count && !self.is_stopped.load(Relaxed)) {
            let mut lease = self.budget.admit(self.stages.bytes(file, None));
            let start = Instant::now();
            let content = self.stages.read(file);
            lease
                .resize(content.as_ref().map_or(0, |loaded| self.stages.bytes(file, Some(loaded))));
            if to_solvers.send(Item { file, content, spent: start.elapsed(), lease }).is_err() {
                return;
            }
        }
    }

    fn solve<'a>(
        &self,
        device: S::Device,
        loaded: Receiver<Item<'a, S::Loaded>>,
        to_writers: Sender<Item<'a, S::Solved>>,
    ) {
        let mut device = Some(device);
        for Item { file, content, spent, lease } in loaded {
            if self.is_stopped.load(Relaxed) {
                return;
            }
            let start = Instant::now();
            let content = content.and_then(|loaded| self.attempt(&mut device, file, loaded));
            let item = Item { file, content, spent: spent + start.elapsed(), lease };
            if to_writers.send(item).is_err() || device.is_none() {
                return;
            }
        }
    }

    /// Leaves a working device, or none.
    fn attempt(
        &self,
        slot: &mut Option<S::Device>,
        file: usize,
        mut loaded: S::Loaded,
    ) -> Result<S::Solved> {
        let mut attempts = 0;
        loop {
            let device = slot.as_mut().expect("a solver without a device has stopped");
            // A fault in one file's solve must not end a run over many.
            let solved = catch_unwind(AssertUnwindSafe(|| self.stages.solve(device, file, loaded)));
            let error = match solved
                .unwrap_or_else(|_| Err(anyhow!("an internal fault stopped the solver")))
            {
                Err(error) if matches!(error.downcast_ref(), Some(Error::DeviceLost(_))) => error,
                result => return result,
            };
            match self.stages.reopen(device) {
                Ok(fresh) => *device = fresh,
                Err(cause) => {
                    *slot = None;
                    return Err(anyhow!("{error:#}, and cannot be opened again: {cause:#}"));
                }
            }
            attempts += 1;
            if attempts == MAX_ATTEMPTS {
                return Err(error);
            }
            // Solving overwrites the planes.
            loaded = self.stages.read(file)?;
        }
    }

    fn write(&self, solved: Receiver<Item<S::Solved>>) {
        for item in solved {
            if self.stages.finish(item.file, item.content, item.spent).is_break() {
                self.is_stopped.store(true, Relaxed);
            }
        }
    }
}

struct Budget {
    limits: Limits,
    /// Files and bytes.
    held: Mutex<(usize, usize)>,
    freed: Condvar,
}

/// One file's share of the budget, until it is dropped.
struct Lease<'a> {
    budget: &'a Budget,
    bytes: usize,
}

impl Budget {
    fn admit(&self, bytes: usize) -> Lease<'_> {
        let is_full = |held: &mut (usize, usize)| {
            held.0 >= self.limits.files && held.1 + bytes > self.limits.bytes
        };
        let mut held = self.freed.wait_while(self.held.lock().unwrap(), is_full).unwrap();
        *held = (held.0 + 1, held.1 + bytes);
        Lease { budget: self, bytes }
    }
}

impl Lease<'_> {
    fn resize(&mut self, bytes: usize) {
        let held = &mut self.budget.held.lock().unwrap().1;
        *held = *held + bytes - std::mem::replace(&mut self.bytes, bytes);
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let mut held = self.budget.held.lock().unwrap();
        *held = (held.0 - 1, held.1 - self.bytes);
        self.budget.freed.notify_all();
    }
}
