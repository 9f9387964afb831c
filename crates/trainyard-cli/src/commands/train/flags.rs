//! A flag for each training parameter.

use anyhow::{Result, ensure};
use clap::ValueEnum;
use trainyard_boost::{Metric, Model, Monotone, Params, SplitParams, TreeParams};
use trainyard_hist::SparseLayout;
use trainyard_tabular::Task;

use crate::tables::BinFlags;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Boosting")]
pub struct Flags {
    /// The loss to minimise [default: by the labels]
    #[arg(long)]
    objective: Option<ObjectiveName>,
    /// The quantile that `--objective quantile` predicts [default: 0.9]
    #[arg(long, value_name = "X")]
    alpha: Option<f64>,
    /// Most rounds of trees
    #[arg(long, value_name = "N", default_value_t = Params::default().rounds)]
    rounds: usize,
    /// The share of each tree's step that is taken
    #[arg(long, value_name = "X", default_value_t = Params::default().learning_rate)]
    learning_rate: f64,
    /// Each row's chance to be used in a round
    #[arg(long, value_name = "X", default_value_t = Params::default().row_fraction)]
    row_fraction: f64,
    /// The share of the features that each tree may use
    #[arg(long, value_name = "X", default_value_t = Params::default().feature_fraction)]
    feature_fraction: f64,
    /// What is measured on --valid [default: loss]
    #[arg(long, alias = "metric", value_name = "LIST", value_delimiter = ',', requires = "valid")]
    metrics: Vec<MetricName>,
    /// Stop when the first metric has not improved for N rounds, and keep the best round
    #[arg(long, value_name = "N", requires = "valid")]
    early_stopping: Option<usize>,
    #[command(flatten)]
    tree: TreeFlags,
    #[command(flatten)]
    categories: CategoryFlags,
    #[command(flatten)]
    bins: BinFlags,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Trees")]
struct TreeFlags {
    /// Most leaves in a tree
    #[arg(long, alias = "max-leaves", value_name = "N", default_value_t = TreeParams::default().max_leaves)]
    leaves: usize,
    /// Most splits above a leaf [default: no limit]
    #[arg(long, value_name = "N")]
    max_depth: Option<usize>,
    /// Fewest rows in a leaf
    #[arg(long, value_name = "N", default_value_t = SplitParams::default().min_rows)]
    min_rows: usize,
    /// Least hessian sum in a leaf
    #[arg(long, value_name = "X", default_value_t = SplitParams::default().min_hessian)]
    min_hessian: f64,
    /// A split must gain more than this
    #[arg(long, value_name = "X", default_value_t = SplitParams::default().min_gain)]
    min_gain: f64,
    /// L1 penalty on leaf values
    #[arg(long, value_name = "X", default_value_t = SplitParams::default().l1)]
    l1: f64,
    /// L2 penalty on leaf values
    #[arg(long, value_name = "X", default_value_t = SplitParams::default().l2)]
    l2: f64,
    /// Largest size of a leaf's value, before the learning rate [default: by the objective]
    #[arg(long, value_name = "X")]
    max_step: Option<f64>,
    /// Columns with which the prediction never falls
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    increasing: Vec<String>,
    /// Columns with which the prediction never rises
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    decreasing: Vec<String>,
    /// Memory for kept histograms; it changes only the speed
    #[arg(long, value_name = "N", default_value_t = TreeParams::default().histogram_bytes)]
    histogram_bytes: usize,
    /// How sparse columns are stored; it changes only the speed
    #[arg(long, default_value = "auto")]
    sparse_layout: LayoutName,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Splits on categories")]
struct CategoryFlags {
    /// A column of at most N bins is split one category against the rest
    #[arg(long, value_name = "N", default_value_t = SplitParams::default().max_one_hot_bins)]
    max_one_hot_bins: usize,
    /// Most categories on the left of a split
    #[arg(long, value_name = "N", default_value_t = SplitParams::default().max_category_set)]
    max_category_set: usize,
    /// A category with fewer rows in the leaf stays on the right
    #[arg(long, value_name = "N", default_value_t = SplitParams::default().min_category_rows)]
    min_category_rows: usize,
    /// Fewest rows between two sets that are tried, and on the right
    #[arg(long, value_name = "N", default_value_t = SplitParams::default().min_category_group)]
    min_category_group: usize,
    /// Added to each category's hessian when they are ranked
    #[arg(long, value_name = "X", default_value_t = SplitParams::default().category_smoothing)]
    category_smoothing: f64,
    /// Added to --l2 for splits on sets of categories
    #[arg(long, value_name = "X", default_value_t = SplitParams::default().category_l2)]
    category_l2: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum ObjectiveName {
    #[value(alias = "regression")]
    L2,
    L1,
    Quantile,
    Poisson,
    Binary,
    Multiclass,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum MetricName {
    Loss,
    Rmse,
    Mae,
    Error,
    Auc,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum LayoutName {
    Auto,
    Rows,
    Ordered,
}

impl Flags {
    /// The objective that was asked for, if any, for a new model or an `earlier` one.
    pub fn task(&self, earlier: Option<&Model>) -> Result<Option<Task>> {
        let is_quantile = self.objective == Some(ObjectiveName::Quantile);
        ensure!(is_quantile || self.alpha.is_none(), "--alpha needs --objective quantile");
        let alpha = self.alpha.or(earlier.and_then(Model::alpha));
        ensure!(
            !(is_quantile && earlier.is_some() && alpha.is_none()),
            "the model does not record its quantile; give --alpha with --continue-from"
        );
        Ok(self.objective.map(|name| match name {
            ObjectiveName::L2 => Task::SquaredError,
            ObjectiveName::L1 => Task::AbsoluteError,
            ObjectiveName::Quantile => Task::Quantile { alpha: alpha.unwrap_or(0.9) },
            ObjectiveName::Poisson => Task::Poisson,
            ObjectiveName::Binary => Task::Binary,
            ObjectiveName::Multiclass => Task::Multiclass,
        }))
    }

    pub fn monotone(&self) -> Vec<(String, Monotone)> {
        let rising = self.tree.increasing.iter().map(|name| (name.clone(), Monotone::Increasing));
        let falling = self.tree.decreasing.iter().map(|name| (name.clone(), Monotone::Decreasing));
        rising.chain(falling).collect()
    }

    /// All but the objective and the monotone constraints, which depend on the table.
    pub fn params(&self) -> Params {
        let Self { rounds, learning_rate, row_fraction, feature_fraction, early_stopping, .. } =
            *self;
        let bins = self.bins.params();
        let mut params = Params {
            rounds,
            learning_rate,
            row_fraction,
            feature_fraction,
            early_stopping,
            seed: bins.seed,
            bins,
            ..Params::default()
        };
        if !self.metrics.is_empty() {
            let metric = |name: &MetricName| match name {
                MetricName::Loss => Metric::Loss,
                MetricName::Rmse => Metric::RootMeanSquaredError,
                MetricName::Mae => Metric::AbsoluteError,
                MetricName::Error => Metric::ErrorRate,
                MetricName::Auc => Metric::Auc,
            };
            params.metrics = self.metrics.iter().map(metric).collect();
        }
        self.tree.apply(&mut params.tree);
        self.categories.apply(&mut params.tree.split);
        params
    }
}

impl TreeFlags {
    fn apply(&self, tree: &mut TreeParams) {
        tree.max_leaves = self.leaves;
        tree.max_depth = self.max_depth;
        tree.split.min_rows = self.min_rows;
        tree.split.min_hessian = self.min_hessian;
        tree.split.min_gain = self.min_gain;
        tree.split.l1 = self.l1;
        tree.split.l2 = self.l2;
        tree.split.max_step = self.max_step;
        tree.histogram_bytes = self.histogram_bytes;
        tree.sparse_layout = match self.sparse_layout {
            LayoutName::Auto => SparseLayout::Auto,
            LayoutName::Rows => SparseLayout::Rows,
            LayoutName::Ordered => SparseLayout::Ordered,
        };
    }
}

impl CategoryFlags {
    fn apply(&self, split: &mut SplitParams) {
        split.max_one_hot_bins = self.max_one_hot_bins;
        split.max_category_set = self.max_category_set;
        split.min_category_rows = self.min_category_rows;
        split.min_category_group = self.min_category_group;
        split.category_smoothing = self.category_smoothing;
        split.category_l2 = self.category_l2;
    }
}
