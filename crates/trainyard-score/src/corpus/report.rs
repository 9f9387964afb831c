//! The result of scoring a corpus, and what can be read from it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use foldhash::HashMap;
use serde::Serialize;

use super::matching::Ids;
use super::{Bootstrap, Comparison, Interval, Transcript};
use crate::{Counts, Error, Method, Op, Options, Side, Syntax, Tally, TextAlignment};

/// A scored corpus. It prints as the three lines of Kaldi's `compute-wer`.
#[derive(Clone, Debug)]
pub struct Report<'a> {
    pub(crate) options: Options,
    method: Method,
    /// How many references there were, those that were skipped included.
    pub(crate) references: usize,
    utterances: Vec<Utterance<'a>>,
    tally: Tally,
    ids: Ids<'a>,
}

/// One scored utterance.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Utterance<'a> {
    /// Its position among the references.
    pub index: usize,
    /// Its reference's id, if the corpus was matched by id.
    pub id: Option<&'a str>,
    /// Its counts, text and steps.
    pub alignment: TextAlignment<'a>,
}

impl<'a> Utterance<'a> {
    /// The id up to its first `-` or `_`, which by Kaldi's and sclite's custom is the speaker.
    pub fn speaker(&self) -> Option<&'a str> {
        self.id?.split(['-', '_']).next()
    }
}

/// One mistake, and how often it was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Confusion<'a> {
    /// The reference token, unless the mistake is an insertion.
    pub reference: Option<&'a str>,
    /// The hypothesis token, unless the mistake is a deletion.
    pub hypothesis: Option<&'a str>,
    /// How often it was made.
    pub count: u64,
}

impl<'a> Report<'a> {
    pub(super) fn new(
        method: Method,
        references: usize,
        utterances: Vec<Utterance<'a>>,
        ids: Ids<'a>,
    ) -> Self {
        let tally = utterances.iter().map(|one| Tally::from(one.alignment.counts())).sum();
        Self { options: method.options(), method, references, utterances, tally, ids }
    }

