//! The numbers of tags and of their values.

pub const SUBFILE_TYPE: u16 = 254;
pub const WIDTH: u16 = 256;
pub const HEIGHT: u16 = 257;
pub const BITS: u16 = 258;
pub const COMPRESSION: u16 = 259;
pub const PHOTOMETRIC: u16 = 262;
pub const FILL_ORDER: u16 = 266;
pub const DESCRIPTION: u16 = 270;
pub const STRIP_OFFSETS: u16 = 273;
pub const SAMPLES: u16 = 277;
pub const ROWS_PER_STRIP: u16 = 278;
pub const STRIP_BYTES: u16 = 279;
pub const RESOLUTION: [u16; 2] = [282, 283];
pub const PLANAR: u16 = 284;
pub const RESOLUTION_UNIT: u16 = 296;
pub const COLOUR_MAP: u16 = 320;
pub const TILE_WIDTH: u16 = 322;
pub const TILE_HEIGHT: u16 = 323;
pub const TILE_OFFSETS: u16 = 324;
pub const TILE_BYTES: u16 = 325;
pub const SUB_IFDS: u16 = 330;
pub const EXTRA_SAMPLES: u16 = 338;
pub const SAMPLE_FORMAT: u16 = 339;
pub const JPEG_TABLES: u16 = 347;
pub const YCBCR_COEFFICIENTS: u16 = 529;
pub const YCBCR_SUBSAMPLING: u16 = 530;
pub const REFERENCE_BLACK_WHITE: u16 = 532;
pub const XMP: u16 = 700;
pub const FIRST_PRIVATE: u16 = 32768;
pub const IMAGE_DEPTH: u16 = 32997;
pub const CFA_SIZE: u16 = 33421;
pub const CFA_PATTERN: u16 = 33422;
pub const METAMORPH_PLANES: u16 = 33629;
pub const EXIF: u16 = 34665;
pub const ICC: u16 = 34675;
/// ImageHistory, from TIFF/EP.
pub const HISTORY: u16 = 37395;
pub const MAKER_NOTE: u16 = 37500;
pub const GDAL_METADATA: u16 = 42112;
pub const GDAL_NO_DATA: u16 = 42113;
pub const DNG_VERSION: u16 = 50706;

/// GeoTIFF's pixel scale, tie points, transformation and keys, and a satellite's RPC model.
pub const GEO: [u16; 7] = [33550, 33922, 34264, 34735, 34736, 34737, 50844];

/// These point to the directories of EXIF, GPS and interoperability.
pub const POINTERS: [u16; 3] = [EXIF, 34853, 40965];

/// What EXIF shares with a TIFF page, besides the resolution: make, model, orientation, software,
/// date, artist, copyright and two of the pointers.
pub const SHARED_WITH_EXIF: [u16; 9] = [271, 272, 274, 305, 306, 315, 33432, 34665, 34853];

/// These hold only for the bit depth and colours that the page had: the least and greatest sample,
/// the grey response and transfer curves, and the colour map.
pub const TIED_TO_ENCODING: [u16; 6] = [280, 281, 290, 291, 301, COLOUR_MAP];

/// Whether a tag describes how the old samples were stored, or points into the old file.
pub fn is_stale(tag: u16) -> bool {
    matches!(
        tag,
        FILL_ORDER
            | 288 | 289 // Free space.
            | 292 | 293 // Fax options.
            | 317 // Predictor.
            | 322..=325 // Tiles.
            | SUB_IFDS
            | 340 | 341 // The least and greatest value.
            | JPEG_TABLES
            | 512..=521 // Old-style JPEG.
            | 529..=532 // YCbCr.
            | 32995..=32998 // SGI's forerunners of the sample format and extra samples.
            | 33628..=33631 // MetaMorph.
            | 34412 // Zeiss LSM.
            | 37724 // Photoshop's layers, which it would show in place of the samples.
    )
}

/// The stale tags that hold something which users may miss.
pub const MISSED: [(u16, &str); 4] = [
    (SUB_IFDS, "pyramid levels or other sub-images"),
    (33628, "MetaMorph tags"),
    (34412, "Zeiss LSM tags"),
    (37724, "Photoshop layers"),
];

/// The bits of `SUBFILE_TYPE`.
pub mod subfile {
    pub const PREVIEW: u64 = 1;
    pub const MASK: u64 = 4;
}

pub mod photometric {
    pub const WHITE_IS_ZERO: u64 = 0;
    pub const BLACK_IS_ZERO: u64 = 1;
    pub const RGB: u64 = 2;
    pub const PALETTE: u64 = 3;
    pub const MASK: u64 = 4;
    pub const YCBCR: u64 = 6;
    pub const MOSAIC: u64 = 32803;
}

pub mod compression {
    pub const NONE: u64 = 1;
    pub const LZW: u64 = 5;
    pub const JPEG: u64 = 7;
    pub const DEFLATE: u64 = 8;
    pub const PACKBITS: u64 = 32773;
    pub const OLD_DEFLATE: u64 = 32946;
    pub const ZSTANDARD: u64 = 50000;
}

pub mod alpha {
    pub const NONE: u64 = 0;
    pub const PREMULTIPLIED: u64 = 1;
    pub const STRAIGHT: u64 = 2;
}
