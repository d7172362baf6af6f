//! Between an array's chunks and a scratch file that has its samples in C order.

use super::node::{Node, damaged};
use crate::io::Cause;
use crate::io::file::PartialFolder;
use crate::io::limits::{MAX_PIXELS, count};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;
use zarrs::array::codec::{ShardingCodecOptions, SubchunkWriteOrder};
use zarrs::array::{
    Array, ArrayBytes, ArrayMetadata, ArraySubset, CodecOptions, CodecSpecificOptions,
};
use zarrs::filesystem::FilesystemStore;
use zarrs::storage::store::MemoryStore;
use zarrs::storage::{ListableStorageTraits, ReadableStorageTraits, ReadableWritableStorageTraits};

/// Neighbouring chunks are coded together up to this size, so that the scratch file sees long runs.
const REGION_BYTES: usize = 32 << 20;
/// In one array, counting those within shards.
const MAX_CHUNKS: usize = 1 << 26;

pub struct Chunks<'a> {
    node: &'a Node,
    /// Each task gives it the store that it needs.
    array: Array<()>,
    shape: Vec<usize>,
    /// Of what one file holds: a chunk, or a shard of chunks.
    unit: Vec<usize>,
    sample_bytes: usize,
}

impl<'a> Chunks<'a> {
    /// Checks the limits, and that the codecs are known.
    pub fn of(node: &'a Node) -> Result<Self, Cause> {
        let (shape, fields, sample_bytes) = (node.shape()?, &node.fields, node.storage()?.bytes);
        let sides = |sides: &Value| {
            let sides = Vec::<usize>::deserialize(sides).ok();
            sides.filter(|sides| sides.len() == shape.len() && !sides.contains(&0))
        };
        let unit = sides(
            fields.pointer("/chunk_grid/configuration/chunk_shape").unwrap_or(&fields["chunks"]),
        );
        let unit = unit.ok_or("its chunks form no regular grid")?;
        if count(&unit) > MAX_PIXELS {
            return Err(format!("its chunks are over the limit of {MAX_PIXELS} samples").into());
        }
        let mut codecs = fields["codecs"].as_array().into_iter().flatten();
        let inner = codecs.find_map(|codec| sides(&codec["configuration"]["chunk_shape"]));
        let per_unit = inner.map_or(1, |inner| count(&grid(&unit, &inner)));
        if count(&grid(&shape, &unit)).saturating_mul(per_unit) > MAX_CHUNKS {
            return Err(format!("it is over the limit of {MAX_CHUNKS} chunks").into());
        }
        let metadata: ArrayMetadata = serde_json::from_str(&fields.to_string()).map_err(|_| {
            damaged(format!("the metadata of the array /{} are not valid", node.path.display()))
        })?;
        let array = Array::new_with_metadata(Arc::new(()), "/", metadata)
            .map_err(|error| format!("its array cannot be decoded: {error}"))?;
        // By default the chunks of a shard are stored as their threads finish.
        let in_order =
            ShardingCodecOptions::default().with_subchunk_write_order(SubchunkWriteOrder::C);
        let array = array
            .with_codec_specific_options(&CodecSpecificOptions::default().with_option(in_order));
        Ok(Self { node, array, shape, unit, sample_bytes })
    }

    /// Boxes of whole units that cover the array.
    fn regions(&self) -> impl Iterator<Item = ArraySubset> {
        let mut sides = self.unit.clone();
        for axis in (0..sides.len()).rev() {
            let room = (REGION_BYTES / self.sample_bytes / count(&sides)).max(1);
            sides[axis] *= room.min(self.shape[axis].div_ceil(sides[axis]));
        }
        let counts = grid(&self.shape, &sides);
        (0..count(&counts)).map(move |index| {
            let range = |axis: usize| {
                let start = index / count(&counts[axis + 1..]) % counts[axis] * sides[axis];
                start as u64..(start + sides[axis]).min(self.shape[axis]) as u64
            };
            ArraySubset::new_with_ranges(&(0..counts.len()).map(range).collect::<Vec<_>>())
        })
    }

    /// The offset in the scratch file and the length of each run of a region, in bytes.
    fn runs(
        &self,
        region: &ArraySubset,
    ) -> Result<impl Iterator<Item = (u64, usize)> + use<>, Cause> {
        let (runs, bytes) =
            (region.contiguous_linearised_indices(self.array.shape())?, self.sample_bytes);
        Ok(runs
            .into_iter()
            .map(move |(start, length)| (start * bytes as u64, length as usize * bytes)))
    }

    /// Chunks that are absent hold the fill value.
    pub fn unpack(&self, root: &Path, scratch: &mut File) -> Result<(), Cause> {
        let array =
            self.array.with_storage(Arc::new(FilesystemStore::new(root.join(&self.node.path))?));
        for region in self.regions() {
            let bytes: ArrayBytes = array
                .retrieve_array_subset(&region)
                .map_err(|error| format!("a chunk cannot be decoded: {error}"))?;
            let mut rest = &bytes.into_fixed()?[..];
            for (offset, length) in self.runs(&region)? {
                scratch.seek(SeekFrom::Start(offset))?;
                scratch.write_all(rest.split_off(..length).ok_or("a chunk is too short")?)?;
            }
        }
        Ok(scratch.rewind()?)
    }

    pub fn pack(&self, scratch: &mut File, folder: &PartialFolder) -> Result<(), Cause> {
        // Without a fill value, readers may make up the samples of an absent chunk.
        let options = CodecOptions::default()
            .with_store_empty_chunks(self.node.fields["fill_value"].is_null());
        for region in self.regions() {
            let mut bytes = vec![0; region.num_elements_usize() * self.sample_bytes];
            let mut rest = &mut bytes[..];
            for (offset, length) in self.runs(&region)? {
                scratch.seek(SeekFrom::Start(offset))?;
                scratch
                    .read_exact(rest.split_off_mut(..length).expect("the runs fill the region"))?;
            }
            // The folder makes the files itself, with the permissions that they may have.
            let store = Arc::new(MemoryStore::new());
            let array = self.array.with_storage::<dyn ReadableWritableStorageTraits>(store.clone());
            array.store_array_subset_opt(&region, ArrayBytes::from(bytes), &options)?;
            store.list()?.par_iter().try_for_each(|key| -> Result<(), Cause> {
                let chunk = store.get(key)?.unwrap_or_default();
                Ok(folder.add(self.node.path.join(key.as_str()), &chunk[..])?)
            })?;
        }
        Ok(())
    }
}

/// How many boxes with these sides cover each axis.
fn grid(shape: &[usize], sides: &[usize]) -> Vec<usize> {
    shape.iter().zip(sides).map(|(length, &side)| length.div_ceil(side)).collect()
}
