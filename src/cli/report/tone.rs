//! From samples to shades of grey. `page.js` applies the same formulas, as the reader sets them.

use super::picture::{address, colours};
use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use denoise_image::{Image, SampleType};
use serde::Serialize;

/// Samples from which quantiles are found.
const SAMPLED: usize = 1 << 16;
/// A dark ground is lifted to this grey, at which its noise and any rings can be seen.
const GROUND_GREY: f64 = 0.2;
/// But the brightest 3 % may not start above this grey, or cells would be washed out.
const OBJECT_GREY: f64 = 0.7;
const MOST_LIFT: f64 = 1e5;
/// The highest code of 12 bits.
const LAST_CODE: f64 = 4095.0;

/// Shows a share x of the way from black to white as Lx / (1 + (L − 1)x), where L is the lift.
#[derive(Clone, Copy, Serialize)]
pub struct Stretch {
    pub black: f64,
    pub white: f64,
    /// The slope at black. 1 is linear.
    lift: f64,
}

/// Stores a sample as asinh((sample − origin) / unit), which keeps fine steps in the dark.
#[derive(Clone, Copy, Serialize)]
struct Coding {
    origin: f64,
    unit: f64,
    /// What the first and the last code stand for.
    ends: [f64; 2],
}

/// How pictures that are compared are stored, and how they are shown at first.
#[derive(Clone, Copy, Serialize)]
pub struct Tone {
    automatic: Stretch,
    /// `None` for 8 bits, which are stored as they are, and shown so at first.
    coding: Option<Coding>,
}

/// A picture for the page's script to stretch.
#[derive(Serialize)]
pub struct Picture {
    /// The upper 8 bits of the codes.
    address: String,
    /// The lower 4 bits in Base64, two to a byte with the first in its upper half.
    fine: Option<String>,
    /// On the page, in its pixels.
    width: usize,
    height: usize,
    alt: &'static str,
}

impl Stretch {
    pub fn linear(black: f64, white: f64) -> Self {
        Self { black, white, lift: 1.0 }
    }

    /// With zero as middle grey, and black and white at about 4σ of a noise.
    pub fn around_zero(image: &Image) -> Self {
        let sizes = Quantiles::of(&[image], &[0.0], f64::abs);
        let reach = Some(2.0 * sizes.at(0.95)).filter(|&reach| reach > 0.0).unwrap_or(1.0);
        Self::linear(-reach, reach)
    }

    fn automatic(before: &Quantiles, after: &Quantiles) -> Self {
        let black = before.floor().min(after.floor());
        let white = [after.at(0.9999).max(before.at(0.999)), before.at(1.0)]
            .into_iter()
            .find(|&white| white > black)
            .unwrap_or(black + black.abs().max(1.0));
        let odds = |share: f64| share / (1.0 - share);
        let lift_to = |grey: f64, value: f64| {
            odds(grey) / odds(((value - black) / (white - black)).clamp(0.0, 1.0))
        };
        let lift = lift_to(GROUND_GREY, before.at(0.5)).min(lift_to(OBJECT_GREY, after.at(0.97)));
        Self { black, white, lift: if lift.is_finite() { lift.clamp(1.0, MOST_LIFT) } else { 1.0 } }
    }

    /// A finished picture, as a `data:` address. Missing values are black.
    pub fn show(self, image: &Image) -> Result<String> {
        let Self { black, white, lift } = self;
        let level = |value: f64| {
            let share = ((value - black) / (white - black)).clamp(0.0, 1.0);
            (255.0 * lift * share / (1.0 + (lift - 1.0) * share)).round() as u8
        };
        address(image.shape(), &colours(image).map(level).collect::<Vec<_>>())
    }
}

impl Tone {
    /// `ignored` values, such as padding, have no say. The first picture `after` gives the type.
    pub fn of(before: &[&Image], after: &[&Image], ignored: &[f64]) -> Self {
        let [noisy, clean] = [before, after].map(|all| Quantiles::of(all, ignored, |value| value));
        let automatic @ Stretch { black, white, lift } = Stretch::automatic(&noisy, &clean);
        let coding = (after[0].sample_type() != SampleType::U8).then(|| {
            let values = before.iter().chain(after).flat_map(|image| colours(image));
            let widen = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
            let [least, most] = values.filter(|v| !ignored.contains(v)).fold([black, white], widen);
            // A few wild samples must not use up the codes.
            let span = white - black;
            let ends = [least.max(black - span), most.min(white + 16.0 * span)];
            let unit = span / lift / 4.0;
            Coding { origin: black, unit, ends: ends.map(|end| ((end - black) / unit).asinh()) }
        });
        Self { automatic, coding }
    }

    /// As the page shows it at first.
    pub fn stretch(self) -> Stretch {
        self.coding.map_or(Stretch::linear(0.0, 255.0), |_| self.automatic)
    }

    pub fn to_json(self) -> Result<String> {
        Ok(serde_json::to_string(&self)?)
    }

    /// Pixel for pixel.
    pub fn picture(self, image: &Image, alt: &'static str) -> Result<Picture> {
        self.scaled_picture(image, [image.shape().width, image.shape().height], alt)
    }

    pub fn scaled_picture(
        self,
        image: &Image,
        [width, height]: [usize; 2],
        alt: &'static str,
    ) -> Result<Picture> {
        let Some(Coding { origin, unit, ends: [first, last] }) = self.coding else {
            let address = self.stretch().show(image)?;
            return Ok(Picture { address, fine: None, width, height, alt });
        };
        let code = |value: f64| {
            let share = (((value - origin) / unit).asinh() - first) / (last - first);
            (LAST_CODE * share.clamp(0.0, 1.0)).round() as u16
        };
        let codes: Vec<_> = colours(image).map(code).collect();
        let coarse: Vec<_> = codes.iter().map(|code| (code >> 4) as u8).collect();
        let pack = |two: &[u16]| ((two[0] & 15) << 4 | two.get(1).unwrap_or(&0) & 15) as u8;
        let fine = BASE64_STANDARD.encode(codes.chunks(2).map(pack).collect::<Vec<_>>());
        let address = address(image.shape(), &coarse)?;
        Ok(Picture { address, fine: Some(fine), width, height, alt })
    }
}

/// A sorted sample of finite values.
struct Quantiles(Vec<f64>);

impl Quantiles {
    fn of(images: &[&Image], ignored: &[f64], change: fn(f64) -> f64) -> Self {
        let count: usize = images.iter().map(|image| image.values().len()).sum();
        // Neither 2 nor 3 divides the step, so it meets every channel.
        let values = images.iter().flat_map(|i| colours(i)).step_by(count / SAMPLED / 6 * 6 + 1);
        let values = values.filter(|value| value.is_finite() && !ignored.contains(value));
        let mut values: Vec<_> = values.map(change).collect();
        values.sort_by(f64::total_cmp);
        Self(values)
    }

    fn at(&self, share: f64) -> f64 {
        let last = self.0.len().checked_sub(1);
        last.map_or(0.0, |last| self.0[(share * last as f64).round() as usize])
    }

    /// The darkest value that matters. On a noisy ground that is 3σ below it, whatever cold pixels
    /// there are.
    fn floor(&self) -> f64 {
        // A Gaussian has these two quantiles at −1.64σ and −0.67σ.
        let [low, quarter] = [0.05, 0.25].map(|share| self.at(share));
        self.at(0.001).max(low - 1.4 * (quarter - low))
    }
}
