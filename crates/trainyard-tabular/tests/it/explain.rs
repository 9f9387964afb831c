//! Explanations of tables and of named rows.

use ndarray::{Axis, array};
use trainyard_tabular::Value;
use trainyard_tabular::predict::Request;

use crate::support::*;

#[test]
fn tables_and_named_rows_are_explained_in_the_models_order() {
    // The label is 10 for plan b, and 2 more for the later date.
    let rows = ["a,2024-01-01,0", "a,2024-06-01,2", "b,2024-01-01,10", "b,2024-06-01,12"];
    let (model, request) = (learn(repeated("plan,since,y", &rows)), Request::default());
    let table = || text("since,plan\n2024-06-01,a\n2024-01-01,B\n2024-01-01,new\n");
    let explained = model.shap_values(table(), &request).unwrap();
    let values = explained.values;
    assert_eq!(
        values.mapv(rounded).select(Axis(0), &[0, 1]),
        array![[-5.0, 1.0, 6.0], [5.0, -1.0, 6.0]]
    );
    assert!(said(&explained.notes).contains("does not know in 1 row"));

    let row = [("since", Value::from("2024-01-01")), ("plan", "b".into())];
    assert_eq!(model.shap_values_row(row).unwrap(), values.row(1).to_vec());
    let pairs = model.shap_interactions(table(), &request).unwrap().values;
    assert_eq!(pairs.mapv(rounded).index_axis(Axis(0), 0), array![[[-5.0, 0.0], [0.0, 1.0]]]);

    let leaves = model.leaf_indices(table(), &request).unwrap().values;
    let trees = model.model().trees().iter().zip(leaves.row(1));
    let reached: f64 = trees.map(|(tree, &leaf)| tree.leaves()[leaf as usize].value).sum();
    assert_eq!(rounded(reached), 10.0);
    assert_eq!(model.shap_values(text("since,plan\n"), &request).unwrap().values.dim(), (0, 3));
}
