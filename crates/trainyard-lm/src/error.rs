use std::io;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be read or estimated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message shows what its fields mean")]
pub enum Error {
    /// The cause lies on this line of an ARPA file, counted from 1.
    #[error("line {line}: {cause}")]
    Line { line: u64, cause: Box<Error> },
    /// The reader failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The input is in KenLM's own format, which has no specification.
    #[error(
        "this is a KenLM binary file, which only KenLM can read; use the ARPA file that it was \
         built from, or estimate a new model from text"
    )]
    KenlmBinary,
    /// The input has no header.
    #[error("this is not an ARPA model: it has no line `\\data\\`")]
    NotArpa,
    /// The input ends too early.
    #[error("the file is cut short: it ends without the line `\\end\\`")]
    CutShort,
    /// The input breaks its format's rules, or contradicts itself.
    #[error("{0}")]
    Malformed(String),
    /// A text has no words.
    #[error("there are no words in the text")]
    NoText,
    /// No model can be estimated with these options.
    #[error("{0}")]
    InvalidOptions(String),
    /// One of the [`limits`](crate::limits) was passed.
    #[error("over the limit of {limit} {what}")]
    TooLarge { what: &'static str, limit: usize },
}

impl Error {
    pub(crate) fn malformed(cause: impl Into<String>) -> Self {
        Self::Malformed(cause.into())
    }

    pub(crate) fn on_line(self, line: u64) -> Self {
        Self::Line { line, cause: Box::new(self) }
    }

    pub(crate) fn check(size: usize, limit: usize, what: &'static str) -> Result<()> {
        if size > limit { Err(Self::TooLarge { what, limit }) } else { Ok(()) }
    }
}

/// The start of a user's text, quoted for a message.
pub(crate) fn quoted(text: &[u8]) -> String {
    const SHOWN_BYTES: usize = 60;
    let shown = String::from_utf8_lossy(&text[..text.len().min(SHOWN_BYTES)]);
    let more = if text.len() > SHOWN_BYTES { "..." } else { "" };
    format!("{shown:?}{more}")
}
