//! A model's tokens, as a JSON map or list, one token a line, or a token and its id on each line.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;

use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};

use crate::error::{Fault, Place, Position, Result, excerpt};
use crate::lines::Lines;
use crate::{Input, IntoInput, limits};

/// A token, the id that the file gives it, and where.
type Numbered = (String, u64, Position);

/// Reads a vocabulary into a list in which a token's index is its id.
///
/// Ids must run from 0 with no gap or repeat. With one token a line, the line number is the id, so
/// an empty line before the last token is the empty token and a line of spaces is the space.
pub fn read(input: impl IntoInput) -> Result<Vec<String>> {
    let mut input = input.into_input()?.into_text();
    let place = input.place();
    let tokens = if is_json(&mut input)? {
        read_json(input).map_err(|fault| place.clone().error(fault))?
    } else {
        read_lines(input)?
    };
    if tokens.is_empty() {
        return Err(place.malformed("the vocabulary is empty"));
    }
    by_id(tokens, place)
}

/// A first token such as `[PAD]` or `{` does not make a file JSON.
fn is_json(input: &mut Input) -> Result<bool> {
    let named = input.has_extension("json");
    let Some((b'{' | b'[', rest)) = input.peek(1024)?.trim_ascii_start().split_first() else {
        return Ok(false);
    };
    let opens_string = rest.trim_ascii_start().strip_prefix(b"\"");
    Ok(named || opens_string.is_some_and(|rest| !matches!(rest, [] | [b'\r' | b'\n', ..])))
}

fn check_count(tokens: usize) -> Result<(), Fault> {
    Fault::check(tokens as u64, limits::VOCABULARY_TOKENS as u64, "tokens in a vocabulary")
}

fn read_json(input: Input) -> Result<Vec<Numbered>, Fault> {
    /// Keeps repeated keys, which a map type would drop.
    struct Tokens;

    impl<'de> Visitor<'de> for Tokens {
        type Value = Vec<Numbered>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a map from tokens to ids, or a list of tokens")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let entries = std::iter::from_fn(|| map.next_entry().transpose());
            let entries = entries.take(limits::VOCABULARY_TOKENS + 1);
            entries.map(|entry| entry.map(|(token, id)| (token, id, Position::File))).collect()
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
            let tokens = std::iter::from_fn(|| list.next_element().transpose());
            let tokens = tokens.take(limits::VOCABULARY_TOKENS + 1).zip(0..);
            tokens.map(|(token, id)| Ok((token?, id, Position::File))).collect()
        }
    }

    let (mut text, limit) = (Vec::new(), limits::LINE_BYTES as u64);
    input.take(limit + 1).read_to_end(&mut text)?;
    Fault::check(text.len() as u64, limit, "bytes in a JSON vocabulary")?;
    let mut json = serde_json::Deserializer::from_slice(&text);
    let tokens = json.deserialize_any(Tokens).and_then(|tokens| json.end().map(|()| tokens));
    let tokens = tokens.map_err(|cause| format!("not a JSON map from tokens to ids: {cause}"))?;
    check_count(tokens.len())?;
    Ok(tokens)
}

fn read_lines(input: Input) -> Result<Vec<Numbered>> {
    let path = input.path().to_owned();
    let (mut reader, mut lines) = (Lines::new(input), Vec::new());
    while let Some((number, line)) = reader.next()? {
        check_count(lines.len() + 1).map_err(|fault| Place::line(&path, number).error(fault))?;
        lines.push((number, line.to_owned()));
    }
    while lines.pop_if(|(_, line)| line.is_empty()).is_some() {}
    let is_filled = |line: &str| !line.trim_matches(CELL_ENDS).trim_ascii().is_empty();
    let filled = Vec::from_iter(lines.iter().filter(|(_, line)| is_filled(line)));
    let rows = &filled[usize::from(filled.first().is_some_and(|(_, line)| is_header(line)))..];
    let mut tokens: Vec<Numbered> = if let Some(tokens) = scored(&filled) {
        tokens
    } else if let Some(split) = layout(rows) {
        let entry = |(line, text): &&Line| {
            let (name, id) = split(text).ok_or_else(|| {
                let found = excerpt(text);
                let cause = format!("expected a token and its id, found {found:?}; {USE_JSON}");
                Place::line(&path, *line).malformed(cause)
            })?;
            Ok((token(&name), id, Position::Line(*line)))
        };
        rows.iter().map(entry).collect::<Result<_>>()?
    } else {
        lines.iter().map(|(line, text)| (token(text), line - 1, Position::Line(*line))).collect()
    };
    if tokens.iter().all(|(token, ..)| literal(token).is_some()) {
        for (token, ..) in &mut tokens {
            *token = literal(token).unwrap_or_default().replace(r"\\", r"\");
        }
    }
    // Otherwise the lines of an unknown layout would pass for tokens.
    let has_fields = |(token, ..): &&Numbered| token.trim_matches(FIELD_ENDS).contains(FIELD_ENDS);
    let divided = Vec::from_iter(tokens.iter().filter(has_fields));
    if divided.len() * 2 > tokens.len() {
        let (token, _, position) = divided[0];
        let cause = format!("{:?} looks like several fields; {USE_JSON}", excerpt(token));
        return Err(Place::new(&path, position.clone()).malformed(cause));
    }
    Ok(tokens)
}

/// A line's number and text.
type Line = (u64, String);

/// Divides a line into a token and its id.
type Split = fn(&str) -> Option<(Cow<'_, str>, u64)>;

const CELL_ENDS: [char; 3] = [',', ';', '\t'];
const FIELD_ENDS: [char; 5] = [',', ';', '\t', ' ', '|'];
const USE_JSON: &str = "a JSON list can hold any tokens";

/// Whether a line names its columns, as `token,id` does.
fn is_header(line: &str) -> bool {
    let words = || line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words().count() > 1
        && !line.contains(char::is_numeric)
        && words().any(|word| ["id", "idx", "index"].contains(&&*word.to_lowercase()))
}

/// The first layout that fits every line, or else one that fits most, whose misfits are faults.
fn layout(rows: &[&Line]) -> Option<Split> {
    let fits_most = |split: &Split| {
        let entries = rows.iter().filter_map(|(_, line)| split(line));
        entries.filter(|(name, _)| !name.trim_ascii().is_empty()).count() * 2 >= rows.len()
    };
    let layouts: [Split; 4] = [last_cell, last_value, last_field, first_field];
    let misfits = |split: &Split| rows.iter().filter(|(_, line)| split(line).is_none()).count();
    let best = layouts.into_iter().filter(fits_most).min_by_key(misfits)?;
    (misfits(&best) * 2 < rows.len()).then_some(best)
}

/// SentencePiece follows each token with a tab and its log-probability.
fn scored(rows: &[&Line]) -> Option<Vec<Numbered>> {
    let (mut tokens, mut any_negative) = (Vec::new(), false);
    for ((line, text), id) in rows.iter().zip(0..) {
        let (name, score) = text.rsplit_once('\t')?;
        let score = score.trim().parse().ok().filter(|&score: &f64| score <= 0.0)?;
        any_negative |= score < 0.0;
        tokens.push((token(name), id, Position::Line(*line)));
    }
    any_negative.then_some(tokens)
}

/// The text of a cell as a spreadsheet saves it.
fn cell(text: &str) -> Cow<'_, str> {
    match text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\"").into(),
        None => text.into(),
    }
}

