//! The singular value decomposition of a problem, in the unknowns that its prior penalises.

use super::dense::{product, svd};
use nalgebra::{DMatrix, DVector, DVectorView};

/// A = UΣVᵀ, without the singular values that are lost in rounding.
///
/// For a prior on differences, the unknowns are z = Dx. The level of x is then fitted exactly, and
/// this decomposes what is left of A.
#[derive(Debug)]
pub(super) struct Decomposition {
    /// U and V. `None` if both are the identity.
    frames: Option<[DMatrix<f64>; 2]>,
    pub values: DVector<f64>,
    level: Option<Level>,
}

/// How the constant part of x follows from y and z.
#[derive(Debug)]
struct Level {
    /// A·1 with length one, or zero if A does not see constants.
    direction: DVector<f64>,
    /// The level is (⟨direction, y⟩ − ⟨coupling, z⟩) × `gain`.
    coupling: DVector<f64>,
    gain: f64,
}

/// One right-hand side, as a decomposition sees it.
pub(super) struct Projected {
    /// Uᵀy
    pub coefficients: DVector<f64>,
    /// The part of ‖y‖² that no x can fit.
    pub rest: f64,
    along_level: f64,
}

impl Decomposition {
    pub fn diagonal(values: DVector<f64>) -> Self {
        Self { frames: None, values, level: None }
    }

    pub fn of(a: DMatrix<f64>) -> Self {
        Self::above(a, 0.0)
    }

    /// `magnitude` is the size of the numbers from which `a` was computed.
    fn above(a: DMatrix<f64>, magnitude: f64) -> Self {
        let (rows, columns) = a.shape();
        if a.is_empty() {
            let frames = Some([rows, columns].map(|length| DMatrix::zeros(length, 0)));
            return Self { frames, values: DVector::zeros(0), level: None };
        }
        let (frames, values) = svd(&a);
        let rounding = rows.max(columns) as f64 * f64::EPSILON * values[0].max(magnitude);
        let rank = values.iter().take_while(|&&value| value > rounding).count();
        Self {
            frames: Some(frames.map(|frame| frame.resize_horizontally(rank, 0.0))),
            values: values.rows(0, rank).into(),
            level: None,
        }
    }

    pub fn of_differences(mut a: DMatrix<f64>) -> Self {
        let magnitude = a.norm();
        // Column j becomes A times a unit step that rises at j.
        for column in (1..a.ncols()).rev() {
            let (mut earlier, later) = a.columns_range_pair_mut(column - 1, column);
            earlier += later;
        }
        let length = a.column(0).norm();
        let gain = if length > 1e-12 * magnitude { length.recip() } else { 0.0 };
        let direction = a.column(0) * gain;
        let mut steps = a.remove_column(0);
        let coupling = steps.tr_mul(&direction);
        steps.ger(-1.0, &direction, &coupling, 1.0);
        Self { level: Some(Level { direction, coupling, gain }), ..Self::above(steps, magnitude) }
    }

    pub fn rank(&self) -> usize {
        self.values.len()
    }

    /// The least and the greatest eigenvalue of AᵀA, apart from zeros.
    pub fn spectrum(&self) -> [f64; 2] {
        match self.rank() {
            0 => [1.0; 2],
            _ => [self.values.amin().powi(2), self.values.amax().powi(2)],
        }
    }

    /// V, unless it is the identity.
    pub fn right(&self) -> Option<&DMatrix<f64>> {
        self.frames.as_ref().map(|[_, v]| v)
    }

    pub fn has_level(&self) -> bool {
        self.level.is_some()
    }

    /// The degrees of freedom that no α takes away.
    pub fn free_df(&self) -> f64 {
        self.level.as_ref().map_or(0.0, |level| f64::from(level.gain > 0.0))
    }

    pub fn project(&self, y: DVectorView<f64>) -> Projected {
        let Some([u, _]) = &self.frames else {
            return Projected { coefficients: y.into(), rest: 0.0, along_level: 0.0 };
        };
        let mut left = y.clone_owned();
        let along_level = self.level.as_ref().map_or(0.0, |level| {
            let along = level.direction.dot(&y);
            left.axpy(-along, &level.direction, 1.0);
            along
        });
        let coefficients = u.tr_mul(&left);
        left.gemv(-1.0, u, &coefficients, 1.0);
        Projected { coefficients, rest: left.norm_squared(), along_level }
    }

    /// V times each column.
    pub fn synthesise(&self, weights: DMatrix<f64>) -> DMatrix<f64> {
        match self.right() {
            Some(v) => product(v, &weights),
            None => weights,
        }
    }

    /// The least-squares z of least norm.
    pub fn invert(&self, data: &Projected) -> DVector<f64> {
        let weights = data.coefficients.component_div(&self.values);
        self.right().map_or_else(|| weights.clone(), |v| v * &weights)
    }

    /// The x that belongs to z.
    pub fn solution(&self, z: DVector<f64>, data: &Projected) -> DVector<f64> {
        let Some(level) = &self.level else { return z };
        let mut x =
            z.clone().insert_row(0, (data.along_level - level.coupling.dot(&z)) * level.gain);
        for index in 1..x.len() {
            x[index] += x[index - 1];
        }
        x
    }
}
