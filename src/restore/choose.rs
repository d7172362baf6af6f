//! Running a rule: measuring what each channel's search wants, and finishing on the whole image.

use super::Stage;
use super::job::Job;
use super::windows::{self, Windows};
use crate::lanes::{Lane, Region, Sums};
use crate::noise::Probe;
use crate::select::{Search, Statistics};
use crate::{Image, Result, Rule};

/// The share by which an equation may miss on the whole image.
const EQUATION_TOLERANCE: f64 = 0.005;
const MAX_CORRECTIONS: usize = 3;
/// For the risk, a clipped sample counts as this many samples without noise. Clipping narrows
/// the noise (1.6), and smoothing drags the sample further from a truth beyond the limit.
const RISK_CLIPPING_WEIGHT: f64 = 1.8;

/// Each channel's search, or `None` if it has no noise.
type Searches = Vec<Option<Search>>;

/// Each channel's chosen α.
pub(super) fn alphas(searches: &Searches) -> Vec<f64> {
    searches.iter().map(|search| search.as_ref().map_or(0.0, |search| search.choice().0)).collect()
}

/// One α in one channel.
#[derive(Clone, Copy)]
struct Trial {
    channel: usize,
    alpha: f64,
}

impl Job<'_> {
    /// Also returns whether the final solve converged.
    pub(super) fn choose_and_solve(&self, rule: Rule) -> Result<(Searches, Image, bool)> {
        let start = |channel: usize| {
            let has_noise = self.survey.varied_pixels > 0.0
                && self.lane_alpha(channel, self.sigma(channel)) > 0.0;
            has_noise.then(|| Search::new(rule, self.sigma(channel)))
        };
        let mut searches: Searches = (0..self.channels.len()).map(start).collect();
        // Only an equation without df can be checked on the whole image at little cost.
        let is_checked = rule.is_equation() && !rule.needs_df();
        for _ in 0..if is_checked { MAX_CORRECTIONS } else { 0 } {
            self.search(rule, &mut searches)?;
            let alphas = alphas(&searches);
            let solved = self.solve_image_if(&alphas, |sums| {
                let mut is_met = true;
                for (channel, search) in searches.iter_mut().enumerate() {
                    let trial = Trial { channel, alpha: alphas[channel] };
                    let whole = self.statistics(trial, sums[channel], 1.0, None);
                    is_met &=
                        !search.as_mut().is_some_and(|s| s.correct(&whole, EQUATION_TOLERANCE));
                }
                is_met
            })?;
            if let Some((image, converged)) = solved {
                return Ok((searches, image, converged));
            }
        }
        self.search(rule, &mut searches)?;
        let (image, converged) = self.solve_image(&alphas(&searches))?;
        Ok((searches, image, converged))
    }

    /// Measures in rounds, all channels together, until no search wants more.
    fn search(&self, rule: Rule, searches: &mut Searches) -> Result<()> {
        let windows = Windows::choose(self.image, &self.survey, rule);
        let clipping_weight = if rule == Rule::Upre { RISK_CLIPPING_WEIGHT } else { 0.0 };
        let probed = self.noise.iter().filter(|_| rule.needs_df());
        let probes: Vec<_> = probed.map(|noise| Probe::new(noise, clipping_weight)).collect();
        let mut share_left = 1.0;
        loop {
            let mut trials = Vec::new();
            for (channel, search) in searches.iter().enumerate() {
                let wanted = search.iter().flat_map(Search::wanted);
                trials.extend(wanted.map(|alpha| Trial { channel, alpha }));
            }
            if trials.is_empty() {
                return Ok(());
            }

            // The number of rounds is unknown, so each takes half of what is left.
            let report =
                |share: f64| self.report(Stage::Search, 1.0 - share_left * (1.0 - share / 2.0));
            for (trial, statistics) in
                trials.iter().zip(self.measure(rule, &windows, &probes, &trials, report)?)
            {
                searches[trial.channel].iter_mut().for_each(|search| search.add(statistics));
            }
            share_left /= 2.0;
        }
    }

    fn measure(
        &self,
        rule: Rule,
        windows: &Windows,
        probes: &[Probe],
        trials: &[Trial],
        report: impl Fn(f64),
    ) -> Result<Vec<Statistics>> {
        let reference = self.options.reference.filter(|_| rule == Rule::Oracle);
        let mut lanes = Vec::new();
        for &Trial { channel, alpha } in trials {
            for &core in &windows.cores {
                let region =
                    Region::new(self.image, core, windows::halo(alpha, self.sigma(channel)));
                let lane = Lane::new(
                    self.image,
                    region,
                    &self.channels[channel],
                    self.lane_alpha(channel, alpha),
                );
                lanes.push(lane);
                lanes.extend(reference.map(|image| Lane {
                    image,
                    alpha: 0.0,
                    partner_distance: 1,
                    ..lane
                }));
                lanes.extend((1..=windows.probes).map(|twin| Lane {
                    probe: Some(&probes[channel]),
                    partner_distance: twin,
                    ..lane
                }));
            }
        }

        // A family is a lane and those that are compared with it.
        let family = 1 + usize::from(reference.is_some()) + windows.probes;
        let mut families_per_batch = lanes.len() / family;
        while families_per_batch > 1
            && !lanes.chunks(families_per_batch * family).all(|batch| self.fits(batch))
        {
            families_per_batch = families_per_batch.div_ceil(2);
        }
        let mut sums = Vec::with_capacity(lanes.len());
        for part in lanes.chunks(families_per_batch * family) {
            let done = |share| (sums.len() as f64 + share * part.len() as f64) / lanes.len() as f64;
            let (batch, solved) = self.solve(part, |share| report(done(share)))?;
            sums.extend(batch.measure(self.prior, &solved.solution)?);
        }

        let of_trial = |(&trial, sums): (&Trial, &[Sums])| {
            let mut total = Sums::default();
            for family in sums.chunks(family) {
                total += family[0];
                for other in &family[1..] {
                    total.covariance += other.covariance / windows.probes.max(1) as f64;
                    total.distance += other.distance;
                }
            }
            self.statistics(trial, total, windows.weight, probes.get(trial.channel))
        };
        Ok(trials.iter().zip(sums.chunks(family * windows.cores.len())).map(of_trial).collect())
    }

    /// Turns normalised sums into sample units, and multiplies them by `weight`.
    fn statistics(
        &self,
        Trial { channel, alpha }: Trial,
        sums: Sums,
        weight: f64,
        probe: Option<&Probe>,
    ) -> Statistics {
        let scale = self.channels[channel].scale;
        Statistics {
            alpha,
            pixels: weight * sums.noisy_pixels,
            residual: weight * sums.residual * scale * scale,
            penalty: weight * sums.penalty * scale,
            df: weight * probe.map_or(0.0, |probe| probe.df(sums.covariance)),
            error: weight * sums.distance * scale * scale,
        }
    }
}
