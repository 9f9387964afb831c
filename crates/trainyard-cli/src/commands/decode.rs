use std::path::PathBuf;

use anyhow::{Context, Result};
use trainyard_ctc::{BeamSearch, Vocabulary, Weights, WordSearch};
use trainyard_io::ctm;
use trainyard_io::sequences::strip_specifier;
use trainyard_io::transcript::write_kaldi_line;
use trainyard_speech::{Decoding, HotwordFile, ModelOutput, NGrams, SearchOptions, Tuner, Tuning};

use crate::model_output::{FrameStep, ModelFlags, TextFlags, watch};
use crate::output::{note, print};

const WITH_MODEL: &str = "With a language model or hotwords";

/// Turn a CTC model's scores into text, with a language model and hotwords if you have them
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  trainyard decode logits.npz --vocab vocab.json > hyp.txt
  trainyard decode logits.npz --vocab vocab.json --lm model.arpa --hotwords names.txt
  trainyard decode dev.npz --vocab vocab.json --lm model.arpa --tune dev.txt
  trainyard decode scores.ark --vocab tokens.txt --blank 0 --n-best 5 --to json")]
#[command(allow_negative_numbers = true)]
#[command(group = clap::ArgGroup::new("steering").args(["lm", "hotwords"]).multiple(true))]
#[command(mut_group("TextFlags", |group| group.requires("tune")))]
pub struct Args {
    #[command(flatten)]
    model: ModelFlags,
    /// Search with a beam of N prefixes [default: each frame's best class, or 100 with --lm,
    /// --hotwords or --n-best]
    #[arg(long, value_name = "N", value_parser = beam)]
    beam: Option<usize>,
    /// Give up to N hypotheses of each utterance, as ID-1, ID-2 and so on
    #[arg(long, value_name = "N")]
    n_best: Option<usize>,
    /// What to write: Kaldi text, or words with their times and confidences
    #[arg(long, value_name = "F", default_value = "text")]
    to: To,
    #[command(flatten)]
    step: FrameStep,
    #[command(flatten, next_help_heading = WITH_MODEL)]
    words: WordFlags,
    /// Print the weights with the fewest errors against these references, in place of any text
    #[arg(long, value_name = "REF", requires = "lm", conflicts_with_all = ["n_best", "to"])]
    tune: Option<PathBuf>,
    #[command(flatten)]
    references: TextFlags,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum To {
    Text,
    Ctm,
    Json,
}

#[derive(Debug, clap::Args)]
struct WordFlags {
    /// An n-gram model of words: ARPA, or a snapshot from `trainyard lm`
    #[arg(long, value_name = "FILE")]
    lm: Option<PathBuf>,
    /// The weight of the model
    #[arg(long, value_name = "X", requires = "lm", default_value_t = Weights::default().alpha)]
    alpha: f64,
    /// The bonus for each word
    #[arg(long, value_name = "X", requires = "lm", default_value_t = Weights::default().beta)]
    beta: f64,
    /// What is added to the log10 probability of a word that the model lacks
    #[arg(long, value_name = "X", requires = "lm")]
    #[arg(default_value_t = Weights::default().unknown_offset)]
    unknown_offset: f64,
    /// What is added to that of any other word for each of its letters
    #[arg(long, value_name = "X", requires = "lm")]
    #[arg(default_value_t = Weights::default().letter_bonus)]
    letter_bonus: f64,
    /// Words or phrases to favour, one a line, which a tab and a weight may follow
    #[arg(long, value_name = "FILE")]
    hotwords: Option<PathBuf>,
    /// The weight of hotwords that have none [default: 10, and less in a list of over 200]
    #[arg(long, value_name = "X", requires = "hotwords")]
    hotword_weight: Option<f64>,
    /// Drop hypotheses that are more than this below the best
    #[arg(long, value_name = "X", requires = "steering")]
    #[arg(default_value_t = SearchOptions::default().margin)]
    margin: f64,
    /// Try no token whose log-probability is below this
    #[arg(long, value_name = "X", requires = "steering")]
    #[arg(default_value_t = SearchOptions::default().token_floor)]
    token_floor: f64,
}

fn beam(text: &str) -> Result<usize> {
    let width = text.parse()?;
    BeamSearch::new(width)?;
    Ok(width)
}

impl WordFlags {
    fn options(&self, width: Option<usize>, n_best: Option<usize>) -> SearchOptions {
        let Self { alpha, beta, unknown_offset, letter_bonus, margin, token_floor, .. } = *self;
        let weights = Weights { alpha, beta, unknown_offset, letter_bonus };
        SearchOptions { width, n_best: n_best.unwrap_or(1), weights, margin, token_floor }
    }

