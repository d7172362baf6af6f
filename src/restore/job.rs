//! One image's way through the pipeline.

use super::{ChannelReport, Engine, Options, Progress, Restored, Stage, Strength, Warning};
use crate::lanes::{self, Batch, Lane};
use crate::noise::{self, NoiseModel};
use crate::operator::Channel;
use crate::raster::Survey;
use crate::select::{Ending, Search};
use crate::solver::{self, PrimalDual, Solved, Solver};
use crate::{Error, Image, Noise, Prior, Result, Rule};
use std::cell::Cell;
use std::ops::RangeInclusive;

/// Normalised α is held to this range. Below it the image stays as it is to the precision of
/// f32; above it the packed dual is too coarse, and the result is as good as flat.
const ALPHA_RANGE: RangeInclusive<f64> = 1e-7..=1e3;

/// The search's share of the progress bar.
const SEARCH_SHARE: f64 = 0.3;

pub(super) struct Job<'a> {
    pub engine: &'a Engine,
    pub image: &'a Image,
    pub options: &'a Options<'a>,
    pub prior: Prior,
    pub survey: Survey,
    pub channels: Vec<Channel>,
    /// One for each channel.
    pub noise: Vec<NoiseModel>,
    observer: &'a dyn Fn(Progress),
    fraction_done: Cell<f64>,
}

impl<'a> Job<'a> {
    pub fn new(
        engine: &'a Engine,
        image: &'a Image,
        options: &'a Options,
        observer: &'a dyn Fn(Progress),
    ) -> Result<Self> {
        options.check()?;
        match options.reference {
            Some(reference) => image.check_comparable(reference)?,
            None if options.strength == Strength::Rule(Rule::Oracle) => {
                return Err(Error::InvalidOption("the oracle needs a reference image".into()));
            }
            None => {}
        }
        let survey = Survey::of(image);
        let channels = Channel::all(image, &survey, options.channels);
        let noise = noise::models(options.noise, &survey, &channels, image.sample_type());
        Ok(Self {
            engine,
            image,
            options,
            prior: options.prior.resolved(),
            survey,
            channels,
            noise,
            observer,
            fraction_done: Cell::new(0.0),
        })
    }

    pub fn run(self) -> Result<Restored> {
        let restored = match &self.options.strength {
            Strength::Auto => self.run_rule(Rule::default()),
            Strength::Rule(rule) => self.run_rule(*rule),
            Strength::Fixed(alphas) => self.run_fixed(alphas),
        }?;
        self.report(Stage::Solve, 1.0);
        Ok(restored)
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
        let (image, converged) = self.solve_image(&alphas)?;
        Ok(self.outcome(image, &alphas, converged))
    }

    fn run_rule(&self, rule: Rule) -> Result<Restored> {
        let (searches, image, converged) = self.choose_and_solve(rule)?;
        let mut restored = self.outcome(image, &super::choose::alphas(&searches), converged);
        restored.rule = Some(rule);
        for (report, search) in restored.channels.iter_mut().zip(&searches) {
            report.curve = search.as_ref().map(Search::curve).unwrap_or_default();
            if search.as_ref().is_some_and(|search| search.choice().1 == Ending::AtLimit) {
                let warning =
                    if rule.is_equation() { Warning::NoRoot } else { Warning::OptimumAtLimit };
                restored.warnings.push(warning(report.name));
            }
        }
        if searches.iter().all(Option::is_none) {
            restored.warnings.push(Warning::NoNoise);
        }
        Ok(restored)
    }

    fn outcome(&self, image: Image, alphas: &[f64], converged: bool) -> Restored {
        let report = |(index, channel): (usize, &Channel)| ChannelReport {
            name: channel.name,
            sigma: self.sigma(index),
            noise: self.noise[index].report(channel),
            alpha: alphas[index],
            curve: Vec::new(),
        };
        Restored {
            image,
            prior: self.prior,
            rule: None,
            channels: self.channels.iter().enumerate().map(report).collect(),
            warnings: if converged { vec![] } else { vec![Warning::NotConverged] },
        }
    }

    /// A channel's σ in sample units.
    pub fn sigma(&self, channel: usize) -> f64 {
        match self.options.noise {
            Noise::White { sigma } => sigma,
            _ => self.noise[channel].sigma * self.channels[channel].scale,
        }
    }

    /// `alpha` is in sample units.
    pub fn lane_alpha(&self, channel: usize, alpha: f64) -> f64 {
        let alpha = alpha / self.channels[channel].scale;
        if alpha < *ALPHA_RANGE.start() { 0.0 } else { alpha.min(*ALPHA_RANGE.end()) }
    }

    pub fn fits(&self, lanes: &[Lane]) -> bool {
        let bytes = lanes::footprint(&self.engine.gpu, lanes, PrimalDual::PLANES);
        bytes.is_some_and(|bytes| bytes <= self.options.memory_cap())
    }

    /// `report` is told the share of this batch that is done.
    pub fn solve<'b>(
        &'b self,
        lanes: &'b [Lane],
        report: impl Fn(f64),
    ) -> Result<(Batch<'b>, Solved)> {
        let (batch, loading) = Batch::load(&self.engine.gpu, self.engine.strips, lanes)?;
        let solved = solver::solve(&batch, PrimalDual::new(&batch, self.prior)?, loading, report)?;
        Ok((batch, solved))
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
