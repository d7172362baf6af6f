//! Samples with their shape.

use super::{Rect, SampleType, Samples, with_samples};
use crate::{Error, Result};
use rayon::prelude::*;
use std::fmt;

/// Red, green and blue. A grey pixel has its value in all three.
pub(crate) type Colour = [f32; 3];

/// The channels of a pixel, in the order in which they are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// One channel.
    Grey,
    /// Grey, then opacity.
    GreyAlpha,
    /// Red, green and blue.
    Rgb,
    /// Red, green and blue, then opacity. The colours are not premultiplied.
    Rgba,
}

impl Layout {
    /// Samples per pixel.
    pub fn channels(self) -> usize {
        self.colours() + usize::from(self.has_alpha())
    }

    /// Samples per pixel without alpha.
    pub fn colours(self) -> usize {
        if matches!(self, Self::Grey | Self::GreyAlpha) { 1 } else { 3 }
    }

    /// Whether the last channel is opacity.
    pub fn has_alpha(self) -> bool {
        matches!(self, Self::GreyAlpha | Self::Rgba)
    }
}

/// The size of an image.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shape {
    /// Pixels in a row.
    pub width: usize,
    /// Rows.
    pub height: usize,
    /// The channels of each pixel.
    pub layout: Layout,
}

impl Shape {
    /// A shape of `width` × `height` pixels.
    pub fn new(width: usize, height: usize, layout: Layout) -> Self {
        Self { width, height, layout }
    }

    /// Width times height.
    pub fn pixels(self) -> usize {
        self.width.saturating_mul(self.height)
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let layout = match self.layout {
            Layout::Grey => "grey",
            Layout::GreyAlpha => "grey with alpha",
            Layout::Rgb => "RGB",
            Layout::Rgba => "RGBA",
        };
        write!(f, "{}×{} {layout}", self.width, self.height)
    }
}

/// Pixels in memory.
#[derive(Debug, Clone, PartialEq)]
pub struct Image {
    shape: Shape,
    samples: Samples,
}

impl Image {
    /// Wraps samples without copying them.
    ///
    /// # Errors
    /// [`Error::InvalidImage`] if the shape is empty or needs another number of samples.
    pub fn new(shape: Shape, samples: Samples) -> Result<Self> {
        let needed = shape.pixels().saturating_mul(shape.layout.channels());
        let given = with_samples!(&samples, values => values.len());
        if needed == 0 {
            return Err(Error::InvalidImage(format!("a {shape} image has no pixels")));
        }
        if given != needed {
            let cause = format!("a {shape} image needs {needed} samples, not {given}");
            return Err(Error::InvalidImage(cause));
        }
        Ok(Self { shape, samples })
    }

    /// Makes samples of the given type from `values`. Integers round and saturate.
    ///
    /// # Errors
    /// As for [`Image::new`].
    pub fn from_values(
        shape: Shape,
        sample_type: SampleType,
        values: impl IntoIterator<Item = f64>,
    ) -> Result<Self> {
        Self::new(shape, Samples::from_values(sample_type, values))
    }

    /// The same numbers in another type. Integers round, and alpha keeps its opacity.
    ///
    /// # Errors
    /// [`Error::InvalidImage`] if the type cannot hold them.
    pub fn converted(&self, sample_type: SampleType) -> Result<Self> {
        self.check_fits(sample_type)?;
        let values = self.values().zip((0..self.shape.layout.channels()).cycle());
        let values = values.map(|(value, channel)| self.alpha_factor(channel, sample_type) * value);
        Self::from_values(self.shape, sample_type, values)
    }

    /// Keeps an opacity the same share of the most that a type has. 1 for a colour.
    pub(crate) fn alpha_factor(&self, channel: usize, to: SampleType) -> f64 {
        let is_alpha = channel == self.shape.layout.colours();
        if is_alpha { to.white() / self.sample_type().white() } else { 1.0 }
    }

    /// Values may neither leave the type's range nor shrink to a level or two.
    pub(crate) fn check_fits(&self, wanted: SampleType) -> Result<()> {
        let fault = |cause: String| {
            Err(Error::InvalidImage(format!("{wanted} samples cannot hold {cause}")))
        };
        if wanted == self.sample_type() {
            return Ok(());
        }
        let [lowest, highest] = match wanted {
            SampleType::F64 => return Ok(()),
            _ => wanted.range().unwrap_or([f32::MIN.into(), f32::MAX.into()]),
        };
        let (mut low, mut high) = (f64::MAX, f64::MIN);
        let colours = self.shape.layout.colours();
        for value in
            Rect::whole(self.shape).positions().flat_map(|(x, y)| self.pixel(x, y).take(colours))
        {
            if value.is_finite() {
                (low, high) = (low.min(value), high.max(value));
            } else if !wanted.is_float() {
                return fault(format!("the value {value}"));
            }
        }
        let is_flattened =
            !wanted.is_float() && self.sample_type().is_float() && low < high && high - low < 2.0;
        if low.round() < lowest || high.round() > highest || is_flattened {
            return fault(format!("values from {low} to {high}, and nothing is rescaled"));
        }
        Ok(())
    }

