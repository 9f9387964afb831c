//! A file of hotwords.

use std::path::PathBuf;

use trainyard_ctc::{Error as CtcError, Hotword, WordModel, WordSearch};
use trainyard_io::{IntoInput, Position};

use crate::{Error, Result};

/// Room for millions of phrases.
const MAX_BYTES: u64 = 64 << 20;

/// A word or phrase on each line, which a tab and its weight may follow. Blank lines are skipped.
#[derive(Clone, Debug)]
pub struct HotwordFile {
    path: PathBuf,
    hotwords: Vec<Hotword>,
    /// The line of each.
    lines: Vec<u64>,
}

impl HotwordFile {
    /// Reads a file of at most 64 MiB. Phrases without a weight get `weight`.
    pub fn read(input: impl IntoInput, weight: Option<f64>) -> Result<Self> {
        let mut input = input.into_input()?.into_text();
        let text = input.read_text(MAX_BYTES, "bytes of hotwords")?.replace("\r\n", "\n");
        let mut file = Self { path: input.path().into(), hotwords: Vec::new(), lines: Vec::new() };
        for (line, text) in (1..).zip(text.split(['\n', '\r']).map(str::trim)) {
            if !text.is_empty() {
                let at_line = |error: Error| error.at(&file.path, Position::Line(line));
                file.hotwords.push(parse(text, weight).map_err(at_line)?);
                file.lines.push(line);
            }
        }
        Ok(file)
    }

    /// The phrases, in the file's order.
    pub fn hotwords(&self) -> &[Hotword] {
        &self.hotwords
    }

    /// Gives them to `search`. An error names the line at fault.
    pub fn apply<M: WordModel>(&self, search: WordSearch<M>) -> Result<WordSearch<M>> {
        search.hotwords(self.hotwords.iter().cloned()).map_err(|error| match error {
            CtcError::Hotword { index, .. } => {
                Error::from(error).at(&self.path, Position::Line(self.lines[index]))
            }
            _ => Error::from(error).in_file(&self.path),
        })
    }
}

fn parse(line: &str, weight: Option<f64>) -> Result<Hotword> {
    let Some((phrase, number)) = line.split_once('\t') else {
        return Ok(Hotword { phrase: line.to_owned(), weight });
    };
    match number.trim().parse() {
        Ok(weight) => Ok(Hotword::new(phrase, weight)),
        Err(_) => Err(Error::InvalidHotwordWeight { text: number.to_owned() }),
    }
}
