//! Every parameter, as one row. Flags, settings by name, checks, resuming and the manual's table
//! all follow from these.

use super::access::*;
use super::parameter::Group::{Bins, Boosting, Categories, Losses, Sampling, Trees};
use super::parameter::{Access, Parameter};
use super::value::Value;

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
        row("alpha", Boosting, ALPHA, "The quantile to predict, 0.9 unless given, or several")
            .lightgbm(&["alpha"])
            .within(OPEN_UNIT),
        row("classes", Boosting, CLASSES, "The number of classes")
            .lightgbm(&["num_class", "num_classes"])
            .within(AT_LEAST_TWO),
        row(
            "effort",
            Boosting,
            field!(effort),
            "The time that automatic training spends on accuracy",
        ),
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
        row(
            "min_improvement",
            Boosting,
            field!(min_improvement),
            "A round is better only by more than this",
        )
        .lightgbm(&["early_stopping_min_delta"])
        .within(PENALTY),
        row("boosting", Boosting, BOOSTING, "Plain boosting, DART or a random forest").lightgbm(&[
            "boosting",
            "boosting_type",
            "boost",
        ]),
        row(
            "starts_from_constant",
            Losses,
            field!(loss.starts_from_constant),
            "Start from the best constant score",
        )
        .lightgbm(&["boost_from_average"]),
        row(
            "class_weights",
            Losses,
            field!(loss.class_weights),
            "balanced, or a weight for each class",
        )
        .within(PENALTY),
        row(
            "positive_weight",
            Losses,
            field!(loss.positive_weight),
            "Multiplies the positive class's derivatives",
        )
        .lightgbm(&["scale_pos_weight"])
        .within(MODERATE)
        .needs(LOGISTIC),
        row(
            "boosts_minority",
            Losses,
            field!(loss.boosts_minority),
            "Multiply the rarer class's derivatives by the ratio of the two",
        )
        .lightgbm(&["is_unbalance", "unbalance", "unbalanced_sets"])
        .needs(LOGISTIC),
        row("sigmoid", Losses, field!(loss.sigmoid), "The slope of the logistic function")
            .lightgbm(&["sigmoid"])
            .within(MODERATE)
            .needs(SLOPE),
        row("tweedie_power", Losses, field!(loss.tweedie_power), "Tweedie's variance power")
            .lightgbm(&["tweedie_variance_power"])
            .within(POWER)
            .needs(TWEEDIE),
        row(
            "huber_delta",
            Losses,
            field!(loss.huber_delta),
            "The error at which Huber's loss turns from squared to absolute",
        )
        .within(SIZE)
        .needs(HUBER),
        row("fair_c", Losses, field!(loss.fair_c), "The same for the fair loss")
            .lightgbm(&["fair_c"])
            .within(SIZE)
            .needs(FAIR),
        row(
            "poisson_damping",
            Losses,
            field!(loss.poisson_damping),
            "Poisson's steps are divided by its exponential",
        )
        .lightgbm(&["poisson_max_delta_step"])
        .within(DAMPING)
        .needs(POISSON),
        row(
            "quantiles",
            Losses,
            field!(loss.quantiles),
            "The rising quantiles of a model of several",
        )
        .within(OPEN_UNIT)
        .needs(QUANTILES),
        row(
            "metric_alpha",
            Losses,
            field!(loss.metric_alpha),
            "The quantile of the quantile metric, where the objective has none",
        )
        .within(OPEN_UNIT)
        .needs(PINBALL),
        row("fits_root", Losses, field!(loss.fits_root), "Fit the labels' square roots")
            .lightgbm(&["reg_sqrt"])
            .needs(ROOT),
        row(
            "label_gains",
            Losses,
            field!(loss.label_gains),
            "Each label's gain in ranking, in place of 2^label - 1",
        )
        .lightgbm(&["label_gain"])
        .within(PENALTY)
        .needs(GAINS),
        row(
            "truncation",
            Losses,
            field!(loss.truncation),
            "Lambdarank takes the pairs with a row among so many of the first",
        )
        .lightgbm(&["lambdarank_truncation_level"])
        .within(AT_LEAST_ONE)
        .needs(PAIRS),
        row(
            "normalises_queries",
            Losses,
            field!(loss.normalises_queries),
            "Even out the pulls of lambdarank's queries",
        )
        .lightgbm(&["lambdarank_norm"])
        .needs(PAIRS),
        row("sampling", Sampling, field!(sampling.strategy), "How rows are drawn")
            .lightgbm(&["data_sample_strategy"]),
        row(
            "bag_rounds",
            Sampling,
            field!(sampling.period),
            "Rounds for which a bag of rows is kept",
        )
        .lightgbm(&["bagging_freq", "subsample_freq"])
        .within(AT_LEAST_ONE)
        .needs(BAGS),
        row(
            "positive_fraction",
            Sampling,
            field!(sampling.positive_fraction),
            "The chance of a row of class 1, in place of row_fraction",
        )
        .lightgbm(&["pos_bagging_fraction", "pos_sub_row", "pos_subsample", "pos_bagging"])
        .within(SHARE)
        .needs(BINARY),
        row(
            "negative_fraction",
            Sampling,
            field!(sampling.negative_fraction),
            "The same for class 0",
        )
        .lightgbm(&["neg_bagging_fraction", "neg_sub_row", "neg_subsample", "neg_bagging"])
        .within(SHARE)
        .needs(BINARY),
        row("bags_by_query", Sampling, field!(sampling.by_query), "Draw whole queries")
            .lightgbm(&["bagging_by_query"])
            .needs(BAGS),
        row(
            "top_fraction",
            Sampling,
            field!(sampling.top_fraction),
            "The share of the rows that GOSS keeps for their gradients",
        )
        .lightgbm(&["top_rate"])
        .within(SHARE)
        .needs(GOSS),
        row(
            "other_fraction",
            Sampling,
            field!(sampling.other_fraction),
            "The share of the rows that GOSS draws from the others",
        )
        .lightgbm(&["other_rate"])
        .within(SHARE)
        .needs(GOSS),
        row(
            "drop_rate",
            Sampling,
            field!(dart.drop_rate),
            "The share of the earlier rounds that DART drops",
        )
        .lightgbm(&["drop_rate", "rate_drop"])
        .within(UNIT)
        .needs(DART),
        row("max_drop", Sampling, field!(dart.max_drop), "Most rounds dropped at once")
            .lightgbm(&["max_drop"])
            .converted(none_unless_positive)
            .within(AT_LEAST_ONE)
            .needs(DART),
        row("skip_drop", Sampling, field!(dart.skip_rate), "The chance that a round drops none")
            .lightgbm(&["skip_drop"])
            .within(UNIT)
            .needs(DART),
        row(
            "uniform_drop",
            Sampling,
            field!(dart.is_uniform),
            "Drop rounds evenly, and not by their weights",
        )
        .lightgbm(&["uniform_drop"])
        .needs(DART),
        row(
            "xgboost_dart",
            Sampling,
            field!(dart.is_xgboost),
            "Weigh new and dropped rounds as XGBoost does",
        )
        .lightgbm(&["xgboost_dart_mode"])
        .needs(DART),
        row(
            "row_seed",
            Sampling,
            field!(seeds.rows),
            "Seed of bagging and GOSS, if it is to differ",
        )
        .lightgbm(&["bagging_seed", "bagging_fraction_seed"]),
        row("feature_seed", Sampling, field!(seeds.features), "The same for features")
            .lightgbm(&["feature_fraction_seed"]),
        row("threshold_seed", Sampling, field!(seeds.thresholds), "The same for random thresholds")
            .lightgbm(&["extra_seed"]),
        row("drop_seed", Sampling, field!(seeds.drops), "The same for DART")
            .lightgbm(&["drop_seed"]),
        row("objective_seed", Sampling, field!(seeds.objective), "The same for XE-NDCG")
            .lightgbm(&["objective_seed"]),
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
            "node_fraction",
            Trees,
            field!(nodes.feature_fraction),
            "The share of its tree's features that each split may use",
        )
        .lightgbm(&["feature_fraction_bynode", "sub_feature_bynode", "colsample_bynode"])
        .within(SHARE),
        row(
            "extra_trees",
            Trees,
            field!(nodes.random_thresholds),
            "Try one random threshold for each feature",
        )
        .lightgbm(&["extra_trees", "extra_tree"]),
        row(
            "path_smoothing",
            Trees,
            field!(nodes.path_smoothing),
            "A leaf's value is averaged with its parent's, which counts as so many rows",
        )
        .lightgbm(&["path_smooth"])
        .within(PENALTY),
        row(
            "interactions",
            Trees,
            field!(nodes.interactions),
            "Groups of columns, as in [0,1],[2]; a path stays within one",
        )
        .lightgbm(&["interaction_constraints"]),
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