    /// Applies `change` to every sample but alpha, which is left as it is.
    pub(crate) fn map_colours(&self, to: SampleType, change: impl Fn(f64) -> f64) -> Self {
        let layout = self.shape.layout;
        let is_colour = (0..layout.channels()).map(|channel| channel < layout.colours()).cycle();
        let values = self
            .values()
            .zip(is_colour)
            .map(|(v, is_colour)| if is_colour { change(v) } else { v });
        Self { shape: self.shape, samples: Samples::from_values(to, values) }
    }

    /// The lowest and the highest colour sample among the pixels that are not missing.
    pub(crate) fn extremes(&self) -> [f32; 2] {
        let widen = |[low, high]: [f32; 2], [other_low, other_high]: [f32; 2]| {
            [low.min(other_low), high.max(other_high)]
        };
        let nothing = [f32::MAX, f32::MIN];
        let of_row = |y| {
            (0..self.shape.width)
                .filter_map(|x| self.colour(x, y))
                .flatten()
                .map(|value| [value; 2])
                .fold(nothing, widen)
        };
        (0..self.shape.height).into_par_iter().map(of_row).reduce(|| nothing, widen)
    }

    /// Whether no visible pixel has a colour. Solving as grey would erase even one coloured mark.
    pub(crate) fn is_grey(&self) -> bool {
        let layout = self.shape.layout;
        layout.colours() == 1
            || with_samples!(&self.samples, values => values.chunks_exact(layout.channels()).all(|pixel| {
                let [red, green, blue] = [0, 1, 2].map(|c| f64::from(pixel[c]).to_bits());
                (red == green && red == blue) || (layout.has_alpha() && f64::from(pixel[3]) == 0.0)
            }))
    }

    /// The size and channels.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The samples in their own type.
    pub fn samples(&self) -> &Samples {
        &self.samples
    }

    /// Gives the samples back without copying them.
    pub fn into_samples(self) -> Samples {
        self.samples
    }

    /// The type of the samples.
    pub fn sample_type(&self) -> SampleType {
        self.samples.sample_type()
    }

    /// Every sample in storage order, alpha included.
    pub fn values(&self) -> impl ExactSizeIterator<Item = f64> {
        let count = self.shape.pixels() * self.shape.layout.channels();
        (0..count).map(|index| self.value(index))
    }

    fn value(&self, index: usize) -> f64 {
        with_samples!(&self.samples, values => values[index].into())
    }

    /// A pixel's colour, unless it is missing: fully transparent or not finite.
    #[inline]
    pub(crate) fn colour(&self, x: usize, y: usize) -> Option<Colour> {
        let layout = self.shape.layout;
        let first = (y * self.shape.width + x) * layout.channels();
        let colour = match layout.colours() {
            1 => [self.value(first) as f32; 3],
            _ => [0, 1, 2].map(|channel| self.value(first + channel) as f32),
        };
        let is_visible = !layout.has_alpha() || self.value(first + layout.colours()) > 0.0;
        (is_visible && colour.iter().all(|value| value.is_finite())).then_some(colour)
    }

    /// A pixel's samples, alpha included.
    pub(crate) fn pixel(&self, x: usize, y: usize) -> impl Iterator<Item = f64> {
        let channels = self.shape.layout.channels();
        let first = (y * self.shape.width + x) * channels;
        (first..first + channels).map(|index| self.value(index))
    }

    /// Of the pixels that are not missing.
    pub(crate) fn mean_colour(&self) -> Colour {
        let colours = Rect::whole(self.shape).positions().filter_map(|(x, y)| self.colour(x, y));
        let add = |(sums, n): ([f64; 3], f64), colour: Colour| {
            ([0, 1, 2].map(|c| sums[c] + f64::from(colour[c])), n + 1.0)
        };
        let (sums, count) = colours.fold(([0.0; 3], 0.0), add);
        sums.map(|sum| (sum / count.max(1.0)) as f32)
    }

    /// The colour samples of the pixels that are not missing.
    pub(crate) fn colour_values(&self) -> impl Iterator<Item = f64> {
        let colours = Rect::whole(self.shape).positions().filter_map(|(x, y)| self.colour(x, y));
        colours
            .flat_map(|colour| colour.into_iter().take(self.shape.layout.colours()))
            .map(f64::from)
    }

    pub(crate) fn pixel_bytes(&self) -> usize {
        self.shape.layout.channels() * self.sample_type().bytes()
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        with_samples!(&self.samples, values => bytemuck::cast_slice(values))
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        with_samples!(&mut self.samples, values => bytemuck::cast_slice_mut(values))
    }

    /// Checks that `other` can be compared with this image sample by sample.
    pub(crate) fn check_comparable(&self, other: &Self) -> Result<()> {
        let [this, that] = [self, other].map(|image| (image.shape, image.sample_type()));
        if this == that {
            return Ok(());
        }
        Err(Error::InvalidImage(format!(
            "the images do not match: one is {}, {}, and the other is {}, {}",
            this.0, this.1, that.0, that.1
        )))
    }
}
