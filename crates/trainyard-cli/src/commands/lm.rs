use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ArgGroup;
use trainyard_io::{Input, Output, check_not_replacing};
use trainyard_speech::lm::{self, EstimateOptions, Format, Model, Perplexity};

use crate::output::{check_standard_input, note, percent, print_report};
use crate::progress;

const EXAMPLES: &str = "\
Examples:
  trainyard lm books.txt --order 3 --out books.arpa
  trainyard lm --model books.arpa --perplexity held-out.txt
  trainyard lm --model books.arpa --out books.snapshot";

/// Estimate an n-gram language model from text, convert one, or measure its perplexity
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(group(ArgGroup::new("source").required(true).args(["texts", "model"])))]
#[command(group(ArgGroup::new("job").multiple(true).args(["out", "perplexity"])))]
pub struct Args {
    /// Text to estimate from: a sentence on each line, spelt as the recogniser spells it
    #[arg(value_name = "TEXT", requires = "job")]
    texts: Vec<PathBuf>,
    /// Use this model in place of estimating one: ARPA or a snapshot
    #[arg(long, value_name = "FILE", conflicts_with_all = ["order", "prune"])]
    model: Option<PathBuf>,
    /// Words in the longest n-grams
    #[arg(long, value_name = "N", default_value_t = EstimateOptions::default().order)]
    order: usize,
    /// Leave out the unigrams, bigrams and so on that occur at most so often, as in 0,0,1; the last
    /// number also holds for higher orders
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    prune: Vec<u32>,
    /// Write the model to this file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The format of --out [default: a snapshot if the name ends in .snapshot, or else ARPA]
    #[arg(long, value_enum, requires = "out")]
    to: Option<To>,
    /// Measure how well the model predicts this text
    #[arg(long, value_name = "TEXT")]
    perplexity: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum To {
    /// The text that other tools read
    Arpa,
    /// trainyard's own, which loads much faster
    Snapshot,
}

pub fn run(args: Args) -> Result<()> {
    let inputs = || args.texts.iter().chain(&args.model).chain(&args.perplexity);
    check_standard_input(inputs())?;
    // Both are opened first, so that a mistyped name does not waste the work.
    let create = |path| check_not_replacing(path, inputs()).and_then(|()| Output::create(path));
    let output = args.out.as_deref().map(create).transpose()?;
    let held_out = args.perplexity.as_ref().map(Input::open).transpose()?;

    let model = model(&args)?;
    let perplexity = held_out.map(|text| lm::perplexity(&model, text)).transpose()?;
    let took_standard_output = output.as_ref().is_some_and(Output::is_standard_output);
    if let Some(output) = output {
        let _writing = (!took_standard_output).then(|| progress::spinner("writing"));
        let format = format(args.to, output.path());
        lm::save(&model, output, format)?;
    }
    let report = if args.json { json(&model, perplexity)? } else { summary(&model, perplexity) };
    print_report(&report, took_standard_output)
}

fn model(args: &Args) -> Result<Model> {
    let (model, notes) = if let Some(path) = &args.model {
        let _loading = progress::spinner("loading");
        lm::load(path)?
    } else {
        let _estimating = progress::spinner("estimating");
        lm::estimate(&args.texts, EstimateOptions { order: args.order, prune: args.prune.clone() })?
    };
    let file = args.model.as_ref().map_or(String::new(), |path| format!("{}: ", path.display()));
    notes.iter().for_each(|oddity| note(format_args!("{file}{oddity}")));
    Ok(model)
}

fn format(to: Option<To>, path: &Path) -> Format {
    match to {
        Some(To::Arpa) => Format::Arpa,
        Some(To::Snapshot) => Format::Snapshot,
        None => Format::of(path),
    }
}

fn summary(model: &Model, perplexity: Option<Perplexity>) -> String {
    let counts = (1..).zip(model.counts()).map(|(length, count)| format!("{count} {length}-grams"));
    let counts = Vec::from_iter(counts).join(", ");
    let Some(perplexity) = perplexity else { return counts + "\n" };
    let Perplexity { sentences, words, unknown_words, .. } = perplexity;
    format!(
        "{counts}\n\
         {sentences} sentences, {words} words, {unknown_words} unknown ({})\n\
         perplexity {:.2}, or {:.2} without the unknown words\n",
        percent(unknown_words as f64 / words as f64),
        perplexity.with_unknown(),
        perplexity.without_unknown()
    )
}

fn json(model: &Model, perplexity: Option<Perplexity>) -> Result<String> {
    let mut report = serde_json::json!({"order": model.order(), "counts": model.counts()});
    if let Some(perplexity) = perplexity {
        report["perplexity"] = serde_json::json!({
            "sentences": perplexity.sentences,
            "words": perplexity.words,
            "unknown_words": perplexity.unknown_words,
            "log10": perplexity.log10(),
            "with_unknown": perplexity.with_unknown(),
            "without_unknown": perplexity.without_unknown(),
        });
    }
    Ok(serde_json::to_string_pretty(&report)? + "\n")
}
