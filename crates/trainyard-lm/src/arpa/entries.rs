//! The lines of a section: a probability, the words, and perhaps a back-off.

use super::{LARGEST_BACKOFF, LOG_ZERO};
use crate::builder::{Batch, listed_twice};
use crate::error::quoted;
use crate::model::Weights;
use crate::words::Words;
use crate::{Error, Result};

/// Tools round a probability of 1 to a little more. Above this logarithm, that is no excuse.
const ROUNDING: f32 = 1e-3;
const WAITING_WORDS: usize = 128;

/// A position in a block of lines, of which the last has its ending too.
pub(super) struct Entries<'a> {
    rest: &'a [u8],
    /// The number of the line that is being read.
    pub(super) line: u64,
}

#[inline]
fn is_gap(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r')
}

/// The length of the field that `text` begins with.
#[inline]
fn field_length(text: &[u8]) -> usize {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    let mut length = 0;
    // Skips, eight at a time, the bytes above the space, which are surely part of the field.
    while let Some(&bytes) = text[length..].first_chunk() {
        let bytes = u64::from_le_bytes(bytes);
        let low = bytes.wrapping_sub(EACH_BYTE * 0x21) & !bytes & (EACH_BYTE * 0x80);
        if low != 0 {
            length += low.trailing_zeros() as usize / 8;
            break;
        }
        length += 8;
    }
    length + text[length..].iter().take_while(|&&byte| !is_gap(byte) && byte != b'\n').count()
}

/// The length of what both begin with, or up to seven bytes less near the end of either.
#[inline]
fn common_length(first: &[u8], second: &[u8]) -> usize {
    let mut length = 0;
    for (&first, &second) in first.as_chunks().0.iter().zip(second.as_chunks().0) {
        let differences = u64::from_le_bytes(first) ^ u64::from_le_bytes(second);
        length += differences.trailing_zeros() as usize / 8;
        if differences != 0 {
            break;
        }
    }
    length
}

impl<'a> Entries<'a> {
    pub(super) fn new(first_line: u64, block: &'a [u8]) -> Self {
        Self { rest: block, line: first_line }
    }

    /// Adds unigrams, and returns how many lines had one.
    pub(super) fn unigrams(&mut self, words: &mut Words, all: &mut Vec<Weights>) -> Result<usize> {
        let mut count = 0;
        while self.find_entry() {
            let log10 = self.probability()?;
            let word = self.word(1)?;
            let weights = Weights { log10, backoff: self.backoff(1)? };
            match words.find(word) {
                Some(id) if all[id as usize] == weights => {}
                Some(_) => return Err(listed_twice()),
                None => {
                    words.push(std::str::from_utf8(word).map_err(|_| not_utf8(word))?)?;
                    all.push(weights);
                }
            }
            count += 1;
        }
        Ok(count)
    }

    /// Adds longer n-grams to `batch`, and their lines' numbers to `lines`.
    pub(super) fn ngrams(
        &mut self,
        length: usize,
        words: &Words,
        batch: &mut Batch,
        lines: &mut Vec<u64>,
    ) -> Result<()> {
        // In a sorted file, most lines begin with words of the line before. Those get no key.
        let (mut keys, mut last_words, mut ends) = (Vec::new(), &[][..], Vec::new());
        while self.find_entry() {
            // Words are looked up some lines later, so that their waits for memory overlap.
            while keys.len() < WAITING_WORDS && self.find_entry() {
                let log10 = self.probability()?;
                let text = self.rest;
                let common = common_length(text, last_words);
                ends.truncate(ends.iter().filter(|&&end| end < common).count());
                keys.extend(ends.iter().map(|_| None));
                self.rest = &text[ends.last().map_or(0, |&end| end)..];
                while ends.len() < length {
                    keys.push(Some(words.key(self.word(length)?)));
                    ends.push(text.len() - self.rest.len());
                }
                last_words = text;
                batch.weights.push(Weights { log10, backoff: self.backoff(length)? });
                lines.push(self.line);
            }
            for key in keys.drain(..) {
                let Some(key) = key else {
                    batch.words.push(batch.words[batch.words.len() - length]);
                    continue;
                };
                let Ok(id) = words.search(&key) else {
                    self.line = lines[batch.words.len() / length];
                    return Err(not_a_unigram(key.word));
                };
                batch.words.push(id);
            }
        }
        Ok(())
    }

    /// Moves past the end of a line, and any that are blank or comments.
    #[inline(always)]
    fn find_entry(&mut self) -> bool {
        loop {
            self.skip_gaps();
            match self.rest {
                [] => return false,
                [b'\n', rest @ ..] => (self.rest, self.line) = (rest, self.line + 1),
                [b'#', ..] => while !self.field().is_empty() {},
                _ => return true,
            }
        }
    }

    #[inline]
    fn skip_gaps(&mut self) {
        while let [first, rest @ ..] = self.rest
            && is_gap(*first)
        {
            self.rest = rest;
        }
    }

    /// The next field, which is empty at the end of the line.
    #[inline(always)]
    fn field(&mut self) -> &'a [u8] {
        self.skip_gaps();
        let field;
        (field, self.rest) = self.rest.split_at(field_length(self.rest));
        field
    }

    #[inline(always)]
    fn word(&mut self, length: usize) -> Result<&'a [u8]> {
        match self.field() {
            [] => Err(Error::malformed(format!("this line has too few words for a {length}-gram"))),
            word => Ok(word),
        }
    }

    #[inline(always)]
    fn probability(&mut self) -> Result<f32> {
        let field = self.field();
        match number(field) {
            Some(log10) if log10 <= ROUNDING => Ok(log10.min(0.0)),
            Some(_) => Err(bad_field(field, "is above 0, so it is no logarithm of a probability")),
            None => Err(bad_field(field, "is not a number, but an entry begins with one")),
        }
    }

    #[inline(always)]
    fn backoff(&mut self, length: usize) -> Result<f32> {
        let field = self.field();
        if field.is_empty() {
            return Ok(0.0);
        }
        match (number(field), self.field()) {
            (Some(backoff), []) if backoff <= LARGEST_BACKOFF => Ok(backoff),
            (Some(_), []) => Err(bad_field(field, "is too large for a back-off")),
            (None, _) => {
                Err(bad_field(field, &format!("follows a {length}-gram, but is no number")))
            }
            (_, extra) => Err(bad_field(extra, "follows the back-off, which should end the line")),
        }
    }
}

#[inline]
fn number(field: &[u8]) -> Option<f32> {
    match fast_float2::parse(field).ok()? {
        f32::NEG_INFINITY => Some(LOG_ZERO),
        number if number.is_nan() => None,
        // Without its sign, a zero is equal to another bit for bit.
        number => Some(number + 0.0),
    }
}

#[cold]
fn bad_field(field: &[u8], fault: &str) -> Error {
    Error::malformed(format!("{} {fault}", quoted(field)))
}

fn not_a_unigram(word: &[u8]) -> Error {
    bad_field(word, "is not among the 1-grams, which must list every word")
}

fn not_utf8(word: &[u8]) -> Error {
    bad_field(word, "is not UTF-8; convert the file, for example with iconv")
}
