//! The parts of an image on which the search measures, so that it does not grow with the image.

use super::calibration::spread;
use crate::raster::{Cell, QUAD, Rect, Survey};
use crate::solver::{Denoiser, Method, Plan};
use crate::{Rule, View};

/// How one kind of problem is sampled.
struct Sampling {
    /// The side of a sampled window.
    side: usize,
    /// The pixels of all windows together.
    pixels: usize,
    /// An image with up to this many times `pixels` is covered, since that costs no more than
    /// the windows with their halos would.
    covered_multiple: usize,
    /// The side of the windows that cover such an image.
    covering_side: usize,
    /// A small image gets several probes, so that df rests on about this many draws.
    probed_pixels: usize,
}

const PLAIN: Sampling = Sampling {
    side: 32,
    pixels: 48 << 10,
    covered_multiple: 2,
    covering_side: 256,
    probed_pixels: 32 << 10,
};
/// With padding for a PSF and a transform, small windows would be mostly margin.
const PADDED: Sampling =
    Sampling { side: 96, pixels: 64 << 10, covered_multiple: 3, covering_side: 1024, ..PLAIN };
const PADDED_HALO: usize = 12;
/// Patches cost more, and need more context.
const PATCHED: Sampling =
    Sampling { side: 40, pixels: 22 << 10, covered_multiple: 1, covering_side: 40, ..PLAIN };
/// The network costs several times as much again, and the usual strength suits it better.
const TRAINED: Sampling = Sampling { pixels: 8 << 10, probed_pixels: 6 << 10, ..PATCHED };
const PATCHED_HALO: usize = 4;
/// For the denoisers, the sample grows with an image beyond this many pixels, up to `MOST_GROWTH` times.
const GROWTH_PIXELS: usize = 352 << 10;
const MOST_GROWTH: usize = 4;

/// The other rules are judged against the oracle, so it samples more.
const ORACLE_PIXELS: usize = 256 << 10;
const MAX_PROBES: usize = 16;

pub(super) struct Windows {
    pub cores: Vec<Rect>,
    /// Turns a sum over the cores into one over the image.
    pub weight: f64,
    pub probes: usize,
    pub is_whole_image: bool,
    /// Set if all windows need the same size.
    fixed_halo: Option<usize>,
    /// The largest width and height with that halo.
    frame: [usize; 2],
}

impl Windows {
    pub fn choose(image: &View, survey: &Survey, plan: &Plan, rule: Rule) -> Self {
        let whole = Rect::whole(image.shape());
        let (sampling, fixed_halo, most_probes) = match plan.method {
            Method::Shrinkage | Method::Admm => (PADDED, Some(PADDED_HALO), MAX_PROBES),
            Method::Denoiser(denoiser) => {
                let least = if denoiser == Denoiser::Sliding { PATCHED } else { TRAINED };
                let pixels = least.pixels * whole.pixels() / GROWTH_PIXELS;
                let pixels = pixels.clamp(least.pixels, MOST_GROWTH * least.pixels);
                (Sampling { pixels, ..least }, Some(PATCHED_HALO), 3)
            }
            Method::PrimalDual => (PLAIN, None, MAX_PROBES),
        };
        let budget = if rule.has_target() { ORACLE_PIXELS } else { sampling.pixels };
        let pixels = |cores: &[Rect]| cores.iter().map(|core| core.pixels()).sum::<usize>().max(1);
        let (cores, weight) = if whole.pixels() <= sampling.covered_multiple * budget {
            (whole.pieces(sampling.covering_side, sampling.covering_side).collect(), 1.0)
        } else {
            let side =
                sampling.side.max(4 * plan.operator.reach()[0].max(plan.operator.reach()[1]));
            let window = |cell: Rect| {
                if fixed_halo.is_none() { cell } else { cell.square_around(side, whole) }
            };
            let cores = stratified(&survey.cells, budget, window);
            let weight = survey.varied_pixels / pixels(&cores) as f64;
            (cores, weight)
        };
        let frames = cores.iter().map(|core| core.grown(PADDED_HALO, whole));
        let frame =
            frames.fold([1; 2], |[w, h], frame| [w.max(frame.width()), h.max(frame.height())]);
        // A twin costs its whole domain, which a wide PSF makes far larger than the window.
        let padded = plan.domain(frame).filter(|_| plan.operator.psf.is_some());
        let cost =
            padded.map_or(pixels(&cores), |[texels, rows]| cores.len() * QUAD * texels * rows);
        Self {
            weight,
            probes: (sampling.probed_pixels / cost.max(1)).clamp(1, most_probes),
            is_whole_image: cores == [whole],
            fixed_halo,
            frame,
            cores,
        }
    }

    /// The context that a window needs: smoothing reaches further as α grows beyond σ.
    pub fn halo(&self, alpha: f64, sigma: f64) -> usize {
        self.fixed_halo.unwrap_or((4.0 + 3.0 * alpha / sigma).min(48.0) as usize)
    }

    pub fn domain(&self, plan: &Plan) -> Option<[usize; 2]> {
        plan.domain(self.frame)
    }
}

/// Windows on cells at even steps from the smoothest to the busiest. They match the image's mix of plain
/// and detailed areas, which decides α, better than a random choice does.
fn stratified(cells: &[Cell], budget: usize, window: impl Fn(Rect) -> Rect) -> Vec<Rect> {
    let mut ranked: Vec<_> =
        cells.iter().map(|cell| (roughness(cell), window(cell.rect))).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let surveyed: usize = ranked.iter().map(|(_, window)| window.pixels()).sum();
    let count = (cells.len() * budget / surveyed.max(1)).max(1).min(cells.len());
    spread(&ranked, count).map(|(_, window)| window).collect()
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
