//! Shuffling all frames of a corpus, each with its target, into two npy files.

mod join;
mod precision;

use std::fs::File;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ndarray::{Array2, Axis};
use trainyard_cache::{Account, FullShuffle, FullShuffleParams, Segment, Shuffled};
use trainyard_io::sequences::{BatchOrder, Entries, Matrix, Source};
use trainyard_io::{
    Element, Float, Labels, Output, OutputGroup, Place, Position, check_not_replacing, npy,
};

use self::join::Join;
pub use self::precision::Precision;
use self::precision::{narrow, widen};
use crate::{Error, Result};

/// Frames on their way out, about this many bytes at a time.
const BATCH_BYTES: usize = 256 << 10;

/// Settings for [`shuffle`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShuffleOptions {
    /// Decides the order, together with `memory_bytes`. Default 0.
    pub seed: u64,
    /// The room for frames. Default 256 MiB.
    pub memory_bytes: usize,
    /// Count the frames of an utterance without targets as dropped, rather than fail.
    pub skip_missing: bool,
    /// Cut features and targets to the shorter, if they differ by at most this. Default 0.
    pub trim: usize,
    /// The type of the features written. By default it is that of the first utterance.
    pub precision: Option<Precision>,
    /// Write the targets as `int64`, which PyTorch's losses take, rather than as `int32`.
    pub wide_targets: bool,
    /// The folder for temporary files. By default it is the output's, since the system's is often
    /// small or held in memory.
    pub scratch: Option<PathBuf>,
}

impl Default for ShuffleOptions {
    fn default() -> Self {
        let FullShuffleParams { seed, memory_bytes, .. } = FullShuffleParams::default();
        Self {
            seed,
            memory_bytes,
            skip_missing: false,
            trim: 0,
            precision: None,
            wide_targets: false,
            scratch: None,
        }
    }
}

/// How far [`shuffle`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ShuffleProgress {
    /// Utterances read.
    pub utterances: u64,
    /// Frames written.
    pub written: u64,
    /// Frames to write, once all have been read.
    pub total: Option<u64>,
}

/// What became of a corpus. Serde gives its counts.
#[derive(Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct ShuffleReport {
    /// Where the frames went.
    #[serde(flatten)]
    pub frames: Account,
    /// Utterances read.
    pub utterances: u64,
    /// Those that had no targets.
    pub skipped_utterances: u64,
    /// Those whose features or targets were cut.
    pub trimmed_utterances: u64,
    /// Values in a frame.
    pub width: usize,
    /// The keys of the targets that had no features.
    #[serde(skip)]
    pub unused_targets: Vec<String>,
    /// Why entries were left out under Kaldi's option `p`.
    #[serde(skip)]
    pub unreadable: Vec<Error>,
    /// Whether one of the two files is a link to standard output.
    #[serde(skip)]
    pub took_standard_output: bool,
}

/// Writes all frames of `features` in random order to `features.npy` in `folder`, and each one's
/// class from `targets` to `targets.npy`. The two files appear together or not at all.
///
/// The inputs are ark, scp, npz or npy files, or Kaldi-style specifiers. They are matched by key,
/// and two npy files by position. `progress` may stop the job.
pub fn shuffle(
    features: impl AsRef<Path>,
    targets: impl AsRef<Path>,
    folder: impl AsRef<Path>,
    options: &ShuffleOptions,
    progress: impl FnMut(ShuffleProgress) -> ControlFlow<()>,
) -> Result<ShuffleReport> {
    let folder = folder.as_ref();
    let (skipped, unreadable) = mpsc::channel();
    let features = Source::from_specifier(features.as_ref(), &skipped)?;
    let targets = Source::from_specifier(targets.as_ref(), &skipped)?;
    let inputs = [features.files(), targets.files()].concat();
    let mut group = OutputGroup::new(folder)?;
    let mut create = |name| {
        check_not_replacing(folder.join(name), &inputs)?;
        group.create(name)
    };
    let outputs = [create("features.npy")?, create("targets.npy")?];
    let took_standard_output = outputs.iter().any(Output::is_standard_output);

    let scratch = options.scratch.as_deref().unwrap_or(folder);
    let (features_path, targets_path) = (features.path().to_owned(), targets.path().to_owned());
    let labels = Labels::from_source(targets, &features, scratch)?;
    let (entries, stored, width) = peek(features)?;
    let report = ShuffleReport { width, took_standard_output, ..ShuffleReport::default() };
    let join = Join { labels, path: targets_path, options, report };
    let job = Job { path: features_path, join, scratch, progress };
    let mut report = match options.precision.unwrap_or(stored) {
        Precision::Single => {
            job.run(entries, outputs, |matrix| narrow(matrix, options.precision.is_some()))
        }
        Precision::Double => job.run(entries, outputs, |matrix| Ok(widen(matrix))),
    }?;
    group.commit()?;
    report.unreadable = unreadable.try_iter().map(Error::from).collect();
    Ok(report)
}

