//! Writing a file whole, without harm to other files or to privacy.

use super::Cause;
use super::access::Access;
use super::folder::PartialFolder;
use super::partial::Partial;
use crate::io::{Format, is_zarr};
use crate::{Error, Result};
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufWriter, ErrorKind, Write};
use std::path::Path;
use walkdir::WalkDir;

const EXISTS: &str = "it exists; choose another name, or allow it to be replaced";

/// What becomes of a file that has the name of the one to write, even if it appears meanwhile.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum IfExists {
    /// It is replaced, and passes its permissions on.
    #[default]
    Replace,
    /// It stays, and the write fails.
    Keep,
    /// As [`IfExists::Keep`], but an empty file or folder is replaced.
    KeepUnlessEmpty,
}

impl IfExists {
    /// Whether something is at `path` that must stay.
    pub fn keeps(self, path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        path.symlink_metadata().is_ok() && !self.replaces(path)
    }

    fn replaces(self, path: &Path) -> bool {
        match self {
            Self::Replace => true,
            Self::Keep => false,
            Self::KeepUnlessEmpty => {
                path.symlink_metadata().is_ok_and(|found| match found.is_dir() {
                    true => is_empty_folder(path),
                    false => found.is_file() && found.len() == 0,
                })
            }
        }
    }
}

/// What a write may replace, and who may read the result. By default it replaces any file, and a
/// new one has the system's usual permissions.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Safeguards {
    if_exists: IfExists,
    sources: Vec<Access>,
}

impl Safeguards {
    /// Sets what becomes of a file that has the same name.
    pub fn if_exists(self, if_exists: IfExists) -> Self {
        Self { if_exists, ..self }
    }

    /// On Unix, makes the file no more open to its group and to others than any of `sources` is
    /// now. A Zarr counts with all that it holds. Anything else but a regular file sets no limit.
    pub fn as_private_as(mut self, sources: impl IntoIterator<Item: AsRef<Path>>) -> Self {
        self.sources.extend(sources.into_iter().flat_map(|path| accesses(path.as_ref())));
        self.sources.sort_unstable();
        self.sources.dedup();
        self
    }

    /// Finds out, before the content is made, whether `path` can be written.
    ///
    /// # Errors
    /// [`Error::Write`] if its name is taken, or its folder takes no new file.
    pub fn check(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        naming(path, || {
            self.check_name(path)?;
            let folder = folder_of(path);
            let name = folder.display();
            match tempfile::tempfile_in(folder) {
                Ok(_) => Ok(()),
                Err(_) if !folder.is_dir() => Err(format!("there is no folder {name}").into()),
                Err(error) => {
                    Err(format!("the folder {name} takes no new file: {}", error.kind()).into())
                }
            }
        })
    }

    /// Writes any file. It appears whole, or not at all if `fill` or the disk fails. A process that
    /// is killed leaves `.NAME.partial`, which the next write of the same path removes.
    ///
    /// # Errors
    /// [`Error::Write`], with the cause.
    pub fn write(
        &self,
        path: impl AsRef<Path>,
        fill: impl FnOnce(&mut BufWriter<&File>) -> Result<(), Cause>,
    ) -> Result<()> {
        let path = path.as_ref();
        naming(path, || {
            self.check_name(path)?;
            let replaced = path.metadata().ok().map(|file| Access::of(&file));
            let limits: Vec<_> = self.sources.iter().copied().chain(replaced).collect();
            let partial = Partial::create(path, Access::options(&limits, folder_of(path))?.0)?;
            let mut buffered = BufWriter::new(partial.file());
            fill(&mut buffered)?;
            buffered.flush()?;
            drop(buffered);
            if let Some(replaced) = replaced {
                // Some file systems have no permissions.
                let _ = replaced.pass_on(partial.file(), &self.sources);
            }
            published(partial.publish(path, || self.if_exists.replaces(path)))
        })
    }

    /// As [`Safeguards::write`], for a Zarr. It replaces no folder but a Zarr or an empty one.
    pub(in crate::io) fn write_folder(
        &self,
        path: &Path,
        fill: impl FnOnce(&PartialFolder) -> Result<(), Cause>,
    ) -> Result<()> {
        // With a slash at its end, the name of a link would stand for the folder behind it.
        let path = path.components().as_path();
        naming(path, || {
            self.check_name(path)?;
            let limits: Vec<_> = self.sources.iter().copied().chain(accesses(path)).collect();
            let partial = PartialFolder::create(path, folder_of(path), &limits)?;
            fill(&partial)?;
            published(
                partial.publish(path, || self.if_exists.replaces(path) && !is_other_folder(path)),
            )
        })
    }

    fn check_name(&self, path: &Path) -> Result<(), Cause> {
        match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::InvalidFilename => Err(error.into()),
            _ if path.is_dir() && Format::from_path(path) != Some(Format::Zarr) => {
                Err("it is a folder".into())
            }
            _ if is_other_folder(path) => {
                Err("it is a folder and no Zarr, so it is never replaced".into())
            }
            _ if self.if_exists.keeps(path) => Err(EXISTS.into()),
            _ => Ok(()),
        }
    }
}

/// As [`Safeguards::write`] by default: it replaces any other file at `path`.
///
/// # Errors
/// [`Error::Write`], with the cause.
pub fn write_whole(
    path: impl AsRef<Path>,
    fill: impl FnOnce(&mut BufWriter<&File>) -> Result<(), Cause>,
) -> Result<()> {
    Safeguards::default().write(path, fill)
}

/// Of a regular file, or of all in a Zarr.
fn accesses(path: &Path) -> BTreeSet<Access> {
    if !is_zarr(path) {
        return path.metadata().iter().filter(|found| found.is_file()).map(Access::of).collect();
    }
    let entries = WalkDir::new(path).follow_links(true).into_iter().flatten();
    entries.flat_map(|entry| entry.path().metadata()).map(|found| Access::of(&found)).collect()
}

fn is_empty_folder(path: &Path) -> bool {
    path.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

/// Whether it is a folder with content, and no Zarr.
fn is_other_folder(path: &Path) -> bool {
    path.is_dir() && !is_zarr(path) && !is_empty_folder(path)
}

fn published(result: std::io::Result<()>) -> Result<(), Cause> {
    match result {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(EXISTS.into()),
        result => Ok(result?),
    }
}

fn naming(path: &Path, write: impl FnOnce() -> Result<(), Cause>) -> Result<()> {
    write().map_err(|cause| Error::Write { path: path.into(), cause: cause.to_string() })
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
