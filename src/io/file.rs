//! Opening and writing files, with errors that name them.

mod access;
mod folder;
mod partial;
mod safeguards;

pub(super) use folder::PartialFolder;
pub use safeguards::{IfExists, Safeguards, write_whole};

use crate::{Error, Result};
use std::fs::File;
use std::io::BufReader;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

/// Why reading or writing failed, in words for the user.
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

pub(super) type Input = BufReader<File>;

pub(super) fn reading<T>(path: &Path, decode: impl FnOnce(Input) -> Result<T, Cause>) -> Result<T> {
    naming_input(path, || decode(BufReader::new(File::open(path)?)))
}

pub(super) fn naming_input<T>(path: &Path, read: impl FnOnce() -> Result<T, Cause>) -> Result<T> {
    // A fault in a codec must not end a run over many files.
    catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err("it is damaged in a way that stopped its decoder".into()))
        .map_err(|cause| Error::Read { path: path.into(), cause: cause.to_string() })
}

pub(super) fn length(file: &Input) -> Result<u64, Cause> {
    Ok(file.get_ref().metadata()?.len())
}
