//! The library's entry point.

use super::job::Job;
use super::{Calibration, ChannelReport, Options, Progress, Restored, Strength, calibration};
use crate::gpu::Gpu;
use crate::{AdapterInfo, AdapterKind, Channels, Image, KernelTime, Result, Rule, View};
use std::sync::{Arc, atomic::AtomicBool};

/// An open device with its compiled shaders. Opening one takes far longer than restoring a small
/// image, so keep it for all your images.
///
/// The same image and options give the same result on the same adapter.
pub struct Engine {
    pub(crate) gpu: Gpu,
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

    /// Opens each GPU of the host once, or else a software driver.
    ///
    /// # Errors
    /// As for [`Engine::new`], and if a GPU cannot be opened.
    pub fn on_every_gpu() -> Result<Vec<Self>> {
        Ok(Gpu::open_every_card()?.into_iter().map(Self::on).collect())
    }

    /// Opens another engine on the same adapter: for a second thread, or after
    /// [`Error::DeviceLost`](crate::Error::DeviceLost).
    ///
    /// # Errors
    /// If the adapter is gone. No other one stands in for it.
    pub fn reopen(&self) -> Result<Self> {
        self.gpu.reopen().map(Self::on)
    }

    fn on(gpu: Gpu) -> Self {
        Self { gpu }
    }

    /// Uses the kernels and settings of another kind of adapter, so that tests can check them all.
    #[doc(hidden)]
    pub fn tune_for(&mut self, kind: AdapterKind) {
        self.gpu.tuning = kind;
    }

    /// The device memory that a job may use unless its options set a cap, in bytes.
    pub fn memory_budget(&self) -> usize {
        self.gpu.memory_budget()
    }

    /// Gives back the device memory that the engine keeps for its next image.
    ///
    /// # Errors
    /// If the device has failed.
    pub fn release_memory(&mut self) -> Result<()> {
        self.gpu.release_memory()
    }

    /// How often the engine has waited for the device with no further work queued. Each such wait
    /// leaves a GPU idle until the host has acted on the answer.
    pub fn idle_waits(&self) -> usize {
        self.gpu.idle_waits()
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
        self.restore_view(image, options, observer)
    }

    /// As [`Engine::restore_with_progress`], for an image whose samples may be
    /// [borrowed](Image::borrowed).
    ///
    /// # Errors
    /// As for [`Engine::restore`].
    pub fn restore_view(
        &mut self,
        image: &View,
        options: &Options,
        observer: impl Fn(Progress),
    ) -> Result<Restored> {
        self.restore_observed(image, options, &observer)
    }

    pub(super) fn restore_observed(
        &mut self,
        image: &View,
        options: &Options,
        observer: &dyn Fn(Progress),
    ) -> Result<Restored> {
        match options.mosaic() {
            Some(cfa) => self.restore_mosaic(cfa, image, options, observer),
            None if options.finds_psf => {
                let found = self.find_psf(image, options)?.into_psf();
                let fwhm = options.fwhm.filter(|_| found.is_ok());
                let known = options.clone().finds_psf(false).psf(found.as_ref().ok()).fwhm(fwhm);
                let mut restored =
                    self.restore_observed(image, &known.calibration(None), observer)?;
                restored.warnings.extend(found.err());
                Ok(restored)
            }
            None => Job::with(self, image, options, observer, |job| job.restore()),
        }
    }

    /// While `flag` is set, every job that needs the device ends at its next step, with
    /// [`Error::Cancelled`](crate::Error::Cancelled). Another thread or an observer may set it.
    pub fn cancel_on(&mut self, flag: Arc<AtomicBool>) {
        self.gpu.is_cancelled = flag;
    }

    /// The noise and strength that [`Engine::restore`] would report, without its final solve.
    ///
    /// # Errors
    /// As for [`Engine::restore`].
    pub fn choose(&mut self, image: &Image, options: &Options) -> Result<Vec<ChannelReport>> {
        if options.is_mosaic() || options.finds_psf {
            return Ok(self.restore(image, options)?.channels);
        }
        Job::with(self, image, options, &|_| {}, |job| Ok(job.choose()?.0.reports))
    }

    /// Finds one noise model and strength for planes of one shape and sample type. Pass it to
    /// [`Options::calibration`], beside the same options. Rules that compare with a given image
    /// still choose for each plane, and so does every rule if the PSF is to be found.
    ///
    /// # Errors
    /// As for [`Engine::restore`], and if the planes differ in shape or type.
    pub fn calibrate(&mut self, planes: &[&Image], options: &Options) -> Result<Calibration> {
        let is_oracle = options.strength == Strength::Rule(Rule::Oracle);
        if options.target().is_some() || is_oracle || options.finds_psf {
            return Ok(Calibration(Vec::new()));
        }
        if let Some(cfa) = options.mosaic() {
            return self.calibrate_mosaics(cfa, planes, options);
        }
        let sample = calibration::sample(planes, !options.is_denoising())?;
        let mut options = options.clone().reference(None).depth(None).keeps_residual(false);
        if options.channels == Channels::Auto
            && sample.is_grey()
            && !planes.iter().all(|plane| plane.is_grey())
        {
            options = options.channels(Channels::Rgb);
        }
        Job::with(self, &sample, &options, &|_| {}, |job| job.calibrate())
    }

    /// Runs `work`, and returns what each kernel cost the device meanwhile, costliest first.
    ///
    /// # Errors
    /// Those of `work`, and [`Error::Driver`](crate::Error::Driver) if the device has no clock.
    pub fn profile<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Vec<KernelTime>)> {
        self.gpu.start_timing()?;
        let (result, times) = (work(self), self.gpu.stop_timing());
        Ok((result?, times?))
    }
}

impl std::fmt::Debug for Engine {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Engine").field("adapter", self.adapter()).finish_non_exhaustive()
    }
}
