//! Image files. The content decides the format of an input, and the extension that of an output.
//!
//! [`read()`] and [`write()`] serve files with one image, and [`Stack`] serves any file.

mod array;
mod axes;
mod bands;
mod composite;
mod file;
mod fits;
mod foreign;
mod format;
mod guess;
mod icc;
mod jpeg;
mod limits;
mod metadata;
mod npy;
mod output;
mod png;
mod psfs;
mod raw;
mod reading;
mod saving;
mod shelf;
mod stack;
mod tiff;
mod units;
mod xml;
mod xmp;

pub use axes::{Axes, AxesSource, Axis, AxisKind, AxisOrder};
pub use composite::Composite;
pub use file::*;
pub use format::Format;
pub(crate) use guess::look_like_colours;
pub use limits::{MAX_PIXELS, MAX_PLANES, MAX_TOTAL_PIXELS};
pub use metadata::Metadata;
pub(crate) use npy::values_from_bytes;
pub use npy::{read_array, write_array};
pub use reading::Reading;
pub use saving::Saving;
pub use shelf::{Shelf, Shelved, Stored};
pub use stack::{Levels, Plane, Stack};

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

/// Whether the extension of `path` names a format that is read.
pub fn is_readable(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    let has = |wanted: &str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(wanted));
    let is_packed_fits =
        has("gz") && Format::from_path(path.with_extension("")) == Some(Format::Fits);
    is_writable(path) || is_packed_fits || foreign::EXTENSIONS.into_iter().any(has)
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
