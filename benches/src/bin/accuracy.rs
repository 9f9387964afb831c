//! Automatic training on a suite of `peers/accuracy_data.py`, or on one tree workload.

use std::path::{Path, PathBuf};

use anyhow::Result;
use trainyard_benches::trees::{Part, Settings, loss};
use trainyard_benches::{Cost, arguments, inputs, measure, measure_once};
use trainyard_boost::{Dataset, Objective};

struct Outcome {
    fit_seconds: f64,
    predict_seconds: f64,
    loss: f64,
}

fn run(folder: &Path) -> Result<Outcome> {
    let settings = Settings::load(folder)?;
    let params = settings.automatic_params()?;
    let train = Part::<f32>::load(folder, "train", settings.columns)?;
    let test = Part::<f32>::load(folder, "test", settings.columns)?;
    let data = Dataset::new(train.table()?, &train.labels);
    let (model, fit) = measure_once(|| params.fit(data));
    let model = model?;
    let (predictions, predict) = measure(|| anyhow::Ok(model.predict(test.table()?)?));
    let loss = loss(params.objective, &predictions?, &test.labels);
    let loss = if params.objective == Objective::SquaredError { loss.sqrt() } else { loss };
    Ok(Outcome { fit_seconds: fit.seconds, predict_seconds: predict.seconds, loss })
}

fn report(row: &str, outcomes: &[Outcome]) {
    let logarithms: f64 = outcomes.iter().map(|outcome| outcome.loss.ln()).sum();
    let seconds = outcomes.iter().map(|outcome| outcome.fit_seconds).sum();
    Cost { seconds, bytes: None }.report(row, (logarithms / outcomes.len() as f64).exp());
}

fn folders_in(parent: &Path) -> Result<Vec<PathBuf>> {
    let folders = parent.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut folders = folders.collect::<Result<Vec<_>>>()?;
    folders.sort();
    Ok(folders)
}

fn main() -> Result<()> {
    let case = arguments()?.0;
    let suite = inputs().join("accuracy").join(&case);
    let mut outcomes = Vec::new();
    if suite.exists() {
        for table in folders_in(&suite)? {
            let first = outcomes.len();
            for split in folders_in(&table)? {
                outcomes.push(run(&split)?);
            }
            report(&table.file_name().unwrap_or_default().to_string_lossy(), &outcomes[first..]);
        }
    } else {
        outcomes.push(run(&inputs().join("trees").join(&case))?);
    }
    report("fit", &outcomes);
    let seconds = outcomes.iter().map(|outcome| outcome.predict_seconds).sum();
    Cost { seconds, bytes: None }.report("predict", ());
    Ok(())
}
