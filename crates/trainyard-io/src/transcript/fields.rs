//! Which field of records is the text, and which the id.

use std::path::Path;

use serde_json::Value;

use super::codes::is_code;
use super::names::{self, is_among};
use super::options::{Field, Options};
use super::records::{Column, Records};
use crate::error::{Error, Place, Result, excerpt};

/// The fields with the texts of `side`, which is the reference or the hypothesis.
pub(super) fn texts<'a>(
    records: &'a Records,
    side: Field,
    options: &Options,
) -> Result<Vec<&'a Column>> {
    match options.names_of(side) {
        [] => Ok(vec![usual_text(records, side, options)?]),
        names => names.iter().map(|name| given(records, side, name)).collect(),
    }
}

fn usual_text<'a>(records: &'a Records, side: Field, options: &Options) -> Result<&'a Column> {
    let (own_names, other_names) = match side {
        Field::Hypothesis => (names::HYPOTHESIS, names::REFERENCE),
        _ => (names::REFERENCE, names::HYPOTHESIS),
    };
    if let Some(own) = records.named(own_names).next() {
        return unrivalled(records, side, own, records.named(own_names));
    }
    let Some(plain) = records.named(names::TEXT).next() else {
        return Err(absent(records, side, &format!("\"text\" or {:?}", own_names[0])));
    };
    let is_something_else = |name: &str| {
        let lists = [other_names, names::ID, names::SPEAKER, names::LANGUAGE];
        lists.iter().any(|names| is_among(names, name))
            || options.given_names().any(|given| given.eq_ignore_ascii_case(name))
    };
    // A recogniser often copies the reference as `text`, and adds its own under any name.
    let could_be_output = |column: &Column| side == Field::Hypothesis && varies(records, column);
    let rivals = records.columns.iter().filter(|column| {
        let is_listed = is_among(names::TEXT, &column.name);
        let is_likely =
            (is_named_like_text(&column.name) || could_be_output(column)) && holds_words(column);
        is_listed || is_likely && !is_something_else(&column.name)
    });
    let could_be_text = |name: &&String| {
        !is_something_else(name) && (side == Field::Hypothesis || is_named_like_text(name))
    };
    match records.unread.iter().find(could_be_text) {
        Some(rival) => Err(rivalry(records.place(0), side, [&plain.name, rival])),
        None => unrivalled(records, side, plain, rivals),
    }
}

/// The field with the id, unless the records go by position.
pub(super) fn id<'a>(records: &'a Records, options: &Options) -> Result<Option<&'a Column>> {
    if let Some(name) = &options.id_field {
        return given(records, Field::Id, name).map(Some);
    }
    let mut unlisted = records.columns.iter().filter(|column| names::is_like_id(&column.name));
    let listed = records.named(names::ID).next();
    Ok(listed.or_else(|| unlisted.find(|column| records.are_told_apart_by(column))))
}

/// The field with the group, if the options name one.
pub(super) fn group<'a>(records: &'a Records, options: &Options) -> Result<Option<&'a Column>> {
    options.group_field.as_ref().map(|name| given(records, Field::Group, name)).transpose()
}

/// The error for a field that is named, in a file of a format without fields.
pub(super) fn none_in(path: &Path, name: &str) -> Error {
    let cause =
        format!("it has no field {name:?}, since it is not JSON Lines or a table with that column");
    Place::file(path).malformed(cause)
}

fn given<'a>(records: &'a Records, field: Field, name: &str) -> Result<&'a Column> {
    let columns = || records.columns.iter();
    let exact = columns().find(|column| column.name == name);
    let found = exact.or_else(|| columns().find(|column| column.name.eq_ignore_ascii_case(name)));
    found.ok_or_else(|| absent(records, field, &format!("{name:?}")))
}

fn absent(records: &Records, field: Field, wanted: &str) -> Error {
    let cause = format!("no field {wanted} among {}", records.names());
    Error::UnclearField { place: records.place(0), field, cause }
}

/// Fails if a rival says something else than the chosen field.
fn unrivalled<'a>(
    records: &Records,
    field: Field,
    chosen: &'a Column,
    rivals: impl Iterator<Item = &'a Column>,
) -> Result<&'a Column> {
    for rival in rivals {
        let differs = |(position, value): &&(usize, Value)| {
            !value.is_null() && chosen.get(*position) != Some(value)
        };
        if let Some(&(position, _)) = rival.cells.iter().find(differs) {
            return Err(rivalry(records.place(position), field, [&chosen.name, &rival.name]));
        }
    }
    Ok(chosen)
}

fn rivalry(place: Place, field: Field, names: [&str; 2]) -> Error {
    let [one, other] = names.map(excerpt);
    Error::UnclearField {
        place,
        field,
        cause: format!("{one:?} or {other:?} could be the {field}"),
    }
}

/// Whether a part of the name is a text's, as in `generated_text`, `rawText` and `result.text`.
fn is_named_like_text(name: &str) -> bool {
    let last_capital = name.rfind(char::is_uppercase).unwrap_or(0);
    let mut parts = name.split(['_', '-', '.', ' ']).chain([&name[last_capital..]]);
    parts.any(|part| is_among(names::TEXT, part))
}

/// Whether a field holds strings, and is not seen to be the same in all of several records.
fn varies(records: &Records, column: &Column) -> bool {
    let values = || column.cells.iter().map(|(_, value)| value);
    let is_in_all = column.cells.len() == records.lines.len();
    let is_constant =
        is_in_all && records.lines.len() > 1 && values().all(|value| *value == column.cells[0].1);
    !is_constant && values().any(Value::is_string)
}

/// Whether a field has more than codes, such as paths and dates, in a string or a list of them.
fn holds_words(column: &Column) -> bool {
    let is_word = |word: &str| word.contains(char::is_alphabetic) && !is_code(word);
    let has_word =
        |value: &Value| value.as_str().is_some_and(|text| text.split_whitespace().any(is_word));
    column.cells.iter().any(|(_, value)| match value {
        Value::Array(values) => values.iter().any(has_word),
        value => has_word(value),
    })
}
