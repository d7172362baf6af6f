//! A sample of an image, of bounded size, from which the host takes all its statistics.

use super::image::Colour;
use super::{Rect, View, median, quantile};
use nalgebra::Vector3;
use rayon::prelude::*;

/// Pixels along a cell's side.
const CELL_SIDE: usize = 32;
/// Cells start half a JPEG block off the corner. In step with such blocks, they would miss the
/// noise that compression leaves at their edges.
const GRID_SHIFT: usize = 4;
const THINNED_PIXELS: usize = 7000;
const SURVEYED_PIXELS: usize = 256 * CELL_SIDE * CELL_SIDE;

/// Cells spread evenly over the parts of the image that are neither blank nor missing.
pub(crate) struct Survey {
    pub cells: Vec<Cell>,
    /// An estimate of the pixels in all such cells, surveyed or not. 0 if every cell is blank.
    pub varied_pixels: f64,
    /// A few thousand of the colours, which is plenty for a median.
    pub thinned: Vec<Colour>,
    /// The lowest and the highest value of each colour.
    pub extremes: [Colour; 2],
    /// The cells' pixels that are not missing.
    pub present_pixels: usize,
}

pub(crate) struct Cell {
    pub rect: Rect,
    colours: Vec<Option<Colour>>,
}

impl Cell {
    fn read(image: &View, rect: Rect) -> Self {
        let mut colours = Vec::with_capacity(rect.pixels());
        rect.positions().for_each(|(x, y)| colours.push(image.colour(x, y)));
        Self { rect, colours }
    }

    /// `x` and `y` count from the image's corner.
    pub fn colour(&self, x: usize, y: usize) -> Option<Colour> {
        self.colours[(y - self.rect.top) * self.rect.width() + x - self.rect.left]
    }

    pub fn colours(&self) -> impl Iterator<Item = Colour> + Clone {
        self.colours.iter().flatten().copied()
    }
}

impl Survey {
    /// If every cell is blank, the survey holds blank ones. It is empty if no pixel is valid.
    pub fn of(image: &View) -> Self {
        Self::of_pixels(image, SURVEYED_PIXELS)
    }

    /// As [`Survey::of`], with about this many pixels at most.
    pub fn of_pixels(image: &View, budget: usize) -> Self {
        let whole = Rect::whole(image.shape());
        let (mut varied, mut blank) = (Vec::new(), Vec::new());
        let (mut visited_pixels, mut varied_pixels, mut blank_pixels) = (0, 0, 0);
        let grid =
            Rect { right: whole.right + GRID_SHIFT, bottom: whole.bottom + GRID_SHIFT, ..whole };
        let read = |index| {
            let Rect { left, top, right, bottom } = grid.piece(CELL_SIDE, CELL_SIDE, index);
            let [left, top, right, bottom] =
                [left, top, right, bottom].map(|edge| edge.saturating_sub(GRID_SHIFT));
            Cell::read(image, Rect { left, top, right, bottom })
        };
        // Cells are read on all cores, in lots that mostly fill the budget.
        let order: Vec<_> = scattered(grid.piece_count(CELL_SIDE, CELL_SIDE)).collect();
        let lots = order.chunks(budget / CELL_SIDE.pow(2) * 9 / 8 + 1);
        for cell in lots.flat_map(|lot| lot.par_iter().copied().map(read).collect::<Vec<_>>()) {
            visited_pixels += cell.rect.pixels();
            let Some(first) = cell.colours().next() else { continue };
            if cell.colours().any(|colour| colour != first) {
                varied_pixels += cell.rect.pixels();
                varied.push(cell);
            } else if blank_pixels < budget {
                blank_pixels += cell.rect.pixels();
                blank.push(cell);
            }
            if varied_pixels >= budget {
                break;
            }
        }
        let cells = if varied.is_empty() { blank } else { varied };
        Self::new(cells, varied_pixels as f64 / visited_pixels as f64 * whole.pixels() as f64)
    }

    fn new(cells: Vec<Cell>, varied_pixels: f64) -> Self {
        const NONE: [Colour; 2] = [[f32::MAX; 3], [f32::MIN; 3]];
        let widen = |[low, high]: [Colour; 2], [lower, higher]: [Colour; 2]| {
            [[0, 1, 2].map(|c| low[c].min(lower[c])), [0, 1, 2].map(|c| high[c].max(higher[c]))]
        };
        let step =
            (cells.iter().map(|cell| cell.rect.pixels()).sum::<usize>() / THINNED_PIXELS) | 1;
        let summarise = |(index, cell): (usize, &Cell)| {
            let present = cell.colours().count();
            let thinned: Vec<_> =
                cell.colours().skip(index % step.min(present)).step_by(step).collect();
            (thinned, cell.colours().map(|colour| [colour; 2]).fold(NONE, widen), present)
        };
        let parts: Vec<_> = cells.par_iter().enumerate().map(summarise).collect();
        Self {
            varied_pixels,
            thinned: parts.iter().flat_map(|part| &part.0).copied().collect(),
            extremes: parts.iter().map(|part| part.1).fold(NONE, widen),
            present_pixels: parts.iter().map(|part| part.2).sum(),
            cells,
        }
    }

