//! Runs a job on one utterance or on a batch.

use std::sync::{Arc, Mutex, PoisonError};

use ndarray::{ArrayView2, Axis, Ix2, Ix3};
use numpy::Element;
use pyo3::prelude::*;
use rayon::prelude::*;
use trainyard_ctc::{Float, Interrupt, PARALLEL_WORK, Pruning, VocabularyOptions, Weights};
use trainyard_io::vocabulary::Listing;
use trainyard_speech::{self as speech, Columns, DecoderOptions, Decoding, NGrams, Tuner};

use super::align::{Align, Alignment};
use super::jobs::{Hypothesis, Job, NBest, Search, Tune};
use super::labels::{self, advise};
use super::search::{Fitted, Request};
use crate::arrays::{Held, Numbers, counts, run_sized, whole};
use crate::error::{Error, Result};
use crate::lm::PyModel;

/// A search of fewer states is over long before anyone could press Ctrl-C.
const FEW_STATES: usize = 1 << 20;

/// The scores of one utterance, a list of such or a padded array, and how to read them.
#[derive(FromPyObject)]
struct Input<'py> {
    #[pyo3(item(0))]
    scores: Bound<'py, PyAny>,
    #[pyo3(item(1))]
    form: String,
    #[pyo3(item(2))]
    lengths: Option<Bound<'py, PyAny>>,
    #[pyo3(item(3))]
    n_jobs: Option<isize>,
}

#[derive(Debug)]
#[pyclass(frozen, module = "trainyard._core.ctc")]
pub struct Decoder {
    listing: Listing,
    options: DecoderOptions,
    model: Option<NGrams>,
    /// The last fit. It is locked only under the GIL.
    fitted: Mutex<Option<Arc<Fitted>>>,
}

#[pymethods]
impl Decoder {
    #[new]
    fn new(
        labels: &Bound<PyAny>,
        added: Option<Vec<String>>,
        language: Option<&str>,
        blank: Option<&Bound<PyAny>>,
        words: Option<&Bound<PyAny>>,
        kind: Option<&str>,
        model: Option<PyRef<PyModel>>,
    ) -> Result<Self> {
        let mut listing = labels::listing(labels, language)?;
        if let Some(added) = added {
            listing = listing.with_added_tokens(added);
        }
        let vocabulary = VocabularyOptions {
            blank: blank.map(|blank| whole(blank, "blank")).transpose()?,
            boundary: words.map(labels::boundary).transpose()?,
        };
        let options = DecoderOptions { vocabulary, kind: kind.map(labels::kind).transpose()? };
        let model = model.map(|model| NGrams::new(model.model.clone()));
        let this = Self { listing, options, model, fitted: Mutex::default() };
        this.any_fit()?;
        Ok(this)
    }

    /// The tokens, the added tokens, and the blank if it was given: what a pickle needs.
    fn listing(&self) -> (Vec<String>, Vec<String>, Option<usize>) {
        let blank = self.options.vocabulary.blank.or(self.listing.blank);
        (self.listing.tokens.clone(), self.listing.added_tokens().unwrap_or_default(), blank)
    }

    /// Fails now, rather than at the first scores, if the model, a hotword or a setting is bad.
    fn check(&self, request: Request) -> Result<()> {
        search(&request, &self.any_fit()?).map(drop)
    }

    fn decode(&self, input: Input, request: Request) -> Result<Vec<String>> {
        self.run(&input, |_, fitted| search(&request, fitted))
    }

    fn n_best(&self, input: Input, request: Request, times: bool) -> Result<Vec<Vec<Hypothesis>>> {
        self.run(&input, |_, fitted| {
            Ok(NBest { search: search(&request, fitted)?, is_timed: times })
        })
    }

