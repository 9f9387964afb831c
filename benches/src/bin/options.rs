//! Our side of the workloads that `peers/option_data.py` writes.

use std::collections::BTreeMap;

use anyhow::Result;
use ndarray::{Array1, Array2};
use ndarray_npy::read_npy;
use serde::Deserialize;
use trainyard_benches::{arguments, inputs, measure};
use trainyard_boost::{Dataset, Model, Params};

#[derive(Deserialize)]
struct Case {
    table: String,
    labels: String,
    settings: BTreeMap<String, String>,
    seeds: u64,
}

struct Part {
    table: Array2<f32>,
    labels: Vec<f64>,
    offsets: Option<Vec<f64>>,
    queries: Option<Vec<usize>>,
}

impl Part {
    fn load(case: &Case, part: &str) -> Result<Self> {
        let path = |name: &str| inputs().join(format!("options/{}_{part}_{name}.npy", case.table));
        let list = |name: &str| anyhow::Ok(read_npy::<_, Array1<f64>>(path(name))?.to_vec());
        let sizes = (case.labels == "grades").then(|| list("queries")).transpose()?;
        Ok(Self {
            table: read_npy(path("x"))?,
            labels: list(&case.labels)?,
            offsets: (case.labels == "exposed").then(|| list("offsets")).transpose()?,
            queries: sizes.map(|sizes| sizes.into_iter().map(|size| size as usize).collect()),
        })
    }

    fn dataset(&self) -> Dataset<'_> {
        let data = Dataset::new(&self.table, &self.labels);
        let data = self.offsets.as_ref().map_or(data, |offsets| data.with_offsets(offsets));
        self.queries.as_ref().map_or(data, |sizes| data.with_queries(sizes))
    }
}

fn main() -> Result<()> {
    let path = inputs().join(format!("options/{}.json", arguments()?.0));
    let case: Case = serde_json::from_slice(&std::fs::read(path)?)?;
    let settings = case.settings.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    // Several quantiles in one model are not LightGBM's.
    let params = if case.settings.contains_key("alpha") {
        Params::from_settings(settings)?
    } else {
        Params::from_lightgbm(settings)?
    };
    let (train, test) = (Part::load(&case, "train")?, Part::load(&case, "test")?);

    let fit = |seed| Params { seed, ..params.clone() }.fit(train.dataset());
    let (models, cost) = measure(|| (0..case.seeds).map(fit).collect::<Result<Vec<_>, _>>());
    let held_out = |model: &Model| {
        let scores: Vec<_> = model.predict_raw(&test.table)?.t().iter().copied().collect();
        anyhow::Ok(params.measure(params.metrics[0], test.dataset(), &scores)?)
    };
    let total = models?.iter().map(held_out).sum::<Result<f64>>()?;
    cost.report("fit", total / case.seeds as f64);
    Ok(())
}
