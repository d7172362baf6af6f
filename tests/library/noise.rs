//! Estimating the noise.

use crate::scenes::*;
use denoise_image::{Layout, Noise, SampleType, Shape, add_noise, sigma_for_bsnr};

fn estimate(image: &Image) -> f64 {
    restore(image, &auto().alpha(0.0)).channels[0].sigma
}

#[test]
fn white_noise_is_measured_in_every_channel() {
    for name in ["camera.png", "coins.png", "astronaut.png"] {
        for sigma in [15.0, 50.0] {
            let input = noisy(&photo(name, (0, 0), (256, 256)), sigma);
            for channel in restore(&input, &auto().alpha(0.0)).channels {
                assert_near(channel.sigma, sigma, 0.04);
            }
        }
    }
}

#[test]
fn noise_of_one_level_is_measured() {
    let ramp = draw((200, 200), Grey, F32, |x, _, _| 100.0 + x as f64 / 20.0);
    let rounded = map(&noisy(&ramp, 1.0), U8, |value| value);
    assert_near(estimate(&rounded), (1.0 + 1.0 / 12.0_f64).sqrt(), 0.05);
}

#[test]
fn thin_images_and_those_full_of_holes_are_measured() {
    for part in [(4000, 1), (1, 4000), (5, 900)] {
        assert_near(
            estimate(&noisy(&draw(part, Grey, F32, |x, y, _| (x + y) as f64), 9.0)),
            9.0,
            0.08,
        );
    }
    let holes = draw(
        (200, 200),
        Grey,
        F32,
        |x, y, _| if x % 8 == 7 && y % 8 == 7 { f64::NAN } else { 5.0 },
    );
    assert_near(estimate(&noisy(&holes, 9.0)), 9.0, 0.08);
}

#[test]
fn a_flat_frame_changes_neither_sigma_nor_any_rule() {
    let picture = noisy(&camera((160, 160)), 15.0);
    let at = sampler(&picture);
    let inside = |i: usize| (403..563).contains(&i);
    for frame in [0.0, 128.0] {
        let framed = draw((900, 900), Grey, F32, |x, y, c| {
            if inside(x) && inside(y) { at(x - 403, y - 403, c) } else { frame }
        });
        assert_near(estimate(&framed), 15.0, 0.05);
        for rule in [Rule::Upre, Rule::Gcv, Rule::Chi2] {
            let [alone, framed] =
                [&picture, &framed].map(|i| restore(i, &tv().rule(rule)).channels[0].alpha);
            assert_near(framed, alone, 0.25);
        }
    }
}

#[test]
fn clipped_shadows_and_plateaus_are_ignored() {
    let ramp = noisy(&draw((400, 200), Grey, F32, |x, _, _| x as f64 * 0.5 - 120.0), 12.0);
    let shadows = map(&ramp, U8, |value| value);
    let twelve_bits = map(&ramp, U16, |value| (4095.0 - value).min(4095.0));
    let offset = map(&ramp, U16, |value| value.max(0.0) + 32768.0);
    for image in [shadows, twelve_bits, offset] {
        assert_near(estimate(&image), 12.0, 0.05);
    }
}

#[test]
fn hot_pixels_are_ignored() {
    let hot = draw(
        (128, 128),
        Grey,
        U16,
        |x, y, _| if (x * 7 + y * 131) % 499 == 0 { 6e4 } else { 80.0 },
    );
    assert_near(estimate(&noisy(&hot, 4.0)), 4.0, 0.06);
}

#[test]
fn synthetic_noise_has_its_level_and_seed_and_spares_alpha() {
    let clean =
        draw((100, 100), GreyAlpha, F32, |x, _, c| if c == 1 { 0.5 } else { (x % 2 * 20) as f64 });
    let [first, again, other] = [1, 1, 2].map(|seed| add_noise(&clean, 3.0, seed).unwrap());
    assert!(first == again && first != other);
    assert_near(rms(&clean, &first), 3.0, 0.03);
    assert!(first.values().skip(1).step_by(2).all(|alpha| alpha == 0.5));
    assert_near(sigma_for_bsnr(&clean, 20.0), 1.0, 1e-9);
}

/// White noise through the filter [1 2 1] ⊗ [1 2 1], which correlates neighbours by 2/3.
fn correlated_noise(part: (usize, usize), sigma: f64) -> impl Fn(usize, usize, usize) -> f64 {
    let white =
        sampler(&noisy(&draw((part.0 + 2, part.1 + 2), Grey, F32, |_, _, _| 0.0), sigma / 6.0));
    move |x, y, c| {
        (0..9)
            .map(|i| [1., 2., 1.][i % 3] * [1., 2., 1.][i / 3] * white(x + i % 3, y + i / 3, c))
            .sum()
    }
}

