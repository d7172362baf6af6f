//! Test data with known blur and noise.

use crate::error::check_not_negative;
use crate::raster::Pixels;
use crate::{Border, Image, Psf, Result, SampleType};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

/// Adds white Gaussian noise to every channel but alpha. `sigma` is in sample units. Integer
/// samples round and saturate.
///
/// # Errors
/// [`Error::InvalidOption`](crate::Error::InvalidOption) if `sigma` is negative or not finite.
pub fn add_noise(clean: &Image, sigma: f64, seed: u64) -> Result<Image> {
    check_not_negative("sigma", sigma)?;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let layout = clean.shape().layout;
    let noisy = clean.values().enumerate().map(|(index, value)| {
        let is_colour = index % layout.channels() < layout.colours();
        if is_colour { value + sigma * random.sample::<f64, _>(StandardNormal) } else { value }
    });
    Image::from_values(clean.shape(), clean.sample_type(), noisy)
}

/// Convolves every channel but alpha with `psf`, and returns floats so that nothing is rounded
/// before noise is added. Unless the border is periodic, the scene beyond it is a mirror image.
pub fn add_blur(sharp: &Image, psf: &Psf, border: Border) -> Image {
    let shape = sharp.shape();
    let source = |index: usize, offset: isize, length: usize| {
        let period = if border == Border::Periodic { length } else { 2 * length };
        let folded = (index as isize - offset).rem_euclid(period as isize) as usize;
        if folded < length { folded } else { period - 1 - folded }
    };
    let (channels, reach) = (shape.layout.channels(), psf.size()[0] / 2);
    let widened = |y: usize| -> Vec<f64> {
        let columns = (0..shape.width + 2 * reach).map(|x| source(x, reach as isize, shape.width));
        columns.flat_map(|x| sharp.pixel(x, y)).collect()
    };
    let rows: Vec<_> = (0..shape.height).map(widened).collect();
    let blurred_row = |y: usize| {
        let mut sums = vec![0.0; shape.width * channels];
        for ([across, down], tap) in psf.points() {
            let row = &rows[source(y, down, shape.height)]
                [reach.wrapping_add_signed(-across) * channels..];
            sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += tap * value);
        }
        for alpha in
            (channels - 1..sums.len()).step_by(channels).filter(|_| shape.layout.has_alpha())
        {
            sums[alpha] = rows[y][reach * channels + alpha];
        }
        sums
    };
    let values: Vec<_> = (0..shape.height).into_par_iter().map(blurred_row).collect();
    Image::from_values(shape, SampleType::F32, values.into_iter().flatten())
        .expect("the shape is the input's")
}

/// The σ that lies `bsnr` decibels below the standard deviation of `image`.
pub fn sigma_for_bsnr(image: &Image, bsnr: f64) -> f64 {
    let mean_of = |image: &Image| {
        let summary = image.summary(Pixels::Present);
        summary.sums.iter().sum::<f64>()
            / (summary.pixels * image.shape().layout.colours()).max(1) as f64
    };
    let mean = mean_of(image);
    let variance =
        mean_of(&image.mapped(SampleType::F64, |value| (value - mean).powi(2), |alpha| alpha));
    variance.sqrt() * 10_f64.powf(-bsnr / 20.0)
}
