//! Running a rule: measuring what each channel's search wants, and finishing on the whole image.

use super::blend::Blend;
use super::calibration::Choice;
use super::job::Job;
use super::tiles::Solution;
use super::trials::{Trial, Trials};
use super::{ChannelReport, Stage, Strength, Warning};
use crate::imaging::Channel;
use crate::select::{Ending, Grid, Search, search};
use crate::solver::{Denoiser, Goal, Method};
use crate::{Error, Result, Rule};

/// The share by which an equation may miss on the whole image.
const EQUATION_TOLERANCE: f64 = 0.005;
const MAX_CORRECTIONS: usize = 3;

/// A residual this many times the noise's energy means that the PSF does not explain the image.
const SUSPECT_MISFIT: f64 = 4.0;

/// Under a PSF, correlated noise is stronger than can be seen where the scene covers it.
const CAUTION_WITH_CORRELATION: f64 = 1.3;

/// A smaller image is mostly border, whose unseen surroundings GCV takes for freedom to fit the noise.
const LEAST_GCV_PIXELS: usize = 48 * 48;
/// On so few pixels the risk is so uncertain that α is doubled.
const DOUBTFUL_PIXELS: f64 = 64.0;

/// Normalised noise below this is lost in the rounding of f32.
pub(super) const LEAST_SIGMA: f64 = 1e-6;

/// Each channel's search, or `None` if it has no noise.
pub(super) type Searches = Vec<Option<Search>>;

/// Each channel's chosen α.
fn alphas(searches: &Searches) -> Vec<f64> {
    searches.iter().map(|search| search.as_ref().map_or(0.0, |search| search.choice().0)).collect()
}

impl Choice {
    /// `alphas` has one for all channels, or one for each.
    pub(super) fn with_alphas(mut self, alphas: &[f64]) -> Result<Self> {
        let solved = self.reports.len();
        if alphas.len() != 1 && alphas.len() != solved {
            return Err(Error::InvalidOption(format!(
                "{} values of alpha were given, but this image is solved as {solved} channel(s)",
                alphas.len()
            )));
        }
        self.reports
            .iter_mut()
            .zip(alphas.iter().cycle())
            .for_each(|(report, &alpha)| report.alpha = alpha);
        Ok(self)
    }
}

/// `choice` with what the searches have found, and with the reasons to doubt that.
pub(super) fn judged(
    choice: Choice,
    rule: Rule,
    searches: &Searches,
    is_blurred: bool,
) -> Result<Choice> {
    let Choice { mut reports, mut warnings, .. } = choice.with_alphas(&alphas(searches))?;
    for (report, search) in reports.iter_mut().zip(searches) {
        report.curve = search.as_ref().map(Search::curve).unwrap_or_default();
        warnings.extend(search.as_ref().and_then(|search| match search.choice().1 {
            Ending::Found => None,
            Ending::NoRoot => Some(Warning::NoRoot(report.name)),
            Ending::NoCorner => Some(Warning::NoCorner(report.name)),
            Ending::AtLimit => Some(Warning::OptimumAtLimit(report.name)),
        }));
    }
    let is_suspect = |search: &Search| search.typical_misfit() > SUSPECT_MISFIT;
    if is_blurred && searches.iter().flatten().any(is_suspect) {
        warnings.push(Warning::PsfMismatch);
    }
    Ok(Choice { rule: Some(rule), reports, warnings })
}

