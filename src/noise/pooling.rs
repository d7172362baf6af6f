//! One noise model from the estimator's readings of many blocks.
//!
//! The variance in a band of a block is modelled as the band's share, times a level that follows the
//! brightness, times a factor for the place. Each is fitted in turn, with the others held.

use super::NoiseModel;
use super::bands::{BANDS, Bands, COUNTS, LOWEST, total};
use super::blocks::Block;
use super::curve::{Curve, bins, mean};
use super::estimate::clipped_shares;
use super::estimator::Reading;
use super::places::Places;
use super::power::CLIPPING_WEIGHT;
use crate::imaging::Channel;
use crate::raster::quantile;
use rayon::prelude::*;
use std::array::from_fn;

const ROUNDS: usize = 5;
const BLOCKS_PER_BIN: usize = 12;
/// Taking structure for noise does more harm than the reverse. So where even the plainest blocks of a
/// brightness leave doubt, the logarithm of the variance is lowered by this multiple of that doubt.
const CAUTION: f64 = 4.0;
const PLAINEST_SHARE: f64 = 0.2;
/// This much doubt is usual on a photograph, and changes nothing.
const HARMLESS_DOUBT: f64 = 0.05;
/// The line of photon noise goes on to this multiple of the blocks' range of brightness, since things
/// that are too small to fill a block may be much brighter than any block.
const LINE_REACH: f64 = 8.0;
/// No block counts as more than this multiple of its bin's median.
const MOST_ABOVE_MEDIAN: f64 = 4.0;
/// The estimator's own errors on white, even noise stay within these, in the logarithm of a variance.
const WHITE_TOLERANCE: f64 = 0.25;
const EVEN_TOLERANCE: f64 = 0.15;
/// A difference beyond those counts if it is this many standard errors.
const SIGNIFICANCE: f64 = 2.5;
/// Weaker readings of the tails and of compression are the estimator's own errors.
const LEAST_TRAIT: f64 = 0.08;

struct Sample<'a> {
    block: &'a Block,
    brightness: f64,
    variances: Bands,
    /// The inverse variances of their logarithms.
    weights: Bands,
    /// The standard error of their logarithms that chance does not explain.
    doubt: f64,
}

/// A variance, and the inverse variance of its logarithm.
#[derive(Clone, Copy)]
struct Level {
    variance: f64,
    weight: f64,
}

impl Level {
    fn mean(levels: impl Iterator<Item = Self>) -> Self {
        let add =
            |(sum, total), level: Self| (sum + level.weight * level.variance, total + level.weight);
        let (sum, weight) = levels.fold((0.0, 0.0), add);
        Self { variance: sum / weight, weight }
    }

    /// A mean that a few wild levels cannot move far.
    fn robust_mean(mut levels: Vec<Self>) -> Self {
        levels.sort_unstable_by(|a, b| a.variance.total_cmp(&b.variance));
        let mut left = levels.iter().map(|level| level.weight).sum::<f64>() / 2.0;
        let median = levels.iter().find(|level| {
            left -= level.weight;
            left <= 0.0
        });
        let most = MOST_ABOVE_MEDIAN * median.map_or(0.0, |level| level.variance);
        Self::mean(levels.iter().map(|&level| Self { variance: level.variance.min(most), ..level }))
    }

    fn agrees_with(self, variance: f64, tolerance: f64) -> bool {
        (self.variance / variance).ln().abs() < tolerance + SIGNIFICANCE / self.weight.sqrt()
    }
}

impl<'a> Sample<'a> {
    fn new(block: &'a Block, reading: &Reading, channel: &Channel) -> Self {
        // A band's energy scatters by chance, and so does the noise's share of it.
        let chance = |band: usize| 2.0 / COUNTS[band];
        let squared_error = |band: usize| 2.0 * reading.errors[band].powi(2);
        let weights: Bands = from_fn(|band| 1.0 / (squared_error(band) + chance(band)));
        let doubt =
            |band: usize| weights[band] * (squared_error(band) - chance(band)).max(0.0).sqrt();
        Self {
            block,
            brightness: block.brightness(channel),
            variances: reading.variances,
            weights,
            doubt: (0..BANDS).map(doubt).sum::<f64>() / weights.iter().sum::<f64>(),
        }
    }

