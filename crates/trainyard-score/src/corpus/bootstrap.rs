//! How far an error rate can be trusted, and whether two systems differ.

use rayon::prelude::*;
use serde::Serialize;
use trainyard_base::random::{Generator, Rng, seeded};

use crate::{Counts, Error, Stop};

/// Fewer draws than this, over all resamples, stay on the calling thread.
const PARALLEL_DRAWS: usize = 1 << 20;
/// Up to this many draws are made one by one; more are first shared between two halves.
const SINGLE_DRAWS: u64 = 256;

/// Seeded resampling of utterances, or of any blocks that are independent, such as speakers.
///
/// Results depend neither on the number of threads nor on the order of the blocks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bootstrap {
    /// The seed; 0 by default.
    pub seed: u64,
    /// How many corpora are drawn; 2,000 by default.
    pub resamples: usize,
    /// The share of them that an interval covers; 0.95 by default.
    pub confidence: f64,
}

impl Default for Bootstrap {
    fn default() -> Self {
        Self { seed: 0, resamples: 2000, confidence: 0.95 }
    }
}

/// A percentile interval of a fraction.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    /// Its lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

/// A paired test between two systems.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// How many utterances both systems scored.
    pub utterances: usize,
    /// In how many of them the second system has fewer errors.
    pub better: usize,
    /// In how many it has more.
    pub worse: usize,
    /// How many blocks were resampled: those utterances, or their groups.
    pub blocks: usize,
    /// The first system's error rate on those utterances.
    pub first_error_rate: f64,
    /// The second system's.
    pub second_error_rate: f64,
    /// The second system's error rate less the first's: negative if the second is better.
    pub difference: f64,
    /// The interval of that difference.
    pub interval: Interval,
    /// The share of resamples in which the second system is better.
    pub probability_of_improvement: f64,
    /// How often swapping the systems at random within each pair gives as large a difference,
    /// in either direction. It is never below one in `resamples + 1`.
    pub p_value: f64,
    /// Whether no swap gave as large a difference, so that the p-value is only a bound.
    #[serde(skip)]
    pub p_is_bound: bool,
}

impl Comparison {
    /// Counts the utterances anew, from the first and the second system's errors in each.
    pub(crate) fn with_utterances(mut self, errors: impl Iterator<Item = (u64, u64)>) -> Self {
        (self.utterances, self.better, self.worse) = (0, 0, 0);
        for (first, second) in errors {
            self.utterances += 1;
            self.better += usize::from(second < first);
            self.worse += usize::from(second > first);
        }
        self
    }
}

/// Errors and reference length, for each system. Sums of whole numbers are exact in `f64`.
type Block<const N: usize> = [f64; N];

impl Bootstrap {
    /// The most resamples allowed.
    pub const MAX_RESAMPLES: usize = 10_000_000;

    /// An interval for the error rate, or `None` with no rate or fewer than two blocks.
    pub fn interval(
        self,
        blocks: impl IntoIterator<Item = Counts>,
    ) -> Result<Option<Interval>, Error> {
        self.interval_until(blocks, Stop::NEVER)
    }

    pub(crate) fn interval_until(
        self,
        blocks: impl IntoIterator<Item = Counts>,
        stop: Stop,
    ) -> Result<Option<Interval>, Error> {
        let blocks = self.prepare(blocks.into_iter().map(errors_and_length))?;
        let rates = self.resample(&blocks, stop, |[errors, length]| errors / length)?;
        Ok(self.percentiles(&rates))
    }

    /// Compares two systems' counts on the same blocks, given as `(first, second)`.
    ///
    /// There is no comparison with no rate or fewer than two blocks.
    pub fn compare(
        self,
        pairs: impl IntoIterator<Item = (Counts, Counts)>,
    ) -> Result<Option<Comparison>, Error> {
        self.compare_until(pairs, Stop::NEVER)
    }

    pub(crate) fn compare_until(
        self,
        pairs: impl IntoIterator<Item = (Counts, Counts)>,
        stop: Stop,
    ) -> Result<Option<Comparison>, Error> {
        let blocks = self.prepare(pairs.into_iter().map(|(first, second)| {
            let ([a, b], [c, d]) = (errors_and_length(first), errors_and_length(second));
            [a, b, c, d]
        }))?;
        let differences = self.resample(&blocks, stop, difference)?;
        let Some(interval) = self.percentiles(&differences) else { return Ok(None) };
        let improved = differences.partition_point(|&difference| difference < 0.0);

        let mut totals = [0.0; 4];
        blocks.iter().for_each(|block| add(&mut totals, block, 1));
        let swaps: Vec<(Block<4>, u64)> = blocks
            .chunk_by(|one, other| one == other)
            .map(|run| (run[0], run.len() as u64))
            .map(|([a, b, c, d], count)| ([c - a, d - b, a - c, b - d], count))
            .filter(|(swap, _)| *swap != [0.0; 4])
            .collect();
        let swapped = self.repeat(self.resamples, swaps.len(), stop, |random| {
            let mut totals = totals;
            swaps.iter().for_each(|(swap, count)| add(&mut totals, swap, heads(random, *count)));
            difference(totals)
        })?;
        let observed = difference(totals);
        let [first_errors, first_length, errors, length] = totals;
        let as_large = swapped.iter().filter(|swapped| swapped.abs() >= observed.abs()).count();
        Ok(Some(Comparison {
            utterances: blocks.len(),
            better: blocks.iter().filter(|[first, _, second, _]| second < first).count(),
            worse: blocks.iter().filter(|[first, _, second, _]| second > first).count(),
            blocks: blocks.len(),
            first_error_rate: first_errors / first_length,
            second_error_rate: errors / length,
            difference: observed,
            interval,
            probability_of_improvement: improved as f64 / differences.len() as f64,
            p_value: (as_large + 1) as f64 / (swapped.len() + 1) as f64,
            p_is_bound: as_large == 0,
        }))
    }

