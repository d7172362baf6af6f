//! Choosing α for signals and matrices.

use crate::reference::*;
use crate::shared::numbers::{Random, distance};
use clap::ValueEnum;
use denoise_image::linear::{Options, Strength, System, Warning};
use denoise_image::{Prior, Rule};
use nalgebra::{DMatrix, DVector};

const SIGMA: f64 = 0.05;

fn observed(a: Option<&DMatrix<f64>>, x: &DVector<f64>) -> DVector<f64> {
    let exact = a.map_or_else(|| x.clone(), |a| a * x);
    noise(exact.len(), &mut Random::new(8)) * SIGMA + exact
}

fn by(prior: Prior, rule: Rule) -> Options<'static> {
    Options::default().prior(prior).rule(rule).sigma(SIGMA)
}

#[test]
fn equations_and_targets_are_met() {
    let blur = blur(48);
    for (a, prior) in [None, Some(&blur)].into_iter().flat_map(|a| {
        [Prior::Tv, Prior::L1, Prior::Smooth, Prior::Tikhonov].map(|prior| (a, prior))
    }) {
        let y = observed(a, &steps(48));
        let to = |strength| solve(a, &y, &Options::default().prior(prior).strength(strength));
        let (near, chi2) = (to(Strength::Residual(0.9)), solve(a, &y, &by(prior, Rule::Chi2)));
        assert_near(&[near.residual], &[0.81], 1e-4);
        assert_near(
            &[to(Strength::Penalty(near.penalty / 2.0)).penalty],
            &[near.penalty / 2.0],
            1e-4,
        );
        assert_near(
            &[solve(a, &y, &by(prior, Rule::Discrepancy)).residual],
            &[48.0 * SIGMA * SIGMA],
            1e-4,
        );
        let freedom = if prior == Prior::Smooth { 47.0 } else { 48.0 };
        assert_near(
            &[chi2.residual + 2.0 * chi2.alpha * chi2.penalty],
            &[freedom * SIGMA * SIGMA],
            1e-4,
        );
        assert!(near.warnings.is_empty() && near.rule.is_none());
        assert_eq!(to(Strength::Residual(1e3)).warnings, [Warning::NoRoot]);
    }
}

#[test]
fn degrees_of_freedom_are_the_divergence_of_the_fit() {
    let tall = gaussian(16, 10, &mut Random::new(9)) / 4.0;
    for a in [None, Some(&tall)] {
        let y = observed(a, &steps(10));
        for prior in [Prior::Tv, Prior::L1, Prior::ElasticNet, Prior::Smooth, Prior::Showalter] {
            let options = Options::default()
                .prior(prior)
                .epsilon((prior == Prior::ElasticNet).then_some(2.0));
            let point =
                solve(a, &y, &options.clone().rule(Rule::Gcv).alpha_range([0.013, 0.8])).curve[7];
            let fit = |y: &DVector<f64>| {
                let x = DVector::from(solve(a, y, &options.clone().alpha(point.alpha)).x);
                a.map_or_else(|| x.clone(), |a| a * &x)
            };
            let plain = fit(&y);
            let slope = |i: usize| {
                (fit(&y.map_with_location(|j, _, v| v + 1e-6 * f64::from(i == j)))[i] - plain[i])
                    / 1e-6
            };
            assert_near(&[point.df.unwrap()], &[(0..y.len()).map(slope).sum()], 1e-4);
        }
    }
}

