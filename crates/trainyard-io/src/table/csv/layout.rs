//! Learns a file's separator and header from its first records.

use std::io::BufRead;

use super::header;
use super::sample::{self, Row};
use super::separator::{self, Squeezed};
use super::split::Split;
use crate::error::{Place, Result};
use crate::lines::as_text;
use crate::table::blocks::{check_record, ends_line, whole_lines};
use crate::table::stream::Sample;
use crate::table::{Options, SAMPLE_BYTES};
use crate::{Input, limits};

/// The sample grows until it holds this many records, or [`MOST_SAMPLE_BYTES`].
const FEWEST_RECORDS: usize = 16;
const MOST_SAMPLE_BYTES: usize = 4 << 20;

pub(super) struct Layout {
    pub width: usize,
    pub names: Option<Vec<String>>,
    pub sample: Sample,
    pub first_line: u64,
    pub record_bytes: usize,
}

/// Also returns the text from its first record of data on.
pub(super) fn learn(mut input: Input, options: &Options) -> Result<(Layout, Input)> {
    let path = input.path().to_owned();
    let mut separator = options.separator;
    if let [b's', b'e', b'p', b'=', named, b'\r' | b'\n'] = *input.peek(6)? {
        separator = separator.or(Some(named));
        input.consume(5);
    }
    if separator.is_some_and(|byte| !byte.is_ascii() || b"\"\r\n\0".contains(&byte)) {
        let cause = "the separator must be ASCII, and no quote or line end";
        return Err(input.place().malformed(cause));
    }
    let at = |before: u32| Place::line(&path, 1 + u64::from(before));
    let (mut size, mut is_squeezed) = (SAMPLE_BYTES, false);
    loop {
        let head = input.peek(size)?;
        let is_all = head.len() < size;
        let text = if is_all { head } else { &head[..whole_lines(head).unwrap_or(0)] };
        let found = separator.unwrap_or_else(|| separator::best(text, is_all, options));
        if found == b' ' && !is_squeezed && separator::is_lined_up(text, is_all) {
            (separator, is_squeezed) = (Some(found), true);
            input = Input::from_reader(&path, Squeezed::new(input))?;
            continue;
        }
        let split =
            Split::new(text, found, is_all).map_err(|(line, fault)| at(line).error(fault))?;
        let count = split.records.len();
        if is_all || count >= FEWEST_RECORDS || (count > 0 && size >= MOST_SAMPLE_BYTES) {
            let (layout, bytes) = of_sample(&split, found, options, at)?;
            input.consume(bytes);
            return Ok((layout, input));
        }
        check_record(size).map_err(|fault| at(split.lines).error(fault))?;
        size = (2 * size).min(limits::LINE_BYTES + 3);
    }
}

/// Also returns the bytes before the data.
fn of_sample(
    split: &Split,
    separator: u8,
    options: &Options,
    at: impl Fn(u32) -> Place,
) -> Result<(Layout, usize)> {
    let rows = sample::rows(split).map_err(|(line, fault)| at(line).error(fault))?;
    if rows.is_empty() {
        return Err(Place::file(&at(0).path).malformed("the file is empty"));
    }
    let header::Start { names, width, row } =
        header::find(&rows, options, |row| at(row.record.line))?;
    let first = rows[row].record;
    // Other cells are checked only if they are read.
    for field in split.fields(first, 0).take(if names.is_some() { usize::MAX } else { 1 }) {
        as_text(field).map_err(|fault| at(first.line).error(fault))?;
    }
    let (bytes, lines) = match names {
        None => (split.span(first, 0).start, first.line),
        Some(_) => after_header(split, &rows[row], width),
    };
    let data = rows.into_iter().skip(row + usize::from(names.is_some()));
    let sample = Sample { separator, rows: data.map(|row| row.cells).collect() };
    let (first_line, record_bytes) = (1 + u64::from(lines), split.bytes / split.records.len());
    Ok((Layout { width, names, sample, first_line, record_bytes }, bytes))
}

/// The bytes and lines before the data that follows a header.
fn after_header(split: &Split, &Row { record: header, .. }: &Row, width: usize) -> (usize, u32) {
    let end = split.span(header, header.width as usize - 1).end;
    let line_end = (end..split.text.len()).find(|&at| ends_line(split.text, at));
    let next = split.records.iter().find(|record| record.first > header.first);
    match (line_end, next) {
        // Blank lines under a lone name may be rows.
        (Some(end), _) if width == 1 => (end + 1, header.line + 1),
        (_, Some(&next)) => (split.span(next, 0).start, next.line),
        (_, None) => (split.bytes, split.lines),
    }
}
