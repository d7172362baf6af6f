//! The size of an image, and the channels of its pixels.

use std::fmt;

/// The channels of a pixel, in the order in which they are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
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

    /// A pixel's samples without alpha, unless it is missing.
    #[inline]
    pub(crate) fn present(self, pixel: &[f64]) -> Option<&[f64]> {
        let (colours, alpha) = pixel.split_at(self.colours());
        (!is_missing(colours, alpha)).then_some(colours)
    }

    /// Whether the last channel is opacity.
    pub fn has_alpha(self) -> bool {
        matches!(self, Self::GreyAlpha | Self::Rgba)
    }
}

/// Whether a pixel is fully transparent or not finite. `alpha` may be empty.
#[inline]
pub(super) fn is_missing(colours: &[f64], alpha: &[f64]) -> bool {
    !(alpha.iter().all(|&alpha| alpha > 0.0) && colours.iter().all(|value| value.is_finite()))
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
