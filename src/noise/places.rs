//! Noise that differs from place to place, as vignetting or a mosaic of exposures leaves it.

use super::bands::SIDE;
use super::curve::mean;
use crate::raster::median;
use rayon::prelude::*;

/// A place takes the median of this many blocks, which keeps a sharp border sharp.
const NEAREST: usize = 5;
/// Levels that scatter less than this, as the mean size of their logarithms, are left even.
const LEAST_SCATTER: f64 = 0.3;
/// So are levels unless the blocks around each one predict at least this share of their scatter.
const LEAST_EXPLAINED: f64 = 0.45;
const MOST_NODES: usize = 32;
/// The prediction is tried on at most this many blocks.
const CHECKED_BLOCKS: usize = 128;

/// A block's centre, and its level of noise.
type Placed = ([f64; 2], f64);

/// A factor on the variance, given on a grid whose first node is at the image's corner.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Places {
    /// Pixels between nodes.
    spacing: [f64; 2],
    /// Nodes across and down.
    nodes: [usize; 2],
    /// In reading order.
    factors: Vec<f64>,
}

impl Default for Places {
    fn default() -> Self {
        Self { spacing: [1.0; 2], nodes: [1; 2], factors: vec![1.0] }
    }
}

impl Places {
    /// Whether the blocks around each of `levels` predict it much better than a constant does `rivals`.
    pub(super) fn predicts(levels: &[Placed], rivals: &[Placed]) -> bool {
        let misfit = |levels: &[Placed], predict: &dyn Fn([f64; 2]) -> f64| {
            let checked = levels.iter().step_by(levels.len().div_ceil(CHECKED_BLOCKS));
            mean(checked.map(|&(at, level)| (level / predict(at)).ln().abs()))
        };
        let typical = mean(rivals.iter().map(|rival| rival.1.ln())).exp();
        let scatter = misfit(rivals, &|_| typical);
        // Blocks that share a side share their texture, and the estimator's error on it.
        let from_others = |at| around(levels, at, 1.2 * SIDE as f64).unwrap_or(f64::MAX);
        scatter > LEAST_SCATTER && misfit(levels, &from_others) < (1.0 - LEAST_EXPLAINED) * scatter
    }

    pub(super) fn fit(blocks: &[Placed]) -> Self {
        let extent =
            [0, 1].map(|axis| blocks.iter().map(|block| block.0[axis]).fold(0.0, f64::max));
        let nodes = extent.map(|extent| (2 * extent as usize / SIDE + 2).min(MOST_NODES));
        let spacing = [0, 1].map(|axis| extent[axis] / (nodes[axis] - 1) as f64);
        let factor = |node: usize| {
            let place =
                [(node % nodes[0]) as f64 * spacing[0], (node / nodes[0]) as f64 * spacing[1]];
            around(blocks, place, 0.0).unwrap_or(1.0)
        };
        let mut factors: Vec<_> = (0..nodes[0] * nodes[1]).into_par_iter().map(factor).collect();
        let usual = mean(factors.iter().copied());
        factors.iter_mut().for_each(|factor| *factor /= usual);
        Self { spacing, nodes, factors }
    }

    pub fn is_even(&self) -> bool {
        self.factors.len() == 1
    }

    /// The lowest factor and the highest.
    pub fn extremes(&self) -> [f64; 2] {
        self.factors.iter().fold([f64::MAX, 0.0], |[low, high], &f| [low.min(f), high.max(f)])
    }

    /// The factors at a node, and at those to its right, below it, and both.
    fn corners(&self, [x, y]: [usize; 2]) -> [f64; 4] {
        let [across, down] = self.nodes;
        [0, 1, 2, 3]
            .map(|i| self.factors[(y + i / 2).min(down - 1) * across + (x + i % 2).min(across - 1)])
    }

    pub(super) fn at(&self, pixel: [f64; 2]) -> f64 {
        let [x, y] = [0, 1]
            .map(|axis| (pixel[axis] / self.spacing[axis]).min((self.nodes[axis] - 1) as f64));
        let [a, b, c, d] = self.corners([x as usize, y as usize]);
        let [top, bottom] = [a + (b - a) * x.fract(), c + (d - c) * x.fract()];
        top + (bottom - top) * y.fract()
    }

    /// The layout of `shared/variance.wgsl`.
    pub(super) fn quads(&self) -> impl Iterator<Item = [f32; 4]> {
        let [across, down] = self.nodes;
        let header = [across as f64, down as f64, 1.0 / self.spacing[0], 1.0 / self.spacing[1]];
        let cells =
            (0..across * down).map(move |node| self.corners([node % across, node / across]));
        std::iter::once(header).chain(cells).map(|quad| quad.map(|value| value as f32))
    }
}

/// The median of the nearest blocks that are at least `least` pixels away, if there are enough.
fn around(blocks: &[Placed], place: [f64; 2], least: f64) -> Option<f64> {
    let distance = |at: [f64; 2]| (at[0] - place[0]).powi(2) + (at[1] - place[1]).powi(2);
    // By rising distance.
    let mut nearest = [(f64::INFINITY, 0.0); NEAREST];
    for &(at, level) in blocks {
        if (least * least..nearest[NEAREST - 1].0).contains(&distance(at)) {
            nearest[NEAREST - 1] = (distance(at), level);
            nearest.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
    }
    median(nearest.map(|pair| pair.1)).filter(|_| nearest[NEAREST - 1].0.is_finite())
}
