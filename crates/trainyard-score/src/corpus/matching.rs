//! Pairing references and hypotheses by id.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::text::{Folding, normalize};
use crate::{Error, Missing, Options, Side, Surplus};

/// The text of one utterance, with its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transcript<'a> {
    /// What pairs it with the other side.
    pub id: &'a str,
    /// Its words.
    pub text: &'a str,
    /// Where it came from, for messages.
    pub line: u64,
}

impl Transcript<'_> {
    pub(crate) fn blame(self, side: Side, cause: Error) -> Error {
        Error::Transcript { side, id: self.id.to_owned(), line: self.line, cause: Box::new(cause) }
    }
}

/// The transcripts that found no partner.
#[derive(Clone, Debug, Default)]
pub(super) struct Ids<'a> {
    pub missing: Vec<Transcript<'a>>,
    pub extra: Vec<Transcript<'a>>,
    pub duplicates: Vec<(Side, Transcript<'a>)>,
}

impl<'a> Ids<'a> {
    pub fn map_texts<'b>(self, map: &mut impl FnMut(&'a str) -> &'b str) -> Ids<'b> {
        let mut map =
            |Transcript { id, text, line }| Transcript { id: map(id), text: map(text), line };
        Ids {
            missing: self.missing.into_iter().map(&mut map).collect(),
            extra: self.extra.into_iter().map(&mut map).collect(),
            duplicates: self.duplicates.into_iter().map(|(side, one)| (side, map(one))).collect(),
        }
    }
}

pub(super) struct Matched<'a> {
    /// Each reference, with its hypothesis if it has one.
    pub pairs: Vec<(Transcript<'a>, Option<Transcript<'a>>)>,
    pub ids: Ids<'a>,
}

/// Whether both sides list the same rising ids, as Kaldi's files do, so that none can repeat.
pub(super) fn are_in_step<'a>(
    options: &Options,
    mut references: impl Iterator<Item = Transcript<'a>>,
    mut hypotheses: impl Iterator<Item = Transcript<'a>>,
) -> bool {
    let folding = Folding::of_ids(options);
    let mut last = None;
    let all_matched = references.all(|reference| {
        let before = last.replace(normalize(reference.id, folding));
        before < last && hypotheses.next().is_some_and(|other| other.id == reference.id)
    });
    all_matched && hypotheses.next().is_none()
}

pub(super) fn by_id<'a>(
    options: &Options,
    references: impl Iterator<Item = Transcript<'a>>,
    hypotheses: impl Iterator<Item = Transcript<'a>>,
) -> Result<Matched<'a>, Error> {
    let expected = references.size_hint().0;
    let folding = Folding::of_ids(options);
    let mut ids = Ids::default();
    let mut slots: Vec<[Option<Transcript<'a>>; 2]> = Vec::with_capacity(expected);
    let mut by_id: HashMap<Cow<'a, str>, usize> =
        HashMap::with_capacity_and_hasher(expected, Default::default());
    let references = references.map(|transcript| (Side::Reference, transcript));
    let hypotheses = hypotheses.map(|transcript| (Side::Hypothesis, transcript));
    for (side, transcript) in references.chain(hypotheses) {
        let slot = *by_id.entry(normalize(transcript.id, folding)).or_insert_with(|| {
            slots.push([None; 2]);
            slots.len() - 1
        });
        match (&mut slots[slot][side as usize], options.duplicates) {
            (vacant @ None, _) => *vacant = Some(transcript),
            (Some(_), Surplus::Skip) => ids.duplicates.push((side, transcript)),
            (Some(first), Surplus::Error) => {
                return Err(transcript.blame(side, Error::DuplicateId { first_line: first.line }));
            }
        }
    }

    let sort = |[reference, hypothesis]: [Option<Transcript<'a>>; 2]| {
        ids.missing.extend(reference.filter(|_| hypothesis.is_none()));
        ids.extra.extend(hypothesis.filter(|_| reference.is_none()));
        Some((reference?, hypothesis))
    };
    let pairs = slots.into_iter().filter_map(sort).collect();
    if let (Some(first), Missing::Error) = (ids.missing.first(), options.missing) {
        let cause = Error::MissingHypothesis { count: ids.missing.len() };
        return Err(first.blame(Side::Reference, cause));
    }
    if let (Some(first), Surplus::Error) = (ids.extra.first(), options.extra) {
        let cause = Error::ExtraHypothesis { count: ids.extra.len() };
        return Err(first.blame(Side::Hypothesis, cause));
    }
    Ok(Matched { pairs, ids })
}

/// Each reference that a report counts, with the entry of a map that has its id.
///
/// In errors, the map is the side of the hypotheses.
pub(crate) fn look_up<'a>(
    options: &Options,
    references: impl Iterator<Item = Transcript<'a>>,
    entries: impl Iterator<Item = Transcript<'a>>,
) -> Result<Vec<(Transcript<'a>, Option<Transcript<'a>>)>, Error> {
    let options = Options { missing: Missing::Skip, extra: Surplus::Skip, ..*options };
    Ok(by_id(&options, references, entries)?.pairs)
}
