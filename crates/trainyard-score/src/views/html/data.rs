//! The utterances as the page's script takes them; `templates/score/corpus.js` is the other end.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

use super::breakdown::Breakdown;
use crate::{Counts, Evaluation, Op, Pair, System, Unit, Utterance};

/// A browser takes seconds to open or search more utterances than these.
const MOST_UTTERANCES: usize = 200_000;
/// Stands for a space within a token. Normalised text has no other white space than the space.
const INNER_SPACE: &str = "\u{a0}";

#[derive(Serialize)]
pub struct Data<'a> {
    systems: Vec<String>,
    /// What a token is, in the plural.
    tokens: &'static str,
    /// Whether a space stands between tokens.
    spaced: bool,
    breakdowns: Vec<&'static str>,
    utterances: Rows<'a>,
}

struct Rows<'a> {
    evaluation: &'a Evaluation<'a>,
    breakdowns: &'a [Breakdown<'a>],
    /// For each listed reference, each system's utterance if it scored one.
    listed: Vec<Vec<Option<&'a Utterance<'a>>>>,
    unlisted: usize,
}

/// A reference's position, id and name in each breakdown, and each system's alignment.
#[derive(Serialize)]
struct Row<'a>(usize, String, Vec<&'a str>, Vec<Option<Aligned>>);

/// Substitutions, deletions, insertions and reference length; a letter for each step, which is a
/// capital on a keyword; the reference's tokens, unless they are those of the system before; and
/// the hypothesis's tokens that are no matches.
#[derive(Serialize)]
struct Aligned([u64; 4], String, Option<String>, String);

impl<'a> Data<'a> {
    pub fn new(evaluation: &'a Evaluation<'a>, breakdowns: &'a [Breakdown<'a>]) -> Self {
        let systems = evaluation.systems();
        let mut by_position = BTreeMap::new();
        for (index, system) in systems.iter().enumerate() {
            for utterance in system.report().utterances() {
                let row = by_position.entry(utterance.index);
                row.or_insert_with(|| vec![None; systems.len()])[index] = Some(utterance);
            }
        }
        let mut listed: Vec<_> = by_position.into_values().collect();
        let unlisted = listed.len().saturating_sub(MOST_UTTERANCES);
        if unlisted > 0 {
            listed.sort_by_cached_key(|row| {
                Reverse(row.iter().flatten().map(|one| one.alignment.counts().errors()).max())
            });
            listed.truncate(MOST_UTTERANCES);
        }
        Self {
            systems: systems.iter().map(System::shown_name).collect(),
            tokens: evaluation.names().1,
            spaced: evaluation.method().options().unit != Unit::Char,
            breakdowns: breakdowns.iter().map(|breakdown| breakdown.kind.name()).collect(),
            utterances: Rows { evaluation, breakdowns, listed, unlisted },
        }
    }

    pub fn listed(&self) -> usize {
        self.utterances.listed.len()
    }

    pub fn unlisted(&self) -> usize {
        self.utterances.unlisted
    }
}

/// Rows are made as they are written.
impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.listed.iter().filter_map(|scored| self.row(scored)))
    }
}

impl<'a> Rows<'a> {
    fn row(&self, scored: &[Option<&'a Utterance<'a>>]) -> Option<Row<'a>> {
        let any = scored.iter().flatten().next()?;
        let id = any.id.map_or_else(|| (any.index + 1).to_string(), str::to_owned);
        let names = self.breakdowns.iter().map(|breakdown| breakdown.name_of(any)).collect();
        let mut last_reference = None;
        let mut aligned = |utterance: &'a Utterance| {
            let reference = Some(utterance.alignment.reference());
            let is_new = std::mem::replace(&mut last_reference, reference) != reference;
            self.aligned(utterance, is_new)
        };
        Some(Row(any.index, id, names, scored.iter().map(|one| one.map(&mut aligned)).collect()))
    }

    fn aligned(&self, utterance: &Utterance, has_reference: bool) -> Aligned {
        let pairs = || utterance.alignment.pairs();
        let keywords = self.evaluation.keywords().map(|keywords| keywords.steps(utterance));
        let steps = pairs().enumerate().map(|(index, pair)| {
            let is_keyword = keywords.as_ref().is_some_and(|steps| steps[index]);
            if is_keyword { letter(pair).to_ascii_uppercase() } else { letter(pair) }
        });
        let reference = has_reference.then(|| joined(pairs().filter_map(|pair| pair.reference)));
        let changed = pairs().filter(|pair| pair.op != Op::Match);
        let counts @ Counts { substitutions, deletions, insertions, .. } =
            utterance.alignment.counts();
        Aligned(
            [substitutions, deletions, insertions, counts.reference_length()],
            steps.collect(),
            reference,
            joined(changed.filter_map(|pair| pair.hypothesis)),
        )
    }
}

fn letter(pair: Pair<&str>) -> char {
    match pair.op {
        Op::Match => 'm',
        Op::Substitution => 's',
        Op::Deletion => 'd',
        Op::Insertion => 'i',
        Op::Omission => 'o',
        Op::Addition => 'a',
        Op::Compound if pair.hypothesis.is_some() => 'c',
        // The hypothesis joins it to the word before.
        Op::Compound => 'j',
    }
}

fn joined<'a>(tokens: impl Iterator<Item = &'a str>) -> String {
    let mut text = String::new();
    for token in tokens {
        if !text.is_empty() {
            text.push(' ');
        }
        if token.contains(' ') {
            text.push_str(&token.replace(' ', INNER_SPACE));
        } else {
            text.push_str(token);
        }
    }
    text
}
