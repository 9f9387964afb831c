//! What `decode` and `align` share: a model's scores, and its vocabulary.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, anyhow, bail, ensure};
use ndarray::{Array2, Axis};
use rayon::prelude::*;
use trainyard_ctc::{Error, Float, Scores, Vocabulary, VocabularyOptions, WordBoundary};
use trainyard_io::sequences::{self, BatchOrder, Matrix};

use crate::output::{check_standard_input, note};
use crate::progress;

#[derive(Debug, clap::Args)]
pub struct ModelOutput {
    /// Logits or log-probabilities, frames by classes, as npz, npy, ark or scp
    pub scores: PathBuf,
    /// The tokens: a JSON map to ids, one token a line, or `token id` lines
    #[arg(long, value_name = "FILE")]
    vocab: PathBuf,
    /// The blank's id [default: the token named like <blank>, or else <pad>]
    #[arg(long, value_name = "N")]
    blank: Option<usize>,
    /// How words are marked: the separator's id, or `pieces`, `wordpieces`, `tokens` or `none`
    /// [default: as the vocabulary shows]
    #[arg(long, value_name = "HOW", value_parser = word_boundary)]
    words: Option<WordBoundary>,
    /// The scores are plain probabilities
    #[arg(long)]
    probabilities: bool,
    /// The scores are logits, even if they all lie between 0 and 1
    #[arg(long, conflicts_with = "probabilities")]
    logits: bool,
    /// `id frames` lines with the true lengths of padded scores
    #[arg(long, value_name = "FILE")]
    lengths: Option<PathBuf>,
    /// The axis that counts a batch's utterances: 0, or 1 if frames come first
    /// [default: an axis of length 1, or else 0 if it is the shorter]
    #[arg(long, value_name = "N", value_parser = batch_order)]
    batch_axis: Option<BatchOrder>,
}

fn batch_order(axis: &str) -> Result<BatchOrder> {
    match axis {
        "0" => Ok(BatchOrder::BatchMajor),
        "1" => Ok(BatchOrder::TimeMajor),
        _ => bail!("expected 0 or 1"),
    }
}

fn word_boundary(text: &str) -> Result<WordBoundary> {
    Ok(match text {
        "pieces" => WordBoundary::Pieces,
        "wordpieces" => WordBoundary::WordPieces,
        "tokens" => WordBoundary::EveryToken,
        "none" => WordBoundary::Unmarked,
        id => WordBoundary::Separator(
            id.parse().context("expected an id, pieces, wordpieces, tokens or none")?,
        ),
    })
}

/// What a command does with one utterance, whose scores may be of either precision.
pub trait Job: Sync {
    type Output: Send;

    fn run<F: Float>(&self, index: usize, id: &str, scores: Scores<'_, F>) -> Result<Self::Output>;
}

type Utterances = Box<dyn Iterator<Item = Result<(String, Matrix)>> + Send>;

impl ModelOutput {
    /// Reads the vocabulary and opens the scores. `other` is any further file of the command.
    pub fn open(&self, other: Option<&Path>) -> Result<(Vocabulary, Utterances)> {
        let scores = sequences::strip_specifier(&self.scores);
        let files = [Some(&*scores), Some(&*self.vocab), self.lengths.as_deref(), other];
        check_standard_input(files.into_iter().flatten())?;
        let tokens = trainyard_io::vocabulary::read(&self.vocab)?;
        let entries = sequences::matrices_as_stored(scores, self.batch_axis);
        let entries = entries.map_err(with_axis_advice)?;
        let mut entries = entries.map(|entry| entry.map_err(with_axis_advice));
        // An empty matrix may have no columns, so the width is that of the first with any.
        let (mut first, mut classes) = (Vec::new(), 0);
        while classes == 0
            && let Some(entry) = entries.next().transpose()?
        {
            classes = entry.1.dim().1;
            first.push(Ok(entry));
        }
        let vocabulary = self.vocabulary(tokens, classes);
        let vocabulary = vocabulary.with_context(|| self.vocab.display().to_string())?;
        Ok((vocabulary, Box::new(first.into_iter().chain(entries))))
    }

    /// Fits the listed tokens to the `classes` of the scores.
    fn vocabulary(&self, mut tokens: Vec<String>, classes: usize) -> Result<Vocabulary> {
        // Kaldi and icefall end the list with `#0`, `#1` and so on, which only their graphs use.
        let is_for_graphs = |token: &String| {
            token.strip_prefix('#').is_some_and(|number| number.parse::<u32>().is_ok())
        };
        if classes > 0 && tokens.get(classes..).is_some_and(|rest| rest.iter().all(is_for_graphs)) {
            tokens.truncate(classes);
        }
        let listed = tokens.len();
        if classes == listed + 1 {
            ensure!(
                self.blank == Some(listed),
                "it has {listed} tokens, but the scores have {classes} classes; if what it lacks \
                 is a blank that comes last, pass --blank {listed}"
            );
            tokens.push("<blank>".to_owned());
        }
        let options = VocabularyOptions { blank: self.blank, boundary: self.words };
        Vocabulary::with_options(tokens, options).map_err(with_advice)
    }

