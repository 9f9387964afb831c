//! Runs a job on one utterance or on a batch.

use std::sync::{Arc, Mutex, PoisonError};

use ndarray::{ArrayView2, Axis, Ix2, Ix3};
use numpy::Element;
use pyo3::prelude::*;
use rayon::prelude::*;
use trainyard_ctc::{BeamSearch, Float, Interrupt, PARALLEL_WORK, VocabularyOptions};
use trainyard_io::vocabulary::Listing;
use trainyard_speech::{self as speech, Columns, DecoderOptions};

use super::align::{Align, Alignment};
use super::jobs::{Hypothesis, Job, NBest, Search, Word, Words};
use super::labels::{self, advise};
use crate::arrays::{Held, Numbers, counts, run_sized, whole};
use crate::error::{Error, Result};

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
    /// The last fit. It is locked only under the GIL.
    fitted: Mutex<Option<(Columns, Arc<speech::Decoder>)>>,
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
        let this = Self { listing, options, fitted: Mutex::default() };
        this.check()?;
        Ok(this)
    }

    /// The tokens, the added tokens, and the blank if it was given: what a pickle needs.
    fn listing(&self) -> (Vec<String>, Vec<String>, Option<usize>) {
        let blank = self.options.vocabulary.blank.or(self.listing.blank);
        (self.listing.tokens.clone(), self.listing.added_tokens().unwrap_or_default(), blank)
    }

    fn decode(&self, input: Input, beam: Option<&Bound<PyAny>>) -> Result<Vec<String>> {
        self.run(&input, |_| search(beam))
    }

    fn words(&self, input: Input, beam: Option<&Bound<PyAny>>) -> Result<Vec<Vec<Word>>> {
        self.run(&input, |_| search(beam).map(Words))
    }

    fn n_best(
        &self,
        input: Input,
        n: &Bound<PyAny>,
        beam: &Bound<PyAny>,
    ) -> Result<Vec<Vec<Hypothesis>>> {
        let (n, width) = (whole(n, "n")?, whole(beam, "beam")?);
        self.run(&input, |_| Ok(NBest(BeamSearch::new(width)?.n_best(n)?, width)))
    }

    fn align(&self, input: Input, texts: Vec<String>, exact: bool) -> Result<Vec<Alignment>> {
        self.run(&input, |count| {
            expect_count(count, texts.len(), "texts")?;
            Ok(Align::new(texts, exact))
        })
    }
}

fn search(beam: Option<&Bound<PyAny>>) -> Result<Search> {
    let width = beam.map(|beam| whole(beam, "beam")).transpose()?;
    Ok(Search(width.map(BeamSearch::new).transpose()?, width.unwrap_or(0)))
}

fn expect_count(utterances: usize, found: usize, what: &str) -> Result<()> {
    if utterances == found {
        return Ok(());
    }
    Err(Error::value(format!("the batch has {utterances} utterances but {found} {what}")))
}

impl Decoder {
    /// Fails now, rather than at the first call, if no scores at all could fit the labels.
    fn check(&self) -> Result<()> {
        let Err(error) = self.fit(Columns::plain(0)) else { return Ok(()) };
        let listed = self.listing.tokens.len();
        let with_added = listed + self.listing.added_tokens().map_or(0, |added| added.len());
        let fits = |count| self.fit(Columns::plain(count)).is_ok();
        if [listed + 1, with_added, with_added + 1].into_iter().any(fits) {
            Ok(())
        } else {
            Err(error)
        }
    }

    fn fit(&self, columns: Columns) -> Result<Arc<speech::Decoder>> {
        let mut fitted = self.fitted.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, decoder)) = fitted.as_ref().filter(|(known, _)| *known == columns) {
            return Ok(decoder.clone());
        }
        let decoder = speech::Decoder::fit(self.listing.clone(), columns, self.options);
        let decoder = Arc::new(decoder.map_err(|error| advise(error, ""))?);
        *fitted = Some((columns, decoder.clone()));
        Ok(decoder)
    }

    /// `job` is given the number of utterances.
    fn run<J: Job>(
        &self,
        input: &Input,
        job: impl FnOnce(usize) -> Result<J>,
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
        job: impl FnOnce(usize) -> Result<J>,
    ) -> Result<Vec<J::Output>> {
        let (padded, separate): (Held<F, Ix3>, Vec<Held<F, Ix2>>);
        let views: Vec<_> = match (&*input.form, arrays) {
            ("batch_first" | "time_first", [array]) => {
                padded = array.hold()?;
                let axis = Axis(usize::from(input.form == "time_first"));
                let count = padded.view().len_of(axis);
                (0..count).map(|index| padded.view().index_axis_move(axis, index)).collect()
            }
            // A model gives a single utterance as a batch of one.
            ("one", [array]) if matches!(array.shape(), [1, _, _] | [_, 1, _]) => {
                padded = array.hold()?;
                vec![padded.view().index_axis_move(Axis(usize::from(array.shape()[0] != 1)), 0)]
            }
            _ => {
                separate = arrays.iter().map(Numbers::hold).collect::<Result<_>>()?;
                separate.iter().map(Held::view).collect()
            }
        };
        let job = job(views.len())?;
        self.run_views(input, &cut(views, input.lengths.as_ref())?, &job)
    }

    fn run_views<F: Float, J: Job>(
        &self,
        input: &Input,
        views: &[ArrayView2<F>],
        job: &J,
    ) -> Result<Vec<J::Output>> {
        // Only an utterance with frames shows the columns.
        let Some(sample) = views.iter().find(|view| view.nrows() > 0).or(views.first()) else {
            return Ok(Vec::new());
        };
        let decoder = self.fit(Columns::of(sample.view()))?;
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
