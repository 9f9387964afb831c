//! CSV and TSV: blocks of records, read a column at a time.

mod header;
mod layout;
mod sample;
mod separator;
mod split;

use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::{ArrayRef, DictionaryArray, Float64Array, UInt32Array};
use foldhash::{HashMap, HashMapExt};
use trainyard_base::spelling::{is_truth, trim};

use self::split::{Record, Split, content, unquoted};
use super::arrays::LONG_INTEGER;
use super::blocks::{BLOCK_BYTES, Blocks, LineFault, Parsed};
use super::cell::{Meaning, Spelling};
use super::digits::plain_number;
use super::guess::VOTERS;
use super::stream::{Header, Opening, Stream, Want};
use super::{EmptyRows, Options, Rows, Typing};
use crate::Input;
use crate::error::{Error, Place, Result};
use crate::lines::as_text;

/// What a spreadsheet's row of sums begins with, which would otherwise pass for data.
const TOTALS: [&str; 3] = ["total", "totals", "grand total"];

struct Csv {
    blocks: Blocks,
    shape: Shape,
    /// The line of the first empty row, if data may not follow it.
    empty_line: Option<u64>,
    /// Whether a last row that begins with one of [`TOTALS`] is known to be data.
    are_totals_data: bool,
}

struct Block {
    records: Vec<Record>,
    arrays: Vec<ArrayRef>,
    /// As in [`Csv`], but counted within the block.
    empty_line: Option<u32>,
    ends_in_totals: bool,
}

#[derive(Clone, Copy)]
struct Shape {
    separator: u8,
    width: usize,
    empty_rows: EmptyRows,
}

struct Parser<'a> {
    shape: Shape,
    spelling: &'a Spelling,
}

pub(super) fn open(text: Input, options: &Options) -> Result<Opening> {
    const MOST_BLOCK_BYTES: usize = 8 << 20;
    let (layout, text) = layout::learn(text, options)?;
    let layout::Layout { width, names, sample, first_line, record_bytes } = layout;
    // Wide records need larger blocks, or each column's array would be a few cells.
    let block_bytes = (2 * VOTERS * record_bytes).clamp(BLOCK_BYTES, MOST_BLOCK_BYTES);
    let shape = Shape { separator: sample.separator, width, empty_rows: options.empty_rows };
    let above_last = sample.rows.iter().rev().skip(1).filter_map(|row| row.first());
    let categories = options.known.iter().flat_map(|known| &known.categories);
    let is_category = categories.chain(above_last).any(|cell| is_total(cell.as_bytes()));
    let header = Header {
        path: text.path().to_owned(),
        names,
        typings: vec![Typing::Plain; width],
        sample: Some(sample),
        ..Header::default()
    };
    let csv = Csv {
        blocks: Blocks::new(text, first_line, block_bytes),
        shape,
        empty_line: None,
        are_totals_data: options.keep_totals || is_category,
    };
    Ok((header, Box::new(csv)))
}

impl Stream for Csv {
    fn next(
        &mut self,
        wanted: &[(usize, Want)],
        spelling: &Spelling,
        rows: &mut Rows,
    ) -> Result<Vec<Vec<ArrayRef>>> {
        let parser = Parser { shape: self.shape, spelling };
        let blocks = self.blocks.next(|text, is_last| parser.parse(text, is_last, wanted))?;
        let arrays = blocks.into_iter().map(|(first_line, block)| {
            let line = |before: u32| first_line + u64::from(before);
            let place = |line| Place::line(self.blocks.path(), line);
            self.empty_line = self.empty_line.or(block.empty_line.map(line));
            let last_line = block.records.last().map(|last| line(last.line));
            if let Some(empty) = self.empty_line.filter(|&empty| Some(empty) < last_line) {
                return Err(Error::EmptyRow { place: place(empty) });
            }
            if let Some(last) = last_line.filter(|_| block.ends_in_totals && !self.are_totals_data)
            {
                return Err(Error::Totals { place: place(last) });
            }
            rows.extend(block.records.iter().map(|record| line(record.line)));
            Ok(block.arrays)
        });
        arrays.collect()
    }
}

