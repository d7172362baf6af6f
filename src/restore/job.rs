//! One image's way through the pipeline.

use super::batches::fits;
use super::calibration::{Choice, Findings};
use super::gaps::Gaps;
use super::options::MIN_MAX_MEMORY;
use super::prepare::Prepared;
use super::tiles::Solution;
use super::{Calibration, Engine, Options, Progress, Restored, Stage, Strength, Warning};
use crate::imaging::Channel;
use crate::imaging::proxy::wavelet_proxy;
use crate::io::look_like_colours;
use crate::lanes::{Lane, Region};
use crate::noise::{self, BandNoise, NoiseModel, Power};
use crate::optics::{Scene, Spectrum};
use crate::raster::Rect;
use crate::select::Scales;
use crate::solver::{Denoiser, Plan};
use crate::{Channels, Error, Noise, Prior, Result, Rule, View};
use std::cell::{Cell, OnceCell};
use std::ops::RangeInclusive;

/// Normalised α is held to this range. Below it a denoised image stays as it is to the precision
/// of f32; above it the packed dual is too coarse, and the result is as good as flat.
const ALPHA_RANGE: RangeInclusive<f64> = 1e-7..=1e3;
/// The same for an α without unit.
const LINEAR_ALPHA_RANGE: RangeInclusive<f64> = 1e-12..=1e8;

/// Of the window in which the PSF's error is measured.
const PSF_ERROR_SIDE: usize = 512;

/// The search's share of the progress bar.
const SEARCH_SHARE: f64 = 0.3;

pub(super) struct Job<'a> {
    pub engine: &'a Engine,
    pub input: &'a Prepared<'a>,
    pub image: &'a View<'a>,
    pub plan: Plan<'a>,
    pub options: &'a Options<'a>,
    pub channels: Vec<Channel>,
    /// Each of those in the units of each neighbouring plane.
    pub neighbour_channels: Vec<Channel>,
    /// One for each channel.
    pub noise: Vec<NoiseModel>,
    /// The same for the denoiser, if there is one.
    band_noise: Vec<BandNoise>,
    observer: &'a dyn Fn(Progress),
    pub memory_cap: usize,
    psf_error: OnceCell<f64>,
    fraction_done: Cell<f64>,
}

impl<'a> Job<'a> {
    /// Prepares the image, estimates its noise, and hands the job to `task`.
    pub fn with<T>(
        engine: &Engine,
        image: &View,
        options: &Options,
        observer: &dyn Fn(Progress),
        task: impl Fn(&Job) -> Result<T>,
    ) -> Result<T> {
        options.check_with(image)?;
        let lacks_proxy =
            options.strength == Strength::Rule(Rule::Subspace) && options.target().is_none();
        let proxy = (lacks_proxy && options.findings().is_none()).then(|| {
            let blanked = Gaps::find(image, options).blanked(image);
            wavelet_proxy(blanked.as_deref().unwrap_or(image), options.white_sigma())
        });
        let options = &options.clone().proxy(proxy.as_ref().or(options.proxy));
        let psf = options.stored_psf();
        // The plan depends on the memory, so it is made again when the device runs out.
        with_enough_memory(engine, options, |memory_cap| {
            let fits_whole = |plan: &Plan| {
                let whole = Region::new(image, Rect::whole(image.shape()), 0);
                let lane = Lane::new(image, whole, &Channel::PLAIN, 0.0);
                fits(engine, memory_cap, plan, &vec![lane; image.shape().layout.colours()])
            };
            let input =
                Prepared::new(engine, memory_cap, image, options, psf.as_ref(), fits_whole)?;
            task(&Job::new(engine, &input, options, memory_cap, observer))
        })
    }

    fn new(
        engine: &'a Engine,
        input: &'a Prepared,
        options: &'a Options,
        memory_cap: usize,
        observer: &'a dyn Fn(Progress),
    ) -> Self {
        let (image, plan) = (input.image(), input.plan);
        let found = options.findings();
        // The bound holds for each colour, and a filter pulls towards the mean.
        let mut channels = found.map(|found| found.channels.clone()).unwrap_or_else(|| {
            let are_colours = || image.is_grey() || look_like_colours(image);
            let mode = match options.channels {
                Channels::Auto if !are_colours() => Channels::Independent,
                mode => mode,
            };
            Channel::all(
                image,
                &input.survey,
                input.working.units,
                mode,
                plan.penalty.is_nonnegative,
            )
        });
        if plan.penalty.prior.is_filter() {
            let mean = image.mean_colour();
            channels.iter_mut().for_each(|channel| channel.centre = mean);
        }
        let noise = found.map_or_else(
            || noise_models(input, &channels, options.offset),
            |found| found.noise.clone(),
        );
        let of_bands =
            |model: &NoiseModel| BandNoise::new(model, &Power::of_bands(&model.spectrum));
        Self {
            band_noise: noise
                .iter()
                .filter(|_| plan.penalty.denoiser.is_some())
                .map(of_bands)
                .collect(),
            neighbour_channels: options
                .neighbours
                .map(|around| around.channels(&channels))
                .unwrap_or_default(),
            engine,
            input,
            image,
            plan,
            options,
            channels,
            noise,
            observer,
            memory_cap,
            psf_error: OnceCell::new(),
            fraction_done: Cell::new(0.0),
        }
    }

