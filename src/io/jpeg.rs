//! JPEG samples, and the segments that travel with them.

mod bands;

use super::file::Input;
use super::limits::Tally;
use super::metadata::{METRES_PER_INCH, Native};
use super::{Cause, Metadata, Saving, Shelved, Stack, history, raw, tiff, xmp};
use crate::{Image, Layout, SampleType, Shape};
use bstr::ByteSlice;
use std::io::{Read, Write};
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

/// The most that common decoders accept.
pub(super) const MAX_SIDE: usize = 65_500;
const MAX_SEGMENT_BYTES: usize = 65_533;
const START_OF_IMAGE: [u8; 2] = [0xff, 0xd8];
const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
const MAX_PADDING: usize = 256;
const START_OF_SCAN: u8 = 0xda;
const TRUNCATED: &str = "the JPEG file is truncated";

/// A marker, and the bytes with which its data start.
type Kind = (u8, &'static [u8]);

const JFIF: Kind = (0xe0, b"JFIF\0");
const EXIF: Kind = (0xe1, b"Exif\0\0");
const XMP: Kind = (0xe1, b"http://ns.adobe.com/xap/1.0/\0");
const ICC: Kind = (0xe2, b"ICC_PROFILE\0");
const COMMENT: Kind = (0xfe, b"");
/// Says how the colours are encoded.
const ADOBE: Kind = (0xee, b"Adobe");
/// Points to further images after the end of this one.
const MORE_PICTURES: Kind = (0xe2, b"MPF\0");
/// Announces a gain map among those images.
const GAIN_MAP: Kind = (0xe2, b"urn:iso:std:iso:ts:21496:-1\0");

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Segment {
    marker: u8,
    data: Vec<u8>,
}

impl Segment {
    /// `None` if `content` is too long.
    fn new((marker, start): Kind, content: &[u8]) -> Option<Self> {
        let data = [start, content].concat();
        (data.len() <= MAX_SEGMENT_BYTES).then_some(Self { marker, data })
    }

    fn content(&self, (marker, start): Kind) -> Option<&[u8]> {
        self.data.strip_prefix(start).filter(|_| self.marker == marker)
    }

    fn is_frame(&self) -> bool {
        matches!(self.marker, 0xc0..=0xc3 | 0xc5..=0xc7 | 0xc9..=0xcb | 0xcd..=0xcf)
    }

    fn is_metadata(&self) -> bool {
        matches!(self.marker, 0xe0..=0xef | 0xfe) && self.content(ADOBE).is_none()
    }
}

/// The segments before the first scan, and the rest of the file. Stray bytes between segments,
/// which some cameras write, are passed over.
fn split(file: &[u8]) -> Option<(Vec<Segment>, &[u8])> {
    let (mut segments, mut rest) = (Vec::new(), file.strip_prefix(&START_OF_IMAGE)?);
    loop {
        rest = &rest[rest.windows(2).position(|pair| matches!(pair, [0xff, 0xc0..=0xfe]))?..];
        let (&[_, marker, high, low], after) = rest.split_first_chunk()?;
        if marker == START_OF_SCAN {
            return Some((segments, rest));
        }
        let length = usize::from(u16::from_be_bytes([high, low])).saturating_sub(2);
        segments.push(Segment { marker, data: after.get(..length)?.to_vec() });
        rest = &after[length..];
    }
}

fn join<'a>(segments: impl IntoIterator<Item = &'a Segment>, scans: &[u8]) -> Vec<u8> {
    let mut file = START_OF_IMAGE.to_vec();
    for Segment { marker, data } in segments {
        file.extend([0xff, *marker].into_iter().chain((data.len() as u16 + 2).to_be_bytes()));
        file.extend(data);
    }
    file.extend(scans);
    file
}

