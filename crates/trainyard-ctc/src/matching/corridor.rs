//! Which part of a long text the search need try at each frame.
//!
//! Short runs of labels that both the text and the heard tokens have are matched by their longest
//! common subsequence, at 64 labels to an instruction. The search keeps near that path.

use std::hash::BuildHasher;
use std::ops::Range;

use super::heard::Heard;
use super::search::Graph;
use crate::{Error, Float, Scores};

/// How many labels the search may stray from the path.
const MARGIN: usize = 192;
/// The path is found at every so many heard tokens, or in this many places if that is fewer.
const SPACING: usize = 32;
const MOST_PLACES: usize = 2048;
/// Runs are made longer until about this share of them would be matched by chance.
const CHANCE: f64 = 0.04;
const LONGEST_RUN: usize = 8;

/// The joints to try before the first frame, and at each frame.
pub(super) fn windows<F: Float>(
    graph: &Graph,
    heard: &Heard,
    scores: Scores<'_, F>,
) -> Result<Vec<Range<usize>>, Error> {
    let (steps, joints) = (heard.frames + 1, graph.groups() + 1);
    if graph.labels.len() <= 4 * MARGIN || heard.tokens.len() <= SPACING {
        return Ok(vec![0..joints; steps]);
    }
    let spacing = SPACING.max(heard.tokens.len().div_ceil(MOST_PLACES));
    let labels = Vec::from_iter(heard.tokens.iter().map(|token| token.label));
    let path = Runs::choose(&graph.labels, &labels).path(spacing, || scores.check_interrupt())?;

    let mut windows = Vec::with_capacity(steps);
    for (part, ends) in path.windows(2).enumerate() {
        let (from, to) = (ends[0].saturating_sub(MARGIN), ends[1] + MARGIN);
        let first = graph.starts.partition_point(|&start| start <= from) - 1;
        let last = graph.starts.partition_point(|&start| start < to);
        let next = heard.tokens.get((part + 1) * spacing);
        windows.resize(next.map_or(steps, |one| one.frames.start + 1), first..joints.min(last + 1));
    }
    Ok(windows)
}

/// A hash of the run that begins at each label.
struct Runs {
    /// Those of the text with their places, in order of hash.
    text: Vec<(u64, usize)>,
    /// For each heard run, which of those equal it.
    heard: Vec<Range<usize>>,
}

impl Runs {
    /// Short runs survive a poor model's errors, and long ones are seldom matched by chance.
    fn choose(text: &[usize], heard: &[usize]) -> Self {
        // Among `n` scattered pairs, the longest chain has about 2√n.
        let most_pairs = (CHANCE / 2.0 * text.len().min(heard.len()) as f64).powi(2);
        let is_telling = |runs: &Self| {
            let pairs: usize = runs.heard.iter().map(Range::len).sum();
            // The true matches are up to one pair for each run.
            pairs as f64 <= most_pairs + heard.len() as f64
        };
        let mut shorter = (1..LONGEST_RUN).map(|length| Self::new(text, heard, length));
        shorter.find(is_telling).unwrap_or_else(|| Self::new(text, heard, LONGEST_RUN))
    }

    fn new(text: &[usize], heard: &[usize], length: usize) -> Self {
        let hash = |labels: &[usize], start: usize| {
            let run = &labels[start..labels.len().min(start + length)];
            foldhash::quality::FixedState::default().hash_one(run)
        };
        let mut sorted = Vec::from_iter((0..text.len()).map(|start| (hash(text, start), start)));
        sorted.sort_unstable();
        let equal = |run: u64| {
            sorted.partition_point(|one| one.0 < run)..sorted.partition_point(|one| one.0 <= run)
        };
        let heard = (0..heard.len()).map(|start| equal(hash(heard, start))).collect();
        Self { text: sorted, heard }
    }

    /// The place in the text of a longest common subsequence at every `spacing` heard runs, from
    /// the text's start to its end.
    fn path(
        &self,
        spacing: usize,
        check: impl Fn() -> Result<(), Error>,
    ) -> Result<Vec<usize>, Error> {
        let length = self.text.len();
        let parts = Vec::from_iter(self.heard.chunks(spacing));
        let (mut row, mut rows) = (Row::new(&self.text, false), Vec::new());
        for part in &parts {
            check()?;
            rows.push(row.flat.clone());
            part.iter().for_each(|equal| row.advance(equal));
        }
        // The best place has the most matches before it and after it together.
        let (mut row, mut path) = (Row::new(&self.text, true), vec![length]);
        for (part, before) in parts.iter().zip(rows).rev() {
            check()?;
            part.iter().rev().for_each(|equal| row.advance(equal));
            let is_flat =
                |bits: &[u64], place: usize| (bits[place / 64] >> (place % 64) & 1) as i64;
            let (mut total, mut best) = (0, (0, 0));
            for place in 0..path[path.len() - 1] {
                total += is_flat(&row.flat, length - 1 - place) - is_flat(&before, place);
                if total > best.0 {
                    best = (total, place + 1);
                }
            }
            path.push(best.1);
        }
        path.reverse();
        Ok(path)
    }
}

/// One row of the table of longest common subsequences (Crochemore et al., 2001).
struct Row<'a> {
    text: &'a [(u64, usize)],
    is_reversed: bool,
    /// A bit for each place of the text, set if the row does not rise there.
    flat: Vec<u64>,
    /// The places of the latest run, and of each of the commonest, by its start in `text`.
    latest: Vec<u64>,
    common: Vec<(usize, Vec<u64>)>,
}

impl<'a> Row<'a> {
    fn new(text: &'a [(u64, usize)], is_reversed: bool) -> Self {
        let flat = vec![u64::MAX; text.len().div_ceil(64)];
        Self { text, is_reversed, latest: vec![0; flat.len()], flat, common: Vec::new() }
    }

    fn advance(&mut self, equal: &Range<usize>) {
        if equal.is_empty() {
            return;
        }
        let kept = self.common.iter().position(|&(start, _)| start == equal.start);
        if kept.is_none() {
            self.latest.fill(0);
            for &(_, place) in &self.text[equal.clone()] {
                let place = if self.is_reversed { self.text.len() - 1 - place } else { place };
                self.latest[place / 64] |= 1 << (place % 64);
            }
            // At most 64 runs can be so common.
            if equal.len() > self.flat.len() {
                self.common.push((equal.start, self.latest.clone()));
            }
        }
        let places = kept.map_or(&self.latest, |index| &self.common[index].1);
        let mut carry = false;
        for (flat, &places) in self.flat.iter_mut().zip(places) {
            let sum;
            (sum, carry) = flat.carrying_add(*flat & places, carry);
            *flat = sum | *flat & !places;
        }
    }
}
