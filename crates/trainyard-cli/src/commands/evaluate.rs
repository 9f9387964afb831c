use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use trainyard_boost::Metric;
use trainyard_io::table::EmptyRows;
use trainyard_io::{Output, check_not_replacing};
use trainyard_tabular::evaluate::{Report, Settings};

use super::predict::load_rounds;
use crate::tables::{ReadFlags, RoleFlags, advise};
use crate::{output, progress};

/// Measure a model on a labelled table, beside a constant prediction
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  trainyard evaluate churn.model samples/customers.csv --label churned --html churn.html"
)]
pub struct Args {
    /// A model from `train`, or a LightGBM text model
    model: PathBuf,
    /// A CSV, TSV, LibSVM or Parquet file, or a folder of Parquet parts
    table: PathBuf,
    /// The metrics, such as auc or ndcg@5 [default: the objective's usual ones]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = metric)]
    metrics: Vec<Metric>,
    /// Use only the first N rounds
    #[arg(long, value_name = "N")]
    rounds: Option<NonZeroUsize>,
    /// Print JSON, with the curves and the leading features
    #[arg(long)]
    json: bool,
    /// Write a page with curves or residuals, and the features' SHAP values
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Most rows to explain and to draw as dots
    #[arg(long, value_name = "N", default_value_t = Settings::default().sample_rows)]
    sample: usize,
    /// Chooses those rows
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    roles: RoleFlags,
    #[command(flatten)]
    reading: ReadFlags,
}

fn metric(name: &str) -> Result<Metric> {
    Metric::named(name).context("there is no such metric; `trainyard train --help` lists them")
}

pub fn run(args: Args) -> Result<()> {
    let inputs = [&*args.model, &*args.table];
    output::check_standard_input(inputs)?;
    let start_page = |path| check_not_replacing(path, inputs).and_then(|()| Output::create(path));
    let page = args.html.as_deref().map(start_page).transpose()?;
    let prints_page = page.as_ref().is_some_and(Output::is_standard_output);
    ensure!(!(prints_page && args.json), "--json and `--html -` cannot share standard output");

    let model = load_rounds(&args.model, args.rounds)?;
    let settings = Settings {
        title: format!("{} on {}", args.model.display(), args.table.display()),
        metrics: args.metrics,
        // The text shows nothing of the sample.
        sample_rows: if page.is_some() || args.json { args.sample } else { 0 },
        seed: args.seed,
    };
    let (options, roles) = (args.reading.options(EmptyRows::Skip), args.roles.roles());
    let spinner = progress::spinner("evaluating");
    let report =
        Report::of_table(&model, &args.table, &options, &roles, &settings).map_err(advise)?;
    drop(spinner);
    report.notes.iter().for_each(output::note);

    // The file comes first, since a closed pipe ends the program.
    if let Some(mut page) = page {
        page.put(report.to_html().as_bytes())?;
        page.commit()?;
    }
    match (prints_page, args.json) {
        (true, _) => Ok(()),
        (_, true) => output::print_json(&report),
        _ => output::print_report(&report.to_string(), false),
    }
}
