//! The 2-D FFT on the host, for the sums from which a blur kernel is fitted.

use nalgebra::DMatrix;
use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlanner};
use std::sync::Arc;

pub(super) type Grid = DMatrix<Complex32>;

/// For grids of one size. Spectra are transposed.
pub(super) struct Fourier {
    pub size: [usize; 2],
    forward: [Arc<dyn Fft<f32>>; 2],
    inverse: [Arc<dyn Fft<f32>>; 2],
}

impl Fourier {
    /// For a size of at least `least`.
    pub fn new(least: [usize; 2]) -> Self {
        let is_fast = |&length: &usize| (1_usize << 20).is_multiple_of(length / odd_factor(length));
        let size = least.map(|least| (least..).find(is_fast).unwrap_or(least));
        let mut planner = FftPlanner::new();
        Self {
            size,
            forward: size.map(|length| planner.plan_fft_forward(length)),
            inverse: [size[1], size[0]].map(|length| planner.plan_fft_inverse(length)),
        }
    }

    /// Of a grid that has `value` in its corner of this size, and zeros elsewhere.
    pub fn spectrum(
        &self,
        size: (usize, usize),
        value: impl Fn(usize, usize) -> Complex32,
    ) -> Grid {
        let mut grid = Grid::zeros(self.size[0], self.size[1]);
        for (y, row) in grid.as_mut_slice().chunks_mut(self.size[0]).take(size.1).enumerate() {
            row[..size.0].iter_mut().enumerate().for_each(|(x, slot)| *slot = value(x, y));
        }
        transformed(grid, &self.forward)
    }

    /// Of the grid with this spectrum: the real parts around the origin, which goes to the middle.
    pub fn around_origin(&self, spectrum: Grid, reach: usize) -> DMatrix<f64> {
        let (grid, [width, height]) = (transformed(spectrum, &self.inverse), self.size);
        DMatrix::from_fn(2 * reach + 1, 2 * reach + 1, |x, y| {
            let value = grid[((x + width - reach) % width, (y + height - reach) % height)];
            f64::from(value.re) / grid.len() as f64
        })
    }
}

/// The part of `length` that is made of at most two threes and one five.
fn odd_factor(length: usize) -> usize {
    [45, 15, 9, 5, 3].into_iter().find(|&factor| length.is_multiple_of(factor)).unwrap_or(1)
}

fn transformed(mut grid: Grid, [first, second]: &[Arc<dyn Fft<f32>>; 2]) -> Grid {
    first.process(grid.as_mut_slice());
    let mut turned = grid.transpose();
    second.process(turned.as_mut_slice());
    turned
}
