//! Whole lines of a stream, one at a time or in blocks.

use std::io::Read;

use memchr::{memchr, memchr_iter, memrchr};

use crate::{Error, Result, limits};

const BLOCK_BYTES: usize = 256 << 10;

pub(super) struct Lines<R> {
    reader: R,
    buffer: Vec<u8>,
    /// The lines that are yet to be taken lie between these two. Part of another may follow.
    start: usize,
    end: usize,
    taken: u64,
    /// Whether the input has ended in the middle of a line.
    is_cut: bool,
}

impl<R: Read> Lines<R> {
    pub(super) fn new(reader: R) -> Self {
        Self { reader, buffer: Vec::new(), start: 0, end: 0, taken: 0, is_cut: false }
    }

    /// The number of the last line that was taken.
    pub(super) fn number(&self) -> u64 {
        self.taken
    }

    /// Whether the line with this number is the last, and has no ending.
    pub(super) fn is_unfinished(&self, number: u64) -> bool {
        let left = memchr_iter(b'\n', &self.buffer[self.start..self.end]).count();
        self.is_cut && number == self.taken + left as u64
    }

    /// The next line, trimmed.
    pub(super) fn next(&mut self) -> Result<Option<&[u8]>> {
        self.fill()?;
        let rest = &self.buffer[self.start..self.end];
        let Some(length) = memchr(b'\n', rest) else { return Ok(None) };
        self.start += length + 1;
        self.taken += 1;
        Ok(Some(rest[..length].trim_ascii()))
    }

    /// The first line's number, and some lines, each with its ending. There are none if the next
    /// line begins with a backslash, or if the input has ended.
    pub(super) fn entries(&mut self) -> Result<(u64, &[u8])> {
        self.fill()?;
        let rest = &self.buffer[self.start..self.end];
        let start_if_first = |backslash: usize| {
            let indent = rest[..backslash].iter().rev().take_while(|byte| b" \t".contains(byte));
            let start = backslash - indent.count();
            (start == 0 || rest[start - 1] == b'\n').then_some(start)
        };
        let block =
            &rest[..memchr_iter(b'\\', rest).find_map(start_if_first).unwrap_or(rest.len())];
        let first = self.taken + 1;
        self.start += block.len();
        self.taken += memchr_iter(b'\n', block).count() as u64;
        Ok((first, block))
    }

    fn fill(&mut self) -> Result<()> {
        if self.start < self.end {
            return Ok(());
        }
        self.buffer.drain(..self.end);
        (self.start, self.end) = (0, 0);
        self.read_lines().map_err(|cause| {
            let whole_lines = memchr_iter(b'\n', &self.buffer).count() as u64;
            cause.on_line(self.taken + whole_lines + 1)
        })
    }

    fn read_lines(&mut self) -> Result<()> {
        loop {
            let old = self.buffer.len();
            Error::check(old, limits::LINE_BYTES, "bytes in a line")?;
            self.buffer.reserve(BLOCK_BYTES);
            let read = (&mut self.reader).take(BLOCK_BYTES as u64).read_to_end(&mut self.buffer)?;
            if read == 0 && old == 0 {
                return Ok(());
            }
            if read == 0 {
                self.is_cut = true;
                self.buffer.push(b'\n');
            }
            if let Some(last) = memrchr(b'\n', &self.buffer[old..]) {
                self.end = old + last + 1;
                return Ok(());
            }
        }
    }
}
