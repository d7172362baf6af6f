//! E2, after Li and Werner: how fast the error of a spectral filter falls with the noise.

use super::numbers::{Random, errors, mean, median};
use super::table::{Accept, Table};
use denoise_image::linear::{Matrix, Options, System};
use denoise_image::{APriori, Engine, Prior, Result, Rule, name_of};
use std::f64::consts::{PI, SQRT_2};

/// Each filter's slope of the median and of the mean, and its medians × 10⁸ by UPRE and the oracle.
const FILTERS: [(Prior, [f64; 4]); 5] = [
    (Prior::Cutoff, [0.76, 0.81, 7.6, 6.8]),
    (Prior::Tikhonov, [0.76, 0.77, 13.9, 7.2]),
    (Prior::IteratedTikhonov, [0.75, 0.77, 7.5, 6.5]),
    (Prior::Landweber, [0.76, 0.77, 6.5, 6.2]),
    (Prior::Showalter, [0.76, 0.77, 6.5, 6.2]),
];
/// Each rule's median × 10⁵, and whether it is expected to fail.
const RULES: [(Rule, f64, bool); 12] = [
    (Rule::Oracle, 1.25, false),
    (Rule::QuasiOptimality, 1.32, false),
    (Rule::Bic, 1.36, false),
    (Rule::APriori, 1.38, false),
    (Rule::Discrepancy, 1.5, false),
    (Rule::Edf, 2.0, false),
    (Rule::Upre, 2.5, false),
    (Rule::Gcv, 2.5, false),
    (Rule::Balancing, 3.2, false),
    (Rule::QuasiBalancing, 14.0, true),
    (Rule::LCurve, 210.0, true),
    (Rule::Chi2, 2300.0, true),
];

/// Twice integrating a hat function, in its singular vectors.
struct Draws {
    system: System,
    truth: Matrix,
    data: Matrix,
    sigma: f64,
}

impl Draws {
    fn new(length: usize, count: usize, sigma: f64) -> Result<Self> {
        let frequency = |index: usize| (index + 1) as f64 * PI;
        let value = |index: usize| frequency(index).powi(-2);
        let truth = Matrix::from_fn(count, length, |_, k| {
            2.0 * SQRT_2 * (frequency(k) / 2.0).sin() * value(k)
        });
        let exact = Matrix::from_fn(count, length, |_, k| value(k) * truth.row(0)[k]);
        let data = Random::new(sigma.to_bits()).add_noise(&exact, sigma);
        Ok(Self { system: System::diagonal((0..length).map(value).collect())?, truth, data, sigma })
    }

    fn squared_errors(
        &self,
        engine: &Engine,
        prior: Prior,
        rule: Rule,
        least_alpha: f64,
    ) -> Result<Vec<f64>> {
        let options =
            Options::default().prior(prior).rule(rule).sigma(self.sigma).reference(&self.truth);
        let options = options
            .alpha_range([least_alpha, 1e-2])
            .a_priori(APriori { smoothness: 3.0, ..APriori::default() });
        let solutions = self.system.solve(engine, &self.data, &options)?;
        Ok(errors(&solutions, &self.truth).iter().map(|error| error * error).collect())
    }
}

/// Of the least-squares line through the logarithms.
fn slope(points: &[(f64, f64)]) -> f64 {
    let (x, y): (Vec<_>, Vec<_>) = points.iter().map(|point| (point.0.ln(), point.1.ln())).unzip();
    let moment =
        |other: &[f64]| x.iter().zip(other).map(|(at, other)| (at - mean(&x)) * other).sum::<f64>();
    moment(&y) / moment(&x)
}

pub fn filters(engine: &Engine, draws: usize) -> Result<Table> {
    let mut table = Table::default();
    let levels = [1e-7, 1e-8, 1e-9, 1e-10].map(|sigma| Draws::new(1024, draws, sigma));
    let levels = levels.into_iter().collect::<Result<Vec<_>>>()?;
    for (prior, expected) in FILTERS {
        let (mut medians, mut means, filter) = (Vec::new(), Vec::new(), name_of(prior));
        for level in &levels {
            let errors = level.squared_errors(engine, prior, Rule::Upre, 1e-14)?;
            medians.push((level.sigma, median(&errors)));
            means.push((level.sigma, mean(&errors)));
        }
        let oracle = median(&levels[2].squared_errors(engine, prior, Rule::Oracle, 1e-14)?);
        table.add(
            format!("{filter}: slope of the median"),
            slope(&medians),
            expected[0],
            Accept::Between(0.71, 0.79),
        );
        table.add(format!("{filter}: slope of the mean"), slope(&means), expected[1], Accept::Any);
        table.add(
            format!("{filter}: median × 10⁸, upre"),
            1e8 * medians[2].1,
            expected[2],
            Accept::Share(0.1),
        );
        table.add(
            format!("{filter}: median × 10⁸, oracle"),
            1e8 * oracle,
            expected[3],
            Accept::Share(0.1),
        );
        table.curves.push((filter, medians));
    }
    Ok(table)
}

pub fn rules(engine: &Engine, draws: usize) -> Result<Table> {
    let (mut table, level) = (Table::default(), Draws::new(256, draws, 1e-6)?);
    let oracle = level.squared_errors(engine, Prior::Tikhonov, Rule::Oracle, 1e-12)?;
    for (rule, expected, fails) in RULES.into_iter().chain([(Rule::GuardedGcv, f64::NAN, false)]) {
        // Over a third of EDF's draws are wild, so its median needs many.
        let more =
            (rule == Rule::Edf && draws < 5000).then(|| Draws::new(256, 5000, 1e-6)).transpose()?;
        let mut errors =
            more.as_ref().unwrap_or(&level).squared_errors(engine, Prior::Tikhonov, rule, 1e-12)?;
        let accept = match rule {
            Rule::GuardedGcv => Accept::Any,
            _ if fails => Accept::AtLeast(5.0),
            _ => Accept::Share(0.1),
        };
        table.add(
            format!("{}: median × 10⁵", name_of(rule)),
            1e5 * median(&errors),
            expected,
            accept,
        );
        let is_wild =
            errors.iter().zip(&oracle).map(|(error, oracle)| f64::from(*error > 10.0 * oracle));
        let expected = match rule {
            Rule::Edf => Some(38.0),
            Rule::Discrepancy => Some(10.0),
            Rule::Upre | Rule::Bic | Rule::GuardedGcv => Some(f64::NAN),
            _ => None,
        };
        if let Some(expected) = expected {
            let share = 100.0 * mean(&is_wild.collect::<Vec<_>>());
            table.add(
                format!("{}: % of draws over 10 × the oracle", name_of(rule)),
                share,
                expected,
                Accept::Any,
            );
        }
        if matches!(
            rule,
            Rule::Oracle | Rule::Bic | Rule::Upre | Rule::Edf | Rule::LCurve | Rule::Chi2
        ) {
            errors.sort_by(f64::total_cmp);
            (1..50).for_each(|step| {
                table.plot(&name_of(rule), (2.0 * step as f64, errors[step * errors.len() / 50]))
            });
        }
    }
    Ok(table)
}
