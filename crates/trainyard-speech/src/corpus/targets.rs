//! The targets of a corpus: texts turned into labels, or alignments.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use trainyard_ctc::Vocabulary;
use trainyard_io::kaldi::Reader;
use trainyard_io::transcript::{self, Format};

use super::folder::{Join, find};
use crate::{Error, Result};

const ALIGNMENTS: [&str; 5] = ["ali.scp", "ali.ark", "ali.ark.gz", "ali.gz", "labels.ark"];

/// What the targets of a [`Corpus`](crate::Corpus) are.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Targets {
    /// The file `text`, spelt in [its own characters](Vocabulary::of_characters). Another folder
    /// has other characters, so open that with [`Text`](Self::Text) and this one's vocabulary.
    Characters,
    /// The file `text`, spelt with these tokens.
    Text(Box<Vocabulary>),
    /// A class for each frame, from the first that the folder has of `ali.scp`, `ali.ark`,
    /// `ali.ark.gz`, `ali.gz` and `labels.ark`.
    Alignments,
    /// A class for each frame, from this ark or scp.
    AlignmentsIn(PathBuf),
    /// Each utterance has no targets.
    None,
}

#[derive(Debug, Default)]
pub(super) struct Labels {
    pub vocabulary: Option<Vocabulary>,
    by_entry: Vec<Box<[u32]>>,
}

impl Labels {
    pub fn read(
        folder: &Path,
        targets: Targets,
        lengths: &[usize],
        join: &mut Join,
    ) -> Result<Self> {
        match targets {
            Targets::Characters => Self::spell(&folder.join("text"), None, join),
            Targets::Text(vocabulary) => Self::spell(&folder.join("text"), Some(*vocabulary), join),
            Targets::Alignments => {
                let absent = || Error::NoAlignments { names: &ALIGNMENTS }.in_file(folder);
                Self::align(&find(folder, &ALIGNMENTS).ok_or_else(absent)?, lengths, join)
            }
            Targets::AlignmentsIn(path) => Self::align(&path, lengths, join),
            Targets::None => Ok(Self::default()),
        }
    }

    pub fn of(&self, entry: usize) -> &[u32] {
        self.by_entry.get(entry).map_or(&[], |labels| labels)
    }

    fn spell(path: &Path, vocabulary: Option<Vocabulary>, join: &mut Join) -> Result<Self> {
        let lines = transcript::read(path, Some(Format::Kaldi))?;
        let mut texts =
            join.column(path, lines.utterances().map(|line| Ok((line.id, line.text))))?;
        for (text, _) in texts.iter_mut().zip(&join.is_kept).filter(|(_, is_kept)| !**is_kept) {
            *text = "";
        }
        let vocabulary =
            vocabulary.unwrap_or_else(|| Vocabulary::of_characters(texts.iter().copied()));
        let spell = |(entry, text): (usize, &&str)| match vocabulary.labels(text) {
            Ok(labels) => Ok(labels.into_iter().map(|label| label as u32).collect()),
            Err(error) => Err(Error::from(error).in_entry(path, join.features.id(entry))),
        };
        // Collected whole, so that the error is the first on any threads.
        let spelt: Vec<_> = texts.par_iter().enumerate().map(spell).collect();
        let by_entry = spelt.into_iter().collect::<Result<_>>()?;
        Ok(Self { vocabulary: Some(vocabulary), by_entry })
    }

    fn align(path: &Path, lengths: &[usize], join: &mut Join) -> Result<Self> {
        let alignments = Reader::open(path)?.int_vectors().map(|entry| {
            let (id, classes) = entry?;
            if let Some(&class) = classes.iter().find(|&&class| class < 0) {
                return Err(Error::NegativeClass { class }.in_entry(path, &id));
            }
            Ok((id, classes.into_iter().map(i32::unsigned_abs).collect()))
        });
        let by_entry: Vec<Box<[u32]>> = join.column(path, alignments)?;
        for entry in (0..lengths.len()).filter(|&entry| join.is_kept[entry]) {
            let (frames, targets) = (lengths[entry], by_entry[entry].len());
            if frames != targets {
                let error = Error::TargetMismatch { frames, targets, path: path.to_owned() };
                return Err(join.features.blame(entry, error));
            }
        }
        Ok(Self { vocabulary: None, by_entry })
    }
}
