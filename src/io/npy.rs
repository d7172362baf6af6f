//! NumPy's array files, as plain arrays and as planes.

use super::AxisKind::{S, X, Y};
use super::array::recut;
use super::file::{self, Input, reading};
use super::limits::{check_array, count};
use super::metadata::Native;
use super::raw::{self, Number, Storage};
use super::{
    Axes, AxesSource, AxisOrder, Cause, Metadata, Saving, Shelf, Shelved, Stack, Stored, guess,
    write_whole,
};
use crate::raster::with_samples;
use crate::{Error, Result, SampleType, Samples};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use std::borrow::Cow;
use std::io::{BufRead, Read, Seek, Write};
use std::path::Path;

/// Reads a `.npy` file of real numbers or booleans: its shape, and its values in C order.
///
/// # Errors
/// [`Error::Read`], with the cause.
pub fn read_array(path: impl AsRef<Path>) -> Result<(Vec<usize>, Vec<f64>)> {
    reading(path.as_ref(), |mut file| {
        let header = Header::read(&mut file)?;
        header.check_length(&mut file)?;
        let values = as_values(header.read_samples(file)?);
        Ok((header.shape, values))
    })
}

/// As [`read_array`], without a header.
pub(crate) fn values_from_bytes(
    dtype: &str,
    shape: &[usize],
    bytes: &[u8],
) -> Result<Vec<f64>, Cause> {
    Header::of(dtype, shape)?.read_samples(bytes).map(as_values)
}

fn as_values(samples: Samples) -> Vec<f64> {
    match samples {
        Samples::F64(values) => values,
        other => with_samples!(other, values => values.into_iter().map(f64::from).collect()),
    }
}

/// Writes a `.npy` file of 64-bit floats from values in C order, as [`write_whole`] does.
///
/// # Errors
/// [`Error::Write`], also if the values do not fill the shape.
pub fn write_array(path: impl AsRef<Path>, shape: &[usize], values: &[f64]) -> Result<()> {
    write_whole(path, |file| {
        if count(shape) != values.len() {
            return Err(format!("{} values do not fit the shape {shape:?}", values.len()).into());
        }
        write_header(file, shape, Storage::of(SampleType::F64, cfg!(target_endian = "big")))?;
        Ok(file.write_all(bytemuck::cast_slice(values))?)
    })
}

struct Header {
    shape: Vec<usize>,
    storage: Storage,
    order: Order,
}

impl Header {
    /// For an array in C order.
    fn of(dtype: &str, shape: &[usize]) -> Result<Self, Cause> {
        let storage = storage_of(&DType::Plain(dtype.parse()?))?;
        Ok(Self { shape: shape.into(), storage, order: Order::C })
    }

    fn read(file: &mut Input) -> Result<Self, Cause> {
        check_brackets(file.fill_buf()?)?;
        let header = NpyHeader::from_reader(file)
            .map_err(|error| format!("it is not an NPY file, or is damaged: {error}"))?;
        Ok(Self {
            shape: header.shape().iter().map(|&length| length as usize).collect(),
            storage: storage_of(&header.dtype())?,
            order: header.order(),
        })
    }

    fn check_length(&self, file: &mut Input) -> Result<(), Cause> {
        let present = file::length(file)?.saturating_sub(file.stream_position()?);
        if count(&self.shape).saturating_mul(self.storage.bytes) as u64 > present {
            return Err(format!("the NPY file is truncated: its shape is {:?}", self.shape).into());
        }
        Ok(())
    }

    /// In C order.
    fn read_samples(&self, file: impl Read) -> Result<Samples, Cause> {
        let mut samples = self.storage.read(file, count(&self.shape))?;
        if self.order == Order::Fortran {
            with_samples!(&mut samples, values => *values = in_c_order(values, &self.shape));
        }
        Ok(samples)
    }

    fn read_stack(&self, mut file: impl Read, shelf: &Shelf) -> Result<Stack<Shelved>, Cause> {
        let mut stack = match self.order {
            Order::Fortran => {
                to_stack(&self.shape, self.storage.exact(self.read_samples(file)?)?, shelf)?
            }
            Order::C => Stack::of_array(guessed_axes(&self.shape)?, shelf, |count| {
                self.storage.read_exactly(&mut file, count)
            })?,
        };
        stack.metadata.native = Native::Npy(self.storage);
        Ok(stack)
    }
}

fn storage_of(dtype: &DType) -> Result<Storage, Cause> {
    let not_real = || format!("it holds {}, not real numbers", dtype.descr());
    let DType::Plain(dtype) = dtype else { return Err(not_real().into()) };
    let number = match dtype.type_char() {
        TypeChar::Bool | TypeChar::Uint => Number::Unsigned,
        TypeChar::Int => Number::Signed,
        TypeChar::Float => Number::Float,
        _ => return Err(not_real().into()),
    };
    let is_big_endian = dtype.endianness() == Endianness::Big;
    Ok(Storage { number, bytes: dtype.size_field() as usize, is_big_endian })
}

