//! The patch filters, and the default that mixes them.

use crate::scenes::*;
use denoise_image::{Outliers, add_noise, flux};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Poisson;

fn best_tv(input: &Image, clean: &Image) -> Image {
    restore(input, &tv().rule(Rule::Oracle).reference(clean)).image
}

fn photons(mean: &Image) -> Image {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    let counts = mean.values().map(|mean| random.sample(Poisson::new(mean).unwrap()));
    Image::from_values(mean.shape(), U16, counts.collect::<Vec<_>>()).unwrap()
}

/// The squared distance to the nearest of a grid of points that lie between the pixels.
fn to_spot(x: usize, y: usize) -> f64 {
    let shift = (x / 32 + 3 * (y / 32)) as f64 * 0.37 % 4.0;
    ((x % 32) as f64 - 14.0 - shift).powi(2) + ((y % 32) as f64 - 17.0 + shift).powi(2)
}

#[test]
fn the_default_beats_dct_which_beats_the_best_tv() {
    for clean in
        [photo("coins.png", (20, 20), (150, 130)), photo("astronaut.png", (60, 20), (110, 100))]
    {
        let input = noisy(&clean, 25.0);
        let [mixed, dct] =
            [auto(), auto().prior(Prior::Dct)].map(|options| restore(&input, &options));
        assert_eq!((mixed.prior, dct.prior), (Prior::Auto, Prior::Dct));
        assert_below(loss(&clean, &mixed.image, &dct.image), -0.15);
        assert_below(loss(&clean, &dct.image, &best_tv(&input, &clean)), -0.15);
        assert!(
            mixed.channels.iter().all(|channel| channel.mix.is_some() && channel.curve.len() >= 3)
        );
    }
}

#[test]
fn a_strength_or_a_rule_alone_means_tv() {
    let input = noisy(&camera((40, 40)), 20.0);
    for options in [auto().alpha(15.0), auto().rule(Rule::Upre)] {
        assert_eq!(restore(&input, &options).prior, Prior::Tv);
        assert_eq!(restore(&input, &options.prior(Prior::Auto)).prior, Prior::Auto);
    }
}

#[test]
fn upre_finds_the_best_threshold_for_dct() {
    let clean = camera((140, 140));
    let (input, dct) = (noisy(&clean, 20.0), auto().prior(Prior::Dct));
    let best = restore(&input, &dct.clone().rule(Rule::Oracle).reference(&clean)).image;
    assert_below(loss(&clean, &restore(&input, &dct).image, &best), 0.1);
}

#[test]
fn the_risk_gives_tv_more_weight_on_flat_shapes_than_on_a_photograph() {
    let shapes = draw((160, 160), Grey, F32, |x, y, _| {
        (60 * ((x + y / 3) / 37 % 2) + 50 * (y / 45 % 3)) as f64
    });
    let [flat, photo] = [&shapes, &photo("coins.png", (20, 20), (160, 160))]
        .map(|clean| restore(&noisy(clean, 25.0), &auto()));
    let weight = |result: &Restored| result.channels[0].mix.unwrap().tv;
    assert_below(weight(&photo) + 0.05, weight(&flat));
    assert_below(loss(&shapes, &flat.image, &best_tv(&noisy(&shapes, 25.0), &shapes)), 0.0);
}

#[test]
fn faint_spots_keep_their_flux() {
    for (width, peak) in [(1.0_f64, 5.0), (1.0, 10.0), (1.5, 5.0), (2.5, 5.0)] {
        let clean = draw((192, 192), Grey, F32, |x, y, _| {
            4.0 * peak * (-to_spot(x, y) / (2.0 * width * width)).exp()
        });
        let input = noisy(&clean, 4.0);
        let in_apertures = |image: &Image| {
            let at = sampler(image);
            flux(&draw((192, 192), Grey, F32, |x, y, _| {
                at(x, y, 0) * f64::from(to_spot(x, y) <= 9.0 * width * width)
            }))
        };
        // The patch filters in the mix dim a spot more than the network does.
        for (options, share) in [(auto().prior(Prior::Network).alpha(4.0), 0.1), (auto(), 0.2)] {
            assert_near(
                in_apertures(&restore(&input, &options).image),
                in_apertures(&clean),
                share,
            );
        }
    }
}

