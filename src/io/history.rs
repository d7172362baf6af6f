//! The lines in which a file records what this program did to it.

use super::file::reading;
use super::foreign::Kind;
use super::{Format, Metadata, Saving, fits, jpeg, mrc, nifti, png, tiff, zarr};
use crate::Result;
use std::path::Path;

const PROGRAM: &str = concat!(env!("CARGO_PKG_NAME"), " ");

/// The lines that [`Saving::history`] has left in a file, the oldest first. Each has the form
/// `denoise-image VERSION: TEXT`. No samples are read.
///
/// # Errors
/// [`Error::Read`](crate::Error::Read), with the cause.
pub fn read_history(path: impl AsRef<Path>) -> Result<Vec<String>> {
    let path = path.as_ref();
    if zarr::is_zarr(path) {
        return super::file::naming_input(path, || zarr::history(path));
    }
    reading(path, |mut file| match Format::detect(&mut file)? {
        Kind::Own(Format::Png) => png::history(file),
        Kind::Own(Format::Jpeg) => jpeg::history(file),
        Kind::Own(Format::Tiff) => tiff::history(file),
        Kind::Own(Format::Fits) => fits::history(file),
        Kind::Own(Format::Mrc) => mrc::history(file),
        Kind::Own(Format::Nifti) => nifti::history(file),
        Kind::Gzip if Format::of_file(path)? == Format::Nifti => {
            nifti::history(flate2::bufread::MultiGzDecoder::new(file))
        }
        _ => Ok(Vec::new()),
    })
}

pub(super) fn line(text: &str) -> String {
    let text = text.replace(|c: char| !c.is_ascii_graphic(), " ");
    format!("{PROGRAM}{}: {}", env!("CARGO_PKG_VERSION"), text.trim())
}

pub(super) fn is_ours(text: &[u8]) -> bool {
    text.starts_with(PROGRAM.as_bytes())
}

/// Those of `texts` that this program wrote.
pub(super) fn ours(texts: impl IntoIterator<Item: AsRef<[u8]>>) -> Vec<String> {
    let own = texts.into_iter().filter(|text| is_ours(text.as_ref()));
    own.map(|text| String::from_utf8_lossy(text.as_ref()).trim_end_matches([' ', '\0']).into())
        .collect()
}

/// As [`ours`], for lines that run on through records of one width.
pub(super) fn ours_in_records<'a>(records: impl IntoIterator<Item = &'a [u8]>) -> Vec<String> {
    let (mut lines, mut runs_on) = (Vec::<Vec<u8>>::new(), false);
    for record in records {
        match lines.last_mut().filter(|_| runs_on && !is_ours(record)) {
            Some(line) => line.extend(record),
            None => lines.push(record.into()),
        }
        // A full record may end in the space between two words.
        runs_on = record.trim_ascii_end().len() + 1 >= record.len();
    }
    ours(lines)
}

impl Saving {
    /// The lines to add to a file. One that `is_own` has the earlier ones already.
    pub(super) fn history_lines(&self, metadata: &Metadata, is_own: bool) -> Vec<String> {
        let earlier = metadata.history.iter().filter(|_| !is_own).cloned();
        earlier.chain(self.history.as_deref().map(line)).collect()
    }
}
