//! Learns a file's separator, header and decimal mark from its first records.

use std::collections::{BTreeMap, HashSet};
use std::io::BufRead;

use super::split::{Record, Split, unquoted};
use crate::error::{Error, Fault, Place, Result};
use crate::lines::as_text;
use crate::table::blocks::{check_record, ends_line, whole_lines};
use crate::table::cell::{self, Mark, Meaning, Spelling};
use crate::table::names::folded;
use crate::table::{DecimalMark, Options, SAMPLE_BYTES};
use crate::{Input, limits};

/// Of two that fit equally well the later wins, since commas also stand inside numbers and text.
const SEPARATORS: [u8; 4] = *b",|;\t";
/// The sample grows until it holds this many records, or [`MOST_SAMPLE_BYTES`].
const FEWEST_RECORDS: usize = 16;
const MOST_SAMPLE_BYTES: usize = 4 << 20;
/// The header is looked for among this many records.
const HEADER_RECORDS: usize = 50;

#[derive(Debug)]
pub(super) struct Layout {
    pub separator: u8,
    pub width: usize,
    pub names: Option<Vec<String>>,
    pub spelling: Spelling,
    pub first_line: u64,
    pub record_bytes: usize,
}

struct Row {
    record: Record,
    cells: Vec<String>,
}

/// Leaves `input` at the first record of data.
pub(super) fn learn(input: &mut Input, options: &Options) -> Result<Layout> {
    let path = input.path().to_owned();
    let mut separator = options.separator;
    let mut first_line = 1;
    if let [b's', b'e', b'p', b'=', named, b'\r' | b'\n'] = *input.peek(6)? {
        separator = separator.or(Some(named));
        input.consume(5);
    }
    if separator.is_some_and(|byte| !byte.is_ascii() || b"\"\r\n\0".contains(&byte)) {
        return Err(input
            .place()
            .malformed("the separator must be ASCII, and no quote or line end"));
    }
    let at = |before: u32| Place::line(&path, 1 + u64::from(before));
    let mut size = SAMPLE_BYTES;
    let (layout, bytes) = loop {
        let head = input.peek(size)?;
        let is_all = head.len() < size;
        let text = if is_all { head } else { &head[..whole_lines(head).unwrap_or(0)] };
        let separator = separator.unwrap_or_else(|| best_separator(text, is_all));
        let split =
            Split::new(text, separator, is_all).map_err(|(line, fault)| at(line).error(fault))?;
        let count = split.records.len();
        if is_all || count >= FEWEST_RECORDS || (count > 0 && size >= MOST_SAMPLE_BYTES) {
            let rows = rows(&split).map_err(|(line, fault)| at(line).error(fault))?;
            if rows.is_empty() {
                return Err(Place::file(&path).malformed("the file is empty"));
            }
            let spelling = Spelling::new(mark(&rows, separator, options), options);
            let (names, width, data) = header(&split, &rows, &spelling, options, at)?;
            let next = split.records.iter().find(|record| record.first >= data);
            let record_bytes = split.bytes / count;
            let (mut bytes, mut lines) = next.map_or((split.bytes, split.lines), |&record| {
                (split.span(record, 0).start, record.line)
            });
            // Blank lines under a lone name may be rows.
            if let Some(&name) = split.records.iter().find(|record| record.first + 1 == data)
                && width == 1
                && names.is_some()
                && let Some(end) = (split.span(name, name.width as usize - 1).end..text.len())
                    .find(|&at| ends_line(text, at))
            {
                (bytes, lines) = (end + 1, name.line + 1);
            }
            first_line += u64::from(lines);
            break (Layout { separator, width, names, spelling, first_line, record_bytes }, bytes);
        }
        check_record(size).map_err(|fault| at(split.lines).error(fault))?;
        size = (2 * size).min(limits::LINE_BYTES + 3);
    };
    input.consume(bytes);
    Ok(layout)
}

/// The width that most cells' records have, and how many records have it.
fn usual_width(records: impl Iterator<Item = Record>) -> (usize, usize) {
    let mut counts = BTreeMap::new();
    records.for_each(|record| *counts.entry(record.width as usize).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(width, count)| (width.min(8) * count, count)).unwrap_or((0, 0))
}

