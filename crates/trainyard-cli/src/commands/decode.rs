use anyhow::Result;
use trainyard_ctc::{BeamSearch, Float, Scores, Vocabulary};
use trainyard_io::transcript::write_kaldi_line;

use crate::model_output::{Job, ModelOutput};
use crate::output::print;

/// Turn a CTC model's scores into Kaldi text
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  trainyard decode logits.npz --vocab vocab.json > hyp.txt
  trainyard decode scores.ark --vocab tokens.txt --blank 0 --beam 100")]
pub struct Args {
    #[command(flatten)]
    model: ModelOutput,
    /// Search with a beam of N prefixes [default: each frame's best class]
    #[arg(long, value_name = "N", value_parser = beam)]
    beam: Option<BeamSearch>,
}

fn beam(width: &str) -> Result<BeamSearch> {
    Ok(BeamSearch::new(width.parse()?)?)
}

struct Decoder {
    vocabulary: Vocabulary,
    beam: Option<BeamSearch>,
}

impl Job for Decoder {
    type Output = String;

    fn run<F: Float>(&self, _: usize, _: &str, scores: Scores<'_, F>) -> Result<String> {
        Ok(self.vocabulary.transcribe(scores, self.beam.as_ref())?)
    }
}

pub fn run(Args { model, beam }: Args) -> Result<()> {
    let (vocabulary, entries) = model.open(None)?;
    let texts = model.map(entries, &Decoder { vocabulary, beam })?;
    print(|out| Ok(texts.iter().try_for_each(|(id, text)| write_kaldi_line(out, id, text))?))
}
