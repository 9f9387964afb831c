//! Which group each reference belongs to.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::corpus::look_up;
use crate::text::{Folding, normalize};
use crate::{Error, Report, Scorer, Side, Tally, Transcript, Utterance};

/// The group of each reference, such as its speaker, its recording or its language.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Groups {
    names: Vec<String>,
    /// For each reference, a position in `names`.
    numbers: Vec<usize>,
}

impl Groups {
    /// Takes the name of each reference's group, in the references' order. Names are compared in
    /// NFC with single spaces, and their case counts.
    pub fn new(names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let mut known = HashMap::<String, usize>::default();
        let mut distinct = Vec::new();
        let mut number = |name: &str| {
            known.get(name).copied().unwrap_or_else(|| {
                known.insert(name.to_owned(), distinct.len());
                distinct.push(name.to_owned());
                distinct.len() - 1
            })
        };
        let numbers = names
            .into_iter()
            .map(|name| number(&normalize(name.as_ref(), Folding::None)))
            .collect();
        Self { names: distinct, numbers }
    }

    /// Takes a map such as Kaldi's `utt2spk`, in which each entry's text is a group's name.
    ///
    /// Ids match as the `scorer` matches them. The map may have more ids than the references, but
    /// a reference that it lacks is an [`Error::Transcript`].
    pub fn by_id<'a>(
        scorer: &Scorer,
        references: impl IntoIterator<Item = Transcript<'a>>,
        map: impl IntoIterator<Item = Transcript<'a>>,
    ) -> Result<Self, Error> {
        let found = look_up(&scorer.options, references.into_iter(), map.into_iter())?;
        let mut lacking = found.iter().filter(|(_, entry)| entry.is_none());
        if let Some((first, _)) = lacking.next() {
            let cause = Error::NoGroup { count: 1 + lacking.count() };
            return Err(first.blame(Side::Reference, cause));
        }
        Ok(Self::new(found.iter().filter_map(|(_, entry)| entry.map(|entry| entry.text))))
    }

    /// The groups' names, in the order in which they first appear.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The name of an utterance's group, unless it is of a longer corpus.
    pub fn of(&self, utterance: &Utterance) -> Option<&str> {
        self.numbers.get(utterance.index).map(|&number| self.names[number].as_str())
    }

    /// The totals of each group that has a scored utterance.
    pub fn tallies(&self, report: &Report) -> BTreeMap<&str, Tally> {
        report.tally_by(|utterance| self.of(utterance).unwrap_or_default())
    }

    pub(super) fn references(&self) -> usize {
        self.numbers.len()
    }

    pub(super) fn number_of(&self, utterance: &Utterance) -> usize {
        self.numbers[utterance.index]
    }
}
