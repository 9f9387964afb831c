//! Sparse tables in LibSVM's format: lines of `label index:value ...`.

use std::path::{Path, PathBuf};

use super::blocks::{BLOCK_BYTES, Blocks, LineFault, Parsed, ends_line};
use super::digits::plain_number;
use super::{CHUNK_VALUES, Numbers, Rows};
use crate::error::{Fault, Place, Position, Result, excerpt};
use crate::{Input, IntoInput, limits};

/// Compressed sparse rows. Entries that are absent are zeros.
#[derive(Clone, Debug, PartialEq)]
pub struct Sparse {
    /// Each row's label; NaN where the line has none.
    pub labels: Vec<f64>,
    /// Each row's `qid:`, where it has one that is a whole number. Empty if no row has any.
    pub query_ids: Vec<Option<u64>>,
    /// Row `r` holds the entries `offsets[r]..offsets[r + 1]`.
    pub offsets: Vec<usize>,
    /// Each entry's column as the file numbers it, increasing within a row.
    pub indices: Vec<u32>,
    /// Each entry's value.
    pub values: Numbers,
    /// The largest index plus one.
    pub columns: usize,
    /// The rows' count and places.
    pub rows: Rows,
}

impl Sparse {
    /// Makes the table `columns` wide, dropping the entries that lie past that.
    pub fn set_columns(&mut self, columns: usize) {
        if std::mem::replace(&mut self.columns, columns) <= columns {
            return;
        }
        let is_kept = |index: &u32| (*index as usize) < columns;
        let (mut start, mut kept) = (0, 0);
        for end in &mut self.offsets {
            kept += self.indices[start..*end].partition_point(is_kept);
            start = std::mem::replace(end, kept);
        }
        let mut flags = self.indices.iter().map(is_kept);
        match &mut self.values {
            Numbers::F32(values) => values.retain(|_| flags.next() == Some(true)),
            Numbers::F64(values) => values.retain(|_| flags.next() == Some(true)),
        }
        self.indices.retain(is_kept);
    }
}

/// A LibSVM file. Comments after `#` are skipped.
#[derive(Debug)]
pub struct Reader {
    blocks: Blocks,
}

#[derive(Default)]
struct Block {
    /// Each row's line, label and last entry plus one.
    rows: Vec<(u32, f64, usize)>,
    /// Up to the last row that has one.
    query_ids: Vec<Option<u64>>,
    indices: Vec<u32>,
    values: Vec<f64>,
}

impl Reader {
    /// Opens a file that is known to be LibSVM.
    pub fn open(input: impl IntoInput) -> Result<Self> {
        Ok(Self::from_text(super::as_text(input.into_input()?)?))
    }

    pub(super) fn from_text(text: Input) -> Self {
        Self { blocks: Blocks::new(text, 1, BLOCK_BYTES) }
    }

    /// The file, for messages.
    pub fn place(&self) -> Place {
        Place::file(self.blocks.path())
    }

    /// Reads all rows.
    pub fn read(mut self) -> Result<Sparse> {
        self.read_about(usize::MAX, usize::MAX)
    }

    /// Reads a few megabytes or about `most_rows` at a time, whichever is less. It ends after its
    /// first error.
    pub fn chunks(self, most_rows: usize) -> impl Iterator<Item = Result<Sparse>> + Send {
        let read = move |reader: &mut Self| reader.read_about(CHUNK_VALUES, most_rows.max(1));
        super::until_empty(self, read, |chunk| &chunk.rows)
    }

    fn read_about(&mut self, enough_values: usize, enough_rows: usize) -> Result<Sparse> {
        let (mut labels, mut offsets, mut indices) = (Vec::new(), vec![0], Vec::new());
        let (mut values, mut rows) = (Numbers::default(), Rows::new(self.blocks.path(), true));
        let mut query_ids = Vec::new();
        while labels.len() + indices.len() < enough_values && labels.len() < enough_rows {
            let blocks = self.blocks.next(|text, _| parse(text))?;
            if blocks.is_empty() {
                break;
            }
            for (first_line, block) in blocks {
                rows.extend(block.rows.iter().map(|row| first_line + u64::from(row.0)));
                if !block.query_ids.is_empty() {
                    query_ids.resize(labels.len(), None);
                    query_ids.extend(block.query_ids);
                }
                labels.extend(block.rows.iter().map(|row| row.1));
                offsets.extend(block.rows.iter().map(|row| indices.len() + row.2));
                indices.extend_from_slice(&block.indices);
                values.extend(&block.values);
            }
        }
        let columns = indices.iter().copied().max().map_or(0, |last| last as usize + 1);
        if !query_ids.is_empty() {
            query_ids.resize(labels.len(), None);
        }
        Ok(Sparse { labels, query_ids, offsets, indices, values, columns, rows })
    }
}

/// The file of query sizes beside a table, if there is one: `TABLE.query`, or for a compressed table
/// the same without its last extension.
pub fn query_file(table: &Path) -> Option<PathBuf> {
    let is_packed = table.extension().is_some_and(|last| last == "gz" || last == "zst");
    let unpacked = is_packed.then(|| table.with_extension("query"));
    [table.with_added_extension("query")].into_iter().chain(unpacked).find(|path| path.is_file())
}

