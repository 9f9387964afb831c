//! Aligning one pair of sentences.

use std::cell::Cell;

use foldhash::HashMap;

use super::halving;
use super::sentences::Sentence;
use crate::text::words;
use crate::{Aligner, Counts, Error, Op, Rules, Stop, Unit};

/// For less text than this, making scratch space takes as long as using it, so it is kept.
const KEPT_BYTES: usize = 1 << 12;

/// Which of the cheapest alignments is wanted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ties {
    Any,
    Exact,
}

pub(super) struct Scratch {
    aligner: Aligner,
    numbers: [Vec<u64>; 2],
    letters: [Vec<char>; 2],
    ops: Vec<Op>,
}

/// Lends scratch space for aligning so many bytes of text.
pub(super) fn with_scratch<T>(bytes: usize, work: impl FnOnce(&mut Scratch) -> T) -> T {
    thread_local!(static KEPT: Cell<Option<Box<Scratch>>> = const { Cell::new(None) });
    let mut scratch = KEPT.take().unwrap_or_else(|| {
        Box::new(Scratch {
            aligner: Aligner::new(Rules::JIWER),
            numbers: Default::default(),
            letters: Default::default(),
            ops: Vec::new(),
        })
    });
    let outcome = work(&mut scratch);
    if bytes < KEPT_BYTES {
        KEPT.set(Some(scratch));
    }
    outcome
}

impl Scratch {
    pub fn count(&mut self, pair: [Sentence; 2], ties: Ties, stop: Stop) -> Result<Counts, Error> {
        let hits = match pair[0] {
            _ if pair[0] != pair[1] => return self.align(pair, ties, stop).map(Counts::of),
            Sentence::Text(text, Unit::Char) => text.chars().count(),
            Sentence::Text(text, _) => words::count(text),
            Sentence::Tokens(tokens) => tokens.len(),
        };
        Ok(Counts { hits: hits as u64, ..Counts::default() })
    }

    pub fn align(&mut self, pair: [Sentence; 2], ties: Ties, stop: Stop) -> Result<&[Op], Error> {
        stop.check()?;
        let Self { aligner, numbers, letters, ops } = self;
        match pair {
            [Sentence::Text(left, Unit::Char), Sentence::Text(right, Unit::Char)] => {
                for (letters, text) in letters.iter_mut().zip([left, right]) {
                    letters.clear();
                    letters.extend(text.chars());
                }
                return align(aligner, letters, ties, ops, stop);
            }
            [Sentence::Text(left, Unit::Word), Sentence::Text(right, Unit::Word)] => {
                words::encode([left, right], numbers);
            }
            _ => number(pair, numbers),
        }
        align(aligner, numbers, ties, ops, stop)
    }
}

fn align<'a, T: Eq + std::hash::Hash>(
    aligner: &'a mut Aligner,
    [reference, hypothesis]: &'a [Vec<T>; 2],
    ties: Ties,
    ops: &'a mut Vec<Op>,
    stop: Stop,
) -> Result<&'a [Op], Error> {
    if ties == Ties::Any || !halving::is_cut(reference.len(), hypothesis.len(), usize::MAX) {
        return Ok(aligner.align_until(reference, hypothesis, stop)?.ops());
    }
    ops.clear();
    halving::align(aligner, [reference, hypothesis], None, ops, stop)?;
    Ok(ops)
}

/// Fills each list with numbers that are equal exactly when the tokens are.
fn number(pair: [Sentence; 2], lists: &mut [Vec<u64>; 2]) {
    let mut known = HashMap::default();
    for (sentence, list) in pair.into_iter().zip(lists) {
        list.clear();
        list.extend(sentence.tokens().map(|token| {
            let next = known.len() as u64;
            *known.entry(token).or_insert(next)
        }));
    }
}
