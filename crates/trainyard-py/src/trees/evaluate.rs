//! A model's report on labelled rows.

use pyo3::prelude::*;
use trainyard_boost::Metric;
use trainyard_tabular::evaluate::{Measure, Report, Settings};

use super::model::Model;
use super::rows::Rows;
use crate::error::{Error, Result};
use crate::threads;

type Measures = Vec<(String, f64)>;
/// The text, the JSON and the page.
type Views = (String, String, String);

/// The model's metrics, a constant's, the notes and the views.
#[pyfunction]
pub fn evaluate(
    py: Python,
    model: &Model,
    rows: Rows,
    metrics: Vec<String>,
    n_jobs: Option<isize>,
) -> Result<(Measures, Measures, Vec<String>, Views)> {
    let named = |name: &String| {
        Metric::named(name).ok_or_else(|| Error::value(format!("there is no metric {name}")))
    };
    let metrics = metrics.iter().map(named).collect::<Result<_>>()?;
    let (settings, model) = (Settings { metrics, ..Settings::default() }, model.clone());
    let rows = rows.with_groups_as_queries()?;
    threads::run_owned(py, n_jobs, move |_| {
        let report = rows.with(|data| Ok(Report::new(model.inner(), data, &settings)?))?;
        let each = |value: fn(&Measure) -> f64| {
            report.measures.iter().map(|measure| (measure.name.clone(), value(measure))).collect()
        };
        let views =
            (report.to_string(), serde_json::to_string_pretty(&report)? + "\n", report.to_html());
        Ok((each(|of| of.model), each(|of| of.constant), report.notes.clone(), views))
    })
}
