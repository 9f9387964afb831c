//! A trained model.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use numpy::PyReadwriteArray2;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use trainyard_boost::model::Rule;
use trainyard_boost::{self as boost, Objective, Parameter, Params};
use trainyard_io::snapshot::{self, Kind};
use trainyard_io::table::{self, Opened, Options, Source};
use trainyard_io::{Input as File, write_file};
use trainyard_tabular::predict::Request;
use trainyard_tabular::{Predictor, load_model};

use super::few;
use super::predict::{Answer, Input, Interactions, Job, Leaves, Scores, Shap, Tested};
use super::reading::{Typed, texts};
use super::schema::Schema;
use super::values::Values;
use crate::error::{Error, Result};
use crate::threads;

#[pyclass(frozen, module = "trainyard._core.trees")]
#[derive(Clone)]
pub struct Model(Arc<Predictor>);

#[derive(FromPyObject)]
enum Rows<'py> {
    Values(Values),
    Typed(Typed<'py>),
}

impl From<boost::Model> for Model {
    fn from(model: boost::Model) -> Self {
        Self(Predictor::new(model).into())
    }
}

impl Model {
    pub fn inner(&self) -> &boost::Model {
        self.0.model()
    }

    fn within(&self, (start, end): (usize, usize)) -> Range<usize> {
        let end = end.min(self.rounds());
        start.min(end)..end
    }

    /// Whether a table without names has one column more than the model, as LightGBM's files do
    /// that begin with the label.
    fn has_spare_column(&self, table: Source, options: &Options) -> Result<bool> {
        let Some(path) = table.lasting_path() else { return Ok(false) };
        let Opened::Columns(reader) = table::open(path, options)? else { return Ok(false) };
        Ok(!reader.has_names() && reader.names().len() == self.inner().schema().feature_count + 1)
    }

    fn answer<'py, A: Answer>(
        &self,
        py: Python<'py>,
        answer: A,
        input: Input,
        rounds: (usize, usize),
        n_jobs: Option<isize>,
    ) -> Result<(Bound<'py, PyAny>, Vec<String>)> {
        let (mut predictor, mut rounds) = (Arc::clone(&self.0), self.within(rounds));
        // Some of a forest's rounds predict their mean, and not their sum.
        if self.inner().is_forest() && rounds.len() < self.rounds() {
            predictor = Predictor::new(self.inner().slice(rounds.clone())?).into();
            rounds = 0..rounds.len();
        }
        let answers = threads::run_owned(py, n_jobs, move |stop| {
            Job { predictor: &predictor, rounds, stop }.answer(&answer, input)
        })?;
        let notes = texts(&answers.notes);
        Ok((answers.into_array(py)?, notes))
    }
}

#[pymethods]
impl Model {
    /// From the bytes of the program's file, or of LightGBM's.
    #[new]
    fn new(py: Python, bytes: &[u8]) -> Result<Self> {
        threads::run(py, None, |_| Ok(load_model(File::from_bytes("the model", bytes)?)?.into()))
    }