/// The header's parser takes time that grows exponentially with the depth of its brackets.
fn check_brackets(start: &[u8]) -> Result<(), Cause> {
    const MAX_BRACKETS: usize = 6;
    let header = start.iter().skip(10).take_while(|&&byte| byte != b'\n');
    if start.starts_with(b"\x93NUMPY")
        && header.filter(|byte| b"([{".contains(byte)).count() > MAX_BRACKETS
    {
        return Err("it holds records, not real numbers".into());
    }
    Ok(())
}

fn in_c_order<T: Copy>(fortran: &[T], shape: &[usize]) -> Vec<T> {
    let source = |index: usize| {
        let step = |(rest, source): (usize, usize), &length: &usize| {
            (rest / length, source * length + rest % length)
        };
        fortran[shape.iter().rev().fold((index, 0), step).1]
    };
    (0..fortran.len()).map(source).collect()
}

fn write_header(file: &mut impl Write, shape: &[usize], storage: Storage) -> Result<(), Cause> {
    let letter = match storage.number {
        Number::Unsigned => 'u',
        Number::Signed => 'i',
        Number::Float => 'f',
    };
    let order = match storage {
        Storage { bytes: 1, .. } => '|',
        Storage { is_big_endian: true, .. } => '>',
        _ => '<',
    };
    let dtype = DType::Plain(format!("{order}{letter}{}", storage.bytes).parse()?);
    let shape: Vec<_> = shape.iter().map(|&length| length as u64).collect();
    WriteOptions::new_header_only().dtype(dtype).shape(&shape).writer(file).write_header_only()?;
    Ok(())
}

pub(super) fn decode(mut file: Input, shelf: &Shelf) -> Result<Stack<Shelved>, Cause> {
    let header = Header::read(&mut file)?;
    guessed_axes(&header.shape)?;
    header.check_length(&mut file)?;
    header.read_stack(file, shelf)
}

/// An array in C order, without a header.
pub(super) fn from_bytes(
    dtype: &str,
    shape: &[usize],
    bytes: impl Read,
) -> Result<Stack<Shelved>, Cause> {
    Header::of(dtype, shape)?.read_stack(bytes, &Shelf::default())
}

impl Axes {
    /// The axes of an array: as stated, or as its shape suggests before its data are looked at.
    ///
    /// # Errors
    /// If the shape is no image's, or the stated axes do not fit it.
    pub fn of_shape(shape: &[usize], stated: Option<AxisOrder>) -> Result<Self> {
        let guessed =
            unchecked_axes(shape).map_err(|cause| Error::InvalidImage(cause.to_string()))?;
        stated.map_or(Ok(guessed.clone()), |order| order.rename(&guessed))
    }
}

fn unchecked_axes(shape: &[usize]) -> Result<Axes, Cause> {
    if shape.len() < 2 {
        return Err("it has fewer than two axes, so it is a signal to solve and no image".into());
    }

    Ok(Axes::new(guess::from_shape(shape)))
}

/// Also checks the limits.
pub(super) fn guessed_axes(shape: &[usize]) -> Result<Axes, Cause> {
    let axes = unchecked_axes(shape)?;
    check_array(&axes)?;
    Ok(Axes { source: if shape.len() > 2 { AxesSource::Guessed } else { axes.source }, ..axes })
}

pub(super) fn to_stack(
    shape: &[usize],
    samples: Samples,
    shelf: &Shelf,
) -> Result<Stack<Shelved>, Cause> {
    if count(shape) != raw::count(&samples) {
        return Err(
            format!("{} samples do not fit the shape {shape:?}", raw::count(&samples)).into()
        );
    }
    Stack::of_array(guessed_axes(shape)?, shelf, recut(std::iter::once(Ok(Cow::Owned(samples)))))
}

pub(super) fn encode(
    file: &mut impl Write,
    planes: &[&dyn Stored],
    metadata: &Metadata,
    saving: &Saving,
) -> Result<(), Cause> {
    let storage = match metadata.native {
        Native::Npy(storage) => storage.kept_for(planes[0].sample_type(), saving.depth),
        _ => Storage::of(planes[0].sample_type(), false),
    };
    let mut axes = metadata.axes_of(planes);
    // An array has no names, and only colours that come last are known for what they are.
    if axes.source() != AxesSource::Stated && axes.find(S).is_some() {
        axes = axes.with_plane_last([Y, X, S]);
    }
    write_header(file, &axes.shape(), storage)?;
    for block in axes.blocks(planes) {
        storage.write(file, &*block?)?;
    }
    Ok(())
}
