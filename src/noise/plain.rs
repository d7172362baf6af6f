//! The σ of even, white noise from the smoothest blocks, without the trained estimator. It serves
//! images that are too small or thin for that, and quick comparisons between planes.
//!
//! White noise gives every coefficient the same variance, independently. So blocks can be picked for
//! their weak low frequencies without biasing the high ones, which then hold little but noise. See
//! Colom and Buades (2013).

use super::blocks::{Block, Blocks};
use super::curve::mean;
use crate::imaging::{BlockDct, Channel};
use crate::raster::{Cell, Survey};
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
    let (high, low): (Vec<_>, Vec<_>) =
        (1..width * height).partition(|&band| is_high(band, width, height));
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

/// An upper bound from the highest frequencies of whole cells, for a blurred image without room for
/// blocks. A missing pixel takes the channel's centre.
pub(super) fn sigma_without_blocks(survey: &Survey, channel: &Channel) -> f64 {
    let high_energies = |cell: &Cell| {
        let (width, height) = (cell.rect.width(), cell.rect.height());
        let value = |(x, y)| cell.colour(x, y).map_or(0.0, |colour| channel.value(colour));
        let coefficients = BlockDct::new(width, height).apply(cell.rect.positions().map(value));
        let high = (0..).zip(coefficients).filter(move |&(band, _)| is_high(band, width, height));
        high.map(|(_, coefficient)| coefficient * coefficient)
    };
    mean(survey.cells.iter().flat_map(high_energies)).sqrt()
}

fn is_high(band: usize, width: usize, height: usize) -> bool {
    2 * (band % width + band / width) > width + height - 2
}
