//! Image files. The content decides the format of an input, and the extension that of an output.

mod npy;
mod png;
mod raw;

pub use npy::{read_array, write_array};

use crate::{Error, Image, Orientation, Result};
use atomic_write_file::AtomicWriteFile;
use image::ImageFormat;
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Write};
use std::path::Path;

/// Files with more pixels are refused before anything is allocated for them.
pub const MAX_PIXELS: usize = 1 << 31;

/// Enough of a file to tell its format.
const SIGNATURE_BYTES: u64 = 32;

/// Why reading or writing failed, in words for the user.
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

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
    reading(path.as_ref(), decode)
}

fn reading<T>(path: &Path, decode: impl FnOnce(BufReader<File>) -> Result<T, Cause>) -> Result<T> {
    let decoded = File::open(path).map_err(Cause::from).map(BufReader::new).and_then(decode);
    decoded.map_err(|cause| Error::Read { path: path.into(), cause: cause.to_string() })
}

fn decode(mut file: BufReader<File>) -> Result<(Image, Metadata), Cause> {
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
    write_whole(&path, |file| {
        if !is_writable(&path) {
            return Err("its name must end in .png".into());
        }
        png::encode(file, image, metadata)
    })
}

/// Writes any file, replacing any other at `path`. It appears whole, or not at all if `fill` or
/// the disk fails.
///
/// # Errors
/// [`Error::Write`], with the cause.
pub fn write_whole(
    path: impl AsRef<Path>,
    fill: impl FnOnce(&mut BufWriter<&File>) -> Result<(), Cause>,
) -> Result<()> {
    let path = path.as_ref();
    let write = || -> Result<(), Cause> {
        // A failed commit leaves its temporary file behind, so meet its two failures earlier:
        // a folder in the way, and a full disk.
        if path.is_dir() {
            return Err("it is a folder".into());
        }
        let file = AtomicWriteFile::open(path)?;
        let mut buffered = BufWriter::new(file.as_file());
        fill(&mut buffered)?;
        buffered.flush()?;
        drop(buffered);
        file.sync_all()?;
        Ok(file.commit()?)
    };
    write().map_err(|cause| Error::Write { path: path.into(), cause: cause.to_string() })
}
