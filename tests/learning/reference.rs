//! Slow f64 solvers that use other methods than the library, and problems to try it on.

use crate::ENGINE;
use crate::shared::numbers::Random;
use denoise_image::linear::{Matrix, Options, Solution, System};
use nalgebra::{DMatrix, DVector};

pub fn rows_of(a: &DMatrix<f64>) -> Matrix {
    Matrix::from_fn(a.nrows(), a.ncols(), |row, column| a[(row, column)])
}

pub fn one_row(y: &DVector<f64>) -> Matrix {
    Matrix::from_fn(1, y.len(), |_, i| y[i])
}

pub fn gaussian(rows: usize, columns: usize, random: &mut Random) -> DMatrix<f64> {
    DMatrix::from_fn(rows, columns, |_, _| random.normal())
}

pub fn noise(length: usize, random: &mut Random) -> DVector<f64> {
    DVector::from_fn(length, |_, _| random.normal())
}

pub fn blur(length: usize) -> DMatrix<f64> {
    DMatrix::from_fn(length, length, |i, j| (-(i as f64 - j as f64).powi(2) / 8.0).exp() / 5.0)
}

pub fn steps(length: usize) -> DVector<f64> {
    DVector::from_fn(length, |i, _| [1.0, 4.0, 2.0, -1.0][4 * i / length])
}

pub fn differences(length: usize) -> DMatrix<f64> {
    DMatrix::from_fn(length - 1, length, |i, j| f64::from(j == i + 1) - f64::from(j == i))
}

/// Without `a`, the identity.
pub fn solve(a: Option<&DMatrix<f64>>, y: &DVector<f64>, options: &Options) -> Solution {
    let system = a.map_or(System::identity(y.len()), |a| System::dense(rows_of(a)).unwrap());
    system.solve(&ENGINE, &one_row(y), options).unwrap().remove(0)
}

/// Coordinate descent on ½‖Ax − y‖² + α(‖x‖₁ + ε‖x‖²).
pub fn elastic_net(a: &DMatrix<f64>, y: &DVector<f64>, alpha: f64, epsilon: f64) -> DVector<f64> {
    let (gram, pulls) = (a.tr_mul(a), a.tr_mul(y));
    let mut x = DVector::<f64>::zeros(a.ncols());
    for _ in 0..20_000 {
        let before = x.clone();
        for j in 0..x.len() {
            let pull = pulls[j] - gram.column(j).dot(&x) + gram[(j, j)] * x[j];
            x[j] = pull.signum() * (pull.abs() - alpha).max(0.0)
                / (gram[(j, j)] + 2.0 * alpha * epsilon).max(1e-300);
        }
        if (before - &x).amax() < 1e-13 {
            break;
        }
    }
    x
}

/// How far x is from solving 1-D TV, as a share of α. The running sums of Aᵀ(Ax − y) must end at
/// zero, stay within ±α, and equal ±α at each jump.
pub fn tv_violation(a: &DMatrix<f64>, y: &DVector<f64>, x: &[f64], alpha: f64) -> f64 {
    let gradient = a.tr_mul(&(a * DVector::from_column_slice(x) - y)) / alpha;
    let mut sum = 0.0;
    let violation = |i: usize| {
        sum += gradient[i];
        match x.get(i + 1).map(|next| next - x[i]) {
            None => sum.abs(),
            Some(0.0) => sum.abs() - 1.0,
            Some(jump) => (sum - jump.signum()).abs(),
        }
    };
    (0..x.len()).map(violation).fold(0.0, f64::max)
}

/// ADMM with a dense inverse, for TV on a picture of these rows, columns and colours.
pub fn picture_tv(
    a: &DMatrix<f64>,
    y: &DVector<f64>,
    size: [usize; 3],
    alpha: f64,
    is_isotropic: bool,
) -> DVector<f64> {
    let (length, row) = (a.ncols(), size[1] * size[2]);
    let d = DMatrix::from_fn(2 * length, length, |edge, j| {
        let (i, is_down) = (edge / 2, edge % 2 == 1);
        let (next, exists) = if is_down {
            (i + row, i + row < length)
        } else {
            (i + size[2], i % row + size[2] < row)
        };
        if exists { f64::from(j == next) - f64::from(j == i) } else { 0.0 }
    });
    let rho = 5.0 * alpha;
    let inverse = (a.tr_mul(a) + d.tr_mul(&d) * rho).try_inverse().unwrap();
    let (mut x, mut z, mut u) =
        (a.tr_mul(y), DVector::zeros(2 * length), DVector::zeros(2 * length));
    for _ in 0..500 {
        x = &inverse * (a.tr_mul(y) + d.tr_mul(&(&z - &u)) * rho);
        let t: DVector<f64> = &d * &x + &u;
        let size =
            |edge: usize| if is_isotropic { t[edge].hypot(t[edge ^ 1]) } else { t[edge].abs() };
        z = DVector::from_fn(2 * length, |edge, _| {
            t[edge] * (1.0 - alpha / rho / size(edge)).max(0.0)
        });
        u = t - &z;
    }
    x
}

#[track_caller]
pub fn assert_near(found: &[f64], expected: &[f64], share: f64) {
    use crate::shared::numbers::{distance, norm};
    assert_eq!(found.len(), expected.len());
    let (miss, size) = (distance(found, expected), norm(expected));
    assert!(miss <= share * size + 1e-12, "off by {miss:e} of {size:e}");
}
