//! A model's tokens, as a JSON map or list, one token a line, or `token id` or `token,id` lines.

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
    let filled =
        || lines.iter().filter(|(_, line)| !line.trim_matches(CELL_ENDS).trim_ascii().is_empty());
    let fits_most = |split: &Split| {
        filled().filter(|(_, line)| split(line).is_some()).count() * 2 > filled().count()
    };
    let Some(split) = [last_cell, last_field].into_iter().find(fits_most) else {
        let entry = |(line, text): &(u64, String)| (token(text), line - 1, Position::Line(*line));
        return Ok(lines.iter().map(entry).collect());
    };
    // SentencePiece follows each token with its log-probability.
    let scores: Option<Vec<f64>> =
        filled().map(|(_, line)| line.rsplit_once('\t')?.1.trim().parse().ok()).collect();
    let is_scored = scores.is_some_and(|scores| {
        scores.iter().all(|&score| score <= 0.0) && scores.iter().any(|&score| score < 0.0)
    });
    let split = if is_scored { last_field } else { split };
    let entry = |((line, text), index): (&(u64, String), u64)| {
        let entry = split(text).and_then(|(name, id)| {
            let id = if is_scored { index } else { parse_id(id)? };
            Some((token(&name), id, Position::Line(*line)))
        });
        entry.ok_or_else(|| {
            let cause = format!("expected a token and then its id, found {:?}", excerpt(text));
            Place::line(&path, *line).malformed(cause)
        })
    };
    filled().zip(0..).map(entry).collect()
}

/// Divides a line into a token and what follows it.
type Split = fn(&str) -> Option<(Cow<'_, str>, &str)>;

const CELL_ENDS: [char; 3] = [',', ';', '\t'];

/// Splits a token from its id as a spreadsheet saves them.
fn last_cell(line: &str) -> Option<(Cow<'_, str>, &str)> {
    fn quoted(cell: &str) -> Option<&str> {
        cell.strip_prefix('"')?.strip_suffix('"').filter(|inner| !inner.is_empty())
    }
    let (name, id) = line.trim_end_matches(CELL_ENDS).rsplit_once(CELL_ENDS)?;
    let id = quoted(id.trim_ascii()).unwrap_or(id.trim_ascii());
    let name = quoted(name).map_or(Cow::from(name), |inner| inner.replace("\"\"", "\"").into());
    (!name.is_empty() && parse_id(id).is_some()).then_some((name, id))
}

/// Takes `3.0` too, which is how a column of floats is saved.
fn parse_id(text: &str) -> Option<u64> {
    let number: f64 = text.parse().ok()?;
    (number.is_sign_positive() && number.fract() == 0.0).then_some(number as u64)
}

/// Splits off the last field of a line that has two. The first may be a space.
fn last_field(line: &str) -> Option<(Cow<'_, str>, &str)> {
    let (name, field) = line.trim_ascii_end().rsplit_once([' ', '\t'])?;
    let is_space = !name.is_empty() && field.parse::<f64>().is_ok();
    (is_space || !name.trim_ascii().is_empty()).then_some((name.into(), field))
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
