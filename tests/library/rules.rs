//! Choosing α.

use crate::reference::{self, total_variation};
use crate::scenes::*;
use denoise_image::{Channels, Strength};
use std::cell::RefCell;

#[test]
fn the_oracle_finds_the_best_alpha() {
    let clean = camera((150, 150));
    let input = noisy(&clean, 25.0);
    let oracle = restore(&input, &tv().rule(Rule::Oracle).reference(&clean));
    for step in 0..12 {
        let fixed = restore(&input, &tv().alpha(13.0 + f64::from(step)));
        assert_below(loss(&clean, &oracle.image, &fixed.image), 0.005);
    }
}

#[test]
fn risk_rules_come_close_to_the_oracle_on_whole_images_and_on_windows() {
    for (name, side, sigma) in
        [("camera.png", 256, 15.0), ("coins.png", 500, 25.0), ("camera.png", 500, 50.0)]
    {
        let clean = photo(name, (0, 0), (side, side));
        let input = noisy(&clean, sigma);
        let best = restore(&input, &tv().rule(Rule::Oracle).reference(&clean)).image;
        let given = tv().sigma(sigma);
        for (options, limit) in [
            (given.clone().rule(Rule::Upre), 0.05),
            (tv().rule(Rule::Upre), 0.1),
            (tv().rule(Rule::Gcv), 0.2),
            (given.rule(Rule::Edf), 0.2),
        ] {
            let loss = loss(&clean, &restore(&input, &options).image, &best);
            assert!(loss < limit, "{name} at σ = {sigma} lost {loss} dB with {options:?}");
        }
    }
}

#[test]
fn equations_hold_over_the_whole_image_tiled_or_not() {
    let input = noisy(&photo("coins.png", (0, 0), (701, 640)), 20.0);
    for (rule, prior, memory) in [
        (Rule::Chi2, Prior::Tv, None),
        (Rule::Chi2, Prior::TvAniso, Some(8 << 20)),
        (Rule::Discrepancy, Prior::Tv, None),
    ] {
        let result =
            restore(&input, &auto().prior(prior).rule(rule).sigma(20.0).max_memory(memory));
        let weight = if rule == Rule::Chi2 { 2.0 * result.channels[0].alpha } else { 0.0 };
        let penalty = weight * total_variation(&result.image, prior) / (701.0 * 640.0);
        assert_near(rms(&input, &result.image).powi(2) + penalty, 400.0, 0.006);
    }
}

#[test]
fn the_curve_holds_the_residual_penalty_and_df_of_each_alpha() {
    let input = noisy(&draw((2000, 1), Grey, F32, |x, _, _| (x / 100 % 2 * 80) as f64), 10.0);
    let curve = &restore(&input, &tv().rule(Rule::Upre).sigma(10.0)).channels[0].curve;
    assert!(curve.is_sorted_by_key(|point| point.alpha));
    for point in &curve[..3] {
        let exact = reference::denoise(&input, Prior::Tv, point.alpha);
        assert_near(point.residual, 2000.0 * rms(&input, &exact).powi(2), 0.01);
        assert_near(point.penalty, total_variation(&exact, Prior::Tv), 0.02);
        assert_near(point.df.unwrap(), reference::regions(&exact) as f64, 0.04);
        assert!((point.score - (point.residual + 200.0 * point.df.unwrap() - 2e5)).abs() < 1e-6);
    }
}

#[test]
fn the_grid_extends_in_both_directions() {
    let smooth = draw((128, 128), Grey, F32, |x, _, _| if x < 64 { 50.0 } else { 200.0 });
    let rough = noisy(&smooth, 40.0);
    for (clean, range) in [(smooth, 15.0..200.0), (rough, 0.1..3.0)] {
        let input = denoise_image::add_noise(&clean, 10.0, 99).unwrap();
        let result = restore(&input, &tv().rule(Rule::Upre).sigma(10.0));
        assert!(range.contains(&result.channels[0].alpha), "{}", result.channels[0].alpha);
        assert_eq!(result.warnings, []);
    }
}

#[test]
fn a_missing_root_or_optimum_gives_the_nearest_answer_and_a_warning() {
    let input = noisy(&camera((48, 48)), 5.0);
    let result = restore(&input, &tv().rule(Rule::Discrepancy).sigma(500.0));
    assert_eq!(result.warnings, [Warning::NoRoot("grey")]);
    assert_eq!(result.channels[0].alpha, result.channels[0].curve.last().unwrap().alpha);

    let result = restore(&input, &tv().rule(Rule::Oracle).reference(&input));
    assert_eq!(result.warnings, [Warning::OptimumAtLimit("grey")]);
    assert_below(rms(&input, &result.image), 0.5);
}

#[test]
fn luma_and_chroma_beat_separate_colours() {
    let clean = photo("astronaut.png", (0, 0), (256, 256));
    let input = noisy(&clean, 25.0);
    let joint = restore(&input, &tv());
    let apart =
        restore(&input, &tv().channels(Channels::Independent).rule(Rule::Oracle).reference(&clean));
    assert_below(1.2, loss(&clean, &apart.image, &joint.image));
    assert!(joint.channels[2].alpha > 1.2 * joint.channels[0].alpha);
}

#[test]
fn the_reported_alphas_reproduce_the_image() {
    let input = asset("sample.png");
    let chosen = restore(&input, &tv());
    let alphas = chosen.channels.iter().map(|channel| channel.alpha).collect();
    assert!(restore(&input, &tv().strength(Strength::Fixed(alphas))).image == chosen.image);
}

#[test]
fn the_memory_cap_does_not_change_the_choice() {
    let input = asset("sample.png");
    let [roomy, tight] = [None, Some(8 << 20)].map(|cap| restore(&input, &tv().max_memory(cap)));
    assert_eq!(roomy.channels, tight.channels);
}

#[test]
fn progress_rises_to_one() {
    let seen = RefCell::new(Vec::new());
    let (input, options) = (asset("sample.png"), tv().rule(Rule::Chi2));
    engine()
        .restore_with_progress(&input, &options, |p| seen.borrow_mut().push(p.fraction))
        .unwrap();
    let seen = seen.into_inner();
    assert!(seen.is_sorted() && seen[0] < 0.3 && seen.last() == Some(&1.0), "{seen:?}");
}

#[test]
fn options_that_do_not_fit_are_refused_with_the_cause() {
    let (input, other) = (camera((8, 8)), camera((8, 9)));
    for (options, cause) in [
        (tv().rule(Rule::Oracle), "needs a reference"),
        (tv().reference(&other), "8×9"),
        (tv().alpha(f64::NAN), "alpha must be"),
        (tv().sigma(f64::INFINITY), "sigma must be"),
        (tv().strength(Strength::Fixed(vec![1.0, 2.0])), "2 values of alpha"),
        (tv().max_memory(1000), "at least 8M"),
    ] {
        let message = engine().restore(&input, &options).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
