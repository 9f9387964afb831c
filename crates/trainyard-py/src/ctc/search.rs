//! What a call asks of a search, and the parts of one that are kept between calls.

use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use pyo3::prelude::*;
use trainyard_ctc::{Hotword, Weights, WordSearch};
use trainyard_speech::{self as speech, Columns, NGrams, SearchOptions};

use crate::arrays::whole;
use crate::error::Result;

/// The four weights, the margin and the floor for tokens.
type Settings = (f64, f64, f64, f64, f64, f64);

#[pyfunction]
pub fn defaults() -> Settings {
    let SearchOptions { weights, margin, token_floor, .. } = SearchOptions::default();
    let Weights { alpha, beta, unknown_offset, letter_bonus } = weights;
    (alpha, beta, unknown_offset, letter_bonus, margin, token_floor)
}

/// A vocabulary that fits one model's scores.
#[derive(Debug)]
pub struct Fitted {
    pub columns: Columns,
    pub decoder: speech::Decoder,
    /// A large model makes this slow to build, so later fits to the same tokens share it.
    pub search: Arc<OnceLock<WordSearch<NGrams>>>,
    pub model: Option<NGrams>,
}

impl Fitted {
    fn search(&self) -> Result<WordSearch<NGrams>> {
        if let Some(search) = self.search.get() {
            return Ok(search.clone());
        }
        let search = WordSearch::new(self.decoder.vocabulary(), self.model.clone())?;
        Ok(self.search.get_or_init(|| search).clone())
    }
}

/// A list of hotwords, which is made ready once for all the calls that use it.
#[derive(Debug)]
#[pyclass(frozen, module = "trainyard._core.ctc")]
pub struct Hotwords {
    hotwords: Vec<Hotword>,
    /// It is locked only under the GIL.
    ready: Mutex<Option<(Weak<Fitted>, WordSearch<NGrams>)>>,
}

#[pymethods]
impl Hotwords {
    #[new]
    fn new(phrases: Vec<(String, Option<f64>)>) -> Self {
        let hotwords = phrases.into_iter().map(|(phrase, weight)| Hotword { phrase, weight });
        Self { hotwords: hotwords.collect(), ready: Mutex::default() }
    }
}

impl Hotwords {
    fn search(&self, fitted: &Arc<Fitted>) -> Result<WordSearch<NGrams>> {
        let mut ready = self.ready.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((owner, search)) = &*ready
            && owner.as_ptr() == Arc::as_ptr(fitted)
        {
            return Ok(search.clone());
        }
        let search = fitted.search()?.hotwords(self.hotwords.iter().cloned())?;
        *ready = Some((Arc::downgrade(fitted), search.clone()));
        Ok(search)
    }
}

/// A tuple of the beam's width, the length of the list, the hotwords and the settings.
#[derive(Debug)]
pub struct Request {
    pub options: SearchOptions,
    hotwords: Option<Py<Hotwords>>,
}

impl<'py> FromPyObject<'_, 'py> for Request {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (beam, n, hotwords, settings): (Option<Bound<PyAny>>, Bound<PyAny>, _, Settings) =
            object.extract()?;
        let (alpha, beta, unknown_offset, letter_bonus, margin, token_floor) = settings;
        let options = SearchOptions {
            width: beam.map(|beam| whole(&beam, "beam")).transpose()?,
            n_best: whole(&n, "n")?,
            weights: Weights { alpha, beta, unknown_offset, letter_bonus },
            margin,
            token_floor,
        };
        Ok(Self { options, hotwords })
    }
}

impl Request {
    /// The search for words, if there is a model or a hotword.
    pub fn words(&self, fitted: &Arc<Fitted>) -> Result<Option<WordSearch<NGrams>>> {
        match self.hotwords.as_ref().map(Py::get).filter(|list| !list.hotwords.is_empty()) {
            Some(hotwords) => hotwords.search(fitted).map(Some),
            None => fitted.model.is_some().then(|| fitted.search()).transpose(),
        }
    }
}
