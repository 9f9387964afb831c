//! Every way to predict gives the bits of the plain walk.

use std::process::Command;

use ndarray::{Array2, ArrayView2, ShapeBuilder, array, s};
use trainyard_boost::model::{Error, Model, Output, Schema};
use trainyard_boost::{Shape, Table};
use trainyard_hist::Value;

use crate::support::{Source, at_most, stump, walk};

const THREE_CLASSES: Output = Output::Multiclass { classes: 3 };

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
        assert!(model.predict_raw(table).unwrap() == expected, "{layout}, {rows} rows");
    }
    let mut scores = vec![f64::NAN; model.output().width()];
    for (row, expected) in table.rows().into_iter().zip(expected.rows()) {
        model.predict_row_raw(&row.to_vec(), &mut scores).unwrap();
        assert_eq!(scores, expected.to_vec());
    }
}

/// Few rows are walked and many go in blocks, so the sizes cover both engines.
fn check(model: &Model, table: &Array2<f64>) {
    for rows in [0, 1, 2, table.nrows()] {
        let table = table.slice(s![..rows, ..]);
        check_layouts(model, table);
        check_layouts(model, table.mapv(|value| value as f32).view());
    }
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
        // The stumps make blocks the cheaper engine beside a large tree.
        let sizes = [&[leaves, 1, leaves][..], &[2; 150]].concat();
        check(&source.model(Output::SquaredError, &sizes), &source.table(512));
    }
}

#[test]
fn trees_that_are_one_long_chain() {
    let mut source = Source::new(2, 1, 900);
    source.chains = true;
    check(&source.model(Output::SquaredError, &[800, 257, 2, 2, 2, 2, 2, 2]), &source.table(1024));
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
    for rows in [1, 1000] {
        let table = Array2::zeros((rows, 0));
        assert_eq!(constant.predict_raw(&table).unwrap(), walk(&constant, table.view()));
    }
}

#[test]
fn every_vector_width() {
    for level in ["avx2", "baseline"] {
        let mut tests = Command::new(std::env::current_exe().unwrap());
        let run = tests.arg("predict::any_").env("TRAINYARD_SIMD", level).output().unwrap();
        let report = String::from_utf8_lossy(&run.stdout);
        assert!(report.contains("ok. 2 passed"), "{level}: {report}");
    }
}

#[test]
fn predictions_are_the_transformed_scores_on_any_number_of_threads() {
    let mut source = Source::new(5, 6, 80);
    let (model, table) = (source.model(THREE_CLASSES, &[31; 10]), source.table(3000));
    let mut expected = walk(&model, table.view());
    for mut row in expected.rows_mut() {
        THREE_CLASSES.transform(row.as_slice_mut().unwrap());
        assert!((row.sum() - 1.0).abs() < 1e-15);
    }
    for threads in [1, 2, 7] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(|| model.predict(&table)).unwrap() == expected);
    }
}

#[test]
fn rounds_add_up_in_any_memory_order() {
    let mut source = Source::new(6, 6, 80);
    let model = source.model(THREE_CLASSES, &[15; 9]);
    for table in [source.table(2), source.table(600)] {
        let whole = model.predict_raw(&table).unwrap();
        let mut scores = Array2::zeros(whole.dim().f());
        for rounds in [0..0, 0..2, 2..9, 9..9] {
            model.add_raw_scores(rounds, &table, scores.view_mut()).unwrap();
        }
        assert!(scores == whole);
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

#[test]
fn one_row_allocates_nothing() {
    let mut source = Source::new(8, 8, 30);
    let (model, table) = (source.model(THREE_CLASSES, &[20; 5]), source.table(1));
    let mut predictions = [0.0; 3];
    let allocations = allocation_counter::measure(|| {
        model.predict_row(table.as_slice().unwrap(), &mut predictions).unwrap();
    });
    assert_eq!(allocations.count_total, 0);
    assert_eq!(model.predict(&table).unwrap().as_slice().unwrap(), predictions);
}

#[test]
fn wrong_sizes_are_named() {
    let model = stump(Schema::new(2), 0, at_most(0.0));
    let columns = Error::ColumnCount { found: 1, expected: 2 };
    assert_eq!(model.predict(&array![[1.0]]), Err(columns.clone()));
    assert_eq!(model.predict_row(&[1.0], &mut [0.0]), Err(columns));
    let buffer = Error::BufferShape { found: (1, 2), expected: (1, 1) };
    assert_eq!(model.predict_row(&[1.0, 2.0], &mut [0.0; 2]), Err(buffer));
    let beyond = model.add_raw_scores(0..2, &array![[1.0, 2.0]], array![[0.0]].view_mut());
    assert_eq!(beyond, Err(Error::RoundRange { range: 0..2, rounds: 1 }));
}
