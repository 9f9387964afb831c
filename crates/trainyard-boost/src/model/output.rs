//! How raw scores become predictions.

use std::fmt;
use std::str::FromStr;

use fearless_simd::dispatch;
use serde::{Deserialize, Serialize};
use trainyard_base::exp::exp;
use trainyard_hist::vector_level;

use super::Error;

const MAX_OUTPUTS: usize = 100_000;

/// What a model was trained for, which decides how raw scores become predictions.
///
/// It parses from and prints as LightGBM's objective string, such as `binary sigmoid:1`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Output {
    /// An objective of the user's own: the raw scores.
    Raw {
        /// Scores for each row, at most 100,000.
        outputs: usize,
    },
    /// The raw score.
    SquaredError,
    /// The raw score.
    AbsoluteError,
    /// The raw score.
    Quantile,
    /// The raw score.
    Huber,
    /// The raw score.
    Fair,
    /// The raw score.
    Mape,
    /// `exp(raw)`.
    Poisson,
    /// `exp(raw)`.
    Gamma,
    /// `exp(raw)`.
    Tweedie,
    /// The probability of class 1: `1 / (1 + exp(-sigmoid * raw))`.
    Binary {
        /// The slope, usually 1.
        sigmoid: f64,
    },
    /// The softmax of the classes' raw scores.
    Multiclass {
        /// The number of classes, at most 100,000.
        classes: usize,
    },
}

/// Those that LightGBM's text gives by name alone.
const PLAIN: [Output; 9] = [
    Output::SquaredError,
    Output::AbsoluteError,
    Output::Quantile,
    Output::Huber,
    Output::Fair,
    Output::Mape,
    Output::Poisson,
    Output::Gamma,
    Output::Tweedie,
];

/// The function from a row's raw scores to its predictions.
#[derive(Clone, Copy)]
pub(crate) enum Link {
    Identity { outputs: usize },
    Exp,
    Logistic { slope: f64 },
    Softmax { classes: usize },
}

/// What follows from an [`Output`].
pub(crate) struct Traits {
    /// LightGBM's name of the objective.
    pub name: &'static str,
    pub link: Link,
    /// Whether its leaves hold quantiles of their rows, and not Newton's steps.
    pub has_quantile_leaves: bool,
}

impl Output {
    #[inline]
    pub(crate) fn traits(self) -> Traits {
        const SCORE: Link = Link::Identity { outputs: 1 };
        let newton = |name, link| Traits { name, link, has_quantile_leaves: false };
        let quantile = |name| Traits { name, link: SCORE, has_quantile_leaves: true };
        match self {
            Self::Raw { outputs } => newton("custom", Link::Identity { outputs }),
            Self::SquaredError => newton("regression", SCORE),
            Self::AbsoluteError => quantile("regression_l1"),
            Self::Quantile => quantile("quantile"),
            Self::Huber => newton("huber", SCORE),
            Self::Fair => newton("fair", SCORE),
            Self::Mape => quantile("mape"),
            Self::Poisson => newton("poisson", Link::Exp),
            Self::Gamma => newton("gamma", Link::Exp),
            Self::Tweedie => newton("tweedie", Link::Exp),
            Self::Binary { sigmoid } => newton("binary", Link::Logistic { slope: sigmoid }),
            Self::Multiclass { classes } => newton("multiclass", Link::Softmax { classes }),
        }
    }

    /// The number of scores for each row, and so of trees in each round.
    pub fn width(self) -> usize {
        match self.traits().link {
            Link::Identity { outputs } => outputs,
            Link::Softmax { classes } => classes,
            Link::Exp | Link::Logistic { .. } => 1,
        }
    }

    /// Turns raw scores into predictions, with the same bits on every platform. `scores` holds one
    /// row, or several one after another.
    pub fn transform(self, scores: &mut [f64]) {
        dispatch!(vector_level(), _ => match self.traits().link {
            Link::Identity { .. } => {}
            Link::Exp => exponentiate(scores),
            Link::Logistic { slope } => {
                for score in scores {
                    *score = 1.0 / (1.0 + exp(-slope * *score));
                }
            }
            Link::Softmax { classes } => softmax(scores, classes.max(1)),
        });
    }

    pub(super) fn check(self) -> Result<(), Error> {
        let cause = match self {
            Self::Binary { sigmoid } if !(sigmoid > 0.0 && sigmoid.is_finite()) => {
                format!("sigmoid is {sigmoid}, but must be positive and finite")
            }
            _ if !(1..=MAX_OUTPUTS).contains(&self.width()) => {
                format!("{} outputs are not between 1 and {MAX_OUTPUTS}", self.width())
            }
            _ => return Ok(()),
        };
        Err(Error::InvalidOutput(cause))
    }
}

#[inline(always)]
fn exponentiate(scores: &mut [f64]) {
    for score in scores {
        *score = exp(*score);
    }
}

#[inline(always)]
fn softmax(scores: &mut [f64], classes: usize) {
    for row in scores.chunks_mut(classes) {
        let largest = row.iter().fold(row[0], |top, &score| if score > top { score } else { top });
        row.iter_mut().for_each(|score| *score -= largest);
    }
    exponentiate(scores);
    for row in scores.chunks_mut(classes) {
        let total: f64 = row.iter().sum();
        row.iter_mut().for_each(|score| *score /= total);
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Traits { name, link, .. } = self.traits();
        match link {
            Link::Logistic { slope } => write!(f, "{name} sigmoid:{slope}"),
            Link::Softmax { classes } => write!(f, "{name} num_class:{classes}"),
            Link::Identity { .. } | Link::Exp => f.write_str(name),
        }
    }
}

impl FromStr for Output {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        fn parameter<T: FromStr>(name: &str, suffix: &str, key: &str) -> Result<T, Error> {
            let value = suffix.trim().strip_prefix(key).and_then(|value| value.parse().ok());
            value.ok_or_else(|| {
                Error::InvalidOutput(format!("`{name}` needs `{key}NUMBER`, not {suffix:?}"))
            })
        }

        let text = text.trim();
        let (name, suffix) = text.split_once(' ').unwrap_or((text, ""));
        let output = match name {
            "binary" => Self::Binary { sigmoid: parameter(name, suffix, "sigmoid:")? },
            "multiclass" => Self::Multiclass { classes: parameter(name, suffix, "num_class:")? },
            _ => match PLAIN.into_iter().find(|output| output.traits().name == text) {
                Some(output) => output,
                None => return Err(Error::Unsupported(format!("objective `{text}`"))),
            },
        };
        output.check().map(|()| output)
    }
}
