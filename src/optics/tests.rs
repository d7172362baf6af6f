use super::moffat::Star;
use super::{Correlator, Field, Kernel};

#[test]
fn a_tilted_star_is_fitted_beside_a_neighbour_and_a_gap() {
    // Its axes are 5 and 3.2 pixels wide, and β is 2.
    let star = |x: f64, y: f64| {
        let (along, across) = (0.8 * x + 0.6 * y, 0.8 * y - 0.6 * x);
        let squared = (along / 2.5).powi(2) + (across / 1.6).powi(2);
        (1.0 + (2_f64.sqrt() - 1.0) * squared).powi(-2)
    };
    let mut field = Field::from_fn(25, 25, |x, y| {
        let (x, y) = (x as f64, y as f64);
        70.0 + 900.0 * star(x - 12.3, y - 11.6) + 60.0 * star(2.0 * (x - 3.0), 2.0 * (y - 21.0))
    });
    field[(13, 12)] = f64::NAN;
    let found = Star::fit(&field, [12, 12], 3.0, 1.0).unwrap();
    let values = [found.centre[0], found.centre[1], found.profile.fwhm(), found.profile.wings];
    for (value, expected) in values.into_iter().zip([12.3, 11.6, 4.0, 0.5]) {
        assert!((value - expected).abs() < 0.06, "{values:?}");
    }
    let plateau =
        Field::from_fn(25, 25, |x, y| 900.0 * f64::from(x.abs_diff(12).max(y.abs_diff(12)) < 4));
    assert!(Star::fit(&plateau, [12, 12], 7.0, 1.0).is_none());
}

#[test]
fn the_kernel_between_a_scene_and_its_blur_is_found_the_right_way_round() {
    let taps = [([-2, 1], 0.5), ([0, 0], 0.2), ([3, 2], 0.3)];
    let scene = |x: isize, y: isize| ((x * x * 7 + y * y * 13 + x * y * 3).rem_euclid(31)) as f64;
    let sharp = Field::from_fn(60, 50, |x, y| scene(x as isize, y as isize));
    let picture = Field::from_fn(60, 50, |x, y| {
        taps.iter()
            .map(|([right, down], tap)| tap * scene(x as isize - right, y as isize - down))
            .sum()
    });
    let psf = Correlator::new(&picture, 4).fit(&sharp, &Kernel::point(4)).psf().unwrap();
    for (offset, tap) in taps {
        let found = psf.points().find(|point| point.0 == offset).unwrap().1;
        assert!((found - tap).abs() < 0.06, "{found} at {offset:?}");
    }
}
