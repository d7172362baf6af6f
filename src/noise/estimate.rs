//! The level of white noise, from the fine detail of the smoothest blocks.
//!
//! White noise gives every DCT coefficient of a block the same variance, independently. So blocks
//! can be picked for their weak low frequencies without biasing the high ones, which then hold
//! little but noise.

use super::NoiseModel;
use super::blocks::{Blocks, noisy_blocks};
use crate::operator::{Basis, Channel};
use crate::raster::{SampleType, Survey};
use std::f64::consts::PI;

const SMOOTHEST_SHARE: f64 = 0.15;
/// Small images use a larger share, to average at least this many coefficients.
const MIN_COEFFICIENTS: usize = 1500;

/// One model for each channel of `basis`. σ is 0 if the image shows no noise.
pub(crate) fn estimate(survey: &Survey, basis: &Basis, sample_type: SampleType) -> Vec<NoiseModel> {
    let blocks = noisy_blocks(survey, sample_type);
    let sigma = |channel| blocks.as_ref().map_or(0.0, |blocks| white_sigma(blocks, channel));
    basis.channels.iter().map(|channel| NoiseModel { sigma: sigma(channel) }).collect()
}

fn white_sigma(blocks: &Blocks, channel: &Channel) -> f64 {
    let Blocks { width, height, .. } = *blocks;
    let is_high = |index: usize| 2 * (index % width + index / width) > width + height - 2;
    let high_count = (0..width * height).filter(|&index| is_high(index)).count();
    let (across, down) = (dct_matrix(width), dct_matrix(height));

    let mut energies: Vec<[f64; 2]> = Vec::with_capacity(blocks.colours.len());
    for colours in &blocks.colours {
        let values: Vec<f64> = colours.iter().map(|&colour| channel.value(colour)).collect();
        let spectrum =
            transform_columns(&transform_columns(&values, &down, height), &across, width);
        let mut low_and_high = [0.0; 2];
        for (index, coefficient) in spectrum.iter().enumerate().skip(1) {
            low_and_high[usize::from(is_high(index))] += coefficient * coefficient;
        }
        energies.push(low_and_high);
    }
    energies.sort_by(|a, b| a[0].total_cmp(&b[0]));

    // At most three quarters, so that an edge or a hot pixel stays out even in a tiny image.
    let wanted = (energies.len() as f64 * SMOOTHEST_SHARE) as usize;
    let count = wanted.max(MIN_COEFFICIENTS / high_count).min(energies.len() * 3 / 4);
    let high_energy: f64 = energies[..count].iter().map(|[_, high]| high).sum();
    (high_energy / (count * high_count) as f64).sqrt()
}

/// The orthonormal DCT-II, one frequency to a row.
fn dct_matrix(length: usize) -> Vec<f64> {
    let entry = |frequency: usize, position: usize| {
        let norm = (if frequency == 0 { 1.0 } else { 2.0 } / length as f64).sqrt();
        norm * (PI * frequency as f64 * (position as f64 + 0.5) / length as f64).cos()
    };
    (0..length * length).map(|index| entry(index / length, index % length)).collect()
}

/// Multiplies each column of a block with `rows` rows by `matrix`, and returns the transpose.
fn transform_columns(block: &[f64], matrix: &[f64], rows: usize) -> Vec<f64> {
    let columns = block.len() / rows;
    let coefficient = |column: usize, weights: &[f64]| {
        block[column..].iter().step_by(columns).zip(weights).map(|(v, w)| v * w).sum::<f64>()
    };
    (0..columns).flat_map(|c| matrix.chunks(rows).map(move |row| coefficient(c, row))).collect()
}
