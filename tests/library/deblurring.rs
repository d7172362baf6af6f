//! Deblurring and inpainting as users meet them.

use crate::scenes::*;
use clap::ValueEnum;
use denoise_image::{Basis, Orientation, flux, io};

/// A frame cut from a larger blurred scene: the truth, and what was seen.
fn frame(scene: &Image, psf: &Psf, sigma: f64) -> (Image, Image) {
    let ((width, height), margin) = (size(scene), psf.size().into_iter().max().unwrap() / 2);
    let cut =
        |image: &Image| crop(image, (margin, margin), (width - 2 * margin, height - 2 * margin));
    (cut(scene), noisy(&cut(&add_blur(scene, psf, Border::Unknown)), sigma))
}

fn shaken() -> Psf {
    Psf::motion(9.0, 30.0).unwrap()
}

/// Points on a black ground.
fn spots(side: usize, fluxes: &[((usize, usize), f64)]) -> Image {
    draw((side, side), Grey, F32, |x, y, _| {
        fluxes.iter().find(|spot| spot.0 == (x, y)).map_or(0.0, |spot| spot.1)
    })
}

#[test]
fn every_prior_improves_a_frame_and_none_rings_at_the_border() {
    let psf = shaken();
    let (clean, input) = frame(&camera((120, 110)), &psf, 2.0);
    let top = |image: &Image| crop(image, (0, 0), (size(image).0, 6));
    for &prior in Prior::value_variants() {
        let result = restore(&input, &auto().prior(prior).psf(&psf));
        let gain = loss(&clean, &input, &result.image);
        assert!(
            gain > 2.0 && result.warnings.is_empty(),
            "{prior:?} gained {gain} dB, {:?}",
            result.warnings
        );
        let at_border = rms(&top(&clean), &top(&result.image));
        assert!(
            at_border < 1.3 * rms(&clean, &result.image),
            "{prior:?} is off by {at_border} at the border"
        );
    }
}

#[test]
fn the_default_rule_comes_close_to_the_oracle() {
    for (psf, sigma) in [(Psf::gaussian(1.6).unwrap(), 1.0), (shaken(), 2.5)] {
        let (clean, input) = frame(&camera((150, 150)), &psf, sigma);
        let best = restore(&input, &tv().psf(&psf).rule(Rule::Oracle).reference(&clean)).image;
        assert_below(loss(&clean, &restore(&input, &tv().psf(&psf)).image, &best), 0.3);
    }
}

fn compressed(image: &Image, quality: u8) -> Image {
    let file = tempfile::Builder::new().suffix(".jpg").tempfile().unwrap();
    let stack = io::Stack::new([(map(image, U8, |value| value), ())], Default::default());
    stack.write(file.path(), &io::Saving::default().quality(quality)).unwrap();
    map(&io::read(file.path()).unwrap().0, F32, |value| value)
}

#[test]
fn correlated_noise_and_compression_are_not_amplified() {
    for psf in [0.8, 1.6].map(|sigma| Psf::gaussian(sigma).unwrap()) {
        let (clean, white) = frame(&camera((170, 170)), &psf, 1.5);
        let grain = noisy(&map(&clean, F32, |_| 0.0), 6.0);
        let grain = add_blur(&grain, &Psf::gaussian(0.6).unwrap(), Border::Periodic);
        let [at, grain] = [&white, &grain].map(sampler);
        let grainy = draw(size(&clean), Grey, F32, |x, y, c| at(x, y, c) + grain(x, y, c));
        for input in [grainy, compressed(&white, 70)] {
            let options = tv().psf(&psf);
            let best = restore(&input, &options.clone().rule(Rule::Oracle).reference(&clean)).image;
            let result = restore(&input, &options);
            assert!(result.channels[0].noise.correlation[0] > 0.15 && result.warnings.is_empty());
            assert_below(loss(&clean, &result.image, &best), 0.7);
        }
    }
}

#[test]
fn a_blurred_scene_does_not_pass_for_correlated_noise() {
    let texture = noisy(&draw((200, 200), Grey, F32, |_, _, _| 128.0), 40.0);
    for scene in [camera((200, 200)), photo("coins.png", (0, 0), (200, 200)), texture] {
        for psf in [Psf::gaussian(0.8).unwrap(), Psf::gaussian(2.0).unwrap(), shaken()] {
            let options = auto().prior(Prior::Tikhonov).alpha(1.0).psf(&psf);
            let channels = engine().choose(&frame(&scene, &psf, 2.0).1, &options).unwrap();
            assert_eq!(channels[0].noise.correlation, [0.0; 2]);
            assert_below(channels[0].sigma, 3.5);
        }
    }
}

#[test]
fn a_large_image_is_searched_on_windows_and_solved_in_tiles() {
    let psf = Psf::square(5).unwrap();
    let (clean, input) = frame(&photo("coins.png", (0, 0), (640, 520)), &psf, 3.0);
    let tiled = restore(&input, &tv().psf(&psf).max_memory(8 << 20));
    let alpha = tiled.channels[0].alpha;
    let [weaker, whole, stronger] =
        [0.6, 1.0, 1.6].map(|factor| restore(&input, &tv().psf(&psf).alpha(factor * alpha)).image);
    assert_below(rms(&whole, &tiled.image), 0.4);
    assert_below(loss(&clean, &whole, &weaker).max(loss(&clean, &whole, &stronger)), 0.1);
}

