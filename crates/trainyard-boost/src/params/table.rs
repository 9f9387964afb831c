//! Every parameter, as one row. Flags, settings by name, checks, resuming and the manual's table
//! all follow from these.

use trainyard_hist::MAX_LEAVES;

use super::parameter::Group::{Bins, Boosting, Categories, Trees};
use super::parameter::{Access, Group, Parameter, Range, Refusal};
use super::value::{Form, NONE, Names, Value};
use crate::{Objective, Params};

/// Reaches a field of [`Params`] by its path.
macro_rules! field {
    ($($path:ident).+) => {
        Access {
            field: stringify!($($path).+),
            form: || form_of(|params| &params.$($path).+),
            get: |params| params.$($path).+.print(),
            set: |params, text| parse(text).map(|value| params.$($path).+ = value),
        }
    };
}

/// Reaches a field of one variant of [`Objective`].
macro_rules! of_objective {
    ($name:literal, $variant:ident.$field:ident, $form:expr) => {
        Access {
            field: "objective",
            form: || $form,
            get: |params| match params.objective {
                Objective::$variant { $field } => $field.print(),
                _ => NONE.into(),
            },
            set: |params, text| match &mut params.objective {
                Objective::$variant { $field } => parse(text).map(|value| *$field = value),
                _ => Err(Refusal::Needs($name)),
            },
        }
    };
}

