//! Blocked Gram–Schmidt, with each operation mirrored on a second set of vectors.

use crate::linear::dense::{add_product, adjoint_product, product};
use nalgebra::{DMatrix, DVectorView};

/// A vector is skipped if less than this share of its length is new.
pub(super) const LEAST_NEW_SHARE: f64 = 1e-8;
/// The same for one that was stored as f32 or as integers, whose rounding would pass for new.
const LEAST_NEW_SHARE_IN_F32: f64 = 1e-6;
/// A block is split into this many parts, and so on down to single vectors.
const PARTS: usize = 6;
/// A second projection this small leaves a block orthonormal to rounding, as it enters squared.
const SMALL_OVERLAP: f64 = 1e-7;

/// If each vector was a linear map of its partner, each orthonormal vector is that map of its
/// mirrored one. Vectors are columns.
#[derive(Debug, Clone)]
pub(super) struct Basis {
    pub orthonormal: DMatrix<f64>,
    pub mirrored: DMatrix<f64>,
    /// The number of the pair that brought each vector, rising.
    pub sources: Vec<usize>,
}

impl Basis {
    pub fn new(length: usize, partner_length: usize) -> Self {
        let [orthonormal, mirrored] = [length, partner_length].map(|rows| DMatrix::zeros(rows, 0));
        Self { orthonormal, mirrored, sources: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.sources.len()
    }

    /// Takes in pairs that have the numbers in `sources`.
    pub fn add(
        &mut self,
        [vectors, partners]: [DMatrix<f64>; 2],
        sources: Vec<usize>,
        least_new_share: f64,
    ) {
        let floor = |vector: DVectorView<f64>| {
            let is_f32 = vector.iter().all(|&value| f64::from(value as f32) == value);
            vector.norm() * if is_f32 { LEAST_NEW_SHARE_IN_F32 } else { least_new_share }
        };
        let floors: Vec<_> = vectors.column_iter().map(floor).collect();
        self.extend(Self { orthonormal: vectors, mirrored: partners, sources }, &floors);
    }

    /// `block` is not yet orthonormal. Its vectors are kept if they stay longer than their floors.
    fn extend(&mut self, mut block: Self, floors: &[f64]) {
        let room = self.orthonormal.nrows() - self.len();
        if room == 0 {
            return;
        }
        let overlap = self.remove_from(&mut block.orthonormal);
        add_product(&mut block.mirrored, -1.0, &self.mirrored, &overlap);
        let mut block = block.orthonormalised(floors);
        // One projection leaves rounding errors, which normalising has magnified. They are no
        // larger than those that the mirrored vectors carry anyway.
        let overlap = self.remove_from(&mut block.orthonormal);
        if overlap.norm() > SMALL_OVERLAP {
            add_product(&mut block.mirrored, -1.0, &self.mirrored, &overlap);
            block = block.orthonormalised(&vec![0.5; floors.len()]);
        }
        let kept = block.len().min(room);
        self.orthonormal.extend(block.orthonormal.columns(0, kept).iter().copied());
        self.mirrored.extend(block.mirrored.columns(0, kept).iter().copied());
        self.sources.extend(&block.sources[..kept]);
    }

    /// Subtracts from `vectors` their parts in the span, and returns the coefficients of those.
    pub fn remove_from(&self, vectors: &mut DMatrix<f64>) -> DMatrix<f64> {
        let overlap = adjoint_product(&self.orthonormal, vectors);
        add_product(vectors, -1.0, &self.orthonormal, &overlap);
        overlap
    }

    fn orthonormalised(self, floors: &[f64]) -> Self {
        let mut basis = Self::new(self.orthonormal.nrows(), self.mirrored.nrows());
        if self.len() == 1 {
            let length = self.orthonormal.norm();
            if length > floors[0] {
                return Self {
                    orthonormal: self.orthonormal / length,
                    mirrored: self.mirrored / length,
                    ..self
                };
            }
            return basis;
        }
        let width = self.len().div_ceil(PARTS).max(1);
        for (index, sources) in self.sources.chunks(width).enumerate() {
            let [orthonormal, mirrored] = [&self.orthonormal, &self.mirrored]
                .map(|all| all.columns(index * width, sources.len()).into());
            basis.extend(
                Self { orthonormal, mirrored, sources: sources.into() },
                &floors[index * width..],
            );
        }
        basis
    }

    /// Combines `vectors`, which are one of this basis's two sets. For each column of
    /// `coefficients`, only the first `pairs` count.
    pub fn combine(
        &self,
        vectors: &DMatrix<f64>,
        mut coefficients: DMatrix<f64>,
        pairs: &[usize],
    ) -> DMatrix<f64> {
        for (mut column, &pairs) in coefficients.column_iter_mut().zip(pairs) {
            column
                .rows_range_mut(self.sources.partition_point(|&source| source < pairs)..)
                .fill(0.0);
        }
        product(vectors, &coefficients)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearly_dependent_vectors_stay_orthonormal_and_mirrored() {
        // Wide bells at close places: each is almost a mixture of its neighbours.
        let bell = |i: usize, j: usize| (-((i as f64 - (j * 37 % 150) as f64) / 6.0).powi(2)).exp();
        let partners = DMatrix::from_fn(150, 200, bell);
        let map =
            DMatrix::from_fn(160, 150, |i, j| f64::from(i == j) + 0.01 * ((i * j) as f64).sin());
        let vectors = &map * &partners;
        let mut basis = Basis::new(160, 150);
        for first in [0, 100] {
            let block = [&vectors, &partners].map(|all| all.columns(first, 100).into());
            basis.add(block, (first..first + 100).collect(), LEAST_NEW_SHARE);
        }
        assert!((40..150).contains(&basis.len()), "{}", basis.len());
        let gram = basis.orthonormal.tr_mul(&basis.orthonormal);
        assert!((gram - DMatrix::identity(basis.len(), basis.len())).amax() < 1e-12);
        let mut left = vectors.clone();
        let overlap = basis.remove_from(&mut left);
        assert!(left.amax() < 1e-6 && (&map * &basis.mirrored * overlap - vectors).amax() < 1e-6);
    }
}
