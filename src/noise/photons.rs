//! Recognising counts of a few photons. Their many zeros look like clipping, but are not.

use super::bands::{Spectrum, TOP};
use super::curve::{bins, mean};

const BLOCKS_PER_BIN: usize = 30;
/// The most by which a bin's gain may differ from the others'.
const AGREEMENT: f64 = 1.25;
/// Brighter bins may hold texture.
const MOST_COUNTS: f64 = 12.0;

/// Brightness per photon, if the variance is proportional to the brightness above `black`.
pub(super) fn gain(mut blocks: Vec<Spectrum>, black: f64) -> Option<f64> {
    blocks.sort_by(|a, b| a.brightness.total_cmp(&b.brightness));
    // The brightness, and the gain in the top rings and in the middle ones.
    let measure = |bin: &[Spectrum]| {
        let light = mean(bin.iter().map(|block| block.brightness - black));
        let energy = |rings: std::ops::RangeInclusive<usize>| {
            mean(bin.iter().map(|block| block.mean(rings.clone())))
        };
        (light, energy(TOP) / light, energy(5..=7) / light)
    };
    let bins: Vec<_> =
        bins(&blocks, BLOCKS_PER_BIN, |block| block.brightness).into_iter().map(measure).collect();
    let &(_, darkest, _) = bins.first()?;
    let dim: Vec<_> = bins.iter().take_while(|bin| bin.0 < MOST_COUNTS * darkest).collect();
    let gain = mean(dim.iter().map(|bin| bin.1));
    let agrees = |other: f64| (other / gain).ln().abs() < AGREEMENT.ln();
    let is_white = agrees(mean(dim.iter().map(|bin| bin.2)));
    let is_not_less = bins.iter().all(|bin| bin.1 * AGREEMENT > gain);
    (dim.len() >= 2 && is_white && is_not_less && dim.iter().all(|bin| agrees(bin.1)))
        .then_some(gain)
}
