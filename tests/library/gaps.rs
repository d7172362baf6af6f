//! Missing pixels of every kind.

use crate::scenes::*;
use denoise_image::SampleType::{F64, I16, U32};
use denoise_image::{NoData, SampleType};

type Place = fn(usize, usize) -> bool;

/// `image` with `value` wherever `is_gap`.
fn with_gaps(image: &Image, sample_type: SampleType, value: f64, is_gap: Place) -> Image {
    let at = sampler(image);
    let sample = |x, y, c| if is_gap(x, y) { value } else { at(x, y, c) };
    draw(size(image), image.shape().layout, sample_type, sample)
}

/// The RMS error of the pixels where `counts`.
fn error(clean: &Image, image: &Image, counts: impl Fn(usize, usize) -> bool) -> f64 {
    let at = sampler(clean);
    let kept = |x, y, c| if counts(x, y) { at(x, y, c) } else { f64::NAN };
    rms(&draw(size(clean), clean.shape().layout, F32, kept), &map(image, F32, |value| value))
}

/// The scene, and whole counts of it with noise.
fn counts(part: (usize, usize)) -> (Image, Image) {
    let clean = map(&camera(part), F32, |value| 4.0 * value + 500.0);
    (clean.clone(), map(&noisy(&clean, 30.0), F32, f64::round))
}

#[test]
fn pixels_beside_a_wide_gap_are_as_good_as_at_the_edge_of_an_image() {
    let (clean, input) = counts((128, 200));
    let cut = |image: &Image| crop(image, (41, 0), (87, 200));
    for options in [auto(), auto().prior(Prior::Dct), auto().prior(Prior::L1)] {
        let edge = restore(&cut(&input), &options).image;
        let result = restore(&with_gaps(&input, F32, f64::NAN, |x, _| x < 41), &options).image;
        let [edge, result] =
            [edge, cut(&result)].map(|image| error(&cut(&clean), &image, |x, _| x < 8));
        assert_below(result, 1.1 * edge);
    }
}

#[test]
fn every_kind_of_gap_gives_the_same_valid_pixels_and_keeps_its_value() {
    let (_, input) = counts((72, 64));
    let is_gap: Place = |x, y| 3 * x + y < 50 || y > 57;
    let validity = draw((72, 64), Grey, U8, |x, y, _| f64::from(!is_gap(x, y)));
    let psf = Psf::gaussian(1.0).unwrap();
    for options in [auto(), tv().psf(&psf).alpha(30.0), auto().prior(Prior::Tikhonov).alpha(0.5)] {
        let expected = restore(&with_gaps(&input, F32, f64::NAN, is_gap), &options).image;
        for (sample_type, value, options) in [
            (I16, -9999.0, options.clone()),
            (U32, 4_294_967_295.0, options.clone()),
            (F64, -f64::MAX, options.clone()),
            (U16, 0.0, options.clone()),
            (F32, 1000.5, options.clone()),
            (F32, 1000.1, options.clone().no_data(NoData::Value(1000.1))),
            (U16, 900.0, options.clone().no_data(NoData::None).validity(&validity)),
        ] {
            let stored = with_gaps(&input, sample_type, value, is_gap);
            let result = restore(&stored, &options);
            assert!(with_gaps(&result.image, sample_type, value, is_gap) == result.image);
            assert_eq!(result.missing.pixels, validity.values().filter(|&v| v == 0.0).count());
            let change = error(&expected, &result.image, |x, y| !is_gap(x, y));
            assert!(change < 1.0, "{sample_type} {value}: {change}");
        }
    }
}

#[test]
fn scattered_flags_of_several_values_are_found() {
    let at = sampler(&counts((64, 64)).1);
    let flag = |x: usize, y: usize| [-2.0, -1.0, 30_000.0].get((7 * x + 13 * y) % 97).copied();
    let input = draw((64, 64), Grey, I16, |x, y, c| flag(x, y).unwrap_or(at(x, y, c) + 2000.0));
    assert_eq!(restore(&input, &tv()).missing.values, [-2.0, -1.0, 30_000.0]);
    assert_eq!(restore(&input, &tv().no_data(NoData::None)).missing.pixels, 0);
}

