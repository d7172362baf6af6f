//! The tone curve between light and stored values.

use crate::{Image, SampleType};

/// How stored values relate to light, on which blur acts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Transfer {
    /// They are proportional to it.
    #[default]
    Linear,
    /// They follow the sRGB curve. White is the highest integer, or 1 for floats.
    Srgb,
}

impl Transfer {
    /// The light in `stored`, as floats on the same scale.
    pub fn decode(self, stored: &Image) -> Image {
        let white = stored.sample_type().white();
        stored.mapped(SampleType::F32, |value| white * self.light(value / white), |alpha| alpha)
    }

    /// Undoes [`Transfer::decode`] of an image of this type, and returns floats.
    pub fn encode(self, light: &Image, stored: SampleType) -> Image {
        let white = stored.white();
        light.mapped(SampleType::F32, |value| white * self.stored(value / white), |alpha| alpha)
    }

    /// White is 1. Below black the curve goes on straight.
    pub(crate) fn light(self, stored: f64) -> f64 {
        match self {
            Self::Linear => stored,
            Self::Srgb if stored <= 0.04045 => stored / 12.92,
            Self::Srgb => ((stored + 0.055) / 1.055).powf(2.4),
        }
    }

    pub(crate) fn stored(self, light: f64) -> f64 {
        match self {
            Self::Linear => light,
            Self::Srgb if light <= 0.04045 / 12.92 => light * 12.92,
            Self::Srgb => 1.055 * light.powf(2.4_f64.recip()) - 0.055,
        }
    }
}
