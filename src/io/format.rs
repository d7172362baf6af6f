//! The formats: how each is recognised, and what it can hold.

use super::file::reading;
use super::foreign::{self, Kind};
use super::{Cause, Stored};
use super::{has_extension, is_zarr, mrc, nifti};
use crate::{Result, SampleType};
use flate2::bufread::MultiGzDecoder;
use image::ImageFormat;
use std::fmt;
use std::io::BufRead;
use std::io::Read;
use std::path::Path;

/// Every format shows within so many bytes.
const MARK_BYTES: u64 = 512;

/// A format of image files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Format {
    /// One image of 8 or 16 bits
    Png,
    /// One image of 8 bits, with some loss
    #[cfg_attr(feature = "cli", value(alias = "jpg"))]
    Jpeg,
    /// Any planes and sample types
    #[cfg_attr(feature = "cli", value(alias = "tif"))]
    Tiff,
    /// An image or a cube, of any sample type
    #[cfg_attr(feature = "cli", value(alias = "fit"))]
    Fits,
    /// A NumPy array, without metadata
    Npy,
    /// An OME-Zarr image with its pyramid, or a plain Zarr array. It is a folder
    #[cfg_attr(feature = "cli", value(alias = "ome-zarr"))]
    Zarr,
    /// A map or a stack, of 8- or 16-bit integers or 32-bit floats
    Mrc,
    /// NIfTI-1, gzipped if its name ends in .nii.gz
    #[cfg_attr(feature = "cli", value(alias = "nii"))]
    Nifti,
}

impl Format {
    const ALL: [Self; 8] = [
        Self::Png,
        Self::Jpeg,
        Self::Tiff,
        Self::Fits,
        Self::Npy,
        Self::Zarr,
        Self::Mrc,
        Self::Nifti,
    ];
    /// Why a path has no format.
    pub(crate) const UNKNOWN_NAME: &str =
        "its name must end in .png, .jpg, .tif, .fits, .npy, .zarr, .mrc, .nii or .nii.gz";