    pub fn calibrate(&self) -> Result<Calibration> {
        let choice = self.choose_by_rule()?.0;
        Ok(Calibration(vec![Findings {
            kind: (self.image.shape().layout, self.input.original.sample_type()),
            working: self.input.working,
            is_nonnegative: self.plan.penalty.is_nonnegative,
            channels: self.channels.clone(),
            // Other images may have other sizes.
            noise: self.noise.iter().map(NoiseModel::without_places).collect(),
            halo: self.halo(&choice.reports),
            choice,
        }]))
    }

    pub fn restore(&self) -> Result<Restored> {
        let (Choice { rule, reports, mut warnings }, solution) = self.choose()?;
        let Solution { image, fit, converged, .. } =
            solution.map_or_else(|| self.solve_image(&reports), Ok)?;
        let mixed = self
            .options
            .side_estimate
            .map(|side| side.mixed_into(&image, self.input.working.units));
        let image = mixed.unwrap_or(image);
        let restored = self.input.restored(image, fit, self.options.keeps_residual)?;
        warnings.extend((!converged).then_some(Warning::NotConverged));
        warnings.extend(&restored.warnings);
        self.report(Stage::Solve, 1.0);
        Ok(Restored {
            rule,
            channels: reports,
            psf: self.options.psf.cloned(),
            warnings,
            ..restored
        })
    }

    pub fn scales(&self, channel: usize) -> Scales {
        let Channel { scale, contrast, .. } = self.channels[channel];
        let sigma = match self.input.noise {
            Noise::White { sigma } if sigma > 0.0 => sigma,
            _ => self.noise[channel].sigma * scale,
        };
        Scales { sigma, contrast: contrast * scale, psf_error: 0.0 }
    }

    /// With the σ of the frequencies that a PSF barely passes, where correlated noise is strongest,
    /// and with the error of that PSF.
    pub fn amplified_scales(&self, channel: usize) -> Scales {
        let (scales, peak) = (self.scales(channel), self.noise[channel].peak());
        let Some(psf) = self.plan.operator.psf else { return scales };
        let measure = || {
            // Correlated noise fills the PSF's troughs as its errors do, and the model has them both.
            if !self.noise[0].is_white() {
                return 0.0;
            }
            let scene = Scene::unclipped(self.image, self.input.transfer());
            let [window] = scene.richest([PSF_ERROR_SIDE]);
            Spectrum::of(&scene.cut(window)).map_or(0.0, |spectrum| spectrum.error_of(psf))
        };
        // It is measured on brightness, and is in proportion to the scene.
        let clarity = |channel: usize| self.channels[channel].contrast / self.noise[channel].sigma;
        let share =
            if self.channels[channel].is_chroma() { clarity(channel) / clarity(0) } else { 1.0 };
        let psf_error = self.psf_error.get_or_init(measure) * share.min(1.0).powi(2);
        Scales { sigma: scales.sigma * peak.sqrt(), psf_error, ..scales }
    }

    /// `alpha` is in sample units.
    pub fn normalised_alpha(&self, channel: usize, alpha: f64) -> f64 {
        let (alpha, range) = match self.plan.penalty.prior.is_linear() {
            true => (alpha, LINEAR_ALPHA_RANGE),
            false => (alpha / self.channels[channel].scale, ALPHA_RANGE),
        };
        let is_nothing = self.plan.is_local() && alpha < *range.start();
        if is_nothing { 0.0 } else { alpha.clamp(*range.start(), *range.end()) }
    }

