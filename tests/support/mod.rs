//! Images for both test programs.

use denoise_image::{Image, Layout, SampleType, Shape, io, mean_squared_error};
use std::path::PathBuf;

pub fn asset_path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "assets", name].iter().collect()
}

pub fn asset(name: &str) -> Image {
    io::read(asset_path(name)).unwrap().0
}

/// An image from a function of x, y and channel.
pub fn draw(
    (width, height): (usize, usize),
    layout: Layout,
    sample_type: SampleType,
    value: impl Fn(usize, usize, usize) -> f64,
) -> Image {
    let channels = layout.channels();
    let values = (0..width * height * channels)
        .map(|index| value(index / channels % width, index / channels / width, index % channels));
    Image::from_values(Shape::new(width, height, layout), sample_type, values).unwrap()
}

/// An image as a function of x, y and channel.
pub fn sampler(image: &Image) -> impl Fn(usize, usize, usize) -> f64 + use<> {
    let (shape, values): (_, Vec<_>) = (image.shape(), image.values().collect());
    move |x, y, channel| values[(y * shape.width + x) * shape.layout.channels() + channel]
}

pub fn rms(a: &Image, b: &Image) -> f64 {
    mean_squared_error(a, b).unwrap().sqrt()
}
