//! What a page's tags say about its samples, and which kinds are refused.

use super::directory::Directory;
use super::tag::{self, alpha, compression, photometric};
use crate::Layout;
use crate::io::Cause;
use crate::io::interleave::Block;
use crate::io::raw::{Number, Storage};

#[derive(Debug, Clone, PartialEq)]
pub struct Page {
    pub tags: Directory,
    /// The images that it becomes: its colours with their alpha, then each further sample.
    pub block: Block,
    /// Of those images, when they are written back.
    pub storage: Storage,
}

fn unsupported<T>(kind: impl std::fmt::Display) -> Result<T, Cause> {
    Err(format!("TIFF with {kind} is not supported").into())
}

impl Page {
    /// `has_measured_indices` says that a palette is only a way to display measured values.
    pub fn new(tags: Directory, has_measured_indices: bool) -> Result<Self, Cause> {
        check_codec(&tags)?;
        let number = |tag, default| tags.number(tag).unwrap_or(default);
        let (bits, samples) = (number(tag::BITS, 1), number(tag::SAMPLES, 1) as u16);
        let is_palette = match tags.number(tag::PHOTOMETRIC) {
            Some(photometric::PALETTE) => !(has_measured_indices && bits >= 8),
            _ => false,
        };
        let colours = colours(&tags)?;
        let Some(extra) = usize::from(samples).checked_sub(colours) else {
            return Err("the TIFF file is damaged: it has too few samples per pixel".into());
        };
        let has_alpha = extra > 0
            && match tags.number(tag::EXTRA_SAMPLES) {
                Some(kind) => matches!(kind, alpha::PREMULTIPLIED | alpha::STRAIGHT),
                None => colours == 3 && extra == 1,
            };
        let first = match (colours == 3 || is_palette, has_alpha) {
            _ if is_palette && extra > 0 => return unsupported("a palette and extra samples"),
            (false, false) => Layout::Grey,
            (false, true) => Layout::GreyAlpha,
            (true, false) => Layout::Rgb,
            (true, true) => Layout::Rgba,
        };
        let further = std::iter::repeat_n(Layout::Grey, extra - usize::from(has_alpha));
        let block = Block {
            size: [tag::WIDTH, tag::HEIGHT].map(|tag| number(tag, 0) as usize),
            layouts: [first].into_iter().chain(further).collect(),
            is_planar: number(tag::PLANAR, 1) == 2 && samples > 1,
        };
        let (number, bytes) = match (number(tag::SAMPLE_FORMAT, 1), bits) {
            (1 | 4, 1 | 2 | 4) if samples == 1 => (Number::Unsigned, 1),
            (1 | 4, 8 | 16 | 32) => (Number::Unsigned, bits / 8),
            (2, 8 | 16 | 32) => (Number::Signed, bits / 8),
            (3, 16 | 32 | 64) => (Number::Float, bits / 8),
            (1 | 2 | 4, 64) => return unsupported("64-bit integers"),
            (1..=4, _) => return unsupported(format_args!("a bit depth of {bits}")),
            _ => return unsupported("complex numbers"),
        };
        let storage = Storage { number, bytes: bytes as usize, is_big_endian: tags.is_big_endian };
        Ok(Self { tags, block, storage })
    }

    pub fn is(&self, photometric: u64) -> bool {
        self.tags.number(tag::PHOTOMETRIC) == Some(photometric)
    }

    /// Whether its indices are replaced by their colours.
    pub fn expands_palette(&self) -> bool {
        self.is(photometric::PALETTE) && self.block.layouts[0] == Layout::Rgb
    }

    pub fn is_compressed(&self) -> bool {
        self.tags.number(tag::COMPRESSION).is_some_and(|method| method != compression::NONE)
    }
}

/// The stored samples of a pixel that are not extra.
fn colours(tags: &Directory) -> Result<usize, Cause> {
    match tags.number(tag::PHOTOMETRIC) {
        Some(photometric::WHITE_IS_ZERO | photometric::BLACK_IS_ZERO | photometric::PALETTE) => {
            Ok(1)
        }
        Some(photometric::RGB) => Ok(3),
        Some(photometric::YCBCR) => {
            let is_full = tags.numbers(tag::YCBCR_SUBSAMPLING) == [1, 1];
            let is_jpeg = tags.number(tag::COMPRESSION) == Some(compression::JPEG);
            if is_full || is_jpeg { Ok(3) } else { unsupported("subsampled YCbCr") }
        }
        Some(4) => unsupported("a transparency mask as a page"),
        Some(5) => unsupported("CMYK colours"),
        Some(8..=10) => unsupported("Lab colours"),
        Some(32844 | 32845) => unsupported("LogLuv colours"),
        Some(32803 | 34892) => unsupported("raw camera data"),
        Some(other) => unsupported(format_args!("photometric interpretation {other}")),
        None => Err("the TIFF file is damaged: it does not say what its samples mean".into()),
    }
}

fn check_codec(tags: &Directory) -> Result<(), Cause> {
    let exceeds_one = |tag| tags.number(tag).is_some_and(|value| value > 1);
    let is_preview = tags.number(tag::SUBFILE_TYPE).is_some_and(|flags| flags & 1 == 1);
    match tags.number(tag::COMPRESSION).unwrap_or(compression::NONE) {
        _ if is_preview && tags.bytes(tag::SUB_IFDS).is_some() => unsupported("raw camera data"),
        2..=4 | 32771 => unsupported("fax compression"),
        6 => unsupported("old-style JPEG compression"),
        34676 | 34677 => unsupported("LogLuv compression"),
        33003..=33005 | 34712 => unsupported("JPEG 2000 compression"),
        34887 => unsupported("LERC compression"),
        34925 => unsupported("LZMA compression"),
        50001 => unsupported("WebP compression"),
        50002 | 52546 => unsupported("JPEG XL compression"),
        _ if exceeds_one(tag::FILL_ORDER) => unsupported("reversed bit order"),
        _ if exceeds_one(tag::IMAGE_DEPTH) => unsupported("a volume in one page"),
        _ if tags.numbers(tag::METAMORPH_PLANES).len() > 2 => unsupported("a MetaMorph stack"),
        compression::NONE | compression::LZW | compression::JPEG | compression::DEFLATE => Ok(()),
        // PackBits, Deflate's older number and Zstandard.
        32773 | 32946 | 50000 => Ok(()),
        other => unsupported(format_args!("compression method {other}")),
    }
}
