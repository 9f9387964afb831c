//! A list of tokens, a map from tokens to ids, or a map from languages to such maps.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::{Entry, check_count};
use crate::error::{Error, Position, Result};
use crate::{Input, limits};

pub(super) const NO_LANGUAGES: &str = "a language was asked for, but this vocabulary names none";

/// A first token such as `[PAD]` or `{` does not make a file JSON.
pub(super) fn is_json(input: &mut Input) -> Result<bool> {
    let named = input.has_extension("json");
    let Some((b'{' | b'[', rest)) = input.peek(1024)?.trim_ascii_start().split_first() else {
        return Ok(false);
    };
    let opens_string = rest.trim_ascii_start().strip_prefix(b"\"");
    Ok(named || opens_string.is_some_and(|rest| !matches!(rest, [] | [b'\r' | b'\n', ..])))
}

pub(super) fn read(mut input: Input, language: Option<&str>) -> Result<Vec<Entry>> {
    let text = input.read_text(limits::LINE_BYTES as u64, "bytes in a JSON vocabulary")?;
    let refuse = |cause: &dyn fmt::Display| {
        input.place().malformed(format!("not a JSON map from tokens to ids: {cause}"))
    };
    let Value::Map(mut pairs) = serde_json::from_str(&text).map_err(|cause| refuse(&cause))? else {
        return Err(refuse(&"it is a number"));
    };
    let has_languages =
        !pairs.is_empty() && pairs.iter().all(|(_, value)| matches!(value, Value::Map(_)));
    if has_languages {
        let chosen = match language {
            Some(language) => pairs.iter().position(|(name, _)| name == language),
            None => (pairs.len() == 1).then_some(0),
        };
        let Some((_, Value::Map(tokens))) = chosen.map(|index| pairs.swap_remove(index)) else {
            let languages = pairs.into_iter().map(|(name, _)| name).collect();
            return Err(Error::UnclearLanguage { place: input.place(), languages });
        };
        pairs = tokens;
    } else if language.is_some() {
        return Err(input.place().malformed(NO_LANGUAGES));
    }
    check_count(pairs.len()).map_err(|fault| input.place().error(fault))?;
    let entry = |(token, value)| match value {
        Value::Id(id) => Ok(Entry { token, id, position: Position::File }),
        Value::Map(_) => Err(refuse(&format_args!("{token:?} has no id"))),
    };
    pairs.into_iter().map(entry).collect()
}

/// Unlike a map type, this keeps repeated keys. A list is a map to its indices.
enum Value {
    Id(u64),
    Map(Vec<(String, Value)>),
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

/// One more than the limit shows that it was passed.
const MOST_READ: usize = limits::VOCABULARY_TOKENS + 1;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a token's id")
    }

    fn visit_u64<E: de::Error>(self, id: u64) -> Result<Value, E> {
        Ok(Value::Id(id))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let pairs = std::iter::from_fn(|| map.next_entry().transpose());
        pairs.take(MOST_READ).collect::<Result<_, _>>().map(Value::Map)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let tokens = std::iter::from_fn(|| list.next_element().transpose());
        let pairs = tokens.zip(0..).map(|(token, id)| Ok((token?, Value::Id(id))));
        pairs.take(MOST_READ).collect::<Result<_, _>>().map(Value::Map)
    }
}