    /// The search, if there is a model or a hotword.
    fn search(&self, vocabulary: &Vocabulary) -> Result<Option<WordSearch<NGrams>>> {
        let read = |path| HotwordFile::read(path, self.hotword_weight);
        let hotwords = self.hotwords.as_ref().map(read).transpose()?;
        let hotwords = hotwords.filter(|file| !file.hotwords().is_empty());
        let search = match &self.lm {
            Some(path) => {
                let (model, notes) = trainyard_speech::lm::load(path)?;
                notes.iter().for_each(|odd| note(format_args!("{}: {odd}", path.display())));
                WordSearch::new(vocabulary, Some(NGrams::new(model)))
                    .with_context(|| path.display().to_string())?
            }
            None if hotwords.is_some() => WordSearch::new(vocabulary, None)?,
            None => return Ok(None),
        };
        Ok(Some(match hotwords {
            Some(file) => file.apply(search)?,
            None => search,
        }))
    }
}

pub fn run(args: Args) -> Result<()> {
    let Args { model, beam, n_best, to, step, words, tune, references } = args;
    let others = [&words.lm, &words.hotwords, &tune];
    let scores = model.open(others.into_iter().flatten())?;
    let options = words.options(beam, n_best);
    let decoding = Decoding::new(words.search(scores.decoder().vocabulary())?, &options)?;
    if let (Some(path), Decoding::Words(search)) = (&tune, &decoding) {
        let (tuner, texts) = (Tuner::new(search, options.weights)?, references.options());
        let trials =
            watch(|progress| scores.trials(&tuner, strip_specifier(path), &texts, progress))?;
        return print_tuning(tuner.best(trials.utterances.iter().map(|(_, trial)| trial))?);
    }
    if to == To::Text && n_best.is_none() {
        return print_texts(scores, &decoding);
    }
    let lists = watch(|progress| scores.transcriptions(&decoding, progress))?;
    let numbered = n_best.is_some();
    print(|out| match to {
        To::Text => {
            let mut entries = lists.entries(numbered);
            Ok(entries.try_for_each(|(id, one)| write_kaldi_line(out, &id, &one.text))?)
        }
        To::Ctm => Ok(ctm::write(out, &lists.to_ctm(numbered, step.seconds())?)?),
        To::Json => Ok(out.put(lists.to_json(step.seconds())?.as_bytes())?),
    })
}

fn print_texts(scores: ModelOutput, decoding: &Decoding) -> Result<()> {
    let texts = watch(|progress| scores.decode(decoding, progress))?.utterances;
    print(|out| Ok(texts.iter().try_for_each(|(id, text)| write_kaldi_line(out, id, text))?))
}

fn print_tuning(Tuning { weights, errors, errors_before, words, .. }: Tuning) -> Result<()> {
    note(format_args!(
        "errors in {words} words: {errors} with these weights, and {errors_before} before"
    ));
    let Weights { alpha, beta, unknown_offset, .. } = weights;
    let flags = format!("--alpha {alpha} --beta {beta} --unknown-offset {unknown_offset}\n");
    print(|out| Ok(out.put(flags.as_bytes())?))
}
