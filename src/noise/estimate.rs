//! The noise model of each channel, from what the caller states and the image shows.

use super::blocks::{Block, Blocks};
use super::curve::{Curve, bins, mean};
use super::features::Squares;
use super::{Noise, NoiseModel, estimator, offset, plain, pooling, under_blur};
use crate::Psf;
use crate::imaging::{Channel, Units};
use crate::raster::{SampleType, Survey};
use rayon::prelude::*;
use std::cell::OnceCell;

/// Normalised. A stated level beyond this would overflow on the device, and change nothing.
const MAX_SIGMA: f64 = 1e6;

/// Strong compression leaves equal neighbours as a drawing does. It shows as this share of the noise.
const LEAST_BLOCKY: f64 = 0.7;

/// One model for each channel. Estimates are 0 if the image shows no noise.
pub(crate) fn models(
    noise: Noise,
    offset: Option<f64>,
    survey: &Survey,
    channels: &[Channel],
    sample_type: SampleType,
    psf: Option<&Psf>,
) -> Vec<NoiseModel> {
    let units = channels[0].units;
    let large = Blocks::for_estimator(survey, sample_type, units);
    let is_read = large.is_some();
    let blocks = large.unwrap_or_else(|| Blocks::find(survey, sample_type, units));
    let measured = || -> Vec<_> {
        if !is_read {
            return channels.iter().map(|c| NoiseModel::white(plain::sigma(&blocks, c))).collect();
        }
        let models = read(&blocks.all, channels);
        match blocks.shows_noise() || models[0].compression > LEAST_BLOCKY {
            true => models,
            false => vec![NoiseModel::white(0.0); channels.len()],
        }
    };
    let mut models: Vec<_> = match noise {
        Noise::Estimated => measured(),
        Noise::White { sigma } => {
            let white = |channel: &Channel| NoiseModel {
                clipped: clipped_shares(&blocks.all, channel),
                ..NoiseModel::white((sigma / channel.scale).min(MAX_SIGMA))
            };
            channels.iter().map(white).collect()
        }
        Noise::Camera { gain, read_noise } => {
            let measured = if offset.is_none() { measured() } else { Vec::new() };
            let stated = |(index, channel)| {
                let estimate =
                    || offset::estimate(&blocks.all, &measured[index], channel, [gain, read_noise]);
                let offset = offset.unwrap_or_else(estimate);
                of_camera(survey, &blocks.all, channel, [gain, read_noise, offset])
            };
            channels.iter().enumerate().map(stated).collect()
        }
    };
    let small = OnceCell::new();
    for (model, channel) in models.iter_mut().zip(channels) {
        model.sigma = mean_variance(&model.variance, &blocks.all, channel).sqrt();
        if let Some(psf) = psf.filter(|_| noise == Noise::Estimated) {
            // Blur leaves the highest frequencies to the noise, so they measure white noise best.
            if model.is_white() && model.is_even() {
                let small = small.get_or_init(|| Blocks::find(survey, sample_type, units));
                let sigma = match small.all.is_empty() && !survey.is_piecewise_constant() {
                    true => plain::sigma_without_blocks(survey, channel),
                    false => plain::sigma(small, channel),
                };
                *model = NoiseModel { clipped: model.clipped.clone(), ..NoiseModel::white(sigma) };
            }
            *model = under_blur::checked(model.clone(), survey, channel, psf);
        }
    }
    models
}

/// The σ of the quietest parts of the colours' mean, in sample units. It is quick to find, and
/// tells whether two images have like noise.
pub(crate) fn level(survey: &Survey, sample_type: SampleType, units: Units) -> f64 {
    let mean = Channel { from_colour: [units.unit / 3.0; 3], ..Channel::PLAIN };
    plain::sigma(&Blocks::find(survey, sample_type, units), &mean)
}

/// The trained estimator's models, with σ yet to be set.
fn read(blocks: &[Block], channels: &[Channel]) -> Vec<NoiseModel> {
    let squares: Vec<_> = channels.iter().map(|channel| Squares::new(blocks, channel)).collect();
    let is_colour = channels.iter().any(Channel::is_chroma);
    let readings = |index: usize| {
        let (guide, others) = match index {
            _ if !is_colour => (index, vec![]),
            0 => (0, vec![&squares[1], &squares[2]]),
            _ => (0, vec![&squares[0]]),
        };
        let features = squares[index].features(&squares[guide], &others);
        estimator::read(&features, squares[index].reference)
    };
    let readings: Vec<_> = (0..channels.len()).into_par_iter().map(readings).collect();
    let pool = |index: usize, luma| {
        let pairs: Vec<_> = blocks.iter().zip(&readings[index]).collect();
        pooling::pool(&pairs, &channels[index], luma)
    };
    let first = pool(0, None);
    let others: Vec<_> =
        (1..channels.len()).into_par_iter().map(|i| pool(i, is_colour.then_some(&first))).collect();
    [vec![first], others].concat()
}

fn mean_variance(variance: &Curve, blocks: &[Block], channel: &Channel) -> f64 {
    match variance.knots[..] {
        [_, _, ..] if !blocks.is_empty() => {
            mean(blocks.iter().map(|block| variance.at(block.brightness(channel))))
        }
        _ => variance.knots[0].1,
    }
}

/// White noise whose variance is a straight line over the guide from black on, and level below.
fn of_camera(
    survey: &Survey,
    blocks: &[Block],
    channel: &Channel,
    [gain, read_noise, offset]: [f64; 3],
) -> NoiseModel {
    let [darkest, brightest] = survey.extremes.map(|colour| channel.guide(colour));
    let knot = |x: f64| {
        let variance = gain * (channel.brightness(x) - offset) + read_noise.powi(2);
        (x, (variance / channel.scale.powi(2)).min(MAX_SIGMA * MAX_SIGMA))
    };
    // The survey may have missed the brightest star.
    let start = darkest.max(channel.guide_at(offset));
    let variance = Curve { knots: vec![knot(start), knot(start + 100.0 * (brightest - darkest))] };
    let mut model = NoiseModel { variance, offset: Some(offset), ..NoiseModel::white(0.0) };
    // Where single photons can be seen, zeros are counts and not clipping.
    if read_noise < gain / 2.0 {
        let photons =
            mean_variance(&model.variance, blocks, channel) * (channel.scale / gain).powi(2);
        model.tails = (1.0 / (3.0 * photons)).ln_1p().min(NoiseModel::MOST_TAILS);
    } else {
        model.clipped = clipped_shares(blocks, channel);
    }
    model
}

pub(super) fn clipped_shares<'a>(
    blocks: impl IntoIterator<Item = &'a Block>,
    channel: &Channel,
) -> Curve {
    let point = |block: &Block| (block.brightness(channel), block.clipped_share_in(channel));
    let mut points: Vec<_> = blocks.into_iter().map(point).collect();
    if points.iter().all(|point| point.1 < 0.02) {
        return Curve::constant(0.0);
    }
    points.sort_by(|a, b| a.0.total_cmp(&b.0));
    let knot = |bin: &[(f64, f64)]| (mean(bin.iter().map(|p| p.0)), mean(bin.iter().map(|p| p.1)));
    Curve { knots: bins(&points, 4, |point| point.0).into_iter().map(knot).collect() }
}
