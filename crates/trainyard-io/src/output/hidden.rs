//! Hidden names beside a file, which do not pile up when their writers are killed.
//!
//! The names follow from the file's own, so the next writer finds them without listing the folder.
//! A living writer holds a lock on its name, and the system lifts that lock however it dies.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::destination::FileId;

/// A hidden file or folder, which is removed on drop unless it was renamed or kept.
#[derive(Debug)]
pub struct Hidden {
    path: PathBuf,
    file: File,
    is_kept: bool,
}

impl Hidden {
    /// Calls `create` on the first free name beside `target`.
    pub fn claim(target: &Path, create: impl Fn(&Path) -> io::Result<File>) -> io::Result<Self> {
        let mut slot = 0;
        loop {
            let path = name(target, slot);
            match create(&path) {
                Ok(file) if lock(&file) && is_at(&file, &path) => {
                    return Ok(Self { path, file, is_kept: false });
                }
                Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => return Err(cause),
                // The name is in use, or was swept before we could lock it.
                _ => slot += 1,
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    /// Puts the file that was claimed at `target`.
    pub fn rename(&mut self, target: &Path) -> io::Result<()> {
        // Where locks do not work, another writer may have swept it and taken its name.
        if !is_at(&self.file, &self.path) {
            self.keep();
            return Err(io::Error::other("not saved, because its temporary file was removed"));
        }
        fs::rename(&self.path, target)?;
        self.keep();
        Ok(())
    }

    /// Leaves whatever has the name alone from now on.
    pub fn keep(&mut self) {
        self.is_kept = true;
    }
}

impl Drop for Hidden {
    fn drop(&mut self) {
        if !self.is_kept {
            remove(&self.path);
        }
    }
}

/// Removes what killed writers of `target` left.
pub fn sweep(target: &Path) {
    /// Writers that finished leave gaps among the names in use.
    const ALWAYS_TRIED: usize = 4;
    for slot in 0.. {
        let path = name(target, slot);
        let opened = match fs::symlink_metadata(&path) {
            // NFS locks only files that are open for writing.
            Ok(found) if found.is_file() => File::options().write(true).open(&path),
            Ok(found) if found.is_dir() => File::open(&path),
            Err(_) if slot >= ALWAYS_TRIED => return,
            _ => continue,
        };
        if let Ok(file) = opened
            && lock(&file)
            && is_at(&file, &path)
        {
            remove(&path);
        }
    }
}

/// A checksum stands for the target's name, which may be as long as a name can be.
fn name(target: &Path, slot: usize) -> PathBuf {
    let checksum = crc32fast::hash(target.file_name().unwrap_or_default().as_encoded_bytes());
    target.with_file_name(format!(".trainyard-{checksum:08x}-{slot}.partial"))
}

/// False only if someone else holds the lock: a file system without locks must still work.
fn lock(file: &File) -> bool {
    !matches!(file.try_lock(), Err(TryLockError::WouldBlock))
}

fn is_at(file: &File, path: &Path) -> bool {
    match (file.metadata(), fs::symlink_metadata(path)) {
        (Ok(open), Ok(named)) => FileId::of(&open) == FileId::of(&named),
        _ => false,
    }
}

fn remove(path: &Path) {
    // What cannot be removed now is tried again by the next writer.
    let _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}
