//! A file of a model's scores, worked through on all threads.

use std::collections::HashSet;
use std::fmt;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};

use ndarray::Array2;
use rayon::prelude::*;
use trainyard_ctc::{Float, Search};
use trainyard_io::sequences::{BatchOrder, Entries, Matrix, Source};
use trainyard_io::vocabulary::Listing;

use crate::lengths::Lengths;
use crate::{
    Columns, Decoder, DecoderOptions, Error, Result, Transcription, Transcriptions, Utterance,
};

/// How to read a [`ModelOutput`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModelOutputOptions {
    /// The blank, the marking of words and the kind of the scores.
    pub decoder: DecoderOptions,
    /// Which language to take, if the vocabulary has several.
    pub language: Option<String>,
    /// A file with the true length of each utterance: an ark, scp, npz or npy.
    pub lengths: Option<PathBuf>,
    /// The order of a batch's first two axes. By default it must be plain from their lengths.
    pub batch_order: Option<BatchOrder>,
}

/// An open file of scores, with the vocabulary that fits them.
pub struct ModelOutput {
    pub(crate) path: PathBuf,
    pub(crate) decoder: Decoder,
    /// The ids of the first two utterances, or of the only one.
    pub(crate) first_ids: Vec<String>,
    entries: Entries<Matrix>,
    lengths: Option<Lengths>,
    unreadable: Receiver<trainyard_io::Error>,
}

/// What a job made of a file of scores.
#[derive(Debug)]
#[non_exhaustive]
pub struct Results<T> {
    /// Each utterance's id and result, in the file's order.
    pub utterances: Vec<(String, T)>,
    /// Why entries or utterances were left out, where that was allowed.
    pub skipped: Vec<Error>,
    /// Whether any frames were left out because they look like padding.
    pub was_padded: bool,
}

/// What is done with one utterance, whose scores may be of either precision.
pub(crate) trait Job: Sync {
    type Output: Send;

    fn run<F: Float>(&self, index: usize, id: &str, scores: &Utterance<F>) -> Result<Self::Output>;
}

struct Text<S>(S);

impl<S: Search + Sync> Job for Text<S> {
    type Output = String;

    fn run<F: Float>(&self, _: usize, _: &str, scores: &Utterance<F>) -> Result<String> {
        scores.transcribe(&self.0)
    }
}

struct List<S>(S);

impl<S: Search + Sync> Job for List<S> {
    type Output = Vec<Transcription>;

    fn run<F: Float>(&self, _: usize, _: &str, scores: &Utterance<F>) -> Result<Self::Output> {
        scores.transcriptions(&self.0)
    }
}

impl ModelOutput {
    /// Opens an npz, npy, ark or scp file of `scores`, which may be a Kaldi-style specifier.
    pub fn open(
        scores: impl AsRef<Path>,
        vocabulary: impl AsRef<Path>,
        options: &ModelOutputOptions,
    ) -> Result<Self> {
        let listing = Listing::read(&vocabulary, options.language.as_deref())?;
        let (skipped, unreadable) = mpsc::channel();
        let source = Source::from_specifier(scores.as_ref(), &skipped)?;
        let path = source.path().to_owned();
        let mut entries = source.matrices_as_stored(options.batch_order)?;

        // Only an utterance with frames shows the columns.
        let has_frames = |(_, matrix): &&(String, Matrix)| matrix.dim().0 > 0;
        let mut first = Vec::new();
        let mut has_sample = false;
        while (first.len() < 2 || !has_sample)
            && let Some(entry) = entries.next().transpose()?
        {
            has_sample |= has_frames(&&entry);
            first.push(entry);
        }
        let columns = match first.iter().find(has_frames).or(first.first()) {
            Some((_, Matrix::Single(values))) => Columns::of(values.view()),
            Some((_, Matrix::Double(values))) => Columns::of(values.view()),
            None => Columns::plain(0),
        };
        let decoder = Decoder::fit(listing, columns, options.decoder);
        let decoder = decoder.map_err(|error| error.in_file(vocabulary.as_ref()))?;

        let read_lengths = |path| Lengths::read(Source::from_specifier(path, &skipped)?);
        let lengths = options.lengths.as_deref().map(read_lengths).transpose()?;
        let first_ids = first.iter().take(2).map(|(id, _)| id.clone()).collect();
        let entries = Box::new(first.into_iter().map(Ok).chain(entries));
        Ok(Self { path, decoder, first_ids, entries, lengths, unreadable })
    }