    /// The extensions that name it, the usual one first.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Png => &["png"],
            Self::Jpeg => &["jpg", "jpeg", "jpe", "jfif"],
            Self::Tiff => &["tif", "tiff", "btf", "tf8"],
            Self::Fits => &["fits", "fit", "fts"],
            Self::Npy => &["npy"],
            Self::Zarr => &["zarr"],
            Self::Mrc => &["mrc", "mrcs", "map", "ccp4", "rec", "st", "ali"],
            Self::Nifti => &["nii"],
        }
    }

    /// The format that the extension of `path` names, in any letter case.
    pub fn from_path(path: impl AsRef<Path>) -> Option<Self> {
        let path = path.as_ref();
        if has_extension(path, &["gz"]) {
            return Self::from_path(path.file_stem()?).filter(|&inner| inner == Self::Nifti);
        }
        Self::ALL.into_iter().find(|format| has_extension(path, format.extensions()))
    }

    /// The format of a file, from its first bytes. For one that is only read, it is the format that can
    /// hold its samples: PNG for WebP and BMP, TIFF for OpenEXR, and FITS for anything gzipped but MRC and NIfTI.
    ///
    /// # Errors
    /// [`Error::Read`](crate::Error::Read) if it cannot be opened or has none of these formats.
    pub fn of_file(path: impl AsRef<Path>) -> Result<Self> {
        if is_zarr(&path) {
            return Ok(Self::Zarr);
        }
        let detect = |mut file| {
            let (kind, mut start) = (Self::detect(&mut file)?, Vec::new());
            if let Kind::Gzip = kind
                && MultiGzDecoder::new(file).take(MARK_BYTES).read_to_end(&mut start).is_ok()
                && let Ok(inner @ Kind::Own(Self::Mrc | Self::Nifti)) =
                    Self::detect(&mut &start[..])
            {
                return Ok(inner);
            }
            Ok(kind)
        };
        Ok(match reading(path.as_ref(), detect)? {
            Kind::Own(format) => format,
            Kind::Gzip => Self::Fits,
            Kind::Foreign(ImageFormat::OpenExr) => Self::Tiff,
            Kind::Foreign(_) => Self::Png,
        })
    }

    pub(super) fn detect(file: &mut impl BufRead) -> Result<Kind, Cause> {
        const KNOWN: &str = "PNG, JPEG, TIFF, FITS, NPY, MRC, NIfTI, WebP, BMP or OpenEXR file";
        let start = file.fill_buf()?;
        // An MRC file starts with its size, which may look like another format's mark.
        if mrc::has_mark(start) && mrc::has_axis_order(start) {
            return Ok(Kind::Own(Self::Mrc));
        }
        foreign::advice(start).map_or(Ok(()), Err)?;
        Ok(match start {
            [] => return Err("the file is empty".into()),
            [0x89, b'P', b'N', b'G', ..] => Kind::Own(Self::Png),
            [0xff, 0xd8, 0xff, ..] => Kind::Own(Self::Jpeg),
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Kind::Own(Self::Tiff),
            _ if start.starts_with(b"SIMPLE  =") => Kind::Own(Self::Fits),
            _ if start.starts_with(b"\x93NUMPY") => Kind::Own(Self::Npy),
            _ if nifti::has_mark(start) => Kind::Own(Self::Nifti),
            [0x1f, 0x8b, ..] => Kind::Gzip,
            _ => match image::guess_format(start) {
                Ok(read @ (ImageFormat::WebP | ImageFormat::Bmp | ImageFormat::OpenExr)) => {
                    Kind::Foreign(read)
                }
                Ok(other) => {
                    return Err(format!("it is {}, not a {KNOWN}", other.to_mime_type()).into());
                }
                Err(_) if mrc::has_mark(start) || mrc::has_axis_order(start) => {
                    Kind::Own(Self::Mrc)
                }
                Err(_) => return Err(format!("it is not a {KNOWN}").into()),
            },
        })
    }

    /// Whether it can store samples of this type.
    pub fn holds(self, sample_type: SampleType) -> bool {
        match self {
            Self::Png => matches!(sample_type, SampleType::U8 | SampleType::U16),
            Self::Jpeg => sample_type == SampleType::U8,
            Self::Mrc => sample_type.bytes() <= 2 || sample_type == SampleType::F32,
            _ => true,
        }
    }

    /// Whether it stores arrays of numbers, and not pictures with a white and a colour profile.
    pub(crate) fn is_array(self) -> bool {
        !matches!(self, Self::Png | Self::Jpeg | Self::Tiff)
    }

    /// What would be lost if `planes` were stored, as samples of type `depth` if that is given.
    pub(super) fn check(
        self,
        planes: &[&dyn Stored],
        depth: Option<SampleType>,
    ) -> Result<(), Cause> {
        let kind = |plane: &dyn Stored| (plane.shape(), depth.unwrap_or(plane.sample_type()));
        let (first, count) = (*planes.first().ok_or("there are no planes")?, planes.len());
        let (shape, sample_type) = kind(first);
        let is_opaque = || {
            let channels = shape.layout.channels();
            first.load().map(|image| {
                image.values().skip(channels - 1).step_by(channels).all(|alpha| alpha == 255.0)
            })
        };
        let loss = match self {
            Self::Png | Self::Jpeg if count > 1 => {
                format!("{count} pages or planes; write TIFF, FITS or NPY, or pick one plane")
            }
            _ if self.is_array() && planes.iter().any(|&plane| kind(plane) != kind(first)) => {
                "planes that differ in size or type; write TIFF, or pick one plane".into()
            }
            _ if !self.holds(sample_type) => {
                format!("{sample_type} samples; write TIFF, FITS or NPY, or ask for another depth")
            }
            Self::Jpeg if shape.layout.has_alpha() && !is_opaque()? => {
                "transparency; write PNG or TIFF".into()
            }
            Self::Jpeg if shape.width.max(shape.height) > super::jpeg::MAX_SIDE => {
                format!("more than {} pixels on a side", super::jpeg::MAX_SIDE)
            }
            _ => return Ok(()),
        };
        Err(format!("{self} cannot hold {loss}").into())
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Zarr => f.write_str("Zarr"),
            Self::Nifti => f.write_str("NIfTI"),
            _ => f.write_str(&format!("{self:?}").to_uppercase()),
        }
    }
}