    /// The same report, with each text that it borrows exchanged for another, in a fixed order.
    pub(super) fn map_texts<'b>(self, map: &mut impl FnMut(&'a str) -> &'b str) -> Report<'b> {
        let Self { options, method, references, utterances, tally, ids } = self;
        let utterances = utterances.into_iter().map(|Utterance { index, id, alignment }| {
            Utterance { index, id: id.map(&mut *map), alignment: alignment.map_texts(map) }
        });
        let utterances = utterances.collect();
        Report { options, method, references, utterances, tally, ids: ids.map_texts(map) }
    }

    /// Gives ids to the utterances, in their order, for a corpus that was scored by position.
    pub fn with_ids(mut self, ids: impl IntoIterator<Item = &'a str>) -> Self {
        for (utterance, id) in self.utterances.iter_mut().zip(ids) {
            utterance.id = Some(id);
        }
        self
    }

    /// The rules, the normaliser and all else that decided the counts.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The totals.
    pub fn tally(&self) -> Tally {
        self.tally
    }

    /// Each scored utterance, in the references' order.
    pub fn utterances(&self) -> &[Utterance<'a>] {
        &self.utterances
    }

    /// The references that had no hypothesis.
    pub fn missing(&self) -> &[Transcript<'a>] {
        &self.ids.missing
    }

    /// The hypotheses that had no reference.
    pub fn extra(&self) -> &[Transcript<'a>] {
        &self.ids.extra
    }

    /// The transcripts that were left out for repeating an id.
    pub fn duplicates(&self) -> &[(Side, Transcript<'a>)] {
        &self.ids.duplicates
    }

    /// The totals of each group, such as [`Utterance::speaker`] gives.
    pub fn tally_by<K: Ord>(
        &self,
        mut group: impl FnMut(&Utterance<'a>) -> K,
    ) -> BTreeMap<K, Tally> {
        let mut tallies = BTreeMap::<K, Tally>::new();
        for utterance in &self.utterances {
            tallies.entry(group(utterance)).or_default().record(utterance.alignment.counts());
        }
        tallies
    }

    /// The distinct steps of one kind, commonest first, and then in the order of their text.
    pub fn commonest(&self, op: Op) -> Vec<Confusion<'_>> {
        let alignments = self.utterances.iter().map(|utterance| &utterance.alignment);
        let relevant = alignments.filter(|one| !op.is_error() || one.counts().errors() > 0);
        let mut counts = HashMap::<_, u64>::default();
        for pair in relevant.flat_map(TextAlignment::pairs).filter(|pair| pair.op == op) {
            *counts.entry((pair.reference, pair.hypothesis)).or_default() += 1;
        }
        let confusion =
            |((reference, hypothesis), count)| Confusion { reference, hypothesis, count };
        let mut confusions: Vec<_> = counts.into_iter().map(confusion).collect();
        confusions.sort_unstable_by_key(|one| (Reverse(one.count), one.reference, one.hypothesis));
        confusions
    }

    /// [`Bootstrap::interval`] over the utterances.
    pub fn interval(&self, bootstrap: Bootstrap) -> Result<Option<Interval>, Error> {
        bootstrap.interval(self.utterances.iter().map(|one| one.alignment.counts()))
    }

    /// [`Bootstrap::compare`] of this system with a second, on the utterances that both scored.
    ///
    /// Both must have been given the same references, in the same order.
    pub fn compare(
        &self,
        second: &Report<'_>,
        bootstrap: Bootstrap,
    ) -> Result<Option<Comparison>, Error> {
        self.check_paired(second)?;
        let counts = |one: &Utterance| one.alignment.counts();
        bootstrap.compare(self.paired(second).map(|(one, other)| (counts(one), counts(other))))
    }

    /// Fails unless both were scored alike, against the same references.
    pub(crate) fn check_paired(&self, second: &Report<'_>) -> Result<(), Error> {
        if self.method != second.method {
            return Err(Error::NotPaired("options"));
        }
        // Each system may have chosen other alternatives.
        let fixed_text = self.options.reference_syntax == Syntax::Plain;
        let is_same = |(one, other): (&Utterance, &Utterance)| {
            one.id == other.id
                && (!fixed_text || one.alignment.reference() == other.alignment.reference())
        };
        if self.references == second.references && self.paired(second).all(is_same) {
            Ok(())
        } else {
            Err(Error::NotPaired("references"))
        }
    }

    /// The utterances that both scored.
    pub(crate) fn paired<'s>(
        &'s self,
        second: &'s Report<'s>,
    ) -> impl Iterator<Item = (&'s Utterance<'s>, &'s Utterance<'s>)> {
        let mut others = second.utterances.iter().peekable();
        self.utterances.iter().filter_map(move |one| {
            while others.next_if(|other| other.index < one.index).is_some() {}
            Some((one, others.next_if(|other| other.index == one.index)?))
        })
    }
}

impl fmt::Display for Report<'_> {
    /// The lines say `%WER` whatever the unit, and `n/a` for a rate that does not exist.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Kaldi rounds to single precision before it prints, which can decide the last digit.
        let percent = |part: u64, whole: u64| match whole {
            0 => "n/a".to_owned(),
            _ => format!("{:.2}", (100.0 * part as f64 / whole as f64) as f32),
        };
        let counts @ Counts { substitutions, deletions, insertions, .. } = self.tally.counts();
        let (errors, length) = (counts.errors(), counts.reference_length());
        let (wrong, scored) = (self.tally.wrong_utterances(), self.tally.utterances());
        let missing = self.missing().len();
        let partial = if missing > 0 { " [PARTIAL]" } else { "" };
        write!(f, "%WER {} [ {errors} / {length}, ", percent(errors, length))?;
        writeln!(f, "{insertions} ins, {deletions} del, {substitutions} sub ]{partial}")?;
        writeln!(f, "%SER {} [ {wrong} / {scored} ]", percent(wrong, scored))?;
        write!(f, "Scored {scored} sentences, {missing} not present in hyp.")
    }
}
