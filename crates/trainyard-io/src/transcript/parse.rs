//! From lines to utterances, once the format is known.

use std::borrow::Cow;
use std::path::PathBuf;

use serde_json::{Map, Value};

use super::columns::{
    HYPOTHESIS_NAMES, ID_NAMES, REFERENCE_NAMES, TEXT_NAMES, hints_at_id, names_id, names_text,
};
use super::ids::check_distinct;
use super::{Format, Span, Transcript};
use crate::error::{Error, Fault, Place, Result};
use crate::lines::{Lines, split_first_word};
use crate::{Input, limits};

/// Room for this much text is taken at once, since growing to it takes as long as reading it.
const RESERVED_BYTES: u64 = 1 << 20;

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
        let text = String::with_capacity(input.most_left().min(RESERVED_BYTES) as usize);
        let mut file = Self { path, named_trn, text, ends: vec![0] };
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

    pub fn parse(self, format: Format, role: Role) -> Result<Transcript> {
        let (mut spans, mut added) = (Vec::with_capacity(self.ends.len()), String::new());
        let mut has_ids = format != Format::Lines;
        let mut push = |line: u64, record| {
            let fail = |cause| Place::line(&self.path, line).error(cause);
            let (id, text) = split_record(record, format, role).map_err(fail)?;
            if spans.is_empty() {
                has_ids = id.is_some();
            } else if has_ids != id.is_some() {
                return Err(fail("some records have an id and others have none".into()));
            }
            let id = id.unwrap_or_else(|| (spans.len() + 1).to_string().into());
            let lengths = [id.len() as u32, text.len() as u32];
            let starts = [id, text].map(|part| match part {
                Cow::Borrowed(part) => part.as_ptr().addr() - self.text.as_ptr().addr(),
                Cow::Owned(part) => {
                    added.push_str(&part);
                    self.text.len() + added.len() - part.len()
                }
            });
            spans.push(Span { starts, lengths, line: line as u32 });
            Ok(())
        };
        match format {
            Format::Lines => self.lines().try_for_each(|(line, text)| push(line, text))?,
            _ => self.records().try_for_each(|(line, record)| push(line, record))?,
        }
        let buffer = self.text + &added;
        let transcript = Transcript { path: self.path, format, has_ids, buffer, spans };
        if has_ids {
            check_distinct(&transcript)?;
        }
        Ok(transcript)
    }
}

/// What this borrows is part of `line`.
fn split_record(line: &str, format: Format, role: Role) -> Result<Record<'_>, Fault> {
    let (id, text) = match format {
        Format::JsonLines => return parse_json(line, role),
        Format::Lines => return Ok((None, line.into())),
        Format::Kaldi => split_first_word(line),
        Format::Trn => split_trn(line).ok_or("a trn line must end with its id in parentheses")?,
    };
    Ok((Some(id.into()), text.into()))
}

/// The id and text of a trn line. A score after the id, as Sphinx writes it, is dropped.
pub(super) fn split_trn(line: &str) -> Option<(&str, &str)> {
    let (text, inside) = line.strip_suffix(')')?.rsplit_once('(')?;
    let (id, score) = split_first_word(inside);
    (!id.is_empty() && (score.is_empty() || score.parse::<f64>().is_ok()))
        .then_some((id, text.trim_end()))
}

type Record<'a> = (Option<Cow<'a, str>>, Cow<'a, str>);

pub(super) fn could_be_id(value: &Value) -> bool {
    value.is_string() || value.is_number()
}

pub(super) fn parse_json(line: &str, role: Role) -> Result<Record<'static>, Fault> {
    if line.starts_with('[') {
        return Err("this is a JSON array, but JSON Lines has one object on each line".into());
    }
    let mut record: Map<String, Value> = serde_json::from_str(line).map_err(|cause| {
        // The parser sees one line, so its own count of lines would mislead.
        let cause = cause.to_string().replace("line 1 column", "column");
        format!("not a whole JSON object: {cause}")
    })?;
    let take = |record: &mut Map<String, Value>, names: &[&str]| {
        let keys = || names.iter().flat_map(|n| record.keys().find(|k| k.eq_ignore_ascii_case(n)));
        let key = keys().find(|&key| !record[key].is_object())?.clone();
        record.remove_entry(&key)
    };
    let own_names = match role {
        Role::Reference => REFERENCE_NAMES,
        Role::Hypothesis => HYPOTHESIS_NAMES,
    };
    let mut field = take(&mut record, own_names);
    if field.is_none() {
        field = take(&mut record, TEXT_NAMES);
        // A recogniser's output often keeps a copy of the reference beside it.
        if let (Role::Hypothesis, Some((key, text))) = (role, &field)
            && let Some((other, _)) = take(&mut record, TEXT_NAMES).filter(|(_, also)| also != text)
        {
            return Err(format!(
                "{key:?} or {other:?} could be the hypothesis; call it \"hypothesis\""
            )
            .into());
        }
    }
    let text = match field {
        Some((_, Value::String(text))) => text.trim().to_owned(),
        Some((key, _)) => return Err(format!("the field {key:?} is not a string").into()),
        None => return Err(format!("no field \"text\" or {:?}", own_names[0]).into()),
    };
    let id = take(&mut record, ID_NAMES)
        .or_else(|| record.into_iter().find(|(key, value)| could_be_id(value) && hints_at_id(key)));
    let id = match id {
        Some((_, Value::String(id))) => Some(id.trim().to_owned()),
        Some((_, Value::Number(id))) => Some(id.to_string()),
        Some((key, _)) => return Err(format!("the field {key:?} is no string or number").into()),
        None => None,
    };
    Ok((id.map(Cow::Owned), text.into()))
}
