//! Plans with a blur, holes, a bound or a quadratic prior: over-relaxed ADMM on a periodic domain,
//! with the x-step in the Fourier basis. Padding and holes are pixels without data.
//!
//! A spectral filter needs data everywhere, so ADMM first completes them with a smooth solution.
//!
//! See Boyd, Parikh, Chu, Peleato and Eckstein, "Distributed optimization and statistical learning
//! via the alternating direction method of multipliers" (2011). The treatment of borders is from
//! Almeida and Figueiredo, "Deconvolving images with unknown boundaries using the alternating
//! direction method of multipliers" (2013).

use super::denoisers::{Denoiser, mix};
use super::driver::{Outcome, drive};
use super::splits::{DataSplit, EXTENSION_ALPHA_FACTOR, Phase, PriorSplits, Turn};
use super::{DataTerm, Goal, Penalty, Plan, Solved, Solver, Tally};
use crate::gpu::{Gpu, Plane, Recording, named, shader};
use crate::lanes::{Batch, Lane, LaneTable, PartialSums};
use crate::operator::{Blur, Response};
use crate::raster::QUAD;
use crate::{Psf, Result};

/// Even, so that every step leaves the splits' states on the same side.
const ITERATIONS_PER_STEP: usize = 4;
const MAX_ITERATIONS: usize = 1200;
/// A trial that has not settled after the most has an α that is far from the answer.
const TRIAL_ITERATIONS: [usize; 2] = [48, 400];
/// Within those limits, its iterations times the pixels of its padding stay below this. The padding
/// for a wide PSF settles slowly, and dwarfs a small frame.
const TRIAL_PADDING_WORK: usize = 8 << 20;
/// From so many pixels on, a frame's interior matters more than its border.
const LARGE_FRAME: usize = 300 * 300;

/// The largest accepted squared residual, as a share of the objective. It leaves an RMS error of
/// about 1 % of the contrast.
const TOLERANCE: f64 = 2e-4;
const TRIAL_TOLERANCE: f64 = 1.5e-3;
/// Before a denoiser TV may stop early, because that starts with an exact step towards the data.
const PILOT_TOLERANCE: f64 = 2.5e-3;

pub(super) struct Admm<'a> {
    batch: &'a Batch<'a>,
    blur: Blur,
    x_step: Response,
    data: DataSplit,
    splits: PriorSplits,
    plan: &'a Plan<'a>,
}

impl Plan<'_> {
    /// ADMM's weights for the data split and for the others, given normalised α, the channel's RMS
    /// contrast and the frame's pixels. They change only the speed.
    pub fn split_weights(&self, alpha: f64, contrast: f64, pixels: usize) -> [f64; 2] {
        if self.penalty.prior.is_sparse() && self.is_denoising() {
            // With an orthonormal basis, equal weights nearly solve it in one iteration.
            return [1.0; 2];
        }
        let prior = match self.penalty.prior {
            prior if prior.is_filter() => EXTENSION_ALPHA_FACTOR * alpha,
            prior if prior.is_linear() => alpha,
            prior if prior.is_tv() => 2.0 * alpha / contrast,
            _ => alpha / contrast,
        };
        // Without blur, the data split's weight only slows the filling of holes, so it falls with α.
        // With blur, a larger weight settles the interior sooner and the border later.
        let factor = if self.needs_only_fit() || pixels >= LARGE_FRAME { 0.8 } else { 0.4 };
        let data = if self.operator.psf.is_some() { factor * prior.sqrt() } else { prior };
        [if self.has_all_data() { 1.0 } else { data.min(1.0) }, prior]
    }

    /// Of the iterations, a filter takes only Ax beyond the borders.
    fn needs_only_fit(&self) -> bool {
        let extends = self.ends_in_filter()
            && self.operator.psf.is_some()
            && self.data != DataTerm::WithHoles;
        self.goal == Goal::Statistics || extends
    }
}

impl<'a> Admm<'a> {
    pub fn planes(gpu: &Gpu, penalty: &Penalty, lanes: &[Lane]) -> Option<usize> {
        Some(Blur::planes(gpu, lanes)? + DataSplit::PLANES + PriorSplits::planes(penalty))
    }

