//! The default for denoising: searching for α and the weights of the estimates together.
//!
//! The risk is Stein's unbiased estimate, with the divergence from a random probe as in Ramani, Blu
//! and Unser, "Monte-Carlo SURE" (2008). The weights follow Blu and Luisier, "The SURE-LET approach
//! to image denoising" (2007).

use super::Stage;
use super::choose::Searches;
use super::job::Job;
use super::trials::RISK_CLIPPING_WEIGHT;
use super::windows::Windows;
use crate::lanes::{Batch, Lane, Region};
use crate::noise::Probe;
use crate::select::{MixPrior, MixSums, Mixed, Search, Statistics, Weights, search};
use crate::solver::{Denoiser, Goal, Plan, Solved};
use crate::{Result, Rule};

/// The probe, as a share of the noise. Thresholds and matches change in jumps, which would dominate
/// the response to a small probe. One this large adds to the noise, so
/// the risk is taken for the twin, with α raised to match.
const PROBE_SHARE: f64 = 0.35;
/// The variance of a twin's noise, as a multiple of the image's.
const TWIN_VARIANCE: f64 = 1.0 + PROBE_SHARE * PROBE_SHARE;

/// The first round has the usual α in its middle.
const USUAL_ROW: usize = 1;

/// One α in one channel, in normalised units.
#[derive(Clone, Default)]
struct Measured {
    pixels: f64,
    penalty: f64,
    windows: Vec<MixSums>,
}

pub(super) struct Blend<'a> {
    job: &'a Job<'a>,
    plan: Plan<'a>,
    windows: Windows,
    probes: Vec<Probe>,
}

impl<'a> Blend<'a> {
    pub fn new(job: &'a Job) -> Self {
        let plan = job.plan.for_search(Goal::Statistics, false);
        let probe = |noise| Probe::new(noise, PROBE_SHARE, RISK_CLIPPING_WEIGHT);
        Self {
            job,
            windows: Windows::choose(job.image, &job.input.survey, &plan, Rule::Upre),
            probes: job.noise.iter().map(probe).collect(),
            plan,
        }
    }

    /// Runs the searches, and returns α and the weights for each channel that has one.
    pub fn search(&self, searches: &mut Searches) -> Result<Vec<Option<(f64, Weights)>>> {
        let (channels, mut share_left) = (searches.len(), 1.0);
        let mut mixes: Vec<Vec<(f64, Mixed)>> = vec![Vec::new(); channels];
        search(searches, |searches, mut wanted| {
            for ((wanted, search), mixes) in wanted.iter_mut().zip(searches).zip(&mixes) {
                // Windows that disagree will not move α, however far the search goes.
                if !mixes.is_empty() && search.iter().all(|search| confidence(search, mixes) <= 0.5)
                {
                    wanted.clear();
                }
            }
            // Chroma is denoised together with luma, so every step solves all channels.
            let alpha = |index: usize| {
                let chosen =
                    searches[index % channels].as_ref().map_or(0.0, |search| search.choice().0);
                wanted[index % channels].get(index / channels).copied().unwrap_or(chosen)
            };
            let steps = wanted.iter().map(Vec::len).max().unwrap_or(0);
            let alphas: Vec<_> = (0..steps * channels).map(alpha).collect();
            let report =
                |share: f64| self.job.report(Stage::Search, 1.0 - share_left * (1.0 - 0.7 * share));
            let measured = if steps == 0 { Vec::new() } else { self.measure(&alphas, &report)? };
            let mut tables = vec![Vec::new(); channels];
            for (index, measured) in measured.iter().enumerate() {
                let (step, channel) = (index / channels, index % channels);
                if let Some(&alpha) = wanted[channel].get(step) {
                    let mixed = Mixed::new(&measured.windows, self.prior(channel, measured.pixels));
                    tables[channel]
                        .push(Statistics { alpha, ..self.statistics(channel, measured, &mixed) });
                    mixes[channel].push((alpha, mixed));
                }
            }
            share_left *= 0.3;
            Ok(tables)
        })?;
        let choose =
            |(search, mixes): (&Option<Search>, _)| Some(cautious_choice(search.as_ref()?, mixes));
        Ok(searches.iter().zip(mixes).map(choose).collect())
    }