impl Parameter {
    /// Every parameter. Settings take effect in this order, so a row may refine an earlier one.
    pub const ALL: &[Self] = &[
        row("objective", Boosting, field!(objective), "The loss to minimise").lightgbm(&[
            "objective",
            "objective_type",
            "app",
            "application",
            "loss",
        ]),
        row("alpha", Boosting, ALPHA, "The quantile to predict, 0.9 unless given")
            .lightgbm(&["alpha"])
            .within(OPEN_UNIT),
        row("classes", Boosting, CLASSES, "The number of classes")
            .lightgbm(&["num_class", "num_classes"])
            .within(AT_LEAST_TWO),
        row("rounds", Boosting, field!(rounds), "Most rounds of trees")
            .lightgbm(&[
                "num_iterations",
                "num_iteration",
                "n_iter",
                "num_tree",
                "num_trees",
                "num_round",
                "num_rounds",
                "nrounds",
                "num_boost_round",
                "n_estimators",
                "max_iter",
            ])
            .within(AT_LEAST_ONE)
            .may_change(),
        row(
            "learning_rate",
            Boosting,
            field!(learning_rate),
            "The share of each tree's step that is taken",
        )
        .lightgbm(&["learning_rate", "shrinkage_rate", "eta"])
        .within(FINITE_POSITIVE),
        row(
            "row_fraction",
            Boosting,
            field!(row_fraction),
            "Each row's chance to be used in a round",
        )
        .lightgbm(&["bagging_fraction", "sub_row", "subsample", "bagging"])
        .within(SHARE),
        row(
            "feature_fraction",
            Boosting,
            field!(feature_fraction),
            "The share of the features that each tree may use",
        )
        .lightgbm(&["feature_fraction", "sub_feature", "colsample_bytree"])
        .within(SHARE),
        row("metrics", Boosting, field!(metrics), "What is measured on the validation set")
            .lightgbm(&["metric", "metric_types"]),
        row(
            "early_stopping",
            Boosting,
            field!(early_stopping),
            "Stop after so many rounds without a better first metric, and keep the best",
        )
        .lightgbm(&["early_stopping_round", "early_stopping_rounds", "n_iter_no_change"])
        .converted(none_unless_positive)
        .within(AT_LEAST_ONE),
        row("leaves", Trees, field!(tree.max_leaves), "Most leaves in a tree")
            .lightgbm(&["num_leaves", "num_leaf", "max_leaves", "max_leaf", "max_leaf_nodes"])
            .within(LEAVES),
        row("max_depth", Trees, field!(tree.max_depth), "Most splits above a leaf")
            .lightgbm(&["max_depth"])
            .converted(none_unless_positive)
            .within(AT_LEAST_ONE),
        row("min_rows", Trees, field!(tree.split.min_rows), "Fewest rows in a leaf").lightgbm(&[
            "min_data_in_leaf",
            "min_data_per_leaf",
            "min_data",
            "min_child_samples",
            "min_samples_leaf",
        ]),
        row("min_hessian", Trees, field!(tree.split.min_hessian), "Least hessian sum in a leaf")
            .lightgbm(&[
                "min_sum_hessian_in_leaf",
                "min_sum_hessian_per_leaf",
                "min_sum_hessian",
                "min_child_weight",
            ])
            .within(PENALTY),
        row("min_gain", Trees, field!(tree.split.min_gain), "A split must gain more than this")
            .lightgbm(&["min_gain_to_split", "min_split_gain"])
            .within(PENALTY),
        row("l1", Trees, field!(tree.split.l1), "L1 penalty on leaf values")
            .lightgbm(&["lambda_l1", "reg_alpha", "l1_regularization"])
            .within(PENALTY),
        row("l2", Trees, field!(tree.split.l2), "L2 penalty on leaf values")
            .lightgbm(&["lambda_l2", "reg_lambda", "lambda", "l2_regularization"])
            .within(PENALTY),
        row(
            "max_step",
            Trees,
            field!(tree.split.max_step),
            "Largest leaf value before the learning rate, in place of the objective's",
        )
        .lightgbm(&["max_delta_step", "max_tree_output", "max_leaf_output"])
        .converted(infinite_unless_positive)
        .within(POSITIVE),
        row(
            "monotone",
            Trees,
            field!(tree.split.monotone),
            "For each column, 1 if predictions never fall with it, -1 if they never rise",
        )
        .lightgbm(&["monotone_constraints", "monotone_constraint", "monotonic_cst", "mc"]),
        row(
            "histogram_bytes",
            Trees,
            field!(tree.histogram_bytes),
            "Memory for kept histograms; it changes only the speed",
        )
        .lightgbm(&["histogram_pool_size", "hist_pool_size"])
        .converted(bytes_of_megabytes)
        .may_change(),
        row(
            "sparse_layout",
            Trees,
            field!(tree.sparse_layout),
            "How sparse columns are stored; it changes only the speed",
        )
        .may_change(),
        row(
            "categorical",
            Categories,
            field!(bins.categorical),
            "The columns that hold category codes",
        )
        .lightgbm(&[
            "categorical_feature",
            "categorical_features",
            "categorical_column",
            "cat_feature",
            "cat_column",
        ]),
        row(
            "max_one_hot_bins",
            Categories,
            field!(tree.split.max_one_hot_bins),
            "A column of at most so many bins is split one category against the rest",
        )
        .lightgbm(&["max_cat_to_onehot"]),
        row(
            "max_category_set",
            Categories,
            field!(tree.split.max_category_set),
            "Most categories on the left of a split",
        )
        .lightgbm(&["max_cat_threshold"])
        .within(AT_LEAST_ONE),
        row(
            "min_category_group",
            Categories,
            field!(tree.split.min_category_group),
            "Fewest rows between two sets that are tried, and on the right",
        )
        .lightgbm(&["min_data_per_group"]),
        row(
            "category_smoothing",
            Categories,
            field!(tree.split.category_smoothing),
            "Added to each category's hessian when they are ranked",
        )
        .lightgbm(&["cat_smooth"])
        .within(PENALTY),
        row(
            "min_category_rows",
            Categories,
            field!(tree.split.min_category_rows),
            "A category with fewer rows in the leaf stays on the right",
        )
        .lightgbm(&["cat_smooth"])
        .converted(rounded_up),
        row(
            "category_l2",
            Categories,
            field!(tree.split.category_l2),
            "Added to l2 for splits on sets of categories",
        )
        .lightgbm(&["cat_l2"])
        .within(PENALTY),
        row("max_bins", Bins, field!(bins.max_bins), "Most bins for a column")
            .lightgbm(&["max_bin"])
            .within(AT_LEAST_ONE),
        row("min_rows_per_bin", Bins, field!(bins.min_rows_per_bin), "Rarer values share a bin")
            .lightgbm(&["min_data_in_bin"]),
        row("sample_rows", Bins, field!(bins.sample_rows), "Most rows that bins are fitted to")
            .lightgbm(&["bin_construct_sample_cnt", "subsample_for_bin"])
            .within(AT_LEAST_ONE),
        row(
            "weighted_quantiles",
            Bins,
            field!(bins.weighted_quantiles),
            "Give bins equal weight instead of equal numbers of rows",
        ),
        row("seed", Bins, SEED, "Seed of every random draw").lightgbm(&[
            "seed",
            "random_seed",
            "random_state",
        ]),
        row(
            "bin_seed",
            Bins,
            field!(bins.seed),
            "Seed of the sample for the bins, if it is to differ",
        )
        .lightgbm(&["data_random_seed", "data_seed"]),
    ];
}

