//! Decoding the samples of one page after another.

use super::disguise::Disguised;
use super::page::Page;
use super::reader::TRUNCATED;
use super::tag::{self, compression, photometric};
use crate::io::{Cause, raw};
use crate::raster::with_samples;
use crate::{Image, SampleType, Samples};
use std::io::{ErrorKind, Read};
use tiff::TiffError;
use tiff::decoder::{Decoder, Limits};

/// Stands on the first page.
pub fn open(file: Disguised) -> Result<Decoder<Disguised>, Cause> {
    Ok(Decoder::new(file).map_err(describe)?.with_limits(Limits::unlimited()))
}

pub fn describe(error: TiffError) -> Cause {
    match error {
        TiffError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => TRUNCATED.into(),
        TiffError::UnsupportedError(kind) => format!("this TIFF is not supported: {kind}").into(),
        other => format!("the TIFF file is damaged: {other}").into(),
    }
}

/// The images of `page`, on which the decoder stands.
pub fn read(decoder: &mut Decoder<Disguised>, page: &Page) -> Result<Vec<Image>, Cause> {
    let mut samples = read_chunks(decoder, page)?;
    page.storage.widen(&mut samples);
    let bits = page.tags.number(tag::BITS).unwrap_or(1);
    if page.expands_palette() {
        samples = colours_of(&samples, &page.tags.numbers(tag::COLOUR_MAP))?;
    } else if bits < 8 {
        let step = 255 / ((1 << bits) - 1);
        raw::bytes_mut(&mut samples).iter_mut().for_each(|sample| *sample *= step);
    }
    let mut images = page.block.split(samples)?;
    if page.is(photometric::YCBCR) {
        to_rgb(&mut images[0])?;
    }
    Ok(images)
}

/// Goes chunk by chunk, since the decoder's own loop misplaces the last tiles of planar pages and
/// reads the file's header in place of an absent tile.
fn read_chunks(decoder: &mut Decoder<Disguised>, page: &Page) -> Result<Samples, Cause> {
    let Page { tags, block, storage } = page;
    let ([width, height], bits) = (block.size, tags.number(tag::BITS).unwrap_or(1) as usize);
    let channels = if page.expands_palette() { 1 } else { block.channels() };
    let (layers, side_by_side) = if block.is_planar { (channels, 1) } else { (1, channels) };
    let pixel_bytes = side_by_side * storage.bytes;
    let mut samples = raw::zeros(storage.sample_type()?, block.pixels() * channels)?;

    let (chunk_width, chunk_height) = decoder.chunk_dimensions();
    let [chunk_width, chunk_height] = [chunk_width, chunk_height].map(|side| side as usize);
    let (across, down) = (width.div_ceil(chunk_width), height.div_ceil(chunk_height));
    let lengths = [tag::STRIP_BYTES, tag::TILE_BYTES].map(|tag| tags.numbers(tag)).concat();
    if lengths.len() != layers * across * down
        || decoder.dimensions()? != ((across * chunk_width) as u32, height as u32)
    {
        return Err("the TIFF file is damaged: its tags contradict each other".into());
    }
    check_lzw(decoder, page)?;
    let is_sparse =
        |index: usize| lengths[index] == 0 && (lengths.len() > 1 || page.is_compressed());
    for index in (0..lengths.len()).filter(|&index| !is_sparse(index)) {
        let (left, top) = (index % across * chunk_width, index / across % down * chunk_height);
        let first = (index / (across * down) * height + top) * width + left;
        let target = &mut raw::bytes_mut(&mut samples)[first * pixel_bytes..];
        let (columns, rows) = decoder.chunk_data_dimensions(index as u32);
        let (columns, rows) = (columns as usize, rows as usize);
        if bits >= 8 && columns == width && top + rows <= height {
            let target = &mut target[..rows * width * pixel_bytes];
            decoder.read_chunk_bytes(index as u32, target).map_err(describe)?;
            continue;
        }
        let row_bytes = (columns * side_by_side * bits).div_ceil(8);
        let mut chunk = raw::zeros(SampleType::U8, rows.saturating_mul(row_bytes))?;
        decoder.read_chunk_bytes(index as u32, raw::bytes_mut(&mut chunk)).map_err(describe)?;
        let rows = raw::bytes(&chunk).chunks(row_bytes).take(height - top);
        for (row, target) in rows.zip(target.chunks_mut(width * pixel_bytes)) {
            unpack(row, bits, &mut target[..columns.min(width - left) * pixel_bytes]);
        }
    }
    Ok(samples)
}

/// Gives each sample of fewer than 8 bits a byte.
fn unpack(row: &[u8], bits: usize, target: &mut [u8]) {
    if bits >= 8 {
        return target.copy_from_slice(&row[..target.len()]);
    }
    for (bit, sample) in (0..).step_by(bits).zip(target) {
        *sample = row[bit / 8] << (bit % 8) >> (8 - bits);
    }
}

/// The LZW of TIFF 5 has its bits the other way round, which shows in its first code.
fn check_lzw(decoder: &mut Decoder<Disguised>, Page { tags, .. }: &Page) -> Result<(), Cause> {
    let offset = tags.number(tag::STRIP_OFFSETS).or(tags.number(tag::TILE_OFFSETS));
    if let (Some(compression::LZW), Some(offset)) = (tags.number(tag::COMPRESSION), offset) {
        let mut start = [0; 2];
        decoder.goto_offset_u64(offset)?;
        if decoder.inner().read_exact(&mut start).is_ok() && start[0] == 0 && start[1] & 1 == 1 {
            return Err("TIFF with old-style LZW compression is not supported".into());
        }
    }
    Ok(())
}

/// `map` has all reds, then greens, then blues, in 16 bits. Colours that were made from 8 bits
/// become 8 bits again.
fn colours_of(indices: &Samples, map: &[u64]) -> Result<Samples, Cause> {
    let step = [257, 256].into_iter().find(|step| map.iter().all(|level| level % step == 0));
    let (sample_type, step) = step.map_or((SampleType::U16, 1), |step| (SampleType::U8, step));
    let count = map.len() / 3;
    with_samples!(indices, indices => {
        let indices = indices.iter().map(|&index| f64::from(index) as usize);
        if indices.clone().any(|index| index >= count) {
            return Err("the TIFF file is damaged: its palette is too short".into());
        }
        let colour = |index: usize| [0, 1, 2].map(|c| (map[c * count + index] / step) as f64);
        Ok(Samples::from_values(sample_type, indices.flat_map(colour)))
    })
}

/// With JPEG's coefficients and range, which are also TIFF's defaults.
fn to_rgb(image: &mut Image) -> Result<(), Cause> {
    if image.sample_type() != SampleType::U8 {
        return Err("TIFF with YCbCr of more than 8 bits is not supported".into());
    }
    let channels = image.shape().layout.channels();
    for pixel in image.bytes_mut().chunks_exact_mut(channels) {
        let [luma, blue, red] = [0, 1, 2].map(|channel| f32::from(pixel[channel]));
        let [blue, red] = [blue - 128.0, red - 128.0];
        let colour = [1.402 * red, -0.344_136 * blue - 0.714_136 * red, 1.772 * blue];
        pixel[..3].copy_from_slice(&colour.map(|chroma| (luma + chroma).round() as u8));
    }
    Ok(())
}
