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

    /// Exactly `count` words.
    pub fn words(&self, key: &str, count: usize) -> Result<Vec<&'a str>, Error> {
        // Not all white space: a feature's name may hold some.
        let words = self.required(key, count)?.split(' ').filter(|word| !word.is_empty());
        self.counted(key, words.collect(), count)
    }

    /// Exactly `count` numbers. Memory follows the text, never the claimed count.
    pub fn list<T: FromStr>(&self, key: &str, count: usize) -> Result<Vec<T>, Error> {
        let text = self.required(key, count)?;
        let mut values = Vec::with_capacity(count.min(text.len()));
        for word in text.split_ascii_whitespace() {
            let cause = || format!("`{word:.QUOTED_CHARS$}` is not a valid value of `{key}`");
            values.push(word.parse().map_err(|_| self.fault(key, cause()))?);
        }
        self.counted(key, values, count)
    }

    fn required(&self, key: &str, count: usize) -> Result<&'a str, Error> {
        let text = self.text(key).or((count == 0).then_some(""));
        text.ok_or_else(|| self.fault(key, format!("`{key}` is missing")))
    }

    fn counted<T>(&self, key: &str, values: Vec<T>, count: usize) -> Result<Vec<T>, Error> {
        if values.len() == count {
            return Ok(values);
        }
        Err(self.fault(key, format!("`{key}` has {} values, not {count}", values.len())))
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
