//! Each engine, called directly, gives the bits of the plain walk.

#[allow(dead_code, reason = "the tests of the public interface use the rest")]
#[path = "../../../tests/model/support.rs"]
mod support;

use ndarray::{Array2, ArrayView2, ShapeBuilder, s};
use trainyard_base::testing::at_every_level;
use trainyard_hist::{Shape, Table, Value};

use super::Job;
use crate::model::{Model, Output};
use support::{Source, walk};

const THREE_CLASSES: Output = Output::Multiclass { classes: 3 };

type Engine<T> = fn(&Model, Job<T>, usize);

fn engines<T: Value>() -> [(&'static str, Engine<T>); 2] {
    [("walker", Model::add_by_walking), ("blocks", Model::add_in_blocks)]
}

fn run<T: Value>(engine: Engine<T>, model: &Model, table: Table<T>) -> Array2<f64> {
    let mut scores = Array2::zeros((table.shape().rows, model.output().width()));
    let job = Job { trees: 0..model.trees().len(), table, scores: scores.view_mut(), output: None };
    // A cost that repays every thread.
    engine(model, job, usize::MAX);
    scores
}

/// The offsets, indices and values of the rows' nonzero entries.
fn compress<T: Value>(table: ArrayView2<T>) -> (Vec<usize>, Vec<u32>, Vec<T>) {
    let (mut offsets, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for row in table.rows() {
        for (index, &value) in (0..).zip(row).filter(|(_, value)| **value != T::default()) {
            indices.push(index);
            values.push(value);
        }
        offsets.push(values.len());
    }
    (offsets, indices, values)
}

fn check_layouts<T: Value>(model: &Model, table: ArrayView2<T>) {
    let expected = walk(model, table.mapv(Into::into).view());
    let (rows, columns) = table.dim();
    let shape = Shape { rows, columns };
    let by_column = Array2::from_shape_fn((rows, columns).f(), |at| table[at]);
    let slices: Vec<_> = by_column.columns().into_iter().map(|c| c.to_slice().unwrap()).collect();
    let spread = Array2::from_shape_fn((rows, 2 * columns), |(row, at)| table[[row, at / 2]]);
    let flipped = Array2::from_shape_fn((rows, columns), |(row, at)| table[[rows - 1 - row, at]]);
    let (csr, csc) = (compress(table), compress(table.t()));
    for (layout, table) in [
        ("row-major", table.into()),
        ("column-major", by_column.view().into()),
        ("strided", spread.slice(s![.., ..;2]).into()),
        ("reversed", flipped.slice(s![..;-1, ..]).into()),
        ("columns", Table::from_columns(&slices).unwrap()),
        ("csr", Table::from_csr(shape, &csr.0, &csr.1, &csr.2).unwrap()),
        ("csc", Table::from_csc(shape, &csc.0, &csc.1, &csc.2).unwrap()),
    ] {
        for (name, engine) in engines() {
            assert!(run(engine, model, table) == expected, "{name}, {layout}, {rows} rows");
        }
    }
    let mut scores = vec![f64::NAN; model.output().width()];
    for (row, expected) in table.rows().into_iter().zip(expected.rows()) {
        model.predict_row_raw(&row.to_vec(), &mut scores).unwrap();
        assert_eq!(scores, expected.to_vec());
    }
}

fn check(model: &Model, table: &Array2<f64>) {
    for rows in [0, 1, 2, table.nrows()] {
        let table = table.slice(s![..rows, ..]);
        check_layouts(model, table);
        check_layouts(model, table.mapv(|value| value as f32).view());
    }
    // Only the blocks use vectors.
    let narrow = table.mapv(|value| value as f32);
    let expected = [walk(model, table.view()), walk(model, narrow.mapv(f64::from).view())];
    at_every_level(|| {
        assert!(run(Model::add_in_blocks, model, table.into()) == expected[0]);
        assert!(run(Model::add_in_blocks, model, (&narrow).into()) == expected[1]);
    });
}

#[test]
fn any_number_of_thresholds_and_categories() {
    for variety in [1, 5, 47, 60, 127, 140, 300, 100_000] {
        let mut source = Source::new(variety as u64, 4, variety);
        check(&source.model(Output::SquaredError, &[63; 41]), &source.table(530));
    }
}

#[test]
fn any_size_of_tree() {
    let mut source = Source::new(1, 9, 50);
    for leaves in [1, 2, 255, 256, 257, 1000, 5000] {
        check(&source.model(Output::SquaredError, &[leaves, 1, leaves]), &source.table(512));
    }
}

#[test]
fn trees_that_are_one_long_chain() {
    let mut source = Source::new(2, 1, 900);
    source.chains = true;
    check(&source.model(Output::SquaredError, &[800, 257]), &source.table(1024));
}

#[test]
fn many_classes_and_many_columns() {
    let mut source = Source::new(3, 700, 20);
    check(&source.model(Output::Multiclass { classes: 37 }, &[8, 1, 5, 9, 3]), &source.table(300));
}

#[test]
fn no_trees_and_no_columns() {
    let mut source = Source::new(4, 3, 5);
    check(&source.model(THREE_CLASSES, &[]), &source.table(300));
    let constant = Source::new(4, 0, 5).model(THREE_CLASSES, &[1, 1]);
    let table = Array2::zeros((300, 0));
    for (name, engine) in engines() {
        assert!(run(engine, &constant, (&table).into()) == walk(&constant, table.view()), "{name}");
    }
}

#[test]
fn predictions_follow_changes_to_the_model() {
    let mut source = Source::new(7, 8, 30);
    let (mut model, table) = (source.model(Output::SquaredError, &[20; 12]), source.table(256));
    check_layouts(&model, table.view());
    model.truncate(5);
    assert_eq!(model.rounds(), 5);
    check_layouts(&model, table.view());
    model.push_round(source.model(Output::SquaredError, &[9]).trees().to_vec()).unwrap();
    check_layouts(&model.clone(), table.view());
}
