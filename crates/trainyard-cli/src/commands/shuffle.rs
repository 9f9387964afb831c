use std::fs::File;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use ndarray::{Array2, Axis};
use trainyard_cache::{Account, FullShuffle, FullShuffleParams, Segment, Shuffled};
use trainyard_io::sequences::{BatchOrder, Matrix, Source, strip_specifier};
use trainyard_io::{Float, Labels, Output, OutputGroup, check_not_replacing, npy};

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

#[derive(Debug, Default, serde::Serialize)]
struct Report {
    #[serde(flatten)]
    frames: Account,
    utterances: u64,
    skipped_utterances: u64,
    trimmed_utterances: u64,
    width: usize,
}

/// Frames on their way out, about this many bytes at a time.
const BATCH_BYTES: usize = 256 << 10;

pub fn run(mut args: Args) -> Result<()> {
    args.features = strip_specifier(&args.features);
    args.targets = strip_specifier(&args.targets);
    check_standard_input([&args.features, &args.targets])?;
    ensure!(args.out != Path::new("-"), "--out needs a folder, since two files are written");

    let (features, targets) = (Source::open(&args.features)?, Source::open(&args.targets)?);
    let inputs = [features.files(), targets.files()].concat();
    let mut group = OutputGroup::new(&args.out)?;
    let mut create = |name| {
        check_not_replacing(args.out.join(name), &inputs)?;
        group.create(name)
    };
    let outputs = [create("features.npy")?, create("targets.npy")?];
    let is_taken = outputs.iter().any(Output::is_standard_output);
    // The system's temporary folder is often small, or held in memory.
    let scratch = args.scratch.as_ref().unwrap_or(&args.out).clone();
    let labels = Labels::from_source(targets, &features, &scratch)?;

    // The first utterance that has frames tells the type and the width.
    let mut entries = features.matrices_as_stored(Some(BatchOrder::BatchMajor))?;
    let mut first = Vec::new();
    let (stored, width) = loop {
        let Some(entry) = entries.next() else {
            bail!("{}: there are no frames", args.features.display());
        };
        let (key, matrix) = entry?;
        let (frames, width) = matrix.dim();
        let stored = match matrix {
            Matrix::Single(_) => Dtype::Float32,
            Matrix::Double(_) => Dtype::Float64,
        };
        first.push(Ok((key, matrix)));
        if frames > 0 {
            break (stored, width);
        }
    };
    let entries = first.into_iter().chain(entries);
    let job = Job { args: &args, labels, scratch, report: Report { width, ..Report::default() } };
    let report = match args.dtype.unwrap_or(stored) {
        Dtype::Float32 => job.run(entries, outputs, |matrix| narrow(matrix, args.dtype.is_some())),
        Dtype::Float64 => job.run(entries, outputs, |matrix| Ok(widen(matrix))),
    }?;
    group.commit()?;
    let text = if args.json {
        serde_json::to_string_pretty(&report)? + "\n"
    } else {
        report.text(&args.out)
    };
    print_report(&text, is_taken)
}

fn widen(matrix: Matrix) -> Array2<f64> {
    match matrix {
        Matrix::Single(values) => values.mapv(f64::from),
        Matrix::Double(values) => values,
    }
}

fn narrow(matrix: Matrix, on_request: bool) -> Result<Array2<f32>> {
    match matrix {
        Matrix::Single(values) => Ok(values),
        Matrix::Double(values) => {
            ensure!(
                on_request || values.is_empty(),
                "it is float64, but those before it are float32; choose one with --dtype"
            );
            let overflows = |value: &&f64| value.is_finite() && (**value as f32).is_infinite();
            if let Some(value) = values.iter().find(overflows) {
                bail!("{value:e} is too large for float32");
            }
            Ok(values.mapv(|value| value as f32))
        }
    }
}

struct Job<'a> {
    args: &'a Args,
    labels: Labels,
    scratch: PathBuf,
    report: Report,
}