    /// `domain` is what `problem` gives for the largest region of the batch.
    pub fn lane(
        &self,
        plan: &Plan,
        region: Region,
        domain: Option<[usize; 2]>,
        index: usize,
        alpha: f64,
    ) -> Lane<'_> {
        let channel = &self.channels[index];
        let lane = Lane::new(self.image, region, channel, self.normalised_alpha(index, alpha));
        let split_weights =
            plan.split_weights(lane.alpha, channel.contrast, region.with_halo.pixels());
        let domain = domain.unwrap_or(lane.domain);
        let grain = if channel.is_chroma() { 0.0 } else { self.options.grain };
        let lane = Lane { domain, split_weights, grain, transfer: self.input.transfer(), ..lane };
        plan.penalty.denoiser.map_or(lane, |denoiser| {
            let noise = &self.band_noise[index];
            let weights = denoiser.usual_weights(&self.noise[index], plan.operator.psf.is_some());
            let (alpha, threshold) = match plan.is_local() {
                true => {
                    (Denoiser::TV_SHARE * lane.alpha, denoiser.threshold_per_alpha() * lane.alpha)
                }
                false => (lane.alpha, self.usual_threshold(index, noise)),
            };
            let domain = Denoiser::domain(domain);
            Lane { domain, alpha, threshold, weights, band_noise: Some(noise), ..lane }
        })
    }

    /// For a denoiser that follows TV, whose α has been searched for instead.
    pub fn usual_threshold(&self, channel: usize, noise: &BandNoise) -> f64 {
        self.strength_factor(channel) * Prior::USUAL_THRESHOLD * noise.sigma
    }

    pub fn strength_factor(&self, channel: usize) -> f64 {
        let is_chroma = self.channels[channel].is_chroma();
        self.options.strength_factors.map_or(1.0, |factors| factors[usize::from(is_chroma)])
    }

    /// What is left of a channel's noise for the denoiser after deblurring at `alpha`.
    pub fn deblurred_noise(&self, channel: usize, alpha: f64) -> Option<BandNoise> {
        let (psf, model) =
            (self.plan.penalty.denoiser.and(self.plan.operator.psf)?, &self.noise[channel]);
        let (alpha, contrast) =
            (self.normalised_alpha(channel, alpha), self.channels[channel].contrast);
        let [_, ridge] = self.plan.split_weights(alpha, contrast, self.image.shape().pixels());
        let noise = BandNoise::new(
            model,
            &Power::of_bands(&model.spectrum).deblurred(psf, Denoiser::RIDGE_SHARE * ridge),
        );
        Some(BandNoise {
            sigma: Denoiser::DEBLURRED_EXCESS
                * noise.sigma
                * self.amplified_scales(channel).guard().sqrt(),
            ..noise
        })
    }

    /// For chroma, how many channels earlier luma is.
    pub fn guide_distance(&self, channel: usize) -> usize {
        if self.channels[channel].is_chroma() { channel } else { 0 }
    }

    /// Tells the observer that `share` of a stage is done. A stage that is repeated does not
    /// move the bar back.
    pub fn report(&self, stage: Stage, share: f64) {
        let fraction = match (stage, &self.options.strength) {
            (_, Strength::Fixed(_)) => share,
            (Stage::Search, _) => SEARCH_SHARE * share,
            (Stage::Solve, _) => 1.0 - (1.0 - SEARCH_SHARE) * (1.0 - share),
        };
        self.fraction_done.set(self.fraction_done.get().max(fraction));
        (self.observer)(Progress { stage, fraction: self.fraction_done.get() });
    }
}

/// Gives `task` the cap on device memory, and half of that again whenever the device runs out.
pub(super) fn with_enough_memory<T>(
    engine: &Engine,
    options: &Options,
    task: impl Fn(usize) -> Result<T>,
) -> Result<T> {
    let mut memory_cap = options.max_memory.unwrap_or(engine.memory_budget());
    loop {
        match task(memory_cap) {
            Err(Error::OutOfMemory) if memory_cap / 2 >= MIN_MAX_MEMORY => memory_cap /= 2,
            result => return result,
        }
    }
}

fn noise_models(input: &Prepared, channels: &[Channel], offset: Option<f64>) -> Vec<NoiseModel> {
    let (plan, sample_type) = (input.plan, input.original.sample_type());
    let mut models =
        noise::models(input.noise, offset, &input.survey, channels, sample_type, plan.operator.psf);
    for (model, channel) in models.iter_mut().zip(channels).filter(|_| !plan.is_denoising()) {
        // Inverting needs some α, and even a clean image has been rounded.
        let rounding =
            if sample_type.is_float() { 0.0 } else { 12_f64.sqrt().recip() / channel.scale };
        let least = rounding.max(1e-3 * channel.contrast);
        if model.sigma < least && (model.sigma == 0.0 || input.noise == Noise::Estimated) {
            *model = NoiseModel::white(least);
        }
    }
    models
}