    /// The three weights, their errors, the errors before, and the words.
    fn tune(
        &self,
        input: Input,
        request: Request,
        texts: Vec<String>,
    ) -> Result<(f64, f64, f64, u64, u64, u64)> {
        let mut kept = None;
        let trials = self.run(&input, |count, fitted| {
            expect_count(count, texts.len(), "texts")?;
            let (Decoding::Words(words), Some(_)) = (search(&request, fitted)?.0, &self.model)
            else {
                return Err(Error::value("tuning needs a language model; give the decoder lm="));
            };
            let tuner = Arc::new(Tuner::new(&words, request.options.weights)?);
            Ok(Tune(kept.insert(tuner).clone(), texts))
        })?;
        let best = kept.expect("the job was made").best(&trials)?;
        let Weights { alpha, beta, unknown_offset, .. } = best.weights;
        Ok((alpha, beta, unknown_offset, best.errors, best.errors_before, best.words))
    }

    fn align(&self, input: Input, texts: Vec<String>, exact: bool) -> Result<Vec<Alignment>> {
        self.run(&input, |count, _| {
            expect_count(count, texts.len(), "texts")?;
            Ok(Align::new(texts, exact))
        })
    }
}

pub fn search(request: &Request, fitted: &Arc<Fitted>) -> Result<Search> {
    let decoding = Decoding::new(request.words(fitted)?, &request.options)?;
    let width = match decoding {
        Decoding::Plain(None) => 0,
        _ => request.options.width.unwrap_or(Pruning::default().width),
    };
    Ok(Search(decoding, width))
}

/// The axis to drop, if a model gave a single utterance as a batch of one.
pub fn batch_of_one(array: &Numbers) -> Option<Axis> {
    match array.shape() {
        [1, _, _] => Some(Axis(0)),
        [_, 1, _] => Some(Axis(1)),
        _ => None,
    }
}

fn expect_count(utterances: usize, found: usize, what: &str) -> Result<()> {
    if utterances == found {
        return Ok(());
    }
    Err(Error::value(format!("the batch has {utterances} utterances but {found} {what}")))
}

impl Decoder {
    /// The last fit, or else any. It fails if no scores at all could fit the labels.
    pub fn any_fit(&self) -> Result<Arc<Fitted>> {
        if let Some(last) = &*self.fitted.lock().unwrap_or_else(PoisonError::into_inner) {
            return Ok(last.clone());
        }
        self.fit(Columns::plain(0)).or_else(|error| {
            let listed = self.listing.tokens.len();
            let with_added = listed + self.listing.added_tokens().map_or(0, |added| added.len());
            let fit = |count| self.fit(Columns::plain(count)).ok();
            [listed + 1, with_added, with_added + 1].into_iter().find_map(fit).ok_or(error)
        })
    }

    pub fn fit(&self, columns: Columns) -> Result<Arc<Fitted>> {
        let mut last = self.fitted.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(last) = last.as_ref().filter(|last| last.columns == columns) {
            return Ok(last.clone());
        }
        let decoder = speech::Decoder::fit(self.listing.clone(), columns, self.options);
        let decoder = decoder.map_err(|error| advise(error, ""))?;
        let tokens = decoder.vocabulary().tokens();
        let alike = last.as_ref().filter(|last| last.decoder.vocabulary().tokens() == tokens);
        let search = alike.map(|last| last.search.clone()).unwrap_or_default();
        let fitted = Fitted { columns, decoder, search, model: self.model.clone() };
        Ok(last.insert(Arc::new(fitted)).clone())
    }

    /// `job` is given the number of utterances, and the vocabulary that fits them.
    fn run<J: Job>(
        &self,
        input: &Input,
        job: impl FnOnce(usize, &Arc<Fitted>) -> Result<J>,
    ) -> Result<Vec<J::Output>> {
        let arrays: Vec<_> = match &*input.form {
            "list" => {
                let items = input.scores.try_iter()?;
                items.map(|item| Numbers::new(&item?, "scores")).collect::<Result<_>>()?
            }
            _ => vec![Numbers::new(&input.scores, "scores")?],
        };
        match arrays.iter().any(Numbers::is_double) {
            true => self.run_as::<f64, J>(input, &arrays, job),
            false => self.run_as::<f32, J>(input, &arrays, job),
        }
    }

