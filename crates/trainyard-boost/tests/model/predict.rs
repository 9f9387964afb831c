//! Every way to predict gives the bits of the plain walk.

use ndarray::{Array2, ShapeBuilder, array};
use trainyard_boost::model::{Error, Output, Schema};

use crate::support::{Source, at_most, stump, walk};

const THREE_CLASSES: Output = Output::Multiclass { classes: 3 };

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