    pub(crate) fn check(self) -> Result<(), Error> {
        if !(self.confidence > 0.0 && self.confidence < 1.0) {
            return Err(Error::InvalidConfidence(self.confidence));
        }
        if !(1..=Self::MAX_RESAMPLES).contains(&self.resamples) {
            return Err(Error::InvalidResamples(self.resamples));
        }
        Ok(())
    }

    /// Checks the settings, and sorts the blocks so that equal ones can be drawn together.
    fn prepare<const N: usize>(
        self,
        blocks: impl Iterator<Item = Block<N>>,
    ) -> Result<Vec<Block<N>>, Error> {
        self.check()?;
        let mut blocks: Vec<_> = blocks.collect();
        blocks.sort_unstable_by_key(|block| block.map(f64::to_bits));
        Ok(blocks)
    }

    /// The statistic of each resample, in rising order.
    fn resample<const N: usize>(
        self,
        blocks: &[Block<N>],
        stop: Stop,
        statistic: impl Fn(Block<N>) -> f64 + Sync,
    ) -> Result<Vec<f64>, Error> {
        if blocks.len() < 2 {
            return Ok(Vec::new());
        }
        let mut values = self.repeat(0, blocks.len(), stop, |random| {
            let mut totals = [0.0; N];
            draw(random, blocks, blocks.len() as u64, &mut totals);
            statistic(totals)
        })?;
        values.sort_unstable_by(f64::total_cmp);
        Ok(values)
    }

    /// Runs trials on a stream each, and drops those that drew no reference tokens.
    fn repeat(
        self,
        first_stream: usize,
        draws: usize,
        stop: Stop,
        trial: impl Fn(&mut Generator) -> f64 + Sync,
    ) -> Result<Vec<f64>, Error> {
        let run = |stream: usize| {
            stop.check().ok()?;
            let mut random = seeded(self.seed, stream as u64);
            Some(trial(&mut random)).filter(|value| value.is_finite())
        };
        let streams = first_stream..first_stream + self.resamples;
        let values = if draws.saturating_mul(self.resamples) < PARALLEL_DRAWS {
            streams.filter_map(run).collect()
        } else {
            streams.into_par_iter().filter_map(run).collect()
        };
        stop.check()?;
        Ok(values)
    }

    fn percentiles(self, sorted: &[f64]) -> Option<Interval> {
        let last = sorted.len().checked_sub(1)?;
        let tail = ((1.0 - self.confidence) / 2.0 * last as f64) as usize;
        Some(Interval { low: sorted[tail], high: sorted[last - tail] })
    }
}

fn errors_and_length(counts: Counts) -> Block<2> {
    [counts.errors() as f64, counts.reference_length() as f64]
}

/// Over a common denominator, so that equal differences in errors tie exactly.
fn difference([first_errors, first_length, errors, length]: Block<4>) -> f64 {
    (errors - first_errors * (length / first_length)) / length
}

fn add<const N: usize>(totals: &mut Block<N>, block: &Block<N>, times: u64) {
    for (total, value) in totals.iter_mut().zip(block) {
        *total += value * times as f64;
    }
}

/// Adds up `draws` of the sorted blocks, chosen with replacement.
fn draw<const N: usize>(
    random: &mut Generator,
    blocks: &[Block<N>],
    draws: u64,
    totals: &mut Block<N>,
) {
    let count = blocks.len() as u64;
    if blocks.first() == blocks.last() {
        add(totals, &blocks[0], draws);
    } else if draws <= SINGLE_DRAWS {
        let mut sum = *totals;
        for _ in 0..draws {
            // There are about as few blocks here as draws, so this is even to a part in 10^7.
            add(&mut sum, &blocks[((u64::from(random.next_u32()) * count) >> 32) as usize], 1);
        }
        *totals = sum;
    } else {
        let (low, high) = blocks.split_at(blocks.len() / 2);
        let low_draws = binomial(random, draws, low.len() as u64, count);
        draw(random, low, low_draws, totals);
        draw(random, high, draws - low_draws, totals);
    }
}

/// How many of `trials` uniform numbers fall below `part / whole`, compared a bit at a time.
fn binomial(random: &mut Generator, mut trials: u64, mut part: u64, whole: u64) -> u64 {
    let mut below = 0;
    while trials > 0 && part > 0 {
        let zeros = heads(random, trials);
        part *= 2;
        if part >= whole {
            part -= whole;
            below += zeros;
            trials -= zeros;
        } else {
            trials = zeros;
        }
    }
    below
}

/// The heads in some tosses of a fair coin.
fn heads(random: &mut Generator, tosses: u64) -> u64 {
    let rest = random.next_u64() & ((1 << (tosses % 64)) - 1);
    let words = (0..tosses / 64).map(|_| random.next_u64()).chain([rest]);
    words.map(|bits| u64::from(bits.count_ones())).sum()
}