fn best_separator(text: &[u8], is_all: bool) -> u8 {
    let fit = |separator| {
        memchr::memchr(separator, text)?;
        let split = Split::new(text, separator, is_all).ok()?;
        let (width, count) = usual_width(split.records.iter().copied());
        let is_number = |field| fast_float2::parse::<f64, _>(field).is_ok();
        // Spaces separate only numbers; elsewhere they are part of a text.
        let fits = separator != b' ' || split.fields(*split.records.last()?, 0).all(is_number);
        (fits && width > 1).then_some((count, separator))
    };
    let best = SEPARATORS.into_iter().filter_map(fit).max_by_key(|fit| fit.0);
    best.or_else(|| fit(b' ')).map_or(b',', |fit| fit.1)
}

/// The records that hold something.
fn rows(split: &Split) -> Result<Vec<Row>, (u32, Fault)> {
    const MOST_CELLS: usize = 1 << 16;
    let (mut rows, mut total) = (Vec::new(), 0);
    for &record in &split.records {
        Fault::check(record.width.into(), limits::TABLE_COLUMNS as u64, "columns")
            .map_err(|fault| (record.line, fault))?;
        let text = |field| cell::trim(&String::from_utf8_lossy(&unquoted(field))).to_owned();
        let cells: Vec<String> = split.fields(record, 0).map(text).collect();
        if cells.iter().any(|cell| !cell.is_empty()) {
            total += cells.len();
            rows.push(Row { record, cells });
        }
        if total > MOST_CELLS && rows.len() > 2 {
            break;
        }
    }
    Ok(rows)
}

/// Cells that are numbers under only one of the marks vote for it.
fn mark(rows: &[Row], separator: u8, options: &Options) -> Mark {
    const ENOUGH: i32 = 100;
    if let Some(mark) = options.decimal_mark {
        return Mark::Known(mark);
    }
    let mut lead = 0i32;
    for cell in rows.iter().flat_map(|row| &row.cells).filter(|cell| cell.contains(['.', ','])) {
        let [point, comma] = cell::readings(cell);
        lead += i32::from(point.is_some()) - i32::from(comma.is_some());
        if lead.abs() == ENOUGH {
            break;
        }
    }
    match lead {
        1.. => Mark::Known(DecimalMark::Point),
        ..0 => Mark::Known(DecimalMark::Comma),
        0 if separator == b';' => Mark::Unknown,
        0 => Mark::LikelyPoint,
    }
}