    /// The survey of the image whose samples have gone through `change`.
    pub fn mapped(mut self, change: impl Fn(f32) -> f32 + Sync) -> Self {
        let colours =
            self.cells.par_iter_mut().flat_map_iter(|cell| cell.colours.iter_mut().flatten());
        colours.for_each(|colour| *colour = colour.map(&change));
        Self::new(self.cells, self.varied_pixels)
    }

    /// In its cells, missing or not.
    pub fn pixels(&self) -> usize {
        self.cells.iter().map(|cell| cell.rect.pixels()).sum()
    }

    pub fn colours(&self) -> impl Iterator<Item = Colour> + Clone {
        self.cells.iter().flat_map(Cell::colours)
    }

    /// The values under which these shares of the samples lie.
    pub fn quantiles<const N: usize>(&self, shares: [f64; N]) -> [f64; N] {
        let mut values: Vec<_> = self.thinned.as_flattened().iter().map(|&v| v.into()).collect();
        shares.map(|share| quantile(&mut values, share).unwrap_or(0.0))
    }

    /// Whether it consists of plain areas, as labels and masks do. Noise, even of single photons,
    /// leaves pixels that equal none of their neighbours.
    pub fn is_piecewise_constant(&self) -> bool {
        const MOST_ON_OUTLINES: f64 = 0.6;
        const MOST_LONE: f64 = 0.02;
        const CELLS: usize = 64;
        let count = |cell: &Cell| {
            let Rect { left, top, right, bottom } = cell.rect;
            let inner = Rect { left: left + 1, top: top + 1, right: right - 1, bottom: bottom - 1 };
            let kinds = inner.positions().filter_map(|(x, y)| {
                let colour = cell.colour(x, y)?;
                let around = [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]
                    .map(|(x, y)| cell.colour(x, y));
                let is_on_outline = around.iter().flatten().any(|&other| other != colour);
                Some([true, is_on_outline, !around.contains(&Some(colour))].map(f64::from))
            });
            kinds.map(Vector3::from).sum::<Vector3<f64>>()
        };
        let counts = self.cells.par_iter().take(CELLS).map(count).sum::<Vector3<f64>>();
        let [pixels, on_outlines, lone] = counts.into();
        on_outlines < MOST_ON_OUTLINES * pixels && lone <= MOST_LONE * on_outlines
    }

    pub fn medians(&self) -> Colour {
        [0, 1, 2].map(|c| {
            median(self.thinned.iter().map(|colour| colour[c].into())).unwrap_or(0.0) as f32
        })
    }

    /// The median distance from `centre` among the samples that differ from it. Neither a hot
    /// pixel nor a plain background moves it far.
    pub fn spread(&self, centre: Colour) -> f64 {
        let distances = |colour: Colour| {
            let distances = [0, 1, 2].map(|c| (f64::from(colour[c]) - f64::from(centre[c])).abs());
            distances.into_iter().filter(|&distance| distance > 0.0)
        };
        let of_all = || median(self.colours().flat_map(distances));
        median(self.thinned.iter().copied().flat_map(distances)).or_else(of_all).unwrap_or(1.0)
    }

    /// The median difference between neighbours, among those that differ.
    pub fn roughness(&self) -> f64 {
        const CELLS: usize = 64;
        let of_cell = |cell: &Cell| -> Vec<_> {
            let pairs = cell.colours().zip(cell.colours().skip(1)).step_by(5);
            let distance = |(a, b): (Colour, Colour)| {
                (0..3).map(|c| f64::from((a[c] - b[c]).abs())).fold(0.0, f64::max)
            };
            pairs.map(distance).filter(|&distance| distance > 0.0).collect()
        };
        let distances: Vec<_> = self.cells.par_iter().take(CELLS).flat_map_iter(of_cell).collect();
        median(distances).unwrap_or(0.0)
    }
}

/// Each of `0..count` once, in an order whose every beginning is evenly spread.
fn scattered(count: usize) -> impl Iterator<Item = usize> {
    // Steps of the golden ratio fall into no pattern with the rows, and an odd step visits
    // every residue of a power of two.
    let cycle = count.next_power_of_two();
    let step = (cycle as f64 * 0.618_033_988_75) as usize | 1;
    (0..cycle).map(move |i| i.wrapping_mul(step) & (cycle - 1)).filter(move |&i| i < count)
}

#[cfg(test)]
mod tests {
    use super::scattered;

    #[test]
    fn scattering_visits_each_index_once() {
        for count in [1, 2, 3, 64, 1000] {
            let mut order: Vec<_> = scattered(count).collect();
            order.sort_unstable();
            assert!(order.into_iter().eq(0..count));
        }
    }

    #[test]
    fn the_first_cells_reach_all_parts_of_the_image() {
        for (across, down) in [(64, 64), (188, 125), (125, 188), (144, 89), (512, 512)] {
            let mut hits = [0; 16];
            for index in scattered(across * down).take(256) {
                hits[index / across * 4 / down * 4 + index % across * 4 / across] += 1;
            }
            assert!(hits.iter().all(|&count| count >= 6), "{across}×{down}: {hits:?}");
        }
    }
}
