//! Hot, cold and impulse pixels, and the real things that look like them.

use crate::scenes::*;
use denoise_image::{NoData, Outliers};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

const SIZE: (usize, usize) = (128, 128);

/// Sixteen stars on a sky of 500, at all places between the pixels.
fn sky(width: f64, peak: f64) -> Image {
    draw(SIZE, Grey, F32, |x, y, _| {
        let [across, down] = [x, y].map(|i| (i % 32) as f64 - 15.0 - (i / 32) as f64 / 4.0);
        500.0 + peak * (-(across * across + down * down) / (2.0 * width * width)).exp()
    })
}

/// With a share of the samples changed by `fault`, which is given a random number from 0 to 1.
fn with_faults(image: &Image, share: f64, fault: impl Fn(f64, f64) -> f64) -> Image {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(5);
    let values = image.values().map(|value| match random.random::<f64>() / share {
        draw if draw < 1.0 => fault(value, draw),
        _ => value,
    });
    Image::from_values(image.shape(), image.sample_type(), values.collect::<Vec<_>>()).unwrap()
}

/// Only the outliers go, since the strength is next to nothing.
fn cleaned(image: &Image, outliers: Outliers) -> Restored {
    restore(image, &auto().prior(Prior::Network).sigma(1.0).alpha(1e-9).outliers(outliers))
}

fn differing(a: &Image, b: &Image, by: f64) -> usize {
    a.values().zip(b.values()).filter(|(a, b)| (a - b).abs() > by).count()
}

#[test]
fn hot_and_cold_pixels_go_and_are_counted() {
    let good = map(&noisy(&sky(1.6, 1200.0), 22.0), U16, |value| value);
    let bad = with_faults(&good, 0.01, |value, draw| {
        value + [-300.0, 300.0, 2000.0, 30_000.0][(4.0 * draw) as usize]
    });
    let (result, faults) = (cleaned(&bad, Outliers::Auto), differing(&good, &bad, 0.0));
    assert_eq!(result.warnings, [Warning::Outliers(differing(&bad, &result.image, 0.0))]);
    assert!(20 * differing(&good, &result.image, 120.0) < faults);
    assert!(cleaned(&bad, Outliers::Keep).image == bad);
    assert!(restore(&bad, &tv().alpha(1e-9)).image == bad);
    assert!(restore(&bad, &auto().prior(Prior::Auto).alpha(0.0)).image == bad);
    assert!(restore(&bad, &tv().alpha(0.0).outliers(Outliers::Remove)).image == result.image);
}

#[test]
fn undersampled_stars_stay_even_among_hot_pixels() {
    for width in [0.3, 0.45, 0.6] {
        let stars = noisy(&sky(width, 8000.0), 22.0);
        assert_eq!(cleaned(&stars, Outliers::Auto).warnings, [], "stars with a σ of {width}");
    }
    let stars = noisy(&sky(0.6, 2000.0), 22.0);
    let result = cleaned(&with_faults(&stars, 0.004, |value, _| value + 5000.0), Outliers::Auto);
    assert_below(differing(&stars, &result.image, 200.0) as f64, 3.0);
}

#[test]
fn single_photons_drawn_dots_and_lone_points_on_nothing_stay() {
    let glow = noisy(&sky(3.0, 600.0), 8.0);
    let photons = with_faults(&glow, 0.03, |value, draw| value - 300.0 * draw.ln());
    let dots =
        with_faults(&draw(SIZE, Grey, U8, |x, _, _| (x / 40 * 60) as f64), 0.002, |_, _| 250.0);
    let points = with_faults(&noisy(&sky(1.0, 0.0), 5.0), 0.002, |value, _| value + 900.0);
    for image in [photons, dots, points, camera((200, 200))] {
        assert_eq!(cleaned(&image, Outliers::Auto).warnings, []);
    }
}

#[test]
fn salt_and_pepper_go_in_each_colour() {
    let clean = map(&photo("astronaut.png", (60, 20), SIZE), U8, |value| 20.0 + 0.8 * value);
    let input = with_faults(&noisy(&clean, 3.0), 0.05, |_, draw| 255.0 * draw.round());
    assert_below(rms(&clean, &cleaned(&input, Outliers::Auto).image), 4.0);
}

#[test]
fn a_missing_pixel_is_no_outlier_and_the_residual_has_those_that_are() {
    let good = noisy(&sky(1.6, 1200.0), 22.0);
    let bad = with_faults(&good, 0.004, |value, draw| if draw < 0.5 { 7.0 } else { value + 900.0 });
    let options = auto().no_data(NoData::Value(7.0)).keeps_residual(true);
    let result = restore(&bad, &options.prior(Prior::Network).alpha(1e-9));
    let residual = result.residual.unwrap();
    for ((before, after), removed) in bad.values().zip(result.image.values()).zip(residual.values())
    {
        assert!((before == 7.0) == (after == 7.0) && (before - after - removed).abs() < 1e-3);
    }
    assert!(matches!(result.warnings[..], [Warning::Outliers(20..)]));
}

#[test]
fn cold_pixels_that_reach_down_into_the_noise_go() {
    let good = noisy(&sky(1.6, 1200.0), 22.0);
    let bad = with_faults(&good, 0.04, |value, draw| value - 50.0 - 130.0 * draw);
    let result = cleaned(&bad, Outliers::Auto).image;
    assert!(3 * differing(&good, &result, 120.0) < differing(&good, &bad, 120.0));
}

#[test]
fn the_other_colours_of_a_missing_pixel_are_no_outliers() {
    let clean = map(&photo("astronaut.png", (60, 20), SIZE), F32, |value| value);
    let mut values: Vec<_> = noisy(&clean, 3.0).values().collect();
    for pixel in values.chunks_mut(3).step_by(97) {
        pixel[..2].copy_from_slice(&[f64::NAN, 5000.0]);
    }
    let image = Image::from_values(clean.shape(), F32, values).unwrap();
    assert_eq!(differing(&image, &cleaned(&image, Outliers::Remove).image, 1000.0), 0);
}

#[test]
fn what_lies_under_a_mask_is_no_outlier_and_changes_nothing() {
    let input = noisy(&camera((40, 40)), 3.0);
    let (at, is_hole) = (sampler(&input), |x: usize, y: usize| (x * 5 + y * 3).is_multiple_of(11));
    let mask = draw((40, 40), Grey, U8, |x, y, _| f64::from(!is_hole(x, y)));
    let psf = Psf::gaussian(1.0).unwrap();
    for options in [tv().outliers(Outliers::Remove), tv().psf(&psf)] {
        let [dark, bright] = [0.0, 900.0].map(|hidden| {
            let value = |x, y, c| if is_hole(x, y) { hidden } else { at(x, y, c) };
            restore(&draw((40, 40), Grey, F32, value), &options.clone().alpha(1.0).mask(&mask))
        });
        assert_eq!(dark.warnings, bright.warnings);
        assert!(dark.image == bright.image);
        assert!(!dark.warnings.iter().any(|w| matches!(w, Warning::Outliers(50..))));
    }
}
