//! Predictions for so few rows that handing them to another thread would take longer.

use numpy::{Element, PyArray1, PyArray2, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use trainyard_boost::Model;
use trainyard_hist::Value;

/// Most rows times trees that are predicted under the GIL: about 0.1 ms.
const LITTLE_WORK: usize = 5_000;

/// Flat if there is one output.
pub fn predictions<'py>(model: &Model, table: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>> {
    let cells = predict(model, table)?;
    match model.output().width() {
        1 => Some(PyArray1::from_slice(table.py(), &cells).into_any()),
        width => matrix(table.py(), &cells, width),
    }
}

/// With a column for each class, also where there are two.
pub fn probabilities<'py>(model: &Model, table: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>> {
    let cells = predict(model, table)?;
    match model.output().width() {
        1 => matrix(table.py(), &Vec::from_iter(cells.iter().flat_map(|&p| [1.0 - p, p])), 2),
        width => matrix(table.py(), &cells, width),
    }
}

fn matrix<'py>(py: Python<'py>, cells: &[f64], width: usize) -> Option<Bound<'py, PyAny>> {
    let view = ndarray::ArrayView2::from_shape((cells.len() / width, width), cells).ok()?;
    Some(PyArray2::from_array(py, &view).into_any())
}

/// `None` unless `table` is a small, contiguous array of floats with the model's width.
fn predict(model: &Model, table: &Bound<PyAny>) -> Option<Vec<f64>> {
    match table.cast_exact::<PyArray2<f64>>() {
        Ok(table) => predict_rows(model, table),
        Err(_) => predict_rows(model, table.cast_exact::<PyArray2<f32>>().ok()?),
    }
}

fn predict_rows<T: Value + Element>(model: &Model, table: &Bound<PyArray2<T>>) -> Option<Vec<f64>> {
    let &[rows, columns] = table.shape() else { return None };
    let is_little = rows == 1 || rows.saturating_mul(model.trees().len().max(1)) <= LITTLE_WORK;
    let fits = columns == model.schema().feature_count && columns > 0;
    if !is_little || !fits || !table.is_c_contiguous() {
        return None;
    }
    let (table, width) = (table.try_readonly().ok()?, model.output().width());
    let mut cells = vec![0.0; rows * width];
    for (row, predictions) in table.as_slice().ok()?.chunks(columns).zip(cells.chunks_mut(width)) {
        model.predict_row(row, predictions).ok()?;
    }
    Some(cells)
}