pub(super) fn decode(mut file: Input) -> Result<Stack<Shelved>, Cause> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let (segments, scans) = split(&bytes).ok_or(TRUNCATED)?;
    let (mut kept, coding): (Vec<_>, Vec<_>) = segments.into_iter().partition(Segment::is_metadata);
    let has_more = kept.iter().any(|segment| segment.content(MORE_PICTURES).is_some());
    kept.retain(|segment| segment.content(MORE_PICTURES).or(segment.content(GAIN_MAP)).is_none());
    for segment in &mut kept {
        if let Some(packet) = segment.content(XMP).and_then(xmp::without_appended_data) {
            segment.data = [XMP.1, &packet].concat();
        }
    }
    let jfif = kept.iter().filter(|segment| segment.content(JFIF).is_some());
    let image = decode_samples(&join(jfif.chain(&coding), scans), &coding)?;

    let all = |kind| kept.iter().filter_map(move |segment| segment.content(kind));
    // Each part of a profile starts with its number and the count of parts.
    let mut parts: Vec<_> = all(ICC).filter_map(|part| part.split_first_chunk::<2>()).collect();
    parts.sort_by_key(|part| part.0);
    let exif = all(EXIF).next();
    let metadata = Metadata {
        icc: (!parts.is_empty()).then(|| parts.iter().flat_map(|part| part.1).copied().collect()),
        exif: exif.map(<[u8]>::to_vec),
        xmp: all(XMP).next().map(<[u8]>::to_vec),
        history: history::ours(all(COMMENT)),
        description: all(COMMENT)
            .find(|text| !history::is_ours(text))
            .map(|text| String::from_utf8_lossy(text).into_owned()),
        pixels_per_metre: all(JFIF).find_map(resolution).or_else(|| tiff::exif::resolution(exif?)),
        has_tone_curve: true,
        left_out: Vec::from_iter(
            (has_more || has_trailer(scans)).then_some("further pictures or appended data"),
        ),
        ..Metadata::default()
    };
    Ok(Stack::of_picture(image, Metadata { native: Native::Jpeg(kept), ..metadata }))
}

pub(super) fn history(mut file: Input) -> Result<Vec<String>, Cause> {
    let mut start = Vec::new();
    // Each round doubles what has been read, until it reaches the first scan.
    while file.by_ref().take(start.len().max(4096) as u64).read_to_end(&mut start)? > 0 {
        if let Some((segments, _)) = split(&start) {
            return Ok(history::ours(
                segments.iter().filter_map(|segment| segment.content(COMMENT)),
            ));
        }
    }
    Err(TRUNCATED.into())
}

/// Whether more than padding follows the picture, such as a phone's video or depth map.
fn has_trailer(scans: &[u8]) -> bool {
    scans[picture_bytes(scans)..].iter().filter(|byte| !matches!(byte, 0 | 0xff)).count()
        > MAX_PADDING
}

fn picture_bytes(scans: &[u8]) -> usize {
    scans.find(END_OF_IMAGE).unwrap_or(scans.len())
}

/// Refuses a frame that is larger than its scans can fill, before the decoder allocates for it.
/// Each 8×8 block of each channel takes at least one bit.
pub(super) fn check_size(file: &[u8]) -> Result<(), Cause> {
    let (segments, scans) = split(file).ok_or(TRUNCATED)?;
    for frame in segments.iter().filter(|segment| segment.is_frame()) {
        let (&[_, y1, y0, x1, x0, _], channels) =
            frame.data.split_first_chunk().ok_or(TRUNCATED)?;
        let [width, height] = [[x1, x0], [y1, y0]].map(|side| u64::from(u16::from_be_bytes(side)));
        // A channel's second byte has its blocks across and down in each group of blocks.
        let sampling =
            || channels.as_chunks::<3>().0.iter().map(|c| [c[1] >> 4, c[1] & 15].map(u64::from));
        let [across, down] = [0, 1].map(|axis| sampling().map(|s| s[axis]).fold(1, u64::max));
        let blocks: u64 =
            sampling().map(|[x, y]| (width * x / across / 8) * (height * y / down / 8)).sum();
        let bytes = picture_bytes(scans) as u64;
        if blocks > 8 * bytes {
            let claim = format!("its {bytes} bytes of samples cannot hold {width}×{height} pixels");
            return Err(format!("{TRUNCATED} or damaged: {claim}").into());
        }
    }
    Ok(())
}

