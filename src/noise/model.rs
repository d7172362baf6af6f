//! What is known about the noise of one channel.

use super::Power;
use super::bands::{BANDS, Bands};
use super::curve::Curve;
use super::places::Places;
use crate::imaging::Channel;
use serde::Serialize;

/// What the caller knows about the noise. Numbers are in sample units.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum Noise {
    /// Nothing: its level, its dependence on brightness and place, and its correlation are estimated.
    #[default]
    Estimated,
    /// It is white and Gaussian.
    White {
        /// The standard deviation.
        sigma: f64,
    },
    /// It is white, with a variance of gain × (sample − [offset](crate::Options::offset)) + read noise².
    Camera {
        /// Sample units per photoelectron.
        gain: f64,
        /// The standard deviation in the dark.
        read_noise: f64,
    },
}

/// Stationary noise with a spectrum, scaled by a level that depends on the brightness of the guide
/// channel and on the place. All in normalised units.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct NoiseModel {
    /// The root of the mean variance, as if nothing were clipped.
    pub sigma: f64,
    pub variance: Curve,
    pub places: Places,
    /// The share of samples that are clipped.
    pub clipped: Curve,
    /// The variance in each band, as a multiple of the whole.
    pub spectrum: Bands,
    /// The logarithm of the kurtosis over a Gaussian's.
    pub tails: f64,
    /// The share of the noise that is the error of lossy compression.
    pub compression: f64,
    /// A camera's black level, in sample units.
    pub offset: Option<f64>,
}

/// The noise of one channel beyond its σ, in sample units.
#[derive(Debug, Clone, PartialEq, Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct NoiseReport {
    /// Pairs of a brightness and the standard deviation there. One pair if it is the same
    /// everywhere. Brightness is the channel's own value, or the mean of R, G and B for luma and
    /// chroma.
    pub levels: Vec<[f64; 2]>,
    /// The correlation between neighbours in a row, and in a column. Zeros for white noise.
    pub correlation: [f64; 2],
    /// The lowest and the highest factor that the place puts on the standard deviation.
    pub places: [f64; 2],
    /// The logarithm of the kurtosis over a Gaussian's: 0, or up to about 2 for single photons.
    pub tails: f64,
    /// The share of the noise that lossy compression made.
    pub compression: f64,
    /// The black level that went with [`Noise::Camera`], as given or estimated.
    pub offset: Option<f64>,
}

impl NoiseReport {
    pub(crate) fn white(sigma: f64) -> Self {
        NoiseModel::white(sigma).report(&Channel::PLAIN)
    }
}

impl NoiseModel {
    pub const MOST_TAILS: f64 = 2.0;

    pub fn white(sigma: f64) -> Self {
        let variance = Curve::constant(sigma * sigma);
        Self {
            sigma,
            variance,
            clipped: Curve::constant(0.0),
            spectrum: [1.0; BANDS],
            places: Places::default(),
            tails: 0.0,
            compression: 0.0,
            offset: None,
        }
    }

    pub fn without_places(&self) -> Self {
        Self { places: Places::default(), ..self.clone() }
    }

    pub fn is_white(&self) -> bool {
        self.spectrum == [1.0; BANDS]
    }

    /// The variance of its strongest band, as a multiple of the mean.
    pub fn peak(&self) -> f64 {
        self.spectrum.iter().copied().fold(0.0, f64::max)
    }

    pub fn is_even(&self) -> bool {
        self.variance.knots.len() == 1 && self.places.is_even()
    }

    /// The straight line through its variance by brightness, as photons give one: the value at this
    /// brightness, and the slope, which is never negative.
    pub fn variance_line(&self, brightness: f64) -> [f64; 2] {
        let knots = &self.variance.knots;
        // Each knot's error is in proportion to its value.
        let mean = |term: &dyn Fn(f64, f64) -> f64| {
            let weighted = |term: &dyn Fn(f64, f64) -> f64| -> f64 {
                knots
                    .iter()
                    .map(|&(x, y)| {
                        term(x, y) / y.max(1e-3 * self.sigma.powi(2)).max(1e-100).powi(2)
                    })
                    .sum()
            };
            weighted(term) / weighted(&|_, _| 1.0)
        };
        let (x0, y0) = (mean(&|x, _| x), mean(&|_, y| y));
        let slope = mean(&|x, y| (x - x0) * (y - y0)) / mean(&|x, _| (x - x0).powi(2));
        let slope = if knots.len() > 1 { slope.max(0.0) } else { 0.0 };
        [(y0 + slope * (brightness - x0)).max(0.0), slope]
    }

    /// The kurtosis less a Gaussian's. For counts it is one over the number of photons.
    pub fn excess_kurtosis(&self) -> f64 {
        3.0 * self.tails.min(Self::MOST_TAILS).exp_m1()
    }

    /// The share by which its variance in some band, or at some brightness, may well be off.
    pub fn doubt(&self) -> f64 {
        // The risk estimate takes noise to be Gaussian, and independent of the scene.
        let of_kind = (0.3 * self.excess_kurtosis() + self.compression).min(0.8);
        of_kind + if self.is_white() && self.is_even() { 0.03 } else { 0.2 }
    }

    /// The variance, less `weight` times the share that is clipped.
    pub fn variance_after_clipping(&self, weight: f64) -> Curve {
        let at = |x| self.variance.at(x) * (1.0 - weight * self.clipped.at(x)).max(0.1);
        let mut places: Vec<f64> = self.variance.knots.iter().map(|knot| knot.0).collect();
        places.extend(self.clipped.knots.iter().map(|knot| knot.0));
        places.sort_by(f64::total_cmp);
        places.dedup();
        Curve { knots: places.into_iter().map(|x| (x, at(x))).collect() }
    }

    pub fn report(&self, channel: &Channel) -> NoiseReport {
        let level =
            |&(x, variance): &(f64, f64)| [channel.brightness(x), variance.sqrt() * channel.scale];
        let correlation =
            if self.is_white() { [0.0; 2] } else { Power::of_bands(&self.spectrum).correlation() };
        NoiseReport {
            levels: self.variance.knots.iter().map(level).collect(),
            correlation,
            places: self.places.extremes().map(f64::sqrt),
            tails: self.tails,
            compression: self.compression,
            offset: self.offset,
        }
    }
}
