//! Formats that are only read, and those for which there is only advice.

use super::file::Input;
use super::limits::Tally;
use super::{Cause, Format, Metadata, Shelf, Shelved, Stack, raw};
use crate::{Image, Layout, SampleType, Shape};
use flate2::bufread::MultiGzDecoder;
use image::codecs::{bmp::BmpDecoder, openexr::OpenExrDecoder, webp::WebPDecoder};
use image::{ImageDecoder, ImageFormat};
use std::io::{BufReader, Seek};

pub(super) const EXTENSIONS: [&str; 4] = ["webp", "bmp", "exr", "fz"];

/// What a file is, by its first bytes.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Own(Format),
    Gzip,
    Foreign(ImageFormat),
}

/// How to get camera raw data into a format that is read.
pub(super) const RAW_ADVICE: &str =
    "develop it to a 16-bit TIFF, or unpack its mosaic with LibRaw's `unprocessed_raw -T`";

/// What to do with a file that starts so, if its format is known but not read.
pub(super) fn advice(start: &[u8]) -> Option<String> {
    let has = |at: usize, mark: &[u8]| start.get(at..).is_some_and(|rest| rest.starts_with(mark));
    let of_microscope =
        |name| format!("it is a {name} file; convert it to OME-TIFF with Bio-Formats' `bfconvert`");
    let raw_marks: [(usize, &[u8]); 6] = [
        (4, b"ftypcrx "),
        (0, b"FUJIFILMCCD-RAW"),
        (0, b"IIRO"),
        (0, b"IIU\0"),
        (0, b"FOVb"),
        (0, b"II*\0\x10\0\0\0CR"),
    ];
    Some(match () {
        () if has(0, b"ZISRAWFILE") => of_microscope("Zeiss CZI"),
        () if has(0, &[0xda, 0xce, 0xbe, 0x0a]) => of_microscope("Nikon ND2"),
        () if has(0, &[0x70, 0, 0, 0]) && has(8, &[0x2a]) => of_microscope("Leica LIF"),
        () if has(4, b"ftyphei") || has(4, b"ftypmif1") => {
            "it is a HEIC file; convert it to PNG with libheif's `heif-convert`".into()
        }
        () if has(4, b"n+2\0\r\n") || has(4, b"ni2\0\r\n") || has(344, b"ni1\0") => {
            "it is NIfTI-2 or half of a NIfTI pair; save it as one NIfTI-1 file with nibabel's `nib-convert`".into()
        }
        () if raw_marks.iter().any(|&(at, mark)| has(at, mark)) => {
            format!("it holds raw camera data; {RAW_ADVICE}")
        }
        () => return None,
    })
}

/// The contents of a gzip file, in a file without a name.
pub(super) fn unpacked(packed: Input, shelf: &Shelf) -> Result<Input, Cause> {
    let mut file = shelf.scratch_file()?;
    std::io::copy(&mut MultiGzDecoder::new(packed), &mut file)
        .map_err(|error| format!("it cannot be unpacked: {error}"))?;
    file.rewind()?;
    Ok(BufReader::new(file))
}

pub(super) fn decode(file: Input, format: ImageFormat) -> Result<Stack<Shelved>, Cause> {
    match format {
        ImageFormat::WebP => match WebPDecoder::new(file)? {
            decoder if decoder.has_animation() => Err("it is an animated WebP file".into()),
            decoder => picture(decoder, Metadata { has_tone_curve: true, ..Metadata::default() }),
        },
        ImageFormat::Bmp => picture(BmpDecoder::new(file)?, Metadata::default()),
        _ => {
            let left_out = vec!["attributes, and any channels but R, G, B and A"];
            let metadata = Metadata { is_premultiplied: true, left_out, ..Metadata::default() };
            picture(OpenExrDecoder::new(file)?, metadata)
        }
    }
}

fn picture(mut decoder: impl ImageDecoder, metadata: Metadata) -> Result<Stack<Shelved>, Cause> {
    let ((width, height), colour) = (decoder.dimensions(), decoder.color_type());
    let layouts = [Layout::Grey, Layout::GreyAlpha, Layout::Rgb, Layout::Rgba];
    let shape = Shape::new(
        width as usize,
        height as usize,
        layouts[usize::from(colour.channel_count()) - 1],
    );
    Tally::default().add([shape.width, shape.height], 1)?;
    let is_float = colour.bytes_per_pixel() > colour.channel_count();
    let sample_type = if is_float { SampleType::F32 } else { SampleType::U8 };
    // Writers differ on whether the mark that JPEG needs comes first.
    let bare = |exif: Vec<u8>| exif.strip_prefix(b"Exif\0\0").map_or(exif.clone(), <[_]>::to_vec);
    let (icc, exif, xmp) =
        (decoder.icc_profile()?, decoder.exif_metadata()?.map(bare), decoder.xmp_metadata()?);
    let mut samples = raw::zeros(sample_type, shape.pixels() * shape.layout.channels())?;
    decoder.read_image(raw::bytes_mut(&mut samples))?;
    Ok(Stack::of_picture(Image::new(shape, samples)?, Metadata { icc, exif, xmp, ..metadata }))
}
