//! NIfTI-1 volumes in one file.

mod header;

pub(super) use header::{MAX_LENGTH, has_mark, lengths};

use super::AxisKind::{C, Q, S, T, Z};
use super::file::{self, Input};
use super::metadata::Native;
use super::raw::Storage;
use super::scaling::Scaling;
use super::{Axes, Cause, Levels, Metadata, Saving, Shelf, Shelved, Stack, Stored, limits};
use crate::SampleType;
use header::{Header, TRUNCATED};
use std::io::{Read, Seek, Write};

/// A file without its samples.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Structure {
    header: Header,
    scaling: Scaling,
    /// That of the planes.
    sample_type: SampleType,
    pub axes: Axes,
}

impl Structure {
    /// The integers that a plane of this type would be stored as.
    pub fn levels(&self, sample_type: SampleType) -> Option<Levels> {
        self.scaling.levels().filter(|_| sample_type == self.sample_type)
    }
}

pub(super) fn history(mut file: impl Read) -> Result<Vec<String>, Cause> {
    Ok(Header::read(&mut file)?.history())
}

pub(super) fn decode(mut file: Input, shelf: &Shelf) -> Result<Stack<Shelved>, Cause> {
    let header = Header::read(&mut file)?;
    let ((storage, samples), axes) = (header.storage()?, header.axes()?);
    limits::check_array(&axes)?;
    let bytes = limits::count(&axes.shape()) * storage.bytes;
    if file.stream_position()? + bytes as u64 > file::length(&file)? {
        return Err(format!("{TRUNCATED}: it is shorter than its header says").into());
    }
    // The standard does not scale colours.
    let (scaling, sample_type) = match header.scaling().filter(|_| samples == 1) {
        Some([scale, zero]) => {
            let scaling = Scaling { scale, zero, ..Scaling::plain(storage) };
            (scaling, scaling.sample_type(false))
        }
        None => (Scaling::plain(storage), storage.sample_type()?),
    };
    let read = |count| Ok(scaling.physical(storage.read_exactly(&mut file, count)?, sample_type));
    let mut stack = Stack::of_array(axes.clone(), shelf, read)?;
    stack.metadata.history = header.history();
    stack.metadata.native = Native::Nifti(Structure { header, scaling, sample_type, axes }.into());
    Ok(stack)
}

pub(super) fn encode(
    file: &mut impl Write,
    planes: &[&dyn Stored],
    metadata: &Metadata,
    saving: &Saving,
) -> Result<(), Cause> {
    let (axes, sample_type) = (metadata.axes_of(planes), planes[0].sample_type());
    let own = match &metadata.native {
        Native::Nifti(own) if own.axes.shape() == axes.shape() => Some(own),
        _ => None,
    };
    let mut header = own.map_or_else(|| Header::new(&axes), |own| own.header.clone());
    if metadata.is_voxel_stated {
        header.set_voxel(axes.voxel());
    }
    saving.history_lines(metadata, own.is_some()).iter().for_each(|line| header.add_history(line));
    let mut scaling =
        match own.filter(|own| saving.depth.is_none() && own.sample_type == sample_type) {
            Some(own) => own.scaling.spanning(planes)?,
            None => Scaling::plain(Storage::of(sample_type, header.is_big_endian())),
        };
    // The header holds both in single precision.
    [scaling.scale, scaling.zero] =
        [scaling.scale, scaling.zero].map(|value| f64::from(value as f32));
    header.set_scaling((!scaling.is_identity()).then_some([scaling.scale, scaling.zero]));

    // Only bytes can be the colours of a voxel.
    let samples =
        own.map(|own| own.axes.length(S)).filter(|&n| n == 1 || sample_type == SampleType::U8);
    header.set_storage(scaling.storage, samples.unwrap_or(1))?;
    if samples.is_none() {
        header.set_shape(&axes)?;
    }
    file.write_all(&header.into_bytes())?;
    for piece in axes.pieces(planes, samples.is_none().then_some([Q, C, S, T, Z])) {
        scaling.storage.write(file, &scaling.stored(&*piece?, None)?)?;
    }
    Ok(())
}
