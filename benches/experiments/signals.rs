//! E3, after Boyd and Vandenberghe: quadratic smoothing and TV on two signals.

use super::numbers::{Random, errors, mean, median};
use super::table::{Accept, Table};
use denoise_image::linear::{Matrix, Options, Strength, System};
use denoise_image::{Engine, Prior, Result, Rule, name_of};
use std::f64::consts::TAU;

const DRAWS: usize = 20;
const UNSTATED: f64 = f64::NAN;

/// The prior and the strength, with the expected error and α.
type Case = (Prior, Strength, f64, f64);

const SMOOTH: [Case; 4] = [
    (Prior::Smooth, Strength::Residual(8.0), 7.35, 8700.0),
    (Prior::Smooth, Strength::Residual(3.0), 0.60, 58.0),
    (Prior::Smooth, Strength::Residual(1.0), 2.37, 0.22),
    (Prior::Smooth, Strength::Rule(Rule::Oracle), 0.52, UNSTATED),
];
const JUMPS: [Case; 14] = [
    (Prior::Smooth, Strength::Residual(10.0), 9.02, UNSTATED),
    (Prior::Smooth, Strength::Residual(7.0), 5.60, UNSTATED),
    (Prior::Smooth, Strength::Residual(4.0), 2.74, UNSTATED),
    (Prior::Smooth, Strength::Rule(Rule::Oracle), 2.69, UNSTATED),
    (Prior::Tv, Strength::Penalty(5.0), 7.16, 25.0),
    (Prior::Tv, Strength::Penalty(8.0), 0.89, 0.37),
    (Prior::Tv, Strength::Penalty(10.0), 1.09, 0.22),
    (Prior::Tv, Strength::Rule(Rule::Oracle), 0.87, 0.46),
    (Prior::Tv, Strength::Rule(Rule::Upre), 0.89, 0.54),
    (Prior::Tv, Strength::Rule(Rule::Gcv), 0.89, 0.47),
    (Prior::Tv, Strength::Rule(Rule::Bic), 1.04, 1.3),
    (Prior::Tv, Strength::Rule(Rule::Edf), 1.07, 1.4),
    (Prior::Tv, Strength::Rule(Rule::Discrepancy), 1.37, 2.6),
    (Prior::Tv, Strength::Rule(Rule::Chi2), 1.38, 0.15),
];

pub fn run(engine: &Engine) -> Result<Table> {
    let wave = |i: usize, length: f64| 0.5 * (TAU * i as f64 / length).sin();
    let smooth = Matrix::from_fn(DRAWS, 4000, |_, i| wave(i, 4000.0) * (0.01 * i as f64).sin());
    let jumps = Matrix::from_fn(DRAWS, 2000, |_, i| [1.0, -1.0][i / 500 % 2] + wave(i, 2000.0));
    let mut table = Table::default();
    for (signal, truth, sigma, cases) in
        [("smooth", smooth, 0.05, &SMOOTH[..]), ("jumps", jumps, 0.1, &JUMPS)]
    {
        let (system, data) =
            (System::identity(truth.columns()), Random::new(3).add_noise(&truth, sigma));
        for (prior, strength, error, alpha) in cases {
            let options = Options::default().prior(*prior).strength(strength.clone()).sigma(sigma);
            let solutions = system.solve(engine, &data, &options.reference(&truth))?;
            let how = match strength {
                Strength::Residual(target) => format!("{} to ‖r‖ = {target}", name_of(*prior)),
                Strength::Penalty(target) => format!("{} to J = {target}", name_of(*prior)),
                _ => format!(
                    "{} by {}",
                    name_of(*prior),
                    solutions[0].rule.map(name_of).unwrap_or_default()
                ),
            };
            table.add(
                format!("{signal}, {how}: error"),
                mean(&errors(&solutions, &truth)),
                *error,
                Accept::Share(0.1),
            );
            if !alpha.is_nan() {
                let alphas: Vec<_> = solutions.iter().map(|solution| solution.alpha).collect();
                table.add(format!("{signal}, {how}: α"), median(&alphas), *alpha, Accept::Any);
            }
            if ["smooth to ‖r‖ = 7", "tv to J = 5", "tv by upre"].contains(&&*how) {
                (0..2000).step_by(4).for_each(|i| table.plot(&how, (i as f64, solutions[0].x[i])));
            }
        }
    }
    Ok(table)
}
