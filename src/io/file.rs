//! Opening and replacing files, with errors that name them.

use crate::{Error, Result};
use atomic_write_file::AtomicWriteFile;
use std::fs::File;
use std::io::{BufReader, BufWriter, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

/// Why reading or writing failed, in words for the user.
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

pub(super) type Input = BufReader<File>;

pub(super) fn reading<T>(path: &Path, decode: impl FnOnce(Input) -> Result<T, Cause>) -> Result<T> {
    let read = || decode(BufReader::new(File::open(path)?));
    // A fault in a codec must not end a run over many files.
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err("it is damaged in a way that stopped its decoder".into()))
        .map_err(|cause| Error::Read { path: path.into(), cause: cause.to_string() })
}

pub(super) fn length(file: &Input) -> Result<u64, Cause> {
    Ok(file.get_ref().metadata()?.len())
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