/// A token without the empty cells around it, which end as `rest` begins. It may be a comma.
fn token_cell<'a>(cells: &'a str, rest: &str) -> Cow<'a, str> {
    let bare = cells.trim_matches(|end| CELL_ENDS.contains(&end) && rest.starts_with(end));
    cell(if bare.is_empty() { cells } else { bare })
}

/// The text of a string as a program prints it, alone or in a list.
fn literal(text: &str) -> Option<&str> {
    let text = text.strip_suffix(',').unwrap_or(text);
    ['\'', '"'].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
}

/// `a,1`
fn last_cell(line: &str) -> Option<(Cow<'_, str>, u64)> {
    let (name, id) = line.trim_end_matches(CELL_ENDS).rsplit_once(CELL_ENDS)?;
    let id = parse_id(&cell(id.trim_ascii()))?;
    (!name.is_empty()).then(|| (token_cell(name, &line[name.len()..]), id))
}

/// `a:1`, `a = 1` or `a => 1`
fn last_value(line: &str) -> Option<(Cow<'_, str>, u64)> {
    let (name, id) = line.trim_end_matches(FIELD_ENDS).rsplit_once([':', '='])?;
    let id = parse_id(id.strip_prefix('>').unwrap_or(id).trim_ascii())?;
    (!name.is_empty()).then(|| (name.into(), id))
}

/// `a 1`, where the token may be a space.
fn last_field(line: &str) -> Option<(Cow<'_, str>, u64)> {
    let (name, id) = line.trim_ascii_end().rsplit_once([' ', '\t'])?;
    let id = parse_id(id)?;
    (!name.is_empty()).then(|| (name.into(), id))
}

/// `1 a`, `1,a` or `1: a`
fn first_field(line: &str) -> Option<(Cow<'_, str>, u64)> {
    let line = line.trim_ascii_start();
    let (id, name) = line.split_once([',', ';', '\t', ' ', ':'])?;
    Some((token_cell(name, &line[id.len()..]), parse_id(&cell(id))?))
}

/// Takes `3.0` too, which is how a column of floats is saved.
fn parse_id(text: &str) -> Option<u64> {
    let number: f64 = text.parse().ok()?;
    (number.is_sign_positive() && number.fract() == 0.0).then_some(number as u64)
}

fn token(text: &str) -> String {
    match text.trim_ascii() {
        "" if !text.is_empty() => " ".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}

fn by_id(mut tokens: Vec<Numbered>, file: Place) -> Result<Vec<String>> {
    tokens.sort_by_key(|&(_, id, _)| id);
    for (index, (token, id, position)) in tokens.iter().enumerate() {
        let cause = match id.cmp(&(index as u64)) {
            std::cmp::Ordering::Equal => continue,
            std::cmp::Ordering::Less => {
                format!("{:?} and {:?} both have id {id}", tokens[index - 1].0, excerpt(token))
            }
            std::cmp::Ordering::Greater => format!(
                "no token has id {index}; the next is {:?} with {id}, but ids must run from 0 \
                 without gaps",
                excerpt(token)
            ),
        };
        return Err(Place::new(&file.path, position.clone()).malformed(cause));
    }
    Ok(tokens.into_iter().map(|(token, ..)| token).collect())
}
