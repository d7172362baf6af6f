//! The library's entry point.

use super::job::Job;
use super::{Options, Progress, Restored};
use crate::gpu::Gpu;
use crate::lanes::StripShape;
use crate::{AdapterInfo, Image, Result};

/// An open device with its compiled shaders. Opening one takes far longer than restoring a small
/// image, so keep it for all your images.
///
/// The same image and options give the same result on the same adapter.
pub struct Engine {
    pub(super) gpu: Gpu,
    pub(super) strips: StripShape,
}

impl Engine {
    /// Opens the best GPU, or else a software driver.
    ///
    /// # Errors
    /// [`Error::NoAdapter`](crate::Error::NoAdapter) if there is neither.
    pub fn new() -> Result<Self> {
        Gpu::open(None).map(Self::on)
    }

    /// Opens an adapter by its index in [`adapters`](crate::adapters), or by part of its name.
    ///
    /// # Errors
    /// [`Error::UnknownAdapter`](crate::Error::UnknownAdapter) if none matches.
    pub fn with_adapter(index_or_name: &str) -> Result<Self> {
        Gpu::open(Some(index_or_name)).map(Self::on)
    }

    fn on(gpu: Gpu) -> Self {
        Self { strips: StripShape::for_device(&gpu), gpu }
    }

    /// The adapter in use.
    pub fn adapter(&self) -> &AdapterInfo {
        self.gpu.info()
    }

    /// Removes the noise from `image`, and the blur and holes that `options` describe.
    ///
    /// # Errors
    /// If the options are out of range or do not fit the image, or the device fails.
    pub fn restore(&mut self, image: &Image, options: &Options) -> Result<Restored> {
        self.restore_with_progress(image, options, |_| {})
    }

    /// As [`Engine::restore`], calling `observer` as the work goes on.
    ///
    /// # Errors
    /// As for [`Engine::restore`].
    pub fn restore_with_progress(
        &mut self,
        image: &Image,
        options: &Options,
        observer: impl Fn(Progress),
    ) -> Result<Restored> {
        Job::run(self, image, options, &observer)
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Engine").field("adapter", self.adapter()).finish_non_exhaustive()
    }
}