    /// Runs `job` on each utterance, holding about one for each thread. Results are in the
    /// file's order, and an error is that of the first utterance at fault.
    pub fn map<J: Job>(
        &self,
        entries: impl Iterator<Item = Result<(String, Matrix)>> + Send,
        job: &J,
    ) -> Result<Vec<(String, J::Output)>> {
        let lengths = self.lengths.as_deref().map(read_lengths).transpose()?;
        let (failed, padded) = (AtomicBool::new(false), AtomicBool::new(false));
        let progress = progress::counter("utterances");
        let run = |index, entry: Result<_>| {
            let (id, matrix): (String, _) = entry?;
            let is_word = !id.is_empty() && !id.contains(char::is_whitespace);
            ensure!(is_word, "{}: an id must be one word", self.place(&id));
            let utterance = Utterance {
                options: self,
                lengths: lengths.as_ref(),
                padded: &padded,
                index,
                id: &id,
            };
            let output = match matrix {
                Matrix::Single(values) => utterance.run(&values, job),
                Matrix::Double(values) => utterance.run(&values, job),
            };
            let output = output.with_context(|| self.place(&id))?;
            progress.inc(1);
            anyhow::Ok((id, output))
        };
        let mut results: Vec<_> = (entries.take_while(|_| !failed.load(Ordering::Relaxed)))
            .enumerate()
            .par_bridge()
            .map(|(index, entry)| {
                (index, run(index, entry).inspect_err(|_| failed.store(true, Ordering::Relaxed)))
            })
            .collect();
        drop(progress);
        results.sort_unstable_by_key(|&(index, _)| index);
        let results: Vec<_> =
            results.into_iter().map(|(_, result)| result).collect::<Result<_>>()?;

        ensure!(!results.is_empty(), "{}: there are no scores in it", self.scores.display());
        let mut ids = HashSet::new();
        if let Some((id, _)) = results.iter().find(|(id, _)| !ids.insert(id)) {
            bail!("{}: an earlier entry has the same id", self.place(id));
        }
        if padded.into_inner() {
            note("closing frames with the same score for every class were left out as padding");
        }
        Ok(results)
    }

    pub fn place(&self, id: &str) -> String {
        format!("{}, entry {id:?}", self.scores.display())
    }
}

struct Utterance<'a> {
    options: &'a ModelOutput,
    lengths: Option<&'a HashMap<String, usize>>,
    /// Set if frames are left out that `lengths` did not rule out.
    padded: &'a AtomicBool,
    index: usize,
    id: &'a str,
}

impl Utterance<'_> {
    fn run<F: Float, J: Job>(&self, values: &Array2<F>, job: &J) -> Result<J::Output> {
        let frames = match self.lengths {
            Some(lengths) => *lengths.get(self.id).context("--lengths has no line for it")?,
            None => Scores::logits(values).without_padding().frames(),
        };
        let stored = values.nrows();
        ensure!(frames <= stored, "--lengths gives it {frames} frames, but it has only {stored}");
        if self.lengths.is_none() && frames < stored {
            self.padded.store(true, Ordering::Relaxed);
        }
        let values = values.slice_axis(Axis(0), (..frames).into());
        let scores = match self.options {
            ModelOutput { probabilities: true, .. } => Scores::probabilities(values),
            ModelOutput { logits: true, .. } => Scores::logits(values),
            _ => Scores::logits_or_log_probabilities(values).map_err(with_advice)?,
        };
        job.run(self.index, self.id, scores)
    }
}

fn read_lengths(path: &Path) -> Result<HashMap<String, usize>> {
    let mut lengths = HashMap::new();
    for entry in sequences::int_vectors(sequences::strip_specifier(path))? {
        let (id, numbers) = entry?;
        let place = || format!("{}, entry {id:?}", path.display());
        let [frames @ 0..=i32::MAX] = numbers[..] else {
            bail!("{}: expected one frame count", place())
        };
        ensure!(!lengths.contains_key(&id), "{}: an earlier entry has the same id", place());
        lengths.insert(id, frames as usize);
    }
    Ok(lengths)
}

fn with_axis_advice(error: trainyard_io::Error) -> anyhow::Error {
    match error {
        trainyard_io::Error::AmbiguousBatch { .. } => {
            anyhow!("{error}; pass --batch-axis 0 for the former, or --batch-axis 1 for the latter")
        }
        _ => error.into(),
    }
}

/// Adds the option that answers an error.
fn with_advice(error: Error) -> anyhow::Error {
    let advice = match error {
        Error::UnclearBlank { .. } => "give its id with --blank",
        Error::UnclearSeparator { .. } => "give its id with --words",
        Error::LooksLikeProbabilities => "pass --probabilities if they are, or else --logits",
        _ => return error.into(),
    };
    anyhow!("{error}; {advice}")
}
