//! PNG samples, and the chunks that travel with them.

use super::{Cause, MAX_PIXELS, Metadata};
use crate::{Image, Layout, Samples, Shape};
use png::chunk::{ChunkType, is_critical, safe_to_copy};
use png::{BitDepth, ColorType, DecodingError};
use std::borrow::Cow;
use std::io::{Cursor, ErrorKind, Write};

const SIGNATURE_BYTES: usize = 8;
const CHECKSUM_BYTES: usize = 4;

/// Chunks that PNG marks as depending on the pixels, but that denoising leaves true.
const STILL_TRUE: [&[u8; 4]; 12] = [
    b"gAMA", b"cHRM", b"sRGB", b"iCCP", b"cICP", b"mDCV", b"cLLI", b"sPLT", b"tIME", b"sCAL",
    b"pCAL", b"sTER",
];
/// Chunks that stay true only as long as colour type and bit depth do.
const TIED_TO_ENCODING: [&[u8; 4]; 2] = [b"bKGD", b"sBIT"];

const COLOUR_TYPES: [(ColorType, Layout); 4] = [
    (ColorType::Grayscale, Layout::Grey),
    (ColorType::GrayscaleAlpha, Layout::GreyAlpha),
    (ColorType::Rgb, Layout::Rgb),
    (ColorType::Rgba, Layout::Rgba),
];

/// An ancillary chunk, byte for byte.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Chunk {
    name: ChunkType,
    data: Vec<u8>,
}

impl Chunk {
    pub fn exif(&self) -> Option<&[u8]> {
        (self.name == png::chunk::eXIf).then_some(&self.data)
    }
}

pub(super) fn decode(bytes: &[u8]) -> Result<(Image, Metadata), Cause> {
    // The limit would count the chunks too, and they are no larger than the file.
    let limits = png::Limits { bytes: usize::MAX };
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(bytes), limits);
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);

    let header = decoder.read_header_info().map_err(describe)?;
    let stored_encoding = (header.color_type, header.bit_depth);
    let (width, height) = (header.width as usize, header.height as usize);
    if width.saturating_mul(height) > MAX_PIXELS {
        return Err(
            format!("its {width}×{height} pixels are over the limit of {MAX_PIXELS}").into()
        );
    }
    let mut reader = decoder.read_info().map_err(describe)?;
    if reader.info().animation_control.is_some_and(|animation| animation.num_frames > 1) {
        return Err("it is an animated PNG, and all frames but one would be lost".into());
    }

    let encoding @ (colour_type, depth) = reader.output_color_type();
    let layout =
        COLOUR_TYPES.iter().find(|pair| pair.0 == colour_type).ok_or("it has no palette")?.1;
    let count = width * height * layout.channels();
    let samples = if depth == BitDepth::Sixteen {
        let mut values = vec![0_u16; count];
        reader.next_frame(bytemuck::cast_slice_mut(&mut values)).map_err(describe)?;
        values.iter_mut().for_each(|value| *value = u16::from_be(*value));
        Samples::U16(values)
    } else {
        let mut values = vec![0; count];
        reader.next_frame(&mut values).map_err(describe)?;
        Samples::U8(values)
    };

    let is_kept = |name: ChunkType| {
        let is_tied = TIED_TO_ENCODING.contains(&&name.0) && encoding == stored_encoding;
        !is_critical(name) && (safe_to_copy(name) || STILL_TRUE.contains(&&name.0) || is_tied)
    };
    let kept = chunks(bytes).filter(|&(name, _)| is_kept(name));
    let png_chunks = kept.map(|(name, data)| Chunk { name, data: data.to_vec() }).collect();
    Ok((Image::new(Shape::new(width, height, layout), samples)?, Metadata { png_chunks }))
}

fn describe(error: DecodingError) -> String {
    match error {
        DecodingError::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => {
            "the PNG file is truncated".into()
        }
        other => format!("the PNG file is damaged: {other}"),
    }
}

/// The decoder parses only the chunks that it knows, and the encoder writes fewer still.
fn chunks(file: &[u8]) -> impl Iterator<Item = (ChunkType, &[u8])> {
    let mut rest = &file[SIGNATURE_BYTES..];
    let next = move || {
        let (length, after_length) = rest.split_first_chunk()?;
        let (name, after_name) = after_length.split_first_chunk()?;
        let (data, after_data) =
            after_name.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        rest = after_data.get(CHECKSUM_BYTES..)?;
        Some((ChunkType(*name), data))
    };
    std::iter::from_fn(next).take_while(|&(name, _)| name != png::chunk::IEND)
}

pub(super) fn encode(file: impl Write, image: &Image, metadata: &Metadata) -> Result<(), Cause> {
    let (depth, bytes): (_, Cow<[u8]>) = match image.samples() {
        Samples::U8(values) => (BitDepth::Eight, values.into()),
        Samples::U16(values) => {
            (BitDepth::Sixteen, values.iter().flat_map(|v| v.to_be_bytes()).collect())
        }
        _ => return Err(format!("PNG cannot hold {} samples", image.sample_type()).into()),
    };
    let shape = image.shape();
    let colour_type = COLOUR_TYPES.iter().find(|pair| pair.1 == shape.layout);
    let mut encoder = png::Encoder::new(file, shape.width.try_into()?, shape.height.try_into()?);
    encoder.set_color(colour_type.ok_or("PNG cannot hold these channels")?.0);
    encoder.set_depth(depth);
    // The next level up would take longer than the denoising.
    encoder.set_compression(png::Compression::Fast);

    let mut writer = encoder.write_header()?;
    for chunk in &metadata.png_chunks {
        writer.write_chunk(chunk.name, &chunk.data)?;
    }
    writer.write_image_data(&bytes)?;
    Ok(writer.finish()?)
}
