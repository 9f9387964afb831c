//! The errors on chosen words and phrases, and on all the others.

use std::iter::Sum;

use crate::corpus::look_up;
use crate::text::{is_unspaced, tokens};
use crate::{Counts, Error, Options, Pair, Report, Scorer, Transcript, Unit, Utterance};

/// Words or phrases whose errors are counted apart: one list, or one for each reference.
///
/// A substitution or deletion belongs to its reference token, and an insertion to the inserted
/// token. The tokens of a phrase are keywords only where the whole phrase stands.
///
/// ```
/// use trainyard_score::{Keywords, Scorer};
///
/// let scorer = Scorer::default();
/// let report = scorer.score(&["a new train to new york"], &["a train to new yolk"])?;
/// let counts = Keywords::shared(&scorer, ["new york"]).counts(&report);
/// assert_eq!(counts.keywords.error_rate(), Some(1.0 / 2.0));
/// assert_eq!(counts.others.error_rate(), Some(1.0 / 4.0));
/// # Ok::<(), trainyard_score::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Keywords {
    lists: Lists,
    /// Whether tokens are letters with spaces between words, so that `cat` is not in `scatter`.
    has_spaces: bool,
}

#[derive(Clone, Debug)]
enum Lists {
    Shared(List),
    Each(Vec<List>),
}

/// Phrases as the scorer's tokens, in rising order.
#[derive(Clone, Debug)]
struct List(Vec<Vec<String>>);

/// The counts of an utterance or a corpus, in two parts that add up to the whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KeywordCounts {
    /// Those of the keywords.
    pub keywords: Counts,
    /// Those of all other tokens.
    pub others: Counts,
}

impl Keywords {
    /// One list for all references. The `scorer` normalises it as it does their text.
    pub fn shared(scorer: &Scorer, keywords: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self::new(scorer, Lists::Shared(List::new(scorer, keywords)))
    }

    /// One list for each reference, in their order.
    pub fn for_each(
        scorer: &Scorer,
        lists: impl IntoIterator<Item: IntoIterator<Item: AsRef<str>>>,
    ) -> Self {
        let lists = lists.into_iter().map(|list| List::new(scorer, list));
        Self::new(scorer, Lists::Each(lists.collect()))
    }

    /// One list for each id, which `split` makes of an entry's text. A reference without an entry
    /// has no keywords, and an entry without a reference is not used. It is an error if none is.
    pub fn by_id<'a, I: Iterator<Item = &'a str>>(
        scorer: &Scorer,
        references: impl IntoIterator<Item = Transcript<'a>>,
        entries: impl IntoIterator<Item = Transcript<'a>>,
        split: impl Fn(&'a str) -> I,
    ) -> Result<Self, Error> {
        let mut entries = entries.into_iter().peekable();
        let first = entries.peek().copied();
        let found = look_up(&scorer.options, references.into_iter(), entries)?;
        if let Some(first) = first.filter(|_| found.iter().all(|(_, entry)| entry.is_none())) {
            return Err(Error::UnusedKeywords { first_id: first.id.to_owned() });
        }
        let texts = found.iter().map(|(_, entry)| entry.map_or("", |entry| entry.text));
        Ok(Self::for_each(scorer, texts.map(split)))
    }

    fn new(scorer: &Scorer, lists: Lists) -> Self {
        let Options { unit, ignore_spaces, .. } = scorer.options;
        Self { lists, has_spaces: unit == Unit::Char && !ignore_spaces }
    }

    /// How many references the lists are for, unless one serves all.
    pub(super) fn references(&self) -> Option<usize> {
        match &self.lists {
            Lists::Shared(_) => None,
            Lists::Each(lists) => Some(lists.len()),
        }
    }

    /// The counts of a whole corpus.
    pub fn counts(&self, report: &Report) -> KeywordCounts {
        report.utterances().iter().map(|utterance| self.counts_of(utterance)).sum()
    }

    /// The counts of one utterance.
    pub fn counts_of(&self, utterance: &Utterance) -> KeywordCounts {
        let (mut keywords, mut others) = (Vec::new(), Vec::new());
        for (pair, is_keyword) in utterance.alignment.pairs().zip(self.steps(utterance)) {
            if is_keyword { keywords.push(pair.op) } else { others.push(pair.op) }
        }
        KeywordCounts { keywords: Counts::of(&keywords), others: Counts::of(&others) }
    }

    /// Whether each step of the utterance's alignment belongs to a keyword.
    pub(crate) fn steps(&self, utterance: &Utterance) -> Vec<bool> {
        let pairs: Vec<_> = utterance.alignment.pairs().collect();
        let list = match &self.lists {
            Lists::Shared(list) => Some(list),
            Lists::Each(lists) => lists.get(utterance.index),
        };
        let Some(list) = list else { return vec![false; pairs.len()] };
        let marks = |tokens: Vec<&str>| list.marks(&tokens, self.has_spaces).into_iter();
        let mut said = marks(pairs.iter().filter_map(|pair| pair.reference).collect());
        let mut written = marks(pairs.iter().filter_map(|pair| pair.hypothesis).collect());
        let step = |pair: &Pair<&str>| {
            let said = pair.reference.and_then(|_| said.next());
            let written = pair.hypothesis.and_then(|_| written.next());
            said.or(written).unwrap_or(false)
        };
        pairs.iter().map(step).collect()
    }
}

impl List {
    fn new(scorer: &Scorer, texts: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let phrase = |text: &str| -> Vec<String> {
            tokens(&scorer.normalize(text), scorer.options.unit).map(str::to_owned).collect()
        };
        let mut phrases: Vec<_> = texts.into_iter().map(|text| phrase(text.as_ref())).collect();
        phrases.retain(|phrase| !phrase.is_empty());
        phrases.sort_unstable();
        phrases.dedup();
        Self(phrases)
    }

    /// Whether each token lies within one of the phrases.
    fn marks(&self, tokens: &[&str], has_spaces: bool) -> Vec<bool> {
        let is_inside_word = |at: usize| {
            let is_letter = |at: usize| tokens.get(at).is_some_and(|token| is_spaced(token));
            has_spaces && at > 0 && is_letter(at - 1) && is_letter(at)
        };
        let mut marks = vec![false; tokens.len()];
        for start in (0..tokens.len()).filter(|&start| !is_inside_word(start)) {
            let ends = self.lengths_at(&tokens[start..]).map(|length| start + length);
            if let Some(end) = ends.filter(|&end| !is_inside_word(end)).last() {
                marks[start..end].fill(true);
            }
        }
        marks
    }

    /// The lengths of the phrases that `tokens` begin with, shortest first.
    fn lengths_at(&self, tokens: &[&str]) -> impl Iterator<Item = usize> {
        let mut phrases = &self.0[..];
        let shortest_left = tokens.iter().enumerate().map_while(move |(depth, &token)| {
            let order =
                |phrase: &Vec<String>| phrase.get(depth).map(String::as_str).cmp(&Some(token));
            phrases = &phrases[phrases.partition_point(|phrase| order(phrase).is_lt())..];
            phrases = &phrases[..phrases.partition_point(|phrase| order(phrase).is_eq())];
            Some((depth + 1, phrases.first()?.len()))
        });
        shortest_left.filter_map(|(read, length)| (read == length).then_some(length))
    }
}

/// Whether a token is a letter of a script that puts spaces between its words.
fn is_spaced(token: &str) -> bool {
    token.chars().all(|letter| letter.is_alphanumeric() && !is_unspaced(letter))
}

impl Sum for KeywordCounts {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            keywords: sum.keywords + part.keywords,
            others: sum.others + part.others,
        })
    }
}
