/// The result of anything in this crate that can be refused.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an input was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum Error {
    #[error("the shape {shape:?} holds more values than fit in memory")]
    TooLarge { shape: Vec<usize> },
    #[error("a frame must hold at least one value")]
    EmptyFrame,
    #[error("{what} must be {allowed}, but is {found}")]
    Setting { what: &'static str, allowed: &'static str, found: usize },
    #[error("expected {expected} {what}, found {found}")]
    Count { what: &'static str, expected: usize, found: usize },
    #[error("{what} must have the shape {expected:?}, but has {found:?}")]
    Shape { what: &'static str, expected: Vec<usize>, found: Vec<usize> },
    #[error("{directions} directions were given for {axes} axes")]
    SurplusDirections { directions: usize, axes: usize },
    #[error("frame {frame}, column {column} does not fit the type {target}")]
    Cast { frame: usize, column: usize, target: &'static str },
    #[error("frame {frame}, column {column} is {value}; statistics need finite values")]
    NotFinite { frame: usize, column: usize, value: f32 },
    #[error("its length is {length}, but the padded array has {steps} steps")]
    PastPadding { length: usize, steps: usize },
    #[error("it has no frames, which the packed layout cannot express")]
    EmptySequence,
    #[error("invalid packed batch: {0}")]
    Packed(String),
    #[error("invalid CMVN statistics: {0}")]
    Stats(String),
    #[error("the statistics have seen no frames")]
    NoFrames,
    /// One sequence of a batch is at fault.
    #[error("sequence {index}: {cause}")]
    Sequence { index: usize, cause: Box<Error> },
}

impl Error {
    pub(crate) fn in_sequence(self, index: usize) -> Self {
        Self::Sequence { index, cause: Box::new(self) }
    }
}

pub(crate) fn expect_count(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::Count { what, expected, found }) }
}

pub(crate) fn expect_width(expected: usize, found: usize) -> Result<()> {
    expect_count("values a frame", expected, found)
}

pub(crate) fn expect_shape(what: &'static str, expected: &[usize], found: &[usize]) -> Result<()> {
    if expected == found {
        return Ok(());
    }
    Err(Error::Shape { what, expected: expected.to_vec(), found: found.to_vec() })
}

pub(crate) fn positive(what: &'static str, found: usize) -> Result<usize> {
    if found > 0 { Ok(found) } else { Err(Error::Setting { what, allowed: "at least 1", found }) }
}
