//! How well a model does on labelled rows: metrics, curves and explanations, as text, JSON or HTML.
//!
//! ```
//! use trainyard_boost::{Dataset, Params};
//! use trainyard_tabular::evaluate::{Report, Settings};
//!
//! let table = ndarray::Array2::from_shape_fn((200, 1), |(row, _)| (row % 2) as f32);
//! let labels: Vec<f64> = (0..200).map(|row| f64::from(row % 2 * 10)).collect();
//! let rows = Dataset::new(&table, &labels);
//! let report = Report::new(&Params::default().fit(rows)?, rows, &Settings::default())?;
//! let rmse = &report.measures[0];
//! assert!(rmse.name == "rmse" && rmse.model < 0.01 && rmse.constant == 5.0);
//! assert!(report.to_html().contains("Residuals"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod amounts;
mod classes;
mod effects;
mod measures;
mod outcomes;
mod page;
mod parts;
mod table;
mod text;

use ndarray::{Array2, ArrayView2};
use serde::Serialize;
use trainyard_boost::model::Error as ModelError;
use trainyard_boost::{Dataset, Error, Features, Metric, Model};

use self::classes::Confusion;
use self::measures::Judge;
pub use self::measures::Measure;
use self::parts::{Fit, Part, Predicted, weight_of};
use crate::predict::apply_link;

/// What a [`Report`] holds.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The page's heading.
    pub title: String,
    /// The metrics. If there are none, those that are usual for the objective.
    pub metrics: Vec<Metric>,
    /// Most rows that are explained and drawn as dots; 1,000 by default. With 0, none is explained.
    pub sample_rows: usize,
    /// Chooses those rows.
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { title: "Model report".into(), metrics: Vec::new(), sample_rows: 1000, seed: 0 }
    }
}

/// A model's results on some rows. It displays as a table of its metrics, and serialises whole.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    #[serde(skip)]
    title: String,
    /// The objective's name, or `custom`.
    pub objective: String,
    /// The number of rows.
    pub rows: usize,
    /// The number of queries, if the rows have them.
    pub queries: Option<usize>,
    is_weighted: bool,
    has_offsets: bool,
    /// The metrics, over all rows.
    #[serde(rename = "metrics")]
    pub measures: Vec<Measure>,
    confusion: Option<Confusion>,
    #[serde(skip)]
    outputs: usize,
    #[serde(rename = "outputs")]
    parts: Vec<Part>,
    sampled_rows: usize,
    /// What there is to say of the table, and why there are no explanations, if so.
    pub notes: Vec<String>,
}

impl Report {
    /// Evaluates a model on rows in its own order of features. They must not be binned.
    pub fn new(model: &Model, data: Dataset, settings: &Settings) -> Result<Self, Error> {
        let (judge, data) = (Judge::new(model, data), data.parts());
        let raw = model.raw_scores_by_output(data.features)?;
        let scores = raw.as_slice_memory_order().expect("the array is its own");
        let measures = judge.measure_all(&settings.metrics, scores)?;

        let predictions = predictions(model, raw, data.offsets);
        let (rows, objective) = (data.labels.len(), judge.objective());
        let sample = effects::sample(rows, weight_of(data), settings.sample_rows, settings.seed);
        let predicted =
            Predicted { model, objective, data, predictions: predictions.view(), sample: &sample };
        let (mut parts, mut notes) = (predicted.parts(), Vec::new());
        let outputs: Vec<_> = parts.iter().map(|part| part.output).collect();
        let effects = match data.features {
            Features::F32(table) => {
                effects::leading(model, table, &sample, weight_of(data), &outputs)
            }
            Features::F64(table) => {
                effects::leading(model, table, &sample, weight_of(data), &outputs)
            }
            Features::Binned(_) => unreachable!("binned rows have no scores"),
        };
        match effects {
            Ok(all) => parts.iter_mut().zip(all).for_each(|(part, effects)| part.effects = effects),
            Err(cause @ ModelError::NoRowCounts { .. }) => {
                notes.push(format!("the features are not explained: {cause}"));
            }
            Err(cause) => return Err(cause.into()),
        }
        Ok(Self {
            title: settings.title.clone(),
            objective: objective.map_or_else(|| "custom".into(), |objective| objective.to_string()),
            rows,
            queries: data.queries.map(<[usize]>::len),
            is_weighted: data.weights.is_some(),
            has_offsets: data.offsets.is_some(),
            measures,
            confusion: predicted.confusion(&parts),
            outputs: model.output().width(),
            parts,
            sampled_rows: sample.len(),
            notes,
        })
    }

    /// The metrics, the confusion table, the curves and the leading features.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::to_value(self).expect("all its keys are text")
    }

    /// One page that loads nothing else.
    pub fn to_html(&self) -> String {
        page::Page::new(self).to_string() + "\n"
    }
}

fn predictions(model: &Model, mut raw: Array2<f64>, offsets: Option<&[f64]>) -> Array2<f64> {
    if let Some(offsets) = offsets {
        let by_output = ArrayView2::from_shape(raw.t().dim(), offsets).expect("they were checked");
        raw += &by_output.t();
    }
    let mut predictions = raw.as_standard_layout().into_owned();
    apply_link(model.output(), &mut predictions);
    predictions
}
