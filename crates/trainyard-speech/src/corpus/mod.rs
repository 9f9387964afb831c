//! A Kaldi data folder as a source for the cache.

mod folder;
mod normalizer;
mod targets;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ndarray::{Array1, Array2, Ix1};
use trainyard_cache::{Augmented, Indexed, Segment, Source, SourceError};
use trainyard_ctc::Vocabulary;
use trainyard_io::kaldi::Script;
use trainyard_seq::{Normalize, SpecAugment};

use self::folder::{Features, Folder};
use self::normalizer::Normalizer;
pub use self::normalizer::Statistics;
pub use self::targets::Targets;
use crate::{Error, Result};

/// Settings for [`Corpus::open`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CorpusOptions {
    /// What to take out of the features. By default the mean and the variance.
    pub normalize: Option<Normalize>,
    /// Whose mean and variance those are. By default each speaker's.
    pub statistics: Statistics,
    /// Leave out the utterances that some file lacks, rather than fail.
    pub skip_missing: bool,
}

impl Default for CorpusOptions {
    fn default() -> Self {
        let normalize = Some(Normalize::MeanAndVariance);
        Self { normalize, statistics: Statistics::Speaker, skip_missing: false }
    }
}

/// The utterances of a Kaldi data folder, each with normalised features and its targets.
///
/// It is a [`Source`] for batches of sequences or, with alignments, of frames. Features are read
/// when their turn comes. A clone shares all tables and opens the archives for itself, so give one
/// to each epoch.
#[derive(Clone, Debug)]
pub struct Corpus {
    features: Features,
    tables: Arc<Tables>,
    /// The entries of `feats.scp` that belong to this corpus.
    entries: Arc<[usize]>,
}

/// What the folder says of each entry of `feats.scp`.
#[derive(Debug)]
struct Tables {
    folder: Folder,
    width: usize,
    normalizer: Normalizer,
}

impl Corpus {
    /// Reads `feats.scp` and the file of the `targets`, and `utt2spk`, `utt2num_frames` and
    /// `cmvn.scp` if they are there. A file that disagrees with another is an error that names the
    /// utterance.
    ///
    /// Speakers' statistics that the folder lacks take one pass over the features, on the caller's
    /// rayon pool.
    pub fn open(
        folder: impl AsRef<Path>,
        targets: Targets,
        options: &CorpusOptions,
    ) -> Result<Self> {
        Self::open_until(folder.as_ref(), targets, options, &|| false)
    }

    /// [`open`](Self::open), which ends with [`Error::Stopped`] once `is_stopped` says so.
    pub fn open_until(
        folder: &Path,
        targets: Targets,
        options: &CorpusOptions,
        is_stopped: &(dyn Fn() -> bool + Sync),
    ) -> Result<Self> {
        let path = folder.join("feats.scp");
        let mut features = Features { script: Script::open(&path)?, path };
        let (folder, entries) =
            Folder::read(folder, &mut features, targets, options.skip_missing, is_stopped)?;
        let Some(&first) = entries.iter().find(|&&entry| folder.lengths[entry] > 0) else {
            return Err(Error::NoFrames.in_file(&features.path));
        };
        let width = features.read(first, &folder, None)?.ncols();
        let corpus = normalizer::Opening { features: &features, folder: &folder, width };
        let normalizer = Normalizer::new(corpus, &entries, options, is_stopped)?;
        let tables = Arc::new(Tables { folder, width, normalizer });
        Ok(Self { features, tables, entries: entries.into() })
    }

    /// The utterances for whose index and id `is_first` holds, and the others. Both keep the
    /// vocabulary and the statistics of the whole.
    pub fn partition(&self, mut is_first: impl FnMut(usize, &str) -> bool) -> (Self, Self) {
        let (first, second): (Vec<_>, Vec<_>) =
            (0..self.len()).partition(|&index| is_first(index, self.id(index)));
        let part = |indices: Vec<usize>| {
            let entries = indices.into_iter().map(|index| self.entries[index]).collect();
            Self { entries, ..self.clone() }
        };
        (part(first), part(second))
    }

    /// The same source, with each utterance masked anew in each epoch.
    pub fn masked(
        self,
        masks: SpecAugment,
    ) -> impl Source<'static, Feature = f32, Target = usize, Dim = Ix1> + Clone + Send {
        Augmented::new(self, move |mut segment: Segment<'static, f32, usize>, seed| {
            masks.apply(segment.features_mut(), seed);
            segment
        })
    }

    /// The same source without targets, which batches of frames need unless there are alignments.
    pub fn without_targets(
        mut self,
    ) -> impl Source<'static, Feature = f32, Target = (), Dim = Ix1> + Clone + Send {
        Indexed::with_lengths(Vec::from_iter(self.lengths()), move |index| {
            let features = self.features(index)?;
            Ok::<_, Error>(Segment::new(features).with_key(self.id(index).to_owned()))
        })
    }

    /// The number of utterances.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are no utterances, as in an empty part of a [`partition`](Self::partition).
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// The values in a frame.
    pub fn width(&self) -> usize {
        self.tables.width
    }

    /// The tokens whose ids the targets are, if those spell texts.
    pub fn vocabulary(&self) -> Option<&Vocabulary> {
        self.tables.folder.labels.vocabulary.as_ref()
    }

    /// The ids that [`CorpusOptions::skip_missing`] left out, each with a file that lacks it.
    pub fn skipped(&self) -> &[(String, PathBuf)] {
        &self.tables.folder.skipped
    }

    /// The frames in each utterance.
    pub fn lengths(&self) -> impl ExactSizeIterator<Item = usize> {
        self.entries.iter().map(|&entry| self.tables.folder.lengths[entry])
    }

    /// An utterance's id. Like the methods below, it panics unless `index` is below the length.
    pub fn id(&self, index: usize) -> &str {
        self.features.id(self.entries[index])
    }

    /// An utterance's speaker, or its own id if the folder has no `utt2spk`.
    pub fn speaker(&self, index: usize) -> &str {
        self.tables.folder.speaker(self.entries[index]).unwrap_or_else(|| self.id(index))
    }

    /// An utterance's labels or its alignment.
    pub fn targets(&self, index: usize) -> impl ExactSizeIterator<Item = usize> {
        self.tables.folder.labels.of(self.entries[index]).iter().map(|&label| label as usize)
    }

    /// Reads and normalises an utterance's features.
    pub fn features(&mut self, index: usize) -> Result<Array2<f32>> {
        let (entry, Tables { folder, width, normalizer }) = (self.entries[index], &*self.tables);
        let frames = self.features.read(entry, folder, Some(*width))?;
        let normalized = normalizer.apply(frames, folder.speaker_number(entry));
        normalized.map_err(|error| self.features.blame(entry, error))
    }

    /// Closes the archives, as a forked process must before it reads. They reopen by themselves.
    pub fn close_files(&mut self) {
        self.features.script.close_files();
    }
}

impl<'a> Source<'a> for Corpus {
    type Feature = f32;
    type Target = usize;
    type Dim = Ix1;
    const INDEXED: bool = true;

    fn count(&self) -> Option<usize> {
        Some(self.len())
    }

    fn frames(&self, index: usize) -> Option<usize> {
        self.entries.get(index).map(|&entry| self.tables.folder.lengths[entry])
    }

    fn read(&mut self, index: usize) -> Option<Result<Segment<'a, f32, usize>, SourceError>> {
        (index < self.len()).then(|| {
            let segment = Segment::new(self.features(index)?).with_key(self.id(index).to_owned());
            Ok(segment.with_targets(Array1::from_iter(self.targets(index))))
        })
    }
}
