//! What `decode` and `align` share: the flags for a model's scores, and advice on their errors.

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use trainyard_ctc::{Error as CtcError, ScoreKind, VocabularyOptions, WordBoundary};
use trainyard_io::Error as IoError;
use trainyard_io::sequences::{BatchOrder, strip_specifier};
use trainyard_io::transcript::{self, Field, Format};
use trainyard_speech::{DecoderOptions, Error, ModelOutput, ModelOutputOptions, Results};

use crate::output::{check_standard_input, note};
use crate::progress;

#[derive(Debug, clap::Args)]
pub struct ModelFlags {
    /// Logits or log-probabilities, frames by classes, as npz, npy, ark or scp
    scores: PathBuf,
    /// The tokens: JSON, one token a line, `token id` lines, or a fairseq dictionary
    #[arg(long, value_name = "FILE")]
    vocab: PathBuf,
    /// The language to take from a vocabulary of several, such as MMS's
    #[arg(long, value_name = "NAME")]
    language: Option<String>,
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
    /// The true lengths of padded scores: `id frames` lines, an ark, an npz or an npy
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

impl ModelFlags {
    /// The files that these flags name.
    pub fn files(&self) -> Vec<PathBuf> {
        let files = [&self.scores, &self.vocab].into_iter().chain(&self.lengths);
        files.map(|path| strip_specifier(path)).collect()
    }

    /// Opens the scores with their vocabulary. `others` are the command's further files.
    pub fn open<'a>(self, others: impl IntoIterator<Item = &'a PathBuf>) -> Result<ModelOutput> {
        let others = others.into_iter().map(|path| strip_specifier(path));
        check_standard_input(others.chain(self.files()))?;
        let kind = (self.probabilities.then_some(ScoreKind::Probabilities))
            .or(self.logits.then_some(ScoreKind::Logits));
        let vocabulary = VocabularyOptions { blank: self.blank, boundary: self.words };
        let options = ModelOutputOptions {
            decoder: DecoderOptions { vocabulary, kind },
            language: self.language,
            lengths: self.lengths,
            batch_order: self.batch_axis,
        };
        ModelOutput::open(self.scores, self.vocab, &options).map_err(advise)
    }
}

/// The step of wav2vec 2.0 and its kin.
const USUAL_FRAME_SECONDS: f64 = 0.02;

#[derive(Debug, clap::Args)]
pub struct FrameStep {
    /// The time from one frame of scores to the next [default: 0.02]
    #[arg(long, value_name = "S", value_parser = seconds)]
    frame_seconds: Option<f64>,
}

fn seconds(text: &str) -> Result<f64> {
    let seconds = text.parse()?;
    ensure!(seconds > 0.0 && seconds <= 1.0, "expected seconds, above 0 and at most 1");
    Ok(seconds)
}

impl FrameStep {
    /// The step, with a note if it was not given.
    pub fn seconds(self) -> f64 {
        let step = self.frame_seconds.unwrap_or(USUAL_FRAME_SECONDS);
        if self.frame_seconds.is_none() {
            note(format_args!("frames are taken to be {step} s apart; --frame-seconds sets that"));
        }
        step
    }
}

#[derive(Debug, clap::Args)]
pub struct TextFlags {
    /// The format of what was said: kaldi, trn, jsonl or lines [default: as the file shows]
    #[arg(long, value_name = "F")]
    format: Option<Format>,
    /// The JSON field with the text [default: told from the names]
    #[arg(long, value_name = "NAME")]
    ref_field: Option<String>,
    /// The JSON field with the id [default: told from the names]
    #[arg(long, value_name = "NAME")]
    id_field: Option<String>,
}

impl TextFlags {
    pub fn options(self) -> transcript::Options {
        let Self { format, ref_field, id_field } = self;
        transcript::Options { format, reference_field: ref_field, id_field, ..Default::default() }
    }
}

/// Runs `job` with a count of its utterances, and tells the user what it left out.
pub fn watch<T>(
    job: impl FnOnce(&(dyn Fn() -> ControlFlow<()> + Sync)) -> Result<Results<T>, Error>,
) -> Result<Results<T>> {
    let counter = progress::counter("utterances");
    let results = job(&|| {
        counter.inc(1);
        ControlFlow::Continue(())
    });
    drop(counter);
    let results = results.map_err(advise)?;
    if results.was_padded {
        note("frames at either end with the same score for every class were left out as padding");
    }
    results.skipped.iter().for_each(|fault| note(format_args!("skipped {fault}")));
    Ok(results)
}

/// Adds the flag that answers an error.
fn advise(error: Error) -> anyhow::Error {
    let advice = match error.root() {
        Error::Ctc(CtcError::UnclearBlank { .. }) => "give its id with --blank",
        Error::Ctc(CtcError::UnclearSeparator { .. }) => "give its id with --words",
        Error::Ctc(CtcError::LooksLikeProbabilities) => {
            "pass --probabilities if they are, or else --logits"
        }
        Error::Io(IoError::AmbiguousBatch { .. }) => {
            "pass --batch-axis 0 for the former, or --batch-axis 1 for the latter"
        }
        Error::Io(IoError::UnclearLanguage { .. }) => "name it with --language",
        Error::Io(IoError::AmbiguousFormat { .. }) | Error::IdOrWord { .. } => {
            "name it with --format"
        }
        Error::Io(IoError::UnclearField { field: Field::Id, .. }) => "name it with --id-field",
        Error::Io(IoError::UnclearField { .. }) => "name it with --ref-field",
        Error::TooFewTokens { tokens, classes, blanks } => &match blanks.first() {
            Some((id, name)) => {
                format!(
                    "if {name:?} is the blank and the last classes are unused, pass --blank {id}"
                )
            }
            None if *classes == tokens + 1 => {
                format!("if what it lacks is a blank that comes last, pass --blank {tokens}")
            }
            None => return error.into(),
        },
        Error::UnlistedClass { .. } => "list it, or give --blank its id if it is the blank",
        _ if error.is_skippable() => "--skip-bad leaves such utterances out",
        _ => return error.into(),
    };
    anyhow!("{error}; {advice}")
}
