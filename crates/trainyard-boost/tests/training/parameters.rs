//! The table of parameters, and settings by name.

use std::collections::BTreeSet;

use serde_json::Value;
use trainyard_boost::{
    Checkpoint, Dataset, Error, Form, Metric, Monotone, Objective, Parameter, Params, Training,
};

use crate::support::column;

fn from_text(text: &str) -> Result<Params, Error> {
    Params::from_settings(text.split(' ').map(|setting| setting.split_once('=').unwrap()))
}

/// A valid value that is not the default.
fn other_value(parameter: &Parameter) -> &'static str {
    match parameter.form() {
        Form::Count => "7",
        Form::Number => "0.25",
        Form::Switch => "true",
        Form::Choice(all) | Form::Choices(all) => all[1][0],
        _ => "1",
    }
}

fn plain_parameters() -> impl Iterator<Item = &'static Parameter> {
    Parameter::ALL.iter().filter(|parameter| !["alpha", "classes"].contains(&parameter.name))
}

#[test]
fn every_field_has_a_row() {
    fn paths(prefix: &str, value: &Value) -> Vec<String> {
        let Value::Object(fields) = value else { return vec![prefix[1..].into()] };
        fields.iter().flat_map(|(name, value)| paths(&format!("{prefix}.{name}"), value)).collect()
    }
    let fields = BTreeSet::from_iter(paths("", &serde_json::to_value(Params::default()).unwrap()));
    assert_eq!(fields, Parameter::ALL.iter().map(|row| row.field().to_owned()).collect());
}

#[test]
fn every_row_sets_what_it_gets() {
    for parameter in plain_parameters() {
        let value = other_value(parameter);
        let params = Params::from_settings([(parameter.name, value)]).unwrap();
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
        ("drop_rate=0.1", "there is no parameter drop_rate"),
        ("boosting=dart", "boosting must be gbdt, not dart"),
        ("alpha=0.5", "alpha needs the objective quantile"),
        ("rounds=5 n_estimators=6", "rounds and n_estimators give one parameter two values"),
        ("metric=ndcg", "metric must be some of loss, rmse, mae, error, auc, not ndcg"),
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
    let (table, params) = (ndarray::Array2::<f32>::eye(2), Params::default());
    let data = Dataset::new(&table, &[0.0, 1.0]);
    let mut saved = None;
    let keep = |state: &Checkpoint| {
        saved = Some(state.clone());
        Ok::<_, String>(())
    };
    Training::new(&params).validation(data).checkpoint_every(1, keep).fit(data).unwrap();
    let resumes = |parameter: &&Parameter| {
        let params = Params::from_settings([(parameter.name, other_value(parameter))]).unwrap();
        Training::new(&params).validation(data).resume(saved.clone().unwrap()).fit(data).is_ok()
    };
    let free: Vec<_> = plain_parameters().filter(resumes).map(|row| row.name).collect();
    assert_eq!(free, ["rounds", "histogram_bytes", "sparse_layout"]);
}
