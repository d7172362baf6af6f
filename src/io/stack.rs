//! Files and arrays as lists of planes.

use super::array::recut;
use super::bands::Bands;
use super::file::{naming_input, reading};
use super::foreign::{self, Kind};
use super::limits::count;
use super::metadata::Native;
use super::output::Output;
use super::raw::Storage;
use super::{
    Axes, AxesSource, AxisKind, Cause, Format, Metadata, Reading, Saving, Shelf, Shelved, Stored,
    fits, jpeg, mrc, nifti, npy, png, tiff, zarr,
};
use crate::{Error, Image, Result, Samples};
use std::collections::HashMap;
use std::hash::Hash;
use std::io::Read;
use std::path::Path;

/// One image of a file: a page, a slice of a cube, or a channel that is not a colour.
#[derive(Debug, Clone, PartialEq)]
pub struct Plane<I = Image> {
    /// Its samples.
    pub image: I,
    /// Planes of one channel and position share this number, and their shape and sample type.
    /// They differ in depth or time.
    pub series: usize,
}

/// All that a file holds. To write it back in the same form, replace the images and keep their
/// order and shapes. A `Stack<Shelved>` may be larger than memory.
#[derive(Debug, Clone, PartialEq)]
pub struct Stack<I = Image> {
    /// In the order of [`Metadata::axes`]. A TIFF file's masks come last.
    pub planes: Vec<Plane<I>>,
    /// Everything else.
    pub metadata: Metadata,
}

/// The integers to which a plane of floats is rounded in its file. All are in the plane's units.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Levels {
    /// The value of the stored integer 0.
    pub zero: f64,
    /// The distance between levels.
    pub step: f64,
    /// The lowest and the highest level.
    pub range: [f64; 2],
}

impl Stack {
    /// Reads a file of any [`Format`], or a WebP, BMP or OpenEXR file. It may be gzipped.
    ///
    /// # Errors
    /// [`Error::Read`], with the cause.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::read_as(path, &Reading::default())
    }

    /// As [`Stack::read`], with stated axes or spacing.
    ///
    /// # Errors
    /// [`Error::Read`], also if the axes do not fit the file, or as for [`Reading::check`].
    pub fn read_as(path: impl AsRef<Path>, choices: &Reading) -> Result<Self> {
        Stack::read_onto(path, choices, &Shelf::default())?.loaded()
    }

    /// Cuts an array in C order into planes, as if it came from an NPY file.
    ///
    /// # Errors
    /// [`Error::InvalidImage`] if the samples or the stated axes do not fit the shape, or as for
    /// [`Reading::check`].
    pub fn from_array(shape: &[usize], samples: Samples, choices: &Reading) -> Result<Self> {
        choices.check()?;
        let stack = npy::to_stack(shape, samples, &Shelf::default());
        stack.and_then(|stored| choices.apply(stored)).map_err(invalid)?.loaded()
    }
}

impl Stack<Shelved> {
    /// As [`Stack::read_as`], with each plane put on `shelf` as soon as it is decoded.
    ///
    /// # Errors
    /// As for [`Stack::read_as`], and if the shelf fails.
    pub fn read_onto(path: impl AsRef<Path>, choices: &Reading, shelf: &Shelf) -> Result<Self> {
        choices.check()?;
        Self::decode(path.as_ref(), shelf, |stored| choices.apply(stored))
    }

