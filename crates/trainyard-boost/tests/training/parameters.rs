//! The table of parameters, and settings by name.

use std::collections::BTreeSet;

use serde_json::Value;
use trainyard_boost::{
    Checkpoint, Dataset, Error, Form, Metric, Monotone, Objective, Parameter, Params, Training,
};

use crate::support::{column, from_text, pairs};

/// A valid value that is not the default.
fn other_value(parameter: &Parameter) -> &'static str {
    match parameter.form() {
        _ if parameter.name == "tweedie_power" => "1.25",
        Form::Count => "7",
        Form::Number | Form::Numbers => "0.25",
        Form::Switch if parameter.get(&Params::default()) == "true" => "false",
        Form::Switch => "true",
        Form::Choice(all) | Form::Choices(all) => all[1][0],
        Form::Groups => "[0],[0,1]",
        Form::Weights => "balanced",
        _ => "1",
    }
}

fn plain_parameters() -> impl Iterator<Item = &'static Parameter> {
    Parameter::ALL.iter().filter(|parameter| !["alpha", "classes"].contains(&parameter.name))
}

/// The first of some settings that gives the parameter an effect, and the parameters with both.
fn in_use(parameter: &Parameter) -> (&'static str, Params) {
    let objectives = "objective=binary objective=tweedie objective=huber objective=fair objective=poisson objective=quantiles objective=lambdarank";
    let others = ["metrics=quantile", "row_fraction=0.5", "sampling=goss", "boosting=dart"];
    let with = |context| {
        let settings = pairs(context).chain([(parameter.name, other_value(parameter))]);
        Params::from_settings(settings).ok().map(|params| (context, params))
    };
    [""].into_iter()
        .chain(objectives.split(' '))
        .chain(others)
        .find_map(with)
        .expect(parameter.name)
}

#[test]
fn every_field_has_a_row() {
    fn paths(prefix: &str, value: &Value) -> Vec<String> {
        let Value::Object(fields) = value else { return vec![prefix[1..].into()] };
        fields.iter().flat_map(|(name, value)| paths(&format!("{prefix}.{name}"), value)).collect()
    }
    let mut fields =
        BTreeSet::from_iter(paths("", &serde_json::to_value(Params::automatic()).unwrap()));
    // It only names other fields.
    fields.remove("fixed");
    assert_eq!(fields, Parameter::ALL.iter().map(|row| row.field().to_owned()).collect());
}

#[test]
fn every_row_sets_what_it_gets() {
    for parameter in plain_parameters() {
        let value = other_value(parameter);
        let params = in_use(parameter).1;
        assert_eq!(parameter.get(&params), value, "{}", parameter.name);
        let default = parameter.get(&Params::default());
        assert_ne!(default, value);
        assert_eq!(Params::from_settings([(parameter.name, &*default)]), Ok(Params::default()));
    }
}

#[test]
fn lightgbms_names_and_values_mean_what_they_do_there() {
    let found = from_text(
        "alpha=0.2 application=quantile n_estimators=9 subsample=0.5 bagging_freq=1 verbose=-1 \
         max_depth=-1 max_delta_step=0 early_stopping_round=0 cat_smooth=2.5 metric=l1,rmse \
         histogram_pool_size=3 mc=0,-1,1 data_seed=4 random_state=5",
    );
    let mut expected = Params {
        objective: Objective::Quantile { alpha: 0.2 },
        rounds: 9,
        row_fraction: 0.5,
        metrics: vec![Metric::AbsoluteError, Metric::RootMeanSquaredError],
        seed: 5,
        ..Params::default()
    };
    (expected.bins.seed, expected.tree.histogram_bytes) = (4, 3 << 20);
    let split = &mut expected.tree.split;
    (split.max_step, split.category_smoothing, split.min_category_rows) =
        (Some(f64::INFINITY), 2.5, 3);
    split.monotone = vec![(1, Monotone::Decreasing), (2, Monotone::Increasing)];
    assert_eq!(found, Ok(expected));
    assert_eq!(from_text("seed=6").unwrap().bins.seed, 6);
    assert_eq!(from_text("eta=0.50 learning_rate=.5").unwrap().learning_rate, 0.5);
}

