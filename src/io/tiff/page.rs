//! What a page's tags say about its samples, and which kinds are refused.

use super::directory::Directory;
use super::tag::{self, alpha, compression, photometric, subfile};
use crate::Layout;
use crate::io::Cause;
use crate::io::Stored;
use crate::io::bands::Bands;
use crate::io::foreign::RAW_ADVICE;
use crate::io::raw::{Number, Storage};
use tiff::tags::Type;

#[derive(Debug, Clone, PartialEq)]
pub struct Page {
    pub tags: Directory,
    /// The images that it becomes: its colours with their alpha, then each further sample.
    pub bands: Bands,
    /// Of those images, when they are written back.
    pub storage: Storage,
    /// It says which pixels of another page are missing.
    pub is_mask: bool,
}

/// The filter colours by their numbers in `CFA_PATTERN`.
const FILTERS: &str = "RGBCMY";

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
            && matches!(
                tags.number(tag::EXTRA_SAMPLES),
                Some(alpha::PREMULTIPLIED | alpha::STRAIGHT)
            );
        let first = match (colours == 3 || is_palette, has_alpha) {
            _ if is_palette && extra > 0 => return unsupported("a palette and extra samples"),
            (false, false) => Layout::Grey,
            (false, true) => Layout::GreyAlpha,
            (true, false) => Layout::Rgb,
            (true, true) => Layout::Rgba,
        };
        let further = std::iter::repeat_n(Layout::Grey, extra - usize::from(has_alpha));
        let bands = Bands {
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
        let is_mask = tags.number(tag::PHOTOMETRIC) == Some(photometric::MASK)
            || tags.number(tag::SUBFILE_TYPE).is_some_and(|flags| flags & subfile::MASK != 0);
        let is_mask = is_mask && bands.layouts == [Layout::Grey];
        Ok(Self { tags, bands, storage, is_mask })
    }

    pub fn for_mask(mask: &dyn Stored, is_big_endian: bool) -> Self {
        let mut tags = Directory { is_big_endian, ..Directory::default() };
        tags.set(tag::SUBFILE_TYPE, Type::LONG, &[subfile::MASK]);
        tags.set(tag::PHOTOMETRIC, Type::SHORT, &[photometric::MASK]);
        let storage = Storage { number: Number::Unsigned, bytes: 1, is_big_endian };
        Self { tags, bands: Bands::of(mask, false), storage, is_mask: true }
    }

    /// The stored bits of a sample.
    pub fn bits(&self) -> usize {
        self.tags.number(tag::BITS).unwrap_or(1) as usize
    }

    /// The bytes of each strip or tile, or `None` where a sparse file leaves one out.
    pub fn chunk_lengths(&self) -> Vec<Option<u64>> {
        let lengths =
            [tag::STRIP_BYTES, tag::TILE_BYTES].map(|tag| self.tags.numbers(tag)).concat();
        // Some writers give 0 as the length of a lone, uncompressed strip.
        let is_lone = lengths.len() == 1
            && !self.is_compressed()
            && self.tags.number(tag::STRIP_OFFSETS) > Some(0);
        lengths.iter().map(|&length| Some(length).filter(|&length| length > 0 || is_lone)).collect()
    }

    /// Whether it has RGB and one more sample, which it does not call alpha.
    pub fn has_vague_fourth_sample(&self) -> bool {
        self.bands.layouts == [Layout::Rgb, Layout::Grey]
    }

    pub fn no_data(&self) -> Option<f64> {
        let text = self.tags.text(tag::GDAL_NO_DATA)?.trim().replace(',', ".");
        // Old Windows programs print NaN as 1.#QNAN or -1.#IND.
        text.parse().ok().or((text.contains("#QNAN") || text.contains("#IND")).then_some(f64::NAN))
    }

    /// The letters of a square pattern of colour filters, row by row.
    pub fn mosaic(&self) -> Option<String> {
        let numbers = self.tags.bytes(tag::CFA_PATTERN).filter(|_| self.bands.channels() == 1)?;
        let is_square = matches!(
            (&self.tags.numbers(tag::CFA_SIZE)[..], numbers.len()),
            ([2, 2] | [], 4) | ([6, 6], 36)
        );
        is_square.then(|| numbers.iter().map(|&n| FILTERS.chars().nth(n.into())).collect())?
    }

    pub fn set_mosaic(&mut self, letters: &str) {
        let numbers: Vec<_> =
            letters.chars().filter_map(|c| Some(FILTERS.find(c)? as u8)).collect();
        self.tags.set(tag::CFA_SIZE, Type::SHORT, &[numbers.len().isqrt() as u64; 2]);
        self.tags.set_bytes(tag::CFA_PATTERN, Type::BYTE, &numbers);
    }

    pub fn is(&self, photometric: u64) -> bool {
        self.tags.number(tag::PHOTOMETRIC) == Some(photometric)
    }

    /// Whether its indices are replaced by their colours.
    pub fn expands_palette(&self) -> bool {
        self.is(photometric::PALETTE) && self.bands.layouts[0] == Layout::Rgb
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
        Some(photometric::MASK) => Ok(1),
        // A DNG file has levels and checksums that would go stale.
        Some(photometric::MOSAIC)
            if tags.bytes(tag::CFA_PATTERN).is_some() && tags.bytes(tag::DNG_VERSION).is_none() =>
        {
            Ok(1)
        }
        Some(5) => unsupported("CMYK colours"),
        Some(8..=10) => unsupported("Lab colours"),
        Some(32844 | 32845) => unsupported("LogLuv colours"),
        Some(photometric::MOSAIC | 34892) => {
            Err(format!("it holds raw camera data; {RAW_ADVICE}").into())
        }
        Some(other) => unsupported(format_args!("photometric interpretation {other}")),
        None => Err("the TIFF file is damaged: it does not say what its samples mean".into()),
    }
}

fn check_codec(tags: &Directory) -> Result<(), Cause> {
    let exceeds_one = |tag| tags.number(tag).is_some_and(|value| value > 1);
    let is_preview =
        tags.number(tag::SUBFILE_TYPE).is_some_and(|flags| flags & subfile::PREVIEW != 0);
    match tags.number(tag::COMPRESSION).unwrap_or(compression::NONE) {
        _ if is_preview && tags.bytes(tag::SUB_IFDS).is_some() => {
            Err(format!("it holds raw camera data; {RAW_ADVICE}").into())
        }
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
        compression::PACKBITS | compression::OLD_DEFLATE | compression::ZSTANDARD => Ok(()),
        other => unsupported(format_args!("compression method {other}")),
    }
}
