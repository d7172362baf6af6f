//! Solutions at a given α, against closed forms and conditions of optimality.

use crate::ENGINE;
use crate::reference::*;
use crate::shared::numbers::Random;
use denoise_image::linear::{Matrix, Options, System};
use denoise_image::{Prior, Rule};
use nalgebra::{DMatrix, DVector};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn at(prior: Prior, alpha: f64) -> Options<'static> {
    Options::default().prior(prior).alpha(alpha)
}

fn problem(rows: usize, columns: usize, seed: u64) -> (DMatrix<f64>, DVector<f64>) {
    let mut random = Random::new(seed);
    (gaussian(rows, columns, &mut random), noise(rows, &mut random).add_scalar(0.5))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn signals_are_solved_exactly(length in 1..80_usize, power in -3.0..2.0_f64, seed: u64) {
        let (y, alpha) = (problem(length, 1, seed).1.map(|v| (2.0 * v).round()), 10_f64.powf(power));
        let (identity, d) = (DMatrix::identity(length, length), differences(length));
        prop_assert!(tv_violation(&identity, &y, &solve(None, &y, &at(Prior::Tv, alpha)).x, alpha) < 1e-8);
        let smooth = (&identity + d.tr_mul(&d) * alpha).lu().solve(&y).unwrap();
        assert_near(&solve(None, &y, &at(Prior::Smooth, alpha)).x, smooth.as_slice(), 1e-10);
        let net = solve(None, &y, &at(Prior::ElasticNet, alpha).epsilon(0.3));
        assert_near(&net.x, elastic_net(&identity, &y, alpha, 0.3).as_slice(), 1e-10);
    }

    #[test]
    fn quadratic_priors_solve_their_normal_equations(rows in 1..30_usize, columns in 1..30_usize, power in -3.0..2.0_f64, seed: u64) {
        let ((a, y), alpha) = (problem(rows, columns, seed), 10_f64.powf(power));
        for (prior, l) in [(Prior::Tikhonov, DMatrix::identity(columns, columns)), (Prior::Smooth, differences(columns))] {
            let x = (a.tr_mul(&a) + l.tr_mul(&l) * alpha).lu().solve(&a.tr_mul(&y)).unwrap();
            let solution = solve(Some(&a), &y, &at(prior, alpha));
            assert_near(&solution.x, x.as_slice(), 1e-8);
            let sums = [(&a * &x - &y).norm_squared(), (l * x).norm_squared() / 2.0];
            assert_near(&[solution.residual, solution.penalty], &sums, 1e-8);
        }
    }

    #[test]
    fn sparse_priors_are_optimal_for_any_shape(rows in 1..30_usize, columns in 1..30_usize, power in -1.5..1.0_f64, seed: u64) {
        let ((a, y), alpha) = (problem(rows, columns, seed), 10_f64.powf(power));
        prop_assert!(tv_violation(&a, &y, &solve(Some(&a), &y, &at(Prior::Tv, alpha)).x, alpha) < 1e-5);
        assert_near(&solve(Some(&a), &y, &at(Prior::L1, alpha)).x, elastic_net(&a, &y, alpha, 0.0).as_slice(), 1e-5);
        let net = solve(Some(&a), &y, &at(Prior::ElasticNet, alpha).epsilon(0.5));
        assert_near(&net.x, elastic_net(&a, &y, alpha, 0.5).as_slice(), 1e-6);
    }
}

#[test]
fn filters_match_their_iterations() {
    let (a, y) = problem(14, 9, 1);
    let a = &a / a.norm();
    let (gram, pull, identity) = (a.tr_mul(&a), a.tr_mul(&y), DMatrix::identity(9, 9));
    let repeat = |count, step: &dyn Fn(DVector<f64>) -> DVector<f64>| {
        (0..count).fold(DVector::zeros(9), |x, _| step(x))
    };
    let landweber = repeat(20, &|x| &x + &pull - &gram * &x);
    let iterated =
        repeat(3, &|x| (&gram + &identity * 0.05).lu().solve(&(&pull + x * 0.05)).unwrap());
    let showalter =
        gram.clone().lu().solve(&((&identity - (&gram * -20.0).exp()) * &pull)).unwrap();
    let cutoff = a.clone().pseudo_inverse(0.05_f64.sqrt()).unwrap() * &y;
    for (options, x) in [
        (at(Prior::Landweber, 0.05), landweber),
        (at(Prior::IteratedTikhonov, 0.05).repeats(3), iterated),
        (at(Prior::Showalter, 0.05), showalter),
        (at(Prior::Cutoff, 0.05), cutoff),
    ] {
        assert_near(&solve(Some(&a), &y, &options).x, x.as_slice(), 1e-9);
    }
    // With a large matrix, Landweber's plain steps would diverge.
    let large = solve(Some(&(&a * 100.0)), &y, &at(Prior::Landweber, 1e-3));
    assert_near(&large.x, (a.pseudo_inverse(0.0).unwrap() * &y / 100.0).as_slice(), 1e-9);
}

