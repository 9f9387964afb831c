//! Lines of bounded length, ended by LF, CRLF or CR.

use std::io::BufRead;

use crate::error::{Fault, Place, Result};
use crate::{Input, IntoInput, limits};

/// Replaces `line` with the next line, less its ending. Returns false at the end of the input.
pub(crate) fn read_line(input: &mut Input, line: &mut Vec<u8>) -> Result<bool, Fault> {
    line.clear();
    loop {
        let bytes = input.fill_buf()?;
        if bytes.is_empty() {
            return Ok(!line.is_empty());
        }
        let end = memchr::memchr2(b'\n', b'\r', bytes);
        let taken = end.unwrap_or(bytes.len());
        check_line((line.len() + taken) as u64)?;
        line.extend_from_slice(&bytes[..taken]);
        input.consume(taken);
        if end.is_some() {
            // CR CR LF is what a text stream on Windows makes of CRLF.
            let ending = match input.ahead(3)? {
                b"\r\r\n" => 3,
                [b'\r', b'\n', ..] => 2,
                _ => 1,
            };
            input.consume(ending);
            return Ok(true);
        }
    }
}

pub(crate) fn check_line(bytes: u64) -> Result<(), Fault> {
    Fault::check(bytes, limits::LINE_BYTES as u64, "bytes in a line")
}

pub(crate) fn as_text(bytes: &[u8]) -> Result<&str, Fault> {
    match std::str::from_utf8(bytes) {
        Ok(text) if memchr::memchr(0, bytes).is_none() => Ok(text),
        _ => Err("this is not UTF-8 text; save the file as UTF-8".into()),
    }
}

/// The numbered lines of a text file.
#[derive(Debug)]
pub struct Lines {
    input: Input,
    line: Vec<u8>,
    number: u64,
}

impl Lines {
    /// Opens a file of text.
    pub fn open(input: impl IntoInput) -> Result<Self> {
        Ok(Self::new(input.into_input()?.into_text()))
    }

    /// `text` must come from [`Input::into_text`].
    pub(crate) fn new(text: Input) -> Self {
        Self { input: text, line: Vec::new(), number: 0 }
    }

    /// The next line's number, counted from 1, and its text without the ending.
    #[expect(clippy::should_implement_trait, reason = "an iterator cannot lend its items")]
    pub fn next(&mut self) -> Result<Option<(u64, &str)>> {
        self.number += 1;
        let line = match read_line(&mut self.input, &mut self.line) {
            Ok(false) => return Ok(None),
            Ok(true) => as_text(&self.line),
            Err(fault) => Err(fault),
        };
        match line {
            // Files joined with `cat` keep their byte-order marks.
            Ok(line) => Ok(Some((self.number, line.trim_start_matches('\u{feff}')))),
            Err(fault) => Err(Place::line(self.input.path(), self.number).error(fault)),
        }
    }
}

/// The first word of a line and the rest, both trimmed.
pub(crate) fn split_first_word(line: &str) -> (&str, &str) {
    let line = line.trim();
    let plain = line.bytes().take_while(u8::is_ascii_graphic).count();
    let end = line[plain..].find(char::is_whitespace).map_or(line.len(), |more| plain + more);
    let (word, rest) = line.split_at(end);
    (word, rest.trim_start())
}
