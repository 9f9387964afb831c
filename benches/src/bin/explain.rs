//! Our side of the workloads that `peers/explain_data.py` writes.

use anyhow::Result;
use ndarray::{Array1, Array2, s};
use ndarray_npy::read_npy;
use trainyard_benches::{arguments, inputs, measure};
use trainyard_boost::{Model, Shape, Table};

/// Rows that are explained one call at a time, and by pairs; `explain.py` has the same numbers.
const SINGLE_ROWS: usize = 100;
const PAIRED_ROWS: usize = 500;

fn report_values(model: &Model, table: Table<'_, f32>) -> Result<()> {
    let (values, cost) = measure(|| model.shap_values(.., table));
    let size: f64 = values?.iter().map(|value| value.abs()).sum();
    cost.report("values", size / table.shape().rows as f64);
    Ok(())
}

fn main() -> Result<()> {
    let case = arguments()?.0;
    let folder = inputs().join("explain").join(&case);
    let model = Model::from_lightgbm(&std::fs::read_to_string(folder.join("model.txt"))?)?;
    if !folder.join("x.npy").exists() {
        let offsets: Array1<u32> = read_npy(folder.join("offsets.npy"))?;
        let offsets: Vec<_> = offsets.iter().map(|&at| at as usize).collect();
        let indices = read_npy::<_, Array1<u32>>(folder.join("indices.npy"))?.to_vec();
        let values = read_npy::<_, Array1<f32>>(folder.join("values.npy"))?.to_vec();
        let shape = Shape { rows: offsets.len() - 1, columns: model.schema().feature_count };
        return report_values(&model, Table::from_csr(shape, &offsets, &indices, &values)?);
    }
    let table: Array2<f32> = read_npy(folder.join("x.npy"))?;
    report_values(&model, (&table).into())?;
    if case != "dense" {
        return Ok(());
    }
    let rows: Vec<_> = table.rows().into_iter().take(SINGLE_ROWS).map(|row| row.to_vec()).collect();
    let mut values = vec![0.0; model.shap_columns()];
    let (result, cost) =
        measure(|| rows.iter().try_for_each(|row| model.shap_values_row(.., row, &mut values)));
    result?;
    cost.report("row_by_row", ());
    let (result, cost) =
        measure(|| model.shap_interactions(.., table.slice(s![..PAIRED_ROWS, ..])));
    result?;
    cost.report("interactions", ());
    Ok(())
}
