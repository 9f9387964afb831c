//! Which field of JSON records is the text, and which the id.

use serde_json::Value;

use super::codes::is_code;
use super::names::{self, is_among};
use super::options::{Field, Options};
use super::records::{Column, Records};
use crate::error::{Error, Result, excerpt};

/// The field with the text of `side`, which is the reference or the hypothesis.
pub(super) fn text<'a>(records: &'a Records, side: Field, options: &Options) -> Result<&'a Column> {
    if let Some(name) = options.name_of(side) {
        return given(records, side, name);
    }
    let (own_names, other_side, other_names) = match side {
        Field::Hypothesis => (names::HYPOTHESIS, Field::Reference, names::REFERENCE),
        _ => (names::REFERENCE, Field::Hypothesis, names::HYPOTHESIS),
    };
    if let Some(own) = records.named(own_names).next() {
        return unrivalled(records, side, own, records.named(own_names));
    }
    let Some(plain) = records.named(names::TEXT).next() else {
        return Err(absent(records, side, &format!("\"text\" or {:?}", own_names[0])));
    };
    let is_something_else = |name: &str| {
        let lists = [other_names, names::ID, names::SPEAKER, names::LANGUAGE];
        let is_given =
            |field| options.name_of(field).is_some_and(|given| given.eq_ignore_ascii_case(name));
        lists.iter().any(|names| is_among(names, name))
            || is_given(other_side)
            || is_given(Field::Id)
    };
    // A recogniser often copies the reference as `text`, and adds its own under any name.
    let could_be_output = |column: &Column| side == Field::Hypothesis && varies(records, column);
    let rivals = records.columns.iter().filter(|column| {
        let is_listed = is_among(names::TEXT, &column.name);
        let is_likely =
            (is_named_like_text(column) || could_be_output(column)) && holds_words(column);
        is_listed || is_likely && !is_something_else(&column.name)
    });
    unrivalled(records, side, plain, rivals)
}

/// The field with the id, unless the records go by position.
pub(super) fn id<'a>(records: &'a Records, options: &Options) -> Result<Option<&'a Column>> {
    if let Some(name) = options.name_of(Field::Id) {
        return given(records, Field::Id, name).map(Some);
    }
    let is_named_like_id = |column: &&Column| {
        let name = column.name.to_ascii_lowercase();
        names::ID_ENDINGS.iter().any(|end| name.ends_with(end)) && !is_among(names::SPEAKER, &name)
    };
    let mut unlisted = records.columns.iter().filter(is_named_like_id);
    let listed = records.named(names::ID).next();
    Ok(listed.or_else(|| unlisted.find(|column| records.are_told_apart_by(column))))
}

fn given<'a>(records: &'a Records, field: Field, name: &str) -> Result<&'a Column> {
    let columns = || records.columns.iter();
    let exact = columns().find(|column| column.name == name);
    let found = exact.or_else(|| columns().find(|column| column.name.eq_ignore_ascii_case(name)));
    found.ok_or_else(|| absent(records, field, &format!("{name:?}")))
}

fn absent(records: &Records, field: Field, wanted: &str) -> Error {
    const SHOWN: usize = 20;
    let names = records.columns.iter().take(SHOWN).map(|column| excerpt(&column.name));
    let cause = format!("no field {wanted} among {:?}", Vec::from_iter(names));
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
            let [one, other] = [chosen, rival].map(|column| excerpt(&column.name));
            let cause = format!("{one:?} or {other:?} could be the {field}");
            return Err(Error::UnclearField { place: records.place(position), field, cause });
        }
    }
    Ok(chosen)
}

/// Whether a part of the name is a text's, as in `generated_text`, `rawText` and `result.text`.
fn is_named_like_text(column: &Column) -> bool {
    let name = column.name.as_str();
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