#[test]
fn a_photon_counters_flags_are_found_right_below_its_counts() {
    let faint = map(&noisy(&draw((48, 48), Grey, F32, |_, _, _| 2.0), 1.2), I16, |v| v.max(0.0));
    let dead = with_gaps(&faint, I16, -2.0, |x, y| (7 * x + 13 * y) % 97 == 0);
    let bars: [Place; 2] = [|x, _| x / 7 == 3, |_, y| y / 7 == 3];
    for bar in bars {
        let input = with_gaps(&dead, I16, -1.0, bar);
        let result = restore(&input, &tv());
        assert_eq!(result.missing.values, [-2.0, -1.0]);
        assert!(input.values().zip(result.image.values()).all(|(a, b)| a.min(0.0) == b.min(0.0)));
    }
    let hot = with_gaps(&with_gaps(&dead, I16, -1.0, bars[0]), I16, 32767.0, |x, y| x + y == 9);
    assert_eq!(restore(&hot, &tv()).missing.values, [-2.0, -1.0, 32767.0]);
    assert_eq!(restore(&map(&faint, I16, |value| value - 1.0), &tv()).missing.pixels, 0);
}

#[test]
fn many_scattered_gaps_leave_the_noise_level_right() {
    let is_gap: Place = |x, y| (x * x * 31 + y * y * 17 + x * y * 7 + x) % 101 < 9;
    let input = with_gaps(&counts((160, 160)).1, F32, f64::NAN, is_gap);
    assert_near(engine().choose(&input, &tv()).unwrap()[0].sigma, 30.0, 0.12);
}

#[test]
fn gaps_in_the_quiet_blocks_do_not_change_the_noise_level() {
    // Only the left quarter is free of texture, and each of its blocks has a gap.
    let texture = sampler(&noisy(&draw((160, 160), Grey, F32, |_, _, _| 0.0), 10.0));
    let scene = draw((160, 160), Grey, F32, |x, y, c| 4.0 * f64::from(x >= 40) * texture(y, x, c));
    let is_gap: Place = |x, y| x < 40 && x % 8 == 3 && y % 8 == 5;
    let whole = noisy(&scene, 10.0);
    let sigma = |image: &Image| engine().choose(image, &tv()).unwrap()[0].sigma;
    assert_near(sigma(&with_gaps(&whole, F32, f64::NAN, is_gap)), sigma(&whole), 0.03);
}

#[test]
fn no_valid_pixel_takes_the_no_data_value() {
    let flat = noisy(&draw((48, 48), Grey, U8, |_, _, _| 100.0), 6.0);
    let result = restore(&flat, &auto().no_data(NoData::Value(100.0))).image;
    assert!(flat.values().zip(result.values()).all(|(a, b)| (a == 100.0) == (b == 100.0)));
    assert_below(rms(&result, &map(&flat, U8, |_| 100.0)), 1.5);
}

#[test]
fn the_blend_at_the_edge_of_interpolated_padding_is_missing_too() {
    let at = sampler(&counts((64, 48)).1);
    let share = |x: usize| (x as f64 - 9.6).clamp(0.0, 1.0);
    let input = draw((64, 48), Grey, U16, |x, y, c| share(x) * at(x, y, c));
    assert_eq!(restore(&input, &tv()).missing.pixels, 11 * 48);

    // A wedge, as rotation leaves it, which tapers out at the top.
    let share = |x: usize, y: usize| (y as f64 + x as f64 / 6.0 - 7.1).clamp(0.0, 1.0);
    let input = draw((64, 48), Grey, F32, |x, y, c| share(x, y) * at(x, y, c));
    let result = restore(&input, &tv().alpha(1e3)).image;
    let blended = |x, y| share(x, y) < 1.0;
    assert_eq!(error(&input, &result, blended), 0.0);
}

#[test]
fn plateaus_drawings_and_faint_counts_are_no_padding() {
    let disc = |x: usize, y: usize| (x as f64 - 32.0).hypot(y as f64 - 32.0) < 15.0;
    let drawing = draw((64, 64), Grey, F32, |x, y, _| 200.0 * f64::from(disc(x, y)));
    let slope = draw((64, 64), Grey, F32, |x, _, _| 200.0 + 2.0 * x as f64);
    for (index, image) in [
        add_blur(&drawing, &Psf::gaussian(2.0).unwrap(), Border::Unknown),
        drawing,
        map(&noisy(&slope, 8.0), U8, |value| value),
        map(&noisy(&map(&slope, F32, |_| -1.0), 1.0), U8, |value| value),
    ]
    .iter()
    .enumerate()
    {
        assert_eq!(restore(image, &tv().alpha(1.0)).missing.pixels, 0, "image {index}");
    }
}

#[test]
fn an_infinite_brightness_ends_every_loop() {
    let at = sampler(&noisy(&photo("sample.png", (60, 60), (48, 48)), 10.0));
    let input = |odd: f64| {
        let sample = |x, y, c| if (x, y) == (20, 20) { odd } else { 1e-3 * at(x, y, c) };
        draw((48, 48), Rgb, F32, sample)
    };
    let [huge, missing] =
        [f32::MAX.into(), f64::NAN].map(|odd| restore(&input(odd), &auto().sigma(0.01)).image);
    assert_below(rms(&huge, &missing), 1e-3);
}
