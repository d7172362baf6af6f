//! Ordinary inputs that are easy to get wrong.

use crate::scenes::*;

#[test]
fn tiny_and_thin_images_keep_their_shape() {
    for layout in [Grey, Rgb] {
        for part in [(1, 1), (1, 37), (37, 1), (2, 2), (17, 19), (41, 35)] {
            let input = noisy(&draw(part, layout, U8, |x, y, _| (60 + x + y) as f64), 10.0);
            for options in [auto(), auto().sigma(10.0), auto().rule(Rule::Chi2)] {
                assert_eq!(restore(&input, &options).image.shape(), input.shape());
            }
        }
    }
}

#[test]
fn a_transposed_image_gives_the_transposed_result() {
    let transpose = |image: &Image| {
        let (at, (width, height)) = (sampler(image), size(image));
        draw((height, width), Grey, F32, |x, y, c| at(y, x, c))
    };
    let input = noisy(&camera((17, 40)), 25.0);
    let [upright, turned] =
        [&input, &transpose(&input)].map(|i| restore(i, &tv().alpha(19.0)).image);
    assert_below(rms(&upright, &transpose(&turned)), 0.01);
}

#[test]
fn constant_images_are_unchanged() {
    for (sample_type, value) in [(U8, 0.0), (U8, 255.0), (U16, 1234.0), (F32, -0.3)] {
        let input = draw((50, 40), Rgb, sample_type, |_, _, _| value);
        assert_eq!(restore(&input, &auto()).warnings, [Warning::NoNoise]);
        for options in [auto(), auto().sigma(5.0), auto().alpha(20.0)] {
            assert!(restore(&input, &options).image == input);
        }
    }
}

#[test]
fn drawings_are_practically_unchanged() {
    let ring = |x: usize, y: usize| (x as f64 - 90.0).hypot(y as f64 - 70.0);
    let drawings: [&dyn Fn(usize, usize) -> f64; 4] = [
        &|x, y| if (x / 13 + y / 9) % 2 == 0 { 30.0 } else { 220.0 },
        &|x, y| 255.0 * ((ring(x, y) % 11.0 - 5.5).abs() - 0.5).clamp(0.0, 1.0),
        &|x, y| if (x * 7 + y * 13 + x * y) % 5 < 2 && y % 12 < 8 { 0.0 } else { 255.0 },
        &|x, y| 20.0 + ring(x, y),
    ];
    for (index, drawing) in drawings.into_iter().enumerate() {
        let input = draw((200, 160), Grey, U8, |x, y, _| drawing(x, y));
        let change = rms(&input, &restore(&input, &auto()).image);
        assert!(change < 0.3, "drawing {index} changed by {change}");
    }
}

#[test]
fn a_small_drawing_with_an_edge_in_every_block_is_barely_changed() {
    let creases = draw((32, 32), Grey, U8, |x, y, _| {
        (25 * (x + y / 2).abs_diff(5 + (x + y / 2) / 10 * 10) + 3 * y) as f64
    });
    assert_below(rms(&creases, &restore(&creases, &auto()).image), 1.0);
}

#[test]
fn grey_stored_as_rgb_gives_the_grey_result() {
    let as_rgb = |image: &Image| {
        let at = sampler(image);
        draw(size(image), Rgb, U8, |x, y, _| at(x, y, 0))
    };
    let grey = noisy(&crop(&asset("coins.png"), (20, 20), (48, 40)), 20.0);
    for options in [auto(), auto().sigma(20.0), auto().alpha(15.0)] {
        assert!(restore(&as_rgb(&grey), &options).image == as_rgb(&restore(&grey, &options).image));
    }
}

#[test]
fn one_coloured_mark_on_grey_survives() {
    let at = sampler(&noisy(&map(&camera((700, 700)), U8, |value| value), 10.0));
    let is_mark = |x: usize, y: usize| x >= 697 && y >= 697;
    let input =
        draw(
            (700, 700),
            Rgb,
            U8,
            |x, y, c| if is_mark(x, y) { [255., 0., 0.][c] } else { at(x, y, 0) },
        );
    let result = sampler(&restore(&input, &tv()).image);
    assert!(result(698, 698, 0) > 200.0 && result(698, 698, 1) < 50.0);
}

#[test]
fn an_unused_colour_stays_black() {
    let at = sampler(&asset("sample.png"));
    let input = draw((40, 40), Rgb, U8, |x, y, c| if c == 2 { 0.0 } else { at(x, y, c) });
    let result = restore(&input, &auto());
    assert!(result.image.values().skip(2).step_by(3).all(|blue| blue == 0.0));
    assert_below(5.0, rms(&input, &result.image));
}