    #[staticmethod]
    fn from_lightgbm(py: Python, text: &str) -> Result<Self> {
        threads::run(py, None, |_| Ok(boost::Model::from_lightgbm(text)?.into()))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> Result<(Bound<'py, PyBytes>,)> {
        let bytes = py.detach(|| snapshot::to_bytes(Kind::MODEL, self.inner()))?;
        Ok((PyBytes::new(py, &bytes),))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> Result<Self> {
        threads::run_owned(py, None, |_| Ok(load_model(path)?.into()))
    }

    fn save(&self, py: Python, path: PathBuf) -> Result<()> {
        Ok(py.detach(|| snapshot::save(path, Kind::MODEL, self.inner()))?)
    }

    fn to_lightgbm(&self, py: Python) -> Result<String> {
        Ok(py.detach(|| self.inner().to_lightgbm())?)
    }

    fn to_lightgbm_json(&self, py: Python) -> Result<String> {
        Ok(py.detach(|| self.inner().to_lightgbm_json())?)
    }

    /// Writes a whole file or none.
    #[staticmethod]
    fn write_text(py: Python, path: PathBuf, text: &str) -> Result<()> {
        Ok(py.detach(|| write_file(path, text))?)
    }

    #[getter]
    fn schema(&self) -> Schema {
        Schema(self.inner().schema().clone())
    }

    #[getter]
    fn rounds(&self) -> usize {
        self.inner().rounds()
    }

    #[getter]
    fn outputs(&self) -> usize {
        self.inner().output().width()
    }

    /// As LightGBM's text has it, such as `binary sigmoid:1`.
    #[getter]
    fn objective(&self) -> String {
        self.inner().output().to_string()
    }

    #[getter]
    fn has_classes(&self) -> bool {
        self.inner().output().classes().is_some()
    }

    #[getter]
    fn is_forest(&self) -> bool {
        self.inner().is_forest()
    }

    #[getter]
    fn is_ranking(&self) -> bool {
        Objective::of_model(self.inner()).is_some_and(Objective::is_ranking)
    }

    /// The settings that name its objective.
    fn settings(&self) -> Result<Vec<(&'static str, String)>> {
        let unknown = || format!("give the objective of this `{}` model", self.objective());
        let ours = Params::of_model(self.inner()).ok_or_else(|| Error::value(unknown()))?;
        let rows = Parameter::ALL.iter().filter(|row| ["objective", "alpha"].contains(&row.name));
        let settings = rows.map(|row| (row.name, row.get(&ours)));
        Ok(settings.filter(|(_, value)| value != "none").collect())
    }

    fn with_schema(&self, schema: &Schema) -> Result<Self> {
        Ok(self.inner().clone().with_schema(schema.0.clone())?.into())
    }

    /// A model of the rounds from `start` to `end`, as far as it has them.
    fn of_rounds(&self, start: usize, end: usize) -> Result<Self> {
        Ok(self.inner().slice(self.within((start, end)))?.into())
    }

    /// The same splits, with leaves that keep the share `decay` and take the rest from `rows`.
    fn refit(
        &self,
        py: Python,
        rows: super::rows::Rows,
        decay: f64,
        n_jobs: Option<isize>,
    ) -> Result<Self> {
        let model = self.clone();
        threads::run_owned(py, n_jobs, move |_| {
            rows.with(|data| Ok(model.inner().refit(data, decay)?.into()))
        })
    }

    /// Each feature's total gain, and its number of splits.
    fn importance(&self) -> (Vec<f64>, Vec<usize>) {
        self.inner().importance().iter().map(|feature| (feature.gain, feature.count)).unzip()
    }

    /// The values of a tree's leaves.
    fn leaves(&self, tree: usize) -> Result<Vec<f64>> {
        let found = self.inner().trees().get(tree);
        let found = found.ok_or_else(|| Error::value(format!("there is no tree {tree}")))?;
        Ok(found.leaves().iter().map(|leaf| leaf.value).collect())
    }

    /// The features that have a list of categories, but whose codes the trees split as amounts.
    fn ordered_columns(&self) -> BTreeSet<usize> {
        let nodes = self.inner().trees().iter().flat_map(|tree| tree.nodes());
        let features = nodes.filter(|node| !matches!(node.rule, Rule::Categories(_)));
        let is_listed = |feature: &usize| self.inner().schema().categorical.contains_key(feature);
        features.map(|node| node.feature).filter(is_listed).collect()
    }

    /// Turns raw scores, rows by outputs, into predictions.
    fn transform(&self, mut scores: PyReadwriteArray2<f64>) -> Result<()> {
        self.inner().output().transform(scores.as_slice_mut()?);
        Ok(())
    }

    /// Predictions for a few rows in an array, flat if there is one output. For any other table,
    /// and for fewer `rounds` than all, it gives `None`; 0 rounds are all.
    #[pyo3(signature = (table, rounds=0))]
    fn predict_few<'py>(
        &self,
        table: &Bound<'py, PyAny>,
        rounds: isize,
    ) -> Option<Bound<'py, PyAny>> {
        let is_whole = rounds <= 0 || rounds.unsigned_abs() >= self.rounds();
        is_whole.then(|| few::predictions(self.inner(), table))?
    }

    /// The same for a classifier, with a column for each class.
    fn probabilities_of_few<'py>(&self, table: &Bound<'py, PyAny>) -> Option<Bound<'py, PyAny>> {
        few::probabilities(self.inner(), table)
    }

    /// One `kind` of result, rows first, and the notes on the table.
    #[pyo3(signature = (table, kind, rounds, *, header=None, may_have_label=false, n_jobs=None))]
    #[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn predict<'py>(
        &self,
        py: Python<'py>,
        table: Rows,
        kind: &str,
        rounds: (usize, usize),
        header: Option<bool>,
        may_have_label: bool,
        n_jobs: Option<isize>,
    ) -> Result<(Bound<'py, PyAny>, Vec<String>)> {
        let input = match table {
            Rows::Values(values) => Input::Values(values),
            Rows::Typed(table) => {
                let mut request = Request::default();
                request.options.header = header;
                if may_have_label && self.has_spare_column(table.source(), &request.options)? {
                    request.ignore = vec!["0".into()];
                }
                Input::Typed(table.source(), request.into())
            }
        };
        match kind {
            "predictions" => self.answer(py, Scores { are_raw: false }, input, rounds, n_jobs),
            "raw" => self.answer(py, Scores { are_raw: true }, input, rounds, n_jobs),
            "leaves" => self.answer(py, Leaves, input, rounds, n_jobs),
            "shap" => self.answer(py, Shap, input, rounds, n_jobs),
            "interactions" => self.answer(py, Interactions, input, rounds, n_jobs),
            "tested" => self.answer(py, Tested, input, rounds, n_jobs),
            _ => Err(Error::value(format!("there is no kind of result {kind:?}"))),
        }
    }
}
