mod texts;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use trainyard_ctc::{Error, Float, Scores, Vocabulary, WordSpan};
use trainyard_io::ctm;
use trainyard_io::transcript::Format;

use self::texts::Texts;
use crate::model_output::{Job, ModelOutput};
use crate::output::{note, print};

/// The step of wav2vec 2.0 and its kin.
const USUAL_FRAME_SECONDS: f64 = 0.02;

/// Find the time of each word of a known text, as CTM
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  trainyard align logits.npz ref.txt --vocab vocab.json --frame-seconds 0.02 > words.ctm")]
pub struct Args {
    #[command(flatten)]
    model: ModelOutput,
    /// What was said: Kaldi text, trn, JSON Lines or bare lines
    text: PathBuf,
    /// The time from one frame of scores to the next [default: 0.02]
    #[arg(long, value_name = "S", value_parser = seconds)]
    frame_seconds: Option<f64>,
    /// The format of TEXT: kaldi, trn, jsonl or lines [default: as the file shows]
    #[arg(long, value_name = "F")]
    format: Option<Format>,
    /// Leave out, with a note, utterances that lack scores or text or cannot be aligned
    #[arg(long)]
    skip_bad: bool,
}

fn seconds(text: &str) -> Result<f64> {
    let seconds = text.parse()?;
    ensure!(seconds > 0.0 && seconds <= 1.0, "expected seconds, above 0 and at most 1");
    Ok(seconds)
}

struct Aligner<'a> {
    vocabulary: &'a Vocabulary,
    texts: &'a Texts,
    skip_bad: bool,
}

impl Aligner<'_> {
    /// A fault of one utterance ends the run, unless it may be skipped.
    fn excuse(&self, fault: anyhow::Error) -> Result<anyhow::Error> {
        ensure!(self.skip_bad, "{fault:#}; --skip-bad leaves such utterances out");
        Ok(fault)
    }
}

impl Job for Aligner<'_> {
    /// The words, or why the utterance is skipped.
    type Output = Result<Vec<WordSpan>>;

    fn run<F: Float>(&self, index: usize, id: &str, scores: Scores<'_, F>) -> Result<Self::Output> {
        self.vocabulary.check(scores)?;
        self.texts.check_id(id, || self.vocabulary.transcribe(scores, None))?;
        let Some(text) = self.texts.find(index, id) else {
            return self.excuse(anyhow!("{} has no text for it", self.texts.name())).map(Err);
        };
        if self.texts.has_alternatives(text) {
            let cause = "alternatives in braces cannot be aligned, so keep only what was said";
            return self.excuse(anyhow!("{}: {cause}", self.texts.place(text))).map(Err);
        }
        match self.vocabulary.align(scores, &text.words) {
            Ok(words) => Ok(Ok(words)),
            Err(fault @ Error::InvalidScore { .. }) => Err(fault.into()),
            Err(fault) => self.excuse(anyhow!(fault).context(self.texts.place(text))).map(Err),
        }
    }
}

pub fn run(args: Args) -> Result<()> {
    let (vocabulary, mut entries) = args.model.open(Some(&args.text))?;
    let first: Vec<_> = entries.by_ref().take(2).collect::<Result<_, _>>()?;
    let first_ids = Vec::from_iter(first.iter().map(|(id, _)| id.as_str()));
    let texts = Texts::read(&args.text, args.format, &first_ids)?;
    let aligner = Aligner { vocabulary: &vocabulary, texts: &texts, skip_bad: args.skip_bad };
    let results = args.model.map(first.into_iter().map(Ok).chain(entries), &aligner)?;

    for text in texts.unused(results.iter().map(|(id, _)| id.as_str()))? {
        let fault = anyhow!("{}: there are no scores for it", texts.place(text));
        note(format_args!("skipped {}", aligner.excuse(fault)?));
    }
    let step = args.frame_seconds.unwrap_or(USUAL_FRAME_SECONDS);
    let (mut words, mut aligned) = (Vec::new(), false);
    for (id, result) in results {
        match result.with_context(|| args.model.place(&id)) {
            Err(fault) => note(format_args!("skipped {fault:#}")),
            Ok(spans) => {
                aligned = true;
                words.extend(spans.into_iter().map(|span| timed(&id, span, step)));
            }
        }
    }
    ensure!(aligned, "no utterance could be aligned");
    if args.frame_seconds.is_none() {
        note(format_args!("frames are taken to be {step} s apart; --frame-seconds sets that"));
    }
    print(|out| Ok(ctm::write(out, &words)?))
}

fn timed(id: &str, span: WordSpan, step: f64) -> ctm::Word {
    ctm::Word {
        recording: id.to_owned(),
        channel: "1".to_owned(),
        start: span.frames.start as f64 * step,
        duration: span.frames.len() as f64 * step,
        word: span.text,
        // Rounded probabilities may be a little above 1.
        confidence: Some(span.confidence.min(1.0)),
    }
}
