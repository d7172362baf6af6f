//! A table of numbers: a matrix, or one vector to a row.

use crate::{Error, Result};
use nalgebra::DMatrix;

/// Sums of squares of numbers up to this size stay finite.
const LARGEST: f64 = 1e100;

/// Numbers in rows of equal length.
#[derive(Debug, Clone, PartialEq)]
pub struct Matrix {
    /// nalgebra stores columns, so each row is one of its columns.
    pub(crate) transposed: DMatrix<f64>,
}

impl Matrix {
    /// Wraps values that come row by row, without copying them.
    ///
    /// # Errors
    /// If there are none, or not `rows` × `columns`, or one is not finite.
    pub fn new(rows: usize, columns: usize, values: Vec<f64>) -> Result<Self> {
        if values.is_empty() || rows.checked_mul(columns) != Some(values.len()) {
            let cause = format!("{} values do not make {rows} rows of {columns}", values.len());
            return Err(Error::InvalidImage(cause));
        }
        let matrix = Self { transposed: DMatrix::from_vec(columns, rows, values) };
        matrix.check().map(|()| matrix)
    }

    /// Calls `value` with each row and column, in reading order.
    pub fn from_fn(
        rows: usize,
        columns: usize,
        mut value: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        Self { transposed: DMatrix::from_fn(columns, rows, |column, row| value(row, column)) }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.transposed.ncols()
    }

    /// The length of a row.
    pub fn columns(&self) -> usize {
        self.transposed.nrows()
    }

    /// One row.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn row(&self, index: usize) -> &[f64] {
        &self.values()[index * self.columns()..][..self.columns()]
    }

    /// All values, row by row.
    pub fn values(&self) -> &[f64] {
        self.transposed.as_slice()
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.values().is_empty() {
            return Err(Error::InvalidImage("there are no numbers".into()));
        }
        let is_wild = |value: &f64| value.is_nan() || value.abs() > LARGEST;
        let Some(index) = self.values().iter().position(is_wild) else { return Ok(()) };
        Err(Error::InvalidImage(format!(
            "value {} of row {} is {:e}, but numbers must be finite and within ±{LARGEST:e}",
            index % self.columns() + 1,
            index / self.columns() + 1,
            self.values()[index],
        )))
    }

    /// Checks that this matrix, which a message calls `name`, has the shape that is needed.
    pub(crate) fn check_shape(&self, name: &str, rows: usize, columns: usize) -> Result<()> {
        if [self.rows(), self.columns()] == [rows, columns] {
            return self.check();
        }
        Err(Error::InvalidImage(format!(
            "{name} must be {rows} vector(s) of {columns} values, not {} of {}",
            self.rows(),
            self.columns()
        )))
    }
}