/// All entries, with the precision and the width of the first that has frames.
fn peek(features: Source) -> Result<(Entries<Matrix>, Precision, usize)> {
    let path = features.path().to_owned();
    let mut entries = features.matrices_as_stored(Some(BatchOrder::BatchMajor))?;
    let mut first = Vec::new();
    while let Some((key, matrix)) = entries.next().transpose()? {
        let ((frames, width), precision) = (matrix.dim(), Precision::of(&matrix));
        first.push(Ok((key, matrix)));
        if frames > 0 {
            return Ok((Box::new(first.into_iter().chain(entries)), precision, width));
        }
    }
    Err(Error::NoFrames.in_file(&path))
}

struct Job<'a, P> {
    /// The file of the features.
    path: PathBuf,
    join: Join<'a>,
    scratch: &'a Path,
    progress: P,
}

impl<P: FnMut(ShuffleProgress) -> ControlFlow<()>> Job<'_, P> {
    fn run<F: Float>(
        mut self,
        entries: Entries<Matrix>,
        outputs: [Output; 2],
        convert: impl Fn(Matrix) -> Result<Array2<F>>,
    ) -> Result<ShuffleReport> {
        let mut shuffle = self.start()?;
        for entry in entries {
            let (key, matrix) = entry?;
            let added = convert(matrix).and_then(|frames| self.add(&key, &frames, &mut shuffle));
            added.map_err(|error| error.in_entry(&self.path, &key))?;
            self.tell(0, None)?;
        }
        if shuffle.account().held == 0 {
            return Err(Error::NothingJoined { features: self.path, targets: self.join.path });
        }
        let served = match self.join.options.wide_targets {
            true => self.save::<F, i64>(shuffle.finish()?, outputs)?,
            false => self.save::<F, i32>(shuffle.finish()?, outputs)?,
        };
        let Join { labels, report, .. } = self.join;
        let unused_targets = labels.unused().map(String::from).collect();
        Ok(ShuffleReport { frames: report.frames + served, unused_targets, ..report })
    }

    fn start<F: Float>(&self) -> Result<FullShuffle<File, F, i32>> {
        let &ShuffleOptions { seed, memory_bytes, .. } = self.join.options;
        let batch_size = BATCH_BYTES.div_ceil(self.join.report.width.max(1) * size_of::<F>());
        let scratch = tempfile::tempfile_in(self.scratch).map_err(|cause| {
            let place = Place { path: self.scratch.to_owned(), position: Position::File };
            trainyard_io::Error::Io { place, cause }
        })?;
        Ok(FullShuffle::new(scratch, &FullShuffleParams { seed, memory_bytes, batch_size })?)
    }

    fn add<F: Float>(
        &mut self,
        key: &str,
        frames: &Array2<F>,
        shuffle: &mut FullShuffle<File, F, i32>,
    ) -> Result<()> {
        if let Some(targets) = self.join.targets(key, frames.dim())? {
            let kept = frames.slice_axis(Axis(0), (..targets.len()).into());
            shuffle.push(&Segment::new(kept).with_targets(&targets[..]))?;
        }
        Ok(())
    }

    fn save<F: Float, T: Element + From<i32>>(
        &mut self,
        mut shuffled: Shuffled<File, F, i32>,
        [features, targets]: [Output; 2],
    ) -> Result<Account> {
        let (total, mut written) = (shuffled.account().held, 0);
        let mut features = npy::Writer::new(features, &[total as usize, self.join.report.width])?;
        let mut targets = npy::Writer::new(targets, &[total as usize])?;
        for batch in &mut shuffled {
            let batch = batch?;
            written += batch.len() as u64;
            features.write(&batch.features.into_raw_vec_and_offset().0)?;
            targets.write(&Vec::from_iter(batch.targets.into_iter().map(T::from)))?;
            self.tell(written, Some(total))?;
        }
        features.commit()?;
        targets.commit()?;
        Ok(shuffled.account())
    }

    fn tell(&mut self, written: u64, total: Option<u64>) -> Result<()> {
        let utterances = self.join.report.utterances;
        match (self.progress)(ShuffleProgress { utterances, written, total }) {
            ControlFlow::Continue(()) => Ok(()),
            ControlFlow::Break(()) => Err(Error::Stopped),
        }
    }
}
