//! `trainyard._core.lm`.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use trainyard_io::{Input, Output};
use trainyard_speech::lm::{
    self, Bounds, EstimateOptions, Estimator, Format, Model, Note, Perplexity,
};

use crate::arrays::whole;
use crate::error::{Error, Result};
use crate::score::texts::borrow;
use crate::threads;

pub fn register(module: &Bound<PyModule>) -> PyResult<()> {
    module.add_class::<PyModel>()?;
    module.add_function(wrap_pyfunction!(load, module)?)?;
    module.add_function(wrap_pyfunction!(estimate, module)?)
}

/// What `trainyard.lm.Model` keeps in `_core`.
#[pyclass(frozen, name = "Model", module = "trainyard._core.lm")]
pub struct PyModel {
    pub model: Arc<Model>,
}

/// The path of a text file, or else an iterable of sentences.
#[derive(FromPyObject)]
enum Text<'py> {
    File(PathBuf),
    Sentences(Bound<'py, PyAny>),
}

fn with_notes((model, notes): (Model, Vec<Note>)) -> (PyModel, Vec<String>) {
    (PyModel { model: Arc::new(model) }, notes.iter().map(Note::to_string).collect())
}

#[pyfunction]
fn load(py: Python, path: PathBuf) -> Result<(PyModel, Vec<String>)> {
    threads::run_owned(py, None, |_| Ok(lm::load(path)?)).map(with_notes)
}

#[pyfunction]
fn estimate(
    py: Python,
    text: Text,
    order: &Bound<PyAny>,
    prune: Vec<Bound<PyAny>>,
    n_jobs: Option<isize>,
) -> Result<(PyModel, Vec<String>)> {
    let prune =
        prune.iter().map(|count| whole(count, "a count to prune")).collect::<Result<_>>()?;
    let options = EstimateOptions { order: whole(order, "order")?, prune };
    let estimated = match text {
        Text::File(path) => threads::run_owned(py, n_jobs, |_| Ok(lm::estimate([path], options)?)),
        Text::Sentences(sentences) => {
            let mut estimator = Estimator::new(options)?;
            for_each(&sentences, |sentence| estimator.add(sentence))?;
            threads::run_owned(py, n_jobs, |_| Ok(estimator.finish()?))
        }
    };
    estimated.map(with_notes)
}

fn for_each<E: std::fmt::Display>(
    sentences: &Bound<PyAny>,
    mut take: impl FnMut(&str) -> Result<(), E>,
) -> Result<()> {
    for (index, sentence) in sentences.try_iter()?.enumerate() {
        sentences.py().check_signals()?;
        let sentence = borrow(sentence?, format_args!("text[{index}]"))?;
        take(&sentence).map_err(|cause| Error::value(format!("text[{index}]: {cause}")))?;
    }
    Ok(())
}

#[pymethods]
impl PyModel {
    /// From a snapshot's bytes, for pickle.
    #[new]
    fn new(py: Python, snapshot: &[u8]) -> Result<Self> {
        let input = Input::from_bytes("the pickled model", snapshot)?;
        Ok(with_notes(threads::run_owned(py, None, |_| Ok(lm::load(input)?))?).0)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> Result<(Bound<'py, PyBytes>,)> {
        let mut snapshot = Vec::new();
        py.detach(|| Format::Snapshot.write(&self.model, &mut snapshot))?;
        Ok((PyBytes::new(py, &snapshot),))
    }

    fn counts(&self) -> Vec<usize> {
        self.model.counts()
    }

    fn words(&self) -> Vec<&str> {
        self.model.words().collect()
    }

    fn knows(&self, word: &str) -> bool {
        self.model.id(word).is_some_and(|id| id != self.model.unknown())
    }

    fn score(&self, text: &str, start: bool, end: bool) -> f64 {
        self.model.score_text(text, Bounds { start, end })
    }

    fn word_scores(&self, text: &str, start: bool, end: bool) -> Vec<f32> {
        self.model.score_words(text, Bounds { start, end })
    }

    fn perplexity(&self, py: Python, text: Text) -> Result<(u64, u64, u64, f64, f64, f64)> {
        let model = Arc::clone(&self.model);
        let sum = match text {
            Text::File(path) => {
                threads::run_owned(py, Some(1), move |_| Ok(lm::perplexity(&model, path)?))?
            }
            Text::Sentences(sentences) => {
                let mut sum = Perplexity::default();
                for_each(&sentences, |sentence| sum.add(&model, sentence))?;
                sum.checked()?
            }
        };
        let Perplexity { sentences, words, unknown_words, .. } = sum;
        Ok((
            sentences,
            words,
            unknown_words,
            sum.log10(),
            sum.with_unknown(),
            sum.without_unknown(),
        ))
    }

    fn save(&self, py: Python, path: PathBuf, format: Option<&str>) -> Result<()> {
        let format = match format {
            None => Format::of(&path),
            Some("arpa") => Format::Arpa,
            Some("snapshot") => Format::Snapshot,
            Some(other) => {
                return Err(Error::value(format!(
                    "format must be \"arpa\" or \"snapshot\", not {other:?}"
                )));
            }
        };
        threads::run(py, None, |_| Ok(lm::save(&self.model, Output::create(path)?, format)?))
    }
}