#[test]
fn colour_is_deblurred() {
    let psf = Psf::disk(2.5).unwrap();
    let (clean, input) = frame(&photo("astronaut.png", (110, 70), (90, 90)), &psf, 2.0);
    assert_below(2.0, loss(&clean, &input, &restore(&input, &auto().psf(&psf)).image));
}

#[test]
fn a_blurred_point_is_restored_at_its_own_position() {
    let ell = draw((5, 5), Grey, U8, |x, y, _| f64::from(x == 0 || y == 4));
    for psf in [Psf::square(4), Psf::square(5), Psf::from_image(&ell, 1)].map(Result::unwrap) {
        let input = add_blur(&spots(40, &[((17, 22), 1000.0)]), &psf, Border::Unknown);
        let result = restore(&input, &auto().psf(&psf));
        assert!(
            sampler(&result.image)(17, 22, 0) > 800.0
                && !result.warnings.contains(&Warning::Spikes(1))
        );
    }
}

#[test]
fn blur_is_true_convolution_with_the_origin_at_half_the_size() {
    let kernel = draw((4, 3), Grey, F32, |x, y, _| (1 + x + 4 * y) as f64);
    let blurred = add_blur(
        &spots(9, &[((4, 4), 78.0)]),
        &Psf::from_image(&kernel, 1).unwrap(),
        Border::Unknown,
    );
    assert_below(rms(&crop(&blurred, (2, 3), (4, 3)), &kernel), 1e-5);
}

#[test]
fn a_ramp_is_as_right_at_the_border_as_inside() {
    let psf = Psf::square(9).unwrap();
    let (clean, input) =
        frame(&draw((100, 90), Grey, F32, |x, y, _| (2 * x + y) as f64), &psf, 0.5);
    for prior in [Prior::Tv, Prior::Tikhonov] {
        let result = restore(&input, &auto().prior(prior).psf(&psf)).image;
        let [border, inside] = [(0, 0), (30, 0)]
            .map(|at| rms(&crop(&clean, at, (6, 82)), &crop(&result, at, (6, 82))));
        assert!(
            border < (2.0 * inside).max(2.0),
            "{prior:?}: {border} at the border, {inside} inside"
        );
    }
}

#[test]
fn spots_keep_their_flux_even_on_a_ground_at_zero() {
    let psf = Psf::gaussian(1.5).unwrap();
    let clean = spots(64, &[((20, 20), 2000.0), ((44, 40), 10_000.0)]);
    let blurred = add_blur(&clean, &psf, Border::Unknown);
    for input in [blurred.clone(), map(&noisy(&blurred, 2.0), U16, |value| value)] {
        let result = restore(&input, &auto().psf(&psf)).image;
        assert_near(flux(&result), flux(&input), 0.01);
        assert_near(flux(&crop(&result, (38, 34), (13, 13))), 10_000.0, 0.03);
    }
}

#[test]
fn the_pixel_basis_sharpens_a_star_field() {
    let psf = Psf::gaussian(1.5).unwrap();
    let clean = spots(48, &[((20, 20), 2000.0), ((24, 21), 1000.0), ((9, 38), 3000.0)]);
    let input = noisy(&add_blur(&clean, &psf, Border::Unknown), 1.0);
    let options = auto().prior(Prior::L1).basis(Basis::Pixels).nonnegative(true).psf(&psf);
    assert_below(10.0, loss(&clean, &input, &restore(&input, &options).image));
}

#[test]
fn a_hot_pixel_is_filled_in_and_reported() {
    let psf = Psf::gaussian(1.5).unwrap();
    let (_, calm) = frame(&map(&camera((76, 76)), F32, |value| 20.0 + value / 4.0), &psf, 1.0);
    let at = sampler(&calm);
    let [calm, hot] = [at(30, 30, 0), 60_000.0].map(|value| {
        let input = draw(
            (64, 64),
            Grey,
            U16,
            |x, y, c| if (x, y) == (30, 30) { value } else { at(x, y, c) },
        );
        restore(&input, &auto().psf(&psf))
    });
    assert_eq!((calm.warnings, hot.warnings), (vec![], vec![Warning::Spikes(1)]));
    assert_below(rms(&calm.image, &hot.image), 0.3);
}

#[test]
fn a_psf_that_is_much_too_wide_is_reported() {
    let (_, input) = frame(&camera((110, 110)), &Psf::gaussian(1.0).unwrap(), 1.5);
    let wide = Psf::gaussian(4.0).unwrap();
    for prior in [Prior::Tv, Prior::Tikhonov] {
        assert!(
            restore(&input, &auto().prior(prior).psf(&wide))
                .warnings
                .contains(&Warning::PsfMismatch)
        );
    }
}

