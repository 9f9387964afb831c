//! The files of a data folder, joined by the ids of `feats.scp`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ndarray::Array2;
use trainyard_io::kaldi::{Reader, Script};
use trainyard_io::transcript::{self, Format};

use super::targets::{Labels, Targets};
use crate::{Error, Result};

/// `feats.scp`, whose *entries* number the utterances.
#[derive(Clone, Debug)]
pub(super) struct Features {
    pub script: Script,
    pub path: PathBuf,
}

impl Features {
    pub fn id(&self, entry: usize) -> &str {
        self.script.key(entry).expect("entries come from the script")
    }

    pub fn blame(&self, entry: usize, error: impl Into<Error>) -> Error {
        error.into().in_entry(&self.path, self.id(entry))
    }

    /// An entry as it is stored, which must be as long as the folder says.
    pub fn read(
        &mut self,
        entry: usize,
        folder: &Folder,
        expected_width: Option<usize>,
    ) -> Result<Array2<f32>> {
        let Some(matrix) = self.script.read(entry)?.into_matrix() else {
            return Err(self.blame(entry, Error::NotFeatures));
        };
        let ((frames, width), length) = (matrix.dim(), folder.lengths[entry]);
        if frames != length {
            return Err(self.blame(entry, Error::LengthMismatch { frames, length }));
        }
        match expected_width {
            Some(expected) if frames > 0 && width != expected => {
                Err(self.blame(entry, Error::WidthMismatch { width, expected }))
            }
            _ => Ok(matrix),
        }
    }
}

/// What the other files say of each entry.
#[derive(Debug)]
pub(super) struct Folder {
    pub path: PathBuf,
    pub lengths: Vec<usize>,
    pub labels: Labels,
    /// The speakers' names, and the number of each entry's. Both are empty without `utt2spk`.
    pub speakers: Vec<String>,
    speaker_numbers: Vec<usize>,
    pub skipped: Vec<(String, PathBuf)>,
}

impl Folder {
    /// The folder, and the entries that all its files have.
    pub fn read(
        path: &Path,
        features: &mut Features,
        targets: Targets,
        skip_missing: bool,
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<(Self, Vec<usize>)> {
        let listing = features.clone();
        let mut join = Join::new(&listing, skip_missing)?;
        let (speakers, speaker_numbers) = match find(path, &["utt2spk"]) {
            Some(path) => read_speakers(&path, &mut join)?,
            None => Default::default(),
        };
        let lengths = match find(path, &["utt2num_frames"]) {
            Some(path) => read_lengths(&path, &mut join)?,
            None => measure(&mut features.script, is_stopped)?,
        };
        let labels = Labels::read(path, targets, &lengths, &mut join)?;
        let entries = Vec::from_iter((0..lengths.len()).filter(|&entry| join.is_kept[entry]));
        if let ([], [(id, lacking), ..]) = (&entries[..], &join.skipped[..]) {
            return Err(Error::NothingInCommon { id: id.clone(), path: lacking.clone() });
        }
        let (path, skipped) = (path.to_owned(), join.skipped);
        Ok((Self { path, lengths, labels, speakers, speaker_numbers, skipped }, entries))
    }

    pub fn speaker_number(&self, entry: usize) -> Option<usize> {
        self.speaker_numbers.get(entry).copied()
    }

    pub fn speaker(&self, entry: usize) -> Option<&str> {
        Some(&self.speakers[self.speaker_number(entry)?])
    }
}

/// The first of these files that the folder has. A broken link counts, so that it is reported.
pub(super) fn find(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    names.iter().map(|name| folder.join(name)).find(|path| path.symlink_metadata().is_ok())
}

fn read_speakers(path: &Path, join: &mut Join) -> Result<(Vec<String>, Vec<usize>)> {
    let lines = transcript::read(path, Some(Format::Kaldi))?;
    let (mut names, mut numbers) = (Vec::new(), HashMap::new());
    let speakers = lines.utterances().map(|line| {
        let name = line.text.trim();
        if name.is_empty() || name.contains(char::is_whitespace) {
            return Err(Error::InvalidSpeaker.in_entry(path, line.id));
        }
        let number = *numbers.entry(name).or_insert_with(|| {
            names.push(name.to_owned());
            names.len() - 1
        });
        Ok((line.id, number))
    });
    let speakers = join.column(path, speakers)?;
    Ok((names, speakers))
}

fn read_lengths(path: &Path, join: &mut Join) -> Result<Vec<usize>> {
    let lengths = Reader::open(path)?.integers().map(|entry| {
        let (id, length) = entry?;
        let negative = |_| Error::NegativeLength { length }.in_entry(path, &id);
        usize::try_from(length).map_err(negative).map(|frames| (id, frames))
    });
    join.column(path, lengths)
}

fn measure(script: &mut Script, is_stopped: &dyn Fn() -> bool) -> Result<Vec<usize>> {
    let entries = 0..script.keys().len();
    let length = |entry| if is_stopped() { Err(Error::Stopped) } else { Ok(script.length(entry)?) };
    entries.map(length).collect()
}

/// Matches the lines of other files with the entries.
pub(super) struct Join<'a> {
    pub features: &'a Features,
    entries: HashMap<&'a str, usize>,
    skip_missing: bool,
    pub is_kept: Vec<bool>,
    skipped: Vec<(String, PathBuf)>,
}

impl<'a> Join<'a> {
    fn new(features: &'a Features, skip_missing: bool) -> Result<Self> {
        let mut entries = HashMap::with_capacity(features.script.keys().len());
        for (entry, id) in features.script.keys().enumerate() {
            if entries.insert(id, entry).is_some() {
                return Err(features.blame(entry, Error::DuplicateId));
            }
        }
        let is_kept = vec![true; entries.len()];
        Ok(Self { features, entries, skip_missing, is_kept, skipped: Vec::new() })
    }

    /// The value that a file has for each entry, or a default for one that is skipped.
    pub fn column<V: Default>(
        &mut self,
        path: &Path,
        lines: impl Iterator<Item = Result<(impl AsRef<str>, V)>>,
    ) -> Result<Vec<V>> {
        let mut values = Vec::from_iter(self.is_kept.iter().map(|_| None));
        let mut surplus = Vec::new();
        for line in lines {
            let (id, value) = line?;
            let Some(&entry) = self.entries.get(id.as_ref()) else {
                surplus.push(id);
                continue;
            };
            if values[entry].replace(value).is_some() {
                return Err(Error::DuplicateId.in_entry(path, id.as_ref()));
            }
        }
        for entry in (0..values.len()).filter(|&entry| values[entry].is_none()) {
            if std::mem::replace(&mut self.is_kept[entry], false) {
                self.skip(self.features.id(entry), &self.features.path, path)?;
            }
        }
        for id in surplus {
            self.skip(id.as_ref(), path, &self.features.path)?;
        }
        Ok(values.into_iter().map(Option::unwrap_or_default).collect())
    }

    fn skip(&mut self, id: &str, having: &Path, lacking: &Path) -> Result<()> {
        if !self.skip_missing {
            return Err(Error::Unmatched { path: lacking.to_owned() }.in_entry(having, id));
        }
        self.skipped.push((id.to_owned(), lacking.to_owned()));
        Ok(())
    }
}
