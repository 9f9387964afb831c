//! Cuts a text into blocks of whole lines, and parses several at once.

use std::io::Read;
use std::mem;
use std::path::Path;

use rayon::prelude::*;

use crate::error::{Fault, Place, Result};
use crate::{Input, limits};

/// Small enough that a block and its index stay in a core's cache.
pub(super) const BLOCK_BYTES: usize = 128 << 10;
const BLOCKS_PER_THREAD: usize = 4;

/// A fault, and how many lines of its block come before it.
pub(super) type LineFault = (u32, Fault);

/// What a parser made of a block.
pub(super) struct Parsed<T> {
    pub value: T,
    /// The bytes used. The rest begins a record that goes on in the next block.
    pub bytes: usize,
    /// The line ends among those bytes.
    pub lines: u32,
}

#[derive(Debug)]
pub(super) struct Blocks {
    input: Input,
    buffer: Vec<u8>,
    /// How much of `buffer` is waiting to be parsed.
    filled: usize,
    block_bytes: usize,
    is_drained: bool,
    is_first: bool,
    next_line: u64,
}

impl Blocks {
    pub fn new(input: Input, first_line: u64, block_bytes: usize) -> Self {
        let (buffer, next_line) = (Vec::new(), first_line);
        Self { input, buffer, filled: 0, block_bytes, is_drained: false, is_first: true, next_line }
    }

    pub fn path(&self) -> &Path {
        self.input.path()
    }

    /// The next blocks' values, each with the number of its first line; none at the end. `parse`
    /// gets a block and whether it is the last. The first call gives one block.
    ///
    /// A line end inside quotes cannot be told from outside them, so any line end is tried as a
    /// cut. When a block proves to end inside a record, the blocks after it are parsed again.
    pub fn next<T: Send>(
        &mut self,
        parse: impl Fn(&[u8], bool) -> Result<Parsed<T>, LineFault> + Sync,
    ) -> Result<Vec<(u64, T)>> {
        let threads = rayon::current_num_threads();
        let alone = mem::take(&mut self.is_first) || threads == 1;
        let mut count = if alone { 1 } else { threads * BLOCKS_PER_THREAD };
        let mut size = self.block_bytes;
        loop {
            self.fill(count * size).map_err(|cause| self.input.place().error(cause))?;
            if self.filled == 0 {
                return Ok(Vec::new());
            }
            let blocks = self.cut(count, size);
            let results: Vec<_> = match blocks[..] {
                [(block, is_last)] => vec![parse(block, is_last)],
                _ => blocks.par_iter().map(|&(block, is_last)| parse(block, is_last)).collect(),
            };
            let (mut values, mut used, mut line) = (Vec::new(), 0, self.next_line);
            for (result, (block, _)) in results.into_iter().zip(blocks) {
                let parsed = match result {
                    Ok(parsed) => parsed,
                    // The caller sees earlier blocks first, so the first error is the one reported.
                    Err(_) if used > 0 => break,
                    Err((before, fault)) => {
                        return Err(Place::line(self.path(), line + u64::from(before)).error(fault));
                    }
                };
                values.push((line, parsed.value));
                (used, line) = (used + parsed.bytes, line + u64::from(parsed.lines));
                if parsed.bytes < block.len() {
                    break;
                }
            }
            if used > 0 {
                self.buffer.copy_within(used..self.filled, 0);
                (self.filled, self.next_line) = (self.filled - used, line);
                return Ok(values);
            }
            check_record(size).map_err(|fault| Place::line(self.path(), line).error(fault))?;
            (count, size) = (1, (2 * size).min(limits::LINE_BYTES + 3));
        }
    }

    fn fill(&mut self, bytes: usize) -> std::io::Result<()> {
        if self.buffer.len() < bytes && !self.is_drained {
            self.buffer.resize(bytes, 0);
        }
        while self.filled < bytes && !self.is_drained {
            let read = self.input.read(&mut self.buffer[self.filled..bytes])?;
            (self.filled, self.is_drained) = (self.filled + read, read == 0);
        }
        Ok(())
    }

    /// Up to `count` blocks of up to `size` bytes, and whether each ends the input.
    fn cut(&self, count: usize, size: usize) -> Vec<(&[u8], bool)> {
        let (mut blocks, mut rest) = (Vec::new(), &self.buffer[..self.filled]);
        while blocks.len() < count && !rest.is_empty() {
            if self.is_drained && rest.len() <= size {
                blocks.push((rest, true));
                break;
            }
            let Some(end) = whole_lines(&rest[..size.min(rest.len())]) else { break };
            blocks.push((&rest[..end], false));
            rest = &rest[end..];
        }
        blocks
    }
}

pub(super) fn check_record(bytes: usize) -> Result<(), Fault> {
    Fault::check(bytes as u64, limits::LINE_BYTES as u64, "bytes in a line or record")
}

/// The length up to the last line end that cannot be the start of a longer one.
pub(super) fn whole_lines(text: &[u8]) -> Option<usize> {
    let lone_return = || memchr::memrchr(b'\r', &text[..text.len().saturating_sub(2)]);
    memchr::memrchr(b'\n', text).or_else(lone_return).map(|last| last + 1)
}

/// Whether a CR or LF at this position completes a line end: LF, CR, CRLF or CR CR LF.
#[inline(always)]
pub(super) fn ends_line(text: &[u8], position: usize) -> bool {
    !matches!(text[position..], [b'\r', b'\n', ..] | [b'\r', b'\r', b'\n', ..])
}
