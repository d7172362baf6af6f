//! Products and decompositions of large matrices, on all cores. faer does them in blocks, which is
//! some 25 times as fast as nalgebra for a thousand rows.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par, Side};
use nalgebra::{DMatrix, DVector};

/// Multiplications from which a product is worth more than one thread.
const PARALLEL_WORK: usize = 1 << 24;
const CONVERGES: &str = "it converges for finite numbers";

fn view(matrix: &DMatrix<f64>) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols())
}

fn owned(matrix: MatRef<f64>) -> DMatrix<f64> {
    DMatrix::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[(row, column)])
}

/// AB
pub(crate) fn product(a: &DMatrix<f64>, b: &DMatrix<f64>) -> DMatrix<f64> {
    let mut result = DMatrix::zeros(a.nrows(), b.ncols());
    add_product(&mut result, 1.0, a, b);
    result
}

/// AᵀB
pub(crate) fn adjoint_product(a: &DMatrix<f64>, b: &DMatrix<f64>) -> DMatrix<f64> {
    let mut result = DMatrix::zeros(a.ncols(), b.ncols());
    accumulate(&mut result, 1.0, view(a).transpose(), b);
    result
}

/// Adds `factor` × AB to `sum`.
pub(crate) fn add_product(sum: &mut DMatrix<f64>, factor: f64, a: &DMatrix<f64>, b: &DMatrix<f64>) {
    accumulate(sum, factor, view(a), b);
}

fn accumulate(sum: &mut DMatrix<f64>, factor: f64, a: MatRef<f64>, b: &DMatrix<f64>) {
    let threads = if sum.len() * b.nrows() < PARALLEL_WORK { Par::Seq } else { Par::rayon(0) };
    let (rows, columns) = sum.shape();
    let sum = MatMut::from_column_major_slice_mut(sum.as_mut_slice(), rows, columns);
    matmul(sum, Accum::Add, a, view(b), factor, threads);
}

/// The thin U and V of A = UΣVᵀ, and the falling singular values.
pub(crate) fn svd(a: &DMatrix<f64>) -> ([DMatrix<f64>; 2], DVector<f64>) {
    let svd = view(a).thin_svd().expect(CONVERGES);
    ([svd.U(), svd.V()].map(owned), DVector::from_fn(svd.S().dim(), |index, _| svd.S()[index]))
}

/// The falling eigenvalues of a symmetric matrix, and its eigenvectors as columns.
pub(crate) fn eigen(a: &DMatrix<f64>) -> (Vec<f64>, DMatrix<f64>) {
    let eigen = view(a).self_adjoint_eigen(Side::Lower).expect(CONVERGES);
    (eigen.S().column_vector().iter().rev().copied().collect(), owned(eigen.U().reverse_cols()))
}
