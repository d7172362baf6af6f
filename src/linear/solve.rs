//! The way of many vectors through a system: noise, rule, α, and the final solve.

use super::choose::Choice;
use super::measure::{Row, Task};
use super::methods::{Needs, method};
use super::{Loss, Matrix, Options, Solution, Strength, System, Warning};
use crate::imaging::wavelet;
use crate::select::Scales;
use crate::{Engine, Error, Prior, Result, Rule};
use nalgebra::{DVector, DVectorView};
use rayon::prelude::*;

/// Vectors are solved in batches of about this many values, each at many α.
const BATCH_VALUES: usize = 1 << 16;

impl System {
    /// Solves for each row of `data`, each with its own σ and α.
    ///
    /// # Errors
    /// If the options are out of range, the shapes do not fit, or the device fails.
    pub fn solve(
        &self,
        engine: &Engine,
        data: &Matrix,
        options: &Options,
    ) -> Result<Vec<Solution>> {
        self.check(data, options)?;
        if options.prior != Prior::Auto || options.strength != Strength::Auto {
            return self.solve_with(engine, data, options, options.named_prior());
        }
        let others: &[Prior] = match self {
            _ if self.is_identity() => &[Prior::Smooth, Prior::L1],
            _ if self.is_first_order() => &[],
            _ if self.matrix().is_none() => {
                return self.solve_with(engine, data, options, Prior::Tikhonov);
            }
            _ => &[Prior::Smooth, Prior::L1, Prior::Tikhonov],
        };
        // The rule's scores estimate the same risk under every prior.
        let risk = |solution: &Solution| {
            solution.curve.iter().map(|point| point.score).fold(f64::MAX, f64::min)
        };
        let mut best = self.solve_with(engine, data, options, Prior::Tv)?;
        for &prior in others {
            let rivals = best.iter_mut().zip(self.solve_with(engine, data, options, prior)?);
            rivals
                .filter(|(best, rival)| risk(rival) < risk(best))
                .for_each(|(best, rival)| *best = rival);
        }
        Ok(best)
    }

    fn check(&self, data: &Matrix, options: &Options) -> Result<()> {
        options.check()?;
        let (count, equations, unknowns) = (data.rows(), self.equations(), self.unknowns());
        if data.columns() != equations {
            let length = data.columns();
            return Err(Error::InvalidImage(format!(
                "the data have {length} values, but the matrix has {equations} rows and {unknowns} columns"
            )));
        }
        data.check()?;
        options
            .reference
            .map_or(Ok(()), |reference| reference.check_shape("the reference", count, unknowns))?;
        options.proxy.map_or(Ok(()), |proxy| proxy.check_shape("the proxy", count, equations))?;
        match &options.strength {
            Strength::Fixed(alphas) if alphas.len() != 1 && alphas.len() != count => {
                Err(Error::InvalidOption(format!(
                    "{} values of alpha were given for {count} vector(s)",
                    alphas.len()
                )))
            }
            Strength::Rule(Rule::Ngcv) if !self.is_identity() && equations <= unknowns => {
                Err(Error::InvalidOption(
                    "the ngcv rule needs a matrix with more rows than columns".into(),
                ))
            }
            _ => Ok(()),
        }
    }

    fn solve_with(
        &self,
        engine: &Engine,
        data: &Matrix,
        options: &Options,
        prior: Prior,
    ) -> Result<Vec<Solution>> {
        let method = method(&engine.gpu, self, &options.shared().prior(prior).penalty())?;
        let rule = match options.strength {
            Strength::Rule(rule) => rule,
            Strength::Auto if self.is_identity() => Rule::Upre,
            Strength::Auto if options.sigma.is_none() => Rule::GuardedGcv,
            Strength::Auto if self.is_well_conditioned() => Rule::Upre,
            Strength::Auto => Rule::Bic,
            _ => Rule::Discrepancy,
        };
        let loss = match options.loss {
            Some(loss) => loss,
            None if rule != Rule::Subspace => Loss::Empirical,
            None if !self.is_well_conditioned() => Loss::Modified,
            None if self.decomposition()?.rank() == self.unknowns() => Loss::Empirical,
            None => Loss::Projected,
        };
        let task = Task { system: self, method: &*method, prior, rule, loss, options };
        let indices: Vec<usize> = (0..data.rows()).collect();
        let batch = (BATCH_VALUES / self.equations().max(self.unknowns())).clamp(1, 256);
        let mut solutions = Vec::with_capacity(indices.len());
        for indices in indices.chunks(batch) {
            solutions.extend(task.solve(data, indices)?);
        }
        Ok(solutions)
    }
}

