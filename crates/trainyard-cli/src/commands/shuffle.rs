use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use trainyard_io::sequences::strip_specifier;
use trainyard_speech::{Error, Precision, ShuffleOptions, ShuffleReport, shuffle};

use crate::output::{check_standard_input, note, print_report};
use crate::progress;

/// Shuffle all frames of a corpus into features.npy and targets.npy
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  trainyard shuffle feats.scp --targets ali.ark --out shuffled")]
pub struct Args {
    /// A matrix of frames for each utterance: ark, scp, npz or npy
    #[arg(value_name = "FEATS")]
    features: PathBuf,
    /// A class id for each frame, under the same keys and in any order
    #[arg(long, value_name = "ALI")]
    targets: PathBuf,
    /// The folder for the two files, which appear together or not at all
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Decides the order, together with --memory
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// What to do with an utterance that has no targets
    #[arg(long, value_enum, default_value_t = Missing::Error)]
    missing: Missing,
    /// Cut features and targets to the shorter, if they differ by at most N frames
    #[arg(long, value_name = "N", default_value_t = 0)]
    trim: usize,
    /// The type of the features written [default: that of the first utterance]
    #[arg(long, value_enum)]
    dtype: Option<Dtype>,
    /// The type of the targets written; PyTorch's losses take int64
    #[arg(long, value_enum, default_value_t = TargetDtype::Int32)]
    target_dtype: TargetDtype,
    /// Megabytes of frames to hold in memory
    #[arg(long, value_name = "MB", default_value = "256")]
    memory: NonZeroUsize,
    /// The folder for temporary files, which take about as much room as the output [default: DIR]
    #[arg(long, value_name = "FOLDER")]
    scratch: Option<PathBuf>,
    /// Print the account as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Missing {
    /// Stop
    Error,
    /// Count its frames as dropped
    Skip,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Dtype {
    Float32,
    Float64,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum TargetDtype {
    Int32,
    Int64,
}

pub fn run(args: Args) -> Result<()> {
    let [features, targets] = [&args.features, &args.targets].map(|path| strip_specifier(path));
    check_standard_input([&features, &targets])?;
    ensure!(args.out != Path::new("-"), "--out needs a folder, since two files are written");
    let options = ShuffleOptions {
        seed: args.seed,
        memory_bytes: args.memory.get().saturating_mul(1 << 20),
        skip_missing: args.missing == Missing::Skip,
        trim: args.trim,
        precision: args.dtype.map(|dtype| match dtype {
            Dtype::Float32 => Precision::Single,
            Dtype::Float64 => Precision::Double,
        }),
        wide_targets: args.target_dtype == TargetDtype::Int64,
        scratch: args.scratch,
    };
    let mut bar = progress::counter("utterances read");
    let report = shuffle(&args.features, &args.targets, &args.out, &options, move |done| {
        if let (Some(total), None) = (done.total, bar.length()) {
            bar = progress::bar("frames written", total);
        }
        bar.set_position(if done.total.is_some() { done.written } else { done.utterances });
        ControlFlow::Continue(())
    });
    let report = report.map_err(advise)?;

    report.unreadable.iter().for_each(|fault| note(format_args!("skipped {fault}")));
    if let Some(key) = report.unused_targets.first() {
        let (path, count) = (targets.display(), report.unused_targets.len());
        note(format_args!("{path}: {count} entries have no features, the first is {key:?}"));
    }
    let text = if args.json {
        serde_json::to_string_pretty(&report)?
    } else {
        summary(&report, &args.out)
    };
    print_report(&(text + "\n"), report.took_standard_output)
}

fn summary(report: &ShuffleReport, folder: &Path) -> String {
    let ShuffleReport { frames, utterances, skipped_utterances, trimmed_utterances, .. } = report;
    let (read, served, dropped) = (frames.read, frames.served, frames.dropped);
    format!(
        "{utterances} utterances read: {skipped_utterances} skipped, {trimmed_utterances} trimmed\n\
         {read} frames read: {served} served, {dropped} dropped\n\
         {}: {served} x {}\n{}: {served}",
        folder.join("features.npy").display(),
        report.width,
        folder.join("targets.npy").display()
    )
}

/// Adds the flag that answers an error.
fn advise(error: Error) -> anyhow::Error {
    let advice = match error.root() {
        Error::NoTargets { .. } => "`--missing skip` drops such utterances",
        Error::TargetMismatch { .. } => "`--trim N` cuts off a difference of up to N",
        Error::MixedPrecision => "choose one with --dtype",
        _ => return error.into(),
    };
    anyhow!("{error}; {advice}")
}