#[test]
fn no_strength_gives_least_squares_and_great_strength_gives_nothing() {
    let (a, y) = problem(14, 9, 2);
    let least_squares = a.clone().pseudo_inverse(0.0).unwrap() * &y;
    for prior in
        [Prior::Tv, Prior::L1, Prior::Smooth, Prior::Tikhonov, Prior::Landweber, Prior::Showalter]
    {
        assert_near(&solve(Some(&a), &y, &at(prior, 0.0)).x, least_squares.as_slice(), 1e-10);
        assert_near(&solve(None, &y, &at(prior, 0.0)).x, y.as_slice(), 1e-14);
        for a in [None, Some(&a)] {
            assert!(solve(a, &y, &at(prior, 1e200)).penalty < 1e-20, "{prior:?}");
        }
    }
}

#[test]
fn a_blur_is_solved_at_any_scale_and_offset() {
    let a = blur(90);
    let y = &a * steps(90) + noise(90, &mut Random::new(3)) * 0.02;
    let plain = solve(Some(&a), &y, &at(Prior::Tv, 0.01));
    assert!(plain.warnings.is_empty() && tv_violation(&a, &y, &plain.x, 0.01) < 1e-5);
    for (of_a, of_x, offset) in
        [(1e-9, 1.0, 0.0), (1e6, 1e12, 0.0), (1.0, 1e-30, 0.0), (1.0, 1.0, 1e6)]
    {
        let y = (&y * of_x + &a * DVector::repeat(90, offset)) * of_a;
        let scaled = solve(Some(&(&a * of_a)), &y, &at(Prior::Tv, 0.01 * of_a * of_a * of_x));
        assert_near(
            &scaled.x.iter().map(|x| (x - offset) / of_x).collect::<Vec<_>>(),
            &plain.x,
            1e-6,
        );
    }
}

#[test]
fn repeated_columns_zero_columns_and_a_blind_spot_for_constants_are_solved() {
    let (mut a, y) = problem(20, 8, 4);
    a.set_column(3, &a.column(1).into_owned());
    a.column_mut(5).fill(0.0);
    let objective = |x: &DVector<f64>| (&a * x - &y).norm_squared() / 2.0 + 0.5 * x.lp_norm(1);
    let found = DVector::from(solve(Some(&a), &y, &at(Prior::L1, 0.5)).x);
    assert!(objective(&found) <= objective(&elastic_net(&a, &y, 0.5, 0.0)) * (1.0 + 1e-7));
    let d = differences(21);
    assert!(tv_violation(&d, &y, &solve(Some(&d), &y, &at(Prior::Tv, 0.5)).x, 0.5) < 1e-6);
}

#[test]
fn a_vector_does_not_depend_on_those_solved_with_it() {
    let mut random = Random::new(6);
    let (a, data) = (blur(30), gaussian(7, 30, &mut random));
    let options = Options::default().prior(Prior::ElasticNet).rule(Rule::Gcv);
    let together =
        System::dense(rows_of(&a)).unwrap().solve(&ENGINE, &rows_of(&data), &options).unwrap();
    let alone = solve(Some(&a), &data.row(5).transpose(), &options);
    assert_eq!(together[5], alone);
    assert_eq!(
        solve(Some(&a), &data.row(5).transpose(), &at(Prior::ElasticNet, alone.alpha)).x,
        alone.x
    );
}

#[test]
fn bad_numbers_and_shapes_are_named() {
    let cause = |result: denoise_image::Result<System>| result.unwrap_err().to_string();
    assert!(cause(System::dense(Matrix::from_fn(2, 2, |_, _| 0.0))).contains("all zeros"));
    assert!(
        cause(System::dense(Matrix::from_fn(2, 3, |row, _| 1.0 / (1.0 - row as f64))))
            .contains("value 1 of row 2 is inf")
    );
    assert!(cause(System::diagonal(vec![1.0, 0.0])).contains("positive"));
    let (system, y) = (
        System::dense(Matrix::from_fn(3, 4, |_, _| 1.0)).unwrap(),
        Matrix::from_fn(1, 4, |_, _| 1.0),
    );
    assert!(
        system.solve(&ENGINE, &y, &Options::default()).unwrap_err().to_string().contains("3 rows")
    );
}