#[test]
fn a_bad_setting_is_named_as_it_was_given() {
    for (text, message) in [
        ("subsample=2", "subsample must be above 0 and at most 1, not 2"),
        ("num_leaves=3.5", "num_leaves must be a whole number that is not negative, not 3.5"),
        ("max_delta_step=nan", "max_delta_step must be positive, not NaN"),
        ("num_leafs=3", "there is no parameter num_leafs; did you mean num_leaf?"),
        ("linear_tree=true", "there is no parameter linear_tree"),
        ("drop_rate=0.2", "drop_rate has no effect without boosting by dart"),
        ("boosting=fast", "boosting must be one of gbdt, dart, rf, not fast"),
        ("alpha=0.5", "alpha needs the objective quantile"),
        ("rounds=5 n_estimators=6", "rounds and n_estimators give one parameter two values"),
    ] {
        assert_eq!(from_text(text).unwrap_err().to_string(), message);
    }
}

#[test]
fn no_bad_number_gets_as_far_as_hist() {
    let table = column(&[0.0, 1.0]);
    let is_number = |row: &&Parameter| matches!(row.form(), Form::Count | Form::Number);
    for parameter in plain_parameters().filter(is_number) {
        for value in ["0", "1", "-1", "1000000", "1e101", "inf", "nan"] {
            let fit = |params: Params| params.fit(Dataset::new(&table, &[0.0, 1.0]));
            let outcome = Params::from_settings([(parameter.name, value)])
                .and_then(|params| fit(Params { rounds: params.rounds.min(2), ..params }));
            assert!(!matches!(outcome, Err(Error::Input(_))), "{} = {value}", parameter.name);
        }
    }
    let mut params = Params::default();
    params.tree.max_leaves = 1;
    assert!(matches!(params.check(), Err(Error::Parameter { name, .. }) if name == "leaves"));
}

#[test]
fn a_run_resumes_with_other_values_only_of_what_changes_no_tree() {
    let table = ndarray::Array2::<f32>::eye(2);
    let data = Dataset::new(&table, &[0.0, 1.0]).with_queries(&[2]);
    let resumes = |parameter: &&Parameter| {
        let ((context, changed), mut saved) = (in_use(parameter), None);
        let keep = |state: &Checkpoint| {
            saved = Some(state.clone());
            Ok::<_, String>(())
        };
        let params = Params { rounds: 2, ..from_text(context).unwrap() };
        let changed = Params { rounds: if parameter.name == "rounds" { 7 } else { 2 }, ..changed };
        Training::new(&params).validation(data).checkpoint_every(1, keep).fit(data).unwrap();
        Training::new(&changed).validation(data).resume(saved.unwrap()).fit(data).is_ok()
    };
    let free: Vec<_> = plain_parameters().filter(resumes).map(|row| row.name).collect();
    assert_eq!(free, ["rounds", "histogram_bytes", "sparse_layout"]);
}

#[test]
fn the_drop_in_has_lightgbms_meanings() {
    let lightgbm = |text| Params::from_lightgbm(pairs(text));
    for (theirs, ours) in [
        ("", "metrics=mse"),
        (
            "subsample=0.5 num_class=1 alpha=0.9 top_rate=0.1 verbose=-1 linear_tree=False",
            "metrics=mse",
        ),
        ("subsample=0.5 subsample_freq=3 metric=l1", "row_fraction=0.5 bag_rounds=3 metrics=mae"),
        (
            "eta=0.3 learning_rate=0.2 shrinkage_rate=0.4 metric=None",
            "learning_rate=0.2 metrics=none",
        ),
        ("shrinkage_rate=0.4 eta=0.3 metric=", "learning_rate=0.3 metrics=mse"),
        (
            "objective=binary metric=binary,auc,binary_logloss",
            "objective=binary metrics=logloss,auc",
        ),
        (
            "objective=xendcg ndcg_at=[5,2] seed=-1",
            "objective=xendcg metrics=ndcg@2,ndcg@5 seed=18446744073709551615",
        ),
        ("objective=custom num_class=3 early_stopping=5", "metrics=none"),
        (
            "objective=huber alpha=2 boost=GOSS",
            "objective=huber huber_delta=2 sampling=goss metrics=huber",
        ),
        ("max_bins=7 extra_trees=+ max_delta_step=0", "max_bins=7 extra_trees=true metrics=mse"),
    ] {
        assert_eq!(lightgbm(theirs), Ok(from_text(ours).unwrap()), "{theirs}");
    }
    for (text, cause) in [
        ("linear_trees=true", "linear_trees is not implemented"),
        ("mc=1,0 mc_method=advanced", "mc_method is not implemented"),
        ("feature_contri=1,0.5", "feature_contri is not implemented"),
        ("leaves=3", "there is no parameter leaves"),
        ("objective=multiclass", "num_class must be at least 2"),
        ("objective=binary num_class=2", "num_class must be 1"),
        ("metric=novel", "one of LightGBM's metrics"),
    ] {
        assert!(lightgbm(text).unwrap_err().to_string().contains(cause), "{text}");
    }
}
