//! A new file on its way to replacing an old one.
//!
//! The crates for this give their temporary files random names. After a kill nobody can tell those
//! from a user's own files, so they stay for good.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::access::copy_access;
use super::hidden::{self, Hidden};

/// A file that is being written.
#[derive(Debug)]
pub struct Staged {
    target: PathBuf,
    storage: Storage,
}

#[derive(Debug)]
enum Storage {
    /// It vanishes with the process.
    #[cfg(target_os = "linux")]
    Unnamed(File),
    Hidden(Hidden),
}

/// A whole file, on disk, one rename away from its target.
#[derive(Debug)]
pub struct Ready {
    pub target: PathBuf,
    pub hidden: Hidden,
}

impl Staged {
    /// `target` is absolute and no link.
    pub fn create(target: PathBuf) -> io::Result<Self> {
        Self::create_in(target, Storage::best)
    }

    fn create_in(target: PathBuf, storage: fn(&Path) -> io::Result<Storage>) -> io::Result<Self> {
        if fs::metadata(&target).is_ok_and(|old| old.permissions().readonly()) {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"));
        }
        hidden::sweep(&target);
        let staged = Self { storage: storage(&target)?, target };
        copy_access(&staged.target, staged.file())?;
        Ok(staged)
    }

    pub fn file(&self) -> &File {
        match &self.storage {
            #[cfg(target_os = "linux")]
            Storage::Unnamed(file) => file,
            Storage::Hidden(hidden) => hidden.file(),
        }
    }

    /// Does the slow part of saving, while the file may still have no name.
    pub fn sync(&self) -> io::Result<()> {
        // The old file's mode may have been tightened during a long run.
        copy_access(&self.target, self.file())?;
        self.file().sync_all()
    }

    /// Follows [`sync`](Self::sync).
    pub fn into_ready(self) -> io::Result<Ready> {
        let hidden = match self.storage {
            #[cfg(target_os = "linux")]
            Storage::Unnamed(file) => unnamed::link(&file, &self.target)?,
            Storage::Hidden(hidden) => hidden,
        };
        Ok(Ready { target: self.target, hidden })
    }

    /// Follows [`sync`](Self::sync).
    pub fn replace_target(self) -> io::Result<()> {
        let Ready { target, mut hidden } = self.into_ready()?;
        hidden.rename(&target)?;
        sync_folder_of(&target)
    }
}

impl Storage {
    fn best(target: &Path) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(file) = unnamed::create(target) {
            return Ok(Self::Unnamed(file));
        }
        Self::hidden(target)
    }

    fn hidden(target: &Path) -> io::Result<Self> {
        let mut options = File::options();
        options.write(true).create_new(true);
        // Nobody else may open it before it has the old file's mode.
        #[cfg(unix)]
        if target.exists() {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        }
        Hidden::claim(target, |path| options.open(path)).map(Self::Hidden)
    }
}

/// Makes a rename to `path` survive a power cut.
pub fn sync_folder_of(path: &Path) -> io::Result<()> {
    // Windows opens no folder, and Unix none that may only be written to.
    match path.parent().map(File::open) {
        Some(Ok(folder)) => folder.sync_all(),
        _ => Ok(()),
    }
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    use super::{File, Hidden, Path, PathBuf, io};

    /// `None` if the file system has no such files, or they could not be named later.
    pub fn create(target: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = File::from(open(target.parent()?, flags, Mode::from_raw_mode(0o666)).ok()?);
        descriptor(&file).exists().then_some(file)
    }

    pub fn link(file: &File, target: &Path) -> io::Result<Hidden> {
        // Locked before it has a name, it is never taken for a leftover.
        let _ = file.try_lock();
        let hidden = Hidden::claim(target, |path| {
            linkat(CWD, descriptor(file), CWD, path, AtFlags::SYMLINK_FOLLOW)?;
            file.try_clone()
        })?;
        // Btrfs does not sync a file that has no name.
        file.sync_data()?;
        Ok(hidden)
    }

    fn descriptor(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    /// As on a file system with unnamed files, and as on one without.
    const STORAGES: [fn(&Path) -> io::Result<Storage>; 2] = [Storage::best, Storage::hidden];

    fn start(target: &Path, storage: fn(&Path) -> io::Result<Storage>, text: &str) -> Staged {
        let staged = Staged::create_in(target.to_owned(), storage).unwrap();
        staged.file().write_all(text.as_bytes()).unwrap();
        staged
    }

    fn count_files(folder: &Path) -> usize {
        fs::read_dir(folder).unwrap().count()
    }

    #[test]
    fn what_a_kill_leaves_is_removed_by_the_next_writer() {
        for storage in STORAGES {
            let folder = tempfile::tempdir().unwrap();
            let target = folder.path().join("model");
            for _ in 0..3 {
                // A kill closes the file and removes nothing.
                start(&target, storage, "killed").into_ready().unwrap().hidden.keep();
                assert_eq!(count_files(folder.path()), 1);
            }
            start(&target, storage, "whole").replace_target().unwrap();
            assert_eq!(fs::read(&target).unwrap(), b"whole");
            drop(start(&target, storage, "failed"));
            assert_eq!(count_files(folder.path()), 1);
        }
    }

    #[test]
    fn a_living_writer_keeps_its_file() {
        for storage in STORAGES {
            let folder = tempfile::tempdir().unwrap();
            let target = folder.path().join("model");
            let mut slow = start(&target, storage, "slow").into_ready().unwrap();
            start(&target, storage, "fast").replace_target().unwrap();
            assert_eq!(fs::read(&target).unwrap(), b"fast");
            slow.hidden.rename(&target).unwrap();
            assert_eq!(fs::read(&target).unwrap(), b"slow");
            assert_eq!(count_files(folder.path()), 1);
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_private_file_is_private_while_it_is_written() {
        use std::os::unix::fs::PermissionsExt;

        let folder = tempfile::tempdir().unwrap();
        let target = folder.path().join("model");
        fs::write(&target, "old").unwrap();
        fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
        for storage in STORAGES {
            let metadata = start(&target, storage, "new").file().metadata().unwrap();
            assert_eq!(metadata.permissions().mode() & 0o777, 0o640);
        }
    }
}
