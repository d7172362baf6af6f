//! Weighting several estimates so that their mix has the least risk.
//!
//! The risk is measured on a few windows, and the usual choice is seldom far from the best. So
//! each choice moves only as far as the windows agree.

use nalgebra::{SMatrix, SVector, Vector1};

pub(crate) const ESTIMATES: usize = 5;
pub(crate) type Weights = [f64; ESTIMATES];
type Vector = SVector<f64, ESTIMATES>;
type Matrix = SMatrix<f64, ESTIMATES, ESTIMATES>;

/// How far the best weights usually lie from the usual ones, and their sum from 1.
const WEIGHT_SPREAD: f64 = 0.3;
const SUM_SPREAD: f64 = 0.04;
/// The least variance of a measured response, in units of the noise's variance times the product.
const LEAST_SCATTER: f64 = 2.0;

/// One window's sums, with u what an estimate removes from the data, and n the noise.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct MixSums {
    /// ⟨uᵢ, uⱼ⟩
    pub products: Matrix,
    /// ⟨n, uᵢ⟩, from a probe.
    pub responses: Vector,
}

/// What is known beforehand.
#[derive(Debug, Clone, Copy)]
pub(crate) struct MixPrior {
    pub usual_weights: Weights,
    /// Of the noise's strongest band.
    pub variance: f64,
    /// ‖n‖²
    pub energy: f64,
    /// The share by which the noise model's variance may be off.
    pub doubt: f64,
}

/// The mix at one strength.
#[derive(Debug, Clone)]
pub(crate) struct Mixed {
    pub weights: Weights,
    /// ‖x − y‖²
    pub residual: f64,
    /// ⟨n, y − x⟩
    pub noise_removed: f64,
    /// Of each window, less the noise's energy.
    risks: Vec<f64>,
    doubt: f64,
}

impl Mixed {
    /// ‖n − Σwᵢuᵢ‖² is least where products × w = responses. This is the posterior mean of w if
    /// the responses have Gaussian errors. Windows that are alike should follow each other.
    pub fn new(windows: &[MixSums], prior: MixPrior) -> Self {
        let products: Matrix = windows.iter().map(|sums| sums.products).sum();
        let responses: Vector = windows.iter().map(|sums| sums.responses).sum();
        let usual = Vector::from(prior.usual_weights);
        let along_sum = Matrix::repeat(1.0 / ESTIMATES as f64);
        let spread = (Matrix::identity() - along_sum) * WEIGHT_SPREAD.powi(2)
            + along_sum * SUM_SPREAD.powi(2) / ESTIMATES as f64;
        let pulls: Vec<_> =
            windows.iter().map(|sums| sums.responses - sums.products * usual).collect();
        // Each estimate lets noise through in other bands and places.
        let passed = responses.map(|removed| (prior.doubt * (prior.energy - removed)).powi(2));
        let errors = Matrix::from_diagonal(&passed)
            + scatter(&pulls)
            + responses * responses.transpose() * prior.doubt.powi(2)
            + products * (LEAST_SCATTER * prior.variance);
        let mut total = products * spread * products + errors;
        // Estimates may be equal, and the sums come from f32.
        total += Matrix::identity() * 1e-9 * total.trace();
        let step = total
            .cholesky()
            .map(|total| spread * products * total.solve(&pulls.iter().sum::<Vector>()));
        let weights = usual + step.unwrap_or_default();
        let risk = |sums: &MixSums| weights.dot(&(sums.products * weights - 2.0 * sums.responses));
        Self {
            weights: weights.into(),
            residual: weights.dot(&(products * weights)),
            noise_removed: weights.dot(&responses),
            risks: windows.iter().map(risk).collect(),
            doubt: prior.doubt,
        }
    }

    /// From 0 to 1: how sure it is that this mix has less risk than `usual`.
    pub fn confidence_over(&self, usual: &Self) -> f64 {
        let of_model = 2.0 * self.doubt * (self.noise_removed - usual.noise_removed);
        let gains: Vec<_> =
            usual.risks.iter().zip(&self.risks).map(|(a, b)| Vector1::new(a - b)).collect();
        let squared_gain = gains.iter().map(|gain| gain.x).sum::<f64>().max(0.0).powi(2);
        squared_gain
            / (squared_gain + 2.0 * (scatter(&gains).x + of_model * of_model))
                .max(f64::MIN_POSITIVE)
    }
}

/// The covariance of the sum of `parts`, from the differences between neighbours.
fn scatter<const N: usize>(parts: &[SVector<f64, N>]) -> SMatrix<f64, N, N> {
    let squares =
        parts.windows(2).map(|pair| (pair[1] - pair[0]) * (pair[1] - pair[0]).transpose());
    squares.sum::<SMatrix<f64, N, N>>()
        * (parts.len() as f64 / (2 * parts.len()).saturating_sub(2).max(1) as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    const USUAL: Weights = [0.2; ESTIMATES];

    fn window(best: Weights) -> MixSums {
        let products =
            Matrix::repeat(1.0) + Matrix::from_diagonal(&Vector::new(0.1, 0.2, 0.3, 0.4, 0.5));
        MixSums { products, responses: products * Vector::from(best) }
    }

    fn mixed(windows: &[MixSums], variance: f64) -> Mixed {
        Mixed::new(windows, MixPrior { usual_weights: USUAL, variance, energy: 0.0, doubt: 0.0 })
    }

    fn distance(mixed: &Mixed, weights: Weights) -> f64 {
        (Vector::from(mixed.weights) - Vector::from(weights)).norm()
    }

    #[test]
    fn weights_move_from_the_usual_ones_to_least_squares_as_noise_falls() {
        let best = [-0.2, 0.6, 0.1, 0.2, 0.3];
        assert!(distance(&mixed(&[window(best); 3], 1e-9), best) < 1e-3);
        assert!(distance(&mixed(&[window(best); 3], 1e4), USUAL) < 1e-3);
        assert_eq!(mixed(&[MixSums::default()], 1.0).weights, USUAL);
    }

    #[test]
    fn windows_that_disagree_move_nothing() {
        let [one_way, the_other] =
            [[8.2, -7.8, 0.2, 0.2, 0.2], [-6.8, 7.2, 0.2, 0.2, 0.2]].map(window);
        let (torn, agreed) = (mixed(&[one_way, the_other], 1e-9), mixed(&[one_way; 2], 1e-9));
        assert!(distance(&torn, USUAL) < 0.01);
        assert!(agreed.confidence_over(&mixed(&[one_way; 2], 1e4)) > 0.99);
        assert!(torn.confidence_over(&mixed(&[one_way, the_other], 1e4)) < 0.01);
    }
}
