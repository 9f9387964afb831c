//! What can go wrong.

/// Bad input to binning, histograms or split search.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the fields")]
pub enum Error {
    #[error("column {column} has {found} rows, but column 0 has {rows}")]
    ColumnLength { column: usize, found: usize, rows: usize },
    #[error("malformed sparse matrix: {0}")]
    MalformedSparse(String),
    #[error("the table has no rows")]
    NoRows,
    #[error("{found} {what} are more than the limit of {limit}")]
    TooLarge { what: &'static str, found: usize, limit: usize },
    #[error("expected {expected} {what}, found {found}")]
    Length { what: &'static str, expected: usize, found: usize },
    #[error("{what} {index} is out of range: there are {count}")]
    OutOfRange { what: &'static str, index: usize, count: usize },
    #[error("{name} must be {expected}, not {found}")]
    Parameter { name: &'static str, expected: &'static str, found: f64 },
    #[error("the weight of row {row} is {weight}; weights must be finite and not negative")]
    Weight { row: usize, weight: f64 },
    #[error("every weight is zero")]
    AllWeightsZero,
    #[error("column {column} holds {value}, but categories are whole numbers below 2^31")]
    Category { column: usize, value: f64 },
    #[error("the {what} of row {row} is {value}; it must be finite, and a hessian not negative")]
    Derivative { what: &'static str, row: usize, value: f32 },
    #[error("only a sparse column can be ordered by leaf")]
    NotSparse,
    #[error("no tree has been started")]
    NotStarted,
    #[error("leaf {0} is already in use")]
    LeafInUse(usize),
    #[error("the rule does not suit feature {0}: thresholds need numbers, and sets categories")]
    RuleKind(usize),
    #[error("feature {0} holds categories, which cannot have a monotone constraint")]
    MonotoneCategory(usize),
    #[error("feature {0} is constrained to both increase and decrease")]
    MonotoneBothWays(usize),
    #[error("invalid saved state: {0}")]
    Corrupt(&'static str),
    #[error("rank {rank}: {message}")]
    Rank { rank: usize, message: String },
}

impl Error {
    /// Fails unless `found == expected`.
    pub fn check_length(what: &'static str, expected: usize, found: usize) -> Result<(), Self> {
        if found == expected { Ok(()) } else { Err(Self::Length { what, expected, found }) }
    }

    /// Fails unless the parameter is `valid`.
    pub fn check_parameter(
        name: &'static str,
        found: f64,
        expected: &'static str,
        valid: bool,
    ) -> Result<(), Self> {
        if valid { Ok(()) } else { Err(Self::Parameter { name, expected, found }) }
    }

    /// Fails unless each of `rows` has a valid weight. `first_row` numbers them in messages.
    pub fn check_weights(rows: usize, weights: &[f64], first_row: usize) -> Result<(), Self> {
        Self::check_length("weights", rows, weights.len())?;
        match weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
            Some(row) => Err(Self::Weight { row: first_row + row, weight: weights[row] }),
            None => Ok(()),
        }
    }

    /// Fails unless there is a row of positive weight.
    pub fn check_not_empty(rows: usize, weighted_rows: usize) -> Result<(), Self> {
        match (rows, weighted_rows) {
            (0, _) => Err(Self::NoRows),
            (_, 0) => Err(Self::AllWeightsZero),
            _ => Ok(()),
        }
    }

    pub(crate) fn check_index(what: &'static str, index: usize, count: usize) -> Result<(), Self> {
        if index < count { Ok(()) } else { Err(Self::OutOfRange { what, index, count }) }
    }

    /// Fails if `found` is past the `limit`.
    pub fn check_limit(what: &'static str, found: usize, limit: usize) -> Result<(), Self> {
        if found <= limit { Ok(()) } else { Err(Self::TooLarge { what, found, limit }) }
    }
}
