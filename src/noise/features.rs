//! What the trained estimator sees of each block. `training/features.py` computes the same.

use super::bands::{BANDS, Bands, SIDE, by_band};
use super::blocks::Block;
use super::curve::mean;
use crate::imaging::{BlockDct, Channel};
use crate::raster::median;
use nalgebra::DMatrix;
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::Range;

const PIXELS: usize = SIDE * SIDE;
/// The side of a block without its edge.
const INNER: usize = SIDE - 2;
const FEATURES: usize = 3 * BANDS + 25;
const LARGEST_FEATURE: f64 = 8.0;
/// The bands that set an image's reference level, and the least energy as a share of that level.
const REFERENCE_BANDS: Range<usize> = 3..9;
const FLOOR: f64 = 1e-5;
/// Values closer than this, in units of the reference's root, count as equal.
const TIE: f64 = 1e-3;
/// Places in the sorted energies of a block's 16 squares.
const RANKS: [usize; 5] = [1, 4, 8, 12, 15];
const JPEG_SIDE: usize = 8;

/// One channel of a block.
struct Square {
    corner: [usize; 2],
    mean: f64,
    /// In reading order, less their mean.
    values: [f64; PIXELS],
    energies: Bands,
    /// The same from the roots of the coefficients, which a few large ones hardly move.
    robust_energies: Bands,
}

/// One channel of all blocks.
pub(super) struct Squares {
    all: Vec<Square>,
    /// The median energy at middle and high frequencies. Features are relative to it.
    pub reference: f64,
}

impl Squares {
    pub fn new(blocks: &[Block], channel: &Channel) -> Self {
        let dct = BlockDct::new(SIDE, SIDE);
        let square = |block: &Block| {
            let mut values: [_; PIXELS] = from_fn(|i| channel.value(block.colours[i]));
            let mean = mean(values.iter().copied());
            values.iter_mut().for_each(|value| *value -= mean);
            let coefficients = dct.apply(values.iter().copied());
            Square {
                corner: block.corner,
                mean,
                values,
                energies: by_band(coefficients.iter().map(|c| c * c)),
                robust_energies: by_band(coefficients.iter().map(|c| c.abs().sqrt()))
                    .map(|root| root.powi(4)),
            }
        };
        let all: Vec<_> = blocks.par_iter().map(square).collect();
        let level = |square: &Square| mean(square.energies[REFERENCE_BANDS].iter().copied());
        let least = FLOOR * mean(all.iter().flat_map(|square| square.energies)) + 1e-30;
        Self { reference: median(all.iter().map(level)).unwrap_or(0.0).max(least), all }
    }

    /// One block to a column. `guide` is luma for chroma, and else the channel itself. `others` are
    /// chroma for luma, and luma for chroma.
    pub fn features(&self, guide: &Self, others: &[&Self]) -> DMatrix<f32> {
        let mut means: Vec<_> = guide.all.iter().map(|square| square.mean).collect();
        means.sort_by(f64::total_cmp);
        let grids = self.grid_contrasts();
        let column = |index: usize| {
            let mut column = self.all[index].own_features(self.reference);
            column.push(grids[index]);
            let of_others = |band| mean(others.iter().map(|other| other.all[index].energies[band]));
            column.extend((0..BANDS).map(|band| match others {
                [] => 0.0,
                _ => (of_others(band) / self.reference + FLOOR).ln() / 2.0,
            }));
            let brightness = guide.all[index].mean;
            column.extend([
                f64::from(!others.is_empty()),
                f64::from(others.len() == 1),
                ((brightness - means[0]) / guide.reference.sqrt()).ln_1p() / 3.0,
                (means.partition_point(|&mean| mean < brightness) as f64 + 0.5)
                    / means.len() as f64,
            ]);
            column.into_iter().map(|value| value.clamp(-LARGEST_FEATURE, LARGEST_FEATURE) as f32)
        };
        let mut features = DMatrix::zeros(FEATURES, self.all.len());
        features.as_mut_slice().par_chunks_mut(FEATURES).enumerate().for_each(|(index, slots)| {
            slots.iter_mut().zip(column(index)).for_each(|(slot, value)| *slot = value);
        });
        features
    }

    /// How much larger each block's steps are on the image's strongest grid of JPEG blocks.
    fn grid_contrasts(&self) -> Vec<f64> {
        let floor = FLOOR * self.reference.sqrt();
        let [across, down] = [0, 1].map(|axis| {
            let steps: Vec<_> =
                self.all.par_iter().map(|square| square.steps(axis, floor)).collect();
            let total = |phase: usize| steps.iter().map(|steps| steps[phase]).sum::<f64>();
            let strongest = (0..JPEG_SIDE).max_by(|&a, &b| total(a).total_cmp(&total(b)));
            steps.iter().map(|steps| steps[strongest.unwrap_or(0)] - 1.0).collect::<Vec<_>>()
        });
        across.iter().zip(down).map(|(across, down)| across + down).collect()
    }
}

