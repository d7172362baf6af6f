//! E4, after Naumova: the subspace rule on vectors.

use super::numbers::{Random, apply, errors, mean, relative_errors, with_unit_norm};
use super::table::{Accept, Table};
use denoise_image::learn::{Examples, Subspace};
use denoise_image::linear::{Loss, Matrix, Options, Solution, System};
use denoise_image::{Engine, Prior, Result, Rule, name_of};

const RULES: [Rule; 7] = [
    Rule::Oracle,
    Rule::Subspace,
    Rule::Discrepancy,
    Rule::Balancing,
    Rule::Ngcv,
    Rule::Upre,
    Rule::Gcv,
];
/// Each σ with the relative error of each rule, and the mean t of the first two.
const ELASTIC_NET: [(f64, [f64; 7], [f64; 2]); 3] = [
    (0.1, [0.054, 0.055, 0.062, 0.061, 0.082, 0.056, 0.057], [0.87, 0.86]),
    (0.3, [0.164, 0.175, 0.190, 0.184, 0.203, 0.173, 0.173], [0.68, 0.62]),
    (0.5, [0.279, 0.315, 0.325, 0.314, 0.309, 0.294, 0.293], [0.57, 0.47]),
];

#[derive(Clone, Copy)]
struct Design {
    /// `None` for the identity.
    equations: Option<usize>,
    unknowns: usize,
    rank: usize,
    /// Each entry of x is z + this × sign(z), for a standard normal z.
    gap: f64,
    sigma: f64,
    samples: usize,
    tests: usize,
}

/// One matrix with its training samples, and new data.
struct Trial {
    system: System,
    truth: Matrix,
    data: Matrix,
    proxy: Matrix,
}

impl Trial {
    fn new(design: Design, seed: usize) -> Result<Self> {
        let Design { equations, unknowns, rank, gap, sigma, samples, tests } = design;
        let mut random = Random::new(seed as u64);
        let a = equations
            .map(|rows| with_unit_norm(&Matrix::from_fn(rows, unknowns, |_, _| random.normal())));
        let mut draw = |count: usize| {
            let entry = |z: f64| z + gap * z.signum();
            let truth = Matrix::from_fn(count, unknowns, |_, i| {
                if i < rank { entry(random.normal()) } else { 0.0 }
            });
            (
                random.add_noise(
                    &a.as_ref().map_or_else(|| truth.clone(), |a| apply(a, &truth)),
                    sigma,
                ),
                truth,
            )
        };
        let subspace = Subspace::learn(&Examples::from_rows(draw(samples).0), Some(rank), false)?;
        let (data, truth) = draw(tests);
        let system = a.map_or(Ok(System::identity(unknowns)), System::dense)?;
        Ok(Self { system, proxy: subspace.proxy(&data)?, truth, data })
    }

    /// A⁺Ax°. No α brings back the rest of x°, which would swamp the errors.
    fn visible_truth(&self, engine: &Engine) -> Result<Matrix> {
        let Some(a) = self.system.matrix() else { return Ok(self.truth.clone()) };
        let exact = Options::default().prior(Prior::Tikhonov).alpha(0.0);
        let solutions = self.system.solve(engine, &apply(a, &self.truth), &exact)?;
        Ok(Matrix::from_fn(self.truth.rows(), a.columns(), |row, i| solutions[row].x[i]))
    }

    fn solve<'a>(&'a self, engine: &Engine, options: Options<'a>) -> Result<Vec<Solution>> {
        self.system.solve(engine, &self.data, &options.reference(&self.truth).proxy(&self.proxy))
    }
}

fn mean_distance(a: &[f64], b: &[f64]) -> f64 {
    mean(&a.iter().zip(b).map(|(a, b)| (a - b).abs()).collect::<Vec<_>>())
}

fn correlation(a: &[f64], b: &[f64]) -> f64 {
    let moment = |a: &[f64], b: &[f64]| {
        mean(&a.iter().zip(b).map(|(a, b)| a * b).collect::<Vec<_>>()) - mean(a) * mean(b)
    };
    moment(a, b) / (moment(a, a) * moment(b, b)).sqrt()
}

