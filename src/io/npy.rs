//! NumPy's array files, as plain arrays and as planes.

use super::file::{self, Input, reading};
use super::interleave::Block;
use super::limits::{Tally, count};
use super::metadata::Native;
use super::raw::{self, Number, Storage};
use super::stack::Axis;
use super::{Cause, Metadata, Saving, Stack, write_whole};
use crate::raster::with_samples;
use crate::{Image, Layout, Result, SampleType, Samples};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use std::io::{BufRead, Seek, Write};
use std::path::Path;

/// Reads a `.npy` file of real numbers or booleans: its shape, and its values in C order.
///
/// # Errors
/// [`Error::Read`](crate::Error::Read), with the cause.
pub fn read_array(path: impl AsRef<Path>) -> Result<(Vec<usize>, Vec<f64>)> {
    reading(path.as_ref(), |mut file| {
        let header = Header::read(&mut file)?;
        let values = match header.read_samples(file)? {
            Samples::F64(values) => values,
            other => with_samples!(other, values => values.into_iter().map(f64::from).collect()),
        };
        Ok((header.shape, values))
    })
}

/// Writes a `.npy` file of 64-bit floats from values in C order, as [`write_whole`] does.
///
/// # Errors
/// [`Error::Write`](crate::Error::Write), also if the values do not fill the shape.
pub fn write_array(path: impl AsRef<Path>, shape: &[usize], values: &[f64]) -> Result<()> {
    write_whole(path, |file| {
        if count(shape) != values.len() {
            return Err(format!("{} values do not fit the shape {shape:?}", values.len()).into());
        }
        write_header(file, shape, Storage::of(SampleType::F64, cfg!(target_endian = "big")))?;
        Ok(file.write_all(bytemuck::cast_slice(values))?)
    })
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Header {
    shape: Vec<usize>,
    storage: Storage,
    order: Order,
}

impl Header {
    fn read(file: &mut Input) -> Result<Self, Cause> {
        check_brackets(file.fill_buf()?)?;
        let header = NpyHeader::from_reader(file)
            .map_err(|error| format!("it is not an NPY file, or is damaged: {error}"))?;
        let not_real = || format!("it holds {}, not real numbers", header.dtype().descr());
        let DType::Plain(dtype) = header.dtype() else { return Err(not_real().into()) };
        let number = match dtype.type_char() {
            TypeChar::Bool | TypeChar::Uint => Number::Unsigned,
            TypeChar::Int => Number::Signed,
            TypeChar::Float => Number::Float,
            _ => return Err(not_real().into()),
        };
        let is_big_endian = dtype.endianness() == Endianness::Big;
        Ok(Self {
            shape: header.shape().iter().map(|&length| length as usize).collect(),
            storage: Storage { number, bytes: dtype.size_field() as usize, is_big_endian },
            order: header.order(),
        })
    }

    /// In C order.
    fn read_samples(&self, mut file: Input) -> Result<Samples, Cause> {
        let present = file::length(&file)?.saturating_sub(file.stream_position()?);
        if count(&self.shape).saturating_mul(self.storage.bytes) as u64 > present {
            return Err(format!("the NPY file is truncated: its shape is {:?}", self.shape).into());
        }
        let mut samples = self.storage.read(file, count(&self.shape))?;
        if self.order == Order::Fortran {
            with_samples!(&mut samples, values => *values = in_c_order(values, &self.shape));
        }
        Ok(samples)
    }

    /// The outer axes, and the block at each of their places. A short last axis holds channels.
    fn planes(&self) -> Result<(&[usize], Block), Cause> {
        let (outer, size, layouts) = match self.shape[..] {
            [ref outer @ .., height, width, channels @ 1..=4] => {
                let layouts = match channels {
                    3 => vec![Layout::Rgb],
                    4 => vec![Layout::Rgba],
                    _ => vec![Layout::Grey; channels],
                };
                (outer, [width, height], layouts)
            }
            [ref outer @ .., height, width] => (outer, [width, height], vec![Layout::Grey]),
            _ => return Err("it has fewer than two axes; `solve` takes 1-D signals".into()),
        };
        Ok((outer, Block { size, layouts, is_planar: false }))
    }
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

pub(super) fn decode(mut file: Input) -> Result<Stack, Cause> {
    let header = Header::read(&mut file)?;
    let (outer, block) = header.planes()?;
    let (blocks, parts) = (count(outer), block.layouts.len());
    Tally::default().add(block.size, blocks.saturating_mul(parts))?;
    let samples = header.read_samples(file)?;
    if header.storage.may_have_rounded(&samples) {
        return Err("its 64-bit integers are too large to be kept exactly".into());
    }
    let images: Vec<_> = match blocks {
        1 => vec![block.split(samples)?],
        _ => (0..blocks).map(|index| block.split_nth(&samples, index)).collect::<Result<_, _>>()?,
    };
    let mut axes = if block.channels() > 1 { Axis::unnamed(outer) } else { Axis::of_array(outer) };
    axes.extend((parts > 1).then_some(Axis { length: parts, parts_series: true }));
    let metadata = Metadata {
        axes: axes.iter().map(|axis| axis.length).collect(),
        native: Native::Npy(header),
        ..Metadata::default()
    };
    let keys = (0..).map(|index| Axis::series_of(&axes, index));
    Ok(Stack::new(images.into_iter().flatten().zip(keys), metadata))
}

pub(super) fn encode(
    file: &mut impl Write,
    planes: &[&Image],
    metadata: &Metadata,
    saving: &Saving,
) -> Result<(), Cause> {
    let sample_type = planes[0].sample_type();
    let mut form = (metadata.array_shape(planes), Block::of(planes[0], false));
    let mut storage = Storage::of(sample_type, false);
    if let Native::Npy(header) = &metadata.native {
        storage = header.storage.kept_for(sample_type, saving.depth);
        let (outer, block) = header.planes()?;
        let parts = block.layouts.len();
        if count(outer) * parts == planes.len() && block.takes(&planes[..parts]) {
            form = (header.shape.clone(), block);
        }
    }
    let (shape, block) = form;
    write_header(file, &shape, storage)?;
    for images in planes.chunks(block.layouts.len()) {
        for run in raw::bytes(&*block.join(images)?).chunks(raw::RUN_BYTES) {
            file.write_all(&storage.narrow(run))?;
        }
    }
    Ok(())
}
