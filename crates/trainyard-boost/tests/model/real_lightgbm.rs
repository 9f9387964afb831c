//! Exchanges models with LightGBM itself, through `lightgbm_peer.py`.

use std::process::{Command, Stdio};

use ndarray::Array2;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use trainyard_boost::model::{Categories, Output, Rule, Schema};
use trainyard_boost::{Dataset, Model, Objective, Params, Training};

use crate::support::{Source, stump, texts};

#[derive(Serialize, Deserialize)]
struct Case {
    model: String,
    rows: Vec<Vec<String>>,
    /// Row by row.
    predictions: Vec<f64>,
}

impl Case {
    fn new(model: &Model, table: &Array2<f64>) -> Self {
        let rows =
            table.rows().into_iter().map(|row| row.iter().map(|x| format!("{x:e}")).collect());
        Self::of_texts(model, rows.collect())
    }

    fn of_texts(model: &Model, rows: Vec<Vec<String>>) -> Self {
        Self { model: model.to_lightgbm().unwrap(), predictions: predict(model, &rows), rows }
    }
}

fn predict(model: &Model, rows: &[Vec<String>]) -> Vec<f64> {
    let schema = model.schema();
    let table = Array2::from_shape_fn((rows.len(), schema.feature_count), |(row, column)| {
        schema.categorical.get(&column).unwrap_or(&Categories::Codes).encoder()(&rows[row][column])
    });
    model.predict(&table).unwrap().into_iter().collect()
}

fn ask(task: &str, cases: &[Case]) -> Vec<Case> {
    exchange(task, cases)
}