/// Reads the number of rows in each query, one to a line. They must add up to the table's `rows`.
pub fn read_query_sizes(input: impl IntoInput, rows: usize) -> Result<Vec<usize>> {
    /// Far more than a line needs for each row, so that only the wrong file is refused.
    const BYTES_PER_ROW: u64 = 64;
    let mut input = input.into_input()?.into_text();
    let limit = (rows as u64).saturating_mul(BYTES_PER_ROW).saturating_add(1 << 20);
    let text = input.read_text(limit, "bytes of query sizes")?.replace("\r\n", "\n");
    let (mut sizes, mut left) = (Vec::new(), rows);
    for (line, word) in
        (1..).zip(text.split(['\n', '\r']).map(str::trim)).filter(|(_, word)| !word.is_empty())
    {
        let fault = |cause: String| Place::new(input.path(), Position::Line(line)).error(cause);
        // numpy saves whole numbers as 1.2e+01.
        let size = word.parse::<f64>().ok().filter(|size| *size >= 0.0 && size.fract() == 0.0);
        let size = size.ok_or_else(|| {
            fault(format!(
                "expected a query's number of rows, found {:?}",
                excerpt(word.as_bytes())
            ))
        })? as usize;
        left = left
            .checked_sub(size)
            .ok_or_else(|| fault(format!("this query runs past the table's {rows} rows")))?;
        sizes.push(size);
    }
    if left > 0 {
        let cause = format!("the queries hold {} rows, but the table has {rows}", rows - left);
        return Err(Place::file(input.path()).error(cause));
    }
    Ok(sizes)
}

/// Whether the first line that is more than a label has the shape of LibSVM's.
pub(super) fn is_libsvm(head: &[u8]) -> bool {
    let is_number = |word: &[u8]| fast_float2::parse::<f64, _>(word).is_ok();
    let is_entry = |word: &[u8]| {
        let colon = word.iter().position(|&byte| byte == b':');
        colon.is_some_and(|at| {
            word.starts_with(b"qid:") || (is_number(&word[..at]) && is_number(&word[at + 1..]))
        })
    };
    for line in head.split(|byte| matches!(byte, b'\n' | b'\r')) {
        let line = line.split(|&byte| byte == b'#').next().unwrap_or_default();
        let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        match (words.next(), words.next()) {
            (None, _) => {}
            (Some(label), None) if is_number(label) => {}
            (Some(only), None) => return is_entry(only),
            (Some(_), Some(second)) => return is_entry(second),
        }
    }
    false
}

fn parse(text: &[u8]) -> Result<Parsed<Block>, LineFault> {
    let (mut block, mut start, mut lines) = (Block::default(), 0, 0);
    for end in memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]) {
        let content = start + memchr::memchr(b'#', &text[start..end]).unwrap_or(end - start);
        block.push_line(&text[..content], start, lines).map_err(|fault| (lines, fault))?;
        lines += u32::from(end < text.len() && ends_line(text, end));
        start = end + 1;
    }
    Ok(Parsed { value: block, bytes: text.len(), lines })
}

impl Block {
    /// The line is `text[at..]`.
    fn push_line(&mut self, text: &[u8], mut at: usize, line: u32) -> Result<(), Fault> {
        let (first, mut label, mut words) = (self.indices.len(), f64::NAN, 0);
        loop {
            at += text[at..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
            if at == text.len() {
                break;
            }
            let (start, mut index) = (at, 0u64);
            while let Some(digit @ b'0'..=b'9') = text.get(at) {
                index = (index * 10 + u64::from(digit - b'0')).min(u32::MAX.into());
                at += 1;
            }
            let colon = at;
            at = word_end(text, at);
            let word = &text[start..at];
            if colon > start && text.get(colon) == Some(&b':') {
                Fault::check(index + 1, limits::SPARSE_COLUMNS as u64, "columns")?;
                self.values.push(number(text, colon + 1, at)?);
                self.indices.push(index as u32);
            } else if words == 0 {
                label = number(text, start, at)?;
            } else if let Some(id) = word.strip_prefix(b"qid:") {
                self.query_ids.resize(self.rows.len(), None);
                self.query_ids.push(str::from_utf8(id).ok().and_then(|id| id.parse().ok()));
            } else {
                return Err(format!("expected index:value, found {:?}", excerpt(word)).into());
            }
            words += 1;
        }
        if words > 0 {
            self.sort_from(first)?;
            self.rows.push((line, label, self.indices.len()));
        }
        Ok(())
    }

    fn sort_from(&mut self, first: usize) -> Result<(), Fault> {
        let (indices, values) = (&mut self.indices[first..], &mut self.values[first..]);
        if indices.is_sorted_by(|a, b| a < b) {
            return Ok(());
        }
        let mut entries: Vec<_> = indices.iter().copied().zip(values.iter().copied()).collect();
        entries.sort_unstable_by_key(|entry| entry.0);
        if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(format!("the index {} appears twice", pair[0].0).into());
        }
        for (position, entry) in entries.into_iter().enumerate() {
            (indices[position], values[position]) = entry;
        }
        Ok(())
    }
}

/// The position of the next white space, or the end.
#[inline(always)]
fn word_end(text: &[u8], at: usize) -> usize {
    const ONES: u128 = u128::MAX / 255;
    if let Some(window) = text[at..].first_chunk() {
        // The lowest mark is the first byte that is a space or less; borrows only reach higher ones.
        let bytes = u128::from_le_bytes(*window);
        let marks = bytes.wrapping_sub(ONES * 0x21) & !bytes & (ONES * 0x80);
        let length = marks.trailing_zeros() as usize / 8;
        if window.get(length).is_some_and(u8::is_ascii_whitespace) {
            return at + length;
        }
    }
    at + text[at..].iter().take_while(|byte| !byte.is_ascii_whitespace()).count()
}

#[inline(always)]
fn number(text: &[u8], start: usize, end: usize) -> Result<f64, Fault> {
    let word = &text[start..end];
    let value = plain_number(text, start, end, b'.').or_else(|| fast_float2::parse(word).ok());
    value.ok_or_else(|| format!("{:?} is not a number", excerpt(word)).into())
}
