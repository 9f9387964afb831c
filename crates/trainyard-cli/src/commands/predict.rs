use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use trainyard_io::table::EmptyRows;
use trainyard_io::{Output, check_not_replacing};
use trainyard_tabular::predict::{Writer, raw_scores};
use trainyard_tabular::{Unseen, load_model};

use crate::tables::{ReadFlags, advise, note_unseen};
use crate::{output, progress};

/// Predict each row of a table, as CSV
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  trainyard predict churn.model samples/new-customers.csv")]
pub struct Args {
    /// A model from `train`, or a LightGBM text model
    model: PathBuf,
    /// A CSV, TSV, LibSVM or Parquet file
    table: PathBuf,
    /// The file to write
    #[arg(long, value_name = "FILE", default_value = "-")]
    out: PathBuf,
    /// Write the trees' sums, before they become probabilities or counts
    #[arg(long)]
    raw: bool,
    /// Use only the first N rounds
    #[arg(long, value_name = "N")]
    rounds: Option<NonZeroUsize>,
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
    let mut model = load_model(&args.model)?;
    if let Some(rounds) = args.rounds {
        let (path, all) = (args.model.display(), model.rounds());
        ensure!(rounds.get() <= all, "{path}: --rounds is {rounds}, but the model has {all}");
        model.truncate(rounds.get());
    }
    // Predictions are matched to rows by position, so no row is dropped or added on a guess.
    let options = args.reading.options(EmptyRows::Refuse);
    let mut chunks = raw_scores(&model, &args.table, &options, &args.ignore).map_err(advise)?;
    // A short table that fails leaves no header behind.
    let first = chunks.next().transpose().map_err(advise)?;
    let start = if args.raw { Writer::raw } else { Writer::predictions };
    let mut writer = start(Output::create(&args.out)?, &model).map_err(advise)?;
    let (counter, mut unseen) = (progress::counter("rows"), Unseen::new());
    for scores in first.map(Ok).into_iter().chain(chunks) {
        let scores = scores.map_err(advise)?;
        counter.inc(scores.raw.nrows() as u64);
        for (column, cells) in scores.unseen {
            *unseen.entry(column).or_default() += cells;
        }
        counter.suspend(|| writer.write(scores.raw)).map_err(advise)?;
    }
    counter.finish_and_clear();
    writer.commit().map_err(advise)?;
    note_unseen(&args.table, &unseen);
    Ok(())
}
