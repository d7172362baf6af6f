//! Who may read a file that is made from other files.

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io;

/// The permission bits and the group of a file. Systems without them have nothing to compare.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Access {
    #[cfg(unix)]
    mode: u32,
    #[cfg(unix)]
    group: u32,
}

#[cfg(unix)]
mod unix {
    use super::*;
    use std::fs::Permissions;
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
    use std::path::Path;

    impl Access {
        pub fn of(file: &Metadata) -> Self {
            // Those who cannot enter a folder can read nothing in it.
            let reachable = if file.is_dir() { (file.mode() & 0o111) * 0o7 } else { 0o777 };
            Self { mode: file.mode() & reachable, group: file.gid() }
        }

        /// Options for new files and folders in `folder` that are no more open than any of `limits`.
        pub fn options(limits: &[Self], folder: &Path) -> io::Result<(OpenOptions, DirBuilder)> {
            // The folder and the system decide a new file's group, and an empty one shows it.
            let matters = limits.iter().any(|limit| limit.allows(None) != limit.mode | 0o700);
            let trial = matters.then(|| tempfile::tempfile_in(folder)?.metadata()).transpose()?;
            let mode = 0o666 & allowed(limits, trial.map(|trial| trial.gid()));
            let (mut files, mut folders) = (File::options(), DirBuilder::new());
            files.mode(mode);
            // Whoever may read may also enter.
            folders.mode(mode | (mode & 0o444) >> 2);
            Ok((files, folders))
        }

        /// Gives `file` these permissions, as far as `limits` allow.
        pub fn pass_on(self, file: &File, limits: &[Self]) -> io::Result<()> {
            let group = Some(file.metadata()?.gid());
            let mode = self.mode & self.allows(group) & allowed(limits, group);
            file.set_permissions(Permissions::from_mode(mode))
        }

        /// The bits that a file of `group` may have. Its owner is not limited, so that a read-only
        /// input gives an output that can be replaced.
        fn allows(self, group: Option<u32>) -> u32 {
            // Under another group, anyone may move between the group's class and the others'.
            let common = self.mode & (self.mode >> 3) & 0o7;
            0o700 | if group == Some(self.group) { self.mode } else { common * 0o11 }
        }
    }

    fn allowed(limits: &[Access], group: Option<u32>) -> u32 {
        limits.iter().fold(0o777, |mode, limit| mode & limit.allows(group))
    }

    #[test]
    fn another_group_gets_only_what_everyone_had() {
        let of_seven = |mode| Access { mode, group: 7 };
        for (modes, same, other) in [
            (&[0o640][..], 0o740, 0o700),
            (&[0o664], 0o764, 0o744),
            (&[0o604], 0o704, 0o700),
            (&[0o444, 0o660], 0o740, 0o700),
        ] {
            let limits: Vec<_> = modes.iter().copied().map(of_seven).collect();
            assert_eq!([7, 8].map(|group| allowed(&limits, Some(group))), [same, other]);
        }
    }
}

#[cfg(not(unix))]
impl Access {
    pub fn of(_: &Metadata) -> Self {
        Self {}
    }

    pub fn options(_: &[Self], _: &std::path::Path) -> io::Result<(OpenOptions, DirBuilder)> {
        Ok((File::options(), DirBuilder::new()))
    }

    pub fn pass_on(self, _: &File, _: &[Self]) -> io::Result<()> {
        Ok(())
    }
}
