//! Writing planes into the pages that they came from, or into new ones.

use super::directory::Directory;
use super::page::Page;
use super::tag::{self, alpha, compression, photometric};
use super::{Structure, exif, ome};
use crate::Image;
use crate::io::interleave::Block;
use crate::io::metadata::Native;
use crate::io::raw::{self, Number, Storage};
use crate::io::{Cause, Metadata, Saving};
use flate2::{Compression, read::ZlibEncoder};
use rayon::prelude::*;
use std::borrow::Cow;
use std::io::{Read, Seek, Write};
use tiff::tags::Type;

/// Files that may grow past this are written as BigTIFF.
const MAX_CLASSIC_BYTES: usize = 4_000_000_000;
/// More than a page's own tags take, without the values that it carries over.
const PAGE_TAG_BYTES: usize = 1024;
/// So many strips are compressed at once.
const STRIPS_PER_BATCH: usize = 64;

/// The samples of all pages come first and without gaps, because ImageJ reads a stack so.
pub fn encode(
    file: &mut (impl Write + Seek),
    planes: &[&Image],
    metadata: &Metadata,
    saving: &Saving,
    name: &str,
) -> Result<(), Cause> {
    let structure = match &metadata.native {
        Native::Tiff(structure) if structure.takes(planes) => Cow::Borrowed(structure),
        _ => Cow::Owned(Structure::for_planes(planes, metadata)),
    };
    let is_big_tiff = structure.is_big_tiff || structure.bytes(planes) > MAX_CLASSIC_BYTES;
    let first = &structure.pages[0].tags;
    file.write_all(&first.file_header(0, is_big_tiff))?;

    let (mut directories, mut rest) = (Vec::new(), planes);
    let mut position = file.stream_position()?;
    for page in &structure.pages {
        let images;
        (images, rest) = rest.split_at(page.block.layouts.len());
        let sample_type = images[0].sample_type();
        let storage = page.storage.kept_for(sample_type, saving.depth);
        let mut tags = page.tags_for(storage);
        let new_type = (storage != page.storage).then_some(sample_type);
        let xml = tags.text(tag::DESCRIPTION).and_then(|text| ome::updated(&text, name, new_type));
        xml.inspect(|xml| tags.set_text(tag::DESCRIPTION, xml));

        let (rows, lengths) = page.write_strips(file, images, storage)?;
        let advance = |length: &u64| {
            position += length;
            position - length
        };
        let offsets: Vec<_> = lengths.iter().map(advance).collect();
        let kind = if is_big_tiff { Type::LONG8 } else { Type::LONG };
        tags.set(tag::ROWS_PER_STRIP, Type::LONG, &[rows as u64]);
        tags.set(tag::STRIP_OFFSETS, kind, &offsets);
        tags.set(tag::STRIP_BYTES, kind, &lengths);
        directories.push(tags);
    }

    file.write_all(&[0][..position as usize % 2])?;
    let start = position.next_multiple_of(2);
    position = start;
    for (index, tags) in directories.iter().enumerate() {
        let bytes = tags.to_bytes(position, is_big_tiff, index + 1 < directories.len())?;
        file.write_all(&bytes)?;
        position += bytes.len() as u64;
    }
    file.rewind()?;
    Ok(file.write_all(&first.file_header(start, is_big_tiff))?)
}

impl Structure {
    fn takes(&self, mut planes: &[&Image]) -> bool {
        let takes = |Page { block, .. }: &Page| {
            planes.split_off(..block.layouts.len()).is_some_and(|images| block.takes(images))
        };
        self.pages.iter().all(takes) && planes.is_empty()
    }

    /// About the file's size without compression.
    fn bytes(&self, planes: &[&Image]) -> usize {
        let fields = self.pages.iter().flat_map(|page| page.tags.fields.values());
        let values: usize = fields.map(|field| field.bytes.len()).sum();
        values + planes.iter().map(|plane| plane.bytes().len() + PAGE_TAG_BYTES).sum::<usize>()
    }

