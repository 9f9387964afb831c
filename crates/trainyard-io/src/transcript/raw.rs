//! A file's lines, before its format is known.

use std::path::PathBuf;

use super::names;
use crate::error::{Error, Fault, Place, Result};
use crate::lines::{Lines, split_first_word};
use crate::{Input, limits};

/// Room for this much text is taken at once, since growing to it takes as long as reading it.
const RESERVED_BYTES: u64 = 1 << 20;

/// A file's trimmed lines, held until all files have given their evidence of the format.
pub(super) struct RawFile {
    pub path: PathBuf,
    pub named_trn: bool,
    pub text: String,
    ends: Vec<usize>,
}

impl RawFile {
    /// `input` must come from [`Input::into_text`].
    pub fn read(input: Input) -> Result<Self> {
        let (path, named_trn) = (input.path().to_owned(), input.has_extension("trn"));
        // The bound allows for UTF-16, which few files are.
        let text = String::with_capacity((input.most_left() / 2).min(RESERVED_BYTES) as usize);
        let mut file = Self { path, named_trn, text, ends: vec![0] };
        let mut lines = Lines::new(input);
        while let Some((number, line)) = lines.next()? {
            Fault::check(number, limits::TRANSCRIPT_LINES as u64, "lines in a transcript")
                .map_err(|fault| Place::line(&file.path, number).error(fault))?;
            file.text.push_str(line.trim());
            file.ends.push(file.text.len());
        }
        Ok(file)
    }

    pub fn place(&self, line: u64) -> Place {
        Place::line(&self.path, line)
    }

    pub fn doubt(&self, line: u64, cause: String) -> Error {
        Error::AmbiguousFormat { place: self.place(line), cause }
    }

    pub fn lines(&self) -> impl Iterator<Item = (u64, &str)> + Clone {
        (1..).zip(self.ends.windows(2).map(|ends| &self.text[ends[0]..ends[1]]))
    }

    pub fn line_count(&self) -> usize {
        self.ends.len() - 1
    }

    /// The lines that can hold an id: not blank, not trn comments, and not a header like `id text`.
    pub fn records(&self) -> impl Iterator<Item = (u64, &str)> + Clone {
        let filled = self.lines().filter(|(_, line)| !line.is_empty() && !line.starts_with(";;"));
        let has_header = filled.clone().next().is_some_and(|(_, line)| {
            let (id, text) = split_first_word(line);
            names::is_among(names::ID, id) && names::is_text(text)
        });
        filled.skip(has_header.into())
    }
}
