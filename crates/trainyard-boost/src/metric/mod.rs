//! Measures of a model's scores.

mod curves;
mod names;
mod ranking;
mod rows;

use serde::{Deserialize, Serialize};

pub(crate) use self::rows::losses_of_rows;
use crate::loss::{Labels, Loss, Targets};
use crate::ranking::Gains;
use crate::{Error, Params};

/// A weighted measure of predictions. Those of two classes take any label above 0 as positive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Metric {
    /// The mean of the objective's own loss. For ranking, 1 less the NDCG of whole queries.
    Loss,
    /// The root of the mean squared error.
    RootMeanSquaredError,
    /// The mean absolute error.
    AbsoluteError,
    /// The share of rows whose likeliest class is wrong.
    ErrorRate,
    /// The area under the ROC curve; 0.5 if the rows are all of one class.
    Auc,
    /// The mean squared error.
    SquaredError,
    /// The share of the labels' variance that the predictions explain.
    R2,
    /// The pinball loss.
    Quantile,
    /// The mean absolute error as a share of the label, or of 1 if that is more.
    Mape,
    /// Huber's loss.
    Huber,
    /// The fair loss.
    Fair,
    /// `prediction - label * ln(prediction)`.
    Poisson,
    /// `label / prediction + ln(prediction)`.
    Gamma,
    /// The gamma deviance. As in LightGBM it is a sum, not a mean.
    GammaDeviance,
    /// Tweedie's loss.
    Tweedie,
    /// The log loss of two classes or more.
    LogLoss,
    /// The share of rows whose class is not among the likeliest. A tie counts against it.
    TopError {
        /// How many classes may be named.
        classes: usize,
    },
    /// The area under the precision-recall curve; 1 if the rows are all of one class.
    AveragePrecision,
    /// The mean AUC of all pairs of classes.
    AucMu,
    /// Log loss for labels between 0 and 1.
    CrossEntropy,
    /// The same for predicted intensities, with weights as exposures.
    IntensityCrossEntropy,
    /// Cross-entropy less the labels' own entropy.
    KullbackLeibler,
    /// Normalised discounted cumulative gain. A query without a relevant row scores 1.
    Ndcg {
        /// How many of a query's first rows count.
        at: usize,
    },
    /// Mean average precision. A query without a relevant row scores 1.
    Map {
        /// How many of a query's first rows count.
        at: usize,
    },
}

impl Metric {
    /// Whether a higher value is a better one.
    pub fn is_higher_better(self) -> bool {
        use Metric::{Auc, AucMu, AveragePrecision, Map, Ndcg, R2};
        matches!(self, Auc | AucMu | AveragePrecision | R2 | Ndcg { .. } | Map { .. })
    }

    /// Whether `value` is better than `other`. NaN is the worst.
    pub fn prefers(self, value: f64, other: f64) -> bool {
        let is_better = if self.is_higher_better() { value > other } else { value < other };
        is_better || (other.is_nan() && !value.is_nan())
    }

    /// Fails unless the loss's models have the outputs that the metric needs.
    pub(crate) fn check(self, loss: &dyn Loss) -> Result<(), Error> {
        if self.cutoff() == Some(0) {
            return Err(Error::parameter("a metric's cutoff", "at least 1", "0"));
        }
        let output = loss.output();
        let is_quantiles = matches!(output, crate::model::Output::Quantiles { .. });
        let suits = match self {
            Self::Loss => true,
            Self::Quantile => output.width() == 1 || is_quantiles,
            Self::ErrorRate | Self::LogLoss => !is_quantiles,
            Self::TopError { .. } | Self::AucMu => output.width() > 1 && !is_quantiles,
            _ => output.width() == 1,
        };
        if suits { Ok(()) } else { Err(self.unsuited(loss)) }
    }

    pub(crate) fn unsuited(self, loss: &dyn Loss) -> Error {
        Error::Metric { metric: self, objective: loss.names()[0].into() }
    }

    /// Whether it takes the labels for two classes.
    pub(crate) fn is_of_classes(self) -> bool {
        matches!(self, Self::ErrorRate | Self::Auc | Self::AveragePrecision | Self::LogLoss)
    }

    /// Fails on every rank unless these rows can be measured.
    pub(crate) fn check_rows(
        self,
        params: &Params,
        loss: &dyn Loss,
        targets: Targets,
    ) -> Result<(), Error> {
        self.check(loss)?;
        let (metric, width) = (self.for_loss(loss), loss.output().width());
        if matches!(metric, Self::Ndcg { .. } | Self::Map { .. }) && targets.queries.is_none() {
            return Err(Error::NoQueries(metric.names()[0].into()));
        }
        let labels = match metric {
            Self::Ndcg { .. } => Labels::Grades(Gains::new(&params.loss.label_gains).grades()),
            Self::Gamma | Self::GammaDeviance => Labels::Positive,
            Self::CrossEntropy | Self::IntensityCrossEntropy | Self::KullbackLeibler => {
                Labels::Shares
            }
            Self::ErrorRate | Self::LogLoss | Self::TopError { .. } | Self::AucMu if width > 1 => {
                Labels::Classes(width)
            }
            _ => return Ok(()),
        };
        targets.cluster.agree(labels.check(targets.labels))
    }

    /// What stands for a loss that is no sum over rows.
    fn for_loss(self, loss: &dyn Loss) -> Self {
        match (self, loss.labels(), loss.output()) {
            (Self::Loss, Labels::Grades(_), _) => Self::Ndcg { at: usize::MAX },
            (Self::Loss, _, crate::model::Output::Intensity) => Self::IntensityCrossEntropy,
            _ => self,
        }
    }

    /// Over all ranks' rows, which have passed `check_rows`. `scores` are raw, output by output.
    pub(crate) fn measure(
        self,
        params: &Params,
        loss: &dyn Loss,
        scores: &[f64],
        targets: Targets,
    ) -> f64 {
        match self.for_loss(loss) {
            Self::Ndcg { at } => {
                let ndcg =
                    ranking::ndcg(at, &Gains::new(&params.loss.label_gains), scores, targets);
                if self == Self::Loss { 1.0 - ndcg } else { ndcg }
            }
            Self::Map { at } => ranking::mean_average_precision(at, scores, targets),
            Self::Auc => curves::auc(scores, targets),
            Self::AveragePrecision => curves::average_precision(scores, targets),
            Self::AucMu => curves::auc_mu(loss.output().width(), scores, targets),
            metric => rows::measure(metric, params, loss, scores, targets),
        }
    }
}