    /// One page for each plane, with the metadata of another format or of other pages.
    fn for_planes(planes: &[&Image], metadata: &Metadata) -> Self {
        let mut first = metadata.exif.as_deref().and_then(exif::to_tags).unwrap_or_default();
        let mut common = Directory { is_big_endian: first.is_big_endian, ..Directory::default() };
        metadata.pixels_per_metre.inspect(|&resolution| common.set_pixels_per_metre(resolution));
        metadata.icc.as_ref().inspect(|icc| common.set_bytes(tag::ICC, Type::UNDEFINED, icc));
        first.fields.extend(common.fields.clone());
        metadata.xmp.as_ref().inspect(|xmp| first.set_bytes(tag::XMP, Type::BYTE, xmp));
        let is_array = planes.len() > 1 && planes.iter().all(|p| p.shape() == planes[0].shape());
        let shape = is_array.then(|| format!("{{\"shape\": {:?}}}", metadata.array_shape(planes)));
        metadata
            .description
            .clone()
            .or(shape)
            .inspect(|text| first.set_text(tag::DESCRIPTION, text));

        let page = |(index, plane): (usize, &&Image)| {
            let mut tags = if index == 0 { first.clone() } else { common.clone() };
            let layout = plane.shape().layout;
            let meaning = match layout.colours() {
                3 => photometric::RGB,
                _ if metadata.is_inverted => photometric::WHITE_IS_ZERO,
                _ => photometric::BLACK_IS_ZERO,
            };
            tags.set(tag::PHOTOMETRIC, Type::SHORT, &[meaning]);
            if layout.has_alpha() {
                let kind =
                    if metadata.is_premultiplied { alpha::PREMULTIPLIED } else { alpha::STRAIGHT };
                tags.set(tag::EXTRA_SAMPLES, Type::SHORT, &[kind]);
            }
            let storage = Storage::of(plane.sample_type(), tags.is_big_endian);
            Page { tags, block: Block::of(plane, false), storage }
        };
        Self { is_big_tiff: false, pages: planes.iter().enumerate().map(page).collect() }
    }
}

impl Page {
    /// All but the strips.
    fn tags_for(&self, storage: Storage) -> Directory {
        let (bits, channels) = (8 * storage.bytes as u64, self.block.channels());
        let is_now_rgb = self.expands_palette() || self.is(photometric::YCBCR);
        let is_same = storage == self.storage && self.tags.number(tag::BITS) == Some(bits);
        let mut tags = self.tags.clone();
        tags.retain(|tag| !tag::is_stale(tag));
        if is_now_rgb || !is_same {
            tags.retain(|tag| !tag::TIED_TO_ENCODING.contains(&tag));
        }
        if is_now_rgb {
            tags.set(tag::PHOTOMETRIC, Type::SHORT, &[photometric::RGB]);
        } else if self.is(photometric::PALETTE) && !is_same {
            tags.set(tag::PHOTOMETRIC, Type::SHORT, &[photometric::BLACK_IS_ZERO]);
        }
        if self.expands_palette()
            && tags.text(tag::DESCRIPTION).is_some_and(|t| t.starts_with("{\"shape\""))
        {
            tags.fields.remove(&tag::DESCRIPTION);
        }
        let format = match storage.number {
            Number::Unsigned => 1,
            Number::Signed => 2,
            Number::Float => 3,
        };
        let method = if self.is_compressed() { compression::DEFLATE } else { compression::NONE };
        tags.set(tag::WIDTH, Type::LONG, &[self.block.size[0] as u64]);
        tags.set(tag::HEIGHT, Type::LONG, &[self.block.size[1] as u64]);
        tags.set(tag::BITS, Type::SHORT, &vec![bits; channels]);
        tags.set(tag::COMPRESSION, Type::SHORT, &[method]);
        tags.set(tag::SAMPLES, Type::SHORT, &[channels as u64]);
        tags.set(tag::PLANAR, Type::SHORT, &[1 + u64::from(self.block.is_planar)]);
        tags.set(tag::SAMPLE_FORMAT, Type::SHORT, &vec![format; channels]);
        tags
    }

    /// Returns the rows in a strip, and each strip's length.
    fn write_strips(
        &self,
        file: &mut impl Write,
        images: &[&Image],
        storage: Storage,
    ) -> Result<(usize, Vec<u64>), Cause> {
        let samples = self.block.join(images)?;
        let (bytes, height) = (raw::bytes(&samples), self.block.size[1]);
        let layer_bytes =
            bytes.len() / if self.block.is_planar { self.block.channels() } else { 1 };
        let row_bytes = layer_bytes / height;
        let rows = (raw::RUN_BYTES / row_bytes).clamp(1, height);
        let strips: Vec<_> =
            bytes.chunks(layer_bytes).flat_map(|layer| layer.chunks(rows * row_bytes)).collect();

        let is_compressed = self.is_compressed();
        let encode = |strip: &&[u8]| {
            let (stored, mut packed) = (storage.narrow(strip), Vec::new());
            if !is_compressed {
                return Ok(stored);
            }
            ZlibEncoder::new(&stored[..], Compression::new(2))
                .read_to_end(&mut packed)
                .map(|_| packed)
        };
        let mut lengths = Vec::new();
        for batch in strips.chunks(STRIPS_PER_BATCH) {
            for strip in batch.par_iter().map(encode).collect::<Result<Vec<_>, _>>()? {
                file.write_all(&strip)?;
                lengths.push(strip.len() as u64);
            }
        }
        Ok((rows, lengths))
    }
}
