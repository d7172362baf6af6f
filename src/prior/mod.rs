//! The priors J(x).

use crate::gpu::{Kernel, shader};
use serde::Serialize;

/// The penalty J(x): what a clean image is taken to look like.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Prior {
    /// The best prior for the problem, which is `tv`
    #[default]
    Auto,
    /// Total variation: the sum of the gradient's lengths
    Tv,
    /// Anisotropic total variation: the sum of absolute differences along rows and columns
    TvAniso,
}

impl Prior {
    pub(crate) fn resolved(self) -> Self {
        if self == Self::Auto { Self::Tv } else { self }
    }

    /// Gives `kernel` the functions `penalty` and `project_dual`.
    pub(crate) fn link(self, kernel: Kernel) -> Kernel {
        kernel.include(shader!("shared/tv")).constant("ISOTROPIC", self != Self::TvAniso)
    }
}
