//! The page's tables of groups and of speakers, with all systems side by side.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::views::wording::points;
use crate::{Evaluation, Tally, Utterance};

/// A browser takes seconds to lay out more rows than these.
const MOST_ROWS: usize = 5000;

pub struct Breakdown<'a> {
    evaluation: &'a Evaluation<'a>,
    pub kind: Kind,
    /// By the first system's rate, highest first.
    pub rows: Vec<Row<'a>>,
    /// How many rows there would be without the limit.
    pub count: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Group,
    Speaker,
}

pub struct Row<'a> {
    pub name: &'a str,
    /// One for each system.
    pub tallies: Vec<Tally>,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Group => "group",
            Self::Speaker => "speaker",
        }
    }
}

impl<'a> Breakdown<'a> {
    /// The groups if there are any, and the speakers if they tell something else.
    pub fn all(evaluation: &'a Evaluation<'a>) -> Vec<Self> {
        let groups = evaluation.groups().map(|_| Self::new(evaluation, Kind::Group));
        let speakers = Self::new(evaluation, Kind::Speaker);
        let utterances = evaluation.systems()[0].report().utterances();
        // Ids that name no speaker give one row, or one for each utterance.
        let are_named = (2..utterances.len()).contains(&speakers.count);
        let are_the_groups = groups.as_ref().is_some_and(|groups| {
            utterances.iter().all(|one| groups.name_of(one) == speakers.name_of(one))
        });
        groups.into_iter().chain((are_named && !are_the_groups).then_some(speakers)).collect()
    }

    fn new(evaluation: &'a Evaluation<'a>, kind: Kind) -> Self {
        let mut breakdown = Self { evaluation, kind, rows: Vec::new(), count: 0 };
        let systems = evaluation.systems();
        let mut rows = BTreeMap::new();
        for (index, system) in systems.iter().enumerate() {
            for (name, tally) in system.report().tally_by(|one| breakdown.name_of(one)) {
                rows.entry(name).or_insert_with(|| vec![Tally::default(); systems.len()])[index] =
                    tally;
            }
        }
        breakdown.count = rows.len();
        breakdown.rows = rows.into_iter().map(|(name, tallies)| Row { name, tallies }).collect();
        breakdown.rows.sort_by_key(|row| Reverse(row.tallies[0].counts().errors()));
        breakdown.rows.truncate(MOST_ROWS);
        let rate = |row: &Row| row.tallies[0].error_rate().unwrap_or(-1.0);
        breakdown.rows.sort_by(|one, other| rate(other).total_cmp(&rate(one)));
        breakdown
    }

    pub fn name_of(&self, utterance: &Utterance<'a>) -> &'a str {
        match self.kind {
            Kind::Group => {
                self.evaluation.groups().and_then(|groups| groups.of(utterance)).unwrap_or_default()
            }
            Kind::Speaker => self.evaluation.speaker(utterance),
        }
    }
}

impl Row<'_> {
    /// A later system's rate less the first's, if both scored as many utterances.
    pub fn difference(&self, tally: &Tally) -> String {
        let first = self.tallies[0];
        match (first.error_rate(), tally.error_rate()) {
            (Some(old), Some(new)) if first.utterances() == tally.utterances() => points(new - old),
            _ => "n/a".to_owned(),
        }
    }
}