#[test]
fn every_rule_answers_or_says_why_not() {
    let (tall, truth) = (gaussian(24, 12, &mut Random::new(10)) / 5.0, steps(12));
    let reference = one_row(&truth);
    for (a, &rule) in [None, Some(&tall)]
        .into_iter()
        .flat_map(|a| Rule::value_variants().iter().map(move |rule| (a, rule)))
    {
        let system = a.map_or(System::identity(12), |a| System::dense(rows_of(a)).unwrap());
        let y = observed(a, &truth);
        for prior in [Prior::Tv, Prior::ElasticNet, Prior::Smooth, Prior::Cutoff] {
            for y in [y.clone(), y.map(|_| 0.0), y.map(|_| 7.0)] {
                let options = by(prior, rule).sigma(None).reference(&reference);
                match system.solve(&crate::ENGINE, &one_row(&y), &options) {
                    Ok(solved) => assert!(
                        solved[0].x.iter().chain([&solved[0].alpha]).all(|v| v.is_finite()),
                        "{prior:?} {rule:?}"
                    ),
                    Err(error) => assert!(
                        matches!(rule, Rule::Chi2 | Rule::Ngcv),
                        "{prior:?} {rule:?}: {error}"
                    ),
                }
            }
        }
    }
}

#[test]
fn very_short_and_constant_signals_come_back() {
    for y in [vec![3.0], vec![2.5; 2], vec![0.0; 40], vec![1e9; 40]] {
        assert_near(&solve(None, &y.clone().into(), &Options::default()).x, &y, 0.0);
    }
}

#[test]
fn the_default_finds_the_prior_and_comes_near_its_best_strength() {
    let length = 160;
    let wave = DVector::from_fn(length, |i, _| 2.0 + (i as f64 / 12.0).sin());
    let spikes = DVector::from_fn(length, |i, _| if i % 37 == 9 { 4.0 } else { 0.0 });
    let mixing = gaussian(100, length, &mut Random::new(11)) / 10.0;
    for a in [None, Some(&mixing)] {
        for (truth, prior) in
            [(&steps(length), Prior::Tv), (&wave, Prior::Smooth), (&spikes, Prior::L1)]
        {
            let (y, reference) = (observed(a, truth), one_row(truth));
            let found = solve(a, &y, &Options::default());
            let best = solve(a, &y, &by(prior, Rule::Oracle).reference(&reference));
            let [error, least] =
                [&found, &best].map(|solution| distance(&solution.x, truth.as_slice()));
            assert!(
                found.prior == Some(prior) && error < 1.5 * least,
                "{prior:?}: {error} for {least}"
            );
        }
    }
}

#[test]
fn sigma_is_estimated_where_the_data_show_it() {
    let (mut random, options) = (Random::new(12), by(Prior::Tikhonov, Rule::Upre).sigma(None));
    let (tall, blur, square) =
        (gaussian(200, 20, &mut random), blur(200), gaussian(20, 20, &mut random));
    for (a, length) in [(None, 1000), (Some(&tall), 20), (Some(&blur), 200)] {
        let solution = solve(a, &observed(a, &steps(length)), &options);
        assert_near(&[solution.sigma.unwrap()], &[SIGMA], 0.2);
        assert!(solution.warnings.is_empty());
    }
    assert!(
        solve(Some(&square), &observed(Some(&square), &steps(20)), &options)
            .warnings
            .contains(&Warning::SigmaGuessed)
    );
}

#[test]
fn without_a_model_the_subspace_rule_uses_wavelets() {
    let truth = DVector::from_fn(1000, |i, _| (i as f64 / 40.0).sin() + f64::from(i > 420));
    let (y, reference) = (observed(None, &truth), one_row(&truth));
    let error = |rule| {
        distance(
            &solve(None, &y, &by(Prior::Tv, rule).sigma(None).reference(&reference)).x,
            truth.as_slice(),
        )
    };
    assert!(error(Rule::Subspace) < 1.1 * error(Rule::Oracle));
}

#[test]
fn the_line_search_hands_a_tiny_alpha_to_the_grid() {
    let truth = DVector::from_fn(200, |i, _| f64::from(i < 5));
    let (y, proxy) = (observed(None, &truth) * 1e-4, one_row(&(truth * 1e-4)));
    let options = by(Prior::ElasticNet, Rule::Subspace).proxy(&proxy);
    let grid = solve(None, &y, &options);
    assert!((1e-6..2e-5).contains(&grid.alpha));
    assert_eq!(solve(None, &y, &options.line_search(true)).alpha, grid.alpha);
}