#[test]
fn a_mask_is_filled_and_other_missing_pixels_are_kept() {
    let clean = camera((70, 64));
    let (at, is_hole) =
        (sampler(&clean), |x: usize, y: usize| y % 16 < 2 || (x * 5 + y * 3).is_multiple_of(7));
    let mask = draw((70, 64), Grey, U8, |x, y, _| if is_hole(x, y) { 0.0 } else { 255.0 });
    let damaged = draw((70, 64), Grey, F32, |x, y, c| match (x, y) {
        (5, 5) => f64::INFINITY,
        _ if is_hole(x, y) => f64::NAN,
        _ => at(x, y, c),
    });
    for prior in [Prior::Tv, Prior::Smooth, Prior::L1] {
        let result = restore(&damaged, &auto().prior(prior).mask(&mask)).image;
        assert_eq!(
            result.values().filter(|value| !value.is_finite()).collect::<Vec<_>>(),
            [f64::INFINITY]
        );
        assert_below(rms(&clean, &result), 12.0);
    }
}

#[test]
fn psf_and_mask_apply_as_displayed() {
    let psf = lopsided_psf();
    let shown = noisy(&add_blur(&camera((30, 21)), &psf, Border::Unknown), 1.0);
    let mask = draw((30, 21), Grey, U8, |x, y, _| f64::from(x > 3 || y > 1));
    let options = auto().prior(Prior::Smooth).alpha(0.01).psf(&psf).mask(&mask);
    let expected = restore(&shown, &options).image;
    for turn in (1..=8).filter_map(Orientation::from_exif) {
        // Turning the picture back is left to the `image` crate.
        let back = match turn {
            Orientation::Rotate90 => Orientation::Rotate270,
            Orientation::Rotate270 => Orientation::Rotate90,
            own_inverse => own_inverse,
        };
        let stored = |picture: &Image| {
            let at = sampler(picture);
            let pixels = image::Rgb32FImage::from_fn(30, 21, |x, y| {
                [at(x as usize, y as usize, 0) as f32; 3].into()
            });
            let mut turned = image::DynamicImage::from(pixels);
            turned.apply_orientation(back);
            let turned = turned.into_rgb32f();
            let part = (turned.width() as usize, turned.height() as usize);
            draw(part, Grey, F32, |x, y, _| turned[(x as u32, y as u32)][0].into())
        };
        let result = restore(&stored(&shown), &options.clone().orientation(turn)).image;
        assert!(rms(&stored(&expected), &result) < 0.5, "{turn:?}");
    }
}

#[test]
fn tiny_images_and_extreme_strengths_stay_finite() {
    let psf = Psf::square(7).unwrap();
    for part in [(1, 1), (5, 2)] {
        for border in [Border::Unknown, Border::Periodic] {
            let input = noisy(&camera(part), 5.0);
            for options in [
                auto(),
                tv().alpha(0.0),
                tv().alpha(1e30),
                auto().prior(Prior::Showalter).alpha(0.0),
            ] {
                let result = restore(&input, &options.psf(&psf).border(border)).image;
                assert!(result.shape() == input.shape() && result.values().all(f64::is_finite));
            }
        }
    }
}

#[test]
fn correlated_noise_without_a_white_floor_is_not_amplified() {
    let psf = Psf::gaussian(1.5).unwrap();
    let (clean, blurred) = frame(&camera((140, 140)), &psf, 0.0);
    let noise = noisy(&map(&clean, F32, |_| 0.0), 13.0);
    let noise = sampler(&add_blur(&noise, &Psf::gaussian(0.9).unwrap(), Border::Periodic));
    let at = sampler(&blurred);
    let input = draw(size(&clean), Grey, F32, |x, y, c| at(x, y, c) + noise(x, y, c));
    assert_below(1.5, loss(&clean, &input, &restore(&input, &tv().psf(&psf)).image));
}

#[test]
fn crops_too_small_for_blocks_gain_on_average_and_none_blows_up() {
    let psf = Psf::gaussian(1.5).unwrap();
    let gains = [9, 12, 15].map(|side| {
        let scene = photo("camera.png", (110, 50), (side + 12, side + 12));
        let (clean, input) = frame(&scene, &psf, 2.0);
        loss(&clean, &input, &restore(&input, &auto().psf(&psf)).image)
    });
    assert!(gains.iter().sum::<f64>() > 0.0 && gains.iter().all(|&gain| gain > -2.0), "{gains:?}");
}

#[test]
fn the_guard_leaves_an_exact_psf_alone_and_raises_alpha_for_one_with_errors() {
    let (_, input) = frame(&camera((170, 170)), &Psf::disk(4.0).unwrap(), 0.3);
    let guard = |radius: f64| {
        let psf = Psf::disk(radius).unwrap();
        let alpha = |rule| engine().choose(&input, &tv().psf(&psf).rule(rule)).unwrap()[0].alpha;
        alpha(Rule::GuardedGcv) / alpha(Rule::Gcv)
    };
    assert_near(guard(4.0), 1.0, 0.05);
    assert_below(2.0, guard(4.6));
}
