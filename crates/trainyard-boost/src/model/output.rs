//! How raw scores become predictions.

use std::fmt;
use std::str::FromStr;

use fearless_simd::dispatch;
use rayon::prelude::*;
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
    /// `1 / (1 + exp(-raw))`.
    CrossEntropy,
    /// `ln(1 + exp(raw))`: LightGBM's `cross_entropy_lambda`.
    Intensity,
    /// For each class, `1 / (1 + exp(-sigmoid * raw))`.
    OneAgainstAll {
        /// The number of classes, at most 100,000.
        classes: usize,
        /// The slope, usually 1.
        sigmoid: f64,
    },
    /// The raw score, which orders a query's rows.
    LambdaRank,
    /// The raw score, which orders a query's rows.
    XeNdcg,
    /// The raw scores in rising order, so that the quantiles never cross.
    Quantiles {
        /// How many there are, at most 100,000.
        count: usize,
    },
    /// The raw score's square, with its sign: LightGBM's `reg_sqrt`.
    OfRoot(RootLoss),
}

/// The loss with which a model was fitted to its labels' square roots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "they are those of `Output`")]
pub enum RootLoss {
    SquaredError,
    AbsoluteError,
    Quantile,
    Fair,
    Mape,
}

impl RootLoss {
    const ALL: [Self; 5] =
        [Self::SquaredError, Self::AbsoluteError, Self::Quantile, Self::Fair, Self::Mape];

    fn plain(self) -> Output {
        match self {
            Self::SquaredError => Output::SquaredError,
            Self::AbsoluteError => Output::AbsoluteError,
            Self::Quantile => Output::Quantile,
            Self::Fair => Output::Fair,
            Self::Mape => Output::Mape,
        }
    }
}

/// Those that LightGBM's text gives by name alone.
const PLAIN: [Output; 13] = [
    Output::SquaredError,
    Output::AbsoluteError,
    Output::Quantile,
    Output::Huber,
    Output::Fair,
    Output::Mape,
    Output::Poisson,
    Output::Gamma,
    Output::Tweedie,
    Output::CrossEntropy,
    Output::Intensity,
    Output::LambdaRank,
    Output::XeNdcg,
];

/// The function from a row's raw scores to its predictions.
#[derive(Clone, Copy)]
pub(crate) enum Link {
    Identity { outputs: usize },
    Exp,
    Logistic { slope: f64, outputs: usize },
    Softplus,
    SignedSquare,
    Sorted { outputs: usize },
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
            Self::Binary { sigmoid } => {
                newton("binary", Link::Logistic { slope: sigmoid, outputs: 1 })
            }
            Self::Multiclass { classes } => newton("multiclass", Link::Softmax { classes }),
            Self::CrossEntropy => {
                newton("cross_entropy", Link::Logistic { slope: 1.0, outputs: 1 })
            }
            Self::Intensity => newton("cross_entropy_lambda", Link::Softplus),
            Self::OneAgainstAll { classes, sigmoid } => {
                newton("multiclassova", Link::Logistic { slope: sigmoid, outputs: classes })
            }
            Self::LambdaRank => newton("lambdarank", SCORE),
            Self::XeNdcg => newton("rank_xendcg", SCORE),
            Self::Quantiles { count } => {
                Traits { link: Link::Sorted { outputs: count }, ..quantile("quantiles") }
            }
            Self::OfRoot(loss) => Traits { link: Link::SignedSquare, ..loss.plain().traits() },
        }
    }

    /// The number of classes, if it predicts their probabilities.
    pub fn classes(self) -> Option<usize> {
        match self {
            Self::Binary { .. } => Some(2),
            Self::Multiclass { classes } | Self::OneAgainstAll { classes, .. } => Some(classes),
            _ => None,
        }
    }

    pub(crate) fn sigmoid(self) -> Option<f64> {
        match self {
            Self::Binary { sigmoid } | Self::OneAgainstAll { sigmoid, .. } => Some(sigmoid),
            _ => None,
        }
    }

    /// The same loss on the labels' square roots, if it allows them.
    pub(crate) fn with_root(self) -> Option<Self> {
        RootLoss::ALL.into_iter().find(|loss| loss.plain() == self).map(Self::OfRoot)
    }

    pub(crate) fn without_root(self) -> Self {
        if let Self::OfRoot(loss) = self { loss.plain() } else { self }
    }

    /// The number of scores for each row, and so of trees in each round.
    pub fn width(self) -> usize {
        match self.traits().link {
            Link::Identity { outputs }
            | Link::Logistic { outputs, .. }
            | Link::Sorted { outputs } => outputs,
            Link::Softmax { classes } => classes,
            Link::Exp | Link::Softplus | Link::SignedSquare => 1,
        }
    }

    /// [`transform`](Self::transform) on the caller's rayon pool.
    pub fn transform_on_threads(self, scores: &mut [f64]) {
        const ROWS_PER_TASK: usize = 4096;
        let tasks = scores.par_chunks_mut(self.width().max(1) * ROWS_PER_TASK);
        tasks.for_each(|rows| self.transform(rows));
    }

    /// Turns raw scores into predictions, with the same bits on every platform. `scores` holds one
    /// row, or several one after another.
    pub fn transform(self, scores: &mut [f64]) {
        dispatch!(vector_level(), _ => match self.traits().link {
            Link::Identity { .. } => {}
            Link::Exp => exponentiate(scores),
            Link::Logistic { slope, .. } => {
                for score in scores {
                    *score = 1.0 / (1.0 + exp(-slope * *score));
                }
            }
            Link::Softmax { classes } => softmax(scores, classes.max(1)),
            Link::Softplus => {
                for score in scores {
                    *score = score.max(0.0) + libm::log1p(exp(-score.abs()));
                }
            }
            Link::SignedSquare => scores.iter_mut().for_each(|score| *score *= score.abs()),
            Link::Sorted { outputs } => {
                for row in scores.chunks_mut(outputs.max(1)) {
                    row.sort_unstable_by(f64::total_cmp);
                }
            }
        });
    }

    pub(crate) fn check(self) -> Result<(), Error> {
        let cause = match self.sigmoid() {
            Some(sigmoid) if !(sigmoid > 0.0 && sigmoid.is_finite()) => {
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
        f.write_str(self.traits().name)?;
        match *self {
            Self::Binary { sigmoid } => write!(f, " sigmoid:{sigmoid}"),
            Self::Multiclass { classes } => write!(f, " num_class:{classes}"),
            Self::OneAgainstAll { classes, sigmoid } => {
                write!(f, " num_class:{classes} sigmoid:{sigmoid}")
            }
            Self::Quantiles { count } => write!(f, " count:{count}"),
            Self::OfRoot(_) => f.write_str(" sqrt"),
            _ => Ok(()),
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
            "multiclassova" => {
                let (classes, sigmoid) = suffix.trim().split_once(' ').unwrap_or((suffix, ""));
                let classes = parameter(name, classes, "num_class:")?;
                Self::OneAgainstAll { classes, sigmoid: parameter(name, sigmoid, "sigmoid:")? }
            }
            "quantiles" => Self::Quantiles { count: parameter(name, suffix, "count:")? },
            _ => {
                let plain = PLAIN.into_iter().find(|output| output.traits().name == name);
                let found = match suffix.trim() {
                    "" => plain,
                    "sqrt" => plain.and_then(Self::with_root),
                    _ => None,
                };
                found.ok_or_else(|| Error::Unsupported(format!("objective `{text}`")))?
            }
        };
        output.check().map(|()| output)
    }
}
