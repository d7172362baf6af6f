//! The smooth ground under stars and lamps: medians on a grid, as in Bertin and Arnouts,
//! "SExtractor: software for source extraction" (1996).

use super::Field;
use super::scene::{levels, sigma};
use crate::View;
use crate::raster::{Rect, median};
use rayon::prelude::*;

/// The noise is taken to be at least this share of the brightest sample, which f32 can resolve.
const LEAST_SIGMA: f64 = 1e-6;

pub(crate) struct Sky {
    /// The side of a cell in pixels.
    pub side: usize,
    /// Cells across and down.
    pub cells: [usize; 2],
    /// For each cell in reading order: the level of each colour, and its σ.
    pub nodes: Vec<[[f32; 4]; 2]>,
    /// The median σ.
    pub sigma: f64,
}

impl Sky {
    /// Samples from `clipping` on are left out.
    pub fn of(image: &View, side: usize, clipping: f64) -> Self {
        let whole = Rect::whole(image.shape());
        let cells = [whole.right, whole.bottom].map(|length| length.div_ceil(side));
        let rects: Vec<_> = whole.pieces(side, side).collect();
        let least = LEAST_SIGMA * image.extremes().into_iter().fold(1e-30, |a, b| b.abs().max(a));
        let mut nodes = vec![[[0.0; 4]; 2]; rects.len()];
        for colour in 0..image.shape().layout.colours() {
            let measure = |rect: &Rect| {
                let field = Field::from_fn(rect.width(), rect.height(), |x, y| {
                    let value = image.colour(rect.left + x, rect.top + y).map(|c| c[colour].into());
                    value.filter(|&value| value < clipping).unwrap_or(f64::NAN)
                });
                levels(&field, [0.5]).map(|[level]| [level, sigma(&field).max(least)])
            };
            let measured: Vec<_> = rects.par_iter().map(measure).collect();
            for part in 0..2 {
                let usual = median(measured.iter().flatten().map(|cell| cell[part]));
                for (index, node) in nodes.iter_mut().enumerate() {
                    // A bright star may fill one cell, but hardly most of nine.
                    let (left, top) = (index % cells[0], index / cells[0]);
                    let around = Rect::pixel(left, top).grown(1, Rect::of_size(cells[0], cells[1]));
                    let values = around.positions().filter_map(|(x, y)| measured[y * cells[0] + x]);
                    let own = measured[index].map_or(f64::MAX, |cell| cell[part]);
                    let value = median(values.map(|cell| cell[part])).or(usual).unwrap_or(least);
                    node[part][colour] = if part == 0 { value.min(own) } else { value } as f32;
                }
            }
        }
        let sigma = median(nodes.iter().map(|node| node[1][0].into())).unwrap_or(least);
        Self { side, cells, nodes, sigma }
    }
}
