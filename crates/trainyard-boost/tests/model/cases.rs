//! Situations from other libraries' bug reports, as far as they concern saving and predicting.

use ndarray::Array2;
use trainyard_boost::model::{Error, Schema};
use trainyard_boost::{Dataset, Model, Params, Training};

use crate::support::texts;

fn one_exact_round() -> Params {
    let mut params = Params { rounds: 1, learning_rate: 1.0, ..Params::default() };
    params.tree.split.min_rows = 1;
    params.bins.min_rows_per_bin = 1;
    params
}

fn column(values: &[f64]) -> Array2<f64> {
    Array2::from_shape_fn((values.len(), 1), |(row, _)| values[row])
}

/// Checks the model as trained and as reloaded from both formats, on few rows and on many.
fn check(model: &Model, values: &[f64], expected: &[f64]) {
    let from_json = serde_json::from_str(&serde_json::to_string(model).unwrap()).unwrap();
    let from_text = Model::from_lightgbm(&model.to_lightgbm().unwrap()).unwrap();
    for model in [model, &from_json, &from_text] {
        for copies in [1, 256] {
            let found = model.predict(&column(&values.repeat(copies))).unwrap();
            let mut errors = found.iter().zip(expected.iter().cycle()).map(|(a, b)| (a - b).abs());
            assert!(errors.all(|error| error < 1e-5), "{found}");
        }
    }
}

#[test]
fn thresholds_are_not_narrowed_to_f32() {
    let (x, y) = ([16_777_216.0, 16_777_217.0], [0.0, 1.0]);
    check(&one_exact_round().fit(Dataset::new(&column(&x), &y)).unwrap(), &x, &y);
}

#[test]
fn infinity_is_not_missing() {
    let x = [2.0, 5.0, 9.0, f64::INFINITY, f64::NAN, f64::NAN, f64::NAN];
    let y = [3.0, 3.0, 3.0, 3.0, 8.0, 8.0, 8.0];
    check(&one_exact_round().fit(Dataset::new(&column(&x), &y)).unwrap(), &x, &y);
}

#[test]
fn large_targets_keep_their_last_digit() {
    let (x, y) = ([0.0, 0.0, 1.0, 1.0], [1e9, 1e9, 1e9 + 1.0, 1e9 + 1.0]);
    check(&one_exact_round().fit(Dataset::new(&column(&x), &y)).unwrap(), &x, &y);
}

#[test]
fn unseen_categories_go_with_the_rest() {
    let mut params = one_exact_round();
    params.bins.categorical = vec![0];
    let (x, y) = (column(&[0.0, 1.0, 2.0].repeat(40)), [7.0, 2.0, 2.0].repeat(40));
    let model = params.fit(Dataset::new(&x, &y)).unwrap();
    check(&model, &[0.0, f64::NAN, 9.0, -1.0], &[7.0, 2.0, 2.0, 2.0]);
}

#[test]
fn reordered_columns_are_matched_by_name() {
    let schema = Schema { feature_names: Some(texts(&["a", "b"])), ..Schema::new(2) };
    let (table, params) = (ndarray::array![[0.0, 5.0], [1.0, 5.0]], one_exact_round());
    let trained = Training::new(&params).schema(schema).fit(Dataset::new(&table, &[0.0, 1.0]));
    let model = Model::from_lightgbm(&trained.unwrap().model.to_lightgbm().unwrap()).unwrap();
    assert_eq!(model.schema().match_columns(&["b", "a"]), Ok(vec![1, 0]));
    assert_eq!(model.schema().match_columns(&["b", "c"]), Err(Error::MissingColumn("a".into())));
}
