//! How close an image is to a reference.
//!
//! SSIM is from Wang, Bovik, Sheikh and Simoncelli (2004).
use crate::raster::Pixels;

use crate::{Error, Image, Result, View};
use rayon::prelude::*;

const SSIM_RADIUS: usize = 5;
const SSIM_SIGMA: f64 = 1.5;
/// Rows of the SSIM map that one task computes.
const SSIM_BAND_ROWS: usize = 64;

/// The likeness of two images, over the colour channels of the pixels that neither lacks.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Comparison {
    /// Peak signal-to-noise ratio in dB; infinite for equal images.
    pub psnr: f64,
    /// Mean structural similarity, with an 11×11 Gaussian window of σ = 1.5. NaN if missing pixels
    /// leave no room for a window.
    pub ssim: f64,
}

/// Compares `image` with `reference`. The peak is the range of an integer type, or else that of
/// the reference's values.
///
/// # Errors
/// [`Error::InvalidImage`] if shapes or sample types differ, or no pixel can be compared.
pub fn compare(reference: &Image, image: &Image) -> Result<Comparison> {
    let error = mean_squared_error(reference, image)?;
    let peak = reference.sample_type().max_value().unwrap_or_else(|| {
        let [low, high] = reference.summary(Pixels::Present).extremes;
        if high > low { high - low } else { 1.0 }
    });
    Ok(Comparison {
        psnr: 10.0 * (peak * peak / error).log10(),
        ssim: ssim(reference, image, peak),
    })
}

/// The mean squared difference of the colour samples, in sample units.
///
/// # Errors
/// As for [`compare`].
pub fn mean_squared_error(reference: &Image, image: &Image) -> Result<f64> {
    reference.check_comparable(image)?;
    let layout = image.shape().layout;
    let of_row = |y| {
        let rows = [reference.row(y), image.row(y)];
        let [a, b] = rows.each_ref().map(|row| row.chunks_exact(layout.channels()));
        let pairs = a.zip(b).filter_map(|(a, b)| layout.present(a).zip(layout.present(b)));
        let squares = pairs.flat_map(|(a, b)| a.iter().zip(b).map(|(a, b)| (a - b).powi(2)));
        squares.fold((0.0, 0), |(total, count), square| (total + square, count + 1))
    };
    let rows: Vec<(f64, u64)> = (0..image.shape().height).into_par_iter().map(of_row).collect();
    let (total, count) = rows.iter().fold((0.0, 0), |sum, row| (sum.0 + row.0, sum.1 + row.1));
    if count == 0 {
        return Err(Error::InvalidImage("every pixel is transparent or not finite".into()));
    }
    Ok(total / count as f64)
}

/// The sum of an image's finite colour samples.
pub fn flux(image: &View) -> f64 {
    image.finite_sum()
}

/// The local means of a, b, a² + b² and ab. NaN where a pixel is missing.
type Moments = [f64; 4];

fn ssim(a: &Image, b: &Image, peak: f64) -> f64 {
    let shape = a.shape();
    let [across, down] = [shape.width, shape.height].map(gaussian_window);
    let map_rows = shape.height + 1 - down.len();
    let band_total = |(channel, top): (usize, usize)| {
        let bottom = (top + SSIM_BAND_ROWS).min(map_rows) + down.len() - 1;
        let smooth_row = |y| {
            let moments = (0..shape.width).map(|x| {
                let [a, b] =
                    [a, b].map(|image| image.colour(x, y).map_or(f64::NAN, |c| c[channel].into()));
                [a, b, a * a + b * b, a * b]
            });
            let moments: Vec<Moments> = moments.collect();
            moments.windows(across.len()).map(|run| weigh(run.iter(), &across)).collect()
        };
        let rows: Vec<Vec<Moments>> = (top..bottom).map(smooth_row).collect();
        let map = rows.windows(down.len()).flat_map(|rows| {
            (0..rows[0].len())
                .map(|x| similarity(weigh(rows.iter().map(|row| &row[x]), &down), peak))
        });
        map.filter(|value| !value.is_nan())
            .fold((0.0, 0.0), |(sum, n), value| (sum + value, n + 1.0))
    };
    let tops = |channel| (0..map_rows).step_by(SSIM_BAND_ROWS).map(move |top| (channel, top));
    let bands: Vec<_> = (0..shape.layout.colours()).flat_map(tops).collect();
    let totals: Vec<(f64, f64)> = bands.into_par_iter().map(band_total).collect();
    totals.iter().map(|total| total.0).sum::<f64>()
        / totals.iter().map(|total| total.1).sum::<f64>()
}

/// Weights that sum to 1, cut short if the image is.
fn gaussian_window(image_length: usize) -> Vec<f64> {
    let radius = SSIM_RADIUS.min((image_length - 1) / 2);
    let weight = |index: usize| (-0.5 * (index.abs_diff(radius) as f64 / SSIM_SIGMA).powi(2)).exp();
    let total: f64 = (0..=2 * radius).map(weight).sum();
    (0..=2 * radius).map(|index| weight(index) / total).collect()
}

fn weigh<'a>(moments: impl Iterator<Item = &'a Moments>, weights: &[f64]) -> Moments {
    let add = |sum: Moments, (term, weight): (&Moments, _)| {
        [0, 1, 2, 3].map(|i| sum[i] + term[i] * weight)
    };
    moments.zip(weights).fold([0.0; 4], add)
}

fn similarity([a, b, squares, product]: Moments, peak: f64) -> f64 {
    let [c1, c2] = [0.01, 0.03].map(|k| (k * peak).powi(2));
    let brightness = (2.0 * a * b + c1) / (a * a + b * b + c1);
    brightness * (2.0 * (product - a * b) + c2) / (squares - a * a - b * b + c2)
}
