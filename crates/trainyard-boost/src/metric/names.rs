//! What metrics are called, here and in LightGBM.

use std::fmt;

use crate::{Metric, Names, Objective};

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.names()[0])?;
        self.cutoff().map_or(Ok(()), |cutoff| write!(f, "@{cutoff}"))
    }
}

impl Metric {
    /// One of each kind, with the cutoff that it has when only its name is given.
    pub(crate) const ALL: [Self; 24] = [
        Self::Loss,
        Self::RootMeanSquaredError,
        Self::AbsoluteError,
        Self::ErrorRate,
        Self::Auc,
        Self::SquaredError,
        Self::R2,
        Self::Quantile,
        Self::Mape,
        Self::Huber,
        Self::Fair,
        Self::Poisson,
        Self::Gamma,
        Self::GammaDeviance,
        Self::Tweedie,
        Self::LogLoss,
        Self::TopError { classes: 1 },
        Self::AveragePrecision,
        Self::AucMu,
        Self::CrossEntropy,
        Self::IntensityCrossEntropy,
        Self::KullbackLeibler,
        Self::Ndcg { at: 10 },
        Self::Map { at: 10 },
    ];

    /// Its name, and then LightGBM's.
    pub(crate) fn names(self) -> Names {
        match self {
            Self::Loss => &["loss", "binary_logloss", "multi_logloss"],
            Self::RootMeanSquaredError => &["rmse", "root_mean_squared_error", "l2_root"],
            Self::AbsoluteError => &["mae", "mean_absolute_error", "l1", "regression_l1"],
            Self::ErrorRate => &["error", "binary_error", "multi_error"],
            Self::Auc => &["auc"],
            Self::SquaredError => {
                &["mse", "mean_squared_error", "l2", "regression_l2", "regression"]
            }
            Self::R2 => &["r2"],
            Self::Quantile => &["quantile"],
            Self::Mape => &["mape", "mean_absolute_percentage_error"],
            Self::Huber => &["huber"],
            Self::Fair => &["fair"],
            Self::Poisson => &["poisson"],
            Self::Gamma => &["gamma"],
            Self::GammaDeviance => &["gamma_deviance"],
            Self::Tweedie => &["tweedie"],
            Self::LogLoss => &[
                "logloss",
                "binary",
                "multiclass",
                "softmax",
                "multiclassova",
                "multiclass_ova",
                "ova",
                "ovr",
            ],
            Self::TopError { .. } => &["top_error"],
            Self::AveragePrecision => &["average_precision"],
            Self::AucMu => &["auc_mu"],
            Self::CrossEntropy => &["cross_entropy", "xentropy"],
            Self::IntensityCrossEntropy => &["cross_entropy_lambda", "xentlambda"],
            Self::KullbackLeibler => &["kullback_leibler", "kldiv"],
            Self::Ndcg { .. } => &[
                "ndcg",
                "lambdarank",
                "rank_xendcg",
                "xendcg",
                "xe_ndcg",
                "xe_ndcg_mart",
                "xendcg_mart",
            ],
            Self::Map { .. } => &["map", "mean_average_precision"],
        }
    }

    /// The metric of a name, which may end in a cutoff, as `ndcg@5` does.
    pub fn named(text: &str) -> Option<Self> {
        let (name, cutoff) =
            text.split_once('@').map_or((text, None), |(name, at)| (name, Some(at)));
        let metric = Self::ALL.into_iter().find(|metric| metric.names().contains(&name))?;
        let Some(cutoff) = cutoff else { return Some(metric) };
        metric.cutoff()?;
        Some(metric.with_cutoff(cutoff.parse().ok().filter(|&cutoff| cutoff > 0)?))
    }

    pub(crate) fn cutoff(self) -> Option<usize> {
        match self {
            Self::Ndcg { at } | Self::Map { at } | Self::TopError { classes: at } => Some(at),
            _ => None,
        }
    }

    pub(crate) fn with_cutoff(mut self, cutoff: usize) -> Self {
        if let Self::Ndcg { at } | Self::Map { at } | Self::TopError { classes: at } = &mut self {
            *at = cutoff;
        }
        self
    }

    /// The metric that LightGBM measures for an objective unless told otherwise.
    pub(crate) fn usual_for(objective: Objective) -> Self {
        match objective {
            Objective::SquaredError => Self::SquaredError,
            Objective::AbsoluteError => Self::AbsoluteError,
            Objective::Quantile { .. } | Objective::Quantiles => Self::Quantile,
            Objective::Poisson => Self::Poisson,
            Objective::Binary | Objective::Multiclass { .. } | Objective::OneAgainstAll { .. } => {
                Self::LogLoss
            }
            Objective::Tweedie => Self::Tweedie,
            Objective::Gamma => Self::Gamma,
            Objective::Huber => Self::Huber,
            Objective::Fair => Self::Fair,
            Objective::Mape => Self::Mape,
            Objective::CrossEntropy => Self::CrossEntropy,
            Objective::Intensity => Self::IntensityCrossEntropy,
            Objective::LambdaRank | Objective::XeNdcg => Self::Ndcg { at: 10 },
        }
    }

    /// The key under which LightGBM reports it for this objective, such as `binary_logloss`.
    pub fn lightgbm_name(self, objective: Objective) -> String {
        let is_multi =
            matches!(objective, Objective::Multiclass { .. } | Objective::OneAgainstAll { .. });
        let kind = if is_multi { "multi" } else { "binary" };
        match self {
            Self::Loss if !objective.is_ranking() => {
                Self::usual_for(objective).lightgbm_name(objective)
            }
            Self::SquaredError => "l2".into(),
            Self::AbsoluteError => "l1".into(),
            Self::LogLoss => format!("{kind}_logloss"),
            Self::ErrorRate => format!("{kind}_error"),
            Self::TopError { classes: 1 } => "multi_error".into(),
            Self::TopError { classes } => format!("multi_error@{classes}"),
            _ => self.to_string(),
        }
    }
}
