//! NumPy's array files.

use super::raw::{self, Number};
use super::{Cause, reading, write_whole};
use crate::raster::with_samples;
use crate::{Result, SampleType, Samples};
use half::f16;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use std::fs::File;
use std::io::{BufReader, Read, Seek, Write};
use std::path::Path;

/// Reads a `.npy` file of real numbers or booleans: its shape, and its values in C order.
///
/// # Errors
/// [`Error::Read`](crate::Error::Read), with the cause.
pub fn read_array(path: impl AsRef<Path>) -> Result<(Vec<usize>, Vec<f64>)> {
    reading(path.as_ref(), |file| {
        let array = Array::open(file)?;
        let shape = array.shape.clone();
        let values = match array.samples()? {
            Samples::F64(values) => values,
            other => with_samples!(other, values => values.into_iter().map(f64::from).collect()),
        };
        Ok((shape, values))
    })
}

/// Writes a `.npy` file of 64-bit floats from values in C order, as [`write_whole`] does.
///
/// # Errors
/// [`Error::Write`](crate::Error::Write), also if the values do not fill the shape.
pub fn write_array(path: impl AsRef<Path>, shape: &[usize], values: &[f64]) -> Result<()> {
    write_whole(path, |file| {
        if count(shape) != Some(values.len()) {
            return Err(format!("{} values do not fit the shape {shape:?}", values.len()).into());
        }
        write_header(file, shape, SampleType::F64)?;
        Ok(file.write_all(bytemuck::cast_slice(values))?)
    })
}

fn count(shape: &[usize]) -> Option<usize> {
    shape.iter().try_fold(1_usize, |count, &length| count.checked_mul(length))
}

fn write_header(file: &mut impl Write, shape: &[usize], of_type: SampleType) -> Result<(), Cause> {
    let letter = match Number::of(of_type) {
        Number::Unsigned => 'u',
        Number::Signed => 'i',
        Number::Float => 'f',
    };
    let order = if of_type.bytes() == 1 { "|" } else { Endianness::of_machine().to_str() };
    let dtype = DType::Plain(format!("{order}{letter}{}", of_type.bytes()).parse()?);
    let shape: Vec<_> = shape.iter().map(|&length| length as u64).collect();
    WriteOptions::new_header_only().dtype(dtype).shape(&shape).writer(file).write_header_only()?;
    Ok(())
}

/// A file whose header has been read and checked against its length.
struct Array {
    file: BufReader<File>,
    shape: Vec<usize>,
    count: usize,
    number: Number,
    sample_bytes: usize,
    is_big_endian: bool,
    order: Order,
}

impl Array {
    fn open(mut file: BufReader<File>) -> Result<Self, Cause> {
        let header = NpyHeader::from_reader(&mut file)
            .map_err(|error| format!("it is not an NPY file, or is damaged: {error}"))?;
        let not_real = || format!("it holds {}, not real numbers", header.dtype().descr());
        let DType::Plain(dtype) = header.dtype() else { return Err(not_real().into()) };
        let number = match dtype.type_char() {
            TypeChar::Bool | TypeChar::Uint => Number::Unsigned,
            TypeChar::Int => Number::Signed,
            TypeChar::Float => Number::Float,
            _ => return Err(not_real().into()),
        };
        let shape: Vec<_> = header.shape().iter().map(|&length| length as usize).collect();
        let sample_bytes = dtype.size_field() as usize;
        let present = file.get_ref().metadata()?.len().saturating_sub(file.stream_position()?);
        let count = count(&shape)
            .filter(|count| count.saturating_mul(sample_bytes) as u64 <= present)
            .ok_or_else(|| format!("the NPY file is truncated: its shape is {shape:?}"))?;
        let is_big_endian = dtype.endianness() == Endianness::Big;
        Ok(Self { file, shape, count, number, sample_bytes, is_big_endian, order: header.order() })
    }

    /// In C order. Half floats widen to 32 bits, and 64-bit integers become 64-bit floats.
    fn samples(mut self) -> Result<Samples, Cause> {
        let mut samples = match (self.number, self.sample_bytes) {
            (Number::Float, 2) => Samples::F32(self.convert(|b| f16::from_ne_bytes(b).to_f32())?),
            (Number::Signed, 8) => Samples::F64(self.convert(|b| i64::from_ne_bytes(b) as f64)?),
            (Number::Unsigned, 8) => Samples::F64(self.convert(|b| u64::from_ne_bytes(b) as f64)?),
            (number, bytes) => {
                let unsupported = || format!("{}-bit numbers are not supported", 8 * bytes);
                let sample_type = number.with_bytes(bytes).ok_or_else(unsupported)?;
                raw::read(&mut self.file, sample_type, self.count, self.is_big_endian)?
            }
        };
        if self.order == Order::Fortran {
            with_samples!(&mut samples, values => *values = in_c_order(values, &self.shape));
        }
        Ok(samples)
    }

    fn convert<const N: usize, T>(&mut self, to: fn([u8; N]) -> T) -> Result<Vec<T>, Cause> {
        let next = |_| {
            let mut bytes = [0; N];
            self.file.read_exact(&mut bytes)?;
            raw::reorder(&mut bytes, N, self.is_big_endian);
            Ok(to(bytes))
        };
        (0..self.count).map(next).collect()
    }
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
