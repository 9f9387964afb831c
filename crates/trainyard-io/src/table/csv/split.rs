//! Finds the fields and records of a block, 64 bytes at a time.
//!
//! With the `csv` crate in its place, `predict` on a table of numbers takes 1.5 times as long.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x64};
use trainyard_base::vector::level;

use crate::table::blocks::{LineFault, ends_line};

/// One row of the text. Lines with nothing on them have none.
#[derive(Clone, Copy)]
pub(super) struct Record {
    /// The index of its first field in the block.
    pub first: u32,
    pub width: u32,
    /// How many lines of the block come before it.
    pub line: u32,
}

pub(super) struct Split<'a> {
    pub text: &'a [u8],
    pub records: Vec<Record>,
    /// Where each field starts. It ends one byte before the next does.
    starts: Vec<u32>,
    /// The bytes and lines before the record that is unfinished, or all of them.
    pub bytes: usize,
    pub lines: u32,
}

/// Where the scan stands in relation to quotes.
#[derive(Default)]
struct Quotes {
    is_open: bool,
    opened: usize,
    closed: Option<usize>,
}

impl<'a> Split<'a> {
    /// Unless `is_last`, the text ends with a line end.
    pub fn new(text: &'a [u8], separator: u8, is_last: bool) -> Result<Self, LineFault> {
        let mut split = Self { text, records: Vec::new(), starts: Vec::new(), bytes: 0, lines: 0 };
        let is_open = dispatch!(level(), simd => split.scan(simd, separator, is_last))?;
        if is_open && is_last {
            return Err((split.lines, "a quote opens in this row and is never closed".into()));
        }
        Ok(split)
    }

    /// Returns whether the text ends inside quotes.
    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, separator: u8, is_last: bool) -> Result<bool, LineFault> {
        let text = self.text;
        let (words, rest) = text.as_chunks::<64>();
        let mut tail = [0; 64];
        tail[..rest.len()].copy_from_slice(rest);
        tail[rest.len()] = if is_last { b'\n' } else { 0 };
        self.starts = Vec::with_capacity(text.len() / 4 + 64);
        self.starts.push(0);
        let (mut quotes, mut first, mut lines) = (Quotes::default(), 0, 0);
        for (index, word) in words.iter().chain([&tail]).enumerate() {
            let (offset, word) = (index * 64, u8x64::load_array_ref(simd, word));
            let mut breaks = find(simd, word, b'\n') | find(simd, word, b'\r');
            let mut marks = find(simd, word, b'"');
            let mut inside = if quotes.is_open { u64::MAX } else { 0 };
            while marks != 0 {
                let bit = marks.trailing_zeros();
                match quotes.toggles(text, offset + bit as usize, separator) {
                    Ok(toggles) => inside ^= if toggles { u64::MAX << bit } else { 0 },
                    Err(position) => return Err(stray_quote(&text[..position])),
                }
                marks &= marks - 1;
            }
            let ends = (find(simd, word, separator) | breaks) & !inside;
            let before = self.starts.len() as u32;
            push_positions(&mut self.starts, offset as u32 + 1, ends);
            while breaks != 0 {
                let bit = breaks.trailing_zeros();
                let position = offset + bit as usize;
                lines += u32::from(ends_line(text, position));
                if inside >> bit & 1 == 0 {
                    let next = before + (ends & !(u64::MAX << bit)).count_ones();
                    if position > self.bytes {
                        self.records.push(Record { first, width: next - first, line: self.lines });
                    }
                    (first, self.bytes, self.lines) = (next, text.len().min(position + 1), lines);
                }
                breaks &= breaks - 1;
            }
        }
        Ok(quotes.is_open)
    }

    /// Gives each blank line a record of one empty field.
    pub fn add_blank_lines(&mut self, is_last: bool) {
        let first = self.starts.len() as u32;
        self.starts.extend([0, 1]);
        let blank = |line| Record { first, width: 1, line };
        let (mut records, mut next) = (Vec::new(), 0);
        for &record in &self.records {
            records.extend((next..record.line).map(blank).chain([record]));
            next = record.line + 1 + self.fields(record, 0).map(count_lines).sum::<u32>();
        }
        // The scan ends the last block with a line end of its own.
        records.extend((next..self.lines.saturating_sub(is_last.into())).map(blank));
        self.records = records;
    }

    /// The bytes of a field, with its quotes.
    #[inline(always)]
    pub fn span(&self, record: Record, column: usize) -> Range<usize> {
        let bounds = &self.starts[record.first as usize + column..][..2];
        bounds[0] as usize..bounds[1] as usize - 1
    }

    /// The fields of a record from `column` on, with their quotes.
    pub fn fields(&self, record: Record, column: usize) -> impl Iterator<Item = &'a [u8]> {
        (column..record.width as usize).map(move |column| &self.text[self.span(record, column)])
    }
}