/// LightGBM's parameters that only tune its speed or its messages.
pub(super) const WITHOUT_EFFECT: Names = &[
    "verbosity",
    "verbose",
    "num_threads",
    "num_thread",
    "nthread",
    "nthreads",
    "n_jobs",
    "force_col_wise",
    "force_row_wise",
    "deterministic",
];

/// LightGBM's parameters of which we have one value only.
pub(super) const FIXED: &[(Names, &str)] = &[
    (&["boosting", "boosting_type", "boost"], "gbdt"),
    (&["bagging_freq", "subsample_freq"], "1"),
    (&["first_metric_only"], "true"),
];

const ALPHA: Access = of_objective!("quantile", Quantile.alpha, Form::Number);
const CLASSES: Access = of_objective!("multiclass", Multiclass.classes, Form::Count);
const SEED: Access = Access {
    set: |params, text| parse(text).map(|seed| (params.seed, params.bins.seed) = (seed, seed)),
    ..field!(seed)
};

const AT_LEAST_ONE: Range = ("at least 1", |value| value >= 1.0);
const AT_LEAST_TWO: Range = ("at least 2", |value| value >= 2.0);
const LEAVES: Range =
    ("at least 2 and at most 131072", |value| (2.0..=MAX_LEAVES as f64).contains(&value));
const POSITIVE: Range = ("positive", |value| value > 0.0);
const FINITE_POSITIVE: Range = ("positive and finite", |value| value > 0.0 && value.is_finite());
const OPEN_UNIT: Range = ("between 0 and 1", |value| value > 0.0 && value < 1.0);
const SHARE: Range = ("above 0 and at most 1", |value| value > 0.0 && value <= 1.0);
const PENALTY: Range = ("between 0 and 1e100", |value| (0.0..=1e100).contains(&value));

fn none_unless_positive(number: f64) -> String {
    if number <= 0.0 { NONE.into() } else { number.print() }
}

fn infinite_unless_positive(number: f64) -> String {
    if number <= 0.0 { f64::INFINITY } else { number }.print()
}

fn bytes_of_megabytes(megabytes: f64) -> String {
    if megabytes <= 0.0 { usize::MAX.print() } else { rounded_up(megabytes * f64::from(1 << 20)) }
}

fn rounded_up(number: f64) -> String {
    number.ceil().print()
}

fn form_of<T: Value>(_: fn(&Params) -> &T) -> Form {
    T::form()
}

fn parse<T: Value>(text: &str) -> Result<T, Refusal> {
    T::parse(text).ok_or(Refusal::Form)
}

const fn row(name: &'static str, group: Group, access: Access, help: &'static str) -> Parameter {
    let (lightgbm, range, convert) = (&[], None, None);
    Parameter { name, lightgbm, group, help, access, range, convert, may_change: false }
}

impl Parameter {
    const fn lightgbm(self, lightgbm: Names) -> Self {
        Self { lightgbm, ..self }
    }

    const fn converted(self, convert: fn(f64) -> String) -> Self {
        Self { convert: Some(convert), ..self }
    }

    const fn within(self, range: Range) -> Self {
        Self { range: Some(range), ..self }
    }

    const fn may_change(self) -> Self {
        Self { may_change: true, ..self }
    }
}
