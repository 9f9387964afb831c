//! From lines to utterances, once the format is known.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::PathBuf;

use serde_json::{Map, Value};

use super::columns::{
    HYPOTHESIS_NAMES, ID_NAMES, REFERENCE_NAMES, TEXT_NAMES, names_id, names_text,
};
use super::ids::check_distinct;
use super::{Format, Span, Transcript};
use crate::error::{Error, Fault, Place, Result};
use crate::lines::{Lines, split_first_word};
use crate::{Input, limits};

/// Decides which field is the text when a JSON record holds both reference and hypothesis.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Reference,
    Hypothesis,
}

/// A file's trimmed lines, held until all files have given their evidence of the format.
pub(super) struct RawFile {
    pub path: PathBuf,
    pub named_trn: bool,
    text: String,
    ends: Vec<usize>,
}

impl RawFile {
    pub fn read(input: Input) -> Result<Self> {
        let (path, named_trn) = (input.path().to_owned(), input.has_extension("trn"));
        let mut file = Self { path, named_trn, text: String::new(), ends: vec![0] };
        let mut lines = Lines::new(input.into_text());
        while let Some((number, line)) = lines.next()? {
            Fault::check(number, limits::TRANSCRIPT_LINES as u64, "lines in a transcript")
                .map_err(|fault| Place::line(&file.path, number).error(fault))?;
            file.text.push_str(line.trim());
            file.ends.push(file.text.len());
        }
        Ok(file)
    }

    pub fn doubt(&self, line: u64, cause: String) -> Error {
        Error::AmbiguousFormat { place: Place::line(&self.path, line), cause }
    }

    pub fn lines(&self) -> impl Iterator<Item = (u64, &str)> + Clone {
        (1..).zip(self.ends.windows(2).map(|ends| &self.text[ends[0]..ends[1]]))
    }

    /// The lines that can hold an id: not blank, not trn comments, and not a header like `id text`.
    pub fn records(&self) -> impl Iterator<Item = (u64, &str)> + Clone {
        let filled = self.lines().filter(|(_, line)| !line.is_empty() && !line.starts_with(";;"));
        let has_header = filled.clone().next().is_some_and(|(_, line)| {
            let (id, text) = split_first_word(line);
            names_id(id) && names_text(text)
        });
        filled.skip(has_header.into())
    }

    pub fn parse(&self, format: Format, role: Role) -> Result<Transcript> {
        let mut transcript = Transcript {
            path: self.path.clone(),
            format,
            has_ids: format != Format::Lines,
            buffer: String::with_capacity(self.text.len()),
            spans: Vec::with_capacity(self.ends.len()),
        };
        if format == Format::Lines {
            self.lines().for_each(|(line, text)| transcript.push(None, text, line));
            return Ok(transcript);
        }
        for (line, record) in self.records() {
            let fail = |cause| Place::line(&self.path, line).error(cause);
            let (id, text) = match format {
                Format::JsonLines => parse_json(record, role).map_err(fail)?,
                Format::Trn => {
                    split_trn(record).map(|(id, text)| (Some(id.into()), text.into())).ok_or_else(
                        || fail("a trn line must end with its id in parentheses".into()),
                    )?
                }
                Format::Kaldi | Format::Lines => {
                    let (id, text) = split_first_word(record);
                    (Some(id.into()), text.into())
                }
            };
            if transcript.spans.is_empty() {
                transcript.has_ids = id.is_some();
            } else if transcript.has_ids != id.is_some() {
                return Err(fail("some records have an id and others have none".into()));
            }
            transcript.push(id.as_deref(), text.trim(), line);
        }
        if transcript.has_ids {
            check_distinct(&transcript)?;
        }
        Ok(transcript)
    }
}

impl Transcript {
    fn push(&mut self, id: Option<&str>, text: &str, line: u64) {
        let id_start = self.buffer.len();
        match id {
            Some(id) => self.buffer.push_str(id),
            None => _ = write!(self.buffer, "{}", self.spans.len() + 1),
        }
        let text_start = self.buffer.len();
        self.buffer.push_str(text);
        self.spans.push(Span { id_start, text_start, end: self.buffer.len(), line });
    }
}

/// The id and text of a trn line. A score after the id, as Sphinx writes it, is dropped.
pub(super) fn split_trn(line: &str) -> Option<(&str, &str)> {
    let (text, inside) = line.strip_suffix(')')?.rsplit_once('(')?;
    let (id, score) = split_first_word(inside);
    (!id.is_empty() && (score.is_empty() || score.parse::<f64>().is_ok())).then_some((id, text))
}

type Record<'a> = (Option<Cow<'a, str>>, Cow<'a, str>);

pub(super) fn parse_json(line: &str, role: Role) -> Result<Record<'static>, Fault> {
    if line.starts_with('[') {
        return Err("this is a JSON array, but JSON Lines has one object on each line".into());
    }
    let mut record: Map<String, Value> = serde_json::from_str(line).map_err(|cause| {
        // The parser sees one line, so its own count of lines would mislead.
        let cause = cause.to_string().replace("line 1 column", "column");
        format!("not a whole JSON object: {cause}")
    })?;
    let mut take = |names: &[&str]| {
        let keys = || names.iter().flat_map(|n| record.keys().find(|k| k.eq_ignore_ascii_case(n)));
        let key = keys().find(|&key| !record[key].is_object())?.clone();
        record.remove(&key).map(|value| (key, value))
    };
    let own_names = match role {
        Role::Reference => REFERENCE_NAMES,
        Role::Hypothesis => HYPOTHESIS_NAMES,
    };
    let text = match take(own_names).or_else(|| take(TEXT_NAMES)) {
        Some((_, Value::String(text))) => text,
        Some((key, _)) => return Err(format!("the field {key:?} is not a string").into()),
        None => return Err(format!("no field \"text\" or {:?}", own_names[0]).into()),
    };
    let id = match take(ID_NAMES) {
        Some((_, Value::String(id))) => Some(id.trim().to_owned()),
        Some((_, Value::Number(id))) => Some(id.to_string()),
        Some((key, _)) => return Err(format!("the field {key:?} is no string or number").into()),
        None => None,
    };
    Ok((id.map(Cow::Owned), text.into()))
}
