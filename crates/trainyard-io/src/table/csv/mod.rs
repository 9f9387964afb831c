//! CSV and TSV: blocks of records, read a column at a time.

mod layout;
mod split;

use foldhash::{HashMap, HashMapExt};

use self::split::{Record, Split, unquoted};
use super::blocks::{BLOCK_BYTES, Blocks, LineFault, Parsed};
use super::builder::{Piece, Texts, VOTERS, Want};
use super::cell::{self, Meaning, Spelling};
use super::digits::plain_number;
use super::reader::{Header, Source};
use super::{EmptyRows, Options, Rows};
use crate::Input;
use crate::error::{Error, Place, Result};
use crate::lines::as_text;

struct Csv {
    blocks: Blocks,
    parser: Parser,
    /// The line of the first empty row, if data may not follow it.
    empty_line: Option<u64>,
}

struct Block {
    records: Vec<Record>,
    pieces: Vec<Piece>,
    /// As in [`Csv`], but counted within the block.
    empty_line: Option<u32>,
}

struct Parser {
    separator: u8,
    width: usize,
    empty_rows: EmptyRows,
    spelling: Spelling,
}

pub(super) fn open(mut text: Input, options: &Options) -> Result<(Header, Box<dyn Source>)> {
    const MOST_BLOCK_BYTES: usize = 8 << 20;
    let layout = layout::learn(&mut text, options)?;
    let layout::Layout { separator, width, names, spelling, .. } = layout;
    // Wide records need larger blocks, or each column's piece would be a few cells.
    let block_bytes = (2 * VOTERS * layout.record_bytes).clamp(BLOCK_BYTES, MOST_BLOCK_BYTES);
    let header = Header { names, width, spelling: spelling.clone(), has_lines: true };
    let parser = Parser { separator, width, empty_rows: options.empty_rows, spelling };
    let blocks = Blocks::new(text, layout.first_line, block_bytes);
    Ok((header, Box::new(Csv { blocks, parser, empty_line: None })))
}

impl Source for Csv {
    fn next(&mut self, wanted: &[(usize, Want)], rows: &mut Rows) -> Result<Vec<Vec<Piece>>> {
        let blocks = self.blocks.next(|text, is_last| self.parser.parse(text, is_last, wanted))?;
        let pieces = blocks.into_iter().map(|(first_line, block)| {
            let line = |before: u32| first_line + u64::from(before);
            self.empty_line = self.empty_line.or(block.empty_line.map(line));
            if let Some((empty, last)) = self.empty_line.zip(block.records.last())
                && empty < line(last.line)
            {
                return Err(Error::EmptyRow { place: Place::line(self.blocks.path(), empty) });
            }
            rows.extend(block.records.iter().map(|record| line(record.line)));
            Ok(block.pieces)
        });
        pieces.collect()
    }
}

impl Parser {
    fn parse(
        &self,
        text: &[u8],
        is_last: bool,
        wanted: &[(usize, Want)],
    ) -> Result<Parsed<Block>, LineFault> {
        let mut split = Split::new(text, self.separator, is_last)?;
        if self.width == 1 {
            split.add_blank_lines(is_last);
        }
        let (records, empty_line) = self.data_records(&split)?;
        if is_last {
            refuse_totals(&split, &records)?;
        }
        let piece = |&(column, want): &(usize, Want)| {
            let is_enough = |values: &Vec<f64>| {
                let mut present = records.iter().zip(values).filter(|(_, value)| !value.is_nan());
                let field = |record| unquoted(&text[split.span(record, column)]);
                want == Want::Numbers
                    || present
                        .nth(VOTERS)
                        .is_some_and(|(&record, _)| !cell::is_truth(&field(record)))
            };
            let numbers = (want != Want::Texts).then(|| self.numbers(&split, &records, column));
            // As texts, cells that are no numbers reach the builder, which knows what to say.
            match numbers.flatten().filter(is_enough) {
                Some(values) => Ok(Piece::Numbers(values)),
                None => texts(&split, &records, column).map(Piece::Texts),
            }
        };
        let pieces = wanted.iter().map(piece).collect::<Result<_, _>>()?;
        let value = Block { records, pieces, empty_line };
        Ok(Parsed { value, bytes: split.bytes, lines: split.lines })
    }

