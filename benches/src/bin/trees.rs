//! Our side of the tree workloads that `peers/tree_data.py` writes.

use std::path::Path;

use anyhow::Result;
use ndarray_npy::ReadableElement;
use trainyard_benches::trees::{Part, Settings, list, loss};
use trainyard_benches::{arguments, inputs, measure, measure_once};
use trainyard_boost::{Dataset, Features, Table};
use trainyard_hist::{BinnedTable, Value};

/// Rows that are predicted one call at a time; `trees.py` has the same number.
const SINGLE_ROWS: usize = 100;

fn run<T: Value + ReadableElement>(folder: &Path, settings: &Settings) -> Result<()>
where
    for<'a> Table<'a, T>: Into<Features<'a>>,
{
    let params = settings.params()?;
    let train = Part::<T>::load(folder, "train", settings.columns)?;
    let test = Part::<T>::load(folder, "test", settings.columns)?;
    let weights =
        settings.is_weighted.then(|| list(&folder.join("train_weights.npy"))).transpose()?;

    let (model, fit_cost) = measure(|| {
        let data = Dataset::new(train.table()?, &train.labels);
        anyhow::Ok(params.fit(weights.as_ref().map_or(data, |weights| data.weighted(weights)))?)
    });
    let model = model?;
    let (binned, bin_cost) =
        measure(|| anyhow::Ok(BinnedTable::fit(train.table()?, weights.as_deref(), &params.bins)?));
    binned?;
    let predict = || anyhow::Ok(model.predict(test.table()?)?);
    let (first, first_cost) = measure_once(predict);
    first?;
    let (predictions, predict_cost) = measure(predict);
    let held_out = loss(params.objective, &predictions?, &test.labels);
    bin_cost.report("bin", ());
    fit_cost.report("fit", held_out);
    first_cost.report("first_predict", held_out);
    predict_cost.report("predict", held_out);
    if let Table::Dense(table) = test.table()? {
        let rows: Vec<_> = table.rows().into_iter().take(SINGLE_ROWS).map(|x| x.to_vec()).collect();
        let mut scores = vec![0.0; model.output().width()];
        let (result, cost) =
            measure(|| rows.iter().try_for_each(|row| model.predict_row(row, &mut scores)));
        result?;
        cost.report("row_by_row", ());
    }
    Ok(())
}

fn main() -> Result<()> {
    let folder = inputs().join("trees").join(arguments()?.0);
    let settings = Settings::load(&folder)?;
    if settings.is_double { run::<f64>(&folder, &settings) } else { run::<f32>(&folder, &settings) }
}
