//! What the trained estimator sees of each block. `training/features.py` computes the same.

use super::bands::{BANDS, Bands, SIDE, by_band};
use super::blocks::Block;
use super::curve::mean;
use crate::imaging::{BlockDct, Channel};
use nalgebra::DMatrix;
use rayon::prelude::*;
use std::array::from_fn;
use std::ops::Range;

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
    values: Vec<f64>,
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
            let mut values: Vec<_> = block.colours.iter().map(|&c| channel.value(c)).collect();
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
        Self { reference: middle(all.iter().map(level).collect()).max(least), all }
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
        let values = (0..self.all.len()).into_par_iter().flat_map_iter(column).collect();
        DMatrix::from_vec(FEATURES, self.all.len(), values)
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
        let values: Vec<_> = self.values.iter().map(|value| value * unit).collect();
        let energies = self.energies.map(|energy| log(energy / reference));
        let sparseness = |band| log(self.robust_energies[band] / reference) - energies[band] + 0.8;
        let mut features = Vec::with_capacity(FEATURES);
        features.extend(energies.map(|energy| energy / 2.0));
        features.extend((0..BANDS).map(sparseness));

        let (sums, fine) = haar(&values);
        let (means, coarse) = haar(&sums);
        let fine: Vec<_> = haar(&fine).0.into_iter().map(|sum| log(sum / 2.0)).collect();
        let coarse: Vec<_> = coarse.into_iter().map(log).collect();
        for mut energies in [fine.clone(), coarse.clone()] {
            energies.sort_by(f64::total_cmp);
            features.extend(RANKS.map(|rank| energies[rank] / 2.0));
        }

        let inner = (1..SIDE - 1).flat_map(|y| y * SIDE + 1..(y + 1) * SIDE - 1);
        let around = |i: usize| values[i - 1] + values[i + 1] + values[i - SIDE] + values[i + SIDE];
        let peaks: Vec<_> = inner.map(|i| values[i] - around(i) / 4.0).collect();
        features.push(log(middle(peaks.iter().map(|peak| peak * peak).collect())) / 2.0);
        features.extend(
            [&means, &coarse].map(|other| {
                mean(standardised(&fine).zip(standardised(other)).map(|(a, b)| a * b))
            }),
        );
        for values in [&peaks, &values] {
            let moment = |power| mean(standardised(values).map(|value| value.powi(power)));
            features.extend([moment(3).asinh(), moment(4).ln_1p() - 4_f64.ln()]);
        }

        let pairs = values.chunks(SIDE).flat_map(|row| row.windows(2));
        features.push(4.0 * mean(pairs.map(|pair| f64::from((pair[1] - pair[0]).abs() < TIE))));
        for sign in [1.0, -1.0] {
            let least = values.iter().fold(f64::MAX, |least, value| least.min(sign * value));
            features.push(4.0 * mean(values.iter().map(|v| f64::from(sign * v < least + TIE))));
        }
        features
    }

    /// The third differences along an axis, which pass a step and cancel a smooth scene. They go
    /// by their place in a JPEG block, as shares of their mean.
    fn steps(&self, axis: usize, floor: f64) -> [f64; JPEG_SIDE] {
        let [step, line_step] = if axis == 0 { [1, SIDE] } else { [SIDE, 1] };
        let sizes: [f64; SIDE - 3] = from_fn(|first| {
            floor
                + mean((0..SIDE).map(|line| {
                    let [a, b, c, d] =
                        from_fn(|i| self.values[line * line_step + (first + i) * step]);
                    (d - a + 3.0 * (b - c)).abs()
                }))
        });
        from_fn(|phase| {
            let first = (phase + JPEG_SIDE - self.corner[axis] % JPEG_SIDE) % JPEG_SIDE;
            mean(sizes[first..].iter().step_by(JPEG_SIDE).copied()) / mean(sizes)
        })
    }
}

/// For a square in reading order: the orthonormal sums of 2×2 values, and the mean energy of their
/// three details.
fn haar(values: &[f64]) -> (Vec<f64>, Vec<f64>) {
    let side = values.len().isqrt();
    let corners = (0..side).step_by(2).flat_map(|y| (y * side..(y + 1) * side).step_by(2));
    let transform = |corner: usize| {
        let [a, b, c, d] = [0, 1, side, side + 1].map(|offset| values[corner + offset]);
        let details = [a + b - c - d, a - b + c - d, a - b - c + d];
        ((a + b + c + d) / 2.0, details.iter().map(|detail| detail * detail).sum::<f64>() / 12.0)
    };
    corners.map(transform).unzip()
}

fn standardised(values: &[f64]) -> impl Iterator<Item = f64> {
    let centre = mean(values.iter().copied());
    let scale = (mean(values.iter().map(|value| (value - centre).powi(2))) + FLOOR).sqrt().recip();
    values.iter().map(move |value| (value - centre) * scale)
}

fn middle(mut values: Vec<f64>) -> f64 {
    let index = values.len() / 2;
    *values.select_nth_unstable_by(index, f64::total_cmp).1
}
