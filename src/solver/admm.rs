//! Problems with a blur, holes, a bound or a quadratic prior: over-relaxed ADMM on a periodic domain,
//! with the x-step in the Fourier basis. Padding and holes are pixels without data.
//!
//! A spectral filter needs data everywhere, so ADMM first completes them with a smooth solution.

use super::driver::drive;
use super::patches::{self, Patches};
use super::splits::{DataSplit, EXTENSION_ALPHA_FACTOR, Phase, PriorSplits, Turn};
use super::{Problem, Solved, Solver, Tally};
use crate::gpu::{Kernel, Recording, shader};
use crate::lanes::{Batch, LaneTable};
use crate::operator::Blur;
use crate::{Psf, Result};

/// Even, so that every step leaves the splits' states on the same side.
const ITERATIONS_PER_STEP: usize = 4;
const MAX_ITERATIONS: usize = 1200;

/// The largest accepted squared residual, as a share of the objective. It leaves an RMS error of
/// about 1 % of the contrast.
const TOLERANCE: f64 = 2e-4;
const TRIAL_TOLERANCE: f64 = 1.5e-3;
/// The patch filters start with an exact step towards the data, which makes up for the rest.
const PILOT_TOLERANCE: f64 = 2.5e-3;

pub(super) struct Admm<'a> {
    batch: &'a Batch<'a>,
    blur: Blur,
    x_step: Kernel,
    data: DataSplit,
    splits: PriorSplits,
    tallies: Vec<Tally>,
    problem: &'a Problem<'a>,
}

impl Problem<'_> {
    /// ADMM's weights for the data split and for the others, given normalised α and the channel's
    /// RMS contrast. They change only the speed.
    pub fn split_weights(&self, alpha: f64, contrast: f64) -> [f64; 2] {
        if self.prior.is_sparse() && self.is_denoising() {
            // With an orthonormal basis, equal weights all but solve it in one iteration.
            return [1.0; 2];
        }
        let prior = match self.prior {
            prior if prior.is_filter() => EXTENSION_ALPHA_FACTOR * alpha,
            prior if prior.is_linear() => alpha,
            prior if prior.is_tv() => 2.0 * alpha / contrast,
            _ => alpha / contrast,
        };
        // Without blur, the data split's weight is the inertia of the holes, so it falls with α.
        // With it, a larger weight settles the interior sooner and the border later.
        let factor = if self.is_trial { 0.8 } else { 0.4 };
        let data = if self.psf.is_some() { factor * prior.sqrt() } else { prior };
        [if self.has_all_data() { 1.0 } else { data.min(1.0) }, prior]
    }
}

impl<'a> Admm<'a> {
    pub fn planes(problem: &Problem) -> usize {
        Blur::PLANES + DataSplit::PLANES + PriorSplits::planes(problem)
    }

    pub fn solve(
        batch: &'a Batch<'a>,
        problem: &'a Problem,
        mut work: Recording<'a>,
        report: impl Fn(f64),
    ) -> Result<Solved> {
        let [has_gradient, has_wavelets, has_pixels] = PriorSplits::needed(problem);
        let mut admm = Self {
            batch,
            blur: Blur::new(batch, problem.psf.unwrap_or(&Psf::identity()), &mut work)?,
            x_step: Blur::kernel(batch.strips, shader!("shared/admm_response"))
                .constant("HAS_GRADIENT_SPLIT", has_gradient)
                .constant("IDENTITY_SPLITS", u8::from(has_wavelets) + u8::from(has_pixels)),
            data: DataSplit::new(batch)?,
            splits: PriorSplits::new(batch, problem)?,
            tallies: vec![Tally::default(); batch.lanes.len()],
            problem,
        };
        admm.hand_over_data(&mut work, Phase::Start)?;

        let mut converged = true;
        if !(problem.ends_in_filter() && problem.has_all_data()) {
            converged = drive(batch, &mut admm, work, report)?;
            work = batch.gpu.record();
            if problem.ends_in_filter() || problem.patches.is_some() {
                admm.hand_over_data(&mut work, Phase::Complete)?;
            }
        }
        if let Some(filter) = problem.prior.filter_number().filter(|_| problem.ends_in_filter()) {
            admm.filter(work, [filter, problem.repeats])?;
        } else if let Some(patches) = problem.patches {
            admm.refine(work, patches)?;
        }
        let [x, fit] = admm.blur.output;
        Ok(Solved {
            solution: admm.splits.pixels().cloned().unwrap_or(x),
            fit,
            tallies: admm.tallies,
            estimates: None,
            converged,
        })
    }

