//! Image files. The content decides the format of an input, and the extension that of an output.

mod png;

use crate::{Error, Image, Orientation, Result};
use atomic_write_file::AtomicWriteFile;
use image::ImageFormat;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Files with more pixels are refused before anything is allocated for them.
pub const MAX_PIXELS: usize = 1 << 31;

/// Enough of a file to tell its format.
const SIGNATURE_BYTES: u64 = 32;

/// Why a codec failed, in words for the user.
type Cause = Box<dyn std::error::Error>;

/// What a file holds besides its pixels: colour profile, gamma, EXIF, pixel size and text.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Metadata {
    png_chunks: Vec<png::Chunk>,
}

impl Metadata {
    /// How the image is turned for display, if its EXIF says.
    pub fn orientation(&self) -> Option<Orientation> {
        self.png_chunks.iter().find_map(png::Chunk::exif).and_then(Orientation::from_exif_chunk)
    }
}

/// Reads a PNG file. Palettes, fewer than 8 bits and a transparent colour widen without loss.
///
/// # Errors
/// [`Error::Read`], with the cause.
pub fn read(path: impl AsRef<Path>) -> Result<(Image, Metadata)> {
    let path = path.as_ref();
    decode(path).map_err(|cause| Error::Read { path: path.into(), cause: cause.to_string() })
}

fn decode(path: &Path) -> Result<(Image, Metadata), Cause> {
    let mut file = File::open(path)?;
    let mut bytes = Vec::new();
    file.by_ref().take(SIGNATURE_BYTES).read_to_end(&mut bytes)?;
    match image::guess_format(&bytes) {
        Ok(ImageFormat::Png) => {
            file.read_to_end(&mut bytes)?;
            png::decode(&bytes)
        }
        Ok(other) => {
            let name = format!("{other:?}").to_uppercase();
            Err(format!("it is a {name} file, and only PNG is supported").into())
        }
        Err(_) if bytes.is_empty() => Err("the file is empty".into()),
        Err(_) => Err("it is not a PNG file".into()),
    }
}

/// Whether the extension of `path` names a format that [`write()`] supports.
pub fn is_writable(path: impl AsRef<Path>) -> bool {
    ImageFormat::from_path(path).is_ok_and(|format| format == ImageFormat::Png)
}

/// Writes a PNG file, replacing any other at `path`. The file appears whole or not at all.
///
/// # Errors
/// [`Error::Write`], with the cause.
pub fn write(path: impl AsRef<Path>, image: &Image, metadata: &Metadata) -> Result<()> {
    let path = path.as_ref();
    let encode = || -> Result<(), Cause> {
        if !is_writable(path) {
            return Err("its name must end in .png".into());
        }
        // A failed commit leaves its temporary file behind, so meet its two failures earlier:
        // a folder in the way, and a full disk.
        if path.is_dir() {
            return Err("it is a folder".into());
        }
        let mut file = AtomicWriteFile::open(path)?;
        png::encode(&mut file, image, metadata)?;
        file.sync_all()?;
        Ok(file.commit()?)
    };
    encode().map_err(|cause| Error::Write { path: path.into(), cause: cause.to_string() })
}
