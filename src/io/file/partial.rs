//! The hidden file that holds an output until it is whole.

use same_file::Handle;
use std::ffi::OsString;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use tempfile::TempPath;

/// Leaves room for the marks of a partial file within the usual limit of 255 bytes.
const MAX_MARKED_NAME: usize = 240;
/// Of one file at one time.
const MAX_WRITERS: usize = 1000;

/// It is removed when dropped. Its name follows from the final one, so a leftover is found without
/// listing a folder that other runs write to. It is locked, which tells it from a leftover.
pub(super) struct Partial {
    path: PathBuf,
    handle: Handle,
}

impl Partial {
    pub fn create(target: &Path, mut options: OpenOptions) -> io::Result<Self> {
        options.write(true).create_new(true);
        for path in (0..MAX_WRITERS).map(|writer| name(target, writer)) {
            // If it stays, the next name serves.
            let _ = remove_leftover(&path);
            let file = match options.open(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
                file => file?,
            };
            // Until it is locked, another run may take it for a leftover.
            if try_lock(&file) {
                let partial = Self { handle: Handle::from_file(file)?, path };
                if partial.is_ours() {
                    return Ok(partial);
                }
            }
        }
        Err(io::Error::other("too many other runs are writing it"))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&self) -> &File {
        self.handle.as_file()
    }

    /// Gives it its final name once it is on the disk. Unless it `replaces`, a name that is taken
    /// fails with [`ErrorKind::AlreadyExists`].
    pub fn publish(self, target: &Path, replaces: impl FnOnce() -> bool) -> io::Result<()> {
        sync(self.file())?;
        if !self.is_ours() {
            return Err(io::Error::other("another run is writing it too"));
        }
        if replaces() {
            return fs::rename(&self.path, target);
        }
        let mut path = TempPath::try_from_path(&self.path)?;
        path.disable_cleanup(true);
        match path.persist_noclobber(target).map_err(|failure| failure.error) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => {
                reserve_and_rename(&self.path, target)
            }
            result => result,
        }
    }

    /// False after the rename, or if a run that cannot see the lock has taken it for a leftover.
    fn is_ours(&self) -> bool {
        is_at(&self.handle, &self.path)
    }
}

impl Drop for Partial {
    fn drop(&mut self) {
        if self.is_ours() {
            let _ = fs::remove_file(&self.path);
        }
    }
}

/// `.NAME.partial` for the first writer, and `.NAME.partial1` and so on for those that overlap it.
fn name(target: &Path, writer: usize) -> PathBuf {
    let mut name = target.file_name().unwrap_or_default().to_owned();
    if name.len() > MAX_MARKED_NAME {
        let mut checksum = flate2::Crc::new();
        checksum.update(name.as_encoded_bytes());
        name = format!("{:08x}", checksum.sum()).into();
    }
    let mark = if writer == 0 { ".partial".into() } else { format!(".partial{writer}") };
    target.with_file_name(OsString::from_iter([".".as_ref(), &*name, mark.as_ref()]))
}

fn remove_leftover(path: &Path) -> io::Result<()> {
    if path.symlink_metadata()?.is_file() {
        // NFS locks only files that are open for writing.
        let handle = Handle::from_file(File::options().write(true).open(path)?)?;
        if try_lock(handle.as_file()) && is_at(&handle, path) {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

/// False only if another run holds the lock. Some file systems have no locks.
fn try_lock(file: &File) -> bool {
    !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}

fn is_at(handle: &Handle, path: &Path) -> bool {
    Handle::from_path(path).is_ok_and(|found| found == *handle)
}

/// For file systems with neither an exclusive rename nor hard links, such as some network shares.
fn reserve_and_rename(from: &Path, to: &Path) -> io::Result<()> {
    File::create_new(to)?;
    fs::rename(from, to).inspect_err(|_| drop(fs::remove_file(to)))
}

/// On macOS `sync_all` asks for `F_FULLFSYNC`, which SMB shares lack. Some mounts lack `fsync` too.
#[cfg(unix)]
pub(super) fn sync(file: &File) -> io::Result<()> {
    or_if_unsupported(file.sync_all(), || {
        or_if_unsupported(rustix::fs::fsync(file).map_err(Into::into), || Ok(()))
    })
}

#[cfg(not(unix))]
pub(super) fn sync(file: &File) -> io::Result<()> {
    file.sync_all()
}

#[cfg(unix)]
fn or_if_unsupported(
    result: io::Result<()>,
    instead: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    use rustix::io::Errno;
    let unsupported = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::INVAL, Errno::NOSYS];
    match result.as_ref().err().and_then(Errno::from_io_error) {
        Some(errno) if unsupported.contains(&errno) => instead(),
        _ => result,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reserved_name_replaces_nothing_and_leaves_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let [new, old, free] = ["new", "old", "free"].map(|name| folder.path().join(name));
        assert!(reserve_and_rename(&new, &free).is_err() && !free.exists());
        fs::write(&new, "new").unwrap();
        fs::write(&old, "old").unwrap();
        assert_eq!(reserve_and_rename(&new, &old).unwrap_err().kind(), ErrorKind::AlreadyExists);
        reserve_and_rename(&new, &free).unwrap();
        assert_eq!([old, free].map(|path| fs::read_to_string(path).unwrap()), ["old", "new"]);
    }

    #[cfg(unix)]
    #[test]
    fn a_missing_sync_is_no_failure_but_a_failed_one_is() {
        use rustix::io::Errno;
        let pipe = File::from(std::os::fd::OwnedFd::from(io::pipe().unwrap().1));
        assert!(pipe.sync_all().is_err() && sync(&pipe).is_ok());
        let after = |errno: Errno| or_if_unsupported(Err(errno.into()), || Ok(())).is_ok();
        assert!(after(Errno::NOTSUP) && !after(Errno::IO) && !after(Errno::NOSPC));
    }
}
