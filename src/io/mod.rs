//! Image files. The content decides the format of an input, and the extension that of an output.
//!
//! [`read()`] and [`write()`] serve files with one image, and [`Stack`] serves any file.

mod arrangement;
mod array;
mod axes;
mod bands;
mod composite;
mod file;
mod fits;
mod foreign;
mod format;
mod guess;
mod history;
mod icc;
mod jpeg;
mod limits;
mod metadata;
mod mrc;
mod nifti;
mod npy;
mod output;
mod png;
mod psfs;
mod raw;
mod reading;
mod saving;
mod scaling;
mod shelf;
mod stack;
mod tiff;
mod units;
mod xml;
mod xmp;
mod zarr;

pub use axes::{Axes, AxesSource, Axis, AxisKind, AxisOrder};
pub use composite::Composite;
pub use file::*;
pub use format::Format;
pub(crate) use guess::look_like_colours;
pub use history::read_history;
pub use limits::{MAX_PIXELS, MAX_PLANES, MAX_TOTAL_PIXELS};
pub use metadata::Metadata;
pub(crate) use npy::values_from_bytes;
pub use npy::{read_array, write_array};
pub use reading::Reading;
#[cfg(feature = "cli")]
pub(crate) use saving::DEFAULT_QUALITY;
pub use saving::Saving;
pub use shelf::{Shelf, Shelved, Stored};
pub use stack::{Levels, Plane, Stack};
pub use zarr::is_zarr;

use crate::{Error, Image, Result};
use std::path::Path;

/// Reads a file that holds one image. Palettes, fewer than 8 bits and a transparent colour widen
/// without loss. Up to four samples of a pixel stay one image, whatever they look like.
///
/// # Errors
/// [`Error::Read`], with the cause. A file with several planes needs [`Stack::read`].
pub fn read(path: impl AsRef<Path>) -> Result<(Image, Metadata)> {
    let Stack { mut planes, metadata } =
        Stack::decode(path.as_ref(), &Shelf::default(), Ok)?.loaded()?;
    planes.truncate(metadata.unmasked_count(planes.len()));
    match <[Plane; 1]>::try_from(planes) {
        Ok([plane]) => Ok((plane.image, metadata)),
        Err(planes) => Err(Error::Read {
            path: path.as_ref().into(),
            cause: format!("it has {} pages or planes, where one image is needed", planes.len()),
        }),
    }
}

/// Whether the extension of `path` names a format that is read. MRC shares all of its extensions but
/// `.mrc` and `.mrcs` with other formats, so there the content decides.
pub fn is_readable(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    let plain = if has_extension(path, &["gz"]) { &path.with_extension("") } else { path };
    match Format::from_path(plain) {
        Some(Format::Mrc) if !has_extension(plain, &["mrc", "mrcs"]) => {
            Format::of_file(path).is_ok_and(|own| own == Format::Mrc)
        }
        Some(Format::Fits | Format::Mrc | Format::Nifti) => true,
        _ => is_writable(path) || has_extension(path, &foreign::EXTENSIONS),
    }
}

/// Whether the last extension of `path` is one of these, in any letter case.
pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| extensions.iter().any(|known| own.eq_ignore_ascii_case(known)))
}

/// Whether the extension of `path` names a format that [`write()`] supports.
pub fn is_writable(path: impl AsRef<Path>) -> bool {
    Format::from_path(path).is_some()
}

/// Writes one image, replacing any other file at `path`. The file appears whole or not at all.
///
/// # Errors
/// [`Error::Write`], with the cause. That may be a format that cannot hold the image.
pub fn write(path: impl AsRef<Path>, image: &Image, metadata: &Metadata) -> Result<()> {
    Saving::default().write(path.as_ref(), &[image], metadata)
}