    fn new(batch: &'a Batch<'a>, plan: &'a Plan, work: &mut Recording) -> Result<Self> {
        let [gradient, wavelets, pixels] = PriorSplits::needed(&plan.penalty).map(f32::from);
        let x_step = Response::with_gains(
            shader!("shared/admm_response"),
            vec![named("gradient_splits", gradient), named("identity_splits", wavelets + pixels)],
        );
        let psf = plan.operator.psf.cloned().unwrap_or_else(Psf::identity);
        Ok(Self {
            batch,
            blur: Blur::new(batch, &[psf], &x_step, work)?,
            x_step,
            data: DataSplit::new(batch)?,
            splits: PriorSplits::new(batch, plan, work)?,
            plan,
        })
    }

    pub fn solve(
        batch: &'a Batch<'a>,
        plan: &'a Plan,
        mut work: Recording<'a>,
        report: impl Fn(f64),
    ) -> Result<Solved> {
        let mut admm = Self::new(batch, plan, &mut work)?;
        admm.data.hand_over(batch, &admm.blur, &mut work, Phase::Start)?;

        let mut outcomes = Vec::new();
        if !(plan.ends_in_filter() && plan.has_all_data()) {
            outcomes = drive(batch, &mut admm, work, report)?;
            work = batch.gpu.record();
            if plan.ends_in_filter() || plan.penalty.denoiser.is_some() {
                admm.data.hand_over(batch, &admm.blur, &mut work, Phase::Complete)?;
            }
        }
        let tally = |outcome: &Outcome| Tally {
            penalty: plan.penalty.prior.is_sparse().then_some(outcome.penalty.into()),
            df: outcome.df.into(),
        };
        let mut tallies = outcomes.iter().map(tally).collect();
        if let Some(filter) = plan.penalty.prior.filter_number().filter(|_| plan.ends_in_filter()) {
            tallies = admm.filter(work, filter)?;
        } else if let Some(denoiser) = plan.penalty.denoiser {
            admm.refine(work, denoiser)?;
        }
        let [x, fit] = admm.blur.output;
        Ok(Solved {
            solution: admm.splits.pixels().cloned().unwrap_or(x),
            fit,
            tallies,
            estimates: None,
            converged: !outcomes.iter().any(Outcome::goes_on),
        })
    }

    /// TV leaves detail in the residual. A step back towards the data returns it, with noise of a
    /// known spectrum, which the denoiser removes.
    fn refine(&mut self, mut recording: Recording, denoiser: Denoiser) -> Result<()> {
        let (batch, work) = (self.batch, &mut recording);
        let ridge = |only_blurs: bool| {
            Response::with_gains(
                shader!("shared/ridge_response"),
                vec![
                    named("only_blurs", u32::from(only_blurs)),
                    named("ridge_share", Denoiser::RIDGE_SHARE as f32),
                ],
            )
        };
        let copy = |work: &mut Recording, plane: &Plane| mix::towards(batch, work, [plane; 2], 1.0);
        let tv = copy(work, &self.blur.output[0])?;
        let mut data = self.blur.input[0].clone();
        if self.plan.operator.psf.is_some() {
            self.blur.input[1] = copy(work, &tv)?;
            self.blur.solve(work, &batch.table, &ridge(false));
            data = self.blur.output[0].clone();
        }
        let refined = denoiser.refine(batch, work, &data, tv)?;
        self.blur.input = [work.zero_plane(batch.plane_size())?, refined];
        self.blur.solve(work, &batch.table, &ridge(true));
        recording.submit()
    }

    fn filter(&self, mut work: Recording, number: u32) -> Result<Vec<Tally>> {
        let response = Response::with_gains(
            shader!("shared/filter_response"),
            vec![named("filter_number", number), named("repeats", self.plan.penalty.repeats)],
        );
        self.blur.solve(&mut work, &self.batch.table, &response);
        // The operator is the same at every pixel, so each has an equal share of the trace.
        let tally = |([trace], lane): ([f64; 1], &Lane)| Tally {
            penalty: None,
            df: trace * lane.region.core.pixels() as f64 / lane.domain_pixels() as f64,
        };
        Ok(self
            .blur
            .traces
            .read(work)?
            .wait()?
            .into_iter()
            .zip(self.batch.lanes)
            .map(tally)
            .collect())
    }
}