    /// The vocabulary as it was fitted to the scores.
    pub fn decoder(&self) -> &Decoder {
        &self.decoder
    }

    /// The text of each utterance: by any search. `None` takes each frame's best class.
    ///
    /// `progress` is called after each utterance, on any thread, and may stop the job.
    pub fn decode(
        self,
        search: impl Search + Sync,
        progress: impl Fn() -> ControlFlow<()> + Sync,
    ) -> Result<Results<String>> {
        self.map(&Text(search), progress)
    }

    /// As [`Self::decode`], with each utterance's n-best list and the frames of its words.
    pub fn transcriptions(
        self,
        search: impl Search + Sync,
        progress: impl Fn() -> ControlFlow<()> + Sync,
    ) -> Result<Transcriptions> {
        self.map(&List(search), progress)
    }

    /// Runs `job` on each utterance, holding about one for each thread. An error is that of the
    /// first utterance at fault.
    pub(crate) fn map<J: Job>(
        self,
        job: &J,
        progress: impl Fn() -> ControlFlow<()> + Sync,
    ) -> Result<Results<J::Output>> {
        let Self { path, decoder, entries, lengths, unreadable, .. } = self;
        let worker = Worker { decoder, lengths, job, was_padded: AtomicBool::new(false) };
        let run = |index, entry: trainyard_io::Result<(String, Matrix)>| {
            let (id, matrix) = entry?;
            let output = match &matrix {
                Matrix::Single(values) => worker.run(index, &id, values),
                Matrix::Double(values) => worker.run(index, &id, values),
            };
            let output = output.map_err(|error| error.in_entry(&path, &id))?;
            if progress().is_break() { Err(Error::Stopped) } else { Ok((id, output)) }
        };
        let failed = AtomicBool::new(false);
        let mut results: Vec<_> = (entries.take_while(|_| !failed.load(Ordering::Relaxed)))
            .enumerate()
            .par_bridge()
            .map(|(index, entry)| {
                (index, run(index, entry).inspect_err(|_| failed.store(true, Ordering::Relaxed)))
            })
            .collect();
        results.sort_unstable_by_key(|&(index, _)| index);
        let utterances: Vec<_> =
            results.into_iter().map(|(_, result)| result).collect::<Result<_>>()?;

        let mut skipped = unreadable.try_iter().map(Error::from);
        if utterances.is_empty() {
            return Err(skipped.next().unwrap_or_else(|| Error::NoScores.in_file(&path)));
        }
        let mut ids = HashSet::new();
        if let Some((id, _)) = utterances.iter().find(|(id, _)| !ids.insert(id)) {
            return Err(Error::DuplicateId.in_entry(&path, id));
        }
        if let Some(lengths) = &worker.lengths {
            lengths.check_count(utterances.len())?;
        }
        let was_padded = worker.was_padded.into_inner();
        Ok(Results { utterances, skipped: skipped.collect(), was_padded })
    }
}

struct Worker<'a, J> {
    decoder: Decoder,
    lengths: Option<Lengths>,
    job: &'a J,
    was_padded: AtomicBool,
}

impl<J: Job> Worker<'_, J> {
    fn run<F: Float>(&self, index: usize, id: &str, values: &Array2<F>) -> Result<J::Output> {
        if id.is_empty() || id.contains(char::is_whitespace) {
            return Err(Error::InvalidId);
        }
        let length = self.lengths.as_ref().map(|lengths| lengths.find(index, id)).transpose()?;
        let utterance = self.decoder.utterance(values.view(), length)?;
        if utterance.was_padded() {
            self.was_padded.store(true, Ordering::Relaxed);
        }
        self.job.run(index, id, &utterance)
    }
}

impl fmt::Debug for ModelOutput {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ModelOutput").field("path", &self.path).finish_non_exhaustive()
    }
}
