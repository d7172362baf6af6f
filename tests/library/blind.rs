//! Finding the PSF.

use crate::lights::sky;
use crate::scenes::*;
use denoise_image::{FoundPsf, Orientation, PsfOrigin};

const SIZE: (usize, usize) = (160, 160);

fn find(image: &Image, options: &Options) -> FoundPsf {
    engine().find_psf(image, options).unwrap()
}

fn blurred(psf: &Psf) -> Image {
    let scene = add_blur(&camera((SIZE.0 + 20, SIZE.1 + 20)), psf, Border::Unknown);
    noisy(&crop(&scene, (10, 10), SIZE), 1.0)
}

/// The cosine of the angle between two PSFs, at the best shift by whole pixels.
fn likeness(a: &Psf, b: &Psf) -> f64 {
    let tap = |psf: &Psf, x: isize, y: isize| {
        let [width, height] = psf.size().map(|side| side as isize);
        let is_inside = x.abs() <= width / 2 && y.abs() <= height / 2;
        if is_inside {
            psf.taps()[((y + height / 2) * width + x + width / 2) as usize]
        } else {
            0.0
        }
    };
    let square =
        |reach: isize| (-reach..=reach).flat_map(move |y| (-reach..=reach).map(move |x| (x, y)));
    let product = |a, b, (across, down): (isize, isize)| {
        square(20).map(|(x, y)| tap(a, x, y) * tap(b, x + across, y + down)).sum::<f64>()
    };
    let best = square(2).map(|shift| product(a, b, shift)).fold(0.0, f64::max);
    best / (product(a, a, (0, 0)) * product(b, b, (0, 0))).sqrt()
}

#[test]
fn a_shake_is_found_as_displayed_and_undone() {
    let shake = Psf::motion(11.0, 25.0).unwrap();
    let (input, turn) = (blurred(&shake), Some(Orientation::Rotate90));
    let result = restore(&input, &tv().finds_psf(true).orientation(turn));
    let found = result.psf.unwrap();
    assert_eq!(found.origin(), PsfOrigin::Shake);
    assert_below(0.8, likeness(&found.as_stored(turn), &shake));
    let clean = crop(&camera((SIZE.0 + 20, SIZE.1 + 20)), (10, 10), SIZE);
    assert_below(2.5, loss(&clean, &input, &result.image));
}

#[test]
fn a_defocus_is_found_with_its_radius() {
    let found = find(&blurred(&Psf::disk(4.2).unwrap()), &auto()).into_psf().unwrap();
    assert!(matches!(found.origin(), PsfOrigin::Defocus(4.0..4.4)), "{:?}", found.origin());
}

#[test]
fn a_sharp_blank_or_tiny_image_is_only_denoised() {
    let sharp = noisy(&camera(SIZE), 3.0);
    let result = restore(&sharp, &tv().finds_psf(true));
    assert_eq!((result.psf, result.warnings), (None, vec![Warning::NoBlur]));
    assert!(result.image == restore(&sharp, &tv()).image);
    let missing = draw((70, 70), Grey, F32, |_, _, _| f64::NAN);
    for image in
        [draw((70, 70), Grey, U8, |_, _, _| 9.0), missing, camera((63, 200)), camera((1, 1))]
    {
        assert_eq!(find(&image, &auto()), FoundPsf::Unknown);
    }
}

#[test]
fn stars_give_their_psf_even_among_hot_pixels() {
    for fwhm in [2.0, 3.5, 6.0] {
        let at = sampler(&sky(fwhm, Grey));
        let is_hot = |x: usize, y: usize| (x * 7 + y * y) % 499 == 3;
        let image =
            draw((96, 96), Grey, F32, |x, y, _| at(x, y, 0) + 9e4 * f64::from(is_hot(x, y)));
        let found = find(&image, &auto()).into_psf().unwrap();
        assert!(matches!(found.origin(), PsfOrigin::Stars(4..=9)), "{:?}", found.origin());
        assert_below(0.999, likeness(&found, &Psf::moffat(fwhm, 3.0).unwrap()));
    }
}