impl Job<'_> {
    /// Also returns the solution, if choosing had to find it.
    pub(super) fn choose(&self) -> Result<(Choice, Option<Solution>)> {
        let (mut choice, solution) = self.choose_by_rule()?;
        for (channel, report) in choice.reports.iter_mut().enumerate() {
            report.alpha *= self.strength_factor(channel);
        }
        Ok((choice, solution.filter(|_| self.options.strength_factors.is_none())))
    }

    /// As [`Job::choose`], without the factors on the strength.
    pub(super) fn choose_by_rule(&self) -> Result<(Choice, Option<Solution>)> {
        if let Some(found) = self.options.findings() {
            return Ok((found.choice.clone(), None));
        }
        let rule = match &self.options.strength {
            Strength::Fixed(alphas) => return Ok((self.fixed(alphas)?, None)),
            Strength::Rule(rule) => *rule,
            _ if self.plan.operator.psf.is_some() => Rule::GuardedGcv,
            _ => Rule::Upre,
        };
        if rule == Rule::APriori {
            let alpha = |channel| {
                self.options.a_priori.alpha(self.plan.penalty.prior, self.scales(channel))
            };
            let alphas: Vec<_> = (0..self.channels.len()).map(alpha).collect();
            return Ok((Choice { rule: Some(rule), ..self.fixed(&alphas)? }, None));
        }
        let mut searches = self.start_searches(rule);
        if rule == Rule::Upre && self.plan.method == Method::Denoiser(Denoiser::Mixed) {
            let blends = Blend::new(self).search(&mut searches)?;
            let mut choice = self.judge(rule, &searches)?;
            for (report, blend) in choice.reports.iter_mut().zip(blends) {
                report.alpha = blend.map_or(0.0, |(alpha, _)| alpha);
                report.mix = blend.map(|(_, weights)| weights.into());
            }
            // The limits of α lie where it hardly matters any more.
            choice.warnings.retain(|warning| !matches!(warning, Warning::OptimumAtLimit(_)));
            return Ok((choice, None));
        }
        let solution = self.run_rule(rule, &mut searches)?;
        Ok((self.judge(rule, &searches)?, solution))
    }

    fn fixed(&self, alphas: &[f64]) -> Result<Choice> {
        let report = |(index, channel): (usize, &Channel)| ChannelReport {
            name: channel.name,
            sigma: self.scales(index).sigma,
            noise: self.noise[index].report(channel),
            alpha: 0.0,
            mix: None,
            curve: Vec::new(),
        };
        let reports = self.channels.iter().enumerate().map(report).collect();
        Choice { rule: None, reports, warnings: Vec::new() }.with_alphas(alphas)
    }

    fn judge(&self, rule: Rule, searches: &Searches) -> Result<Choice> {
        let mut choice =
            judged(self.fixed(&[0.0])?, rule, searches, self.plan.operator.psf.is_some())?;
        if self.plan.is_denoising() && searches.iter().all(Option::is_none) {
            choice.warnings.push(Warning::NoNoise);
        }
        Ok(choice)
    }

    fn start_searches(&self, rule: Rule) -> Searches {
        let prior = self.plan.for_search(Goal::Statistics, true).penalty.name();
        let start = |channel: usize| {
            let has_noise =
                self.input.survey.varied_pixels > 0.0 && self.noise[channel].sigma > LEAST_SIGMA;
            let scales = self.scales(channel);
            let grid = || {
                let mut grid = Grid::new(
                    rule,
                    prior,
                    self.plan.operator.psf.is_some(),
                    self.amplified_scales(channel),
                );
                if rule == Rule::GuardedGcv && !self.noise[channel].is_white() {
                    grid.guard *= CAUTION_WITH_CORRELATION;
                    grid.heeds_risk = true;
                }
                let pixels = self.image.shape().pixels();
                if rule == Rule::GuardedGcv && pixels < LEAST_GCV_PIXELS {
                    grid.guard *= 1.0 + DOUBTFUL_PIXELS / pixels as f64;
                    grid.heeds_risk = true;
                }
                grid
            };
            has_noise.then(|| Search::new(rule, scales.sigma, grid()))
        };
        (0..self.channels.len()).map(start).collect()
    }

    fn run_rule(&self, rule: Rule, searches: &mut Searches) -> Result<Option<Solution>> {
        let trials = Trials::new(self, rule);
        // These equations can be checked on the whole image without a twin.
        let is_checked = matches!(rule, Rule::Chi2 | Rule::Discrepancy)
            && (self.plan.is_local() || self.plan.penalty.denoiser.is_none());
        for _ in 0..if is_checked { MAX_CORRECTIONS } else { 0 } {
            self.search(&trials, searches)?;
            let chosen = self.fixed(&alphas(searches))?.reports;
            let solved = self.solve_image_if(&chosen, |sums| {
                let mut is_met = true;
                for (channel, search) in searches.iter_mut().enumerate() {
                    let whole = trials.statistics(
                        Trial { channel, alpha: chosen[channel].alpha },
                        sums[channel],
                        1.0,
                    );
                    is_met &=
                        !search.as_mut().is_some_and(|s| s.correct(whole, EQUATION_TOLERANCE));
                }
                is_met
            })?;
            if solved.is_some() {
                return Ok(solved);
            }
        }
        self.search(&trials, searches)?;
        Ok(None)
    }

    fn search(&self, trials: &Trials, searches: &mut Searches) -> Result<()> {
        let mut share_left = 2.0;
        search(searches, |_, wanted| {
            // The number of rounds is unknown, so each takes half of what is left.
            share_left /= 2.0;
            trials.measure(&wanted, &|share| {
                self.report(Stage::Search, 1.0 - share_left * (1.0 - share / 2.0))
            })
        })
    }
}