impl Parser<'_> {
    fn parse(
        &self,
        text: &[u8],
        is_last: bool,
        wanted: &[(usize, Want)],
    ) -> Result<Parsed<Block>, LineFault> {
        let mut split = Split::new(text, self.shape.separator, is_last)?;
        if self.shape.width == 1 {
            split.add_blank_lines(is_last);
        }
        let (records, empty_line) = self.data_records(&split)?;
        let array = |&(column, want): &(usize, Want)| {
            let are_short =
                |values: &[f64]| !values.iter().any(|value| value.abs() >= LONG_INTEGER);
            let settle_type = |values: &[f64]| {
                let mut present = records.iter().zip(values).filter(|(_, value)| !value.is_nan());
                let field = |record| unquoted(&text[split.span(record, column)]);
                present.nth(VOTERS).is_some_and(|(&record, _)| !is_truth(&field(record)))
            };
            let numbers = (want != Want::Texts).then(|| self.numbers(&split, &records, column));
            // As texts, cells that are no numbers reach the builder, which knows what to say.
            let numbers = numbers.flatten().filter(|values| match want {
                Want::Numbers | Want::Texts => true,
                Want::ShortNumbers => are_short(values),
                Want::Either => are_short(values) && settle_type(values),
            });
            match numbers {
                Some(values) => Ok(Arc::new(Float64Array::from(values)) as ArrayRef),
                None => texts(&split, &records, column),
            }
        };
        let arrays = wanted.iter().map(array).collect::<Result<_, _>>()?;
        let ends_in_totals = is_last && ends_in_totals(&split, &records);
        let value = Block { records, arrays, empty_line, ends_in_totals };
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
                match self.shape.empty_rows {
                    _ if width < self.shape.width => continue,
                    _ if width == 1 && is_quoted() => {}
                    EmptyRows::Keep => {}
                    EmptyRows::Skip => continue,
                    EmptyRows::Refuse => {
                        empty_line.get_or_insert(record.line);
                        continue;
                    }
                }
            }
            if width < self.shape.width || !is_empty_from(self.shape.width) {
                let cause = format!("expected {} fields, found {width}", self.shape.width);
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
        match self.spelling.meaning(trim(std::str::from_utf8(&cell).ok()?)) {
            Meaning::Number(value) => Some(value),
            Meaning::Missing => Some(f64::NAN),
            _ => None,
        }
    }
}

/// The cells as they stand, with a null for each that is blank.
fn texts(split: &Split, records: &[Record], column: usize) -> Result<ArrayRef, LineFault> {
    let (mut keys, mut entries) = (Vec::with_capacity(records.len()), StringBuilder::new());
    let mut known = HashMap::with_capacity(records.len().min(256));
    for &record in records {
        let field = &split.text[split.span(record, column)];
        let next = known.len() as u32;
        let key = *known.entry(field).or_insert(next);
        if key == next {
            let cell = content(field);
            let end = cell.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
            let cell = as_text(&cell[..end]).map_err(|fault| (record.line, fault))?;
            entries.append_option(Some(cell).filter(|cell| !trim(cell).is_empty()));
        }
        keys.push(key);
    }
    Ok(Arc::new(DictionaryArray::new(UInt32Array::from(keys), Arc::new(entries.finish()))))
}

fn is_total(cell: &[u8]) -> bool {
    let word = cell.trim_ascii().strip_suffix(b":").unwrap_or(cell.trim_ascii());
    TOTALS.iter().any(|total| word.eq_ignore_ascii_case(total.as_bytes()))
}

fn ends_in_totals(split: &Split, records: &[Record]) -> bool {
    let has_caption = |&record: &Record| {
        let mut cells = split.fields(record, 0).map(unquoted);
        cells.find(|cell| !cell.is_empty()).is_some_and(|first| is_total(&first))
    };
    let [earlier @ .., last] = records else { return false };
    last.width > 1 && has_caption(last) && !earlier.iter().any(has_caption)
}