#[test]
fn a_few_photons_are_smoothed_and_keep_their_mean_as_floats() {
    let mean =
        draw((160, 160), Grey, F32, |x, y, _| 0.05 + 0.6 * (-to_spot(x / 3, y / 3) / 60.0).exp());
    let counts = photons(&mean);
    let floats = restore(&counts, &auto().depth(F32));
    assert_below(0.2, floats.channels[0].sigma);
    assert_near(flux(&floats.image), flux(&counts), 0.01);
    assert_below(rms(&mean, &floats.image), 0.25 * rms(&mean, &map(&counts, F32, |count| count)));
    assert_eq!(floats.warnings, []);
    assert!(matches!(restore(&counts, &auto()).warnings[..], [Warning::Dithered]));
}

#[test]
fn a_hot_pixel_that_is_kept_leaves_no_ring() {
    let input =
        map(&noisy(&map(&camera((96, 96)), F32, |value| 20.0 + value / 4.0), 4.0), U16, |value| {
            value
        });
    let at = sampler(&input);
    let hot = draw(
        (96, 96),
        Grey,
        U16,
        |x, y, _| if (x, y) == (41, 50) { 60_000.0 } else { at(x, y, 0) },
    );
    let [with, without] =
        [&hot, &input].map(|image| restore(image, &auto().outliers(Outliers::Keep)));
    assert_near(with.channels[0].sigma, without.channels[0].sigma, 0.02);
    for (pixel, (value, expected)) in with.image.values().zip(without.image.values()).enumerate() {
        let expected = if pixel == 50 * 96 + 41 { 60_000.0 } else { expected };
        assert_below((value - expected).abs(), 12.0);
    }
}

#[test]
fn a_saturated_plateau_stays_level_and_nothing_rises_above_it() {
    for offset in [0.0, 32768.0] {
        let light = draw((160, 128), Grey, F32, |x, y, _| {
            6000.0 - 60.0 * (x as f64 - 80.0).hypot(y as f64 - 60.0).min(80.0)
        });
        let sensor = |image: &Image| map(image, U16, |value| offset + value.min(4095.0));
        let result = restore(&sensor(&noisy(&light, 40.0)), &auto());
        assert_near(result.channels[0].sigma, 40.0, 0.08);
        for (value, light) in result.image.values().zip(light.values()) {
            assert_below(value, offset + 4095.0);
            assert!(light < 4800.0 || value > offset + 4085.0, "{value} on the plateau");
        }
    }
}

#[test]
fn tiles_leave_no_seam_in_a_faint_gradient() {
    let clean = draw((431, 310), Grey, F32, |x, y, _| 100.0 + 0.02 * x as f64 + 0.01 * y as f64);
    let input = noisy(&clean, 10.0);
    let [whole, tiled] =
        [auto(), auto().max_memory(8 << 20)].map(|options| restore(&input, &options));
    assert_eq!(whole.channels, tiled.channels);
    assert_below(rms(&whole.image, &tiled.image), 0.03);
    assert!(whole.image.values().zip(tiled.image.values()).all(|(a, b)| (a - b).abs() < 1.0));
}

#[test]
fn patches_improve_on_tv_when_deblurring_and_filling_in() {
    let (clean, psf) = (camera((128, 112)), "box:5".parse().unwrap());
    let blurred = add_noise(&add_blur(&clean, &psf, Border::Unknown), 2.0, 1).unwrap();
    let mask = draw((128, 112), Grey, U8, |x, y, _| f64::from((7 * x + 13 * y + x * y) % 5 > 0));
    for (input, options) in
        [(&blurred, auto().psf(&psf)), (&noisy(&clean, 15.0), auto().mask(&mask))]
    {
        let [mixed, dct, tv] = [Prior::Auto, Prior::Dct, Prior::Tv]
            .map(|prior| restore(input, &options.clone().prior(prior)).image);
        assert_below(loss(&clean, &mixed, &tv), -0.15);
        assert_below(loss(&clean, &dct, &tv), -0.05);
    }
}
