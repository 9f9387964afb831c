use std::path::PathBuf;

use anyhow::{Result, ensure};
use trainyard_io::ctm;
use trainyard_io::sequences::strip_specifier;
use trainyard_io::transcript::{self, Format};
use trainyard_speech::AlignOptions;

use crate::model_output::{ModelFlags, watch};
use crate::output::{note, print};

/// The step of wav2vec 2.0 and its kin.
const USUAL_FRAME_SECONDS: f64 = 0.02;

/// Find the time of each word of a known text, as CTM
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  trainyard align logits.npz ref.txt --vocab vocab.json --frame-seconds 0.02 > words.ctm")]
pub struct Args {
    #[command(flatten)]
    model: ModelFlags,
    /// What was said: Kaldi text, trn, JSON Lines or bare lines
    text: PathBuf,
    /// The time from one frame of scores to the next [default: 0.02]
    #[arg(long, value_name = "S", value_parser = seconds)]
    frame_seconds: Option<f64>,
    /// The format of TEXT: kaldi, trn, jsonl or lines [default: as the file shows]
    #[arg(long, value_name = "F")]
    format: Option<Format>,
    /// The JSON field with the text [default: told from the names]
    #[arg(long, value_name = "NAME")]
    ref_field: Option<String>,
    /// The JSON field with the id [default: told from the names]
    #[arg(long, value_name = "NAME")]
    id_field: Option<String>,
    /// Leave out, with a note, utterances that lack scores or text or cannot be aligned
    #[arg(long)]
    skip_bad: bool,
}

fn seconds(text: &str) -> Result<f64> {
    let seconds = text.parse()?;
    ensure!(seconds > 0.0 && seconds <= 1.0, "expected seconds, above 0 and at most 1");
    Ok(seconds)
}

pub fn run(args: Args) -> Result<()> {
    let Args { model, text, frame_seconds, format, ref_field, id_field, skip_bad } = args;
    let scores = model.open(Some(&text))?;
    let texts =
        transcript::Options { format, reference_field: ref_field, id_field, ..Default::default() };
    let options = AlignOptions { texts, skip_bad };
    let alignments = watch(|progress| scores.align(strip_specifier(&text), &options, progress))?;
    let step = frame_seconds.unwrap_or(USUAL_FRAME_SECONDS);
    if frame_seconds.is_none() {
        note(format_args!("frames are taken to be {step} s apart; --frame-seconds sets that"));
    }
    print(|out| Ok(ctm::write(out, &alignments.to_ctm(step))?))
}