/// `large_sets` is the number of trials with 1,000 samples.
pub fn tikhonov(engine: &Engine, matrices: usize, large_sets: usize) -> Result<Table> {
    let wide = Design {
        equations: Some(60),
        unknowns: 1000,
        rank: 5,
        gap: 0.0,
        sigma: 0.06,
        samples: 50,
        tests: 200,
    };
    let plain = Design { equations: None, ..wide };
    let mut table = Table::default();
    for (design, trials, expected) in [
        (wide, matrices, 0.062),
        (plain, matrices, 0.041),
        (Design { samples: 1000, ..plain }, large_sets, 0.012),
    ] {
        // Of the oracle, and of the subspace rule.
        let (mut shares, mut misses) = ([vec![], vec![]], [vec![], vec![]]);
        for seed in 0..trials {
            let trial = Trial::new(design, seed)?;
            let visible = trial.visible_truth(engine)?;
            for (which, rule) in [Rule::Oracle, Rule::Subspace].into_iter().enumerate() {
                let solutions =
                    trial.solve(engine, Options::default().prior(Prior::Tikhonov).rule(rule))?;
                shares[which].extend(solutions.iter().map(|solution| 1.0 / (1.0 + solution.alpha)));
                misses[which].extend(errors(&solutions, &visible));
            }
        }
        let case = if design.equations.is_some() {
            "60×1000".into()
        } else {
            format!("A = I, N = {}", design.samples)
        };
        if trials > 0 {
            table.add(
                format!("{case}: mean distance of t̂ from t*"),
                mean_distance(&shares[0], &shares[1]),
                expected,
                Accept::Any,
            );
        }
        if design.equations.is_some() {
            table.add(format!("{case}: mean t*"), mean(&shares[0]), 0.52, Accept::Any);
            table.add(format!("{case}: mean t̂"), mean(&shares[1]), 0.52, Accept::Any);
            table.add(
                format!("{case}: their correlation"),
                correlation(&shares[0], &shares[1]),
                0.89,
                Accept::Any,
            );
            table.add(
                format!("{case}: error over the oracle's"),
                mean(&misses[1]) / mean(&misses[0]),
                1.014,
                Accept::AtMost(1.03),
            );
        }
    }
    Ok(table)
}

const TALL: Design = Design {
    equations: Some(500),
    unknowns: 100,
    rank: 10,
    gap: 4.0,
    sigma: 0.1,
    samples: 50,
    tests: 1,
};

fn net() -> Options<'static> {
    Options::default().prior(Prior::ElasticNet)
}

/// Each of `matrices` is used on `tests` signals, at the first `levels` of noise.
pub fn elastic_net(engine: &Engine, [matrices, tests]: [usize; 2], levels: usize) -> Result<Table> {
    let mut table = Table::default();
    for (sigma, expected_errors, expected_shares) in ELASTIC_NET.into_iter().take(levels) {
        let trials = (0..matrices)
            .map(|seed| Trial::new(Design { sigma, tests, ..TALL }, seed))
            .collect::<Result<Vec<_>>>()?;
        // The relative errors, the t, and the numbers of solves.
        let run = |options: Options<'static>| -> Result<[Vec<f64>; 3]> {
            let mut all = [vec![], vec![], vec![]];
            for trial in &trials {
                let solutions = trial.solve(engine, options.clone())?;
                all[0].extend(relative_errors(&solutions, &trial.truth));
                all[1].extend(solutions.iter().map(|solution| 1.0 / (1.0 + 2.0 * solution.alpha)));
                all[2].extend(solutions.iter().map(|solution| solution.curve.len() as f64));
            }
            Ok(all)
        };
        for (index, rule) in RULES.into_iter().enumerate() {
            let [errors, shares, _] = run(net().rule(rule).sigma(sigma).alpha_range([1e-3, 10.0]))?;
            let case = format!("σ = {sigma}, {}", name_of(rule));
            table.add(
                format!("{case}: error"),
                mean(&errors),
                expected_errors[index],
                Accept::Share(0.08),
            );
            table.plot(&name_of(rule), (sigma, mean(&errors)));
            if let Some(&expected) = expected_shares.get(index) {
                table.add(format!("{case}: mean t"), mean(&shares), expected, Accept::Any);
            }
            if rule == Rule::Subspace {
                let [_, found, solves] = run(net().rule(rule).line_search(true))?;
                table.add(
                    format!("σ = {sigma}, OptEN: distance from the grid's t"),
                    mean_distance(&found, &shares),
                    f64::NAN,
                    Accept::AtMost(0.02),
                );
                table.add(format!("σ = {sigma}, OptEN: solves"), mean(&solves), 13.0, Accept::Any);
            }
        }
    }
    Ok(table)
}

/// With a null space, the empirical loss misleads.
pub fn losses(engine: &Engine, [matrices, tests]: [usize; 2]) -> Result<Table> {
    let design = Design { equations: Some(50), tests, ..TALL };
    let trials = (0..matrices).map(|seed| Trial::new(design, seed)).collect::<Result<Vec<_>>>()?;
    let mut table = Table::default();
    let cases = [
        (None, 0.15),
        (Some(Loss::Projected), 0.16),
        (Some(Loss::Modified), 0.16),
        (Some(Loss::Empirical), 0.53),
    ];
    for (loss, expected) in cases {
        let options = net()
            .rule(loss.map_or(Rule::Oracle, |_| Rule::Subspace))
            .loss(loss)
            .alpha_range([1e-3, 10.0]);
        let mut errors = Vec::new();
        for trial in &trials {
            errors.extend(relative_errors(&trial.solve(engine, options.clone())?, &trial.truth));
        }
        let accept =
            if loss == Some(Loss::Empirical) { Accept::AtLeast(0.35) } else { Accept::AtMost(0.2) };
        table.add(
            format!("{}: error", loss.map_or("oracle".into(), name_of)),
            mean(&errors),
            expected,
            accept,
        );
    }
    Ok(table)
}
