//! Samples with their shape.

use super::{Rect, SampleType, Samples, with_samples};
use crate::{Error, Result};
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
