//! LightGBM's parameters that have no row in our table.

use super::Names;

/// Our names that are also LightGBM's aliases of the same parameter.
pub(super) const ALSO_OURS: Names = &["metrics", "early_stopping", "min_hessian", "max_bins"];

/// Those that settings by name accept and ignore.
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

/// Those that become part of a metric.
pub(super) const TRANSLATED: &[Names] =
    &[&["eval_at", "map_at", "ndcg_at", "map_eval_at", "ndcg_eval_at"], &["multi_error_top_k"]];

/// Those that would change the model, with the value at which they do not.
pub(super) const LACKING: &[(Names, &str)] = &[
    (&["linear_tree", "linear_trees"], "false"),
    (&["max_bin_by_feature"], ""),
    (&["forcedbins_filename"], ""),
    (
        &[
            "forcedsplits_filename",
            "fs",
            "forced_splits",
            "forced_splits_file",
            "forced_splits_filename",
        ],
        "",
    ),
    (&["feature_contri", "fc", "fp", "feature_contrib", "feature_penalty"], "1"),
    (&["cegb_penalty_split"], "0"),
    (&["cegb_penalty_feature_lazy"], "0"),
    (&["cegb_penalty_feature_coupled"], "0"),
    (&["monotone_constraints_method", "mc_method", "monotone_constraining_method"], "basic"),
    (&["monotone_penalty", "mc_penalty", "ms_penalty", "monotone_splits_penalty"], "0"),
    (&["use_missing"], "true"),
    (&["zero_as_missing"], "false"),
    (&["auc_mu_weights"], ""),
    (&["num_machines", "num_machine"], "1"),
];

/// Those that are about LightGBM's speed, messages, files, predictions or loop of rounds, or that
/// only refine one that is lacking.
pub(super) const HARMLESS: &[Names] = &[
    &["cegb_tradeoff"],
    &["config", "config_file"],
    &["convert_model", "convert_model_file"],
    &["convert_model_language"],
    &["data", "train", "train_data", "data_filename", "train_data_file"],
    &["deterministic"],
    &["device_type", "device"],
    &["enable_bundle", "bundle", "is_enable_bundle"],
    &["feature_pre_filter"],
    &["first_metric_only"],
    &["force_col_wise"],
    &["force_row_wise"],
    &["gpu_device_id"],
    &["gpu_device_id_list"],
    &["gpu_platform_id"],
    &["gpu_use_dp"],
    &["group_column", "group", "query", "group_id", "query_id", "query_column"],
    &["header", "has_header"],
    &["ignore_column", "blacklist", "ignore_feature"],
    &["input_model", "model_in", "model_input"],
    &["is_enable_sparse", "sparse", "is_sparse", "enable_sparse"],
    &["is_provide_training_metric", "train_metric", "training_metric", "is_training_metric"],
    &["label_column", "label"],
    &["lambdarank_position_bias_regularization"],
    &["linear_lambda"],
    &["local_listen_port", "port", "local_port"],
    &["machine_list_filename", "mlist", "machine_list", "machine_list_file"],
    &["machines", "nodes", "workers"],
    &["metric_freq", "output_freq"],
    &["num_gpu"],
    &["num_grad_quant_bins"],
    &["num_iteration_predict"],
    &["num_threads", "n_jobs", "nthread", "nthreads", "num_thread"],
    &["output_model", "model_out", "model_output"],
    &[
        "output_result",
        "name_pred",
        "pred_name",
        "predict_name",
        "predict_result",
        "prediction_name",
        "prediction_result",
    ],
    &["parser_config_file"],
    &["pre_partition", "is_pre_partition"],
    &["precise_float_parser"],
    &["pred_early_stop"],
    &["pred_early_stop_freq"],
    &["pred_early_stop_margin"],
    &["predict_contrib", "contrib", "is_predict_contrib"],
    &["predict_disable_shape_check"],
    &["predict_leaf_index", "leaf_index", "is_predict_leaf_index"],
    &["predict_raw_score", "raw_score", "predict_rawscore", "is_predict_raw_score"],
    &["quant_train_renew_leaf"],
    &["refit_decay_rate"],
    &["save_binary", "is_save_binary", "is_save_binary_file"],
    &["saved_feature_importance_type"],
    &["snapshot_freq", "save_period"],
    &["start_iteration_predict"],
    &["stochastic_rounding"],
    &["task", "task_type"],
    &["time_out"],
    &["top_k", "topk"],
    &["tree_learner", "tree", "tree_type", "tree_learner_type"],
    &["two_round", "two_round_loading", "use_two_round_loading"],
    &["use_quantized_grad"],
    &[
        "valid",
        "test",
        "test_data",
        "valid_data",
        "test_data_file",
        "valid_data_file",
        "valid_filenames",
    ],
    &["verbosity", "verbose"],
    &["weight_column", "weight"],
];
