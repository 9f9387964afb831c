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
    /// The caller must name the objective.
    #[error("it is not known how to go on training a `{output}` model")]
    NoObjective { output: String },
    /// The table decides which columns are features, so an index cannot name one.
    #[error(
        "name categorical, monotone and interacting columns in the roles, not by index in the parameters"
    )]
    ColumnsByIndex,
    /// The caller must say which rows are ranked together.
    #[error("{place}: ranking needs queries, and there is no group column, `qid:` or .query file")]
    NoQueries { place: Place },
    /// A row has no label.
    #[error("{place}: {cause}")]
    MissingLabel { place: Place, cause: String },
    #[error("{place}: the label {label:?} is none of the classes that training had: {classes}")]
    UnknownLabel { place: Place, label: String, classes: String },
    /// The table, a cell or a column's role is unfit.
    #[error("{place}: {cause}")]
    Unfit { place: Place, cause: String },
    /// Columns of ids or free text were left out, and there is no other.
    #[error("{place}: no column is left to learn from; {column:?} looks like ids or free text")]
    OnlyIds { place: Place, column: String },
    /// The labels can be taken in more than one way; the caller must name the objective.
    #[error("{place}: {cause}")]
    AmbiguousLabels { place: Place, cause: String },
    /// The caller must say whether a LibSVM file counts from 0 or from 1.
    #[error("{place}: {cause}")]
    AmbiguousIndices { place: Place, cause: String },
    /// The caller must name the columns that had pandas' category type when LightGBM trained.
    #[error(
        "{place}: the model has {lists} list(s) of categories, and it is in doubt whether {column:?} takes one"
    )]
    AmbiguousLists { place: Place, column: String, lists: usize },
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