    /// Runs the data split alone on every lane. It leaves its state on side 0.
    fn hand_over_data(&self, work: &mut Recording, phase: Phase) -> Result<()> {
        let table = &self.batch.table;
        let mut turn = Turn { work, table, sums: &table.strip_sums(self.batch.gpu)?, side: 1 };
        self.data.advance(
            &mut turn,
            [&self.batch.data, &self.blur.output[1], &self.blur.input[0]],
            phase,
        );
        Ok(())
    }

    /// TV leaves detail in the residual. A step back towards the data returns it, with noise of a
    /// known spectrum, which the patch filters remove.
    fn refine(&mut self, mut recording: Recording, patches: Patches) -> Result<()> {
        let (batch, work) = (self.batch, &mut recording);
        let kernel = Blur::kernel(batch.strips, shader!("shared/ridge_response"));
        let unused_traces = batch.table.strip_sums(batch.gpu)?;
        let tv = patches::copy(batch, work, &self.blur.output[0])?;
        let mut data = self.blur.input[0].clone();
        if self.problem.psf.is_some() {
            self.blur.input[1] = patches::copy(batch, work, &tv)?;
            self.blur.solve(work, &batch.table, &kernel, &[0], &unused_traces);
            data = self.blur.output[0].clone();
        }
        self.blur.input = [batch.new_plane()?, patches.refine(batch, work, &data, &tv)?];
        self.blur.solve(work, &batch.table, &kernel, &[1], &unused_traces);
        recording.submit();
        Ok(())
    }

    fn filter(&mut self, mut work: Recording, arguments: [u32; 2]) -> Result<()> {
        let Batch { gpu, strips, table, lanes, .. } = self.batch;
        let traces = table.strip_sums(gpu)?;
        let kernel = Blur::kernel(*strips, shader!("shared/filter_response"));
        self.blur.solve(&mut work, table, &kernel, &arguments, &traces);
        for ((tally, lane), [trace]) in
            self.tallies.iter_mut().zip(*lanes).zip(table.reduce(work, &traces)?)
        {
            // The operator is the same at every pixel, so each has an equal share of the trace.
            tally.df = trace * lane.region.core.pixels() as f64 / lane.domain_pixels() as f64;
        }
        Ok(())
    }
}

impl Solver for Admm<'_> {
    fn max_steps(&self) -> usize {
        MAX_ITERATIONS / ITERATIONS_PER_STEP
    }

    fn step(
        &mut self,
        mut work: Recording,
        table: &LaneTable,
        indices: &[usize],
    ) -> Result<Vec<f64>> {
        let gpu = self.batch.gpu;
        let (sums, unused_traces) = (table.strip_sums(gpu)?, table.strip_sums(gpu)?);
        let ([a, b], [x, fit]) = (&self.blur.input, &self.blur.output);
        let phase = if self.problem.has_all_data() { Phase::Complete } else { Phase::Iterate };
        for iteration in 0..ITERATIONS_PER_STEP {
            self.blur.solve(&mut work, table, &self.x_step, &[], &unused_traces);
            let mut turn = Turn { work: &mut work, table, sums: &sums, side: iteration % 2 };
            self.data.advance(&mut turn, [&self.batch.data, fit, a], phase);
            self.splits.advance(&mut turn, x, b);
        }
        let tolerance = if self.problem.is_trial {
            TRIAL_TOLERANCE
        } else if self.problem.patches.is_some() && !self.problem.fills_holes {
            PILOT_TOLERANCE
        } else if self.problem.prior.is_tv() && !self.problem.fills_holes {
            TOLERANCE
        } else {
            // TV on whole data is the calibrated case. The others hide more error behind a residual.
            TOLERANCE / 5.0
        };
        let distance = |([residual, objective, penalty, support], &index): ([f64; 4], &usize)| {
            self.tallies[index] =
                Tally { penalty: self.problem.prior.is_sparse().then_some(penalty), df: support };
            // Borders settle last, and a small image is mostly border.
            let size = (self.batch.lanes[index].domain_pixels() as f64 / 20_000.0).clamp(0.05, 1.0);
            (residual / (tolerance * size * objective).max(f64::MIN_POSITIVE)).sqrt()
        };
        Ok(table.reduce(work, &sums)?.into_iter().zip(indices).map(distance).collect())
    }
}
