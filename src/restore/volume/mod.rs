//! Restoring the planes of a volume as one problem: deconvolution, and TV denoising.

mod choose;
mod light;
mod tiles;

use super::calibration::{self, Choice, Findings};
use super::job::{Job, with_enough_memory};
use super::prepare::Prepared;
use super::{
    Calibration, ChannelReport, Engine, Options, Progress, Restored, Stage, Strength, Warning,
};
use crate::imaging::Channel;
use crate::lanes::{Lane, Photons, Region};
use crate::solver::VolumePlan;
use crate::{Channels, Image, Prior, Psf, Result, Transfer, VolumePsf};
use light::Light;
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;

/// The search's share of the progress bar.
const SEARCH_SHARE: f64 = 0.2;

/// One plane of a volume.
pub(super) struct Slice<'a> {
    pub image: Cow<'a, Image>,
    pub options: Options<'a>,
    /// A blank plane counts as missing.
    pub is_blank: bool,
}

/// What is to be solved, before the data have been looked at.
pub(super) struct VolumeProblem {
    pub psf: Option<VolumePsf>,
    /// The weights of the differences along x, y and z, of which the risk estimate picks one. If that
    /// has none along z, the planes are better off apart.
    pub steps: Vec<[f64; 3]>,
    pub strength: Strength,
}

/// All that the volumes of a series share.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) struct VolumeChoice {
    pub psf: Option<VolumePsf>,
    focal_slice: Option<Psf>,
    prior: Prior,
    steps: [f64; 3],
    calibration: Calibration,
    /// For each channel.
    photons: Vec<Photons>,
    /// Its x, y and slice.
    bright_place: [usize; 3],
    /// Set if a volume is solved in parts, since they would show their seams with different numbers.
    iterations: Option<usize>,
}

/// A volume, ready for the device.
struct Volume<'a> {
    engine: &'a Engine,
    memory_cap: usize,
    slices: &'a [Slice<'a>],
    prepared: &'a [Prepared<'a>],
    choice: &'a VolumeChoice,
}

/// A part of a volume.
#[derive(Clone)]
struct Block {
    region: Region,
    /// The slices whose results count, and those that are solved.
    core: Range<usize>,
    with_halo: Range<usize>,
}

impl VolumeChoice {
    fn findings(&self) -> &Findings {
        &self.calibration.0[0]
    }

    /// With the factors on the strength.
    fn reports(&self, options: &Options) -> Vec<ChannelReport> {
        let mut reports = self.findings().choice.reports.clone();
        let factors = options.strength_factors.unwrap_or([1.0; 2]);
        for (report, channel) in reports.iter_mut().zip(&self.findings().channels) {
            report.alpha *= factors[usize::from(channel.is_chroma())];
        }
        reports
    }

    /// In pixels, and in slices.
    pub fn halo(&self) -> [usize; 2] {
        self.plan().halo()
    }

    fn plan(&self) -> VolumePlan<'_> {
        VolumePlan { psf: self.psf.as_ref(), prior: self.prior, steps: self.steps }
    }
}

/// The options under which a slice is prepared and finished. The focal slice of the PSF tells what is
/// too sharp to be real, and which frequencies hold only noise.
fn for_slice<'a>(options: &Options<'a>, focal_slice: Option<&'a Psf>) -> Options<'a> {
    let options = options.clone().prior(Prior::Tv).alpha(1.0).reference(None).or_psf(focal_slice);
    Options { is_in_volume: true, ..options.transfer(Transfer::Linear) }
}

impl Engine {
    /// `None` if the planes are better off apart.
    pub(super) fn choose_for_volume(
        &self,
        slices: &[Slice],
        problem: VolumeProblem,
        observer: &dyn Fn(Progress),
    ) -> Result<Option<VolumeChoice>> {
        let VolumeProblem { psf, steps, strength } = problem;
        let options = &slices[slices.len() / 2].options;
        let focal_slice = psf.as_ref().map(VolumePsf::focal_slice).transpose()?;
        let images: Vec<_> = slices.iter().filter(|s| !s.is_blank).map(|s| &*s.image).collect();
        let sample = calibration::sample(&images, false)?;
        let mut plain =
            for_slice(options, focal_slice.as_ref()).mask(None).validity(None).depth(None);
        if !images.iter().all(|image| image.is_grey()) && (psf.is_some() || sample.is_grey()) {
            // Each colour has its own photons.
            plain.channels = if psf.is_some() { Channels::Independent } else { Channels::Rgb };
        }
        let calibration = Job::with(self, &sample, &plain, &|_| {}, |job| job.calibrate())?;
        let prior = options.prior.unwrap_or(if psf.is_some() { Prior::Auto } else { Prior::Tv });
        let photons = vec![Photons::default(); calibration.0[0].channels.len()];
        let mut choice = VolumeChoice {
            psf,
            focal_slice,
            prior,
            steps: steps[0],
            calibration,
            photons,
            bright_place: [0; 3],
            iterations: None,
        };

        let report =
            |share| observer(Progress { stage: Stage::Search, fraction: SEARCH_SHARE * share });
        let (photons, bright_place, found) = self.with_volume(slices, &choice, |volume| {
            let lights: Vec<_> = volume.channels().iter().map(|c| Light::of(volume, c)).collect();
            let noises = choice.findings().noise.iter().zip(volume.channels());
            let photons =
                noises.zip(&lights).map(|((noise, c), light)| light.photons(noise, c, options));
            let photons: Vec<_> = photons.collect();
            let found =
                volume.choose(&strength, &steps, (&photons, lights[0].bright_place), &report)?;
            Ok((photons, lights[0].bright_place, found))
        })?;
        let Some((steps, chosen)) = found else { return Ok(None) };
        choice.calibration.0[0].choice = chosen;
        Ok(Some(VolumeChoice { photons, bright_place, steps, ..choice }))
    }