/// Discs of many brightnesses on a dark ground.
fn cells() -> Image {
    draw((384, 384), Grey, F32, |x, y, _| {
        let is_inside = ((x % 96) as f64 - 48.0).hypot((y % 96) as f64 - 48.0) < 40.0;
        if is_inside { 30.0 + 25.0 * (x / 96 + y / 96 * 4) as f64 } else { 10.0 }
    })
}

fn loss_to_best_tv(clean: &Image, input: &Image, options: &Options) -> f64 {
    let best = restore(input, &tv().rule(Rule::Oracle).reference(clean)).image;
    loss(clean, &restore(input, options).image, &best)
}

#[test]
fn white_noise_is_reported_as_even_and_uncorrelated() {
    for name in ["camera.png", "coins.png", "astronaut.png"] {
        let input = noisy(&photo(name, (0, 0), (320, 320)), 25.0);
        for channel in restore(&input, &auto().alpha(0.0)).channels {
            assert_eq!((channel.noise.levels.len(), channel.noise.correlation), (1, [0.0; 2]));
        }
    }
}

#[test]
fn correlated_noise_is_measured_and_removed() {
    let clean = cells();
    let (at, noise) = (sampler(&clean), correlated_noise(size(&clean), 12.0));
    let input = draw(size(&clean), Grey, F32, |x, y, c| at(x, y, c) + noise(x, y, c));
    let channel = &restore(&input, &auto().alpha(0.0)).channels[0];
    assert_near(channel.sigma, 12.0, 0.12);
    channel.noise.correlation.iter().for_each(|&value| assert_near(value, 2.0 / 3.0, 0.1));
    assert_below(loss_to_best_tv(&clean, &input, &tv()), 0.5);
}

#[test]
fn photon_noise_is_measured_or_stated_and_removed() {
    let clean = cells();
    let (at, unit) = (sampler(&clean), sampler(&noisy(&map(&clean, F32, |_| 0.0), 1.0)));
    let level = |brightness: f64| (3.0 * brightness + 4.0).sqrt();
    let input =
        draw(size(&clean), Grey, F32, |x, y, c| at(x, y, c) + level(at(x, y, c)) * unit(x, y, c));
    let stated = tv().noise(Noise::Camera { gain: 3.0, read_noise: 2.0 });
    for options in [tv(), stated] {
        let levels = restore(&input, &options).channels.remove(0).noise.levels;
        assert!(levels.len() > 1);
        for [brightness, sigma] in levels.into_iter().filter(|level| level[0] > 5.0) {
            assert_near(sigma, level(brightness), 0.15);
        }
        assert_below(loss_to_best_tv(&clean, &input, &options), 0.2);
    }
}

#[test]
fn photon_noise_goes_on_growing_in_bright_things_too_small_to_measure() {
    let clean = draw((384, 384), Grey, F32, |x, y, _| {
        let is_spot = ((x % 48) as f64 - 24.0).hypot((y % 48) as f64 - 24.0) < 3.5;
        if is_spot { 400.0 } else { 10.0 + x as f64 / 5.0 }
    });
    let (at, unit) = (sampler(&clean), sampler(&noisy(&map(&clean, F32, |_| 0.0), 1.0)));
    let input = draw(size(&clean), Grey, F32, |x, y, c| {
        at(x, y, c) + (3.0 * at(x, y, c)).sqrt() * unit(x, y, c)
    });
    let levels = restore(&input, &auto().alpha(0.0)).channels.remove(0).noise.levels;
    let [brightness, sigma] = levels[levels.len() - 1];
    assert_below(300.0, brightness);
    assert_near(sigma, (3.0 * brightness).sqrt(), 0.15);
}

#[test]
fn clipping_does_not_make_the_risk_rule_oversmooth() {
    let clean = asset("camera.png");
    let input = noisy(&clean, 50.0);
    for options in [tv(), tv().sigma(50.0)] {
        assert_below(loss_to_best_tv(&clean, &input, &options), 0.1);
    }
}

#[test]
fn good_photographs_are_barely_touched() {
    for name in ["camera.png", "coins.png", "astronaut.png"] {
        let input = asset(name);
        assert_below(
            rms(&input, &restore(&input, &auto()).image),
            255.0 * 10_f64.powf(-38.0 / 20.0),
        );
    }
}

#[test]
fn detail_that_a_shake_lets_through_does_not_lower_the_estimate() {
    let tap = |x: usize, y: usize| f64::from((x * x + y * 3).is_multiple_of(7));
    let psf = Psf::from_image(&draw((9, 9), Grey, F32, |x, y, _| tap(x, y)), 1).unwrap();
    let input =
        noisy(&add_blur(&photo("coins.png", (0, 0), (200, 200)), &psf, Border::Unknown), 0.8);
    let options = auto().prior(Prior::Tikhonov).alpha(1.0).psf(&psf);
    let sigma = restore(&input, &options).channels[0].sigma;
    assert!((0.75..1.1).contains(&sigma), "{sigma}");
}