    /// `finish` gets the planes as the file has them, before their data are looked at.
    pub(super) fn decode(
        path: &Path,
        shelf: &Shelf,
        finish: impl FnOnce(Self) -> Result<Self, Cause>,
    ) -> Result<Self> {
        if path.is_dir() {
            return naming_input(path, || finish(zarr::decode(path, shelf)?));
        }
        reading(path, |mut file| {
            if let Kind::Gzip = Format::detect(&mut file)? {
                file = foreign::unpacked(file, shelf)?;
            }
            finish(match Format::detect(&mut file)? {
                Kind::Own(Format::Png) => png::decode(file),
                Kind::Own(Format::Jpeg) => jpeg::decode(file),
                Kind::Own(Format::Tiff) => tiff::decode(file, path, shelf),
                Kind::Own(Format::Fits) => fits::decode(file, shelf),
                Kind::Own(Format::Npy) => npy::decode(file, shelf),
                Kind::Own(Format::Mrc) => mrc::decode(file, shelf),
                Kind::Own(Format::Nifti) => nifti::decode(file, shelf),
                Kind::Own(Format::Zarr) => unreachable!("a Zarr is a folder"),
                Kind::Foreign(format) => foreign::decode(file, format),
                Kind::Gzip => Err("it is packed with gzip twice".into()),
            }?)
        })
    }

    /// As [`Stack::from_array`], from bytes in C order. `dtype` is NumPy's name, such as `<u2`.
    ///
    /// # Errors
    /// As for [`Stack::from_array`], and if the numbers are not real or `bytes` fails.
    pub fn from_array_bytes(
        (dtype, shape): (&str, &[usize]),
        bytes: impl Read,
        choices: &Reading,
    ) -> Result<Self> {
        choices.check()?;
        npy::from_bytes(dtype, shape, bytes)
            .and_then(|stored| choices.apply(stored))
            .map_err(invalid)
    }

    /// Undoes [`Stack::from_array`] as [`Stack::to_array`] does, but frees each plane once it is copied.
    ///
    /// # Errors
    /// As for [`Stack::to_array`].
    pub fn into_array(self) -> Result<(Vec<usize>, Samples)> {
        let axes = self.array_axes()?;
        let planes = self.planes.into_iter().map(|plane| plane.image).take(axes.plane_count());
        Ok((axes.shape(), axes.drain(planes).map_err(invalid)?))
    }

    /// With all planes in memory.
    ///
    /// # Errors
    /// As for [`Stored::load`].
    pub fn loaded(self) -> Result<Stack> {
        Ok(Stack { planes: Plane::loaded(self.planes)?, metadata: self.metadata })
    }

    /// The stack of a format that holds one array in C order. `read` gives the next so many samples.
    pub(super) fn of_array(
        axes: Axes,
        shelf: &Shelf,
        read: impl FnMut(usize) -> Result<Samples, Cause>,
    ) -> Result<Self, Cause> {
        let images = axes.read_planes(shelf, read)?;
        let mut bands = Bands::of(&images[0], false);
        bands.layouts = bands.layouts.repeat(if axes[axes.len() - 1].kind == AxisKind::C {
            axes.length(AxisKind::C)
        } else {
            1
        });
        let keys: Vec<_> = (0..images.len()).map(|plane| axes.series_key(plane)).collect();
        let has_doubtful_layout =
            axes.source() == AxesSource::Guessed && axes.find(AxisKind::S).is_some();
        let metadata =
            Metadata { axes, bands: Some(bands), has_doubtful_layout, ..Metadata::default() };
        Ok(Stack::new(images.into_iter().zip(keys), metadata))
    }

    /// The stack of a format that holds one picture.
    pub(super) fn of_picture(image: Image, metadata: Metadata) -> Self {
        let bands = Bands::of(&image, false);
        let axes = Axes::new(bands.extents()).spaced(|kind| metadata.pixel_size(kind));
        Self::new([(image.into(), ())], Metadata { axes, bands: Some(bands), ..metadata })
    }
}

impl Plane<Shelved> {
    /// These planes, in memory.
    ///
    /// # Errors
    /// As for [`Stored::load`].
    pub fn loaded(planes: Vec<Self>) -> Result<Vec<Plane>> {
        let load = |Self { image, series }| Ok(Plane { image: image.into_image()?, series });
        planes.into_iter().map(load).collect()
    }
}

impl From<Stack> for Stack<Shelved> {
    fn from(Stack { planes, metadata }: Stack) -> Self {
        Self { planes: planes.into_iter().map(Into::into).collect(), metadata }
    }
}

impl From<Plane> for Plane<Shelved> {
    fn from(Plane { image, series }: Plane) -> Self {
        Self { image: image.into(), series }
    }
}

