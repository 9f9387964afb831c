use trainyard_io::Place;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a table cannot be learned from or predicted for.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message shows what its fields mean")]
pub enum Error {
    #[error(transparent)]
    Io(#[from] trainyard_io::Error),
    #[error(transparent)]
    Training(#[from] trainyard_boost::Error),
    /// A model file is bad, or a table does not fit the model.
    #[error("{place}: {cause}")]
    Model { place: Place, cause: trainyard_boost::model::Error },
    #[error("{place}: neither a trainyard model nor a LightGBM text model")]
    NotAModel { place: Place },
    #[error("{place}: no column is named as the label")]
    NoLabel { place: Place },
    /// A row has no label that can be used.
    #[error("{place}: {cause}")]
    MissingLabel { place: Place, cause: String },
    /// The table, a cell or a column's role is unfit.
    #[error("{place}: {cause}")]
    Unfit { place: Place, cause: String },
    /// The labels can be taken in more than one way; the caller must name the objective.
    #[error("{place}: {cause}")]
    AmbiguousLabels { place: Place, cause: String },
}

impl Error {
    pub(crate) fn unfit(place: Place, cause: impl Into<String>) -> Self {
        Self::Unfit { place, cause: cause.into() }
    }
}

impl From<trainyard_hist::Error> for Error {
    fn from(cause: trainyard_hist::Error) -> Self {
        Self::Training(cause.into())
    }
}