impl Solver for Admm<'_> {
    fn max_steps(&self) -> usize {
        let ([texels, rows], [across, down]) =
            (self.batch.lanes[0].domain, self.plan.operator.reach());
        let inner = (QUAD * texels).saturating_sub(2 * across) * rows.saturating_sub(2 * down);
        let affordable = TRIAL_PADDING_WORK / (QUAD * texels * rows - inner).max(1);
        let iterations = match self.plan.goal {
            Goal::Statistics => affordable.clamp(TRIAL_ITERATIONS[0], TRIAL_ITERATIONS[1]),
            Goal::Solution => MAX_ITERATIONS,
        };
        iterations / ITERATIONS_PER_STEP
    }

    fn step(&mut self, work: &mut Recording, table: &LaneTable, sums: &PartialSums<4>) {
        let ([a, b], [x, fit]) = (&self.blur.input, &self.blur.output);
        let phase = if self.plan.has_all_data() { Phase::Complete } else { Phase::Iterate };
        for iteration in 0..ITERATIONS_PER_STEP {
            self.blur.solve(work, table, &self.x_step);
            let mut turn = Turn { work, table, sums, side: iteration % 2 };
            self.data.advance(&mut turn, [&self.batch.data, fit, a], phase);
            self.splits.advance(&mut turn, x, b);
        }
    }

    /// The error is the splits' residual, and its scale is the objective.
    fn tolerance(&self, lane: &Lane) -> f64 {
        let Plan { data, penalty, .. } = self.plan;
        let tolerance = match () {
            _ if self.plan.needs_only_fit() => TRIAL_TOLERANCE,
            // It is calibrated on TV without holes. Elsewhere the same residual leaves a larger error.
            _ if *data == DataTerm::WithHoles || !penalty.prior.is_tv() => TOLERANCE / 5.0,
            _ if penalty.denoiser.is_some() => PILOT_TOLERANCE,
            _ => TOLERANCE,
        };
        // Borders settle last, and a small image is mostly border.
        tolerance * (lane.domain_pixels() as f64 / 20_000.0).clamp(0.05, 1.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::tests::both_kinds;
    use crate::imaging::Channel;
    use crate::lanes::Region;
    use crate::operator::tests::noise_image;
    use crate::raster::Rect;
    use crate::solver::Operator;
    use crate::{Options, Prior};

    /// Each kernel reads or writes all that it binds once, but `fft_columns` does both to the spectrum.
    #[test]
    fn an_iteration_on_a_card_moves_less_than_half_the_bytes_of_one_with_passes() {
        let (image, psf) = (noise_image(1200, 1000, 1), Psf::square(3).unwrap());
        let region = Region::new(&image, Rect::whole(image.shape()), 0);
        let lanes = [Lane::new(&image, region, &Channel::PLAIN, 1.0)];
        let plan = Plan::new(
            DataTerm::WithGaps,
            Operator { psf: Some(&psf), is_periodic: false },
            Options::default().prior(Prior::Tv).penalty(),
        );
        let [passes, lines] = both_kinds().map(|gpu| {
            let (batch, mut loading) = Batch::load(&gpu, &lanes).unwrap();
            let (mut work, sums) = (gpu.record(), batch.table.strip_sums(&gpu).unwrap());
            Admm::new(&batch, &plan, &mut loading).unwrap().step(&mut work, &batch.table, &sums);
            let per_pixel = |(name, bytes)| {
                bytes as f64 / image.shape().pixels() as f64
                    + if name == "fft_columns" { 8.0 } else { 0.0 }
            };
            work.bound_bytes().into_iter().map(per_pixel).sum::<f64>() / ITERATIONS_PER_STEP as f64
        });
        assert!(
            (260.0..262.0).contains(&passes) && lines < 98.0,
            "{passes} and {lines} bytes a pixel"
        );
    }
}