impl Task<'_> {
    fn solve(&self, data: &Matrix, indices: &[usize]) -> Result<Vec<Solution>> {
        let rows = indices.iter().map(|&index| self.row(data, index));
        let (rows, grounds): (Vec<_>, Vec<_>) =
            rows.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let direct =
            rows.par_iter().zip(indices).map(|(row, &index)| self.without_grid(row, index));
        let direct = direct.collect::<Result<Vec<_>>>()?;
        let open: Vec<_> =
            rows.iter().zip(&direct).filter(|pair| pair.1.is_none()).map(|pair| pair.0).collect();
        let mut searched = self.choose(&open)?.into_iter();
        let choices: Vec<_> =
            direct.into_iter().filter_map(|choice| choice.or_else(|| searched.next())).collect();

        let requests: Vec<_> = rows
            .iter()
            .zip(&choices)
            .map(|(row, choice)| row.request(vec![choice.alpha]))
            .collect();
        let points =
            self.method.solve(&requests, Needs { x: true, df: false })?.into_iter().flatten();
        let has_rule = matches!(self.options.strength, Strength::Auto | Strength::Rule(_));
        let mut solutions = Vec::new();
        for (((row, is_grounded), choice), point) in
            rows.iter().zip(grounds).zip(choices).zip(points)
        {
            let guessed = (self.needs_sigma() && !is_grounded).then_some(Warning::SigmaGuessed);
            let unconverged = (!point.converged).then_some(Warning::NotConverged);
            solutions.push(Solution {
                x: point.x.data.into(),
                prior: Some(self.prior),
                rule: has_rule.then_some(self.rule),
                alpha: choice.alpha,
                pairs: None,
                sigma: (is_grounded || self.needs_sigma()).then_some(row.sigma),
                residual: point.residual,
                penalty: point.penalty,
                curve: choice.curve,
                warnings: [guessed, choice.warning, unconverged].into_iter().flatten().collect(),
            });
        }
        Ok(solutions)
    }

    /// With whether its σ has good grounds.
    fn row<'d>(&self, data: &'d Matrix, index: usize) -> Result<(Row<'d>, bool)> {
        let y = data.row(index);
        let (sigma, is_grounded) = match self.options.sigma {
            Some(sigma) => (sigma, true),
            // An estimate could cost a second decomposition.
            None if matches!(self.options.strength, Strength::Fixed(_))
                && !self.system.is_identity() =>
            {
                (0.0, false)
            }
            None => self.system.estimate_sigma(y),
        };
        let of_row = |matrix: &Matrix| DVector::from_column_slice(matrix.row(index));
        let target = match self.rule {
            Rule::Oracle => self.options.reference.map(of_row).unwrap_or_default(),
            Rule::Subspace => {
                let proxy = self
                    .options
                    .proxy
                    .map_or_else(|| wavelet::proxy(y, [1, y.len()], sigma).into(), of_row);
                match self.loss {
                    Loss::Modified => proxy,
                    _ => {
                        let decomposition = self.system.decomposition()?;
                        decomposition.invert(&decomposition.project(proxy.as_view()))
                    }
                }
            }
            _ => DVector::zeros(0),
        };
        Ok((Row { y: DVectorView::from_slice(y, y.len()), sigma, target }, is_grounded))
    }

    fn without_grid(&self, row: &Row, index: usize) -> Result<Option<Choice>> {
        let given = |alpha| Some(Choice { alpha, ..Choice::default() });
        Ok(match &self.options.strength {
            Strength::Fixed(alphas) => given(alphas[index % alphas.len()]),
            _ if self.needs_sigma()
                && self.system.is_identity()
                && row.sigma <= 1e-14 * row.y.amax() =>
            {
                Some(Choice { warning: Some(Warning::NoNoise), ..Choice::default() })
            }
            _ if self.rule == Rule::APriori => {
                let scales = Scales { sigma: row.sigma, contrast: 1.0, psf_error: 0.0 };
                given(self.options.a_priori.alpha(self.prior, scales))
            }
            _ if self.options.uses_line_search => self.line_search(row)?,
            _ => self.closed_form(row),
        })
    }
}