    /// Makes every later volume take as many iterations as this one does.
    pub(super) fn fix_iterations(&self, slices: &[Slice], choice: &mut VolumeChoice) -> Result<()> {
        let reports = choice.reports(&slices[0].options);
        let alphas: Vec<_> = reports.iter().map(|report| report.alpha).collect();
        choice.iterations =
            Some(self.with_volume(slices, choice, |volume| volume.iterations(&alphas))?);
        Ok(())
    }

    /// One result for each slice. Those of blank ones have no meaning.
    pub(super) fn restore_volume(
        &self,
        slices: &[Slice],
        choice: &VolumeChoice,
        observer: &dyn Fn(Progress),
    ) -> Result<Vec<Restored>> {
        let Choice { rule, mut warnings, .. } = choice.findings().choice.clone();
        let reports = choice.reports(&slices[0].options);
        let alphas: Vec<_> = reports.iter().map(|report| report.alpha).collect();
        let report = |share: f64| {
            observer(Progress {
                stage: Stage::Solve,
                fraction: SEARCH_SHARE + (1.0 - SEARCH_SHARE) * share,
            });
        };
        let (finished, converged) = self.with_volume(slices, choice, |volume| {
            let solution = volume.solve(&alphas, &report)?;
            let mut fits = solution.fits.into_iter();
            let parts = volume.prepared.iter().zip(slices).zip(solution.images);
            let finish = |((input, slice), image): ((&Prepared, &Slice), Image)| {
                input.restored(image, fits.next(), slice.options.keeps_residual)
            };
            Ok((parts.map(finish).collect::<Result<Vec<_>>>()?, solution.converged))
        })?;
        warnings.extend((!converged).then_some(Warning::NotConverged));
        let complete = |restored: Restored| Restored {
            prior: choice.prior,
            rule,
            channels: reports.clone(),
            warnings: [warnings.clone(), restored.warnings].concat(),
            ..restored
        };
        Ok(finished.into_iter().map(complete).collect())
    }

    fn with_volume<T>(
        &self,
        slices: &[Slice],
        choice: &VolumeChoice,
        task: impl Fn(&Volume) -> Result<T>,
    ) -> Result<T> {
        let focal_slice = choice.focal_slice.as_ref();
        let options = slices
            .iter()
            .map(|s| for_slice(&s.options, focal_slice).calibration(&choice.calibration));
        let options: Vec<_> = options.collect();
        let prepared = slices.par_iter().zip(&options).map(|(slice, options)| {
            options.check_with(&slice.image)?;
            Prepared::new(self, 0, &slice.image, options, focal_slice, |_| true)
        });
        let prepared = &prepared.collect::<Result<Vec<_>>>()?;
        with_enough_memory(self, &slices[0].options, |memory_cap| {
            task(&Volume { engine: self, memory_cap, slices, prepared, choice })
        })
    }
}

impl Volume<'_> {
    fn channels(&self) -> &[Channel] {
        &self.choice.findings().channels
    }

    /// The lanes of one channel of a block, at an α in sample units.
    fn lanes(&self, block: &Block, channel: usize, alpha: f64, photons: Photons) -> Vec<Lane<'_>> {
        let (area, own) = (block.region.with_halo, &self.channels()[channel]);
        let [texels, rows, slices] =
            self.choice.plan().domain([area.width(), area.height(), block.with_halo.len()]);
        // A deconvolution divides the squared errors by their variances.
        let sigma = self.choice.findings().noise[channel].sigma;
        let alpha = alpha / own.scale / if self.choice.psf.is_some() { sigma * sigma } else { 1.0 };
        let grain = if own.is_chroma() { 0.0 } else { self.slices[0].options.grain };
        let lane = |slice: usize| {
            let index = (block.with_halo.start + slice).min(block.with_halo.end - 1);
            let has_samples = slice < block.with_halo.len() && !self.slices[index].is_blank;
            let region = if has_samples { block.region } else { Region::EMPTY };
            let lane = Lane::new(self.prepared[index].image(), region, own, alpha.min(1e6));
            Lane { domain: [texels, rows], slice, photons, grain, ..lane }
        };
        (0..slices).map(lane).collect()
    }
}
