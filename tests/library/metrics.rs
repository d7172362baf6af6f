//! PSNR, SSIM and flux, against closed forms.

use crate::scenes::*;
use denoise_image::{Samples, Shape, compare, flux};

#[test]
fn two_constant_images() {
    let [a, b] = [100.0, 110.0].map(|value| draw((30, 200), Rgb, U8, move |_, _, _| value));
    let comparison = compare(&a, &b).unwrap();
    assert_near(comparison.psnr, 20.0 * 25.5_f64.log10(), 1e-12);
    let c1 = 2.55 * 2.55;
    assert_near(comparison.ssim, (22_000.0 + c1) / (22_100.0 + c1), 1e-9);
    assert_eq!(flux(&a), 100.0 * 30.0 * 200.0 * 3.0);
}

#[test]
fn stripes_against_their_mean_differ_in_contrast_only() {
    let stripes = draw((40, 40), Grey, U8, |x, _, _| if x % 2 == 0 { 90.0 } else { 110.0 });
    let c2 = 7.65 * 7.65;
    let ssim = compare(&stripes, &map(&stripes, U8, |_| 100.0)).unwrap().ssim;
    assert_near(ssim, c2 / (100.0 + c2), 1e-5);
}

#[test]
fn equal_images_of_any_size() {
    for part in [(1, 1), (3, 50), (64, 64)] {
        let comparison = compare(&camera(part), &camera(part)).unwrap();
        assert_eq!(comparison.psnr, f64::INFINITY);
        assert_near(comparison.ssim, 1.0, 1e-6);
    }
}

#[test]
fn samples_must_fit_their_shape() {
    for (width, count) in [(2, 5), (0, 0), (usize::MAX, 1)] {
        assert!(Image::new(Shape::new(width, 1, Rgb), Samples::U8(vec![0; count])).is_err());
    }
}
