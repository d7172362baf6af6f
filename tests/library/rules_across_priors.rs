//! The rules across priors, against their definitions.

use crate::reference::{self, total_variation};
use crate::scenes::*;
use clap::ValueEnum;
use denoise_image::{APriori, Basis, Noise};

fn squared_distance(a: &Image, b: &Image) -> f64 {
    rms(a, b).powi(2) * a.shape().pixels() as f64
}

#[test]
fn every_rule_works_with_every_prior_or_says_why_not() {
    let psf = Psf::gaussian(1.0).unwrap();
    let clean = camera((64, 48));
    let input = noisy(&add_blur(&clean, &psf, Border::Periodic), 4.0);
    let mut refusals = 0;
    for prior in
        [Prior::TvAniso, Prior::ElasticNet, Prior::Smooth, Prior::Tikhonov, Prior::Landweber]
    {
        for &rule in Rule::value_variants() {
            let options =
                auto().prior(prior).rule(rule).psf(&psf).border(Border::Periodic).reference(&clean);
            match engine().restore(&input, &options) {
                Ok(result) => assert!(
                    result.channels[0].alpha > 0.0 && result.image.values().all(f64::is_finite)
                ),
                Err(error) => {
                    assert!(matches!(rule, Rule::Chi2 | Rule::Ngcv), "{error}");
                    refusals += 1;
                }
            }
        }
    }
    assert_eq!(refusals, 5 + 2);
}

#[test]
fn chi2_holds_for_the_quadratic_priors() {
    let input = noisy(&camera((90, 80)), 20.0);
    let mean = input.values().sum::<f64>() / 7200.0;
    for prior in [Prior::Tikhonov, Prior::Smooth] {
        let result = restore(&input, &auto().prior(prior).rule(Rule::Chi2).sigma(20.0));
        // At the optimum, ‖r‖² + α‖Lx‖² = ⟨y, y − x⟩.
        let g: f64 =
            input.values().zip(result.image.values()).map(|(y, x)| (y - mean) * (y - x)).sum();
        assert_near(g, 7200.0 * 400.0, 0.02);
    }
}

#[test]
fn counted_df_agrees_with_monte_carlo() {
    let input = noisy(&camera((128, 128)), 20.0);
    // The same noise, but stated in a way that makes the search use probes.
    let by_level = Noise::Camera { gain: 0.0, read_noise: 20.0 };
    for (prior, epsilon, basis) in
        [(Prior::L1, None, Basis::Wavelet), (Prior::ElasticNet, Some(0.5), Basis::Pixels)]
    {
        let options =
            auto().prior(prior).epsilon(epsilon).basis(basis).sigma(20.0).rule(Rule::Upre);
        let options = options.border(Border::Periodic);
        let probed = restore(&input, &options.clone().noise(by_level)).channels.remove(0).curve;
        let counted = restore(&input, &options).channels.remove(0).curve;
        // Every search tries α = 0.8σ.
        let [probed, counted] = [probed, counted]
            .map(|curve| curve.into_iter().find(|p| (p.alpha - 16.0).abs() < 1e-6));
        assert_near(probed.unwrap().df.unwrap(), counted.unwrap().df.unwrap(), 0.04);
    }
}

#[test]
fn the_df_of_anisotropic_tv_is_its_number_of_regions() {
    let input = noisy(&camera((60, 60)), 20.0);
    let curve = restore(&input, &auto().prior(Prior::TvAniso).rule(Rule::Upre).sigma(20.0))
        .channels
        .remove(0)
        .curve;
    for point in &curve[..3] {
        let regions = reference::regions(&reference::denoise(&input, Prior::TvAniso, point.alpha));
        assert_near(point.df.unwrap(), regions as f64, 0.05);
    }
}

#[test]
fn bic_and_ngcv_follow_their_formulas() {
    let input = noisy(&camera((80, 80)), 20.0);
    let curve = |rule| restore(&input, &tv().rule(rule).sigma(20.0)).channels.remove(0).curve;
    for point in curve(Rule::Bic) {
        assert_near(
            point.score,
            point.residual + 400.0 * (6400_f64.ln() * point.df.unwrap() - 6400.0),
            1e-9,
        );
    }
    for point in curve(Rule::Ngcv) {
        let df = 6400.0 * point.penalty / total_variation(&input, Prior::Tv);
        assert_near(point.score, 6400.0 * point.residual / (6400.0 - df).powi(2), 0.02);
    }
}

#[test]
fn path_rules_follow_their_definitions_for_a_filter() {
    let psf = Psf::gaussian(1.5).unwrap();
    let clean = camera((96, 96));
    let input = noisy(&add_blur(&clean, &psf, Border::Periodic), 2.0);
    let options = auto().prior(Prior::Tikhonov).psf(&psf).border(Border::Periodic).sigma(2.0);
    let by = |rule| restore(&input, &options.clone().rule(rule).reference(&clean));
    let at = |alpha| restore(&input, &options.clone().alpha(alpha)).image;

    let quasi = by(Rule::QuasiOptimality);
    for pair in quasi.channels[0].curve.windows(2) {
        assert_near(
            (2.0 * pair[0].score).exp(),
            squared_distance(&at(pair[0].alpha), &at(pair[1].alpha)),
            0.01,
        );
    }
    assert!(by(Rule::QuasiBalancing).channels[0].alpha <= quasi.channels[0].alpha);

    let best = by(Rule::Oracle).image;
    for rule in [Rule::QuasiOptimality, Rule::Balancing, Rule::LCurve, Rule::APriori] {
        let result = by(rule);
        let loss = loss(&clean, &result.image, &best);
        assert!(
            loss < 2.5 && result.warnings.is_empty(),
            "{rule:?} lost {loss} dB, {:?}",
            result.warnings
        );
    }
}

#[test]
fn a_path_without_a_corner_gives_a_warning() {
    // Without blur, Tikhonov's L-curve bends the other way.
    let result =
        restore(&noisy(&camera((40, 40)), 20.0), &auto().prior(Prior::Tikhonov).rule(Rule::LCurve));
    assert_eq!(result.warnings, [Warning::NoCorner("grey")]);
}

#[test]
fn the_a_priori_rule_is_a_power_of_sigma() {
    let input = noisy(&camera((40, 40)), 5.0);
    let law = APriori { decay: 2.0, smoothness: 5.0, constant: 3.0 };
    let options = auto().prior(Prior::Tikhonov).rule(Rule::APriori).a_priori(law);
    let [low, high] =
        [1.0, 16.0].map(|sigma| restore(&input, &options.clone().sigma(sigma)).channels[0].alpha);
    assert_near(high / low, 4.0, 1e-9);
}

#[test]
fn the_subspace_rule_needs_no_model() {
    let clean = camera((160, 160));
    let input = noisy(&clean, 20.0);
    let best = restore(&input, &tv().rule(Rule::Oracle).reference(&clean)).image;
    assert_below(loss(&clean, &restore(&input, &tv().rule(Rule::Subspace)).image, &best), 0.4);
}
