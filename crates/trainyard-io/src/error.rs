use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read or written. Each message holds the place and the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message shows what its fields mean")]
pub enum Error {
    /// The operating system or the decompressor failed.
    #[error("{place}: {cause}")]
    Io { place: Place, cause: io::Error },
    /// The content breaks its format's rules, or cannot be written in that format.
    #[error("{place}: {cause}")]
    Malformed { place: Place, cause: String },
    /// The file holds less than its headers promise.
    #[error("{place}: the file is cut short: it ends before the data that it announces")]
    Truncated { place: Place },
    /// One of the [`limits`](crate::limits) was passed.
    #[error("{place}: over the limit of {limit} {what}")]
    TooLarge { place: Place, what: &'static str, limit: u64 },
    /// An output is a file that is needed, or lies in a folder that is.
    #[error("{place}: writing this would replace or change {input:?}, which is also in use")]
    WouldReplace { place: Place, input: PathBuf },
    /// An scp entry or a path is a shell command. It was not run.
    #[error(
        "{place}: {command:?} is a shell command, and commands are never run; \
         run it yourself and pipe its output in, with `-` as the file"
    )]
    Command { place: Place, command: String },
    /// The transcripts can be read in more than one way; the caller must name the format.
    #[error("{place}: cannot tell the transcript format: {cause}")]
    AmbiguousFormat { place: Place, cause: String },
    /// It is not clear which field of records is meant; the caller must name it in the
    /// [`Options`](crate::transcript::Options).
    #[error("{place}: {cause}")]
    UnclearField { place: Place, field: crate::transcript::Field, cause: String },
    /// Either of a batch's first two axes could count its sequences; the caller must give the
    /// [`BatchOrder`](crate::sequences::BatchOrder).
    #[error(
        "{place}: this could be {first} sequences of {second} frames, or {second} sequences of \
         {first} frames"
    )]
    AmbiguousBatch { place: Place, first: usize, second: usize },
    /// A vocabulary holds several languages, and none of them was asked for.
    #[error("{place}: one of its languages must be chosen: {}", languages.join(", "))]
    UnclearLanguage { place: Place, languages: Vec<String> },
    /// A table can be read in more than one way; the caller must set one of its options.
    #[error("{place}: {cause}")]
    AmbiguousTable { place: Place, cause: String },
    /// A row of bare separators has data after it, and the caller asked for no guess.
    #[error("{place}: this row is empty; it may be spacing, or a row of missing values")]
    EmptyRow { place: Place },
    /// A cell that is neither a number nor missing stands in a column of numbers.
    #[error("{place}: {cell:?} is not a plain number, but the column {column:?} holds numbers")]
    NotANumber { place: Place, column: String, cell: String },
    /// A cell that is neither missing nor what is `expected` stands among dates or times.
    #[error("{place}: {cell:?} is no {expected}, but the column {column:?} holds {expected}s")]
    NotATime { place: Place, column: String, cell: String, expected: &'static str },
    /// Nothing shows the order of day and month; the caller must name it.
    #[error(
        "{place}: in {cell:?} of the column {column:?}, the order of day and month is in doubt"
    )]
    AmbiguousDate { place: Place, column: String, cell: String },
    /// A date does not fit the order of day and month that was given, or that the others have.
    #[error("{place}: {cell:?} does not fit the order of day and month in the column {column:?}")]
    DateOutOfOrder { place: Place, column: String, cell: String },
    /// The row under the header is dashes and gaps, and the caller asked for no guess.
    #[error("{place}: this row may be the columns' units, or a row of missing values")]
    UnitsRow { place: Place },
    /// A table's last row looks like a spreadsheet's sums.
    #[error("{place}: the last row holds totals, the sums of the rows above, and no data")]
    Totals { place: Place },
    /// A table has no column of this name.
    #[error("{place}: there is no column {name:?}; {found}")]
    NoSuchColumn { place: Place, name: String, found: String, has_names: bool },
    /// Two utterances of one transcript share an id.
    #[error("{place}: the id {id:?} was already used on line {first_line}")]
    DuplicateId { place: Place, id: String, first_line: u64 },
    /// The file does not begin as a snapshot does.
    #[error("{place}: not a trainyard snapshot")]
    NotSnapshot { place: Place },
    /// A snapshot's checksum does not match its bytes.
    #[error("{place}: the snapshot is damaged: its checksum does not match")]
    Checksum { place: Place },
    /// A snapshot holds another kind of state.
    #[error("{place}: the snapshot is of kind {found:?}, where {expected:?} is needed")]
    WrongKind { place: Place, found: String, expected: &'static str },
    /// A snapshot comes from a newer release.
    #[error(
        "{place}: the snapshot has version {found}, newer than this release's {supported}; \
         upgrade to read it"
    )]
    NewerVersion { place: Place, found: u32, supported: u32 },
}

