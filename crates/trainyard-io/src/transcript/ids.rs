//! Checks that ids can tell utterances apart, within a file and across a set of files.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};

use super::options::Format;
use super::utterances::{Transcript, Utterance};
use crate::error::{Error, Place, Result};

/// Fails at the first id that repeats.
pub(super) fn check_distinct(transcript: &Transcript) -> Result<()> {
    let fold_case = transcript.format() == Format::Trn;
    // Ids in rising order, as Kaldi keeps them, cannot repeat.
    if !fold_case && transcript.utterances().is_sorted_by(|a, b| a.id < b.id) {
        return Ok(());
    }
    let mut lines = HashMap::with_capacity(transcript.utterances().len());
    for Utterance { id, line, .. } in transcript.utterances() {
        let key: Cow<str> = if fold_case { id.to_ascii_lowercase().into() } else { id.into() };
        if let Some(first_line) = lines.insert(key, line) {
            let place = transcript.place(line);
            return Err(Error::DuplicateId { place, id: id.to_owned(), first_line });
        }
    }
    Ok(())
}

/// Positions can stand in for ids only if no file has ids and all are equally long, since nothing
/// shows which line is absent. Surplus empty lines at the end of a file are dropped.
pub(super) fn line_up(files: &mut [Transcript]) -> Result<()> {
    let Some(without) = files.iter().find(|file| !file.has_ids()) else { return Ok(()) };
    if let Some(with) = files.iter().find(|file| file.has_ids() && file.utterances().len() > 0) {
        let cause = format!("it has no utterance ids, but {} has", with.path().display());
        return Err(Error::AmbiguousFormat { place: Place::file(without.path()), cause });
    }
    let shortest = files.iter().min_by_key(|file| file.utterances().len()).unwrap_or(without);
    let count = shortest.utterances().len();
    let says_more = |file: &&Transcript| file.utterances().skip(count).any(|u| !u.text.is_empty());
    if let Some(longer) = files.iter().find(says_more) {
        return Err(Place::file(shortest.path()).malformed(format!(
            "its number of utterances is {count}, but {} has {}; \
             without ids, lines are matched by position",
            longer.path().display(),
            longer.utterances().len()
        )));
    }
    files.iter_mut().for_each(|file| file.truncate(count));
    Ok(())
}