    /// `alphas` has one value for each channel, and then again for each further step.
    fn measure(&self, alphas: &[f64], report: &dyn Fn(f64)) -> Result<Vec<Measured>> {
        let Self { job, plan, windows, probes } = self;
        let (channels, family) = (job.channels.len(), 1 + windows.probes);
        let mut lanes = Vec::new();
        for &core in &windows.cores {
            let region = Region::new(job.image, core, windows.halo(0.0, 1.0));
            for (&alpha, channel) in alphas.iter().zip((0..channels).cycle()) {
                let mut plain = job.lane(plan, region, None, channel, TWIN_VARIANCE.sqrt() * alpha);
                plain.guide_distance = family * job.guide_distance(channel);
                let twin = |partner_distance| Lane {
                    probe: Some(&probes[channel]),
                    partner_distance,
                    ..plain
                };
                lanes.extend(std::iter::once(plain).chain((1..family).map(twin)));
            }
        }
        let mut totals = vec![Measured::default(); alphas.len()];
        let add = |first: usize, batch: &Batch, solved: Solved| {
            let sums = solved.measure(batch, batch.gpu.record(), plan.penalty.prior, |_| 0)?;
            let mixes = solved.measure_mixes(batch)?;
            let (sums, mixes) = (sums.wait()?, mixes.wait()?);
            for (index, (sums, mixes)) in sums.chunks(family).zip(mixes.chunks(family)).enumerate()
            {
                let total = &mut totals[(first / family + index) % alphas.len()];
                total.pixels += sums[0].noisy_pixels;
                total.penalty += sums[0].penalty;
                let mut window = MixSums::default();
                for twin in &mixes[1..] {
                    window.products += twin.products / (TWIN_VARIANCE * windows.probes as f64);
                    window.responses +=
                        twin.responses / (PROBE_SHARE.powi(2) * windows.probes as f64);
                }
                total.windows.push(window);
            }
            Ok(())
        };
        job.solve_in_batches(plan, &lanes, channels * family, report, add)?;
        Ok(totals)
    }

    fn prior(&self, channel: usize, pixels: f64) -> MixPrior {
        let noise = &self.job.noise[channel];
        MixPrior {
            usual_weights: Denoiser::Mixed.usual_weights(noise, false),
            variance: noise.sigma.powi(2) * noise.peak(),
            energy: pixels * noise.sigma.powi(2),
            doubt: noise.doubt(),
        }
    }

    fn statistics(&self, channel: usize, measured: &Measured, mixed: &Mixed) -> Statistics {
        let (scale, weight) = (self.job.channels[channel].scale, self.windows.weight);
        Statistics {
            pixels: weight * measured.pixels,
            residual: weight * mixed.residual * scale * scale,
            penalty: weight * measured.penalty * scale,
            df: weight
                * (measured.pixels - mixed.noise_removed / self.job.noise[channel].sigma.powi(2)),
            ..Statistics::default()
        }
    }
}

/// The confidence that the search's α is better than the usual one. `table` is in the order of measuring.
fn confidence(search: &Search, table: &[(f64, Mixed)]) -> f64 {
    let distance = |row: &&(f64, Mixed)| (row.0 / search.choice().0).ln().abs();
    let nearest = table.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)));
    nearest.map_or(0.0, |row| row.1.confidence_over(&table[USUAL_ROW].1))
}

/// Goes from the usual α towards the search's as far as the windows agree that it is better.
fn cautious_choice(search: &Search, mut table: Vec<(f64, Mixed)>) -> (f64, Weights) {
    let usual = table[USUAL_ROW].0;
    let alpha = usual * (search.choice().0 / usual).powf(confidence(search, &table));
    table.sort_by(|a, b| a.0.total_cmp(&b.0));
    let after = table.partition_point(|row| row.0 <= alpha).clamp(1, table.len() - 1);
    let ((low, below), (high, above)) = (&table[after - 1], &table[after]);
    let share = (alpha / low).log(high / low);
    (
        alpha,
        std::array::from_fn(|i| below.weights[i] + share * (above.weights[i] - below.weights[i])),
    )
}
