//! The σ of even, white noise from the smoothest blocks, without the trained estimator. It serves
//! images that are too small or thin for that, and quick comparisons between planes.
//!
//! White noise gives every coefficient the same variance, independently. So blocks can be picked for
//! their weak low frequencies without biasing the high ones, which then hold little but noise. See
//! Colom and Buades (2013).

use super::blocks::{Block, Blocks};
use super::curve::mean;
use crate::imaging::{BlockDct, Channel};
use rayon::prelude::*;

const SMOOTHEST_SHARE: f64 = 0.15;
const LEAST_COEFFICIENTS: usize = 1500;
/// A block with this many times the low frequencies of a smooth one holds an edge.
const EDGE_RATIO: f64 = 20.0;

/// 0 if the blocks show no noise.
pub(super) fn sigma(blocks: &Blocks, channel: &Channel) -> f64 {
    let (width, height) = (blocks.width, blocks.height);
    let measurable: Vec<_> = blocks.measurable().collect();
    if measurable.is_empty() {
        return 0.0;
    }
    let (high, low): (Vec<_>, Vec<_>) = (1..width * height)
        .partition(|band| 2 * (band % width + band / width) > width + height - 2);
    let dct = BlockDct::new(width, height);
    let energies = |block: &Block| {
        let coefficients = dct.apply(block.colours.iter().map(|&colour| channel.value(colour)));
        [&low, &high].map(|bands| mean(bands.iter().map(|&band| coefficients[band].powi(2))))
    };
    let mut ranked: Vec<_> = measurable.into_par_iter().map(energies).collect();
    ranked.sort_by(|a, b| a[0].total_cmp(&b[0]));
    // At most three quarters, so that an edge or a hot pixel stays out even in a tiny image.
    let wanted =
        ((ranked.len() as f64 * SMOOTHEST_SHARE) as usize).max(LEAST_COEFFICIENTS / high.len());
    let is_smooth = |[low, _]: &&[f64; 2]| *low <= EDGE_RATIO * ranked[ranked.len() / 20][0];
    let chosen = ranked[..wanted.min(ranked.len() * 3 / 4)].iter().take_while(is_smooth);
    mean(chosen.map(|[_, high]| *high)).sqrt()
}
