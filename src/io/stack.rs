//! Files as lists of planes.

use super::file::reading;
use super::metadata::Native;
use super::{Format, Metadata, Saving, fits, jpeg, npy, png, tiff};
use crate::{Error, Image, Result};
use std::collections::HashMap;
use std::hash::Hash;
use std::path::Path;

/// One image of a file: a page, a slice of a cube, or a channel that is not a colour.
#[derive(Debug, Clone, PartialEq)]
pub struct Plane {
    /// Its samples.
    pub image: Image,
    /// Planes of one channel and position share this number, and their shape and sample type.
    /// They differ in depth or time.
    pub series: usize,
}

/// All that a file holds. To write it back in the same form, replace the images and keep their
/// order and shapes.
#[derive(Debug, Clone, PartialEq)]
pub struct Stack {
    /// In the file's order.
    pub planes: Vec<Plane>,
    /// Everything else.
    pub metadata: Metadata,
}

impl Stack {
    /// Reads a PNG, JPEG, TIFF, FITS or NPY file.
    ///
    /// # Errors
    /// [`Error::Read`], with the cause.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        reading(path.as_ref(), |mut file| match Format::detect(&mut file)? {
            Format::Png => png::decode(file),
            Format::Jpeg => jpeg::decode(file),
            Format::Tiff => tiff::decode(file),
            Format::Fits => fits::decode(file),
            Format::Npy => npy::decode(file),
        })
    }

    /// Images with equal keys, shapes and sample types become one series.
    pub fn new<K: Hash + Eq>(
        images: impl IntoIterator<Item = (Image, K)>,
        metadata: Metadata,
    ) -> Self {
        let mut numbers = HashMap::new();
        let plane = |(image, key): (Image, K)| {
            let (shape, next) = (image.shape(), numbers.len());
            let kind = [shape.width, shape.height, shape.layout as _, image.sample_type() as _];
            Plane { image, series: *numbers.entry((key, kind)).or_insert(next) }
        };
        Self { planes: images.into_iter().map(plane).collect(), metadata }
    }

    /// The image of each plane.
    pub fn images(&self) -> Vec<&Image> {
        self.planes.iter().map(|plane| &plane.image).collect()
    }

    /// For each series, the indices of its planes.
    pub fn series(&self) -> Vec<Vec<usize>> {
        let mut indices: Vec<_> = (0..self.planes.len()).collect();
        indices.sort_by_key(|&index| self.planes[index].series);
        let series = indices.chunk_by(|&a, &b| self.planes[a].series == self.planes[b].series);
        series.map(<[_]>::to_vec).collect()
    }

    /// Keeps one plane, counted from 0, and the metadata that is true of it alone.
    ///
    /// # Errors
    /// [`Error::InvalidImage`] if there is no such plane.
    pub fn into_plane(mut self, index: usize) -> Result<Self> {
        let count = self.planes.len();
        if index >= count {
            let cause = format!("there is no plane {index}: it has {count}, counted from 0");
            return Err(Error::InvalidImage(cause));
        }
        if let Native::Fits(units) = &mut self.metadata.native {
            fits::keep_plane(units, index);
        }
        Ok(Self::new([(self.planes.swap_remove(index).image, ())], self.metadata))
    }

    /// Checks that the format which `path` names can hold these planes. Writing does this too.
    ///
    /// # Errors
    /// [`Error::Write`], with what would be lost.
    pub fn check_writable(&self, path: impl AsRef<Path>, saving: &Saving) -> Result<()> {
        saving.check(path.as_ref(), &self.images(), &self.metadata).map(drop)
    }

    /// Writes a file, replacing any other at `path`. It appears whole or not at all.
    ///
    /// # Errors
    /// [`Error::Write`], with the cause.
    pub fn write(&self, path: impl AsRef<Path>, saving: &Saving) -> Result<()> {
        saving.write(path.as_ref(), &self.images(), &self.metadata)
    }
}

/// An axis along which a file's planes lie.
#[derive(Debug, Clone, Copy)]
pub(super) struct Axis {
    pub length: usize,
    /// It runs over channels or positions, not over depth or time.
    pub parts_series: bool,
}

impl Axis {
    /// For axes without names: the longest is depth or time, and the others part the series.
    pub fn unnamed(lengths: &[usize]) -> Vec<Self> {
        let longest = (0..lengths.len()).rev().max_by_key(|&axis| lengths[axis]);
        let axis = |(axis, &length)| Self { length, parts_series: Some(axis) != longest };
        lengths.iter().enumerate().map(axis).collect()
    }

    /// For the outer axes of an array. Three planes alone are usually three colour bands.
    pub fn of_array(lengths: &[usize]) -> Vec<Self> {
        match lengths {
            [3] => vec![Self { length: 3, parts_series: true }],
            _ => Self::unnamed(lengths),
        }
    }

    /// A number that the planes of one series share. The last axis runs fastest.
    pub fn series_of(axes: &[Self], index: usize) -> usize {
        let step = |(rest, key): (usize, usize), axis: &Self| match axis.length.max(1) {
            length if axis.parts_series => (rest / length, key * length + rest % length),
            length => (rest / length, key),
        };
        axes.iter().rev().fold((index, 0), step).1
    }
}
