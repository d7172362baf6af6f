//! Stars and clipped lamps under a known PSF.

use crate::scenes::*;

const SIDE: usize = 96;
const SKY: f64 = 1000.0;
const SIGMA: f64 = 30.0;

/// The place and the flux of nine stars, at all places between the pixels.
fn stars() -> impl Iterator<Item = ([f64; 2], f64)> {
    (0..9).map(|i| {
        let place = [i % 3, i / 3].map(|step| 17.0 + 30.37 * f64::from(step));
        (place, 6e5 * 0.6_f64.powi(i * 4 % 9))
    })
}

fn distance([x, y]: [f64; 2], at: (usize, usize)) -> f64 {
    (at.0 as f64 - x).hypot(at.1 as f64 - y)
}

/// Moffat's profile with a β of 3, in closed form. Each further colour has half the light.
pub fn sky(fwhm: f64, layout: denoise_image::Layout) -> Image {
    let width = fwhm / 2.0 / (2_f64.cbrt() - 1.0).sqrt();
    let profile =
        |r: f64| 2.0 / (std::f64::consts::PI * width * width) / (1.0 + (r / width).powi(2)).powi(3);
    let light = |x, y| stars().map(|(at, flux)| flux * profile(distance(at, (x, y)))).sum::<f64>();
    noisy(&draw((SIDE, SIDE), layout, F32, |x, y, c| SKY + light(x, y) / f64::from(1 << c)), SIGMA)
}

/// The flux within `radius` of a place, and its first moment across.
fn aperture(image: &Image, place: [f64; 2], radius: f64, colour: usize) -> [f64; 2] {
    let at = sampler(image);
    let pixels =
        (0..SIDE * SIDE).map(|i| (i % SIDE, i / SIDE)).filter(|&p| distance(place, p) <= radius);
    pixels.fold([0.0; 2], |[flux, moment], (x, y)| {
        let light = at(x, y, colour) - SKY;
        [flux + light, moment + light * (x as f64 - place[0])]
    })
}

fn darkest(image: &Image) -> f64 {
    (image.values().fold(f64::MAX, f64::min) - SKY) / SIGMA
}

#[test]
fn stars_get_narrower_and_keep_their_flux_and_place_without_rings_even_if_the_psf_is_off() {
    let input = sky(3.5, Grey);
    for fwhm in [3.3, 3.5, 3.7] {
        let result = restore(&input, &auto().psf(&Psf::moffat(fwhm, 3.0).unwrap()));
        let [before, after] = result.star_widths.unwrap();
        assert_near(before, 3.5, 0.02);
        assert!((1.9..2.7).contains(&after), "{after} wide");
        assert_below(-darkest(&result.image), 3.0);
        for (place, flux) in stars().filter(|star| star.1 > 5e4) {
            let [found, moment] = aperture(&result.image, place, 10.0, 0);
            assert_near(found, flux, 0.05);
            assert_below((moment / found).abs(), 0.1);
        }
    }
    // A prior that is named solves the plain problem.
    let plain = restore(&input, &tv().alpha(SIGMA).psf(&Psf::moffat(3.7, 3.0).unwrap()));
    assert!(plain.star_widths.is_none() && darkest(&plain.image) < -10.0);
}

#[test]
fn stars_take_the_width_that_is_asked_for_in_each_colour_and_leave_only_noise_in_the_residual() {
    let (input, psf) = (sky(5.0, Rgb), Psf::moffat(5.0, 3.0).unwrap());
    let options = auto().prior(Prior::Network).alpha(SIGMA).psf(&psf).keeps_residual(true);
    let result = restore(&input, &options.fwhm(3.5));
    assert!((3.4..4.1).contains(&result.star_widths.unwrap()[1]), "{:?}", result.star_widths);
    let (place, flux) = stars().next().unwrap();
    for colour in 0..3 {
        assert_near(
            aperture(&result.image, place, 14.0, colour)[0],
            flux / f64::from(1 << colour),
            0.05,
        );
    }
    assert_below(rms(&result.residual.unwrap(), &map(&input, F32, |_| 0.0)), 1.05 * SIGMA);
}

#[test]
fn undersampled_stars_become_no_checkerboards() {
    let result = restore(&sky(1.4, Grey), &auto().psf(&Psf::moffat(1.4, 3.0).unwrap()));
    assert!(result.star_widths.is_some());
    assert_below(-darkest(&result.image), 3.0);
}

#[test]
fn lamps_become_points_a_blown_area_stays_white_and_neither_rings() {
    let psf = Psf::motion(11.0, 30.0).unwrap();
    let scene = map(&camera((128, 96)), F32, |value| 10.0 + 0.4 * value);
    let (at, lamps) = (sampler(&scene), [(24, 24), (30, 70)]);
    let lit = draw((128, 96), Grey, F32, |x, y, _| match (x, y) {
        _ if lamps.contains(&(x, y)) => 20_000.0,
        (100.., 40..) => 900.0,
        _ => at(x, y, 0),
    });
    let deblur = |scene: &Image| {
        let input = map(&noisy(&add_blur(scene, &psf, Border::Unknown), 1.5), U8, |value| value);
        restore(&input, &auto().psf(&psf).sigma(1.5))
    };
    let (without, with) = (deblur(&scene), deblur(&lit));
    assert_eq!(with.warnings, []);
    let result = sampler(&with.image);
    for (x, y) in lamps {
        assert_eq!(result(x, y, 0), 255.0);
        // This lies on the trail.
        assert_below(result(x + 4, y - 2, 0), 140.0);
    }
    assert!(crop(&with.image, (104, 44), (24, 52)).values().all(|value| value >= 254.0));
    let between = |image: &Image| crop(&map(image, F32, |value| value), (42, 0), (46, 96));
    assert_below(loss(&between(&scene), &between(&with.image), &between(&without.image)), 1.5);
}

#[test]
fn white_paper_is_no_lamp() {
    let psf = Psf::gaussian(1.2).unwrap();
    let is_ink = |x: usize, y: usize| y % 16 < 9 && (x * x / 7 + y / 16) % 9 < 2;
    let page = draw((80, 64), Grey, U8, |x, y, _| if is_ink(x, y) { 20.0 } else { 255.0 });
    let input = map(&noisy(&add_blur(&page, &psf, Border::Unknown), 1.5), U8, |value| value);
    let [default, plain] = [auto(), tv()].map(|options| restore(&input, &options.psf(&psf)).image);
    assert_below(loss(&page, &default, &plain), 1.0);
}
