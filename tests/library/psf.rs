//! Making PSFs.

use crate::scenes::*;

fn parsed(text: &str) -> Psf {
    text.parse().unwrap()
}

#[track_caller]
fn assert_same(a: &Psf, b: &Psf, tolerance: f64) {
    assert_eq!(a.size(), b.size());
    assert!(
        a.taps().iter().zip(b.taps()).all(|(a, b)| (a - b).abs() <= tolerance),
        "{a:?} ≠ {b:?}"
    );
}

/// The mean of x², of y² and of xy, with y upward.
fn moments(psf: &Psf) -> [f64; 3] {
    let [width, height] = psf.size();
    let add = |sums: [f64; 3], (i, tap): (usize, &f64)| {
        let (x, y) =
            ((i % width) as f64 - (width / 2) as f64, (height / 2) as f64 - (i / width) as f64);
        [sums[0] + tap * x * x, sums[1] + tap * y * y, sums[2] + tap * x * y]
    };
    psf.taps().iter().enumerate().fold([0.0; 3], add)
}

#[test]
fn shapes_have_their_closed_form_moments() {
    assert_near(moments(&parsed("gaussian:1.6"))[0], 1.6 * 1.6, 0.002);
    assert_near(moments(&parsed("box:15"))[1], (15.0 * 15.0 - 1.0) / 12.0, 1e-9);
    assert_near(moments(&parsed("disk:6"))[0], 36.0 / 4.0 + 1.0 / 12.0, 0.005);
    assert!(parsed("motion:9,0").taps().iter().all(|tap| (tap - 1.0 / 9.0).abs() < 1e-9));
    // Anticlockwise: the streak rises to the right.
    assert_near(moments(&parsed("motion:30,30"))[2], 75.0 * 0.75_f64.sqrt() / 2.0, 0.02);
}

#[test]
fn scale_and_margins_of_zeros_do_not_matter() {
    let tap = |x: usize, y: usize| (1 + x * y + x) as f64;
    let tight = Psf::from_image(&draw((4, 3), Grey, U8, |x, y, _| tap(x, y)), 1).unwrap();
    let is_inside = |x: usize, y: usize| (126..130).contains(&x) && (99..102).contains(&y);
    let padded = draw((256, 201), Rgb, U16, |x, y, _| {
        if is_inside(x, y) { 900.0 * tap(x - 126, y - 99) } else { 0.0 }
    });
    assert_same(&tight, &Psf::from_image(&padded, 1).unwrap(), 1e-15);
}

#[test]
fn an_oversampled_psf_is_binned_about_its_origin() {
    for factor in [2, 3, 4] {
        let side = 20 * factor + 1;
        let offset = |i: usize| (i as f64 - (side / 2) as f64) / factor as f64;
        let fine = draw((side, side), Grey, F32, |x, y, _| {
            (-(offset(x).powi(2) + offset(y).powi(2)) / 8.0).exp()
        });
        let psf = Psf::from_image(&fine, factor).unwrap();
        assert_near(moments(&psf)[0], 4.0 + 1.0 / 12.0, 0.012);
        assert!(psf.taps().iter().zip(psf.taps().iter().rev()).all(|(a, b)| (a - b).abs() < 1e-12));
    }
}

#[test]
fn bad_psfs_are_refused_with_the_cause() {
    let pair = |a: f64, b: f64| Psf::from_image(&draw((2, 1), Grey, F32, |x, _, _| [a, b][x]), 1);
    for (psf, cause) in [
        (pair(0.0, 0.0), "sums to zero"),
        (pair(1.0, -1.0), "sums to zero"),
        (pair(1.0, f64::NAN), "NaN"),
        ("gaussian:0".parse(), "sigma must be above 0"),
        ("disk:1e9".parse(), "at most 2048"),
        ("box:2.5".parse(), "box:SIDE"),
        ("motion:9".parse(), "LENGTH,DEGREES"),
        ("motion:9,nan".parse(), "angle"),
    ] {
        let message = psf.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
