//! What a path leads to, behind all its links and other names.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

/// Where the bytes for a path go.
pub enum Destination {
    StandardOutput,
    /// A pipe, a device or an open descriptor, whose file a shell may be appending to.
    Stream,
    /// The regular file at this absolute path without links, which need not exist.
    File(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::StandardOutput);
        }
        let metadata = match fs::metadata(path) {
            Ok(metadata) => metadata,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                return follow_links(path).map(Self::File);
            }
            Err(cause) => return Err(cause),
        };
        let end = follow_links(path)?;
        // Anyone may name /dev/null or the terminal without meaning standard output.
        let is_shared = is_device(&metadata) && !is_descriptor(&end);
        let is_same = FileId::of(&metadata).is_some_and(|id| Some(id) == FileId::standard_output());
        Ok(if end == Path::new("/dev/fd/1") || (is_same && !is_shared) {
            Self::StandardOutput
        } else if is_descriptor(&end) || !metadata.is_file() {
            Self::Stream
        } else {
            Self::File(end)
        })
    }
}

/// The absolute path at the end of a chain of links. Unlike [`fs::canonicalize`], it allows the
/// last name not to exist, and it stops at an open descriptor.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    const MOST_LINKS: usize = 40;
    let mut path = std::path::absolute(path)?;
    for _ in 0..=MOST_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return path.canonicalize();
        };
        let folder = folder.canonicalize()?;
        let here = folder.join(name);
        if is_descriptor(&here) || !here.is_symlink() {
            return Ok(here);
        }
        path = folder.join(here.read_link()?);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn is_descriptor(path: &Path) -> bool {
    path.parent().is_some_and(|folder| {
        folder == Path::new("/dev/fd") || (folder.starts_with("/proc") && folder.ends_with("fd"))
    })
}

#[cfg(unix)]
fn is_device(metadata: &Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_char_device(&metadata.file_type())
}

#[cfg(not(unix))]
fn is_device(_: &Metadata) -> bool {
    false
}

/// The same for all names of one file. Only Unix has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u64, u64);

#[cfg(unix)]
impl FileId {
    pub fn of(metadata: &Metadata) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;
        Some(Self(metadata.dev(), metadata.ino()))
    }

    pub fn standard_input() -> Option<Self> {
        Self::of_stream(io::stdin())
    }

    pub fn standard_output() -> Option<Self> {
        Self::of_stream(io::stdout())
    }

    fn of_stream(stream: impl std::os::fd::AsFd) -> Option<Self> {
        let file = fs::File::from(stream.as_fd().try_clone_to_owned().ok()?);
        Self::of(&file.metadata().ok()?)
    }
}

#[cfg(not(unix))]
impl FileId {
    pub fn of(_: &Metadata) -> Option<Self> {
        None
    }

    pub fn standard_input() -> Option<Self> {
        None
    }

    pub fn standard_output() -> Option<Self> {
        None
    }
}
