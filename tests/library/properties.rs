//! What must hold for any shape, sample type and option.

use crate::scenes::*;
use denoise_image::{SampleType, add_noise, flux};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

prop_compose! {
    fn any_image()(
        part in (1..70_usize, 1..70_usize),
        layout in select(&[Grey, GreyAlpha, Rgb, Rgba][..]),
        sample_type in select(&[U8, U16, F32, SampleType::I16, SampleType::F64][..]),
        period in 1..30_usize,
        sigma in select(&[0.0, 0.4, 8.0, 90.0][..]),
        seed in 0..1000_u64,
    ) -> Image {
        let clean = draw(part, layout, sample_type, |x, y, c| ((x / period + y / period + c) % 3 * 100) as f64);
        add_noise(&clean, sigma, seed).unwrap()
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 30,
max_shrink_iters: 20,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_search_gives_finite_numbers_and_the_same_shape(
        input in any_image(),
        rule in select(&[Rule::Upre, Rule::Chi2, Rule::Gcv, Rule::Discrepancy, Rule::Oracle, Rule::Balancing][..]),
        prior in select(&[Prior::Auto, Prior::Network, Prior::Dct, Prior::Tv, Prior::TvAniso, Prior::L1, Prior::Smooth, Prior::Tikhonov][..]),
        sigma in select(&[None, Some(0.0), Some(1e-9), Some(8.0), Some(1e40)][..]),
    ) {
        let reference = noisy(&input, 3.0);
        let options = auto().prior(prior).rule(rule).sigma(sigma).reference(&reference);
        prop_assume!(options.check().is_ok());
        let result = restore(&input, &options);
        prop_assert_eq!(result.image.shape(), input.shape());
        prop_assert_eq!(result.image.sample_type(), input.sample_type());
        prop_assert!(result.image.values().all(f64::is_finite));
        for channel in result.channels {
            prop_assert!(channel.alpha.is_finite() && channel.sigma.is_finite());
            prop_assert!(channel.curve.iter().all(|point| point.score.is_finite()));
        }
    }

    #[test]
    fn tv_keeps_the_mean_and_moves_no_sample_by_more_than_four_alpha(
        input in any_image(),
        alpha in 0.01..60.0,
        prior in select(&[Prior::Tv, Prior::TvAniso][..]),
    ) {
        let input = map(&input, F32, |value| value);
        let options = auto().prior(prior).alpha(alpha).channels(denoise_image::Channels::Independent);
        let result = restore(&input, &options).image;
        prop_assert!((flux(&result) - flux(&input)).abs() < 1e-3 * input.values().len() as f64);
        prop_assert!(input.values().zip(result.values()).all(|(y, x)| (x - y).abs() <= 4.001 * alpha));
    }
}
