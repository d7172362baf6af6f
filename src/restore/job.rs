//! One image's way through the pipeline.

use super::prepare::Prepared;
use super::{ChannelReport, Engine, Options, Progress, Restored, Stage, Strength, Warning};
use crate::lanes::{self, Batch, Lane, Region};
use crate::noise::{self, NoiseModel};
use crate::operator::Channel;
use crate::raster::Rect;
use crate::select::{Ending, Scales, Search};
use crate::solver::{Problem, Solved};
use crate::{Error, Image, Noise, Result, Rule};
use std::cell::Cell;
use std::ops::RangeInclusive;

/// Normalised α is held to this range. Below it a denoised image stays as it is to the precision
/// of f32; above it the packed dual is too coarse, and the result is as good as flat.
const ALPHA_RANGE: RangeInclusive<f64> = 1e-7..=1e3;
/// The same for an α without unit.
const LINEAR_ALPHA_RANGE: RangeInclusive<f64> = 1e-12..=1e8;

/// A residual this many times the noise's energy means that the PSF does not explain the image.
const SUSPECT_MISFIT: f64 = 4.0;

/// The search's share of the progress bar.
const SEARCH_SHARE: f64 = 0.3;

pub(super) struct Job<'a> {
    pub engine: &'a Engine,
    pub input: &'a Prepared<'a>,
    pub image: &'a Image,
    pub problem: Problem<'a>,
    pub options: &'a Options<'a>,
    pub channels: Vec<Channel>,
    /// One for each channel.
    pub noise: Vec<NoiseModel>,
    observer: &'a dyn Fn(Progress),
    fraction_done: Cell<f64>,
}

impl<'a> Job<'a> {
    pub fn run(
        engine: &Engine,
        image: &Image,
        options: &Options,
        observer: &dyn Fn(Progress),
    ) -> Result<Restored> {
        options.check_with(image)?;
        let psf = options.stored_psf();
        let fits_whole = |problem: &Problem| {
            let lane = Lane::new(
                image,
                Region::new(image, Rect::whole(image.shape()), 0),
                &Channel::PLAIN,
                0.0,
            );
            fits(engine, options, problem, &vec![lane; image.shape().layout.colours()])
        };
        let input = Prepared::new(image, options, options.problem(psf.as_ref()), fits_whole)?;
        let job = Job::new(engine, &input, options, observer);
        let mut restored = match &options.strength {
            Strength::Fixed(alphas) => job.run_fixed(alphas),
            Strength::Rule(rule) => job.run_rule(*rule),
            Strength::Auto if psf.is_some() => job.run_rule(Rule::GuardedGcv),
            Strength::Auto => job.run_rule(Rule::Upre),
        }?;
        restored.warnings.extend((input.spikes > 0).then_some(Warning::Spikes(input.spikes)));
        job.report(Stage::Solve, 1.0);
        Ok(restored)
    }

    fn new(
        engine: &'a Engine,
        input: &'a Prepared,
        options: &'a Options,
        observer: &'a dyn Fn(Progress),
    ) -> Self {
        let (image, problem) = (&*input.image, input.problem);
        // The bound holds for each colour, and a filter pulls towards the mean.
        let mut channels =
            Channel::all(image, &input.survey, options.channels, problem.is_nonnegative);
        if problem.prior.is_filter() {
            let mean = image.mean_colour();
            channels.iter_mut().for_each(|channel| channel.centre = mean);
        }
        let mut noise = noise::models(
            options.noise,
            &input.survey,
            &channels,
            input.sample_type(),
            problem.psf.is_some(),
        );
        for (model, channel) in noise.iter_mut().zip(&channels).filter(|_| !problem.is_denoising())
        {
            // Inverting needs some α, and even a clean image has been rounded.
            let rounding =
                input.sample_type().max_value().map(|_| 12_f64.sqrt().recip() / channel.scale);
            let least = rounding.unwrap_or(0.0).max(1e-3 * channel.contrast);
            if model.sigma < least && (model.sigma == 0.0 || options.noise == Noise::Estimated) {
                *model = NoiseModel::white(least);
            }
        }
        Self {
            engine,
            input,
            image,
            problem,
            options,
            channels,
            noise,
            observer,
            fraction_done: Cell::new(0.0),
        }
    }

    fn run_fixed(&self, alphas: &[f64]) -> Result<Restored> {
        let solved = self.channels.len();
        if alphas.len() != 1 && alphas.len() != solved {
            return Err(Error::InvalidOption(format!(
                "{} values of alpha were given, but this image is solved as {solved} channel(s)",
                alphas.len()
            )));
        }
        let alphas: Vec<f64> = alphas.iter().copied().cycle().take(solved).collect();
        self.outcome(self.solve_image(&alphas)?, &alphas)
    }

