//! Blocked matrix products on all cores.

use nalgebra::{DMatrix, DMatrixView, DMatrixViewMut, Dyn};
use rayon::prelude::*;

/// Each thread packs all of the left factor, so it needs this many columns to be worth it.
const LEAST_COLUMNS: usize = 32;
/// nalgebra does not block a product with a side of at most this length.
const UNBLOCKED_SIDE: usize = 5;

type Strided<'a> = DMatrixView<'a, f64, Dyn, Dyn>;

/// AB
pub(crate) fn product(a: &DMatrix<f64>, b: &DMatrix<f64>) -> DMatrix<f64> {
    let mut result = DMatrix::zeros(a.nrows(), b.ncols());
    add_product(&mut result, 1.0, a, b);
    result
}

/// AᵀB
pub(crate) fn adjoint_product(a: &DMatrix<f64>, b: &DMatrix<f64>) -> DMatrix<f64> {
    if a.nrows().min(a.ncols()).min(b.ncols()) <= UNBLOCKED_SIDE {
        return a.tr_mul(b);
    }
    let mut result = DMatrix::zeros(a.ncols(), b.ncols());
    // `tr_mul` is never blocked, but a product with a view whose strides are swapped is.
    let adjoint =
        Strided::from_slice_with_strides(a.as_slice(), a.ncols(), a.nrows(), a.nrows(), 1);
    accumulate(&mut result, 1.0, adjoint, b);
    result
}

/// Adds `factor` × AB to `sum`.
pub(crate) fn add_product(sum: &mut DMatrix<f64>, factor: f64, a: &DMatrix<f64>, b: &DMatrix<f64>) {
    let a = Strided::from_slice_with_strides(a.as_slice(), a.nrows(), a.ncols(), 1, a.nrows());
    accumulate(sum, factor, a, b);
}

fn accumulate(sum: &mut DMatrix<f64>, factor: f64, a: Strided, b: &DMatrix<f64>) {
    if sum.is_empty() || a.is_empty() {
        return;
    }
    let parts = (b.ncols() / LEAST_COLUMNS).clamp(1, rayon::current_num_threads());
    let (rows, width) = (sum.nrows(), b.ncols().div_ceil(parts));
    sum.as_mut_slice().par_chunks_mut(rows * width).enumerate().for_each(|(index, part)| {
        let columns = part.len() / rows;
        let b = b.columns(index * width, columns);
        DMatrixViewMut::from_slice(part, rows, columns).gemm(factor, &a, &b, 1.0);
    });
}
