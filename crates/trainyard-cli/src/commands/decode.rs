use anyhow::Result;
use trainyard_ctc::BeamSearch;
use trainyard_io::transcript::write_kaldi_line;

use crate::model_output::{ModelFlags, watch};
use crate::output::print;

/// Turn a CTC model's scores into Kaldi text
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  trainyard decode logits.npz --vocab vocab.json > hyp.txt
  trainyard decode scores.ark --vocab tokens.txt --blank 0 --beam 100")]
pub struct Args {
    #[command(flatten)]
    model: ModelFlags,
    /// Search with a beam of N prefixes [default: each frame's best class]
    #[arg(long, value_name = "N", value_parser = beam)]
    beam: Option<BeamSearch>,
}

fn beam(width: &str) -> Result<BeamSearch> {
    Ok(BeamSearch::new(width.parse()?)?)
}

pub fn run(Args { model, beam }: Args) -> Result<()> {
    let scores = model.open(None)?;
    let texts = watch(|progress| scores.decode(beam.as_ref(), progress))?.utterances;
    print(|out| Ok(texts.iter().try_for_each(|(id, text)| write_kaldi_line(out, id, text))?))
}
