//! Least squares and dual least squares, which the number of pairs regularises.

use super::{Method, Operator, Reconstruction};
use crate::linear::dense::adjoint_product;
use crate::linear::{Matrix, Options, Solution, Strength, Warning};
use crate::select::Statistics;
use crate::{Error, Prior, Result, Rule};
use nalgebra::DMatrix;

impl Operator {
    pub(super) fn project(
        &self,
        data: &Matrix,
        options: &Options,
        how: Reconstruction,
    ) -> Result<Vec<Solution>> {
        let rule = self.rule(options, how)?;
        let mut left = data.transposed.clone();
        let coefficients = self.of_data.remove_from(&mut left);
        let reconstruct = |pairs: &[usize]| -> Result<DMatrix<f64>> {
            if how.method != Some(Method::Dual) {
                return Ok(self.of_data.combine(
                    &self.of_data.mirrored,
                    coefficients.clone(),
                    pairs,
                ));
            }
            let basis = self.of_adjoints.as_ref().ok_or_else(|| {
                invalid("the dual method needs a model that was learned with adjoints")
            })?;
            Ok(basis.combine(
                &basis.orthonormal,
                adjoint_product(&basis.mirrored, &data.transposed),
                pairs,
            ))
        };

        let (mut solutions, mut by_gcv) = (Vec::new(), Vec::new());
        for (coefficients, left) in coefficients.column_iter().zip(left.column_iter()) {
            let table = self.table(coefficients.as_slice(), left.norm_squared());
            let sigma = options.sigma.or_else(|| self.sigma_from(left.norm_squared()));
            let row = match rule {
                Some(Rule::Gcv) => best_row(Rule::Gcv, &table, 0.0),
                Some(rule) => best_row(
                    rule,
                    &table,
                    sigma
                        .ok_or_else(|| invalid("with as many pairs as data, this rule needs σ"))?,
                ),
                None => Some(how.pairs.map_or(0, |pairs| {
                    self.of_data.sources.iter().filter(|&&source| source >= pairs).count()
                })),
            };
            by_gcv.push(self.pairs_at(best_row(Rule::Gcv, &table, 0.0).unwrap_or(0)));
            solutions.push(Solution {
                x: Vec::new(),
                prior: None,
                rule,
                alpha: 0.0,
                pairs: how.pairs.or(Some(self.pairs_at(row.unwrap_or(0)))),
                sigma,
                residual: table[row.unwrap_or(0)].residual,
                penalty: 0.0,
                curve: Vec::new(),
                warnings: row.is_none().then_some(Warning::NoRoot).into_iter().collect(),
            });
        }
        let x = reconstruct(
            &solutions.iter().filter_map(|solution| solution.pairs).collect::<Vec<_>>(),
        )?;
        let cautious =
            (rule.is_none() && how.pairs.is_none()).then(|| reconstruct(&by_gcv)).transpose()?;
        for (index, (solution, x)) in solutions.iter_mut().zip(x.column_iter()).enumerate() {
            solution.x = x.as_slice().into();
            let is_wild = |cautious: &DMatrix<f64>| x.norm() > 2.0 * cautious.column(index).norm();
            solution
                .warnings
                .extend(cautious.as_ref().is_some_and(is_wild).then_some(Warning::TooManyPairs));
        }
        Ok(solutions)
    }

    /// `None` if the number of pairs is fixed.
    fn rule(&self, options: &Options, how: Reconstruction) -> Result<Option<Rule>> {
        use Rule::*;
        options.check()?;
        if how.pairs.is_some_and(|pairs| !(1..=self.pairs).contains(&pairs)) {
            return Err(invalid(&format!(
                "the number of pairs must be from 1 to the model's {}",
                self.pairs
            )));
        }
        match options.strength {
            _ if options.prior != Prior::Auto => {
                Err(invalid("a projection has no prior; use the variational method"))
            }
            Strength::Auto if how.pairs.is_some() => Ok(None),
            Strength::Auto if options.sigma.is_some() => Ok(Some(Discrepancy)),
            Strength::Auto => Ok(None),
            Strength::Rule(_) if how.pairs.is_some() => {
                Err(invalid("give the number of pairs or a rule, not both"))
            }
            Strength::Rule(rule @ (Discrepancy | Edf | Upre | Bic | Gcv)) => Ok(Some(rule)),
            _ => Err(invalid(
                "a projection has no α; its pairs can be chosen by discrepancy, edf, upre, bic or gcv",
            )),
        }
    }

    /// Row i leaves out the last i vectors of the basis, so regularisation rises as it does with α.
    fn table(&self, coefficients: &[f64], rest: f64) -> Vec<Statistics> {
        let pixels = self.of_data.orthonormal.nrows() as f64;
        let mut residual = rest;
        let row = |used: usize| {
            residual += coefficients.get(used).map_or(0.0, |dropped| dropped * dropped);
            Statistics { pixels, residual, df: used as f64, ..Statistics::default() }
        };
        (1..=coefficients.len()).rev().map(row).collect()
    }

    /// The most pairs that give a row of the table.
    fn pairs_at(&self, row: usize) -> usize {
        self.of_data.sources.get(self.of_data.len() - row).copied().unwrap_or(self.pairs)
    }
}

fn best_row(rule: Rule, table: &[Statistics], sigma: f64) -> Option<usize> {
    let scores = rule.scores(table, sigma);
    if rule.is_equation() {
        return scores.iter().rposition(|&score| score <= 0.0);
    }
    // GCV is not defined for an exact fit.
    let rows =
        (0..table.len()).filter(|&row| rule != Rule::Gcv || table[row].df < table[row].pixels);
    Some(rows.min_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap_or(0))
}

fn invalid(cause: &str) -> Error {
    Error::InvalidOption(cause.into())
}
