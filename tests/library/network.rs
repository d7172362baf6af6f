//! The trained denoiser, and the options that adjust the default.

use crate::scenes::*;

fn network<'a>(sigma: f64) -> Options<'a> {
    auto().prior(Prior::Network).sigma(sigma).alpha(sigma)
}

#[test]
fn the_network_alone_beats_dct() {
    let clean = photo("astronaut.png", (60, 20), (80, 64));
    let input = noisy(&clean, 25.0);
    let [trained, dct] =
        [Prior::Network, Prior::Dct].map(|prior| restore(&input, &auto().prior(prior)));
    assert_eq!(trained.prior, Prior::Network);
    assert_near(trained.channels[0].alpha, 25.0, 0.25);
    assert_below(loss(&clean, &trained.image, &dct.image), -0.15);
}

#[test]
fn the_network_follows_any_scale_and_offset() {
    let input = noisy(&camera((50, 40)), 20.0);
    let expected = restore(&input, &network(20.0)).image;
    for (scale, offset) in [(1e-12, 0.0), (3e9, -1e11), (1.0, 30_000.0)] {
        let result =
            restore(&map(&input, F32, |value| scale * value + offset), &network(scale * 20.0));
        assert_below(
            rms(&expected, &map(&result.image, F32, |value| (value - offset) / scale)),
            0.01,
        );
    }
}

#[test]
fn a_star_ten_thousand_sigmas_high_keeps_its_shape_and_leaves_the_sky_smooth() {
    let distance = |x: usize, y: usize| (x as f64 - 40.3).hypot(y as f64 - 37.6);
    let clean = draw((80, 80), Grey, F32, |x, y, _| 1e4 * (-distance(x, y).powi(2) / 4.5).exp());
    let result = restore(&noisy(&clean, 1.0), &network(1.0)).image;
    for (index, (value, truth)) in result.values().zip(clean.values()).enumerate() {
        let limit = if distance(index % 80, index / 80) < 10.0 { 5.0 } else { 2.0 };
        assert_below((value - truth).abs(), limit);
    }
    assert_below(rms(&clean, &result), 0.35);
}

#[test]
fn the_strength_scales_alpha_and_its_second_factor_only_that_of_chroma() {
    let input = noisy(&photo("astronaut.png", (60, 20), (32, 32)), 15.0);
    let plain = restore(&input, &auto());
    let [weaker, same, stronger] = [[0.7; 2], [1.0; 2], [1.0, 1.5]]
        .map(|factors| restore(&input, &auto().strength_factors(factors)));
    assert!(same.image == plain.image);
    assert!(rms(&input, &weaker.image) < rms(&input, &plain.image));
    assert!(rms(&input, &plain.image) < rms(&input, &stronger.image));
    for (channel, factor) in [1.0, 1.5, 1.5].into_iter().enumerate() {
        assert_near(
            stronger.channels[channel].alpha,
            factor * plain.channels[channel].alpha,
            1e-12,
        );
    }
    assert!(auto().strength_factors([1.0, -1.0]).check().is_err());
}

#[test]
fn grain_returns_its_share_of_the_luma_noise_and_none_of_chroma() {
    let input = noisy(&photo("astronaut.png", (60, 20), (32, 24)), 15.0);
    let [clean, grainy] =
        [0.0, 0.3].map(|grain| restore(&input, &tv().alpha(12.0).grain(grain)).image);
    let (before, after) = (sampler(&input), sampler(&clean));
    let luma = |x, y| (0..3).map(|c| before(x, y, c) - after(x, y, c)).sum::<f64>() / 3.0;
    let expected = draw((32, 24), Rgb, F32, |x, y, c| after(x, y, c) + 0.3 * luma(x, y));
    assert_below(rms(&expected, &grainy), 1e-3);
    assert!([-0.1, 1.1, f64::NAN].iter().all(|&grain| auto().grain(grain).check().is_err()));
}