    fn band(&self, band: usize, divisor: f64) -> Level {
        Level { variance: self.variances[band] / divisor, weight: self.weights[band] }
    }

    /// What the curve of `model` should give for this block.
    fn level_under(&self, model: &NoiseModel) -> Level {
        self.level(&model.spectrum, model.places.at(self.block.centre()))
    }

    /// For noise with this spectrum, after taking out `factor`.
    fn level(&self, spectrum: &Bands, factor: f64) -> Level {
        Level::mean((0..BANDS).map(|band| self.band(band, spectrum[band] * factor)))
    }
}

/// The model, with σ yet to be set. Chroma is given luma's model, whose places it shares.
pub(super) fn pool(
    readings: &[(&Block, &Reading)],
    channel: &Channel,
    luma: Option<&NoiseModel>,
) -> NoiseModel {
    let mut samples: Vec<_> = readings.iter().map(|&(b, r)| Sample::new(b, r, channel)).collect();
    samples.sort_by(|a, b| a.brightness.total_cmp(&b.brightness));
    let pooled = |of: fn(&Reading) -> f64| {
        let value = mean(readings.iter().map(|pair| of(pair.1)));
        if value < LEAST_TRAIT { 0.0 } else { value }
    };
    let mut model = NoiseModel {
        places: luma.map(|luma| luma.places.clone()).unwrap_or_default(),
        tails: pooled(|reading| reading.tails).min(NoiseModel::MOST_TAILS),
        compression: pooled(|reading| reading.compression).min(1.0),
        ..NoiseModel::white(0.0)
    };
    for round in 0..ROUNDS {
        model.variance = curve(&by_brightness(&samples, 0.0, |sample| sample.level_under(&model)));
        model.spectrum = spectrum(&samples, &model);
        if luma.is_none() && (round == 1 || !model.places.is_even()) {
            model.places = places(&samples, &model, channel);
        }
    }

    // The error of compression differs from block to block, and the scene hides the strongest bands
    // of correlated noise. Neither is a reason to doubt that the noise is there.
    let caution = CAUTION * (1.0 - model.compression).powi(2) / model.peak();
    // Clipping narrows the noise. If that is all that makes it uneven, it is taken as even.
    let unclipped = by_brightness(&samples, caution, |sample| {
        let Level { variance, weight } = sample.level_under(&model);
        // The more is clipped, the less sure the correction is.
        let share = sample.block.clipped_share_in(channel);
        Level {
            variance: variance / (1.0 - CLIPPING_WEIGHT * share).max(0.1),
            weight: weight / (1.0 + weight * (share / (1.01 - share)).powi(2)),
        }
    });
    let overall = Level::mean(unclipped.iter().map(|bin| bin.1)).variance;
    if unclipped.iter().all(|bin| bin.1.agrees_with(overall, EVEN_TOLERANCE)) {
        model.variance = Curve::constant(overall);
        model.clipped = clipped_shares(readings.iter().map(|pair| pair.0), channel);
    } else {
        let bins = by_brightness(&samples, caution, |sample| sample.level_under(&model));
        model.variance = photon_line(&bins, samples[0].brightness).unwrap_or_else(|| curve(&bins));
    }
    model
}

/// Even, unless the place tells the level much better than the brightness alone does.
fn places(samples: &[Sample], model: &NoiseModel, channel: &Channel) -> Places {
    const MOST_CLIPPED: f64 = 0.1;
    let samples: Vec<_> =
        samples.iter().filter(|s| s.block.clipped_share_in(channel) < MOST_CLIPPED).collect();
    if samples.len() < BLOCKS_PER_BIN {
        return Places::default();
    }
    let relative_to = |variance: &Curve| -> Vec<_> {
        let level = |s: &Sample| s.level(&model.spectrum, variance.at(s.brightness)).variance;
        samples.iter().map(|sample| (sample.block.centre(), level(sample))).collect()
    };
    let rests = relative_to(&model.variance);
    if !model.places.is_even() {
        return Places::fit(&rests);
    }
    // A noisy part may happen to be a bright one, and then the curve has taken some of its noise.
    let candidates = [relative_to(&Curve::constant(1.0)), rests.clone()];
    let best = candidates.iter().find(|levels| Places::predicts(levels, &rests));
    best.map(|levels| Places::fit(levels)).unwrap_or_default()
}

