//! The rules, each a function of the statistics along α.
//!
//! See Mallows (1973) and Stein (1981) for UPRE, Mead (2020) for χ², Golub, Heath and Wahba (1979)
//! for GCV, Morozov (1966) for the discrepancy, Schwarz (1978) for BIC, Hansen and O'Leary (1993)
//! for the L-curve, Tikhonov and Glasko (1965) for quasi-optimality, Lepskii (1990) for balancing,
//! Li and Werner (2020) for the a-priori rule, and De Vito, Fornasier and Naumova (2020) for the
//! subspace rule.

use crate::Prior;
use rayon::prelude::*;
use serde::Serialize;

/// Where α comes from.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub enum Strength {
    /// The best rule for the problem. For images that is [`Rule::Upre`], or [`Rule::GuardedGcv`]
    /// for deblurring.
    #[default]
    Auto,
    /// A search with this rule.
    Rule(Rule),
    /// No search: one α for all solved channels or vectors, or one for each. It is in sample units,
    /// but has no unit for the quadratic priors and the filters.
    Fixed(Vec<f64>),
    /// The α at which ‖Ax − y‖ has this value. Not for images.
    Residual(f64),
    /// The α at which J(x) has this value. Not for images.
    Penalty(f64),
}

/// How α is chosen. Below, r is the residual, m the number of noisy pixels and df the
/// solution's degrees of freedom.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Rule {
    /// Minimise the unbiased estimate of the error, ‖r‖² + 2σ²df − mσ²
    #[default]
    Upre,
    /// Solve ‖r‖² + 2αJ = mσ². Smooths lightly
    Chi2,
    /// Minimise m‖r‖²/(m − df)², which does not depend on σ
    Gcv,
    /// GCV, but with enough smoothing to bear the errors of a real PSF
    GuardedGcv,
    /// GCV with df = m·J(x)/J(y). Not for deblurring or masks
    Ngcv,
    /// Solve ‖r‖² = mσ². Smooths heavily
    Discrepancy,
    /// Solve ‖r‖² = (m − df)σ²
    Edf,
    /// Minimise ‖r‖² + ln(m)σ²df − mσ². Smooths heavily
    Bic,
    /// Take the corner of the curve of ln J over ln ‖r‖²
    LCurve,
    /// Take the α at which the solution changes least
    QuasiOptimality,
    /// Take the largest α whose solution differs from all weaker ones by no more than their noise
    Balancing,
    /// The smaller of the α at which x changes least and at which Ax does
    QuasiBalancing,
    /// A power of σ, with no search
    APriori,
    /// Minimise the distance to a proxy of the clean data: from a learned subspace, or else from wavelets
    Subspace,
    /// Minimise the true error. Needs the reference image
    Oracle,
}

/// What is known of the solution at one α, for the whole image and in one consistent unit.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Statistics {
    pub alpha: f64,
    /// m
    pub pixels: f64,
    /// ‖r‖²
    pub residual: f64,
    pub penalty: f64,
    /// Measured only if the rule needs it.
    pub df: f64,
    /// ‖x − reference‖² for the oracle, and the loss against the proxy for the subspace rule.
    pub error: f64,
    /// The share by which guarded GCV raises its score, for what the solution owes to noise.
    /// Infinite for an exact fit, where GCV is not defined.
    pub instability: f64,
    /// Whether the sums are free of a solver's error, so that even their least changes count.
    pub is_exact: bool,
    /// ‖x − x′‖² and ‖Ax − Ax′‖², where x′ belongs to the next smaller α. These and `imbalance` are
    /// measured only for the rules that compare solutions.
    pub steps: [f64; 2],
    /// The largest ‖x₁ − x₂‖/κρ₁ over all α₁ < α₂ ≤ α, where ρ is the noise that a solution carries.
    pub imbalance: f64,
}

