//! The mean and variance that each utterance of a corpus is normalised by.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ndarray::Array2;
use rayon::prelude::*;
use trainyard_io::kaldi::{Object, Reader, read_object};
use trainyard_seq::{self as seq, CmvnStats, CompactCmvn, Normalize, Transform, UtteranceCmvn};

use super::CorpusOptions;
use super::folder::{Features, Folder, find};
use crate::{Error, Result};

/// Whose statistics normalise an utterance.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Statistics {
    /// Its speaker's, from `cmvn.scp` or `cmvn.ark`, or else from the features. Without `utt2spk`
    /// each utterance is a speaker, as in Kaldi.
    Speaker,
    /// Its own.
    Utterance,
    /// Those in this file without keys, which `compute-cmvn-stats` writes for a whole corpus.
    Global(PathBuf),
}

#[derive(Debug)]
pub(super) enum Normalizer {
    None,
    ByUtterance(UtteranceCmvn),
    Global(CompactCmvn),
    /// Nothing for a speaker who has no frames in the corpus.
    BySpeaker(Vec<Option<CompactCmvn>>),
}

/// A corpus that is being opened.
#[derive(Clone, Copy)]
pub(super) struct Opening<'a> {
    pub features: &'a Features,
    pub folder: &'a Folder,
    pub width: usize,
}

impl Normalizer {
    pub fn new(
        corpus: Opening,
        entries: &[usize],
        options: &CorpusOptions,
        is_stopped: &(dyn Fn() -> bool + Sync),
    ) -> Result<Self> {
        let Some(normalize) = options.normalize else { return Ok(Self::None) };
        match &options.statistics {
            Statistics::Global(path) => {
                let cmvn = corpus.saved(read_object(path)?, normalize);
                Ok(Self::Global(cmvn.map_err(|error| error.in_file(path))?))
            }
            Statistics::Speaker if !corpus.folder.speakers.is_empty() => {
                let groups = corpus.by_speaker(entries);
                let cmvns = match find(&corpus.folder.path, &["cmvn.scp", "cmvn.ark"]) {
                    Some(path) => corpus.load(&path, &groups, normalize)?,
                    None => corpus.compute(&groups, normalize, is_stopped)?,
                };
                Ok(Self::BySpeaker(cmvns))
            }
            Statistics::Speaker | Statistics::Utterance => {
                Ok(Self::ByUtterance(UtteranceCmvn(normalize)))
            }
        }
    }

    pub fn apply(&self, mut frames: Array2<f32>, speaker: Option<usize>) -> Result<Array2<f32>> {
        let cmvn = match self {
            Self::None => None,
            Self::ByUtterance(cmvn) => return Ok(cmvn.apply(frames.view())?),
            Self::Global(cmvn) => Some(cmvn),
            Self::BySpeaker(cmvns) => speaker.and_then(|speaker| cmvns[speaker].as_ref()),
        };
        if let Some(cmvn) = cmvn {
            cmvn.apply_in_place(frames.view_mut())?;
        }
        Ok(frames)
    }
}

impl Opening<'_> {
    /// Each speaker's entries, less those without frames.
    fn by_speaker(self, entries: &[usize]) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new(); self.folder.speakers.len()];
        for &entry in entries.iter().filter(|&&entry| self.folder.lengths[entry] > 0) {
            if let Some(speaker) = self.folder.speaker_number(entry) {
                groups[speaker].push(entry);
            }
        }
        groups
    }

    fn saved(self, object: Object, normalize: Normalize) -> Result<CompactCmvn> {
        let matrix = object.into_matrix().unwrap_or_default();
        let stats = CmvnStats::from_kaldi(matrix.view())?;
        let (found, expected) = (matrix.ncols() - 1, self.width);
        if found != expected {
            return Err(seq::Error::Count { what: "values a frame", expected, found }.into());
        }
        Ok(CompactCmvn::new(&stats, normalize)?)
    }

    fn load(
        self,
        path: &Path,
        groups: &[Vec<usize>],
        normalize: Normalize,
    ) -> Result<Vec<Option<CompactCmvn>>> {
        let names = &self.folder.speakers;
        let numbers: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
        let mut cmvns = vec![None; names.len()];
        for entry in Reader::open(path)? {
            let (name, object) = entry?;
            // A subset of a folder often keeps the statistics of the whole.
            let Some(&speaker) = numbers.get(&*name).filter(|&&at| !groups[at].is_empty()) else {
                continue;
            };
            let cmvn =
                self.saved(object, normalize).map_err(|error| error.in_entry(path, &name))?;
            if cmvns[speaker].replace(cmvn).is_some() {
                return Err(Error::DuplicateId.in_entry(path, &name));
            }
        }
        for (speaker, group) in groups.iter().enumerate() {
            if let (Some(&entry), None) = (group.first(), &cmvns[speaker]) {
                let (speaker, path) = (names[speaker].clone(), path.to_owned());
                return Err(self.features.blame(entry, Error::NoStatistics { speaker, path }));
            }
        }
        Ok(cmvns)
    }

    fn compute(
        self,
        groups: &[Vec<usize>],
        normalize: Normalize,
        is_stopped: &(dyn Fn() -> bool + Sync),
    ) -> Result<Vec<Option<CompactCmvn>>> {
        let of_speaker = |features: &mut Features, group: &Vec<usize>| {
            let mut stats = CmvnStats::new();
            for &entry in group {
                if is_stopped() {
                    return Err(Error::Stopped);
                }
                let frames = features.read(entry, self.folder, Some(self.width))?;
                stats.accumulate(frames.view()).map_err(|error| features.blame(entry, error))?;
            }
            Ok(CompactCmvn::new(&stats, normalize).ok())
        };
        // Collected whole, so that the error is the first on any threads.
        let cmvns: Vec<_> =
            groups.par_iter().map_init(|| self.features.clone(), of_speaker).collect();
        cmvns.into_iter().collect()
    }
}
