//! Parts of images, as a browser can show them.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use denoise_image::io::Metadata;
use denoise_image::{Image, Shape};
use png::ColorType;
use std::borrow::Cow;

/// A rectangle of pixels.
#[derive(Clone, Copy, PartialEq)]
pub struct Window {
    pub corner: [usize; 2],
    pub size: [usize; 2],
}

impl Window {
    pub fn whole(image: &Image) -> Self {
        Self::middle(image, [usize::MAX; 2])
    }

    /// The middle of `image`, up to this size.
    pub fn middle(image: &Image, most: [usize; 2]) -> Self {
        let whole = [image.shape().width, image.shape().height];
        let size = [0, 1].map(|axis| whole[axis].min(most[axis]));
        Self { corner: [0, 1].map(|axis| (whole[axis] - size[axis]) / 2), size }
    }

    /// The square with the most detail, of those at steps of half its side.
    pub fn busiest(image: &Image, side: usize) -> Self {
        let Shape { width, height, layout, .. } = image.shape();
        let size = Self::middle(image, [side; 2]).size;
        let values: Vec<_> = image.values().step_by(layout.channels()).collect();
        let detail = |window: &Self| -> f64 {
            let ([left, top], step) = (window.corner, 2 * width + 2);
            let places = (top..top + size[1])
                .step_by(3)
                .flat_map(|y| (left..left + size[0]).step_by(3).map(move |x| y * width + x));
            // The root keeps one bright spot from outweighing a texture.
            let changes =
                places.filter_map(|at| Some((values[at] - values.get(at + step)?).abs().sqrt()));
            changes.filter(|change| change.is_finite()).sum()
        };
        let windows = (0..=height - size[1]).step_by(side / 2).flat_map(|y| {
            (0..=width - size[0]).step_by(side / 2).map(move |x| Self { corner: [x, y], size })
        });
        let scored = windows.map(|window| (detail(&window), window));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).expect("there is a first window").1
    }

    /// A window of this size with the same middle, as far as that keeps it inside `image`.
    pub fn resized(self, side: usize, image: &Image) -> Self {
        let whole = [image.shape().width, image.shape().height];
        let size = whole.map(|length| length.min(side));
        let start = |axis: usize| {
            let middle = self.corner[axis] + self.size[axis] / 2;
            middle.saturating_sub(size[axis] / 2).min(whole[axis] - size[axis])
        };
        Self { corner: [0, 1].map(start), size }
    }

    /// Grown up and to the left, until its corner lies on a grid of this pitch.
    pub fn aligned(self, pitch: usize) -> Self {
        let size = [0, 1].map(|axis| self.size[axis] + self.corner[axis] % pitch);
        Self { corner: self.corner.map(|start| start / pitch * pitch), size }
    }

    /// The same pixels, counted from the corner of a window that holds them.
    pub fn within(self, outer: Self) -> Self {
        Self { corner: [0, 1].map(|axis| self.corner[axis] - outer.corner[axis]), ..self }
    }

    /// Undoes [`Window::within`].
    pub fn out_of(self, outer: Self) -> Self {
        Self { corner: [0, 1].map(|axis| self.corner[axis] + outer.corner[axis]), ..self }
    }

    pub fn cut(self, image: &Image) -> Result<Image> {
        self.thinned(image, 1)
    }

    /// Takes every `step`th pixel of every `step`th row. Transparent pixels become zero, since
    /// their colours may be what someone has erased. Every picture of a page is cut here.
    pub fn thinned(self, image: &Image, step: usize) -> Result<Image> {
        let (Self { corner: [left, top], size: [width, height] }, whole) = (self, image.shape());
        let channels = whole.layout.channels();
        let pixels = (top..top + height).step_by(step).flat_map(|y| {
            (left..left + width).step_by(step).map(move |x| (y * whole.width + x) * channels)
        });
        let (mut rest, mut next) = (image.values(), 0);
        let places = pixels.flat_map(|first| first..first + channels);
        let values = places.filter_map(|at| rest.nth(at - std::mem::replace(&mut next, at + 1)));
        let mut values: Vec<_> = values.collect();
        let is_hidden = |pixel: &&mut [f64]| whole.layout.has_alpha() && pixel[channels - 1] <= 0.0;
        values.chunks_mut(channels).filter(is_hidden).for_each(|pixel| pixel.fill(0.0));
        let shape = Shape::new(width.div_ceil(step), height.div_ceil(step), whole.layout);
        Ok(Image::from_values(shape, image.sample_type(), values)?)
    }
}

pub fn upright<'a>(image: &'a Image, metadata: &Metadata) -> Cow<'a, Image> {
    match metadata.orientation() {
        Some(_) => Cow::Owned(metadata.upright(image.clone())),
        None => Cow::Borrowed(image),
    }
}

/// The samples, without alpha.
pub fn colours(image: &Image) -> impl Iterator<Item = f64> {
    let layout = image.shape().layout;
    let channels = (0..layout.channels()).cycle();
    image.values().zip(channels).filter(move |pair| pair.1 < layout.colours()).map(|pair| pair.0)
}

/// A `data:` address for one level for each of the [`colours`] of this shape.
pub fn address(Shape { width, height, layout, .. }: Shape, levels: &[u8]) -> Result<String> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width.try_into()?, height.try_into()?);
    encoder.set_color(if layout.colours() == 1 { ColorType::Grayscale } else { ColorType::Rgb });
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(levels)?;
    writer.finish()?;
    Ok(format!("data:image/png;base64,{}", BASE64_STANDARD.encode(bytes)))
}
