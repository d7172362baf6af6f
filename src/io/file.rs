//! Opening and replacing files, with errors that name them.

use crate::{Error, Result};
use same_file::Handle;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

/// Why reading or writing failed, in words for the user.
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Leaves room for the marks of a temporary file within the usual limit of 255 bytes.
const MAX_MARKED_NAME: usize = 240;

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
/// the disk fails. A process that is killed leaves `.NAME.partial`, which the next write of the
/// same path removes.
///
/// # Errors
/// [`Error::Write`], with the cause.
pub fn write_whole(
    path: impl AsRef<Path>,
    fill: impl FnOnce(&mut BufWriter<&File>) -> Result<(), Cause>,
) -> Result<()> {
    let path = path.as_ref();
    let write = || -> Result<(), Cause> {
        if path.is_dir() {
            return Err("it is a folder".into());
        }
        let partial = Partial::create(path)?;
        let file = partial.handle.as_file();
        if let Ok(replaced) = path.metadata() {
            // Some file systems have no permissions.
            let _ = file.set_permissions(replaced.permissions());
        }
        let mut buffered = BufWriter::new(file);
        fill(&mut buffered)?;
        buffered.flush()?;
        file.sync_all()?;
        if !partial.is_ours() {
            return Err("another run is writing it too".into());
        }
        Ok(fs::rename(&partial.path, path)?)
    };
    write().map_err(|cause| Error::Write { path: path.into(), cause: cause.to_string() })
}

/// A temporary file, removed when dropped. Its name follows from the final one, so a leftover is
/// found without listing a folder that other runs write to.
struct Partial {
    path: PathBuf,
    handle: Handle,
}

impl Partial {
    fn create(target: &Path) -> std::io::Result<Self> {
        let mut name = target.file_name().unwrap_or_default().to_owned();
        if name.len() > MAX_MARKED_NAME {
            let mut checksum = flate2::Crc::new();
            checksum.update(name.as_encoded_bytes());
            name = format!("{:08x}", checksum.sum()).into();
        }
        let marked = OsString::from_iter([".".as_ref(), &*name, ".partial".as_ref()]);
        let path = target.with_file_name(marked);
        // If a leftover stays, creating the file says why.
        let _ = fs::remove_file(&path);
        Ok(Self { handle: Handle::from_file(File::create_new(&path)?)?, path })
    }

    /// False after the rename, or if another run has taken it for a leftover.
    fn is_ours(&self) -> bool {
        Handle::from_path(&self.path).is_ok_and(|found| found == self.handle)
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        if self.is_ours() {
            let _ = fs::remove_file(&self.path);
        }
    }
}
