//! Seeded noise, and the statistics of draws.

use denoise_image::linear::{Matrix, Solution};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0.random_range(low..high)
    }

    pub fn add_noise(&mut self, clean: &Matrix, sigma: f64) -> Matrix {
        Matrix::from_fn(clean.rows(), clean.columns(), |row, i| {
            clean.row(row)[i] + sigma * self.normal()
        })
    }
}

/// A times each row of `x`.
pub fn apply(a: &Matrix, x: &Matrix) -> Matrix {
    let by_column =
        |m: &Matrix| nalgebra::DMatrix::from_column_slice(m.columns(), m.rows(), m.values());
    Matrix::new(x.rows(), a.rows(), (by_column(a).transpose() * by_column(x)).data.into()).unwrap()
}

pub fn transposed(a: &Matrix) -> Matrix {
    Matrix::from_fn(a.columns(), a.rows(), |row, column| a.row(column)[row])
}

/// A divided by its largest singular value.
pub fn with_unit_norm(a: &Matrix) -> Matrix {
    let a = nalgebra::DMatrix::from_row_slice(a.rows(), a.columns(), a.values());
    let gram = if a.nrows() < a.ncols() { &a * a.transpose() } else { a.transpose() * &a };
    let norm = gram.symmetric_eigenvalues().max().sqrt();
    Matrix::from_fn(a.nrows(), a.ncols(), |row, column| a[(row, column)] / norm)
}

pub fn norm(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>().sqrt()
}

pub fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

/// ‖x − truth‖ of each solution.
pub fn errors(solutions: &[Solution], truth: &Matrix) -> Vec<f64> {
    solutions
        .iter()
        .enumerate()
        .map(|(row, solution)| distance(&solution.x, truth.row(row)))
        .collect()
}

pub fn relative_errors(solutions: &[Solution], truth: &Matrix) -> Vec<f64> {
    errors(solutions, truth)
        .iter()
        .enumerate()
        .map(|(row, error)| error / norm(truth.row(row)))
        .collect()
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}
