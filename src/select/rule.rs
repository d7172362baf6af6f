//! The rules, each a function of one solution's statistics.

use serde::Serialize;

/// How α is chosen. Below, r is the residual, m the number of noisy pixels and df the
/// solution's degrees of freedom.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Rule {
    /// Minimise the unbiased estimate of the error, ‖r‖² + 2σ²df − mσ²
    #[default]
    Upre,
    /// Solve ‖r‖² + 2αJ = mσ². Smooths lightly
    Chi2,
    /// Minimise m‖r‖²/(m − df)², which does not depend on σ
    Gcv,
    /// Solve ‖r‖² = mσ². Smooths heavily
    Discrepancy,
    /// Solve ‖r‖² = (m − df)σ²
    Edf,
    /// Minimise the true error. Needs the reference image
    Oracle,
}

/// What is known of the solution at one α, for the whole image and in one consistent unit.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Statistics {
    pub alpha: f64,
    /// m
    pub pixels: f64,
    /// ‖r‖²
    pub residual: f64,
    pub penalty: f64,
    /// Measured only if the rule needs it.
    pub df: f64,
    /// ‖x − reference‖². Measured only for the oracle.
    pub error: f64,
}

/// One α that the search tried. Sums are in sample units and stand for the whole image.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CurvePoint {
    /// The strength.
    pub alpha: f64,
    /// ‖x − y‖².
    pub residual: f64,
    /// J(x).
    pub penalty: f64,
    /// The degrees of freedom, if the rule uses them.
    pub df: Option<f64>,
    /// What the rule minimises or, for an equation, ln(left side / right side).
    pub score: f64,
}

impl Rule {
    pub(crate) fn needs_df(self) -> bool {
        matches!(self, Self::Upre | Self::Gcv | Self::Edf)
    }

    /// Whether the rule looks for the zero of a rising score instead of its minimum.
    pub(crate) fn is_equation(self) -> bool {
        matches!(self, Self::Chi2 | Self::Discrepancy | Self::Edf)
    }

    /// A typical answer for TV, in units of σ.
    pub(crate) fn first_guess(self) -> f64 {
        match self {
            Self::Chi2 => 0.4,
            Self::Discrepancy => 1.3,
            Self::Upre | Self::Gcv | Self::Edf | Self::Oracle => 0.8,
        }
    }

    pub(crate) fn score(self, statistics: &Statistics, sigma: f64) -> f64 {
        let Statistics { alpha, pixels, residual, penalty, df, error } = *statistics;
        let variance = sigma * sigma;
        // The floors keep scores finite where a solution fits the data exactly.
        let pixels = pixels.max(1.0);
        let unfitted = (pixels - df).max(1e-6);
        let log_ratio = |left: f64, right: f64| (left / right).max(1e-30).ln();
        match self {
            Self::Upre => residual + 2.0 * variance * df - pixels * variance,
            Self::Gcv => pixels * residual / (unfitted * unfitted),
            Self::Oracle => error,
            Self::Chi2 => log_ratio(residual + 2.0 * alpha * penalty, pixels * variance),
            Self::Discrepancy => log_ratio(residual, pixels * variance),
            Self::Edf => log_ratio(residual, unfitted * variance),
        }
    }

    /// A change of score that is too small to matter, or to tell from the scatter of the sums.
    pub(crate) fn negligible(self, statistics: &Statistics, sigma: f64) -> f64 {
        match self {
            Self::Upre | Self::Oracle => 5e-4 * statistics.pixels * sigma * sigma,
            Self::Gcv => 5e-4 * self.score(statistics, sigma),
            Self::Chi2 | Self::Discrepancy | Self::Edf => 2e-3,
        }
    }

    pub(crate) fn curve_point(self, statistics: &Statistics, sigma: f64) -> CurvePoint {
        let Statistics { alpha, residual, penalty, df, .. } = *statistics;
        let score = self.score(statistics, sigma);
        CurvePoint { alpha, residual, penalty, df: self.needs_df().then_some(df), score }
    }
}