/// One α that the search tried. Sums are in sample units and stand for the whole image.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct CurvePoint {
    /// The strength.
    pub alpha: f64,
    /// ‖Ax − y‖².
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
        matches!(self, Self::Upre | Self::Gcv | Self::GuardedGcv | Self::Edf | Self::Bic)
    }

    /// Whether it needs only the residual and df, which are all that is measured in a volume.
    pub(crate) fn suits_volumes(self) -> bool {
        self.needs_df() || self == Self::Discrepancy
    }

    /// Whether the rule compares solutions with a given image.
    pub(crate) fn has_target(self) -> bool {
        matches!(self, Self::Oracle | Self::Subspace)
    }

    /// Whether the rule looks for the zero of a rising score instead of its minimum.
    pub(crate) fn is_equation(self) -> bool {
        matches!(self, Self::Chi2 | Self::Discrepancy | Self::Edf | Self::Balancing)
    }

    /// Whether the rule measures distances between the solutions at different α.
    pub(crate) fn compares_solutions(self) -> bool {
        matches!(self, Self::QuasiOptimality | Self::Balancing | Self::QuasiBalancing)
    }

    /// Whether the rule judges the shape of the whole path, and so needs one wide grid.
    pub(crate) fn needs_whole_path(self) -> bool {
        self.compares_solutions() || self == Self::LCurve
    }

    /// Why the rule is not defined for this problem, if it is not.
    pub(crate) fn objection(self, prior: Prior, is_denoising: bool) -> Option<&'static str> {
        let has_penalty = !prior.is_filter() || prior == Prior::Tikhonov;
        match self {
            Self::Chi2 if !has_penalty || prior == Prior::ElasticNet => {
                Some("the chi2 rule is defined only for tv, tv-aniso, l1, tikhonov and smooth")
            }
            Self::Ngcv if !has_penalty => {
                Some("the ngcv rule needs a penalty, and a filter has none")
            }
            Self::Ngcv if !is_denoising => Some(
                "the ngcv rule needs the unregularised solution, which a PSF or mask leaves undefined",
            ),
            _ => None,
        }
    }

    /// The score of each row of a table by rising α, at even steps of log α.
    pub(crate) fn scores(self, table: &[Statistics], sigma: f64) -> Vec<f64> {
        let score = |index: usize| {
            let Statistics { alpha, pixels, residual, penalty, df, error, imbalance, .. } =
                table[index];
            let variance = sigma * sigma;
            // The floors keep scores finite where a solution fits the data exactly.
            let pixels = pixels.max(1.0);
            let unfitted = (pixels - df).max(1e-6);
            match self {
                Self::Upre => residual + 2.0 * variance * df - pixels * variance,
                Self::Bic => residual + pixels.ln() * variance * df - pixels * variance,
                _ if table[index].instability.is_infinite() => 1e300,
                Self::Gcv | Self::GuardedGcv | Self::Ngcv => {
                    (1.0 + table[index].instability) * pixels * residual / (unfitted * unfitted)
                }
                Self::Oracle | Self::Subspace => error,
                Self::Chi2 => log((residual + 2.0 * alpha * penalty) / (pixels * variance)),
                Self::Discrepancy => log(residual / (pixels * variance)),
                Self::Edf => log(residual / (unfitted * variance)),
                Self::Balancing => imbalance.max(1e-3).ln(),
                Self::LCurve => -curvature(table, index),
                Self::QuasiOptimality | Self::QuasiBalancing => log_step(table, index, 0),
                Self::APriori => 0.0,
            }
        };
        (0..table.len()).map(score).collect()
    }

    /// The change of score that equals a change in risk of `share` of the noise's energy.
    pub(crate) fn score_change(self, share: f64, statistics: &Statistics, sigma: f64) -> f64 {
        match self {
            _ if self.is_equation() => 4.0 * share,
            Self::Gcv | Self::GuardedGcv | Self::Ngcv => {
                share * self.scores(&[*statistics], sigma)[0]
            }
            _ => share * statistics.pixels * sigma * sigma,
        }
    }

    pub(crate) fn curve(self, table: &[Statistics], scores: Vec<f64>) -> Vec<CurvePoint> {
        let has_df = self.needs_df() || self == Self::Ngcv;
        let point = |(&Statistics { alpha, residual, penalty, df, .. }, score)| CurvePoint {
            alpha,
            residual,
            penalty,
            df: has_df.then_some(df),
            score,
        };
        table.iter().zip(scores).map(point).collect()
    }
}

/// Gives each row the df of NGCV: the unknowns' share of `full`, the penalty without regularisation.
pub(crate) fn set_nonlinear_df(table: &mut [Statistics], unknowns: f64, full: f64) {
    table.iter_mut().for_each(|row| row.df = unknowns * row.penalty / full.max(f64::MIN_POSITIVE));
}

/// Gives each row its imbalance (Lepskii's balancing principle). `distance` is that between the
/// solutions of a row and of a weaker one, and `carried` the size of the noise in each row's solution.
pub(crate) fn set_imbalances(
    table: &mut [Statistics],
    prior: Prior,
    carried: &[f64],
    distance: impl Fn(usize, usize) -> f64 + Sync,
) {
    // The multiple of the carried noise that is allowed.
    let kappa = if prior.is_linear() { 2.0 } else { 1.0 };
    let against_weaker = |row: usize| {
        let ratio =
            |weaker| distance(row, weaker) / (kappa * carried[weaker]).max(f64::MIN_POSITIVE);
        (0..row).map(ratio).fold(0.0, f64::max).min(1e100)
    };
    let ratios: Vec<f64> = (0..table.len()).into_par_iter().map(against_weaker).collect();
    let mut imbalance = 0.0_f64;
    for (row, ratio) in table.iter_mut().zip(ratios) {
        imbalance = imbalance.max(ratio);
        row.imbalance = imbalance;
    }
}

pub(super) fn log(value: f64) -> f64 {
    value.max(1e-300).ln()
}

/// The log of the step from a row to the next, in x (0) or in Ax (1). The last row repeats.
pub(super) fn log_step(table: &[Statistics], index: usize, which: usize) -> f64 {
    log(table[(index + 1).min(table.len() - 1)].steps[which]) / 2.0
}

/// Of the L-curve; positive where it bends like an L, and zero at the table's ends.
fn curvature(table: &[Statistics], index: usize) -> f64 {
    let Some(rows) = index.checked_sub(1).and_then(|first| table.get(first..first + 3)) else {
        return 0.0;
    };
    let derivatives = |value: fn(&Statistics) -> f64| {
        let [before, at, after] = [0, 1, 2].map(|row| log(value(&rows[row])));
        ((after - before) / 2.0, after - 2.0 * at + before)
    };
    let ((u1, u2), (v1, v2)) = (derivatives(|row| row.residual), derivatives(|row| row.penalty));
    // Where the solution has stopped changing, the curve has no direction.
    let least_speed = if rows[1].is_exact { 1e-9 } else { 1e-3 };
    (u1 * v2 - u2 * v1) / (u1 * u1 + v1 * v1).max(least_speed).powf(1.5)
}
