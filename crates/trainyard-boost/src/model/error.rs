//! What can go wrong in building, loading or using a model.

/// Why a model could not be built, read, written or used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Nodes and leaves do not make a tree, or do not fit the model's features.
    #[error("invalid tree: {0}")]
    InvalidTree(String),
    /// The description of the features or classes contradicts itself.
    #[error("invalid schema: {0}")]
    InvalidSchema(String),
    /// An [`Output`](super::Output) has a parameter that is absent or out of range.
    #[error("invalid objective: {0}")]
    InvalidOutput(String),
    /// A round must have one tree for each output.
    #[error("a round has {found} trees, but the model has {expected} outputs")]
    RoundSize {
        /// The number of trees given.
        found: usize,
        /// The model's number of outputs.
        expected: usize,
    },
    /// The range of rounds is reversed or runs past the last round.
    #[error("rounds {range:?} were asked of a model that has {rounds}")]
    RoundRange {
        /// The range given.
        range: std::ops::Range<usize>,
        /// The model's number of rounds.
        rounds: usize,
    },
    /// The input has another number of columns than the model was trained on.
    #[error("the input has {found} columns, but the model was trained on {expected}")]
    ColumnCount {
        /// The input's number of columns.
        found: usize,
        /// The model's number of features.
        expected: usize,
    },
    /// The buffer for the results has the wrong size.
    #[error("the score buffer is {found:?} rows by outputs, but must be {expected:?}")]
    BufferShape {
        /// The buffer's rows and outputs.
        found: (usize, usize),
        /// The input's rows and the model's outputs.
        expected: (usize, usize),
    },
    /// The buffer for leaf indices or explanations has the wrong size.
    #[error("the buffer for the {what} has the shape {found:?}, but must have {expected:?}")]
    ResultShape {
        /// What it is for.
        what: &'static str,
        /// The buffer's shape.
        found: Box<[usize]>,
        /// The results' shape.
        expected: Box<[usize]>,
    },
    /// SHAP values weigh a split's two ways by their training rows, and this split has none.
    #[error(
        "SHAP values need the number of training rows in each leaf (LightGBM's `leaf_count`), but \
         tree {tree} records none under node {node}"
    )]
    NoRowCounts {
        /// An index into [`Model::trees`](super::Model::trees).
        tree: usize,
        /// An index into that tree's nodes.
        node: usize,
    },
    /// The system refused the memory for something that grows with rows, outputs or rounds.
    #[error("out of memory: could not get {} MB for {what}", bytes / 1_000_000)]
    OutOfMemory {
        /// What it was for.
        what: String,
        /// How much was asked for.
        bytes: usize,
    },
    /// No column has this feature's name.
    #[error("the input has no column {0:?}")]
    MissingColumn(String),
    /// This name does not pair one column with one feature.
    #[error("the name {0:?} fits more than one column or feature")]
    AmbiguousColumn(String),
    /// The text is not a whole LightGBM model.
    #[error("malformed LightGBM model, line {line}: {cause}")]
    Malformed {
        /// Counted from 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },
    /// A LightGBM model uses something that is not implemented here.
    #[error("LightGBM's {0} is not supported")]
    Unsupported(String),
    /// LightGBM's format cannot hold this model.
    #[error("LightGBM's format cannot hold {0}")]
    Unwritable(String),
}
