//! Explanations against those of LightGBM and shap, through `explanations_peer.py`.

use std::process::{Command, Stdio};

use ndarray::Array2;
use serde::{Deserialize, Serialize};
use trainyard_boost::model::{Child, Output, Tree};
use trainyard_boost::{Dataset, Model, Objective, Params};

use crate::explain::{assert_near, chain, chain_rows, rows_under};
use crate::support::Source;

#[derive(Serialize, Deserialize)]
struct Case {
    model: String,
    /// As text, since JSON has no NaN.
    rows: Vec<Vec<String>>,
}

/// Each list is flat, in our order.
#[derive(Deserialize)]
struct Answer {
    case: Case,
    leaves: Vec<u32>,
    values: Vec<f64>,
    /// Only for some of the models that LightGBM trained.
    interactions: Option<Vec<f64>>,
}

fn case(model: &Model, table: &Array2<f64>) -> Case {
    let rows = table.rows().into_iter().map(|row| row.iter().map(|x| format!("{x:e}")).collect());
    Case { model: model.to_lightgbm().unwrap(), rows: rows.collect() }
}

/// Compares the answers for these cases, or without any for LightGBM's own models.
fn check(cases: &[Case], tolerance: f64) -> Vec<Answer> {
    let python = std::env::var_os("TRAINYARD_PYTHON").expect("set TRAINYARD_PYTHON");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/model/explanations_peer.py");
    let mut command = Command::new(python);
    let mut peer =
        command.arg(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut question = &serde_json::to_vec(cases).unwrap()[..];
    std::io::copy(&mut question, &mut peer.stdin.take().unwrap()).unwrap();
    let output = peer.wait_with_output().unwrap();
    assert!(output.status.success());
    let answers: Vec<Answer> = serde_json::from_slice(&output.stdout).unwrap();
    for (index, Answer { case, leaves, values, interactions }) in answers.iter().enumerate() {
        println!("case {index}");
        let model = Model::from_lightgbm(&case.model).unwrap();
        let shape = (case.rows.len(), model.schema().feature_count);
        let table =
            Array2::<f64>::from_shape_fn(shape, |(row, at)| case.rows[row][at].parse().unwrap());
        assert!(model.leaf_indices(.., &table).unwrap().iter().eq(leaves));
        assert_near(&model.shap_values(.., &table).unwrap(), values, tolerance);
        if let Some(interactions) = interactions {
            assert_near(&model.shap_interactions(.., &table).unwrap(), interactions, tolerance);
        }
    }
    answers
}

/// Gives every leaf some rows, and every node its leaves' rows, which LightGBM divides by.
fn with_counts(model: &Model) -> Model {
    let recount = |tree: &Tree| {
        let (mut nodes, mut leaves) = (tree.nodes().to_vec(), tree.leaves().to_vec());
        leaves.iter_mut().for_each(|leaf| leaf.count += 1);
        let tree = Tree::new(nodes.clone(), leaves.clone()).unwrap();
        for (node, index) in nodes.iter_mut().zip(0..) {
            node.unsplit.count = rows_under(&tree, Child::Node(index));
        }
        Tree::new(nodes, leaves).unwrap()
    };
    let mut counted = Model::new(model.schema().clone(), model.output()).unwrap();
    for round in model.trees().chunks(model.output().width()) {
        counted.push_round(round.iter().map(recount).collect()).unwrap();
    }
    counted
}

#[test]
#[ignore = "needs LightGBM; `cargo xtask python` runs it"]
fn lightgbm_explains_our_models_as_we_do() {
    let mut source = Source::new(1, 8, 20);
    let mut cases = Vec::new();
    for output in [Output::SquaredError, Output::Multiclass { classes: 3 }] {
        cases.push(case(&with_counts(&source.model(output, &[1, 2, 31, 400])), &source.table(100)));
    }
    let mut table = Source::new(2, 4, 12).table(600);
    table.mapv_inplace(|x| if x.abs() < 1e-9 { 0.0 } else { x.clamp(-50.0, 50.0) });
    table.column_mut(3).mapv_inplace(f64::floor);
    let labels: Vec<_> = table.rows().into_iter().map(|x| f64::from(x[0] * x[3] > x[1])).collect();
    for objective in [Objective::AbsoluteError, Objective::Binary] {
        let mut params = Params { objective, rounds: 8, ..Params::default() };
        params.bins.categorical = vec![3];
        cases.push(case(&params.fit(Dataset::new(&table, &labels)).unwrap(), &table));
    }
    assert_eq!(check(&cases, 1e-11).len(), cases.len());
    // On so long a path, LightGBM's own values no longer add up to its score to the last digits.
    assert_eq!(check(&[case(&with_counts(&chain(24, 40)), &chain_rows(40, 24))], 1e-6).len(), 1);
}

#[test]
#[ignore = "needs LightGBM and shap; `cargo xtask python` runs it"]
fn we_explain_lightgbms_models_as_it_and_shap_do() {
    let answers = check(&[], 1e-11);
    assert_eq!(answers.len(), 6);
    assert_eq!(answers.iter().filter(|answer| answer.interactions.is_some()).count(), 2);
}