    fn run_rule(&self, rule: Rule) -> Result<Restored> {
        if rule == Rule::APriori {
            let alpha =
                |channel| self.options.a_priori.alpha(self.problem.prior, self.scales(channel));
            let alphas: Vec<_> = (0..self.channels.len()).map(alpha).collect();
            return Ok(Restored { rule: Some(rule), ..self.run_fixed(&alphas)? });
        }
        let (searches, solved) = self.choose_and_solve(rule)?;
        let mut restored = self.outcome(solved, &super::choose::alphas(&searches))?;
        restored.rule = Some(rule);
        for (report, search) in restored.channels.iter_mut().zip(&searches) {
            report.curve = search.as_ref().map(Search::curve).unwrap_or_default();
            if search.as_ref().is_some_and(|search| search.choice().1 == Ending::Nearest) {
                restored.warnings.push(match rule {
                    _ if rule.is_equation() => Warning::NoRoot(report.name),
                    _ if rule.needs_whole_path() => Warning::NoCorner(report.name),
                    _ => Warning::OptimumAtLimit(report.name),
                });
            }
        }
        if self.problem.is_denoising() && searches.iter().all(Option::is_none) {
            restored.warnings.push(Warning::NoNoise);
        }
        let is_suspect = |search: &Search| search.typical_misfit() > SUSPECT_MISFIT;
        if self.problem.psf.is_some() && searches.iter().flatten().any(is_suspect) {
            restored.warnings.push(Warning::PsfMismatch);
        }
        Ok(restored)
    }

    fn outcome(&self, (image, converged): (Image, bool), alphas: &[f64]) -> Result<Restored> {
        let report = |(index, channel): (usize, &Channel)| ChannelReport {
            name: channel.name,
            sigma: self.scales(index).sigma,
            noise: self.noise[index].report(channel),
            alpha: alphas[index],
            curve: Vec::new(),
        };
        Ok(Restored {
            image: self.input.finish(image)?,
            prior: self.problem.prior,
            rule: None,
            channels: self.channels.iter().enumerate().map(report).collect(),
            warnings: if converged { vec![] } else { vec![Warning::NotConverged] },
        })
    }

    pub fn scales(&self, channel: usize) -> Scales {
        let Channel { scale, contrast, range, .. } = self.channels[channel];
        let sigma = match self.options.noise {
            Noise::White { sigma } if sigma > 0.0 => sigma,
            _ => self.noise[channel].sigma * scale,
        };
        Scales { sigma, contrast: contrast * scale, range: range * scale }
    }

    /// `alpha` is in sample units.
    pub fn normalised_alpha(&self, channel: usize, alpha: f64) -> f64 {
        let (alpha, range) = match self.problem.prior.is_linear() {
            true => (alpha, LINEAR_ALPHA_RANGE),
            false => (alpha / self.channels[channel].scale, ALPHA_RANGE),
        };
        let is_nothing = self.problem.is_plain() && alpha < *range.start();
        if is_nothing { 0.0 } else { alpha.clamp(*range.start(), *range.end()) }
    }

    /// `domain` is what `problem` gives for the largest region of the batch.
    pub fn lane(
        &self,
        problem: &Problem,
        region: Region,
        domain: Option<[usize; 2]>,
        index: usize,
        alpha: f64,
    ) -> Lane<'_> {
        let channel = &self.channels[index];
        let lane = Lane::new(self.image, region, channel, self.normalised_alpha(index, alpha));
        let split_weights = problem.split_weights(lane.alpha, channel.contrast);
        Lane { domain: domain.unwrap_or(lane.domain), split_weights, ..lane }
    }

    pub fn fits(&self, problem: &Problem, lanes: &[Lane]) -> bool {
        fits(self.engine, self.options, problem, lanes)
    }

    /// `report` is told the share of this batch that is done.
    pub fn solve<T>(
        &self,
        problem: &Problem,
        lanes: &[Lane],
        report: impl Fn(f64),
        take: impl FnOnce(&Batch, Solved) -> Result<T>,
    ) -> Result<T> {
        if !self.fits(problem, lanes) {
            let cause = "the smallest part of this problem does not fit on the device; raise the memory cap";
            return Err(Error::InvalidOption(cause.into()));
        }
        let (batch, loading) = Batch::load(&self.engine.gpu, self.engine.strips, lanes)?;
        take(&batch, problem.solve(&batch, loading, report)?)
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

fn fits(engine: &Engine, options: &Options, problem: &Problem, lanes: &[Lane]) -> bool {
    let bytes = lanes::footprint(&engine.gpu, lanes, problem.planes());
    bytes.is_some_and(|bytes| bytes <= options.memory_cap())
}