#[inline(always)]
fn find<S: Simd>(simd: S, word: u8x64<S>, byte: u8) -> u64 {
    word.simd_eq(u8x64::splat(simd, byte)).to_bitmask()
}

/// Appends `base` plus the place of each set bit, eight at a time to spare mispredicted branches.
#[inline(always)]
fn push_positions(positions: &mut Vec<u32>, base: u32, mut bits: u64) {
    let end = positions.len() + bits.count_ones() as usize;
    while bits != 0 {
        let mut eight = [0; 8];
        for position in &mut eight {
            *position = base + bits.trailing_zeros();
            bits &= bits.wrapping_sub(1);
        }
        positions.extend_from_slice(&eight);
    }
    positions.truncate(end);
}

impl Quotes {
    /// Whether the quote at `position` opens or closes a field; within a bare field it is text.
    /// Fails with the position of a stray quote that would swallow rows.
    #[inline(always)]
    fn toggles(&mut self, text: &[u8], position: usize, separator: u8) -> Result<bool, usize> {
        let is_solid = |byte: &&u8| **byte != b' ' || separator == b' ';
        let is_edge = |byte: &u8| [separator, b'\n', b'\r'].contains(byte);
        if self.is_open {
            let next = text[position + 1..].iter().find(is_solid);
            if !next.is_none_or(|next| is_edge(next) || *next == b'"')
                && memchr::memchr2(b'\n', b'\r', &text[self.opened..position]).is_some()
            {
                return Err(self.opened);
            }
            self.closed = Some(position + 1);
        } else if self.closed != Some(position) {
            if !text[..position].iter().rfind(is_solid).is_none_or(is_edge) {
                return Ok(false);
            }
            self.opened = position;
        }
        self.is_open = !self.is_open;
        Ok(true)
    }
}

#[cold]
fn stray_quote(before: &[u8]) -> LineFault {
    (
        count_lines(before),
        "a quote opens on this line, and the next one does not end the field".into(),
    )
}

fn count_lines(text: &[u8]) -> u32 {
    let breaks = memchr::memchr2_iter(b'\n', b'\r', text);
    breaks.filter(|&position| ends_line(text, position)).count() as u32
}

/// A field as it stands, or what is inside its quotes.
pub(super) fn content(field: &[u8]) -> Cow<'_, [u8]> {
    if matches!(field.trim_ascii(), [b'"', .., b'"']) { unquoted(field) } else { field.into() }
}

/// A field without its padding and quotes.
pub(super) fn unquoted(field: &[u8]) -> Cow<'_, [u8]> {
    let inside = match field.trim_ascii() {
        [b'"', inside @ .., b'"'] => inside,
        bare => return bare.into(),
    };
    if !inside.contains(&b'"') {
        return inside.into();
    }
    let (mut text, mut is_second) = (inside.to_vec(), false);
    text.retain(|&byte| {
        let is_kept = !(is_second && byte == b'"');
        is_second = is_kept && byte == b'"';
        is_kept
    });
    text.into()
}

#[cfg(test)]
mod tests;
