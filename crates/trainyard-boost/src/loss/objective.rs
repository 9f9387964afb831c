//! The list of built-in losses.

use std::fmt;
use std::mem::discriminant;

use serde::{Deserialize, Serialize};

use super::{Labels, Loss, absolute, binary, multiclass, poisson, quantile, squared};
use crate::Model;

/// A built-in loss.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Objective {
    /// Predicts the mean.
    SquaredError,
    /// Predicts the median.
    AbsoluteError,
    /// Predicts a quantile.
    Quantile {
        /// Which one, between 0 and 1.
        alpha: f64,
    },
    /// Predicts the mean of counts or other labels that are not negative.
    Poisson,
    /// Predicts the probability of label 1 against label 0.
    Binary,
    /// Predicts each class's probability.
    Multiclass {
        /// Labels are whole numbers below this.
        classes: usize,
    },
}

impl Objective {
    /// One of each kind, with the parameters that it has when only its name is given.
    pub(crate) const ALL: [Self; 6] = [
        Self::SquaredError,
        Self::AbsoluteError,
        Self::Quantile { alpha: 0.9 },
        Self::Poisson,
        Self::Binary,
        Self::Multiclass { classes: 2 },
    ];

    /// The objective that a model was trained with, if it is built in and the model records it.
    pub fn of_model(model: &Model) -> Option<Self> {
        let with_recorded = |objective| match objective {
            Self::Quantile { .. } => model.alpha().map(|alpha| Self::Quantile { alpha }),
            plain => Some(plain.with_classes(model.output().width())),
        };
        let kind = discriminant(&model.output());
        let is_its = |objective: &Self| discriminant(&objective.loss().output()) == kind;
        Self::ALL.into_iter().find(is_its).and_then(with_recorded)
    }

    /// Whether its labels are classes, numbered from 0.
    pub fn has_classes(self) -> bool {
        matches!(self.loss().labels(), Labels::Classes(_))
    }

    /// The same objective for this many classes, if it counts them.
    pub fn with_classes(mut self, count: usize) -> Self {
        if let Self::Multiclass { classes } = &mut self {
            *classes = count;
        }
        self
    }

    pub(crate) fn loss(self) -> Box<dyn Loss> {
        match self {
            Self::SquaredError => Box::new(squared::SquaredError),
            Self::AbsoluteError => Box::new(absolute::AbsoluteError),
            Self::Quantile { alpha } => Box::new(quantile::Quantile { alpha }),
            Self::Poisson => Box::new(poisson::Poisson),
            Self::Binary => Box::new(binary::Binary),
            Self::Multiclass { classes } => Box::new(multiclass::Multiclass { classes }),
        }
    }
}

impl fmt::Display for Objective {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.loss().names()[0])
    }
}