impl<I: Stored> Stack<I> {
    /// Undoes [`Stack::from_array`]: the shape, and the samples in C order. Masks are left out.
    ///
    /// # Errors
    /// [`Error::InvalidImage`] if the planes differ in size or type.
    pub fn to_array(&self) -> Result<(Vec<usize>, Samples)> {
        let (axes, planes) = (self.array_axes()?, self.stored());
        let samples = recut(axes.blocks(&planes[..axes.plane_count()]))(count(&axes.shape()));
        Ok((axes.shape(), samples.map_err(invalid)?))
    }

    fn array_axes(&self) -> Result<Axes> {
        let planes = &self.stored()[..self.metadata.unmasked_count(self.planes.len())];
        Format::Npy.check(planes, None).map_err(invalid)?;
        Ok(self.metadata.axes_of(planes))
    }

    /// Images with equal keys, shapes and sample types become one series.
    pub fn new<K: Hash + Eq>(images: impl IntoIterator<Item = (I, K)>, metadata: Metadata) -> Self {
        let mut numbers = HashMap::new();
        let plane = |(image, key): (I, K)| {
            let (shape, next) = (image.shape(), numbers.len());
            let kind = [shape.width, shape.height, shape.layout as _, image.sample_type() as _];
            Plane { image, series: *numbers.entry((key, kind)).or_insert(next) }
        };
        let mut stack = Self { planes: images.into_iter().map(plane).collect(), metadata };
        if stack.metadata.axes.is_empty() && !stack.planes.is_empty() {
            stack.metadata.axes = stack.metadata.axes_of(&stack.stored());
        }
        stack
    }

    /// The image of each plane.
    pub fn images(&self) -> Vec<&I> {
        self.planes.iter().map(|plane| &plane.image).collect()
    }

    pub(crate) fn stored(&self) -> Vec<&dyn Stored> {
        self.planes.iter().map(|plane| &plane.image as _).collect()
    }

    /// For each series, the indices of its planes. Masks are in none.
    pub fn series(&self) -> Vec<Vec<usize>> {
        let mut indices: Vec<_> = (0..self.metadata.unmasked_count(self.planes.len())).collect();
        indices.sort_by_key(|&index| self.planes[index].series);
        let series = indices.chunk_by(|&a, &b| self.planes[a].series == self.planes[b].series);
        series.map(<[_]>::to_vec).collect()
    }

    /// The spacing along z, y and x in µm, if all three are known.
    pub fn voxel(&self) -> Option<[f64; 3]> {
        let [z, y, x] = self.metadata.axes().voxel();
        Some([z?, y?, x?])
    }

    /// A plane's place along the axis of this kind. 0 if there is none.
    pub fn place_of(&self, plane: usize, kind: AxisKind) -> usize {
        let axes = self.metadata.axes();
        let places = axes.iter().zip(axes.position(plane));
        places.filter(|pair| pair.0.kind == kind).map(|pair| pair.1).next().unwrap_or(0)
    }

    /// The planes of a series, in runs that differ only along Z or along T. Runs of one plane are left
    /// out. If the pages differ in size or type, the whole series counts as one run along Z.
    pub fn runs(&self, series: &[usize], kind: AxisKind) -> Vec<Vec<usize>> {
        let axes = self.metadata.axes();
        let mut planes = series.to_vec();
        let is_regular = axes.plane_count() == self.metadata.unmasked_count(self.planes.len());
        if if is_regular { axes.length(kind) == 1 } else { kind != AxisKind::Z } {
            return Vec::new();
        }
        let other = if kind == AxisKind::Z { AxisKind::T } else { AxisKind::Z };
        let key = |&plane: &usize| if is_regular { self.place_of(plane, other) } else { 0 };
        planes.sort_by_key(key);
        let runs = planes.chunk_by(|a, b| key(a) == key(b));
        runs.filter(|run| run.len() > 1).map(<[_]>::to_vec).collect()
    }

