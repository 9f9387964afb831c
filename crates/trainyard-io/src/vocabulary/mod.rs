//! A model's tokens, from JSON or from lines of text.
//!
//! JSON is a list of tokens, a map from tokens to ids, or a map from languages to such maps. In
//! other files, either every line holds a token and a number, or every line is a token.

mod json;
mod lines;

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use crate::error::{Fault, Place, Position, Result, excerpt};
use crate::{Input, IntoInput, limits};

/// What a vocabulary file says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listing {
    /// The tokens in order of id.
    pub tokens: Vec<String>,
    /// The blank's id, if the kind of file settles it, as a fairseq dictionary does.
    pub blank: Option<usize>,
    /// Where Transformers would keep further tokens.
    added: Option<PathBuf>,
    /// Further tokens that are known without a file.
    known_added: Vec<String>,
}

/// A token, the id that the file gives it, and where.
struct Entry {
    token: String,
    id: u64,
    position: Position,
}

/// Reads a vocabulary into a list in which a token's index is its id.
///
/// Ids must run from 0 with no gap or repeat. With one token a line, the line number is the id, so
/// an empty line before the last token is the empty token and a line of spaces is the space.
pub fn read(input: impl IntoInput) -> Result<Vec<String>> {
    Ok(Listing::read(input, None)?.tokens)
}

impl Listing {
    /// As [`read`]. A file of several languages needs `language`, and any other refuses it.
    pub fn read(input: impl IntoInput, language: Option<&str>) -> Result<Self> {
        let mut input = input.into_input()?.into_text();
        let path = input.path().to_owned();
        let listing = if json::is_json(&mut input)? {
            let tokens = in_order(json::read(input, language)?, 0, &path)?;
            let added = path.is_file().then(|| path.with_file_name("added_tokens.json"));
            Self { added, ..tokens.into() }
        } else if language.is_some() {
            return Err(Place::file(&path).malformed(json::NO_LANGUAGES));
        } else {
            lines::read(input)?
        };
        if listing.tokens.is_empty() {
            return Err(Place::file(&path).malformed("the vocabulary is empty"));
        }
        Ok(listing)
    }

    /// Takes tokens with their ids, as a tokenizer gives them. Errors call them `name`.
    ///
    /// Transformers appends `<s>` and `</s>` whether or not the model has columns for them, so at
    /// the end they are [added tokens](Self::added_tokens).
    pub fn from_ids(name: &str, ids: impl IntoIterator<Item = (String, u64)>) -> Result<Self> {
        let entry = |(token, id)| Entry { token, id, position: Position::File };
        let mut tokens = in_order(ids.into_iter().map(entry).collect(), 0, Path::new(name))?;
        let last = tokens.iter().rposition(|token| token != "<s>" && token != "</s>");
        let added = tokens.split_off(last.map_or(0, |last| last + 1));
        Ok(Self::from(tokens).with_added_tokens(added))
    }

    /// Sets the [added tokens](Self::added_tokens), in place of any file's.
    #[must_use]
    pub fn with_added_tokens(self, tokens: Vec<String>) -> Self {
        Self { added: None, known_added: tokens, ..self }
    }

    /// The tokens that follow these in an `added_tokens.json` beside a JSON vocabulary.
    ///
    /// They are read only on request, since many models have no column for them.
    pub fn added_tokens(&self) -> Result<Vec<String>> {
        let Some(path) = self.added.as_ref().filter(|path| path.exists()) else {
            return Ok(self.known_added.clone());
        };
        let mut entries = json::read(Input::open(path)?.into_text(), None)?;
        entries.retain(|entry| self.tokens.get(entry.id as usize) != Some(&entry.token));
        in_order(entries, self.tokens.len() as u64, path)
    }
}

impl From<Vec<String>> for Listing {
    fn from(tokens: Vec<String>) -> Self {
        Self { tokens, blank: None, added: None, known_added: Vec::new() }
    }
}

fn check_count(tokens: usize) -> Result<(), Fault> {
    Fault::check(tokens as u64, limits::VOCABULARY_TOKENS as u64, "tokens in a vocabulary")
}

/// The tokens by id, which must run from `first` with no gap or repeat.
fn in_order(mut entries: Vec<Entry>, first: u64, path: &Path) -> Result<Vec<String>> {
    entries.sort_by_key(|entry| entry.id);
    let mut tokens: Vec<String> = Vec::with_capacity(entries.len());
    for (Entry { token, id, position }, next) in entries.into_iter().zip(first..) {
        let cause = match (id.cmp(&next), tokens.last()) {
            (Ordering::Equal, _) => {
                tokens.push(token);
                continue;
            }
            (Ordering::Less, Some(last)) => {
                format!("{:?} and {:?} both have id {id}", excerpt(last), excerpt(token))
            }
            (Ordering::Less, None) => {
                format!(
                    "{:?} has id {id}, which the vocabulary gives another token",
                    excerpt(token)
                )
            }
            (Ordering::Greater, _) => format!(
                "no token has id {next}; the next is {:?} with {id}, but ids must run from 0 \
                 without gaps",
                excerpt(token)
            ),
        };
        return Err(Place::new(path, position).malformed(cause));
    }
    Ok(tokens)
}
