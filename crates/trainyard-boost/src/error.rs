//! What can go wrong in training.

use crate::Metric;

/// Why training failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    /// A fault in the table or the weights, or on another rank.
    #[error(transparent)]
    Input(#[from] trainyard_hist::Error),
    #[error(transparent)]
    Model(#[from] crate::model::Error),
    #[error("{name} must be {expected}, not {found}")]
    Parameter { name: String, expected: String, found: String },
    #[error("there is no parameter {name}{}", nearest.map_or(String::new(), |name| format!("; did you mean {name}?")))]
    UnknownParameter { name: String, nearest: Option<&'static str> },
    #[error("{first} and {second} give one parameter two values")]
    ParameterTwice { first: String, second: String },
    #[error("{name} needs the objective {objective}")]
    ParameterNeeds { name: String, objective: &'static str },
    #[error("{name} has no effect without {needs}")]
    ParameterIdle { name: String, needs: &'static str },
    #[error("{0} cannot be used with {1}")]
    ParametersClash(&'static str, &'static str),
    #[error("LightGBM's {name} is not implemented, and would change the model at {value}")]
    ParameterLacking { name: String, value: String },
    #[error("a random forest needs randomness: set row_fraction or feature_fraction below 1")]
    ForestOfOneTree,
    #[error("the offset of row {row} is {offset}, but must be from -1e30 to 1e30")]
    Offset { row: usize, offset: f64 },
    #[error("the offset of row {row} is {offset}, too large for the logarithm of an exposure")]
    OffsetNotLogarithm { row: usize, offset: f64 },
    #[error(
        "the queries hold {covered} rows, but there are {rows}; a query must be whole, and on one rank"
    )]
    QuerySizes { covered: usize, rows: usize },
    #[error("the query of row {row} began earlier, with others between; sort the rows by query")]
    SplitQuery { row: usize },
    #[error("{0} needs queries: say which rows are ranked together")]
    NoQueries(String),
    #[error("{units} rows or groups cannot be dealt into {parts} parts")]
    TooFewToSplit { units: usize, parts: usize },
    #[error(
        "{metric} needs every class in each fold, and one class is held out in only {folds} of \
         {count}; use fewer folds, a larger share or another metric"
    )]
    FoldLacksClass { metric: Metric, folds: usize, count: usize },
    #[error("only binned rows can be selected")]
    NotBinned,
    #[error("the label of row {row} is {label}, but must be {expected}")]
    Label { row: usize, label: f64, expected: String },
    #[error("every label is zero, which a model of their logarithm cannot fit")]
    AllLabelsZero,
    #[error("no label is larger than {largest:e}; scale them above 1e-30")]
    TinyLabels { largest: f64 },
    #[error("the custom objective failed: {0}")]
    Objective(String),
    #[error("in the validation set: {0}")]
    Validation(Box<Error>),
    /// `set` counts from 0, and the message from 1.
    #[error("in validation set {}: {cause}", set + 1)]
    LaterValidation { set: usize, cause: Box<Error> },
    #[error("the metric {metric} does not suit the objective {objective}")]
    Metric { metric: Metric, objective: String },
    #[error("the objective {objective} cannot be used with {with}")]
    Unsupported { objective: String, with: &'static str },
    #[error("early stopping needs a validation set")]
    NoValidation,
    #[error("the validation set was binned with other mappers than the training set")]
    OtherMappers,
    #[error("cannot go on from this model: {0}")]
    Continue(String),
    #[error("the checkpoint was made with other {0}")]
    CheckpointMismatch(&'static str),
    #[error("there is no validation set {0}")]
    NoSuchSet(usize),
    #[error("the {0} cannot change once training has begun")]
    Settled(&'static str),
    #[error("could not save a checkpoint: {0}")]
    CheckpointNotSaved(String),
    #[error("the settings or the starting model differ from rank 0's")]
    RanksDiffer,
}

impl Error {
    pub(crate) fn parameter(
        name: &str,
        expected: impl Into<String>,
        found: impl Into<String>,
    ) -> Self {
        Self::Parameter { name: name.into(), expected: expected.into(), found: found.into() }
    }

    pub(crate) fn in_validation(self, set: usize) -> Self {
        let cause = Box::new(self);
        if set == 0 { Self::Validation(cause) } else { Self::LaterValidation { set, cause } }
    }

    pub(crate) fn check_at_least_one(name: &str, count: usize) -> Result<(), Self> {
        if count == 0 { Err(Self::parameter(name, "at least 1", "0")) } else { Ok(()) }
    }
}
