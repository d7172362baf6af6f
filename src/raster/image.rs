//! Samples with their shape.

use super::{SampleType, Samples, Shape, with_samples};
use crate::{Error, Result};
use rayon::prelude::*;

/// Red, green and blue. A grey pixel has its value in all three.
pub(crate) type Colour = [f32; 3];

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

    /// Its memory is claimed only as it is written to.
    pub(crate) fn zeros(shape: Shape, sample_type: SampleType) -> Self {
        let mut samples = Samples::from_values(sample_type, []);
        let count = shape.pixels() * shape.layout.channels();
        with_samples!(&mut samples, values => *values = bytemuck::zeroed_vec(count));
        Self { shape, samples }
    }

    /// As [`Image::from_values`], with the rows made on all cores.
    pub(crate) fn from_rows(
        shape: Shape,
        sample_type: SampleType,
        row: impl Fn(usize) -> Vec<f64> + Sync,
    ) -> Self {
        let mut image = Self::zeros(shape, sample_type);
        let row_bytes = shape.width * image.pixel_bytes();
        image.bytes_mut().par_chunks_mut(row_bytes).enumerate().for_each(|(y, bytes)| {
            let samples = Samples::from_values(sample_type, row(y));
            with_samples!(&samples, values => bytes.copy_from_slice(bytemuck::cast_slice(values)));
        });
        image
    }

    /// One row's samples, alpha included.
    pub(crate) fn row(&self, y: usize) -> Vec<f64> {
        let length = self.shape.width * self.shape.layout.channels();
        with_samples!(&self.samples, values => {
            values[y * length..][..length].iter().map(|&value| value.into()).collect()
        })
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
