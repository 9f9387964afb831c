//! Checks that ids can tell utterances apart, within a file and across a set of files.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::iter;

use foldhash::{HashMap, HashMapExt};
use serde_json::{Map, Value};

use super::columns::names_text;
use super::parse::{RawFile, Role, could_be_id, parse_json};
use super::{Format, Transcript, Utterance};
use crate::error::{Error, Place, Result, excerpt};

/// Fails at the first id that repeats.
pub(super) fn check_distinct(transcript: &Transcript) -> Result<()> {
    let fold_case = transcript.format == Format::Trn;
    // Ids in rising order, as Kaldi keeps them, cannot repeat.
    if !fold_case && transcript.utterances().is_sorted_by(|a, b| a.id < b.id) {
        return Ok(());
    }
    let mut lines = HashMap::with_capacity(transcript.spans.len());
    for Utterance { id, line, .. } in transcript.utterances() {
        let key: Cow<str> = if fold_case { id.to_ascii_lowercase().into() } else { id.into() };
        if let Some(first_line) = lines.insert(key, line) {
            let place = Place::line(&transcript.path, line);
            return Err(Error::DuplicateId { place, id: id.to_owned(), first_line });
        }
    }
    Ok(())
}

/// Positions can stand in for ids only if no file has ids and all are equally long, since nothing
/// shows which line is absent. Surplus empty lines at the end of a file are dropped.
pub(super) fn line_up(files: &mut [Transcript]) -> Result<()> {
    let Some(without) = files.iter().find(|file| !file.has_ids) else { return Ok(()) };
    if let Some(with) = files.iter().find(|file| file.has_ids && !file.spans.is_empty()) {
        let cause = format!("it has no utterance ids, but {} has", with.path.display());
        return Err(Error::AmbiguousFormat { place: Place::file(&without.path), cause });
    }
    let shortest = files.iter().min_by_key(|file| file.spans.len()).unwrap_or(without);
    let count = shortest.spans.len();
    let says_more = |file: &&Transcript| file.utterances().skip(count).any(|u| !u.text.is_empty());
    if let Some(longer) = files.iter().find(says_more) {
        return Err(Place::file(&shortest.path).malformed(format!(
            "its number of utterances is {count}, but {} has {}; \
             without ids, lines are matched by position",
            longer.path.display(),
            longer.spans.len()
        )));
    }
    files.iter_mut().for_each(|file| file.spans.truncate(count));
    Ok(())
}

/// JSON records without ids are matched by position. Fails if some other field tells them apart,
/// and shows that they stand in another order than the reference's.
pub(super) fn check_json_order(reference: &RawFile, hypotheses: &[RawFile]) -> Result<()> {
    let first = reference.records().next().map(|(_, line)| parse_json(line, Role::Reference));
    if !matches!(first, Some(Ok((None, _)))) {
        return Ok(());
    }
    let (ours, count) = (other_fields(reference), reference.records().count());
    let theirs = hypotheses.iter().flat_map(|file| iter::repeat(file).zip(other_fields(file)));
    for (hypothesis, (field, values)) in theirs {
        let known = ours.get(&field).into_iter().flatten().map(|(_, value)| value);
        let positions: HashMap<_, _> = known.zip(0..).collect();
        let found: Option<Vec<_>> = values.iter().map(|(_, value)| positions.get(value)).collect();
        if let Some(found) = found.filter(|_| positions.len() == count)
            && let Some(at) = (0..found.len()).find(|&at| *found[at] != at)
        {
            return Err(Place::line(&hypothesis.path, values[at].0).malformed(format!(
                "by the field {:?}, the records are not in the order of {}; \
                 call it \"id\" to match by it",
                excerpt(&field),
                reference.path.display()
            )));
        }
    }
    Ok(())
}

/// The line and value of each string or number that is not a text, by the field's name.
fn other_fields(file: &RawFile) -> BTreeMap<String, Vec<(u64, String)>> {
    let mut fields: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (line, record) in file.records() {
        // Parsing reports a broken record.
        for (field, value) in serde_json::from_str::<Map<String, Value>>(record).unwrap_or_default()
        {
            if could_be_id(&value) && !names_text(&field) {
                fields.entry(field).or_default().push((line, value.to_string()));
            }
        }
    }
    fields
}
