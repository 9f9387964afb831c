//! A file of spellings: a Whisper model's `normalizer.json`, or a pair on each line.

use std::fmt;
use std::path::PathBuf;

use serde::de::{self, Deserializer, MapAccess, Visitor};
use trainyard_ctc::score::{self, Scorer};
use trainyard_io::{IntoInput, Place, Position, limits};

use crate::{Error, Result};

type Pair = (String, String);

/// The pairs of a file, for [`Scorer::with_spellings`].
///
/// A file that begins with `{` is a JSON object of strings. In any other, a line has two words, or
/// two phrases with a tab between them. Blank lines, and those that begin with `# `, are skipped.
#[derive(Clone, Debug)]
pub struct SpellingsFile {
    path: PathBuf,
    text: String,
    pairs: Vec<Pair>,
}

impl SpellingsFile {
    /// Reads a file of at most [`limits::LINE_BYTES`].
    pub fn read(input: impl IntoInput) -> Result<Self> {
        let mut input = input.into_input()?.into_text();
        let text = input.read_text(limits::LINE_BYTES as u64, "bytes in a file of spellings")?;
        let mut file = Self { path: input.path().to_owned(), text, pairs: Vec::new() };
        if file.text.trim().is_empty() {
            return Err(file.malformed(Position::File, "it is empty; write `{}` for no spellings"));
        }
        file.pairs = if file.is_json() {
            json_pairs(&file.text, usize::MAX).map_err(|fault| {
                let message = fault.to_string();
                let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
                file.malformed(Position::Line(fault.line() as u64), cause)
            })?
        } else {
            let pair = |(number, line)| {
                line_pair(line).map_err(|cause| file.malformed(Position::Line(number), cause))
            };
            lines(&file.text).map(pair).collect::<Result<_>>()?
        };
        Ok(file)
    }

    /// Each word or phrase, with what replaces it.
    pub fn pairs(&self) -> &[(String, String)] {
        &self.pairs
    }

    /// Gives the pairs to a scorer. If it refuses one, the error has its line.
    pub fn apply(&self, scorer: Scorer) -> Result<Scorer> {
        scorer.with_spellings(self.pairs.iter().map(|(word, new)| (word, new))).map_err(|fault| {
            let line = match fault {
                score::Error::Spelling { index, .. } => self.line_of(index),
                _ => None,
            };
            self.malformed(line.map_or(Position::File, Position::Line), &fault.to_string())
        })
    }

    fn is_json(&self) -> bool {
        let start = self.text.trim_start();
        let is_list = |rest: &str| rest.trim_start().starts_with(['"', '[', '{', ']']);
        start.starts_with('{') || start.strip_prefix('[').is_some_and(is_list)
    }

    fn line_of(&self, index: usize) -> Option<u64> {
        match self.is_json() {
            // The parser tells its line only with an error.
            true => json_pairs(&self.text, index).err().map(|stop| stop.line() as u64),
            false => lines(&self.text).nth(index).map(|(number, _)| number),
        }
    }

    fn malformed(&self, position: Position, cause: &str) -> Error {
        let place = Place { path: self.path.clone(), position };
        trainyard_io::Error::Malformed { place, cause: cause.to_owned() }.into()
    }
}

/// The lines that should hold pairs, with their numbers. Old Macs end a line with a return alone.
fn lines(text: &str) -> impl Iterator<Item = (u64, &str)> {
    let numbered = (1..).zip(text.lines().flat_map(|line| line.split('\r')));
    numbered.filter(|(_, line)| !matches!(line.trim(), "" | "#") && !line.starts_with("# "))
}

fn line_pair(line: &str) -> Result<Pair, &'static str> {
    let parts: Vec<&str> = match line.split_once('\t') {
        // Spreadsheets leave empty cells at the end, and people line columns up with more tabs.
        Some((word, rest)) => [word].into_iter().chain(rest.trim().split('\t')).collect(),
        None => line.split_whitespace().collect(),
    };
    match parts[..] {
        [word, ""] if word.trim().contains(' ') => Err(
            "nothing follows the tab; write a phrase that is to be dropped in JSON, or remove the tab",
        ),
        [word, replacement] => Ok((unquoted(word.trim()), unquoted(replacement))),
        _ => Err("expected two words, or two phrases with a tab between them"),
    }
}

/// Spreadsheets and R may put each cell in quotes.
fn unquoted(cell: &str) -> String {
    match cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None => cell.to_owned(),
    }
}

/// The entries in their order, repeated keys included. It fails at the key of the entry `stop`.
fn json_pairs(text: &str, stop: usize) -> serde_json::Result<Vec<Pair>> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let pairs = parser.deserialize_map(Entries { stop })?;
    parser.end().map(|()| pairs)
}

struct Entries {
    stop: usize,
}

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<Pair>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(r#"an object such as {"colour": "color"}"#)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Vec<Pair>, A::Error> {
        let mut pairs = Vec::new();
        while let Some(word) = entries.next_key()? {
            if pairs.len() == self.stop {
                return Err(de::Error::custom("stopped"));
            }
            pairs.push((word, entries.next_value()?));
        }
        Ok(pairs)
    }
}
