use std::path::PathBuf;

use anyhow::{Result, anyhow};
use trainyard_ctc::Matching;
use trainyard_io::sequences::strip_specifier;
use trainyard_speech::{AlignOptions, Alignments, Error, Timed, TimedFormat};

use crate::model_output::{FrameStep, ModelFlags, TextFlags, watch};
use crate::output::{listed, note, print};

/// Find the time of each word of a text, as CTM, JSON, subtitles or a TextGrid
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  trainyard align logits.npz ref.txt --vocab vocab.json --frame-seconds 0.02 > words.ctm
  trainyard align talk.npy talk.txt --vocab vocab.json --to srt > talk.srt")]
pub struct Args {
    #[command(flatten)]
    model: ModelFlags,
    /// What was said: Kaldi text, trn, JSON Lines or bare lines
    text: PathBuf,
    /// What to write: ctm, json, srt, vtt or textgrid
    #[arg(long, value_name = "F", default_value = "ctm")]
    to: TimedFormat,
    /// Write a file for each recording into this folder, named by its id
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Every word of the text was spoken, and nothing else
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    step: FrameStep,
    #[command(flatten)]
    texts: TextFlags,
    /// Leave out, with a note, utterances that lack scores or text or cannot be aligned
    #[arg(long)]
    skip_bad: bool,
}

pub fn run(args: Args) -> Result<()> {
    let Args { model, text, to, out, exact, step, texts, skip_bad } = args;
    let model_files = model.files();
    let scores = model.open(Some(&text))?;
    let text = strip_specifier(&text);
    let matching = if exact { Matching::Exact } else { Matching::Tolerant };
    let options = AlignOptions { texts: texts.options(), matching, skip_bad };
    let alignments = watch(|progress| scores.align(&text, &options, progress))?;
    let step = step.seconds();
    note_unspoken(&alignments);
    note_gaps(&alignments, step);
    let recordings = alignments.timed(step)?;
    match out {
        Some(folder) => {
            let inputs = Vec::from_iter(model_files.iter().chain([&text]).map(PathBuf::as_path));
            Ok(Timed::save_each(&recordings, to, &folder, &inputs)?)
        }
        None => print(|out| {
            Timed::write(&recordings, to, out).map_err(|error| match error {
                Error::SeveralRecordings { .. } => anyhow!("{error}; give a folder with --out"),
                _ => error.into(),
            })
        }),
    }
}

fn note_unspoken(alignments: &Alignments) {
    let (mut words, mut unspoken, mut ids) = (0, Vec::new(), Vec::new());
    for (id, alignment) in &alignments.utterances {
        words += alignment.words.len();
        unspoken.extend(alignment.unspoken().map(|word| word.text.clone()));
        ids.extend(alignment.unspoken().next().map(|_| id.clone()));
    }
    if !unspoken.is_empty() {
        let (count, first, ids) = (unspoken.len(), listed(&unspoken, 5), listed(&ids, 3));
        note(format_args!(
            "not heard, and so without a time: {count} of {words} words ({first}), in {ids}; \
             --to json marks them"
        ));
    }
}

fn note_gaps(alignments: &Alignments, step: f64) {
    let utterances = alignments.utterances.iter();
    let gaps = utterances.flat_map(|(id, found)| found.gaps.iter().map(move |gap| (id, gap)));
    let count = gaps.clone().count();
    let frames: usize = gaps.clone().map(|(_, gap)| gap.len()).sum();
    if let Some((id, longest)) = gaps.max_by_key(|(_, gap)| gap.len()) {
        let [total, start, end] = [frames, longest.start, longest.end].map(|n| n as f64 * step);
        let place =
            format!("from {start:.2} to {end:.2} s of {}", listed(std::slice::from_ref(id), 1));
        let places =
            if count == 1 { place } else { format!("in {count} gaps, the longest {place}") };
        note(format_args!("speech without text: {total:.2} s, {places}"));
    }
}