fn decode_samples(file: &[u8], coding: &[Segment]) -> Result<Image, Cause> {
    let frame = coding.iter().find(|segment| segment.is_frame());
    let frame = frame.ok_or("the JPEG file is damaged: it has no frame")?;
    let &[bits, y1, y0, x1, x0, channels] = frame.data.first_chunk().ok_or(TRUNCATED)?;
    let [width, height] = [[x1, x0], [y1, y0]].map(|side| usize::from(u16::from_be_bytes(side)));
    Tally::default().add([width, height], 1)?;
    let unsupported = |kind: &str| Err(format!("{kind} JPEG is not supported").into());
    let (layout, colours) = match (frame.marker, bits, channels) {
        (0xc3..=0xc7, _, _) => return unsupported("lossless or hierarchical"),
        (0xc9.., _, _) => return unsupported("arithmetic-coded"),
        (_, 8, 1) => (Layout::Grey, ColorSpace::Luma),
        (_, 8, 3) => (Layout::Rgb, ColorSpace::RGB),
        (_, 8, 4) => return unsupported("CMYK"),
        _ => return unsupported(&format!("{bits}-bit, {channels}-channel")),
    };
    check_size(file)?;
    // Unless it is strict, the decoder paints over what is missing or damaged.
    let options = DecoderOptions::default()
        .set_strict_mode(true)
        .set_max_width(width)
        .set_max_height(height)
        .jpeg_set_out_colorspace(colours);
    let mut samples = raw::zeros(SampleType::U8, width * height * layout.channels())?;
    zune_jpeg::JpegDecoder::new_with_options(ZCursor::new(file), options)
        .decode_into(raw::bytes_mut(&mut samples))
        .map_err(|error| {
            format!("the JPEG file is truncated or damaged: {}", error.to_string().trim())
        })?;
    Ok(Image::new(Shape::new(width, height, layout), samples)?)
}

fn resolution(jfif: &[u8]) -> Option<[f64; 2]> {
    let &[_, _, unit, x1, x0, y1, y0] = jfif.first_chunk()?;
    let metres = [METRES_PER_INCH, 0.01].get(usize::from(unit).checked_sub(1)?)?;
    Some([[x1, x0], [y1, y0]].map(|pixels| f64::from(u16::from_be_bytes(pixels)) / metres))
}

pub(super) fn encode(
    file: &mut impl Write,
    image: &Image,
    metadata: &Metadata,
    saving: &Saving,
) -> Result<(), Cause> {
    let (coding, scans) = bands::encode(image, saving.jpeg_quality())?;
    let mut kept = match &metadata.native {
        Native::Jpeg(segments) if metadata.is_voxel_stated => {
            let others = segments.iter().filter(|segment| segment.content(JFIF).is_none());
            jfif(metadata).into_iter().chain(others.cloned()).collect()
        }
        Native::Jpeg(segments) => segments.clone(),
        _ => foreign_segments(metadata),
    };
    // Programs that show one comment take the last, and that stays the file's own.
    let own_comment = kept
        .iter()
        .rposition(|segment| segment.content(COMMENT).is_some_and(|text| !history::is_ours(text)));
    let after_ours =
        kept.iter().rposition(|segment| segment.content(COMMENT).is_some_and(history::is_ours));
    let place = after_ours.map(|last| last + 1).or(own_comment).unwrap_or(kept.len());
    let lines = saving.history_lines(metadata, matches!(metadata.native, Native::Jpeg(_)));
    kept.splice(
        place..place,
        lines.iter().filter_map(|line| Segment::new(COMMENT, line.as_bytes())),
    );
    let coding = coding.iter().filter(|segment| !segment.is_metadata());
    file.write_all(&join(kept.iter().chain(coding), &[]))?;
    Ok(scans.iter().try_for_each(|scan| file.write_all(scan))?)
}

fn jfif(metadata: &Metadata) -> Option<Segment> {
    let per_inch =
        metadata.pixels_per_metre.map(|both| both.map(|n| (n * METRES_PER_INCH).round()));
    let (unit, [x, y]) = per_inch
        .filter(|both| both.iter().all(|pixels| (1.0..65536.0).contains(pixels)))
        .map_or((0, [1; 2]), |both| (1, both.map(|pixels| pixels as u16)));
    Segment::new(JFIF, &[&[1, 2, unit][..], &x.to_be_bytes(), &y.to_be_bytes(), &[0, 0]].concat())
}

/// The metadata of another format.
fn foreign_segments(metadata: &Metadata) -> Vec<Segment> {
    let exif = metadata.exif.as_deref().and_then(|exif| {
        Segment::new(EXIF, exif).or_else(|| Segment::new(EXIF, &tiff::exif::shortened(exif)?))
    });
    let xmp = metadata.xmp.as_deref().and_then(|xmp| Segment::new(XMP, xmp));
    let comment = metadata.description.as_ref().and_then(|t| Segment::new(COMMENT, t.as_bytes()));
    let parts =
        metadata.icc.as_deref().unwrap_or_default().chunks(MAX_SEGMENT_BYTES - ICC.1.len() - 2);
    let count = u8::try_from(parts.len()).unwrap_or(0);
    let icc =
        (1..=count).zip(parts).map(|(n, part)| Segment::new(ICC, &[&[n, count], part].concat()));
    [jfif(metadata), exif, xmp, comment].into_iter().chain(icc).flatten().collect()
}
