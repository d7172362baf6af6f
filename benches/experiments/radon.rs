//! E5, after Aspri, Korolev and Scherzer: learning the Radon transform from pairs.

use super::numbers::{Random, apply, mean, norm, relative_errors, transposed, with_unit_norm};
use super::table::{Accept, Table};
use denoise_image::learn::{Examples, Method, Operator, Reconstruction};
use denoise_image::linear::{Matrix, Options, Strength};
use denoise_image::{Engine, Prior, Result, Rule, name_of};
use std::f64::consts::PI;

const FULL_SIDE: usize = 32;
/// The pairs, as a share of the pixels.
const SHARES: [f64; 4] = [100.0 / 1024.0, 400.0 / 1024.0, 800.0 / 1024.0, 1.0];
const METHODS: [(Method, [f64; 4]); 3] = [
    (Method::LeastSquares, [0.161, 0.043, 0.186, 4.4]),
    (Method::Dual, [0.112, 0.034, 0.088, 4.4]),
    (Method::Variational, [0.148, 0.058, 0.040, 0.037]),
];

fn centre(pixel: usize, side: usize) -> [f64; 2] {
    [pixel % side, pixel / side].map(|index| index as f64 - (side as f64 - 1.0) / 2.0)
}

fn radon(side: usize) -> Matrix {
    let (angles, reach) = (36 * side / FULL_SIDE, (23 * side).div_ceil(FULL_SIDE));
    with_unit_norm(&Matrix::from_fn(angles * (2 * reach + 1), side * side, |ray, pixel| {
        let (sin, cos) = ((ray % angles) as f64 * PI / angles as f64).sin_cos();
        let [p, q] = centre(pixel, side);
        (1.0 - (p * cos + q * sin - ((ray / angles) as f64 - reach as f64)).abs()).max(0.0)
    }))
}

/// Six soft discs each.
fn pictures(count: usize, side: usize, random: &mut Random) -> Matrix {
    let scale = side as f64 / FULL_SIDE as f64;
    let ranges = [[-16.0, 16.0], [-16.0, 16.0], [3.0, 10.0], [0.2, 1.0]];
    let discs: Vec<_> =
        (0..6 * count).map(|_| ranges.map(|[low, high]| random.between(low, high))).collect();
    Matrix::from_fn(count, side * side, |picture, pixel| {
        let [p, q] = centre(pixel, side);
        let disc = |&[x, y, radius, height]: &[f64; 4]| {
            height / (1.0 + (2.0 * ((p - scale * x).hypot(q - scale * y) - scale * radius)).exp())
        };
        discs[6 * picture..][..6].iter().map(disc).sum()
    })
}

/// The expected figures hold for a `side` of 32. The shape of the curves holds for any.
/// Of the `tests` unseen pictures, `searched` also get their strength from a rule.
pub fn run(engine: &Engine, side: usize, [tests, searched]: [usize; 2]) -> Result<Table> {
    let (a, mut random) = (radon(side), Random::new(5));
    let truth = pictures(tests, side, &mut random);
    let exact = apply(&a, &truth);
    let noise = Matrix::from_fn(tests, a.rows(), |_, _| random.normal());
    let levels: Vec<_> =
        (0..tests).map(|row| 0.01 * norm(exact.row(row)) / norm(noise.row(row))).collect();
    let noisy = Matrix::from_fn(tests, a.rows(), |row, i| {
        exact.row(row)[i] + levels[row] * noise.row(row)[i]
    });
    let error = |operator: &Operator, data, options: &Options, method| -> Result<f64> {
        let solutions =
            operator.solve(engine, data, options, Reconstruction { method, pairs: None })?;
        Ok(mean(&relative_errors(&solutions, &truth)))
    };

    let (mut table, mut learned) = (Table::default(), None::<Operator>);
    for (step, share) in SHARES.into_iter().enumerate() {
        let pairs = (share * (side * side) as f64).round() as usize;
        let clean =
            pictures(pairs - learned.as_ref().map_or(0, Operator::pairs), side, &mut random);
        let observed = apply(&a, &clean);
        let adjoints = Examples::from_rows(apply(&transposed(&a), &observed));
        let examples = [
            &Examples::from_rows(clean).with_shape(&[side, side])?,
            &Examples::from_rows(observed),
        ];
        let operator = match learned.take() {
            Some(mut operator) => {
                operator.add(examples, Some(&adjoints), drop).map(|()| operator)?
            }
            None => Operator::learn(examples, Some(&adjoints), drop)?,
        };
        for (method, expected) in METHODS {
            let tv = Options::default().prior(Prior::TvAniso).alpha(3e-4);
            let options = if method == Method::Variational { tv } else { Options::default() };
            let measured = error(&operator, &noisy, &options, Some(method))?;
            table.add(
                format!("{}, {pairs} pairs", name_of(method)),
                measured,
                expected[step],
                Accept::Any,
            );
            table.plot(&name_of(method), (pairs as f64, measured));
        }
        learned = Some(operator);
    }
    let operator = learned.expect("there are steps");
    for (index, (method, _)) in METHODS.into_iter().enumerate() {
        let errors: Vec<_> = table.curves[index].1.iter().map(|point| point.1).collect();
        if method == Method::Variational {
            let rise = errors.windows(2).map(|pair| pair[1] / pair[0]).fold(0.0, f64::max);
            table.add(
                "variational: largest ratio to the error before",
                rise,
                f64::NAN,
                Accept::AtMost(1.0),
            );
            continue;
        }
        let dip = errors[1].min(errors[2]) / errors[0].min(errors[3]);
        table.add(
            format!("{}: inner minimum over the better end", name_of(method)),
            dip,
            f64::NAN,
            Accept::AtMost(1.0),
        );
        // The adjoints are so nearly dependent that their rounding shows.
        let limit = if method == Method::Dual { 5e-3 } else { 1e-6 };
        let exact = error(&operator, &exact, &Options::default(), Some(method))?;
        table.add(
            format!("{}: all pairs, no noise", name_of(method)),
            exact,
            0.0,
            Accept::AtMost(limit),
        );
    }
    for (case, method, strength, knows_sigma) in [
        (
            "least-squares: pairs by gcv",
            Some(Method::LeastSquares),
            Strength::Rule(Rule::Gcv),
            false,
        ),
        ("least-squares: pairs by discrepancy", Some(Method::LeastSquares), Strength::Auto, true),
        ("dual: pairs by discrepancy", Some(Method::Dual), Strength::Auto, true),
        ("variational: α by the default rule", None, Strength::Auto, false),
    ] {
        let mut solutions = Vec::new();
        for (row, &sigma) in levels.iter().enumerate().take(searched) {
            let data = Matrix::new(1, a.rows(), noisy.row(row).into())?;
            let options =
                Options::default().strength(strength.clone()).sigma(knows_sigma.then_some(sigma));
            solutions.extend(operator.solve(
                engine,
                &data,
                &options,
                Reconstruction { method, pairs: None },
            )?);
        }
        table.add(case, mean(&relative_errors(&solutions, &truth)), f64::NAN, Accept::Any);
    }
    Ok(table)
}