    fn run_as<F: Float + Element, J: Job>(
        &self,
        input: &Input,
        arrays: &[Numbers],
        job: impl FnOnce(usize, &Arc<Fitted>) -> Result<J>,
    ) -> Result<Vec<J::Output>> {
        let (padded, separate): (Held<F, Ix3>, Vec<Held<F, Ix2>>);
        let views: Vec<_> = match (&*input.form, arrays) {
            ("batch_first" | "time_first", [array]) => {
                padded = array.hold()?;
                let axis = Axis(usize::from(input.form == "time_first"));
                let count = padded.view().len_of(axis);
                (0..count).map(|index| padded.view().index_axis_move(axis, index)).collect()
            }
            ("one", [array]) if let Some(axis) = batch_of_one(array) => {
                padded = array.hold()?;
                vec![padded.view().index_axis_move(axis, 0)]
            }
            _ => {
                separate = arrays.iter().map(Numbers::hold).collect::<Result<_>>()?;
                separate.iter().map(Held::view).collect()
            }
        };
        let views = cut(views, input.lengths.as_ref())?;
        // Only an utterance with frames shows the columns.
        let fitted = match views.iter().find(|view| view.nrows() > 0).or(views.first()) {
            Some(sample) => self.fit(Columns::of(sample.view()))?,
            None => self.any_fit()?,
        };
        Self::run_views(&fitted.decoder, input, &views, &job(views.len(), &fitted)?)
    }

    fn run_views<F: Float, J: Job>(
        decoder: &speech::Decoder,
        input: &Input,
        views: &[ArrayView2<F>],
        job: &J,
    ) -> Result<Vec<J::Output>> {
        let (mut values, mut states) = (0usize, 0usize);
        for view in views {
            values = values.saturating_add(view.len());
            states = states.saturating_add(view.nrows().saturating_mul(job.states(view.nrows())));
        }
        let most_states = if views.len() == 1 { FEW_STATES } else { FEW_STATES / 64 };
        let is_small = values < PARALLEL_WORK && states < most_states;
        let is_batch = input.form != "one";
        run_sized(input.scores.py(), is_small, input.n_jobs, |stop| {
            let is_stopped = || stop.is_set();
            let run = |(index, view): (usize, &ArrayView2<F>)| {
                stop.check()?;
                let utterance = decoder.utterance(view.view(), None);
                let output =
                    utterance.and_then(|one| job.run(index, &one.until(Interrupt(&is_stopped))));
                let place =
                    || if is_batch { format!("utterance {index}: ") } else { String::new() };
                output.map_err(|error| advise(error, &place()))
            };
            if is_small {
                return views.iter().enumerate().map(run).collect();
            }
            // The error is that of the first utterance at fault, whichever thread finds it.
            let outputs: Vec<_> = views.par_iter().enumerate().map(run).collect();
            outputs.into_iter().collect()
        })
    }
}

fn cut<'a, F>(
    views: Vec<ArrayView2<'a, F>>,
    lengths: Option<&Bound<PyAny>>,
) -> Result<Vec<ArrayView2<'a, F>>> {
    let Some(lengths) = lengths else { return Ok(views) };
    let lengths = counts(lengths, "lengths")?;
    expect_count(views.len(), lengths.len(), "lengths")?;
    let cut = |(index, (view, length)): (usize, (ArrayView2<'a, F>, usize))| {
        if length > view.nrows() {
            let error = speech::Error::LengthOutOfRange { length, frames: view.nrows() };
            return Err(advise(error, &format!("utterance {index}: ")));
        }
        Ok(view.split_at(Axis(0), length).0)
    };
    views.into_iter().zip(lengths).enumerate().map(cut).collect()
}
