//! Samples to learn from, as vectors of one shape.

use crate::linear::Matrix;
use crate::{Error, Image, Result, SampleType};

/// Signals or pictures of one shape.
#[derive(Debug, Clone)]
pub struct Examples {
    pub(super) vectors: Matrix,
    pub(super) shape: Vec<usize>,
    /// If they were images.
    pub(super) sample_type: Option<SampleType>,
}

impl Examples {
    /// One signal to a row.
    pub fn from_rows(vectors: Matrix) -> Self {
        Self { shape: vec![vectors.columns()], vectors, sample_type: None }
    }

    /// One image, without its alpha. [`Examples::append`] adds more.
    ///
    /// # Errors
    /// If a sample is not finite.
    pub fn from_image(image: &Image) -> Result<Self> {
        let (shape, values) = (image.shape(), colour_samples(image));
        let rows = Self::from_rows(Matrix::new(1, values.len(), values)?);
        let rows = rows.with_shape(&[shape.height, shape.width, shape.layout.colours()])?;
        Ok(Self { sample_type: Some(image.sample_type()), ..rows })
    }

    /// States that each row is a picture with these rows, columns and perhaps colours.
    ///
    /// # Errors
    /// If the shape has another size, or more than three axes.
    pub fn with_shape(self, shape: &[usize]) -> Result<Self> {
        let shape =
            if let [rows, columns, 1] = *shape { vec![rows, columns] } else { shape.to_vec() };
        if size(&shape) != Some(self.vectors.columns()) {
            let (length, shape) = (self.vectors.columns(), describe(&shape));
            return Err(Error::InvalidImage(format!(
                "samples of {length} values cannot be {shape}"
            )));
        }
        Ok(Self { shape, ..self })
    }

    /// Adds the samples of `other`.
    ///
    /// # Errors
    /// If their shape or sample type differs.
    pub fn append(&mut self, other: &Self) -> Result<()> {
        other.check_like(&self.shape, self.sample_type)?;
        self.vectors.transposed.extend(other.vectors.values().iter().copied());
        Ok(())
    }

    /// The number of samples.
    pub fn count(&self) -> usize {
        self.vectors.rows()
    }

    /// A flat vector passes for any shape of its size.
    pub(super) fn check_like(
        &self,
        shape: &[usize],
        sample_type: Option<SampleType>,
    ) -> Result<()> {
        let is_flat = shape.len() == 1 || self.shape.len() == 1;
        if self.shape != shape && !(is_flat && size(shape) == size(&self.shape)) {
            let [found, needed] = [&self.shape[..], shape].map(describe);
            return Err(Error::InvalidImage(format!(
                "its shape is {found}, but that of the examples is {needed}"
            )));
        }
        match self.sample_type.zip(sample_type) {
            // Floats can hold the scale of any integers.
            Some((found, needed)) if found != needed && !found.is_float() && !needed.is_float() => {
                Err(Error::InvalidImage(format!("it is {found}, but the examples are {needed}")))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_paired(&self, other: &Self) -> Result<()> {
        self.vectors.check().and(other.vectors.check())?;
        if self.count() == other.count() {
            return Ok(());
        }
        Err(Error::InvalidImage(format!(
            "{} samples cannot be paired with {}",
            self.count(),
            other.count()
        )))
    }
}

/// The values in one sample. `None` if no sample can have this shape.
pub(super) fn size(shape: &[usize]) -> Option<usize> {
    let size = shape.iter().try_fold(1_usize, |size, &side| size.checked_mul(side));
    size.filter(|&size| size > 0 && (1..=3).contains(&shape.len()))
}

fn describe(shape: &[usize]) -> String {
    match shape {
        [length] => format!("{length} values"),
        [rows, columns] => format!("{columns}×{rows}"),
        [rows, columns, colours] => format!("{columns}×{rows} in {colours} colours"),
        _ => format!("{shape:?}, which is neither a signal nor a picture"),
    }
}

/// In storage order, without alpha.
pub(super) fn colour_samples(image: &Image) -> Vec<f64> {
    let layout = image.shape().layout;
    let is_colour = |(index, _): &(usize, f64)| index % layout.channels() < layout.colours();
    image.values().enumerate().filter(is_colour).map(|(_, value)| value).collect()
}
