use std::path::PathBuf;

use anyhow::{Context, Result};
use trainyard_io::check_not_replacing;
use trainyard_tabular::load_model;

use crate::output;

/// Write a model in LightGBM's text format
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  trainyard export churn.model churn.txt")]
pub struct Args {
    /// A model from `train`
    model: PathBuf,
    /// The file to write
    out: PathBuf,
}

pub fn run(Args { model, out }: Args) -> Result<()> {
    check_not_replacing(&out, [&*model])?;
    let loaded = load_model(&model)?;
    let text = loaded.to_lightgbm().with_context(|| model.display().to_string())?;
    trainyard_io::write_file(out, text)?;
    if let Some(offset) = loaded.schema().offset() {
        output::note(format!("LightGBM's format has no offsets; add {offset:?} to its raw scores"));
    }
    Ok(())
}