impl Job<'_> {
    fn run<F: Float>(
        mut self,
        entries: impl Iterator<Item = trainyard_io::Result<(String, Matrix)>>,
        outputs: [Output; 2],
        convert: impl Fn(Matrix) -> Result<Array2<F>>,
    ) -> Result<Report> {
        let (features, targets) = (self.args.features.display(), self.args.targets.display());
        let params = FullShuffleParams {
            seed: self.args.seed,
            memory_bytes: self.args.memory.get().saturating_mul(1 << 20),
            batch_size: BATCH_BYTES.div_ceil(self.report.width.max(1) * size_of::<F>()),
        };
        let scratch = tempfile::tempfile_in(&self.scratch)
            .with_context(|| self.scratch.display().to_string())?;
        let mut shuffle = FullShuffle::new(scratch, &params)?;
        let progress = progress::counter("utterances read");
        for entry in entries {
            let (key, matrix) = entry?;
            convert(matrix)
                .and_then(|frames| self.add(&key, &frames, &mut shuffle))
                .with_context(|| format!("{features}, entry {key:?}"))?;
            progress.inc(1);
        }
        drop(progress);

        ensure!(shuffle.account().held > 0, "no frame of {features} has a target in {targets}");
        let mut unused = self.labels.unused();
        if let (count, Some(key)) = (unused.len(), unused.next()) {
            note(format_args!("{targets}: {count} entries have no features, the first is {key:?}"));
        }
        let shuffled = shuffle.finish()?;
        let frames = self.report.frames + save(shuffled, outputs)?;
        Ok(Report { frames, ..self.report })
    }

    fn add<F: Float>(
        &mut self,
        key: &str,
        features: &Array2<F>,
        shuffle: &mut FullShuffle<File, F, i32>,
    ) -> Result<()> {
        let (frames, path) = (features.nrows(), self.args.targets.display());
        self.report.utterances += 1;
        let Some(labels) = self.labels.take(key)? else {
            ensure!(
                self.args.missing == Missing::Skip,
                "{path} has no targets for it; `--missing skip` drops such utterances"
            );
            self.report.skipped_utterances += 1;
            self.report.drop_frames(frames);
            return Ok(());
        };
        let (targets, kept) = (labels.len(), frames.min(labels.len()));
        ensure!(
            frames.abs_diff(targets) <= self.args.trim,
            "it has {frames} frames, but {targets} targets in {path}; \
             `--trim N` cuts off a difference of up to N"
        );
        let (width, expected) = (features.ncols(), self.report.width);
        ensure!(
            frames == 0 || width == expected,
            "it has {width} values a frame, but those before it have {expected}"
        );
        self.report.trimmed_utterances += u64::from(frames != targets);
        self.report.drop_frames(frames - kept);
        let segment = Segment::new(features.slice_axis(Axis(0), (..kept).into()));
        Ok(shuffle.push(&segment.with_targets(&labels[..kept]))?)
    }
}

fn save<F: Float>(
    mut shuffled: Shuffled<File, F, i32>,
    [features, targets]: [Output; 2],
) -> Result<Account> {
    let frames = usize::try_from(shuffled.account().held)?;
    let width = shuffled.layout().unwrap_or_default().features;
    let mut features = npy::Writer::new(features, &[frames, width])?;
    let mut targets = npy::Writer::new(targets, &[frames])?;
    let progress = progress::bar("frames written", frames as u64);
    for batch in &mut shuffled {
        let batch = batch?;
        progress.inc(batch.len() as u64);
        features.write(&batch.features.into_raw_vec_and_offset().0)?;
        targets.write(&batch.targets.into_raw_vec_and_offset().0)?;
    }
    features.commit()?;
    targets.commit()?;
    Ok(shuffled.account())
}

impl Report {
    fn drop_frames(&mut self, frames: usize) {
        self.frames.read += frames as u64;
        self.frames.dropped += frames as u64;
    }

    fn text(&self, folder: &Path) -> String {
        let Account { read, served, dropped, .. } = self.frames;
        let Self { utterances, skipped_utterances: skipped, trimmed_utterances: trimmed, .. } =
            self;
        format!(
            "{utterances} utterances read: {skipped} skipped, {trimmed} trimmed\n\
             {read} frames read: {served} served, {dropped} dropped\n\
             {}: {served} x {}\n{}: {served}\n",
            folder.join("features.npy").display(),
            self.width,
            folder.join("targets.npy").display()
        )
    }
}