    /// The records that are data, each of at least `width` fields, and [`Block::empty_line`].
    fn data_records(&self, split: &Split) -> Result<(Vec<Record>, Option<u32>), LineFault> {
        let (mut records, mut empty_line) = (Vec::with_capacity(split.records.len()), None);
        for &record in &split.records {
            let width = record.width as usize;
            let is_empty_from =
                |column| split.fields(record, column).all(|field| unquoted(field).is_empty());
            if is_empty_from(0) {
                // `""` is how a table of one column spells a missing value.
                let is_quoted = || split.text[split.span(record, 0)].contains(&b'"');
                match self.empty_rows {
                    _ if width < self.width => continue,
                    _ if width == 1 && is_quoted() => {}
                    EmptyRows::Keep => {}
                    EmptyRows::Skip => continue,
                    EmptyRows::Refuse => {
                        empty_line.get_or_insert(record.line);
                        continue;
                    }
                }
            }
            if width < self.width || !is_empty_from(self.width) {
                let cause = format!("expected {} fields, found {width}", self.width);
                return Err((record.line, cause.into()));
            }
            records.push(record);
        }
        Ok((records, empty_line))
    }

    /// `None` if some cell is neither a number nor missing.
    fn numbers(&self, split: &Split, records: &[Record], column: usize) -> Option<Vec<f64>> {
        let mark = self.spelling.plain_mark();
        let mut values = vec![0.0; records.len()];
        for (value, &record) in values.iter_mut().zip(records) {
            let span = split.span(record, column);
            *value =
                match mark.and_then(|mark| plain_number(split.text, span.start, span.end, mark)) {
                    Some(value) => value,
                    None if span.is_empty() => f64::NAN,
                    None => self.unusual_number(&split.text[span], mark)?,
                };
        }
        Some(values)
    }

    #[inline(never)]
    fn unusual_number(&self, field: &[u8], plain_mark: Option<u8>) -> Option<f64> {
        let cell = unquoted(field);
        let ends_in_digit = cell.last().is_some_and(u8::is_ascii_digit);
        if ends_in_digit
            && plain_mark == Some(b'.')
            && let Ok(value) = fast_float2::parse(&cell)
        {
            return Some(value);
        }
        match self.spelling.meaning(cell::trim(std::str::from_utf8(&cell).ok()?)) {
            Meaning::Number(value) => Some(value),
            Meaning::Missing => Some(f64::NAN),
            _ => None,
        }
    }
}

fn texts(split: &Split, records: &[Record], column: usize) -> Result<Texts, LineFault> {
    let mut texts = Texts { codes: Vec::with_capacity(records.len()), different: Vec::new() };
    let mut codes = HashMap::with_capacity(records.len().min(256));
    for &record in records {
        let field = &split.text[split.span(record, column)];
        let next = texts.different.len() as u32;
        let code = *codes.entry(field).or_insert(next);
        if code == next {
            let cell = unquoted(field);
            let end = cell.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            let cell = as_text(&cell[..end]).map_err(|fault| (record.line, fault))?;
            texts.different.push(cell::trim(cell).to_owned());
        }
        texts.codes.push(code);
    }
    Ok(texts)
}

/// A spreadsheet's row of sums would otherwise pass for data.
fn refuse_totals(split: &Split, records: &[Record]) -> Result<(), LineFault> {
    let is_total = |&record: &Record| {
        let mut cells = split.fields(record, 0).map(unquoted);
        let first = cells.find(|cell| !cell.is_empty()).unwrap_or_default().to_ascii_lowercase();
        let word = first.strip_suffix(b":").unwrap_or(&first);
        matches!(word, b"total" | b"totals" | b"grand total")
    };
    match records {
        [earlier @ .., last]
            if last.width > 1 && is_total(last) && !earlier.iter().any(is_total) =>
        {
            Err((last.line, "the last row holds totals, not data; remove it".into()))
        }
        _ => Ok(()),
    }
}
