//! Which parts of a report are shown.

use super::hints::Interface;
use crate::{Confusion, Op, Report, Utterance};

/// What to show beyond the totals, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct View {
    /// Whether text has each rate's interval.
    pub interval: bool,
    /// Whether text and JSON have each speaker's totals.
    pub speakers: bool,
    /// How many of the commonest substitutions, deletions and insertions. A page has 50 otherwise.
    pub confusions: Option<usize>,
    /// Whose alignments text and JSON have.
    pub alignments: Alignments,
    /// Where alignments in text wrap; 100 by default.
    pub columns: usize,
    /// Whether a terminal's codes colour the errors in text.
    pub coloured: bool,
    /// Whose names for the options the notes on a page use.
    pub interface: Interface,
}

impl Default for View {
    fn default() -> Self {
        Self {
            interval: false,
            speakers: false,
            confusions: None,
            alignments: Alignments::None,
            columns: 100,
            coloured: false,
            interface: Interface::default(),
        }
    }
}

/// Which utterances have their alignments shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Alignments {
    /// None of them.
    #[default]
    None,
    /// Those with an error.
    Wrong,
    /// All of them.
    All,
}

impl Alignments {
    pub(super) fn of<'r, 'a>(
        self,
        report: &'r Report<'a>,
    ) -> impl Iterator<Item = &'r Utterance<'a>> {
        let asked = if self == Self::None { &[] } else { report.utterances() };
        asked.iter().filter(move |one| self == Self::All || one.alignment.counts().errors() > 0)
    }
}

/// The commonest substitutions, deletions and insertions, under those names.
pub(super) type Confusions<'a> = [(&'static str, Vec<Confusion<'a>>); 3];

pub(super) fn confusions<'a>(report: &'a Report<'_>, count: usize) -> Confusions<'a> {
    [
        ("substitutions", Op::Substitution),
        ("deletions", Op::Deletion),
        ("insertions", Op::Insertion),
    ]
    .map(|(name, op)| (name, report.commonest(op).into_iter().take(count).collect()))
}
