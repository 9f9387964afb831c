use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::error::{Error, Fault, Place, Result, excerpt};
use crate::limits;

const BUFFER_BYTES: usize = 64 << 10;
const FIRST_READ_BYTES: usize = 4 << 10;
/// No deflate stream unpacks to more than this many times its size.
pub(crate) const DEFLATE_RATIO: u64 = 1032;

/// A named stream of bytes from a file, standard input or memory, with gzip already unpacked.
pub struct Input {
    path: PathBuf,
    source: Source,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// Doubles with each read, so that a seek to a short entry does not fetch a whole buffer.
    read_ahead: usize,
    /// The offset of the next byte to be handed out.
    offset: u64,
    /// An upper bound on the stream's length.
    longest: u64,
}

enum Source {
    File(File),
    Stream(Box<dyn Read + Send>),
}

impl Read for Source {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let result = match self {
                Self::File(file) => file.read(out),
                Self::Stream(stream) => stream.read(out),
            };
            if !matches!(&result, Err(cause) if cause.kind() == io::ErrorKind::Interrupted) {
                return result;
            }
        }
    }
}

/// What readers accept: a path (`-` is standard input) or an open [`Input`].
pub trait IntoInput {
    /// Opens the input, unless it is open already.
    fn into_input(self) -> Result<Input>;
}

impl<P: AsRef<Path>> IntoInput for P {
    fn into_input(self) -> Result<Input> {
        Input::open(self)
    }
}

impl IntoInput for Input {
    fn into_input(self) -> Result<Input> {
        Ok(self)
    }
}

impl Input {
    /// Opens a file, or standard input if `path` is `-`. Gzip is known by content, not by name.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if path == Path::new("-") {
            return Self::from_reader(path, io::stdin());
        }
        let fail = |cause| Place::file(path).error(cause);
        let file = File::open(path).map_err(|cause| match path.to_str() {
            Some(name) if is_command(name) => {
                Error::Command { place: Place::file(path), command: excerpt(name) }
            }
            _ => fail(cause),
        })?;
        let metadata = file.metadata().map_err(fail)?;
        if metadata.is_file() {
            Self::new(path.to_owned(), Source::File(file), metadata.len()).unpacked()
        } else {
            Self::from_reader(path, file)
        }
    }

    /// Wraps any stream. `name` stands for it in messages.
    pub fn from_reader(name: impl AsRef<Path>, reader: impl Read + Send + 'static) -> Result<Self> {
        Self::stream(name.as_ref().to_owned(), reader, u64::MAX).unpacked()
    }

    /// Wraps bytes in memory. `name` stands for them in messages.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> Result<Self> {
        let bytes = bytes.into();
        let length = bytes.len() as u64;
        Self::stream(name.as_ref().to_owned(), io::Cursor::new(bytes), length).unpacked()
    }

    /// The name used in messages.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The next `count` bytes, or fewer at the end of the input, without consuming them.
    pub fn peek(&mut self, count: usize) -> Result<&[u8]> {
        match self.fill(count) {
            Ok(()) => Ok(&self.buffer[self.start..self.end.min(self.start + count)]),
            Err(cause) => Err(self.place().error(cause)),
        }
    }

    fn new(path: PathBuf, source: Source, longest: u64) -> Self {
        let (buffer, read_ahead) = (Vec::new(), FIRST_READ_BYTES);
        Self { path, source, buffer, start: 0, end: 0, read_ahead, offset: 0, longest }
    }

    fn stream(path: PathBuf, reader: impl Read + Send + 'static, longest: u64) -> Self {
        Self::new(path, Source::Stream(Box::new(reader)), longest)
    }

    fn unpacked(mut self) -> Result<Self> {
        if self.peek(3)? != [0x1f, 0x8b, 8] {
            return Ok(self);
        }
        let longest = self.longest.saturating_mul(DEFLATE_RATIO);
        Ok(Self::stream(self.path.clone(), MultiGzDecoder::new(self), longest))
    }

    /// The same input as UTF-8 without a byte-order mark.
    pub fn into_text(self) -> Self {
        let (path, longest) = (self.path.clone(), self.longest.saturating_mul(2));
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(self);
        Self::stream(path, text, longest)
    }

    /// The rest of the input as text of at most `limit` bytes; `what` completes the message "over
    /// the limit of N ...".
    pub fn read_text(&mut self, limit: u64, what: &'static str) -> Result<String> {
        let mut text = String::new();
        let read = self.take(limit + 1).read_to_string(&mut text).map_err(Fault::from);
        let checked = read.and_then(|bytes| Fault::check(bytes as u64, limit, what));
        checked.map(|()| text).map_err(|fault| self.place().error(fault))
    }

    /// A seekable file with the same bytes, for formats that keep their index at the end.
    pub(crate) fn into_file(mut self) -> Result<File> {
        let place = self.place();
        if let Source::File(file) = self.source {
            return Ok(file);
        }
        let mut spool = || {
            let mut file = tempfile::tempfile()?;
            let copied = io::copy(&mut (&mut self).take(limits::SPOOLED_BYTES + 1), &mut file)?;
            Fault::check(copied, limits::SPOOLED_BYTES, "bytes from a pipe or gzip")?;
            Ok::<_, Fault>(file)
        };
        spool().map_err(|fault| place.error(fault))
    }

    /// The file, for messages.
    pub fn place(&self) -> Place {
        Place::file(&self.path)
    }

    pub(crate) fn is_plain_file(&self) -> bool {
        matches!(self.source, Source::File(_))
    }

    /// Whether it begins as Parquet does. The control byte tells it from a text that says `PAR1`.
    pub(crate) fn is_parquet(&mut self) -> Result<bool> {
        Ok(matches!(self.peek(5)?, [b'P', b'A', b'R', b'1', ..0x20]))
    }

    /// Whether the name, less any `.gz`, ends in this extension.
    pub(crate) fn has_extension(&self, extension: &str) -> bool {
        let name = self.path.to_string_lossy().to_lowercase();
        name.trim_end_matches(".gz").rsplit_once('.').is_some_and(|(_, last)| last == extension)
    }

    pub(crate) fn offset(&self) -> u64 {
        self.offset
    }

    /// An upper bound on the bytes that are left.
    pub(crate) fn most_left(&self) -> u64 {
        self.longest.saturating_sub(self.offset)
    }

    /// Moves to `offset`. Returns false if that needs a stream to go backwards.
    pub(crate) fn seek_to(&mut self, offset: u64) -> io::Result<bool> {
        let ahead = offset.checked_sub(self.offset);
        match (ahead, &mut self.source) {
            (Some(ahead), _) if ahead <= (self.end - self.start) as u64 => {
                self.consume(ahead as usize);
            }
            (_, Source::File(file)) => {
                file.seek(SeekFrom::Start(offset))?;
                (self.start, self.end) = (0, 0);
                (self.offset, self.read_ahead) = (offset, FIRST_READ_BYTES);
            }
            (Some(ahead), Source::Stream(_)) => {
                io::copy(&mut self.take(ahead), &mut io::sink())?;
            }
            (None, Source::Stream(_)) => return Ok(false),
        }
        Ok(true)
    }

    /// Like [`peek`](Self::peek), for parsers that add the place later.
    pub(crate) fn ahead(&mut self, count: usize) -> io::Result<&[u8]> {
        self.fill(count)?;
        Ok(&self.buffer[self.start..self.end.min(self.start + count)])
    }

    pub(crate) fn array<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let bytes = self.ahead(N)?.try_into().map_err(|_| io::ErrorKind::UnexpectedEof)?;
        self.consume(N);
        Ok(bytes)
    }

    /// Reads `count` values as they lie in the file.
    pub(crate) fn values<T: Pod>(&mut self, count: u64) -> Result<Vec<T>, Fault> {
        let most_left = self.most_left();
        read_values(self, count, most_left)
    }

    fn fill(&mut self, count: usize) -> io::Result<()> {
        if self.end - self.start >= count {
            return Ok(());
        }
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        let wanted = count.max(self.read_ahead);
        self.read_ahead = BUFFER_BYTES.min(self.read_ahead * 2);
        if self.buffer.len() < wanted {
            self.buffer.resize(wanted, 0);
        }
        while self.end < count {
            match self.source.read(&mut self.buffer[self.end..wanted])? {
                0 => break,
                read => self.end += read,
            }
        }
        Ok(())
    }
}

