//! PNG samples, and the chunks that travel with them.

use super::file::{self, Input};
use super::limits::{DEFLATE_RATIO, Tally};
use super::metadata::Native;
use super::raw::{self, Storage};
use super::{Cause, Metadata, Saving, Shelved, Stack, history};
use crate::{Image, Layout, SampleType, Shape};
use png::chunk::{ChunkType, is_critical, safe_to_copy};
use png::{BitDepth, ColorType, DecodingError, Info, PixelDimensions, Unit};
use std::borrow::Cow;
use std::io::{BufRead, ErrorKind, Read, Seek, Write};

const SIGNATURE_BYTES: u64 = 8;
const CHECKSUM_BYTES: i64 = 4;
/// For a row and the ICC profile, besides the file's own length.
const MAX_BUFFER_BYTES: usize = 1 << 26;
const XMP_KEYWORD: &str = "XML:com.adobe.xmp";
const DESCRIPTION_KEYWORD: &str = "Description";
/// The start of a text chunk with a line of history.
const HISTORY: &[u8] = b"History\0";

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

/// A file's ancillary chunks, byte for byte, and the encoding that they go with.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Chunks {
    encoding: (ColorType, BitDepth),
    list: Vec<(ChunkType, Vec<u8>)>,
}

pub(super) fn decode(mut file: Input) -> Result<Stack<Shelved>, Cause> {
    let length = file::length(&file)?;
    let limits = png::Limits { bytes: MAX_BUFFER_BYTES.saturating_add(length.try_into()?) };
    let mut decoder = png::Decoder::new_with_limits(&mut file, limits);
    decoder.set_transformations(png::Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);

    let header = decoder.read_header_info().map_err(describe)?;
    let stored_encoding = (header.color_type, header.bit_depth);
    let (width, height) = (header.width as usize, header.height as usize);
    Tally::default().add([width, height], 1)?;
    if (width * height * header.bits_per_pixel() / 8) as u64 / DEFLATE_RATIO > length {
        let claim = format!("its {length} bytes cannot hold {width}×{height} pixels");
        return Err(format!("the PNG file is truncated or damaged: {claim}").into());
    }
    let mut reader = decoder.read_info().map_err(describe)?;
    if reader.info().animation_control.is_some_and(|animation| animation.num_frames > 1) {
        return Err("it is an animated PNG, and all frames but one would be lost".into());
    }

    let (colour_type, depth) = reader.output_color_type();
    let layout =
        COLOUR_TYPES.iter().find(|pair| pair.0 == colour_type).ok_or("it has no palette")?.1;
    let sample_type = if depth == BitDepth::Sixteen { SampleType::U16 } else { SampleType::U8 };
    let mut samples = raw::zeros(sample_type, width * height * layout.channels())?;
    reader.next_frame(raw::bytes_mut(&mut samples)).map_err(describe)?;
    raw::reorder(raw::bytes_mut(&mut samples), sample_type.bytes(), true);
    let image = Image::new(Shape::new(width, height, layout), samples)?;

    let colour_and_size = colour_and_size(reader.info());
    let chunks = Chunks { encoding: stored_encoding, list: read_chunks(file)? };
    let exif = chunks.named(png::chunk::eXIf).next().map(<[u8]>::to_vec);
    let metadata = Metadata {
        exif,
        xmp: chunks.text(XMP_KEYWORD).map(String::into_bytes),
        description: chunks.text(DESCRIPTION_KEYWORD),
        history: history_in(&chunks.list),
        native: Native::Png(chunks),
        ..colour_and_size
    };
    Ok(Stack::of_picture(image, metadata))
}

pub(super) fn history(file: Input) -> Result<Vec<String>, Cause> {
    Ok(history_in(&read_chunks(file)?))
}

fn history_in(chunks: &[(ChunkType, Vec<u8>)]) -> Vec<String> {
    let texts = chunks.iter().filter(|chunk| chunk.0 == png::chunk::tEXt);
    history::ours(texts.filter_map(|chunk| chunk.1.strip_prefix(HISTORY)))
}