#[test]
fn scale_offset_and_sample_type_do_not_change_the_result() {
    let input = noisy(&crop(&asset("camera.png"), (70, 30), (80, 80)), 10.0);
    let expected =
        [tv(), auto()].map(|options| restore(&map(&input, F32, |value| value), &options).image);
    for (sample_type, scale, offset, limit) in [
        (U8, 1.0, 0.0, 0.3_f64),
        (U16, 16.0, 0.0, 0.03),
        (U16, 1.0, 32768.0, 0.3),
        (F32, 1e-6, 0.0, 0.03),
        (F32, 1e6, 0.0, 0.03),
        (F32, 1e-30, 0.0, 0.03),
        (F32, 1.0, -1e5, 0.03),
    ] {
        // A change in the last digit can swap two members of a group.
        for ((options, limit), expected) in
            [(tv(), limit), (auto(), limit.max(0.1))].iter().zip(&expected)
        {
            let result =
                restore(&map(&input, sample_type, |value| value * scale + offset), options);
            let error = rms(expected, &map(&result.image, F32, |value| (value - offset) / scale));
            assert!(error < *limit, "{sample_type} × {scale} + {offset}: {error}");
        }
    }
}

#[test]
fn the_levels_of_a_narrow_16_bit_ramp_survive() {
    let ramp = draw((404, 50), Grey, U16, |x, _, _| (1000 + x / 4) as f64);
    assert!(restore(&ramp, &auto()).image == ramp);
    assert_below(rms(&ramp, &restore(&noisy(&ramp, 3.0), &auto()).image), 0.8);
}

#[test]
fn integers_saturate_instead_of_wrapping() {
    let edge = draw((64, 64), Rgb, U8, |x, _, c| if (x < 32) == (c == 0) { 255.0 } else { 0.0 });
    let result = restore(&noisy(&edge, 20.0), &auto().sigma(20.0)).image;
    assert!(edge.values().zip(result.values()).all(|(clean, value)| (clean - value).abs() < 90.0));
}

#[test]
fn floats_are_neither_clipped_nor_rescaled() {
    let clean = draw((64, 64), Grey, F32, |x, _, _| if x < 32 { -0.01 } else { 4.0 });
    assert_below(rms(&clean, &restore(&noisy(&clean, 0.01), &auto()).image), 0.003);
}

#[test]
fn pixels_that_are_not_finite_stay_and_do_not_spread() {
    let input = noisy(&camera((64, 64)), 15.0);
    let at = sampler(&input);
    let odd = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f32::MAX.into()];
    let holes =
        draw(
            (64, 64),
            Grey,
            F32,
            |x, y, c| if y == 20 && x % 16 == 5 { odd[x / 16] } else { at(x, y, c) },
        );
    let [with, without] = [&holes, &input].map(|image| restore(image, &auto().sigma(15.0)).image);
    for ((value, expected), before) in with.values().zip(without.values()).zip(holes.values()) {
        if before.abs() < 1e30 {
            assert_below((value - expected).abs(), 25.0);
        } else {
            assert!(value == before || (value.is_nan() && before.is_nan()));
        }
    }
}

#[test]
fn alpha_is_kept_and_hidden_colour_does_not_bleed() {
    let at = sampler(&asset("sample.png"));
    let is_hidden = |x: usize, y: usize| x + y < 50 || x == 70;
    for (layout, sample_type) in [(Rgba, U8), (GreyAlpha, U16)] {
        let [dark, bright] = [0.0, 255.0].map(|hidden| {
            let input = draw((91, 80), layout, sample_type, |x, y, c| {
                match (c == layout.colours(), is_hidden(x, y)) {
                    (true, true) => 0.0,
                    (true, false) => (1 + x + y) as f64,
                    (false, true) => hidden,
                    (false, false) => at(x, y, c),
                }
            });
            let result = restore(&input, &auto()).image;
            let (before, after) = (sampler(&input), sampler(&result));
            let kept = draw((91, 80), layout, sample_type, |x, y, c| {
                if c == layout.colours() || is_hidden(x, y) {
                    before(x, y, c)
                } else {
                    after(x, y, c)
                }
            });
            assert!(result == kept && rms(&input, &result) > 10.0);
            result
        });
        assert_eq!(rms(&dark, &bright), 0.0);
    }
}

#[test]
fn a_wholly_transparent_image_is_unchanged() {
    let input =
        draw((40, 40), Rgba, U8, |x, y, c| if c == 3 { 0.0 } else { (x * y * c % 255) as f64 });
    for options in [auto(), auto().alpha(9.0), auto().sigma(9.0)] {
        assert!(restore(&input, &options).image == input);
    }
}

#[test]
fn one_job_gives_the_same_bytes_every_time() {
    let input = crop(&asset("sample.png"), (100, 100), (48, 40));
    let first = restore(&input, &auto());
    for _ in 0..4 {
        let again = restore(&input, &auto());
        assert!(again.image == first.image && again.channels == first.channels);
    }
}