/// Whether Kaldi would run this name, as it does `gunzip -c ali.gz |`.
pub(crate) fn is_command(name: &str) -> bool {
    name.trim_end().ends_with('|') || name.starts_with('|')
}

/// Reads `count` values from a stream of at most `most_left` bytes. Memory is taken in steps, so
/// that a false count costs no more than the data that is really there.
pub(crate) fn read_values<T: Pod>(
    reader: &mut impl Read,
    count: u64,
    most_left: u64,
) -> Result<Vec<T>, Fault> {
    const FIRST_STEP_BYTES: usize = 256 << 20;
    const STEP_BYTES: usize = 4 << 20;
    if count.saturating_mul(size_of::<T>() as u64) > most_left {
        return Err(Fault::truncated());
    }
    let count = usize::try_from(count).map_err(|_| "the data is too large for this machine")?;
    // Zeroed pages cost nothing until they are written.
    let mut values = vec![T::zeroed(); count.min(FIRST_STEP_BYTES / size_of::<T>())];
    reader.read_exact(bytemuck::cast_slice_mut(&mut values))?;
    while values.len() < count {
        let done = values.len();
        values.resize(count.min(done + STEP_BYTES / size_of::<T>()), T::zeroed());
        reader.read_exact(bytemuck::cast_slice_mut(&mut values[done..]))?;
    }
    Ok(values)
}

impl Read for Input {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.start == self.end && out.len() >= FIRST_READ_BYTES * 4 {
            let read = self.source.read(out)?;
            // Another long read probably follows a short header; buffering it would copy it twice.
            self.read_ahead = FIRST_READ_BYTES;
            self.offset += read as u64;
            return Ok(read);
        }
        let read = self.fill_buf()?.read(out)?;
        self.consume(read);
        Ok(read)
    }
}

impl BufRead for Input {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.fill(1)?;
        Ok(&self.buffer[self.start..self.end])
    }

    fn consume(&mut self, count: usize) {
        let count = count.min(self.end - self.start);
        self.start += count;
        self.offset += count as u64;
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Input").field("path", &self.path).field("offset", &self.offset).finish()
    }
}
