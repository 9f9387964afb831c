//! The one way to write a file.

mod access;
mod destination;
mod group;
mod hidden;
mod overlap;
mod staged;

use std::fmt;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use flate2::Compression;
use flate2::write::GzEncoder;

use self::destination::Destination;
pub use self::group::OutputGroup;
pub use self::overlap::check_not_replacing;
use self::staged::Staged;
use crate::error::{Error, Fault, Place, Result};

/// A buffered file that replaces the one at its path only on [`commit`](Self::commit).
///
/// If it is dropped, a write fails or the process is killed, the old file stays whole. The new file
/// has the old one's mode, and a link is written through. A path that ends in `.gz` is compressed.
/// `-` (standard output), pipes and devices are written directly.
pub struct Output {
    path: PathBuf,
    writer: BufWriter<Encoder>,
    failed: bool,
    is_standard_output: bool,
    /// Takes the finished file, in place of its path. A stream has none to hand over.
    group: Option<Sender<Option<Staged>>>,
}

enum Encoder {
    Plain(Sink),
    Gzip(Box<GzEncoder<Sink>>),
}

enum Sink {
    File(Staged),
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
        let path = path.as_ref();
        let fail = |cause| Place::file(path).error(cause);
        let destination = Destination::of(path).map_err(fail)?;
        let is_standard_output = matches!(destination, Destination::StandardOutput);
        let sink = match destination {
            Destination::StandardOutput => Sink::Stream(Box::new(io::stdout())),
            Destination::Stream => {
                Sink::Stream(Box::new(File::options().append(true).open(path).map_err(fail)?))
            }
            Destination::File(target) => Sink::File(Staged::create(target).map_err(fail)?),
        };
        let encoder = if path.extension().is_some_and(|last| last.eq_ignore_ascii_case("gz")) {
            Encoder::Gzip(Box::new(GzEncoder::new(sink, Compression::default())))
        } else {
            Encoder::Plain(sink)
        };
        let writer = BufWriter::with_capacity(32 << 10, encoder);
        Ok(Self { path: path.to_owned(), writer, failed: false, is_standard_output, group: None })
    }

    /// Whether this is standard output, as `-` or under another name such as `/dev/stdout`.
    /// Nothing else should then be printed there.
    pub fn is_standard_output(&self) -> bool {
        self.is_standard_output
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
        let Self { path, writer, failed, group, .. } = self;
        let finish = || {
            if failed {
                return Err(io::Error::other("not saved, because an earlier write failed"));
            }
            let sink = match writer.into_inner()? {
                Encoder::Plain(sink) => sink,
                Encoder::Gzip(encoder) => encoder.finish()?,
            };
            let staged = sink.finish()?;
            match group {
                Some(group) => group.send(staged).map_err(|_| {
                    io::Error::other("not saved, because its group was already closed")
                }),
                None => staged.map_or(Ok(()), Staged::replace_target),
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
    /// Writes out all that is held back, and gives the file that has yet to be put in place.
    fn finish(self) -> io::Result<Option<Staged>> {
        match self {
            Self::File(staged) => staged.sync().map(|()| Some(staged)),
            Self::Stream(mut stream) => stream.flush().map(|()| None),
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::File(staged) => staged.file().write(bytes),
            Self::Stream(stream) => stream.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::File(_) => Ok(()),
            Self::Stream(stream) => stream.flush(),
        }
    }
}

impl Write for Encoder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Plain(sink) => sink.write(bytes),
            Self::Gzip(encoder) => encoder.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match self {
            Self::Plain(sink) => sink.flush(),
            Self::Gzip(encoder) => encoder.flush(),
        }
    }
}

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
