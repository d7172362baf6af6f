//! The priors J(x).
//!
//! TV is from Rudin, Osher and Fatemi (1992), ℓ1 from Tibshirani (1996), and the elastic net from
//! Zou and Hastie (2005). For the filters, see Tikhonov (1963), Landweber (1951), and Li and Werner
//! (2020).

use crate::gpu::{Kernel, shader};

/// The penalty J(x), or a spectral filter in its place. λ is an eigenvalue of AᵀA.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Prior {
    /// `network`, groups of similar patches, `dct` and `tv`, mixed by the risk estimate
    #[default]
    Auto,
    /// Total variation: the sum of the gradient's lengths
    Tv,
    /// Anisotropic total variation: the sum of absolute differences along rows and columns
    TvAniso,
    /// ‖c‖₁ + ε‖c‖² of the coefficients c in a basis
    ElasticNet,
    /// ‖c‖₁ of the coefficients c in a basis
    L1,
    /// Few coefficients in a sliding DCT: a threshold at three scales, and then a weighted ridge
    Dct,
    /// ½‖x − mean‖²
    Tikhonov,
    /// ½‖∇x‖²
    Smooth,
    /// A filter that inverts the blur where λ ≥ α, and drops the rest
    Cutoff,
    /// Tikhonov, applied again to what it leaves unfitted
    IteratedTikhonov,
    /// The result of ⌊1/α⌋ steps of gradient descent
    Landweber,
    /// The result of gradient flow for a time of 1/α
    Showalter,
    /// A small trained network, which is told the noise
    Network,
}

/// The basis in which [`Prior::L1`] and [`Prior::ElasticNet`] expect few coefficients.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Basis {
    /// The details of four levels of Daubechies wavelets with eight taps
    #[default]
    Wavelet,
    /// The pixels, less the background: for star fields and spots
    Pixels,
}

impl Prior {
    /// Of the denoisers, as a multiple of σ.
    pub(crate) const USUAL_THRESHOLD: f64 = 2.7;

    /// The penalty that the iterative solvers use.
    pub(crate) fn resolved(self) -> Self {
        if matches!(self, Self::Auto | Self::Dct | Self::Network) { Self::Tv } else { self }
    }

    pub(crate) fn is_tv(self) -> bool {
        matches!(self.resolved(), Self::Tv | Self::TvAniso)
    }

    pub(crate) fn is_sparse(self) -> bool {
        matches!(self, Self::ElasticNet | Self::L1)
    }

    /// Whether x is linear in y. Then α has no unit.
    pub(crate) fn is_linear(self) -> bool {
        self.filter_number().is_some()
    }

    /// Whether it is only ever a filter, which pulls towards the image's mean.
    pub(crate) fn is_filter(self) -> bool {
        self.is_linear() && self != Self::Smooth
    }

    /// Its case in `shared/filter_response.wgsl`.
    pub(crate) fn filter_number(self) -> Option<u32> {
        use Prior::*;
        let filters = [Tikhonov, Smooth, Cutoff, IteratedTikhonov, Landweber, Showalter];
        (0..).zip(filters).find(|&(_, filter)| filter == self).map(|(number, _)| number)
    }

    /// Gives `kernel` a penalty on fields and its prox: TV's, or else the quadratic one.
    pub(crate) fn link(self, kernel: Kernel) -> Kernel {
        match self.is_tv() {
            true => {
                kernel.include(shader!("shared/tv")).constant("ISOTROPIC", self != Self::TvAniso)
            }
            false => kernel.include(shader!("shared/smooth")),
        }
    }
}
