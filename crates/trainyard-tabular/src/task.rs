use trainyard_boost::model::Output;
use trainyard_boost::{Model, Objective};

/// An [`Objective`] before the classes are counted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each is the objective of the same name")]
pub enum Task {
    SquaredError,
    AbsoluteError,
    Quantile { alpha: f64 },
    Poisson,
    Binary,
    Multiclass,
}

impl Task {
    /// The task that a model was trained for, if it is known and can be trained here.
    pub fn of(output: Output) -> Option<Self> {
        match output {
            Output::SquaredError => Some(Self::SquaredError),
            Output::AbsoluteError => Some(Self::AbsoluteError),
            Output::Poisson => Some(Self::Poisson),
            Output::Binary { .. } => Some(Self::Binary),
            Output::Multiclass { .. } => Some(Self::Multiclass),
            _ => None,
        }
    }

    /// Like [`of`](Self::of), with the quantile that the model records.
    pub fn of_model(model: &Model) -> Option<Self> {
        Self::of(model.output()).or_else(|| Some(Self::Quantile { alpha: model.alpha()? }))
    }

    pub(crate) fn has_classes(self) -> bool {
        matches!(self, Self::Binary | Self::Multiclass)
    }

    /// The objective; only the multiclass one depends on `classes`.
    pub fn objective(self, classes: usize) -> Objective {
        match self {
            Self::SquaredError => Objective::SquaredError,
            Self::AbsoluteError => Objective::AbsoluteError,
            Self::Quantile { alpha } => Objective::Quantile { alpha },
            Self::Poisson => Objective::Poisson,
            Self::Binary => Objective::Binary,
            Self::Multiclass => Objective::Multiclass { classes },
        }
    }
}

impl TryFrom<Objective> for Task {
    type Error = crate::Error;

    fn try_from(objective: Objective) -> crate::Result<Self> {
        Ok(match objective {
            Objective::SquaredError => Self::SquaredError,
            Objective::AbsoluteError => Self::AbsoluteError,
            Objective::Quantile { alpha } => Self::Quantile { alpha },
            Objective::Poisson => Self::Poisson,
            Objective::Binary => Self::Binary,
            Objective::Multiclass { .. } => Self::Multiclass,
            other => return Err(crate::Error::NoTask { objective: other.to_string() }),
        })
    }
}
