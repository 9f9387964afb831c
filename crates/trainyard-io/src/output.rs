use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use flate2::Compression;
use flate2::write::GzEncoder;

use crate::error::{Error, Fault, Place, Result};

/// A buffered file that replaces the one at its path only on [`commit`](Self::commit).
///
/// If it is dropped, a write fails or the process is killed, the old file stays whole. A path that
/// ends in `.gz` is compressed. `-` (standard output), pipes and devices are written directly.
pub struct Output {
    path: PathBuf,
    writer: BufWriter<Encoder>,
    failed: bool,
}

enum Encoder {
    Plain(Sink),
    Gzip(Box<GzEncoder<Sink>>),
}

enum Sink {
    Atomic(AtomicWriteFile),
    Stream(Box<dyn Write + Send>),
}

/// Replaces the file at `path` with `bytes`, as an [`Output`] does.
pub fn write_file(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut output = Output::create(path)?;
    output.put(bytes.as_ref())?;
    output.commit()
}

impl Output {
    /// Starts a file. Call this before long work, since it shows whether `path` can be written.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::named(path.as_ref(), path.as_ref())
    }

    /// Starts a file at `location` that messages call `path`.
    pub(crate) fn named(location: &Path, path: &Path) -> Result<Self> {
        let sink = Sink::open(location).map_err(|cause| Place::file(path).error(cause))?;
        let encoder = if path.extension().is_some_and(|last| last.eq_ignore_ascii_case("gz")) {
            Encoder::Gzip(Box::new(GzEncoder::new(sink, Compression::default())))
        } else {
            Encoder::Plain(sink)
        };
        let writer = BufWriter::with_capacity(32 << 10, encoder);
        Ok(Self { path: path.to_owned(), writer, failed: false })
    }

    /// The name used in messages.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes all of `bytes`. Unlike [`Write::write_all`], its error names the file.
    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.write_all(bytes).map_err(|cause| self.error(cause))
    }

    /// Flushes the data to disk and puts the file in place.
    pub fn commit(self) -> Result<()> {
        let Self { path, writer, failed } = self;
        let finish = || {
            if failed {
                return Err(io::Error::other("not saved, because an earlier write failed"));
            }
            let sink = match writer.into_inner()? {
                Encoder::Plain(sink) => sink,
                Encoder::Gzip(encoder) => encoder.finish()?,
            };
            match sink {
                Sink::Atomic(file) => file.commit(),
                Sink::Stream(mut stream) => stream.flush(),
            }
        };
        finish().map_err(|cause| Place::file(&path).error(cause))
    }

    pub(crate) fn error(&self, fault: impl Into<Fault>) -> Error {
        Place::file(&self.path).error(fault)
    }

    fn noting_failure<T>(&mut self, result: io::Result<T>) -> io::Result<T> {
        self.failed |= result.as_ref().is_err_and(|e| e.kind() != io::ErrorKind::Interrupted);
        result
    }
}

impl Sink {
    fn open(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Stream(Box::new(io::stdout())));
        }
        // These name an open descriptor, whose file a shell may be appending to.
        let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
            .iter()
            .any(|prefix| path.starts_with(prefix));
        match fs::metadata(path) {
            Ok(metadata) if is_descriptor || !metadata.is_file() => {
                Ok(Self::Stream(Box::new(File::options().append(true).open(path)?)))
            }
            Ok(metadata) if metadata.permissions().readonly() => {
                Err(io::Error::new(io::ErrorKind::PermissionDenied, "the file is read-only"))
            }
            // Resolving links replaces the file behind them and keeps the links.
            Ok(_) => AtomicWriteFile::open(path.canonicalize()?).map(Self::Atomic),
            Err(_) => AtomicWriteFile::open(path).map(Self::Atomic),
        }
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Atomic(file) => file,
            Self::Stream(stream) => stream,
        }
    }
}

impl Encoder {
    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Plain(sink) => sink,
            Self::Gzip(encoder) => encoder,
        }
    }
}

macro_rules! write_through {
    ($($wrapper:ty),*) => {$(
        impl Write for $wrapper {
            fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
                self.writer().write(bytes)
            }

            fn flush(&mut self) -> io::Result<()> {
                self.writer().flush()
            }
        }
    )*};
}
write_through!(Sink, Encoder);

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.writer.write(bytes);
        self.noting_failure(result)
    }

    fn flush(&mut self) -> io::Result<()> {
        let result = self.writer.flush();
        self.noting_failure(result)
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").field("path", &self.path).finish()
    }
}
