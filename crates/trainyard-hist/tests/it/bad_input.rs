//! Bad input gets an error that names its cause.

use ndarray::{Array2, array};
use serde_json::json;
use trainyard_hist::{
    BinMapper, BinParams, BinnedTable, Column, Error, Gradients, Leaves, Monotone, OrderedColumn,
    Rule, Shape, SplitParams, Subset, Table, Test, TreeParams,
};

#[track_caller]
fn fails<T>(result: Result<T, Error>, cause: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn tables() {
    let csr = |offsets, indices| {
        Table::from_csr(Shape { rows: 2, columns: 3 }, offsets, indices, &[1.0, 2.0])
    };
    fails(csr(&[0, 2], &[0, 1]), "2 offsets for 2 rows");
    fails(csr(&[0, 1, 2], &[0]), "1 indices for 2 values");
    fails(csr(&[0, 1, 1], &[0, 1]), "offsets run from 0 to 1");
    fails(csr(&[0, 3, 2], &[0, 1]), "row 0 are out of order");
    fails(csr(&[0, 2, 2], &[1, 1]), "row 0 has unsorted or repeated");
    fails(csr(&[0, 1, 2], &[0, 3]), "row 1 has index 3");
    fails(Table::from_columns(&[&[1.0, 2.0], &[1.0]]), "column 1 has 1 rows");
}

#[test]
fn binning() {
    let (table, usual) = (array![[1.0], [2.5]], BinParams::default());
    fails(BinnedTable::fit(&Array2::<f32>::zeros((0, 3)), None, &usual), "no rows");
    fails(BinnedTable::fit(&table, Some(&[1.0]), &usual), "expected 2 weights");
    fails(BinnedTable::fit(&table, Some(&[1.0, -1.0]), &usual), "weight of row 1 is -1");
    fails(BinnedTable::fit(&table, Some(&[f64::NAN, 1.0]), &usual), "weight of row 0 is NaN");
    fails(BinnedTable::fit(&table, Some(&[0.0, 0.0]), &usual), "every weight is zero");
    let categorical = |column| BinParams { categorical: vec![column], ..BinParams::default() };
    fails(BinnedTable::fit(&table, None, &categorical(0)), "column 0 holds 2.5");
    fails(BinnedTable::fit(&table, None, &categorical(1)), "column 1 is out of range");
    fails(BinMapper::fit(&[1.0], 0), "max_bins must be at least 1");
    fails(
        BinnedTable::fit(&table, None, &usual).unwrap().append(&array![[1.0, 2.0]]),
        "expected 1 columns",
    );
}

#[test]
fn saved_state() {
    let table = array![[1.0, 0.0], [2.0, 0.0], [3.0, 0.0], [4.0, 0.0], [5.0, 9.0]];
    let saved =
        serde_json::to_value(BinnedTable::fit(&table, None, &BinParams::default()).unwrap())
            .unwrap();
    for (place, value) in [
        ("/rows", json!(6)),
        ("/mappers/0/common_bin", json!(9)),
        ("/mappers/0/edge_bits/1", json!(0)),
        ("/mappers/0/categorical", json!(true)),
        ("/mappers/1/sparse_rate", json!(0.1)),
        ("/columns/0/bins/U8/0", json!(200)),
        ("/columns/1/entry_rows/0", json!(5)),
    ] {
        let mut damaged = saved.clone();
        *damaged.pointer_mut(place).unwrap() = value;
        let message = serde_json::from_value::<BinnedTable>(damaged).unwrap_err().to_string();
        assert!(message.contains("invalid saved state"), "{place}: {message}");
    }
}

#[test]
fn columns() {
    fails(Column::dense(&[0, 3], 3), "bin 3 is out of range");
    fails(OrderedColumn::new(&Column::dense(&[0], 2).unwrap()), "only a sparse column");
    fails(Gradients::new(&[0.0, f32::NAN], None), "gradient of row 1 is NaN");
    fails(Gradients::new(&[0.0, 0.0], Some(&[1.0, -1.0])), "hessian of row 1 is -1");
    let column = Column::sparse(&[0, 1], 2, 0).unwrap();
    let mut ordered = OrderedColumn::new(&column).unwrap();
    fails(ordered.split(0, 1, &[0, 0], 0), "no tree has been started");
    ordered.start(3, None).unwrap();
    fails(ordered.split(0, 0, &[0, 0], 0), "leaf 0 is already in use");
    fails(ordered.split(0, 3, &[0, 0], 0), "leaf 3 is out of range");
    fails(ordered.split(0, 1, &[0], 0), "expected 2 marks");
    ordered.split(0, 1, &[0, 1], 0).unwrap();
    fails(ordered.split(0, 1, &[0, 0], 0), "leaf 1 is already in use");
}

#[test]
fn leaves() {
    let params = BinParams { categorical: vec![1], ..BinParams::default() };
    let binned = BinnedTable::fit(&array![[1.0, 0.0], [2.0, 1.0]], None, &params).unwrap();
    let with = |split| Leaves::new(&binned, &TreeParams { split, ..TreeParams::default() });
    let constrained = |monotone| with(SplitParams { monotone, ..SplitParams::default() });
    fails(with(SplitParams { l2: f64::NAN, ..SplitParams::default() }), "l2 must be");
    fails(constrained(vec![(1, Monotone::Increasing)]), "feature 1 holds categories");
    fails(
        constrained(vec![(0, Monotone::Increasing), (0, Monotone::Decreasing)]),
        "both increase and decrease",
    );
    fails(
        Leaves::new(&binned, &TreeParams { max_leaves: 1, ..TreeParams::default() }),
        "max_leaves",
    );

    let mut leaves =
        Leaves::new(&binned, &TreeParams { max_leaves: 2, ..TreeParams::default() }).unwrap();
    let rule = |feature, bin| Rule { feature, test: Test::AtMost { bin, missing_left: false } };
    fails(leaves.split(0, &rule(0, 0)), "no tree has been started");
    fails(leaves.start(&[1.0], None, Subset::default()), "expected 2 rows");
    leaves.start(&[1.0, 2.0], None, Subset::default()).unwrap();
    fails(leaves.split(1, &rule(0, 0)), "leaf 1 is out of range");
    fails(leaves.split(0, &rule(1, 0)), "does not suit feature 1");
    fails(leaves.split(0, &rule(0, 2)), "bin 2 is out of range");
    leaves.split(0, &rule(0, 0)).unwrap();
    fails(leaves.split(0, &rule(0, 0)), "3 leaves are more than the limit of 2");
}
