use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use trainyard_boost::Model;
use trainyard_io::{Output, check_not_replacing};
use trainyard_tabular::load_model;
use trainyard_tabular::predict::{Extras, Request, to_csv};

use crate::tables::{ReadFlags, advise, tell};
use crate::{output, progress};

/// Predict each row of a table, as CSV
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  trainyard predict churn.model samples/new-customers.csv")]
pub struct Args {
    /// A model from `train`, or a LightGBM text model
    model: PathBuf,
    /// A CSV, TSV, LibSVM or Parquet file, or a folder of Parquet parts
    table: PathBuf,
    /// The file to write
    #[arg(long, value_name = "FILE", default_value = "-")]
    out: PathBuf,
    /// Write the trees' sums, before they become probabilities or counts
    #[arg(long)]
    raw: bool,
    /// Add each feature's part in the raw score (its SHAP value), and the expected score
    #[arg(long)]
    explain: bool,
    /// Add the part of each feature alone, and of each pair together
    #[arg(long)]
    interactions: bool,
    /// Add the leaf that the row reaches in each tree
    #[arg(long)]
    leaf_indices: bool,
    /// Use only the first N rounds
    #[arg(long, value_name = "N")]
    rounds: Option<NonZeroUsize>,
    /// Columns to copy to the output, such as ids
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    keep: Vec<String>,
    /// For a LightGBM model, the columns that had pandas' category type, if that is in doubt
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    categorical: Vec<String>,
    /// Columns to leave out where they are matched by position
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    ignore: Vec<String>,
    #[command(flatten)]
    reading: ReadFlags,
}

pub fn run(args: Args) -> Result<()> {
    let inputs = [&*args.model, &*args.table];
    output::check_standard_input(inputs)?;
    check_not_replacing(&args.out, inputs)?;
    let model = load_rounds(&args.model, args.rounds)?;
    let extras = Extras {
        shap_values: args.explain,
        interactions: args.interactions,
        leaves: args.leaf_indices,
    };
    if args.explain || args.interactions {
        // The fault is the model's, so the message names its file and not the table.
        model.expected_values(..).with_context(|| args.model.display().to_string())?;
    }
    let Args { ignore, keep, categorical, raw, .. } = args;
    let options = args.reading.options(Request::default().options.empty_rows);
    let (request, out) =
        (Request { options, ignore, keep, categorical, raw, extras }, Output::create(&args.out)?);
    // On a terminal, the rows themselves show progress.
    let is_shown = out.is_standard_output() && io::stdout().is_terminal();
    let counter = (!is_shown).then(|| progress::counter("rows"));
    let count = |rows: usize| counter.iter().for_each(|counter| counter.inc(rows as u64));
    let notes = to_csv(&model, &args.table, &request, out, count).map_err(advise)?;
    drop(counter);
    tell(&notes);
    Ok(())
}

/// The model, with only its first `rounds` if they are given.
pub(super) fn load_rounds(path: &Path, rounds: Option<NonZeroUsize>) -> Result<Model> {
    let mut model = load_model(path)?;
    if let Some(rounds) = rounds {
        let (path, all) = (path.display(), model.rounds());
        ensure!(rounds.get() <= all, "{path}: --rounds is {rounds}, but the model has {all}");
        model.truncate(rounds.get());
    }
    Ok(model)
}
