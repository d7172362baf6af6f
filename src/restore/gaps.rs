//! Missing pixels. They keep their value, and have no effect on their neighbours.
//!
//! The device knows a missing pixel as one that is transparent or not finite. This module finds the
//! others, and turns them into NaN.

mod flags;
mod padding;

use super::Options;
use crate::{Error, Image, Result, SampleType, View};
use rayon::prelude::*;
use std::str::FromStr;

/// Which values mark a pixel as missing, besides NaN, infinity and full transparency.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum NoData {
    /// A detector's flag values far outside the data, and constant padding at the edges.
    #[default]
    Auto,
    /// Those, and this value in any colour. No other pixel will take it.
    Value(f64),
    /// None at all.
    None,
}

/// Parses a number, or `none`.
impl FromStr for NoData {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let invalid = |_| Error::InvalidOption(format!("\"{text}\" is neither a number nor none"));
        if text == "none" { Ok(Self::None) } else { text.parse().map(Self::Value).map_err(invalid) }
    }
}

/// The pixels that were taken as missing although they are visible and finite.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Missing {
    /// How many there are.
    pub pixels: usize,
    /// The no-data value and the flag values, as far as they occur.
    pub values: Vec<f64>,
    /// The colour of the padding, if there is any.
    pub padding: Option<Vec<f64>>,
}

impl Missing {
    pub(super) fn add(&mut self, other: Self) {
        self.pixels += other.pixels;
        self.values.extend(other.values);
        self.values.sort_by(f64::total_cmp);
        self.values.dedup();
        self.padding = self.padding.take().or(other.padding);
    }
}

#[derive(Default)]
pub(super) struct Gaps {
    /// In reading order. Empty if there are none.
    pub is_missing: Vec<bool>,
    /// The values that no valid sample may take.
    reserved: Vec<f64>,
    pub report: Missing,
}

impl Gaps {
    pub fn at(is_missing: Vec<bool>) -> Self {
        Self { is_missing, ..Self::default() }
    }

    pub fn find(image: &View, options: &Options) -> Self {
        let mut gaps = Self::default();
        if let Some(validity) = options.validity {
            gaps.mark(image, validity.values().map(|valid| valid == 0.0).collect());
        }
        if let NoData::Value(value) = options.no_data {
            let is_single = image.sample_type() == SampleType::F32;
            gaps.reserve(image, if is_single { f64::from(value as f32) } else { value });
        }
        if options.no_data != NoData::None {
            for value in flags::find(gaps.blanked(image).as_deref().unwrap_or(image)) {
                gaps.reserve(image, value);
            }
            if let Some((colour, is_padding)) = padding::find(image, &gaps.is_missing) {
                gaps.report.padding = gaps.mark(image, is_padding).then_some(colour);
            }
        }
        gaps
    }

    fn reserve(&mut self, image: &View, value: f64) {
        let layout = image.shape().layout;
        let in_row = |y| -> Vec<bool> {
            let has_value = |pixel| layout.present(pixel).is_some_and(|c| c.contains(&value));
            image.row(y).chunks_exact(layout.channels()).map(has_value).collect()
        };
        let has_value = (0..image.shape().height).into_par_iter().flat_map_iter(in_row).collect();
        if self.mark(image, has_value) {
            self.report.values.push(value);
        }
        self.reserved.push(value);
    }

    /// Returns whether any of these pixels is new.
    pub fn mark(&mut self, image: &View, pixels: Vec<bool>) -> bool {
        let before = self.report.pixels;
        if pixels.contains(&true) {
            self.is_missing.resize(image.shape().pixels(), false);
            self.is_missing.iter_mut().zip(pixels).for_each(|(known, new)| *known |= new);
            self.report.pixels = self.is_missing.iter().filter(|&&is_missing| is_missing).count();
        }
        self.report.pixels > before
    }

    /// `image` with NaN in the gaps, if there are any.
    pub fn blanked(&self, image: &View) -> Option<Image> {
        let row = |y| self.blanked_row(image, y, image.row(y));
        (!self.is_missing.is_empty())
            .then(|| Image::from_rows(image.shape(), image.sample_type().as_float(), row))
    }

    /// Row `y` of an image with the shape of `like`, with NaN in the gaps.
    pub fn blanked_row(&self, like: &View, y: usize, mut row: Vec<f64>) -> Vec<f64> {
        let shape = like.shape();
        let is_missing = self.is_missing.iter().skip(y * shape.width);
        let pixels = row.chunks_exact_mut(shape.layout.channels()).zip(is_missing);
        for (pixel, _) in pixels.filter(|pair| *pair.1) {
            pixel[..shape.layout.colours()].fill(f64::NAN);
        }
        row
    }

    /// Moves each sample that has come to lie on a reserved value one step back towards the input.
    pub fn keep_off(&self, input: &View, result: Image) -> Image {
        if self.reserved.is_empty() {
            return result;
        }
        let (layout, sample_type) = (input.shape().layout, result.sample_type());
        Image::from_rows(result.shape(), sample_type, |y| {
            let mut row = result.row(y);
            for (index, (value, before)) in row.iter_mut().zip(input.row(y)).enumerate() {
                let is_colour = index % layout.channels() < layout.colours();
                while is_colour && self.reserved.contains(value) && !self.reserved.contains(&before)
                {
                    *value = sample_type.next_towards(*value, before);
                }
            }
            row
        })
    }
}
