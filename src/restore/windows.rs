//! The parts of an image on which the search measures, so that it does not grow with the image.

use crate::raster::{Cell, Rect, Survey};
use crate::{Image, Rule};

/// Pixels that the search samples. The oracle is the yardstick for the others, and takes more.
const SAMPLED_PIXELS: usize = 48 << 10;
const ORACLE_PIXELS: usize = 256 << 10;
/// A small image is covered by windows with this side.
const COVERING_SIDE: usize = 256;
/// A small image gets several probes, so that df rests on about this many draws.
const PROBED_PIXELS: usize = 32 << 10;
const MAX_PROBES: usize = 16;

pub(super) struct Windows {
    pub cores: Vec<Rect>,
    /// Turns a sum over the cores into one over the image.
    pub weight: f64,
    pub probes: usize,
}

impl Windows {
    pub fn choose(image: &Image, survey: &Survey, rule: Rule) -> Self {
        let whole = Rect::whole(image.shape());
        let budget = if rule == Rule::Oracle { ORACLE_PIXELS } else { SAMPLED_PIXELS };
        let pixels = |cores: &[Rect]| cores.iter().map(|core| core.pixels()).sum::<usize>();
        // With their halos, sampled windows would cost as much as the whole of such an image.
        let (cores, weight) = if whole.pixels() <= 2 * budget {
            (whole.pieces(COVERING_SIDE, COVERING_SIDE).collect(), 1.0)
        } else {
            let cores = stratified(&survey.cells, budget);
            let weight = survey.varied_pixels / pixels(&cores) as f64;
            (cores, weight)
        };
        let probes = (PROBED_PIXELS / pixels(&cores).max(1)).clamp(1, MAX_PROBES);
        Self { cores, weight, probes: if rule.needs_df() { probes } else { 0 } }
    }
}

/// The context that a window needs: smoothing reaches further as α grows beyond σ.
pub(super) fn halo(alpha: f64, sigma: f64) -> usize {
    (4.0 + 3.0 * alpha / sigma).min(48.0) as usize
}

/// Cells at even steps from the smoothest to the busiest. They match the image's mix of plain
/// and detailed areas, which decides α, better than a random choice does.
fn stratified(cells: &[Cell], budget: usize) -> Vec<Rect> {
    let mut ranked: Vec<_> = cells.iter().map(|cell| (roughness(cell), cell.rect)).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let surveyed: usize = cells.iter().map(|cell| cell.rect.pixels()).sum();
    let count = (cells.len() * budget / surveyed.max(1)).min(cells.len());
    (0..count).map(|step| ranked[(2 * step + 1) * cells.len() / (2 * count)].1).collect()
}

/// The mean absolute difference across two pixels diagonally, on every other row.
fn roughness(cell: &Cell) -> f64 {
    let Rect { left, top, right, bottom } = cell.rect;
    let (mut total, mut pairs) = (0.0, 1.0);
    for y in (top + 2..bottom).step_by(2) {
        for x in left + 2..right {
            if let (Some(here), Some(there)) = (cell.colour(x, y), cell.colour(x - 2, y - 2)) {
                total +=
                    (0..3).map(|c| f64::from(here[c]) - f64::from(there[c])).sum::<f64>().abs();
                pairs += 1.0;
            }
        }
    }
    total / pairs
}
