//! Matches hypotheses to references.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};

use super::{Format, Transcript, Utterance};
use crate::error::{Error, Place, Result};

/// What to do with a reference that has no hypothesis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Missing {
    /// Fail, naming it.
    #[default]
    Error,
    /// Leave it out.
    Skip,
    /// Pair it with no words.
    Empty,
}

/// A reference and its hypothesis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair<'a> {
    /// The reference utterance.
    pub reference: Utterance<'a>,
    /// The hypothesis's text.
    pub hypothesis: &'a str,
}

/// The result of [`pair`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Paired<'a> {
    /// The pairs, in the reference's order.
    pub pairs: Vec<Pair<'a>>,
    /// References that had no hypothesis, whether skipped or paired with no words.
    pub missing: Vec<Utterance<'a>>,
    /// Hypotheses that have no reference.
    pub extra: Vec<Utterance<'a>>,
}

/// Matches utterances by id or, if neither file has ids, by position.
///
/// Without ids the counts must agree, whatever `missing` says, since nothing shows which line is
/// absent. Surplus empty lines at the end of a file do not count.
pub fn pair<'a>(
    reference: &'a Transcript,
    hypothesis: &'a Transcript,
    missing: Missing,
) -> Result<Paired<'a>> {
    let (references, hypotheses) = (reference.utterances(), hypothesis.utterances());
    let both = || references.clone().zip(hypotheses.clone());
    let in_order = || Paired {
        pairs: both()
            .map(|(reference, other)| Pair { reference, hypothesis: other.text })
            .collect(),
        ..Paired::default()
    };
    if reference.has_ids != hypothesis.has_ids {
        let (with, without) =
            if reference.has_ids { (reference, hypothesis) } else { (hypothesis, reference) };
        let cause = format!("it has no utterance ids, but {} has", with.path.display());
        return Err(Error::AmbiguousFormat { place: Place::file(&without.path), cause });
    }
    let (expected, found) = (references.len(), hypotheses.len());
    if !reference.has_ids {
        let mut surplus = references.clone().skip(found).chain(hypotheses.clone().skip(expected));
        if surplus.all(|utterance| utterance.text.is_empty()) {
            return Ok(in_order());
        }
        return Err(Place::file(&hypothesis.path).malformed(format!(
            "it has {found} lines and {} has {expected}; without ids, lines are matched by position",
            reference.path.display()
        )));
    }
    if expected == found && both().all(|(a, b)| a.id == b.id) {
        return Ok(in_order());
    }
    let fold_case = [reference, hypothesis].iter().any(|file| file.format == Format::Trn);
    if fold_case {
        index_by_id(reference, fold_case)?;
    }
    let mut unused = index_by_id(hypothesis, fold_case)?;
    let mut paired = Paired::default();
    for reference in references {
        let text =
            unused.remove(&key(reference.id, fold_case)).map(|at| hypothesis.utterance(at).text);
        if text.is_none() {
            paired.missing.push(reference);
        }
        if text.is_some() || missing == Missing::Empty {
            paired.pairs.push(Pair { reference, hypothesis: text.unwrap_or_default() });
        }
    }
    if let (Missing::Error, Some(first)) = (missing, paired.missing.first()) {
        let (place, count) = (Place::line(&reference.path, first.line), paired.missing.len());
        return Err(Error::MissingHypothesis { place, id: first.id.to_owned(), count });
    }
    paired.extra = unused.into_values().map(|index| hypothesis.utterance(index)).collect();
    paired.extra.sort_unstable_by_key(|utterance| utterance.line);
    Ok(paired)
}

fn key(id: &str, fold_case: bool) -> Cow<'_, str> {
    if fold_case { id.to_ascii_lowercase().into() } else { id.into() }
}

/// Each id's position, or an error for the first that repeats.
pub(super) fn index_by_id(
    transcript: &Transcript,
    fold_case: bool,
) -> Result<HashMap<Cow<'_, str>, usize>> {
    let mut positions = HashMap::with_capacity(transcript.spans.len());
    for (index, Utterance { id, line, .. }) in transcript.utterances().enumerate() {
        if let Some(first) = positions.insert(key(id, fold_case), index) {
            let (place, first_line) =
                (Place::line(&transcript.path, line), transcript.spans[first].line);
            return Err(Error::DuplicateId { place, id: id.to_owned(), first_line });
        }
    }
    Ok(positions)
}