#[test]
fn a_stated_gain_finds_the_black_level() {
    let light = cells();
    let (at, unit) = (sampler(&light), sampler(&noisy(&map(&light, F32, |_| 0.0), 1.0)));
    let stated = tv().alpha(0.0).noise(Noise::Camera { gain: 3.0, read_noise: 2.0 });
    for offset in [0.0, 100.0, 2048.0, -300.0] {
        let sample =
            |x, y, c| offset + at(x, y, c) + (3.0 * at(x, y, c) + 4.0).sqrt() * unit(x, y, c);
        let input = draw(size(&light), Grey, F32, sample);
        let [found, told] = [stated.clone(), stated.clone().offset(offset)]
            .map(|options| engine().choose(&input, &options).unwrap().remove(0));
        assert_eq!(told.noise.offset, Some(offset));
        assert_below((found.noise.offset.unwrap() - offset).abs(), 3.0);
        assert_near(found.sigma, told.sigma, 0.05);
    }
}

fn found(image: &Image) -> denoise_image::ChannelReport {
    engine().choose(image, &auto().alpha(0.0)).unwrap().remove(0)
}

#[test]
fn lattices_and_speckle_are_not_taken_for_noise() {
    let lattice = draw((192, 192), Grey, F32, |x, y, _| {
        let [a, b] = [0.4, 0.4 + std::f64::consts::FRAC_PI_2].map(|turn: f64| {
            ((x as f64 * turn.cos() + y as f64 * turn.sin()) / 6.7).rem_euclid(1.0) - 0.5
        });
        200.0 * (-(a * a + b * b) / 0.065).exp()
    });
    let grains = correlated_noise((194, 194), 1.0);
    let speckle = draw((192, 192), Grey, F32, |x, y, c| {
        let sprayed = |i: usize| f64::from(grains(x + i % 3, y + i / 3, c) > 0.0);
        (0..9).map(|i| 12.0 * [1., 2., 1.][i % 3] * [1., 2., 1.][i / 3] * sprayed(i)).sum()
    });
    for scene in [lattice, speckle] {
        // Taking the scene for noise gives ten times as much.
        assert_below(found(&noisy(&scene, 4.0)).sigma, 6.0);
    }
}

#[test]
fn noise_that_differs_by_place_is_measured_there() {
    let clean = photo("coins.png", (0, 0), (256, 192));
    let (at, unit) = (sampler(&clean), sampler(&noisy(&map(&clean, F32, |_| 0.0), 1.0)));
    let level = |x: usize| if x < 150 { 6.0 } else { 24.0 };
    let input = draw(size(&clean), Grey, F32, |x, y, c| at(x, y, c) + level(x) * unit(x, y, c));
    let [least, most] = found(&input).noise.places;
    assert_near(most / least, 4.0, 0.4);
    let dct = auto().prior(Prior::Dct);
    let whole = restore(&input, &dct).image;
    for left in [0, 176] {
        let [clean, input, whole] = [&clean, &input, &whole].map(|i| crop(i, (left, 0), (80, 192)));
        let alone = restore(&input, &dct.clone().sigma(level(left)).alpha(2.7 * level(left))).image;
        assert_below(loss(&clean, &whole, &alone), 0.4);
    }
}

#[test]
fn stripes_of_rows_are_measured_and_removed() {
    let clean = draw((160, 96), Grey, F32, |x, y, _| 100.0 + 20.0 * ((x + y) as f64 / 25.0).sin());
    let rows = sampler(&noisy(&draw((1, 96), Grey, F32, |_, _, _| 0.0), 3.0));
    let at = sampler(&add_noise(&clean, 6.0, 2).unwrap());
    let input = draw(size(&clean), Grey, F32, |x, y, c| at(x, y, c) + rows(0, y, 0));
    let row_means = |image: &Image| {
        let at = sampler(image);
        draw((1, 96), Grey, F32, |_, y, _| (0..160).map(|x| at(x, y, 0)).sum::<f64>() / 160.0)
    };
    let result = restore(&input, &auto());
    let [across, down] = result.channels[0].noise.correlation;
    assert_below(down + 0.05, across);
    let [before, after] = [&input, &result.image].map(|i| rms(&row_means(&clean), &row_means(i)));
    assert_below(after, 0.45 * before);
}

#[test]
fn a_photomultiplier_s_few_photons_are_no_drawing() {
    use rand::{RngExt, SeedableRng};
    let mut random = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1);
    // Four pixels in ten have a pulse of any height, and the others none.
    let pulse =
        |_| if random.random_bool(0.42) { 60.0 * random.random::<f64>() + 1.0 } else { 0.0 };
    let shape = Shape::new(96, 96, Layout::Grey);
    let image = Image::from_values(shape, SampleType::U16, (0..shape.pixels()).map(pulse)).unwrap();
    let flat = map(&image, SampleType::U16, |_| 13.0);
    let left = crate::support::rms(&restore(&image, &auto()).image, &flat);
    assert_below(left, 0.2 * crate::support::rms(&image, &flat));
}
