//! An output that is a folder, hidden until it is whole.

use super::access::Access;
use super::partial::{Partial, sync};
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// It is removed when dropped. It is named after a [`Partial`], whose lock tells it from a leftover.
pub(in crate::io) struct PartialFolder {
    root: PathBuf,
    /// Where a folder that is replaced waits for its removal.
    replaced: PathBuf,
    files: OpenOptions,
    folders: DirBuilder,
    _lock: Partial,
}

impl PartialFolder {
    pub(super) fn create(target: &Path, parent: &Path, limits: &[Access]) -> io::Result<Self> {
        let (mut files, mut folders) = Access::options(limits, parent)?;
        let lock = Partial::create(target, files.clone())?;
        let [root, replaced] = ["new", "old"].map(|mark| lock.path().with_added_extension(mark));
        remove(&root)?;
        remove(&replaced)?;
        folders.create(&root)?;
        files.write(true).create_new(true);
        folders.recursive(true);
        Ok(Self { root, replaced, files, folders, _lock: lock })
    }

    /// Adds a file at a relative path.
    pub fn add(&self, name: impl AsRef<Path>, mut content: impl Read) -> io::Result<()> {
        let path = self.root.join(name);
        self.folders.create(path.parent().unwrap_or(&self.root))?;
        let mut file = self.files.open(path)?;
        io::copy(&mut content, &mut file)?;
        sync(&file)
    }

    /// A file without a name, on the same disk.
    pub fn scratch_file(&self) -> io::Result<File> {
        tempfile::tempfile_in(&self.root)
    }

    /// As [`Partial::publish`].
    pub(super) fn publish(self, target: &Path, replaces: impl FnOnce() -> bool) -> io::Result<()> {
        for entry in WalkDir::new(&self.root)
            .into_iter()
            .filter_entry(|e| cfg!(unix) && e.file_type().is_dir())
        {
            sync(&File::open(entry?.path())?)?;
        }
        let is_taken = || target.symlink_metadata().is_ok();
        let replaces = is_taken() && replaces();
        if replaces {
            fs::rename(target, &self.replaced)?;
        } else if is_taken() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        // This fails if a file, or a folder with content, has taken the name just now.
        fs::rename(&self.root, target).map_err(|error| match is_taken() {
            true => ErrorKind::AlreadyExists.into(),
            false => {
                let _ = replaces.then(|| fs::rename(&self.replaced, target));
                error
            }
        })
    }
}

impl Drop for PartialFolder {
    fn drop(&mut self) {
        let _ = [&self.root, &self.replaced].map(|path| remove(path));
    }
}

/// Follows no link.
fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
