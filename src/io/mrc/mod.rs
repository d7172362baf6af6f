//! MRC and CCP4 maps, stacks and tilt series. The `mrc` crate codes the header.

mod header;
mod statistics;

pub(super) use header::{has_axis_order, has_mark};

use super::AxisKind::{C, Q, S, T, Z};
use super::file::{self, Input};
use super::metadata::Native;
use super::raw::{self, Storage};
use super::{Axes, Cause, Metadata, Saving, Shelf, Shelved, Stack, Stored, limits};
use crate::{SampleType, Samples};
use header::Header;
use statistics::Statistics;
use std::borrow::Cow;
use std::io::{Read, Seek, Write};

/// A file without its samples.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Structure {
    header: Header,
    extended_header: Vec<u8>,
    storage: Storage,
    pub axes: Axes,
}

pub(super) fn history(mut file: Input) -> Result<Vec<String>, Cause> {
    Ok(Header::read(&mut file)?.history())
}

pub(super) fn decode(mut file: Input, shelf: &Shelf) -> Result<Stack<Shelved>, Cause> {
    let header = Header::read(&mut file)?;
    let (storage, axes) = (header.storage()?, header.axes()?);
    limits::check_array(&axes)?;
    let bytes = limits::count(&axes.shape()) * storage.bytes + header.data_offset();
    if bytes as u64 > file::length(&file)? {
        return Err("the MRC file is truncated: it is shorter than its header says".into());
    }
    let mut extended_header = vec![0; header.data_offset() - header::BYTES];
    file.read_exact(&mut extended_header)?;
    let mut stack = Stack::of_array(axes.clone(), shelf, |count| storage.read(&mut file, count))?;
    stack.metadata.history = header.history();
    stack.metadata.native =
        Native::Mrc(Structure { header, extended_header, storage, axes }.into());
    Ok(stack)
}

pub(super) fn encode(
    file: &mut (impl Write + Seek),
    planes: &[&dyn Stored],
    metadata: &Metadata,
    saving: &Saving,
) -> Result<(), Cause> {
    let (axes, sample_type) = (metadata.axes_of(planes), planes[0].sample_type());
    let own = match &metadata.native {
        Native::Mrc(own) if own.axes.shape() == axes.shape() => Some(own),
        _ => None,
    };
    let mut header = own.map_or_else(|| Header::new(&axes), |own| Ok(own.header.clone()))?;
    if metadata.is_voxel_stated {
        header.set_voxel(axes.voxel());
    }
    saving.history_lines(metadata, own.is_some()).iter().for_each(|line| header.add_history(line));
    let storage = match own {
        Some(own) if own.storage.kept_for(sample_type, saving.depth) == own.storage => own.storage,
        // The standard's bytes are signed.
        _ if sample_type == SampleType::U8 => Storage::of(SampleType::U16, header.is_big_endian()),
        _ => Storage::of(sample_type, header.is_big_endian()),
    };
    header.set_storage(storage)?;

    // The header is written again once the statistics are known.
    file.write_all(&header.to_bytes())?;
    file.write_all(own.map_or(&[], |own| &own.extended_header))?;
    let mut statistics = Statistics::default();
    for piece in axes.pieces(planes, own.is_none().then_some([Q, T, C, S, Z])) {
        let mut piece = piece?;
        if let (Samples::U8(values), 2) = (&*piece, storage.bytes) {
            piece = Cow::Owned(Samples::U16(values.iter().map(|&value| value.into()).collect()));
        }
        for run in raw::bytes(&piece).chunks(raw::RUN_BYTES) {
            let stored = storage.narrow(run);
            statistics.add(&storage.read(&stored[..], stored.len() / storage.bytes)?);
            file.write_all(&stored)?;
        }
    }
    header.set_statistics(&statistics);
    file.rewind()?;
    Ok(file.write_all(&header.to_bytes())?)
}
