//! The first binary layout of the parameters. Never change these types: users' files hold their
//! fields by position and their variants by index.

use serde::de::SeqAccess;
use serde::{Deserialize, Serialize};
use trainyard_base::saved::{FirstLayout, next};

#[derive(Deserialize)]
pub(crate) struct Params {
    objective: Objective,
    rounds: usize,
    learning_rate: f64,
    bins: BinParams,
    tree: TreeParams,
    row_fraction: f64,
    feature_fraction: f64,
    seed: u64,
    metrics: Vec<Metric>,
    early_stopping: Option<usize>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) enum Objective {
    SquaredError,
    AbsoluteError,
    Quantile { alpha: f64 },
    Poisson,
    Binary,
    Multiclass { classes: usize },
}

#[derive(Deserialize)]
struct BinParams {
    max_bins: usize,
    min_rows_per_bin: usize,
    sample_rows: usize,
    categorical: Vec<usize>,
    weighted_quantiles: bool,
    seed: u64,
}

#[derive(Deserialize)]
struct TreeParams {
    max_leaves: usize,
    max_depth: Option<usize>,
    split: SplitParams,
    histogram_bytes: usize,
    sparse_layout: SparseLayout,
}

#[derive(Deserialize)]
struct SplitParams {
    min_rows: usize,
    min_hessian: f64,
    min_gain: f64,
    l1: f64,
    l2: f64,
    max_step: Option<f64>,
    monotone: Vec<(usize, Monotone)>,
    max_one_hot_bins: usize,
    max_category_set: usize,
    min_category_rows: usize,
    min_category_group: usize,
    category_smoothing: f64,
    category_l2: f64,
}

#[derive(Deserialize)]
enum Monotone {
    Increasing,
    Decreasing,
}

#[derive(Deserialize)]
enum SparseLayout {
    Auto,
    Rows,
    Ordered,
}

#[derive(Deserialize)]
enum Metric {
    Loss,
    RootMeanSquaredError,
    AbsoluteError,
    ErrorRate,
    Auc,
}

impl FirstLayout for Params {
    const FIELDS: &[&str] = &[
        "objective",
        "rounds",
        "learning_rate",
        "bins",
        "tree",
        "row_fraction",
        "feature_fraction",
        "seed",
        "metrics",
        "early_stopping",
    ];
    type Head = Objective;

    /// A model has at most 100,000 classes.
    fn mark() -> Objective {
        Objective::Multiclass { classes: u32::MAX as usize }
    }

    fn read_rest<'de, A: SeqAccess<'de>>(
        objective: Objective,
        rest: &mut A,
    ) -> Result<Self, A::Error> {
        Ok(Self {
            objective,
            rounds: next(rest)?,
            learning_rate: next(rest)?,
            bins: next(rest)?,
            tree: next(rest)?,
            row_fraction: next(rest)?,
            feature_fraction: next(rest)?,
            seed: next(rest)?,
            metrics: next(rest)?,
            early_stopping: next(rest)?,
        })
    }
}

impl From<Params> for crate::Params {
    fn from(saved: Params) -> Self {
        Self {
            objective: saved.objective.into(),
            rounds: saved.rounds,
            learning_rate: saved.learning_rate,
            bins: saved.bins.into(),
            tree: saved.tree.into(),
            row_fraction: saved.row_fraction,
            feature_fraction: saved.feature_fraction,
            seed: saved.seed,
            metrics: saved.metrics.into_iter().map(Into::into).collect(),
            early_stopping: saved.early_stopping,
            ..Self::default()
        }
    }
}

impl From<Objective> for crate::Objective {
    fn from(saved: Objective) -> Self {
        match saved {
            Objective::SquaredError => Self::SquaredError,
            Objective::AbsoluteError => Self::AbsoluteError,
            Objective::Quantile { alpha } => Self::Quantile { alpha },
            Objective::Poisson => Self::Poisson,
            Objective::Binary => Self::Binary,
            Objective::Multiclass { classes } => Self::Multiclass { classes },
        }
    }
}

impl From<BinParams> for crate::BinParams {
    fn from(saved: BinParams) -> Self {
        Self {
            max_bins: saved.max_bins,
            min_rows_per_bin: saved.min_rows_per_bin,
            sample_rows: saved.sample_rows,
            categorical: saved.categorical,
            weighted_quantiles: saved.weighted_quantiles,
            seed: saved.seed,
        }
    }
}

impl From<TreeParams> for crate::TreeParams {
    fn from(saved: TreeParams) -> Self {
        Self {
            max_leaves: saved.max_leaves,
            max_depth: saved.max_depth,
            split: saved.split.into(),
            histogram_bytes: saved.histogram_bytes,
            sparse_layout: saved.sparse_layout.into(),
        }
    }
}

impl From<SplitParams> for crate::SplitParams {
    fn from(saved: SplitParams) -> Self {
        Self {
            min_rows: saved.min_rows,
            min_hessian: saved.min_hessian,
            min_gain: saved.min_gain,
            l1: saved.l1,
            l2: saved.l2,
            max_step: saved.max_step,
            monotone: saved.monotone.into_iter().map(|(at, way)| (at, way.into())).collect(),
            max_one_hot_bins: saved.max_one_hot_bins,
            max_category_set: saved.max_category_set,
            min_category_rows: saved.min_category_rows,
            min_category_group: saved.min_category_group,
            category_smoothing: saved.category_smoothing,
            category_l2: saved.category_l2,
        }
    }
}

impl From<Monotone> for crate::Monotone {
    fn from(saved: Monotone) -> Self {
        match saved {
            Monotone::Increasing => Self::Increasing,
            Monotone::Decreasing => Self::Decreasing,
        }
    }
}

impl From<SparseLayout> for trainyard_hist::SparseLayout {
    fn from(saved: SparseLayout) -> Self {
        match saved {
            SparseLayout::Auto => Self::Auto,
            SparseLayout::Rows => Self::Rows,
            SparseLayout::Ordered => Self::Ordered,
        }
    }
}

impl From<Metric> for crate::Metric {
    fn from(saved: Metric) -> Self {
        match saved {
            Metric::Loss => Self::Loss,
            Metric::RootMeanSquaredError => Self::RootMeanSquaredError,
            Metric::AbsoluteError => Self::AbsoluteError,
            Metric::ErrorRate => Self::ErrorRate,
            Metric::Auc => Self::Auc,
        }
    }
}