/// The names if there are any, the number of columns, and the first field that may be data.
fn header(
    split: &Split,
    rows: &[Row],
    spelling: &Spelling,
    options: &Options,
    at: impl Fn(u32) -> Place,
) -> Result<(Option<Vec<String>>, usize, u32)> {
    let (width, _) = usual_width(rows.iter().map(|row| row.record));
    let filled = |row: &Row| row.cells.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0) + 1;
    let used = rows.iter().filter(|row| row.cells.len() == width).map(filled).max().unwrap_or(1);
    // A title or a row of group names leaves gaps; a header leaves at most its corner empty.
    let is_full = |row: &Row| {
        row.cells.get(1..used).is_some_and(|cells| cells.iter().all(|cell| !cell.is_empty()))
    };
    let first_full = rows.iter().take(HEADER_RECORDS).position(is_full);
    let wide = (0..first_full.unwrap_or(HEADER_RECORDS).min(rows.len()))
        .filter(|&index| rows[index].cells.len() >= used);
    let mut candidates = first_full.into_iter().chain(wide.rev());
    let found = match options.header {
        Some(false) => None,
        forced => {
            let is_header =
                |&index: &usize| holds_names(&rows[index], &rows[index + 1..], spelling);
            candidates
                .clone()
                .find(is_header)
                .or_else(|| candidates.next().filter(|_| forced.is_some()))
        }
    };
    let counts_up = |row: &Row| {
        used > 2 && row.cells.iter().take(used).zip(0..).all(|(cell, n)| *cell == n.to_string())
    };
    // Unnamed columns are often saved under their numbers.
    let found =
        if options.header != Some(false) && rows[0].cells.len() >= used && counts_up(&rows[0]) {
            let has_fraction = |cell: &String| cell.contains(['.', ',']);
            if options.header.is_none() && !rows.iter().flat_map(|row| &row.cells).any(has_fraction)
            {
                return Err(in_doubt(at(rows[0].record.line)));
            }
            Some(0)
        } else {
            found
        };
    let known: Vec<String> = options.known_names.iter().map(|name| folded(name)).collect();
    let holds_known = |row: &Row| {
        let cells: HashSet<String> = row.cells.iter().map(|cell| folded(cell)).collect();
        is_full(row) && known.iter().all(|name| cells.contains(name))
    };
    let is_sought = !known.is_empty() && options.header != Some(false);
    let named = is_sought.then(|| rows.iter().take(HEADER_RECORDS).position(holds_known)).flatten();
    let are_small_numbers = known.iter().all(|name| name.parse::<u8>().is_ok());
    let are_numbers = known.iter().all(|name| name.parse::<f64>().is_ok());
    let found = match named {
        Some(0) if are_small_numbers && found.is_none() => {
            return Err(in_doubt(at(rows[0].record.line)));
        }
        Some(0) => Some(0),
        // Further down, a name may also be a cell of data, such as a class.
        Some(index)
            if !are_numbers
                && holds_names(&rows[index], &rows[index + 1..], spelling)
                && !rows[index + 1..].iter().take(HEADER_RECORDS).any(holds_known) =>
        {
            Some(index)
        }
        _ => found,
    };
    let Some(row) = found.map(|index| &rows[index]) else {
        let is_word = |cell: &String| spelling.meaning(cell) == Meaning::Word;
        if options.header != Some(false)
            && !rows[0].cells[0].starts_with('#')
            && rows[0].cells.len() + 1 == width
            && rows[0].cells.iter().all(is_word)
        {
            let cause = "the header is one name short; if the rows begin with names of their own, \
                         begin the header with a separator";
            return Err(at(rows[0].record.line).malformed(cause));
        }
        let is_comment = |row: &&Row| row.cells[0].starts_with('#') && row.cells.len() != width;
        let first = rows.iter().find(|row| !is_comment(row)).unwrap_or(&rows[0]);
        as_text(&split.text[split.span(first.record, 0)])
            .map_err(|fault| at(first.record.line).error(fault))?;
        return Ok((None, width, first.record.first));
    };
    for field in split.fields(row.record, 0) {
        as_text(field).map_err(|fault| at(row.record.line).error(fault))?;
    }
    let names = row.cells[..used.max(filled(row))].to_vec();
    let width = names.len();
    Ok((Some(names), width, row.record.first + 1))
}

fn in_doubt(place: Place) -> Error {
    let cause = "the first row may be names or data; say whether there is a header".into();
    Error::AmbiguousTable { place, cause }
}

/// Whether a row is unlike those below it, as names are unlike data.
fn holds_names(row: &Row, below: &[Row], spelling: &Spelling) -> bool {
    const COLUMNS: usize = 256;
    let below = &below[..below.len().min(HEADER_RECORDS)];
    let (mut words_over_numbers, mut has_new_word, mut numbers) = (0, false, Vec::new());
    let columns = row.cells.iter().enumerate();
    // In a wide table, names that are not numbers stand at the ends.
    for (column, cell) in columns.filter(|(n, _)| *n < COLUMNS || n + COLUMNS >= row.cells.len()) {
        let mut cells = below.iter().filter_map(|row| row.cells.get(column));
        match spelling.meaning(cell) {
            Meaning::Missing => {}
            Meaning::Word => {
                let vote = |cell: &String| match spelling.meaning(cell) {
                    Meaning::Missing => 0,
                    Meaning::Word => -1,
                    _ => 1,
                };
                words_over_numbers += usize::from(cells.clone().map(vote).sum::<i32>() > 0);
                has_new_word |= cells.all(|other| other != cell);
            }
            _ => numbers.push(cell),
        }
    }
    // Years and pixel numbers can be names, but they do not repeat.
    let count = numbers.len();
    numbers.sort();
    numbers.dedup();
    let may_be_names =
        numbers.len() == count && !numbers.iter().any(|cell| cell.contains(['.', ',']));
    let rises = || {
        let values = row.cells.iter().filter_map(|cell| cell.parse::<f64>().ok());
        count > 2 && values.is_sorted_by(|a, b| *a + 1.0 == *b)
    };
    match (words_over_numbers, count) {
        (0, 0) => has_new_word,
        (0, _) => has_new_word && rises(),
        _ => words_over_numbers > count || may_be_names,
    }
}