impl Error {
    /// Whether the reader of our output went away, which a program usually treats as success.
    pub fn is_broken_pipe(&self) -> bool {
        matches!(self, Self::Io { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}

/// A file, and a position in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file's path, or `-` for a standard stream.
    pub path: PathBuf,
    /// Where in the file.
    pub position: Position,
}

/// A position in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Position {
    /// The file as a whole.
    File,
    /// A line of text, counted from 1.
    Line(u64),
    /// A row of a table, counted from 1 without the header.
    Row(u64),
    /// An offset into the uncompressed bytes.
    Byte(u64),
    /// The entry of an archive that has this key.
    Entry(String),
    /// The column of a table that has this name.
    Column(String),
}

impl Place {
    pub(crate) fn new(path: &Path, position: Position) -> Self {
        Self { path: path.to_owned(), position }
    }

    pub(crate) fn file(path: &Path) -> Self {
        Self::new(path, Position::File)
    }

    pub(crate) fn line(path: &Path, line: u64) -> Self {
        Self::new(path, Position::Line(line))
    }

    pub(crate) fn entry(path: &Path, key: &str) -> Self {
        Self::new(path, Position::Entry(key.to_owned()))
    }

    pub(crate) fn malformed(self, cause: impl Into<String>) -> Error {
        Error::Malformed { place: self, cause: cause.into() }
    }

    pub(crate) fn error(self, fault: impl Into<Fault>) -> Error {
        let place = self;
        match fault.into() {
            Fault::Io(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => {
                Error::Truncated { place }
            }
            Fault::Io(cause) => Error::Io { place, cause },
            Fault::Malformed(cause) => Error::Malformed { place, cause },
            Fault::TooLarge { what, limit } => Error::TooLarge { place, what, limit },
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        match &self.position {
            Position::File => Ok(()),
            Position::Line(line) => write!(f, ", line {line}"),
            Position::Row(row) => write!(f, ", row {row}"),
            Position::Byte(offset) => write!(f, ", byte {offset}"),
            Position::Entry(key) => write!(f, ", entry {key:?}"),
            Position::Column(name) => write!(f, ", column {name:?}"),
        }
    }
}

/// An error before its place is known, so that parsers need not carry the file's name.
#[derive(Debug)]
pub(crate) enum Fault {
    Io(io::Error),
    Malformed(String),
    TooLarge { what: &'static str, limit: u64 },
}

impl Fault {
    pub(crate) fn truncated() -> Self {
        Self::Io(io::ErrorKind::UnexpectedEof.into())
    }

    /// Fails if `size` is over `limit`; `what` completes "over the limit of N ...".
    pub(crate) fn check(size: u64, limit: u64, what: &'static str) -> Result<(), Self> {
        if size > limit { Err(Self::TooLarge { what, limit }) } else { Ok(()) }
    }
}

impl From<io::Error> for Fault {
    fn from(cause: io::Error) -> Self {
        Self::Io(cause)
    }
}

impl From<String> for Fault {
    fn from(cause: String) -> Self {
        Self::Malformed(cause)
    }
}

impl From<&str> for Fault {
    fn from(cause: &str) -> Self {
        Self::Malformed(cause.to_owned())
    }
}

/// The start of a user's text, short enough for a message.
pub(crate) fn excerpt(text: impl AsRef<[u8]>) -> String {
    const SHOWN: usize = 60;
    let text = text.as_ref();
    let start = String::from_utf8_lossy(&text[..text.len().min(SHOWN)]);
    if text.len() > SHOWN { format!("{start}...") } else { start.into_owned() }
}
