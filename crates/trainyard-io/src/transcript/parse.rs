//! From lines of Kaldi text, trn or sentences to utterances.

use super::options::Format;
use super::raw::RawFile;
use super::utterances::{Gathered, Transcript};
use crate::error::{Place, Result};
use crate::lines::split_first_word;

pub(super) fn sentences(file: RawFile) -> Transcript {
    let mut gathered = Gathered::with_capacity(file.line_count());
    for (line, text) in file.lines() {
        gathered.push(&file.text, line, None, text);
    }
    gathered.finish(file.text, file.path, Format::Lines, false)
}

pub(super) fn kaldi(file: RawFile) -> Transcript {
    let mut gathered = Gathered::with_capacity(file.line_count());
    for (line, record) in file.records() {
        let (id, text) = split_first_word(record);
        gathered.push(&file.text, line, Some(id), text);
    }
    gathered.finish(file.text, file.path, Format::Kaldi, true)
}

pub(super) fn trn(file: RawFile) -> Result<Transcript> {
    let mut gathered = Gathered::with_capacity(file.line_count());
    for (line, record) in file.records() {
        let Some((id, text)) = split_trn(record) else {
            let cause = "a trn line must end with its id in parentheses";
            return Err(Place::line(&file.path, line).malformed(cause));
        };
        gathered.push(&file.text, line, Some(id), text);
    }
    Ok(gathered.finish(file.text, file.path, Format::Trn, true))
}

/// The id and text of a trn line. A score after the id, as Sphinx writes it, is dropped.
pub(super) fn split_trn(line: &str) -> Option<(&str, &str)> {
    let (text, inside) = line.strip_suffix(')')?.rsplit_once('(')?;
    let (id, score) = split_first_word(inside);
    (!id.is_empty() && (score.is_empty() || score.parse::<f64>().is_ok()))
        .then_some((id, text.trim_end()))
}