/// The straight line of photon noise from `darkest` on, if nearly all of the bins lie on it.
fn photon_line(bins: &[(f64, Level)], darkest: f64) -> Option<Curve> {
    const LEAST_AGREEING: f64 = 0.9;
    let weight = |level: Level| level.weight / level.variance.powi(2);
    let average = |of: &dyn Fn(f64, f64) -> f64| {
        let sum: f64 = bins.iter().map(|&(x, level)| weight(level) * of(x, level.variance)).sum();
        sum / bins.iter().map(|bin| weight(bin.1)).sum::<f64>()
    };
    let (x0, y0) = (average(&|x, _| x), average(&|_, y| y));
    let slope = average(&|x, y| (x - x0) * (y - y0)) / average(&|x, _| (x - x0).powi(2));
    let line = |x: f64| (x, y0 + slope * (x - x0));
    let total = |counts: &dyn Fn(f64, Level) -> bool| {
        bins.iter().filter(|bin| counts(bin.0, bin.1)).map(|bin| bin.1.weight).sum::<f64>()
    };
    let agreeing = total(&|x, level| level.agrees_with(line(x).1, EVEN_TOLERANCE));
    // The line must not fall to zero before the darkest block.
    let start = darkest.max(bins[0].0 - line(bins[0].0).1 / (2.0 * slope));
    let end = start + LINE_REACH * (bins[bins.len() - 1].0 - start);
    (bins.len() > 2
        && slope > 0.0
        && line(start).1 > 0.0
        && agreeing > LEAST_AGREEING * total(&|_, _| true))
    .then(|| Curve { knots: vec![line(start), line(end)] })
}

/// Each bin's brightness and level. `samples` go by rising brightness.
fn by_brightness(
    samples: &[Sample],
    caution: f64,
    level: impl Fn(&Sample) -> Level,
) -> Vec<(f64, Level)> {
    let pooled = |bin: &[Sample]| {
        let levels: Vec<_> = bin.iter().map(&level).collect();
        let brightness: f64 = bin.iter().zip(&levels).map(|(s, l)| s.brightness * l.weight).sum();
        let Level { variance, weight } = Level::robust_mean(levels);
        let mut doubts: Vec<_> = bin.iter().map(|sample| sample.doubt).collect();
        let doubt = quantile(&mut doubts, PLAINEST_SHARE).unwrap_or(0.0);
        let lowered = caution * (doubt - HARMLESS_DOUBT).max(0.0);
        let lowered = Level {
            variance: variance * (-lowered).exp(),
            weight: weight / (1.0 + weight * lowered * lowered),
        };
        (brightness / weight, lowered)
    };
    bins(samples, BLOCKS_PER_BIN, |sample| sample.brightness).into_iter().map(pooled).collect()
}

fn curve(bins: &[(f64, Level)]) -> Curve {
    Curve { knots: bins.iter().map(|&(brightness, level)| (brightness, level.variance)).collect() }
}

fn spectrum(samples: &[Sample], model: &NoiseModel) -> Bands {
    let expected = |s: &Sample| model.variance.at(s.brightness) * model.places.at(s.block.centre());
    let expected: Vec<_> = samples.iter().map(expected).collect();
    let level = |band| {
        Level::robust_mean(samples.iter().zip(&expected).map(|(s, &e)| s.band(band, e)).collect())
    };
    let levels: Vec<_> = (0..BANDS).into_par_iter().map(level).collect();
    let variances: Bands = from_fn(|band| levels[band].variance);
    let variance = total(&variances);
    // The scene hides most of the lowest band.
    let tolerance = |band| WHITE_TOLERANCE * if band == LOWEST { 2.0 } else { 1.0 };
    match (0..BANDS).all(|band| levels[band].agrees_with(variance, tolerance(band))) {
        true => [1.0; BANDS],
        false => variances.map(|band| band / variance),
    }
}
