//! The search for a volume's α, in a window around a bright place.

use super::{Block, Volume};
use crate::imaging::Channel;
use crate::lanes::{Batch, Lane, Photons, Region, Sums, Volumes};
use crate::noise::{NoiseModel, Probe};
use crate::raster::Rect;
use crate::restore::batches::begin;
use crate::restore::calibration::Choice;
use crate::restore::choose::{LEAST_SIGMA, Searches, judged};
use crate::select::{Grid, Scales, Search, Statistics, search};
use crate::solver::{Demand, VolumePlan};
use crate::{Error, Result, Rule, Strength, Warning};

/// The window's side and depth: for deconvolution, and for denoising.
const WINDOWS: [[usize; 2]; 2] = [[48, 24], [96, 16]];
/// The fit settles sooner than x does.
const ITERATIONS: usize = 24;
/// The probe, as a share of the noise.
const PROBE_SHARE: f64 = 0.1;

impl Volume<'_> {
    /// The best of `steps`, and the strengths for it. `None` if that has no weight along z.
    pub fn choose(
        &self,
        strength: &Strength,
        steps: &[[f64; 3]],
        (photons, bright_place): (&[Photons], [usize; 3]),
        report: &dyn Fn(f64),
    ) -> Result<Option<([f64; 3], Choice)>> {
        let found = self.choice.findings();
        let rule = match strength {
            Strength::Fixed(alphas) => {
                return Ok(Some((steps[0], found.choice.clone().with_alphas(alphas)?)));
            }
            Strength::Rule(rule) => *rule,
            _ if self.choice.psf.is_some() => Rule::GuardedGcv,
            _ => Rule::Upre,
        };
        if !rule.suits_volumes() {
            let cause =
                "for a volume the rule must be upre, gcv, guarded-gcv, discrepancy, edf or bic";
            return Err(Error::InvalidOption(cause.into()));
        }
        let (window, mut share_left) = (self.window(bright_place), 1.0);
        let sigmas: Vec<_> = (0..photons.len()).map(|c| self.sigma_in(&window, c)).collect();
        let mut results = Vec::new();
        for &steps in steps {
            let plan = VolumePlan { steps, ..self.choice.plan() };
            let mut searches = self.start_searches(rule, &sigmas);
            search(&mut searches, |_, wanted| {
                share_left /= 2.0;
                let report = |share: f64| report(1.0 - share_left * (2.0 - share));
                let table = |(channel, alphas): (usize, &Vec<f64>)| {
                    self.measure(
                        &plan,
                        &window,
                        (channel, photons[channel], sigmas[channel]),
                        alphas,
                        &report,
                    )
                };
                wanted.iter().enumerate().map(table).collect()
            })?;
            let least =
                |search: &Search| search.curve().iter().map(|p| p.score).fold(f64::MAX, f64::min);
            let risk: f64 = searches.iter().flatten().map(least).sum();
            results.push((risk, steps, searches));
        }
        let best = results.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
        let (_, steps, searches) = best.expect("there are steps to try");
        let mut choice = judged(found.choice.clone(), rule, &searches, self.choice.psf.is_some())?;
        // Its lowest α is a safe one.
        choice
            .warnings
            .retain(|w| rule != Rule::GuardedGcv || !matches!(w, Warning::OptimumAtLimit(_)));
        Ok((steps[2] > 0.0).then_some((steps, choice)))
    }

    /// Normalised. A bright window has more noise than the whole.
    fn sigma_in(&self, window: &Block, channel: usize) -> f64 {
        let (noise, channel) = (&self.choice.findings().noise[channel], &self.channels()[channel]);
        let slices = window.core.clone().filter(|&slice| !self.slices[slice].is_blank);
        let colours = slices.flat_map(|slice| {
            window
                .region
                .core
                .positions()
                .filter_map(move |(x, y)| self.prepared[slice].image().colour(x, y))
        });
        let variances: Vec<_> =
            colours.map(|colour| noise.variance.at(channel.guide(colour))).collect();
        (variances.iter().sum::<f64>() / variances.len().max(1) as f64).sqrt().max(LEAST_SIGMA)
    }

    /// `sigmas` are those of the window.
    fn start_searches(&self, rule: Rule, sigmas: &[f64]) -> Searches {
        let start = |((noise, channel), in_window): ((&NoiseModel, &Channel), &f64)| {
            let (sigma, contrast) = (noise.sigma * channel.scale, channel.contrast * channel.scale);
            let grid = || match self.choice.psf {
                Some(_) => Grid::for_volume(rule, self.choice.prior, sigma),
                None => Grid::new(
                    rule,
                    self.choice.prior,
                    false,
                    Scales { sigma, contrast, psf_error: 0.0 },
                ),
            };
            (noise.sigma > LEAST_SIGMA)
                .then(|| Search::new(rule, in_window * channel.scale, grid()))
        };
        self.choice.findings().noise.iter().zip(self.channels()).zip(sigmas).map(start).collect()
    }

    /// The largest in which one α and its twin fit on the device.
    fn window(&self, [x, y, z]: [usize; 3]) -> Block {
        let (whole, count) = (Rect::whole(self.slices[0].image.shape()), self.slices.len());
        let [mut side, mut depth] = WINDOWS[usize::from(self.choice.psf.is_none())];
        loop {
            let area = Rect::pixel(x, y).square_around(side, whole);
            let first = z.saturating_sub(depth / 2).min(count.saturating_sub(depth));
            let slices = first..count.min(first + depth);
            let region = Region { core: area, with_halo: area };
            let block = Block { region, core: slices.clone(), with_halo: slices };
            let lanes = self.lanes(&block, 0, 0.0, Photons::default()).repeat(2);
            if side <= 16 || self.fits(&lanes) {
                return block;
            }
            [side, depth] = [side - 8, depth - depth / 6];
        }
    }

    /// Each α is solved twice, the second time with a probe.
    fn measure(
        &self,
        plan: &VolumePlan,
        window: &Block,
        (channel, photons, sigma): (usize, Photons, f64),
        alphas: &[f64],
        report: &dyn Fn(f64),
    ) -> Result<Vec<Statistics>> {
        let (gpu, scale) = (&self.engine.gpu, self.channels()[channel].scale);
        let probe = Probe::new(&self.choice.findings().noise[channel], PROBE_SHARE, 0.0);
        let twins = |&alpha: &f64| {
            let plain = self.lanes(window, channel, alpha, photons);
            let twin = |&lane| Lane { probe: Some(&probe), partner_distance: plain.len(), ..lane };
            let twins: Vec<_> = plain.iter().map(twin).collect();
            [plain, twins].concat()
        };
        let lanes: Vec<_> = alphas.iter().flat_map(twins).collect();
        let Some(pair) = lanes.len().checked_div(alphas.len()) else { return Ok(Vec::new()) };
        let mut sums = Vec::new();
        for part in lanes.chunks(if self.fits(&lanes) { lanes.len() } else { pair }) {
            begin(gpu, plan.footprint(gpu, part), self.memory_cap)?;
            let (batch, loading) = Batch::load(gpu, part)?;
            let volumes =
                Volumes { batch: &batch, slices: pair / 2, filled: window.with_halo.len() };
            let demand = Demand { has_fit: true, iterations: Some(ITERATIONS) };
            let (solved, _) = plan.solve(&volumes, loading, demand, report)?;
            let partner = |lane: usize| part[lane].partner_distance;
            sums.extend(solved.measure(&batch, gpu.record(), plan.prior, partner)?.wait()?);
        }
        let shape = self.slices[0].image.shape();
        let weight = (shape.pixels() * self.slices.len()) as f64
            / (window.region.core.pixels() * window.core.len()) as f64;
        let statistics = |(&alpha, sums): (&f64, &[Sums])| {
            let (plain, twin) = sums.split_at(pair / 2);
            let total =
                |sums: &[Sums], part: fn(&Sums) -> f64| weight * sums.iter().map(part).sum::<f64>();
            Statistics {
                alpha,
                pixels: total(plain, |sums| sums.noisy_pixels),
                residual: total(plain, |sums| sums.residual) * scale * scale,
                // The sums know only the penalty within a slice.
                penalty: f64::NAN,
                df: total(twin, |sums| sums.covariance) / (PROBE_SHARE * sigma).powi(2),
                ..Statistics::default()
            }
        };
        Ok(alphas.iter().zip(sums.chunks(pair)).map(statistics).collect())
    }
}