fn exchange<Answer: DeserializeOwned>(task: &str, cases: &[impl Serialize]) -> Vec<Answer> {
    let python = std::env::var_os("TRAINYARD_PYTHON").expect("set TRAINYARD_PYTHON");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/model/lightgbm_peer.py");
    let mut command = Command::new(python);
    command.args([script, task]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut peer = command.spawn().unwrap();
    let mut question = &serde_json::to_vec(cases).unwrap()[..];
    std::io::copy(&mut question, &mut peer.stdin.take().unwrap()).unwrap();
    let answer = peer.wait_with_output().unwrap();
    assert!(answer.status.success());
    serde_json::from_slice(&answer.stdout).unwrap()
}

fn assert_close(ours: &[f64], theirs: &[f64], case: usize) {
    assert!(!ours.is_empty() && ours.len() == theirs.len(), "case {case}");
    for (ours, theirs) in ours.iter().zip(theirs) {
        assert!((ours - theirs).abs() <= 1e-12 * theirs.abs(), "case {case}: {ours}, {theirs}");
    }
}

fn drawn_models() -> impl Iterator<Item = Case> {
    let named = "regression regression_l1 quantile huber fair mape poisson gamma tweedie";
    let others = [
        Output::Binary { sigmoid: 0.7 },
        Output::Multiclass { classes: 4 },
        Output::Raw { outputs: 1 },
        Output::Raw { outputs: 3 },
    ];
    let outputs = named.split(' ').map(|name| name.parse().unwrap()).chain(others);
    let sizes = outputs.map(|output| (output, &[1, 31, 300, 2][..]));
    let mut source = Source::new(1, 8, 70);
    let sizes = sizes.chain([(Output::Poisson, &[1][..]), (Output::Poisson, &[])]);
    sizes.map(move |(output, leaves)| Case::new(&source.model(output, leaves), &source.table(400)))
}

fn trained_models() -> impl Iterator<Item = Case> {
    let mut table = Source::new(2, 4, 12).table(600);
    table.mapv_inplace(|x| if x.abs() < 1e-9 { 0.0 } else { x.clamp(-50.0, 50.0) });
    table.column_mut(3).mapv_inplace(f64::floor);
    let labels: Vec<_> = table.rows().into_iter().map(|x| f64::from(x[0] * x[3] > x[1])).collect();
    [Objective::SquaredError, Objective::Binary, Objective::Multiclass { classes: 2 }]
        .into_iter()
        .map(move |objective| {
            let mut params = Params { objective, rounds: 5, ..Params::default() };
            params.bins.categorical = vec![3];
            Case::new(&params.fit(Dataset::new(&table, &labels)).unwrap(), &table)
        })
}

fn text_categories() -> Case {
    let cities = Categories::Text(texts(&["Oslo", "São Paulo", "Lima"]));
    let schema = Schema {
        feature_names: Some(texts(&["air time", "a=größe"])),
        categorical: [(1, cities)].into(),
        class_names: Some(texts(&["no", "yes"])),
        ..Schema::new(2)
    };
    let rows = ["Lima", "São Paulo", "Kyoto", "Oslo"].map(|city| texts(&["1", city]));
    Case::of_texts(&stump(schema, 1, Rule::Categories(vec![1])), rows.into())
}

/// The sample for the bins holds only zeros.
fn rare_negatives() -> Case {
    let table = Array2::from_shape_fn((20_000, 1), |(row, _)| -f64::from(row % 5000 == 77));
    let labels: Vec<f64> = table.iter().copied().collect();
    let mut params = Params { rounds: 2, ..Params::default() };
    (params.bins.sample_rows, params.tree.split.min_rows) = (20, 1);
    let model = params.fit(Dataset::new(&table, &labels)).unwrap();
    let rule = &model.trees()[0].nodes()[0].rule;
    assert!(matches!(rule, Rule::Threshold { threshold: -5e-324, .. }), "{rule:?}");
    Case::new(&model, &ndarray::array![[-1.0], [-1e-30], [-0.0], [0.0], [1.0], [f64::NAN]])
}

#[test]
#[ignore = "needs LightGBM; `cargo xtask python` runs it"]
fn lightgbm_predicts_the_same_with_our_models() {
    let ours: Vec<_> = drawn_models()
        .chain(trained_models())
        .chain([text_categories(), rare_negatives()])
        .collect();
    let theirs = ask("predict", &ours);
    assert_eq!(ours.len(), theirs.len());
    for (case, (ours, theirs)) in ours.iter().zip(&theirs).enumerate() {
        assert_close(&ours.predictions, &theirs.predictions, case);
        let saved_again = Model::from_lightgbm(&theirs.model).unwrap();
        assert_close(&predict(&saved_again, &ours.rows), &theirs.predictions, case);
    }
}

#[test]
#[ignore = "needs LightGBM; `cargo xtask python` runs it"]
fn we_predict_the_same_with_models_trained_on_pandas_frames() {
    let theirs = ask("train", &[]);
    assert_eq!(theirs.len(), 4);
    for (index, case) in theirs.iter().enumerate() {
        let model = Model::from_lightgbm(&case.model).unwrap();
        assert_close(&predict(&model, &case.rows), &case.predictions, index);
    }
}

/// A model with the rows that it learnt from, and LightGBM's parameters for the same objective.
#[derive(Serialize)]
struct Fitted {
    model: String,
    rows: Vec<Vec<f64>>,
    labels: Vec<f64>,
    expected: serde_json::Value,
}

#[derive(Deserialize)]
struct Refitted {
    names: Vec<String>,
    /// After `refit` on the same rows, with the parameters in the text and with the expected ones.
    predictions: Vec<f64>,
    expected: Vec<f64>,
}

#[test]
#[ignore = "needs LightGBM; `cargo xtask python` runs it"]
fn lightgbm_dumps_and_refits_our_models_as_their_own_objective() {
    let objectives = [
        (Objective::SquaredError, json!({"objective": "regression"})),
        (Objective::Binary, json!({"objective": "binary"})),
        (Objective::Poisson, json!({"objective": "poisson"})),
        (Objective::Multiclass { classes: 2 }, json!({"objective": "multiclass", "num_class": 2})),
        (Objective::AbsoluteError, json!({"objective": "regression_l1"})),
        (Objective::Quantile { alpha: 0.3 }, json!({"objective": "quantile", "alpha": 0.3})),
    ];
    let table = Array2::from_shape_fn((900, 2), |(row, column)| (row % [23, 29][column]) as f64);
    let label = |(row, x): (usize, ndarray::ArrayView1<f64>)| x[0] + (row % 19) as f64 > x[1] + 9.0;
    let labels: Vec<f64> = table.rows().into_iter().enumerate().map(label).map(f64::from).collect();
    let schema = Schema { feature_names: Some(texts(&["size (\")", "a\\b"])), ..Schema::new(2) };
    let models = objectives.clone().map(|(objective, _)| {
        let mut params = Params { objective, rounds: 6, learning_rate: 0.3, ..Params::default() };
        params.tree.split.l2 = 2.0;
        let training = Training::new(&params).schema(schema.clone());
        training.fit(Dataset::new(&table, &labels)).unwrap().model
    });
    let fitted = |(model, (_, mut expected)): (&Model, (_, serde_json::Value))| {
        expected["lambda_l2"] = 2.into();
        let rows = table.rows().into_iter().map(|row| row.to_vec()).collect();
        Fitted { model: model.to_lightgbm().unwrap(), rows, labels: labels.clone(), expected }
    };
    let cases: Vec<Fitted> = models.iter().zip(objectives).map(fitted).collect();
    let answers: Vec<Refitted> = exchange("refit", &cases);
    assert_eq!(answers.len(), cases.len());
    for (case, answer) in answers.iter().enumerate() {
        assert_eq!(answer.names, ["size_(_)", "a_b"]);
        assert_close(&answer.predictions, &answer.expected, case);
    }
}

#[test]
#[ignore = "needs LightGBM and shap; `cargo xtask python` runs it"]
fn shap_explains_the_probabilities_of_our_classifier() {
    let table = Array2::from_shape_fn((90, 2), |(row, column)| (row % [7, 11][column]) as f64);
    let labels: Vec<f64> = table.rows().into_iter().map(|x| f64::from(x[0] > x[1])).collect();
    let params = Params { objective: Objective::Binary, rounds: 9, ..Params::default() };
    let ours = [Case::new(&params.fit(Dataset::new(&table, &labels)).unwrap(), &table)];
    let sums = &ask("explain", &ours)[0].predictions;
    assert_eq!(sums.len(), 90);
    assert!(sums.iter().zip(&ours[0].predictions).all(|(sum, ours)| (sum - ours).abs() < 1e-5));
}
