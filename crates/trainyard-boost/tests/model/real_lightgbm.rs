//! Exchanges models with LightGBM itself, through `lightgbm_peer.py`.

use std::process::{Command, Stdio};

use ndarray::Array2;
use serde::{Deserialize, Serialize};
use trainyard_boost::model::{Categories, Output, Rule, Schema};
use trainyard_boost::{Dataset, Model, Objective, Params};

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
        feature_count: 2,
        feature_names: Some(texts(&["air time", "a=größe"])),
        categorical: [(1, cities)].into(),
        class_names: Some(texts(&["no", "yes"])),
    };
    let rows = ["Lima", "São Paulo", "Kyoto", "Oslo"].map(|city| texts(&["1", city]));
    Case::of_texts(&stump(schema, 1, Rule::Categories(vec![1])), rows.into())
}

#[test]
#[ignore = "needs LightGBM; `cargo xtask python` runs it"]
fn lightgbm_predicts_the_same_with_our_models() {
    let ours: Vec<_> = drawn_models().chain(trained_models()).chain([text_categories()]).collect();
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
