//! A search over scores that arrive in chunks.

use std::sync::Arc;

use ndarray::{ArrayView2, Ix2, Ix3};
use numpy::Element;
use pyo3::prelude::*;
use trainyard_ctc::{Float, WordStream};
use trainyard_speech::{Columns, NGrams, Transcription};

use super::decoder::{Decoder, batch_of_one, search};
use super::jobs::{Hypothesis, timed};
use super::labels::advise;
use super::search::{Fitted, Request};
use crate::arrays::Numbers;
use crate::error::Result;

#[derive(Debug)]
#[pyclass(module = "trainyard._core.ctc")]
pub struct Stream {
    decoder: Py<Decoder>,
    request: Request,
    /// Only the first frames show the columns.
    started: Option<(Arc<Fitted>, WordStream<NGrams>)>,
}

#[pymethods]
impl Stream {
    #[new]
    fn new(decoder: Py<Decoder>, request: Request) -> Result<Self> {
        search(&request, &decoder.get().any_fit()?)?;
        Ok(Self { decoder, request, started: None })
    }

    fn push(&mut self, scores: &Bound<PyAny>) -> Result<()> {
        let values = Numbers::new(scores, "scores")?;
        match values.is_double() {
            true => self.push_as::<f64>(scores.py(), &values),
            false => self.push_as::<f32>(scores.py(), &values),
        }
    }

    fn hypotheses(&self) -> Result<Vec<Hypothesis>> {
        let Some((fitted, stream)) = &self.started else {
            return Ok(vec![(String::new(), 0.0, Vec::new(), Some(Vec::new()))]);
        };
        let spell = |one| Ok(timed(Transcription::new(one, fitted.decoder.vocabulary())?));
        stream.hypotheses().into_iter().map(spell).collect()
    }
}

impl Stream {
    fn push_as<F: Float + Element>(&mut self, py: Python, values: &Numbers) -> Result<()> {
        match batch_of_one(values) {
            Some(axis) => {
                let batch = values.hold::<F, Ix3>()?;
                self.feed(py, batch.view().index_axis_move(axis, 0))
            }
            None => self.feed(py, values.hold::<F, Ix2>()?.view()),
        }
    }

    fn feed<F: Float>(&mut self, py: Python, chunk: ArrayView2<F>) -> Result<()> {
        let feed = |(fitted, stream): &mut (Arc<Fitted>, WordStream<NGrams>)| {
            py.detach(|| fitted.decoder.feed(stream, chunk)).map_err(|error| advise(error, ""))
        };
        match &mut self.started {
            Some(started) => feed(started),
            None if chunk.nrows() == 0 => Ok(()),
            None => {
                let fitted = self.decoder.get().fit(Columns::of(chunk))?;
                let words = self.request.words(&fitted)?;
                let stream = self.request.options.stream(words, fitted.decoder.vocabulary())?;
                let mut started = (fitted, stream);
                feed(&mut started)?;
                self.started = Some(started);
                Ok(())
            }
        }
    }
}
