//! The `key=value` lines of the header or of one tree.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::model::Error;

/// Longer text is cut in messages.
const QUOTED_CHARS: usize = 40;

pub(super) fn malformed(line: usize, cause: impl ToString) -> Error {
    Error::Malformed { line, cause: cause.to_string() }
}

pub(super) struct Section<'a> {
    first_line: usize,
    /// Each key's line and value.
    fields: BTreeMap<&'a str, (usize, &'a str)>,
}

impl<'a> Section<'a> {
    pub fn new(first_line: usize) -> Self {
        Self { first_line, fields: BTreeMap::new() }
    }

    pub fn push(&mut self, line: usize, text: &'a str) -> Result<(), Error> {
        let (key, value) = text.split_once('=').unwrap_or((text, ""));
        match self.fields.insert(key, (line, value)) {
            Some(_) => Err(malformed(line, format!("`{key:.QUOTED_CHARS$}` is given twice"))),
            None => Ok(()),
        }
    }

    /// An error at the line of `key`, or at the section's start if it is absent.
    pub fn fault(&self, key: &str, cause: impl ToString) -> Error {
        malformed(self.fields.get(key).map_or(self.first_line, |field| field.0), cause)
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.fields.get(key).map(|field| field.1)
    }

    /// Exactly `count` words. Memory follows the text, never the claimed count.
    pub fn words(&self, key: &str, count: usize) -> Result<Vec<&'a str>, Error> {
        let words: Vec<_> = match self.text(key) {
            Some(text) => text.split(' ').filter(|word| !word.is_empty()).collect(),
            None if count == 0 => Vec::new(),
            None => return Err(self.fault(key, format!("`{key}` is missing"))),
        };
        if words.len() != count {
            return Err(self.fault(key, format!("`{key}` has {} values, not {count}", words.len())));
        }
        Ok(words)
    }

    pub fn list<T: FromStr>(&self, key: &str, count: usize) -> Result<Vec<T>, Error> {
        let parse = |word: &str| {
            let cause = || format!("`{word:.QUOTED_CHARS$}` is not a valid value of `{key}`");
            word.parse().map_err(|_| self.fault(key, cause()))
        };
        self.words(key, count)?.into_iter().map(parse).collect()
    }

    /// Zeros if the key is absent or empty. `count` must already be borne out by the text.
    pub fn list_or_zeros<T: FromStr + Default + Clone>(
        &self,
        key: &str,
        count: usize,
    ) -> Result<Vec<T>, Error> {
        match self.text(key) {
            None | Some("") => Ok(vec![T::default(); count]),
            Some(_) => self.list(key, count),
        }
    }

    pub fn number<T: FromStr>(&self, key: &str) -> Result<T, Error> {
        Ok(self.list(key, 1)?.remove(0))
    }
}
