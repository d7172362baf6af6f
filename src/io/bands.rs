//! Between images and one run of samples that holds all their channels, such as a TIFF page.

use super::AxisKind::{C, S, X, Y};
use super::array::{Piece, samples_of};
use super::axes::Extent;
use super::shelf::load_all;
use super::{Cause, Stored, raw};
use crate::raster::with_samples;
use crate::{Image, Layout, Samples, Shape};
use std::borrow::Cow;

/// Images of one size and sample type, stored together.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Bands {
    /// Width and height.
    pub size: [usize; 2],
    pub layouts: Vec<Layout>,
    /// The channels lie one after the other, not side by side in each pixel.
    pub is_planar: bool,
}

/// The index of a channel's first sample, and the step to its next.
type Walk = (usize, usize);

impl Bands {
    pub fn of(image: &dyn Stored, is_planar: bool) -> Self {
        let Shape { width, height, layout } = image.shape();
        Self { size: [width, height], layouts: vec![layout], is_planar }
    }

    pub fn pixels(&self) -> usize {
        self.size[0] * self.size[1]
    }

    pub fn channels(&self) -> usize {
        self.layouts.iter().map(|layout| layout.channels()).sum()
    }

    pub fn samples(&self) -> usize {
        self.pixels() * self.channels()
    }

    /// Its axes, the slowest first.
    pub fn extents(&self) -> Vec<Extent> {
        let mut extents = vec![(Some(Y), self.size[1]), (Some(X), self.size[0])];
        if self.channels() > 1 {
            let kind = if self.layouts.len() == 1 { S } else { C };
            extents.insert(if self.is_planar { 0 } else { 2 }, (Some(kind), self.channels()));
        }
        extents
    }

    fn shapes(&self) -> impl Iterator<Item = Shape> {
        self.layouts.iter().map(|&layout| Shape::new(self.size[0], self.size[1], layout))
    }

    /// Whether `images` can be joined.
    pub fn takes(&self, images: &[&dyn Stored]) -> bool {
        images.iter().map(|image| image.shape()).eq(self.shapes())
            && images.iter().all(|image| image.sample_type() == images[0].sample_type())
    }

    fn is_one_image(&self) -> bool {
        self.layouts.len() == 1 && (!self.is_planar || self.channels() == 1)
    }

    /// For each channel: its image, and its walks through that image and through the run.
    fn walks(&self) -> impl Iterator<Item = (usize, Walk, Walk)> {
        let (stride, step) = if self.is_planar { (self.pixels(), 1) } else { (1, self.channels()) };
        let in_images = self.layouts.iter().enumerate().flat_map(|(image, layout)| {
            (0..layout.channels()).map(move |channel| (image, (channel, layout.channels())))
        });
        in_images
            .enumerate()
            .map(move |(index, (image, walk))| (image, walk, (index * stride, step)))
    }

    /// The images of run number `index` in `samples`.
    pub fn split_nth(&self, samples: &Samples, index: usize) -> Result<Vec<Image>, Cause> {
        let empty = |shape: Shape| {
            raw::zeros(samples.sample_type(), shape.pixels() * shape.layout.channels())
        };
        let mut parts: Vec<_> = self.shapes().map(empty).collect::<Result<_, _>>()?;
        let start = index * self.samples();
        for (image, in_image, (first, step)) in self.walks() {
            self.copy(samples, (start + first, step), &mut parts[image], in_image);
        }
        self.shapes().zip(parts).map(|(shape, part)| Ok(Image::new(shape, part)?)).collect()
    }

    pub fn split(&self, samples: Samples) -> Result<Vec<Image>, Cause> {
        match self.shapes().next() {
            Some(shape) if self.is_one_image() => Ok(vec![Image::new(shape, samples)?]),
            _ => self.split_nth(&samples, 0),
        }
    }

    pub fn join<'a>(&self, images: &[&'a dyn Stored]) -> Piece<'a> {
        if self.is_one_image() {
            return Ok(samples_of(images[0].load()?));
        }
        let mut samples = raw::zeros(images[0].sample_type(), self.samples())?;
        let images = load_all(images)?;
        for (image, in_image, in_run) in self.walks() {
            self.copy(images[image].samples(), in_image, &mut samples, in_run);
        }
        Ok(Cow::Owned(samples))
    }

    fn copy(&self, from: &Samples, read: Walk, to: &mut Samples, write: Walk) {
        with_samples!(to, to => {
            let from = bytemuck::cast_slice(raw::bytes(from))[read.0..].iter().step_by(read.1);
            let to = to[write.0..].iter_mut().step_by(write.1);
            to.zip(from).take(self.pixels()).for_each(|(to, from)| *to = *from);
        });
    }
}
