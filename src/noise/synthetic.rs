//! Test data with known noise.

use crate::error::check_not_negative;
use crate::{Image, Result};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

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

/// The σ that lies `bsnr` decibels below the standard deviation of `image`.
pub fn sigma_for_bsnr(image: &Image, bsnr: f64) -> f64 {
    let count = image.colour_values().count().max(1) as f64;
    let mean = image.colour_values().sum::<f64>() / count;
    let variance = image.colour_values().map(|value| (value - mean).powi(2)).sum::<f64>() / count;
    variance.sqrt() * 10_f64.powf(-bsnr / 20.0)
}
