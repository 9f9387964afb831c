//! Finds what stands between a text's fields.

use std::io::{self, Read};

use trainyard_base::spelling::{DecimalMark, column};

use super::sample::usual_width;
use super::split::{Record, Split, unquoted};
use crate::table::Options;
use crate::table::cell::{Meaning, Spelling, readings};

/// Of two that fit equally well the later wins, since commas also stand inside numbers and text.
const SEPARATORS: [u8; 4] = *b",|;\t";

/// The separator that gives the most rows of equal width. `is_all` is whether the text is whole.
pub(super) fn best(text: &[u8], is_all: bool, options: &Options) -> u8 {
    let marks =
        SEPARATORS.into_iter().filter_map(|mark| Some((even_rows(text, mark, is_all)?, mark)));
    let best = marks.max_by_key(|&(rows, _)| rows);
    let squeezed = squeezed(text);
    let is_better = |rows| best.is_none_or(|(most, _)| rows > 2 * most);
    if even_rows(&squeezed, b' ', is_all).is_some_and(is_better)
        && spaces_separate(&squeezed, is_all, options)
    {
        return b' ';
    }
    let best = best.map_or(b',', |(_, mark)| mark);
    if best == b',' && is_one_column_of_fractions(text, options) { b';' } else { best }
}

/// Whether commas are known as the decimal mark, and the first line has none to separate names.
fn is_one_column_of_fractions(text: &[u8], options: &Options) -> bool {
    let earlier = options.known.as_ref().and_then(|known| known.conventions.decimal_mark);
    let mark = options.decimal_mark.or(earlier.map(|(_, mark)| mark));
    let is_number = |line: &str| readings(line.trim())[1].is_some();
    let text = String::from_utf8_lossy(text);
    let mut lines = text.lines().filter(|line| line.contains(','));
    let has_one_name = text.lines().next().is_some_and(|first| !first.contains(','));
    mark == Some(DecimalMark::Comma) && has_one_name && lines.all(is_number)
}

/// Whether runs of spaces line the columns up. Otherwise two spaces have an empty cell between them.
pub(super) fn is_lined_up(text: &[u8], is_all: bool) -> bool {
    let squeezed = squeezed(text);
    squeezed != text && even_rows(&squeezed, b' ', is_all) >= even_rows(text, b' ', is_all)
}

/// How many rows have the usual width, if that is more than one field.
fn even_rows(text: &[u8], separator: u8, is_all: bool) -> Option<usize> {
    memchr::memchr(separator, text)?;
    let split = Split::new(text, separator, is_all).ok()?;
    let (width, rows) = usual_width(split.records.iter().copied());
    (width > 1).then_some(rows)
}

/// Spaces are also part of texts, so they separate only where a row holds nothing but numbers and
/// quoted texts, or where all rows are equally wide and hold numbers: under a name, or several.
fn spaces_separate(text: &[u8], is_all: bool, options: &Options) -> bool {
    let Ok(split) = Split::new(text, b' ', is_all) else { return false };
    let ([first, .., last] | [first @ last]) = split.records[..] else { return false };
    let spelling = Spelling::new(options);
    let meaning = |field| spelling.meaning(&String::from_utf8_lossy(&unquoted(field)));
    let is_value = |field| matches!(meaning(field), Meaning::Number(_) | Meaning::Missing);

    let line = |record: Record| {
        let end = split.span(record, record.width as usize - 1).end;
        String::from_utf8_lossy(&text[split.span(record, 0).start..end])
    };
    let is_one_name = options.known_names.iter().any(|name| column(name) == column(&line(first)));
    let is_one_date = matches!(spelling.meaning(&line(last)), Meaning::Instant(_));
    let is_plain = split.fields(last, 0).all(|field| field.starts_with(b"\"") || is_value(field));

    let data = &split.records[1..];
    let is_even = data.iter().all(|record| record.width == last.width)
        && first.width > 1
        && first.width.abs_diff(last.width) <= 1;
    let holds_numbers = |&at: &usize| data.iter().all(|&row| is_value(&text[split.span(row, at)]));
    let has_numbers = || {
        let columns = (0..last.width as usize).filter(holds_numbers).count();
        !data.is_empty() && (columns > 1 || (columns == 1 && !split.fields(first, 0).any(is_value)))
    };
    !is_one_name && !is_one_date && (is_plain || (is_even && has_numbers()))
}

fn squeezed(text: &[u8]) -> Vec<u8> {
    let mut squeezed = Vec::with_capacity(text.len());
    Squeezer::default().append(text, &mut squeezed);
    squeezed
}

/// Leaves one space between two fields, and none at a line's ends.
#[derive(Default)]
struct Squeezer {
    is_in_line: bool,
    is_in_quotes: bool,
    is_in_bare_field: bool,
    owes_space: bool,
}

impl Squeezer {
    fn append(&mut self, text: &[u8], out: &mut Vec<u8>) {
        for &byte in text {
            match byte {
                _ if self.is_in_quotes => self.is_in_quotes = byte != b'"',
                b' ' => {
                    (self.owes_space, self.is_in_bare_field) = (self.is_in_line, false);
                    continue;
                }
                b'\n' | b'\r' => *self = Self::default(),
                _ => {
                    out.extend(std::mem::take(&mut self.owes_space).then_some(b' '));
                    self.is_in_quotes = byte == b'"' && !self.is_in_bare_field;
                    (self.is_in_line, self.is_in_bare_field) = (true, !self.is_in_quotes);
                }
            }
            out.push(byte);
        }
    }
}

/// A text whose columns are lined up with spaces, read as one with single spaces.
pub(super) struct Squeezed<R> {
    text: R,
    squeezer: Squeezer,
    ready: io::Cursor<Vec<u8>>,
}

impl<R> Squeezed<R> {
    pub fn new(text: R) -> Self {
        Self { text, squeezer: Squeezer::default(), ready: io::Cursor::default() }
    }
}

impl<R: io::BufRead> Read for Squeezed<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.ready.read(out)?;
            if read > 0 || out.is_empty() {
                return Ok(read);
            }
            let more = self.text.fill_buf()?;
            if more.is_empty() {
                return Ok(0);
            }
            self.ready = io::Cursor::new(Vec::with_capacity(more.len()));
            self.squeezer.append(more, self.ready.get_mut());
            let used = more.len();
            self.text.consume(used);
        }
    }
}