fn colour_and_size(info: &Info) -> Metadata {
    const LINEAR_TRANSFER_CODE: u8 = 8;
    // Exponents that are nearer to sRGB's 0.45 than to 1.
    let is_curved = info.gama_chunk.is_some_and(|gamma| gamma.into_value() < 0.7);
    let size = info.pixel_dims.filter(|size| size.unit == Unit::Meter);
    Metadata {
        icc: info.icc_profile.as_deref().map(<[u8]>::to_vec),
        pixels_per_metre: size.map(|size| [size.xppu, size.yppu].map(f64::from)),
        has_tone_curve: match info.coding_independent_code_points {
            Some(codes) => codes.transfer_function != LINEAR_TRANSFER_CODE,
            None => info.srgb.is_some() || is_curved,
        },
        ..Metadata::default()
    }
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
fn read_chunks(mut file: Input) -> Result<Vec<(ChunkType, Vec<u8>)>, Cause> {
    file.seek(std::io::SeekFrom::Start(SIGNATURE_BYTES))?;
    let mut chunks = Vec::new();
    let mut head = [[0; 4]; 2];
    while file.read_exact(head.as_flattened_mut()).is_ok() && &head[1] != b"IEND" {
        let (length, name) = (u32::from_be_bytes(head[0]), ChunkType(head[1]));
        let is_known = STILL_TRUE.contains(&&name.0) || TIED_TO_ENCODING.contains(&&name.0);
        let mut data = Vec::new();
        if !is_critical(name) && (safe_to_copy(name) || is_known) {
            if file.by_ref().take(length.into()).read_to_end(&mut data)? < length as usize {
                return Err("the PNG file is truncated".into());
            }
            chunks.push((name, data));
        } else {
            file.seek_relative(length.into())?;
        }
        file.seek_relative(CHECKSUM_BYTES)?;
    }
    Ok(chunks)
}

impl Chunks {
    fn named(&self, name: ChunkType) -> impl Iterator<Item = &[u8]> {
        self.list.iter().filter(move |chunk| chunk.0 == name).map(|chunk| &chunk.1[..])
    }

    /// The chunks that say how to show the colours, if no ICC profile or sRGB says it as well.
    pub(super) fn colour_encoding(&self) -> Option<&'static str> {
        let has = |name: &[u8; 4]| self.named(ChunkType(*name)).next().is_some();
        let has_curves = (has(b"gAMA") || has(b"cHRM")) && !has(b"iCCP") && !has(b"sRGB");
        let curves = has_curves.then_some("gamma or chromaticities");
        if has(b"cICP") { Some("colour space and HDR encoding (cICP)") } else { curves }
    }

    /// The text under `keyword`, if it is not compressed.
    fn text(&self, keyword: &str) -> Option<String> {
        let under = |name| {
            self.named(name)
                .find_map(|data| data.strip_prefix(keyword.as_bytes())?.strip_prefix(b"\0"))
        };
        let latin =
            under(png::chunk::tEXt).map(|text| text.iter().map(|&b| char::from(b)).collect());
        latin.or_else(|| {
            let mut rest = under(png::chunk::iTXt)?.strip_prefix(b"\0\0")?;
            // Past the language and the translated keyword.
            rest.skip_until(0).and_then(|_| rest.skip_until(0)).ok()?;
            String::from_utf8(rest.to_vec()).ok()
        })
    }
}

pub(super) fn encode(
    file: impl Write,
    image: &Image,
    metadata: &Metadata,
    saving: &Saving,
) -> Result<(), Cause> {
    let shape = image.shape();
    let colour_type = COLOUR_TYPES.iter().find(|pair| pair.1 == shape.layout);
    let mut info = Info::with_size(shape.width.try_into()?, shape.height.try_into()?);
    info.color_type = colour_type.ok_or("PNG cannot hold these channels")?.0;
    info.bit_depth =
        if image.sample_type().bytes() == 2 { BitDepth::Sixteen } else { BitDepth::Eight };
    let encoding = (info.color_type, info.bit_depth);

    let chunks = if let Native::Png(chunks) = &metadata.native { Some(chunks) } else { None };
    if chunks.is_none() {
        add_foreign(&mut info, metadata);
    }
    let has_new_size = chunks.is_none() || metadata.is_voxel_stated;
    info.pixel_dims = metadata.pixels_per_metre.filter(|_| has_new_size).and_then(to_dimensions);
    let mut encoder = png::Encoder::with_info(file, info)?;
    // The next level up would take longer than the denoising.
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    for Chunks { encoding: stored_encoding, list } in chunks.iter() {
        for (name, data) in list {
            let is_true = encoding == *stored_encoding || !TIED_TO_ENCODING.contains(&&name.0);
            if is_true && !(has_new_size && *name == png::chunk::pHYs) {
                writer.write_chunk(*name, data)?;
            }
        }
    }
    for line in saving.history_lines(metadata, chunks.is_some()) {
        writer.write_chunk(png::chunk::tEXt, &[HISTORY, line.as_bytes()].concat())?;
    }
    let bytes = match image.sample_type() {
        SampleType::U8 => Cow::Borrowed(image.bytes()),
        wider => Cow::Owned(Storage::of(wider, true).narrow(image.bytes())),
    };
    writer.write_image_data(&bytes)?;
    Ok(writer.finish()?)
}

fn to_dimensions(pixels_per_metre: [f64; 2]) -> Option<PixelDimensions> {
    let [xppu, yppu] = pixels_per_metre.map(|pixels| pixels.round() as u32);
    let is_held = [xppu, yppu].iter().all(|pixels| (1..1 << 31).contains(pixels));
    is_held.then_some(PixelDimensions { xppu, yppu, unit: Unit::Meter })
}

/// Adds the metadata of another format.
fn add_foreign<'a>(info: &mut Info<'a>, metadata: &'a Metadata) {
    info.icc_profile = metadata.icc.as_deref().map(Cow::Borrowed);
    info.exif_metadata = metadata.exif.as_deref().map(Cow::Borrowed);
    let xmp = metadata.xmp.as_deref().map(String::from_utf8_lossy);
    let texts =
        [(XMP_KEYWORD, xmp.as_deref()), (DESCRIPTION_KEYWORD, metadata.description.as_deref())];
    let chunk = |(keyword, text): (&str, Option<&str>)| {
        Some(png::text_metadata::ITXtChunk::new(keyword, text?))
    };
    info.utf8_text = texts.into_iter().filter_map(chunk).collect();
}