impl Square {
    fn own_features(&self, reference: f64) -> Vec<f64> {
        let (log, unit) = (|energy: f64| (energy + FLOOR).ln(), reference.sqrt().recip());
        let values = self.values.map(|value| value * unit);
        let energies = self.energies.map(|energy| log(energy / reference));
        let sparseness = |band| log(self.robust_energies[band] / reference) - energies[band] + 0.8;
        let mut features = Vec::with_capacity(FEATURES);
        features.extend(energies.map(|energy| energy / 2.0));
        features.extend((0..BANDS).map(sparseness));

        let [sums, fine] = haar::<{ PIXELS / 4 }>(&values);
        let [means, coarse] = haar::<{ PIXELS / 16 }>(&sums);
        let fine = haar::<{ PIXELS / 16 }>(&fine)[0].map(|sum| log(sum / 2.0));
        let coarse = coarse.map(log);
        for mut energies in [fine, coarse] {
            energies.sort_unstable_by(f64::total_cmp);
            features.extend(RANKS.map(|rank| energies[rank] / 2.0));
        }

        let peaks: [_; INNER * INNER] = from_fn(|inner| {
            let i = (inner / INNER + 1) * SIDE + inner % INNER + 1;
            values[i] - (values[i - 1] + values[i + 1] + values[i - SIDE] + values[i + SIDE]) / 4.0
        });
        // The bits of squares are in the order of their values, and compare faster.
        let mut squares = peaks.map(|peak| (peak * peak).to_bits());
        features.push(log(f64::from_bits(*squares.select_nth_unstable(peaks.len() / 2).1)) / 2.0);
        features.extend(
            [&means, &coarse].map(|other| {
                mean(standardised(&fine).zip(standardised(other)).map(|(a, b)| a * b))
            }),
        );
        for values in [&peaks[..], &values] {
            let values = standardised(values);
            features.push(mean(values.clone().map(|value| value.powi(3))).asinh());
            features.push(mean(values.map(|value| value.powi(4))).ln_1p() - 4_f64.ln());
        }

        let is_tie = |pair: &&[f64; 2]| (pair[1] - pair[0]).abs() < TIE;
        let ties = values.chunks(SIDE).map(|row| row.array_windows().filter(is_tie).count());
        features.push(4.0 * ties.sum::<usize>() as f64 / (PIXELS - SIDE) as f64);
        for sign in [1.0, -1.0] {
            let least = values.iter().fold(f64::MAX, |least, value| least.min(sign * value));
            let count = values.iter().filter(|&value| sign * value < least + TIE).count();
            features.push(4.0 * count as f64 / PIXELS as f64);
        }
        features
    }

    /// The third differences along an axis, which pass a step and cancel a smooth scene. They go
    /// by their place in a JPEG block, as shares of their mean.
    fn steps(&self, axis: usize, floor: f64) -> [f64; JPEG_SIDE] {
        let lines: [[f64; SIDE]; SIDE] = match axis {
            0 => from_fn(|x| from_fn(|y| self.values[y * SIDE + x])),
            _ => bytemuck::cast(self.values),
        };
        let sizes: [f64; SIDE - 3] = from_fn(|first| {
            let [a, b, c, d] = from_fn(|line| &lines[first + line]);
            floor + mean((0..SIDE).map(|i| (d[i] - a[i] + 3.0 * (b[i] - c[i])).abs()))
        });
        from_fn(|phase| {
            let first = (phase + JPEG_SIDE - self.corner[axis] % JPEG_SIDE) % JPEG_SIDE;
            mean(sizes[first..].iter().step_by(JPEG_SIDE).copied()) / mean(sizes)
        })
    }
}

/// For a square of 4`N` values in reading order: the orthonormal sums of 2×2 values, and the mean
/// energy of their three details.
fn haar<const N: usize>(values: &[f64]) -> [[f64; N]; 2] {
    let half = const { N.isqrt() };
    let transformed: [_; N] = from_fn(|index| {
        let corner = index / half * 4 * half + index % half * 2;
        let [a, b, c, d] = [0, 1, 2 * half, 2 * half + 1].map(|offset| values[corner + offset]);
        let details = [a + b - c - d, a - b + c - d, a - b - c + d];
        [(a + b + c + d) / 2.0, details.iter().map(|detail| detail * detail).sum::<f64>() / 12.0]
    });
    [0, 1].map(|part| transformed.map(|both| both[part]))
}

fn standardised(values: &[f64]) -> impl Iterator<Item = f64> + Clone {
    let centre = mean(values.iter().copied());
    let scale = (mean(values.iter().map(|value| (value - centre).powi(2))) + FLOOR).sqrt().recip();
    values.iter().map(move |value| (value - centre) * scale)
}
