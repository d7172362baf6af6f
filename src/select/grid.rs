//! Where to look for α, before anything has been solved.

use crate::{Prior, Rule};
use std::f64::consts::SQRT_2;
use std::ops::RangeInclusive;

/// The guard is this power of the noise and the PSF's error together, over the noise alone. GCV has
/// seen a part of that error already. It was chosen on real captures by Levin and others (2009).
const GUARD_EXPONENT: f64 = 0.6;
/// The guard raises α by at most this factor.
const MOST_GUARDING: f64 = 12.0;

/// What sets the size of α, in sample units.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Scales {
    pub sigma: f64,
    /// The RMS deviation of the channel from its centre.
    pub contrast: f64,
    /// The power of the PSF's error, as a multiple of the noise's.
    pub psf_error: f64,
}

impl Scales {
    /// The error of a PSF acts as noise that GCV takes for detail. This is the factor that it puts on α.
    pub fn guard(self) -> f64 {
        (1.0 + self.psf_error).powf(GUARD_EXPONENT).min(MOST_GUARDING)
    }
}

/// Point `i` lies at α = `guess` × `ratio` ^ `i`.
#[derive(Debug, Clone)]
pub(crate) struct Grid {
    pub guess: f64,
    pub ratio: f64,
    pub limits: RangeInclusive<f64>,
    /// A gain in risk of less than this share of the noise's energy is not worth another point.
    pub negligible: f64,
    pub growth: Growth,
    /// Multiplies the answer. 1 for every rule but guarded GCV.
    pub guard: f64,
    /// Whether the answer is at least UPRE's. GCV can take correlated noise for detail.
    pub heeds_risk: bool,
}

/// Which points of a grid are tried.
#[derive(Debug, Clone)]
pub(crate) enum Growth {
    /// These and no others.
    Fixed(RangeInclusive<i32>),
    /// These first, and then one at a time towards the answer, since a larger α costs more iterations.
    Stepwise(RangeInclusive<i32>),
    /// Downwards from point −`first`, `round` at a time, at least to −`least` and never to −`most`.
    /// It goes on, or back up, until the answer lies well inside.
    Descent { first: i32, least: i32, most: i32, round: i32 },
}

impl Grid {
    pub fn new(rule: Rule, prior: Prior, is_blurred: bool, scales: Scales) -> Self {
        let Scales { sigma, contrast, .. } = scales;
        let relative = (sigma / contrast).min(1.0);
        let (typical, ratio, limits) = match prior {
            Prior::Auto => (Prior::USUAL_THRESHOLD * sigma, 1.2, 1.5 * sigma..=5.5 * sigma),
            Prior::Dct => (Prior::USUAL_THRESHOLD * sigma, 1.25, sigma / 4.0..=8.0 * sigma),
            Prior::Network => (sigma, 1.15, sigma / 2.0..=2.0 * sigma),
            Prior::Smooth => (10.0 * relative.powi(2), 2.0, 1e-9..=1e4),
            // Past 1, these return the mean.
            Prior::Cutoff | Prior::Landweber => (4.0 * relative.powi(2), 2.0, 1e-9..=1.0),
            _ if prior.is_linear() => (4.0 * relative.powi(2), 2.0, 1e-9..=1e4),
            _ if is_blurred => {
                (sigma * (2.0 * relative).min(0.8), 2.0, sigma * relative / 256.0..=20.0 * sigma)
            }
            _ => (0.8 * sigma, SQRT_2, sigma / 64.0..=20.0 * sigma),
        };
        let is_guarded = is_blurred && rule == Rule::GuardedGcv;
        // A wrong PSF drives GCV towards no smoothing at all.
        let lowest = if is_guarded {
            (typical / 20.0).clamp(*limits.start(), 0.01 * limits.end())
        } else {
            *limits.start()
        };
        let limits = lowest..=*limits.end();
        let steps_from_typical = match rule {
            Rule::Chi2 => -2.0,
            Rule::Discrepancy | Rule::Bic => 1.5,
            _ => 0.0,
        };
        let guess = typical * f64::powf(ratio, steps_from_typical);
        let guess = guess.clamp(limits.start() * ratio.powi(3), limits.end() / ratio.powf(1.5));
        // Blur hides most of the error from the fit, so small gains in risk count for more.
        let negligible = if is_blurred { 5e-5 } else { 5e-4 };
        let growth = match rule {
            _ if rule.needs_whole_path() => Growth::Fixed(-7..=6),
            _ if is_blurred || matches!(prior, Prior::Auto | Prior::Network) => {
                Growth::Stepwise(-1..=1)
            }
            _ => Growth::Stepwise(-2..=1),
        };
        let guard = if is_guarded { scales.guard() } else { 1.0 };
        Self { guess, ratio, limits, negligible, growth, guard, heeds_risk: false }
    }

    /// For deconvolving a volume. The blur hides most of what noise does to x, so the fit's risk is least
    /// at a lower α than that of x, and is level below. Guarded GCV therefore raises its answer, and
    /// does not go below a typical one. The constants were tuned on simulated cells.
    pub fn for_volume(rule: Rule, prior: Prior, sigma: f64) -> Self {
        let (typical, ratio) = (if prior == Prior::Auto { 0.04 } else { 0.008 } * sigma, 2.5);
        let (lowest, guard) = if rule == Rule::GuardedGcv { (0.99, 1.6) } else { (0.02, 1.0) };
        Self {
            guess: typical * ratio,
            ratio,
            limits: lowest * typical..=300.0 * typical,
            negligible: 2e-4,
            growth: Growth::Stepwise(-1..=1),
            guard,
            heeds_risk: false,
        }
    }

    pub fn alpha_at(&self, index: f64) -> f64 {
        self.guess * self.ratio.powf(index)
    }

    pub fn nearest_index(&self, alpha: f64) -> i32 {
        (alpha / self.guess).log(self.ratio).round() as i32
    }
}

/// The rule α = c·σ^(2a/(a + b + 1)). σ, and α if it has a unit, count in units of the image's
/// RMS contrast.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct APriori {
    /// a: the k-th eigenvalue of AᵀA falls like k⁻ᵃ.
    pub decay: f64,
    /// b: the sum of kᵇ times the truth's k-th coefficient squared is bounded.
    pub smoothness: f64,
    /// c, which theory leaves open.
    pub constant: f64,
}

impl Default for APriori {
    fn default() -> Self {
        Self { decay: 4.0, smoothness: 1.0, constant: 1.0 }
    }
}

impl APriori {
    pub(crate) fn alpha(self, prior: Prior, Scales { sigma, contrast, .. }: Scales) -> f64 {
        let unit = if prior.is_linear() { 1.0 } else { contrast };
        let exponent = 2.0 * self.decay / (self.decay + self.smoothness + 1.0);
        unit * self.constant * (sigma / contrast).powf(exponent)
    }
}