    /// The file's mask for a plane. It is grey and of the plane's size, and 0 marks a missing pixel.
    pub fn validity(&self, plane: usize) -> Option<&Image> {
        let masks = &self.planes[self.metadata.unmasked_count(self.planes.len())..];
        let size = |image: &dyn Stored| (image.shape().width, image.shape().height);
        let (mask, _) = masks.iter().zip(&self.metadata.masks).find(|m| m.1.contains(&plane))?;
        mask.image.in_memory().filter(|&mask| size(mask) == size(&self.planes[plane].image))
    }

    /// Set for a plane of floats that its own format would round to integers, unless
    /// [`Saving::depth`] is given: FITS with BSCALE or BLANK, NIfTI with a slope, and 64-bit integers.
    pub fn stored_levels(&self, plane: usize) -> Option<Levels> {
        let sample_type = self.planes.get(plane)?.image.sample_type();
        let of_storage = |storage: Storage| {
            storage.levels().filter(|_| storage.kept_for(sample_type, None) == storage)
        };
        match &self.metadata.native {
            Native::Fits(units) if self.metadata.is_regrouped => {
                fits::levels(units, 0, sample_type)
            }
            Native::Fits(units) => fits::levels(units, plane, sample_type),
            Native::Nifti(structure) => structure.levels(sample_type),
            Native::Npy(storage) => of_storage(*storage),
            Native::Zarr(structure) => of_storage(structure.storage),
            _ => None,
        }
        .filter(|_| sample_type.is_float())
    }

    /// Keeps one plane, counted from 0, with its mask and the metadata that is true of it alone.
    ///
    /// # Errors
    /// [`Error::InvalidImage`] if there is no such plane.
    pub fn into_plane(mut self, index: usize) -> Result<Self>
    where
        I: From<Image>,
    {
        let count = self.metadata.unmasked_count(self.planes.len());
        if index >= count {
            let cause = format!("there is no plane {index}: it has {count}, counted from 0");
            return Err(Error::InvalidImage(cause));
        }
        if count == 1 {
            return Ok(self);
        }
        let mask = self.validity(index).cloned().map(I::from);
        let (image, mut metadata) = (self.planes.swap_remove(index).image, self.metadata);
        metadata.mosaics = vec![metadata.cfa(index)];
        metadata.axes = metadata.axes_of(&[&image]);
        match &mut metadata.native {
            Native::Fits(_) if metadata.is_regrouped => {
                metadata.native = Native::None;
                metadata.left_out.push("FITS header");
            }
            Native::Fits(units) => fits::keep_plane(units, index),
            Native::Mrc(_) | Native::Nifti(_) | Native::Zarr(_) => {
                metadata.left_out.extend(std::mem::take(&mut metadata.native).own_parts());
            }
            _ => {}
        }
        (metadata.bands, metadata.is_regrouped) = (None, false);
        (metadata.masks, metadata.first_mask) = (mask.iter().map(|_| 0..1).collect(), 1);
        Ok(Self::new([image].into_iter().chain(mask).zip(0..), metadata))
    }

    /// Checks that the format which `path` names can hold these planes. Writing does this too.
    ///
    /// # Errors
    /// [`Error::Write`], with what would be lost.
    pub fn check_writable(&self, path: impl AsRef<Path>, saving: &Saving) -> Result<()> {
        let output = Output::new(path.as_ref(), &self.stored(), &self.metadata, saving)?;
        saving.check(path.as_ref(), &output.images(), &output.metadata).map(drop)
    }

    /// Writes a file, replacing any other at `path`. It appears whole or not at all.
    ///
    /// # Errors
    /// [`Error::Write`], with the cause.
    pub fn write(&self, path: impl AsRef<Path>, saving: &Saving) -> Result<()> {
        let output = Output::new(path.as_ref(), &self.stored(), &self.metadata, saving)?;
        saving.write(path.as_ref(), &output.images(), &output.metadata)
    }
}

fn invalid(cause: Cause) -> Error {
    Error::InvalidImage(cause.to_string())
}
