//! What a mapper needs to know of its column.

use bytemuck::{Pod, Zeroable};
use fearless_simd::dispatch;

use super::source::{Picks, RUN, Run, Source};
use crate::{Value, parallel, vector_level};

/// From this many keys on, a radix sort repays its tables.
const RADIX_SORT_KEYS: usize = 256;
/// Extremes are sought in parts of at least so many rows, and in at most so many parts.
const PART_ROWS: usize = 1024;
const MAX_PARTS: usize = 128;

/// A distinct value and how much of the sample holds it.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Distinct {
    pub value: f64,
    pub rows: u64,
    /// `rows`, or their integer weight when the quantiles are weighted.
    pub mass: u64,
}

/// A column's sample.
#[derive(Clone, Debug, Default)]
pub(super) struct Summary {
    /// In increasing order, without NaN.
    pub distinct: Vec<Distinct>,
    pub missing_rows: u64,
}

impl Summary {
    /// Joins the ranks' parts of the sample.
    pub fn merged(parts: &[&[Distinct]], missing_rows: u64) -> Self {
        let mut distinct = parts.concat();
        // The stable sort finds the sorted parts, and only merges them.
        distinct.sort_by(|a, b| a.value.total_cmp(&b.value));
        distinct.dedup_by(|next, kept| {
            let same = next.value == kept.value;
            if same {
                kept.rows += next.rows;
                kept.mass += next.mass;
            }
            same
        });
        Self { distinct, missing_rows }
    }

    /// Makes room for what the sample missed, so that a rare value never looks like none.
    pub fn widen(&mut self, extremes: Extremes) {
        self.missing_rows = self.missing_rows.max(extremes.missing);
        let rare = |value| Distinct { value, rows: 1, mass: 1 };
        if self.distinct.is_empty() && extremes.min <= extremes.max {
            self.distinct.push(rare(extremes.min + 0.0));
        }
        // The stand-ins are adjacent to the sample, so every unseen value is on their side.
        if let Some(last) = self.distinct.last().filter(|last| last.value < extremes.max) {
            self.distinct.push(rare(last.value.next_up()));
        }
        if let Some(first) = self.distinct.first().filter(|first| first.value > extremes.min) {
            self.distinct.insert(0, rare(first.value.next_down()));
        }
    }
}

/// Gathers one column's sample. Zeros are counted, not kept: sparse tables do not show them.
#[derive(Clone, Default)]
pub(super) struct Collector<T: Value> {
    keys: Vec<T::Key>,
    /// The mass of each of `keys`, if the quantiles are weighted.
    masses: Vec<u64>,
    missing_rows: u64,
    missing_mass: u64,
}

impl<T: Value> Collector<T> {
    pub fn with_capacity(values: usize) -> Self {
        Self { keys: Vec::with_capacity(values), ..Self::default() }
    }

    /// `masses` is indexed by position.
    pub fn push(&mut self, run: Run<T>, masses: Option<&[u64]>) {
        let is_missing = |value: T| value.into().is_nan();
        let is_kept = |value: T| (value < T::default()) | (value > T::default());
        let mut kept = self.keys.len();
        self.keys.resize(kept + run.values.len(), T::Key::default());
        let keys = &mut self.keys[..];
        for &value in run.values {
            keys[kept] = value.key();
            kept += usize::from(is_kept(value));
        }
        self.keys.truncate(kept);
        self.missing_rows += run.values.iter().filter(|&&value| is_missing(value)).count() as u64;
        let Some(masses) = masses else { return };
        for (&value, &position) in run.values.iter().zip(run.positions) {
            let mass = masses[position as usize];
            if is_kept(value) {
                self.masses.push(mass);
            } else if is_missing(value) {
                self.missing_mass += mass;
            }
        }
    }

    /// `rows` and `mass` are those of the whole sample; `mass` is absent without weights.
    pub fn finish(mut self, rows: u64, mass: Option<u64>) -> Summary {
        let zero_rows = rows - self.missing_rows - self.keys.len() as u64;
        let zero_mass =
            mass.map_or(zero_rows, |all| all - self.missing_mass - self.masses.iter().sum::<u64>());
        let group =
            |key, rows: usize, mass| Distinct { value: T::from_key(key), rows: rows as u64, mass };
        let mut distinct: Vec<_> = if mass.is_some() {
            let mut pairs: Vec<_> = self.keys.into_iter().zip(self.masses).collect();
            pairs.sort_unstable_by_key(|pair| pair.0);
            let groups = pairs.chunk_by(|a, b| a.0 == b.0);
            groups
                .map(|same| group(same[0].0, same.len(), same.iter().map(|p| p.1).sum()))
                .collect()
        } else {
            if self.keys.len() < RADIX_SORT_KEYS {
                self.keys.sort_unstable();
            } else {
                radsort::sort(&mut self.keys);
            }
            let groups = self.keys.chunk_by(|a, b| a == b);
            groups.map(|same| group(same[0], same.len(), same.len() as u64)).collect()
        };
        if zero_rows > 0 {
            let place = distinct.partition_point(|other| other.value < 0.0);
            distinct.insert(place, Distinct { value: 0.0, rows: zero_rows, mass: zero_mass });
        }
        Summary { distinct, missing_rows: self.missing_rows }
    }
}

/// A column's range over all its rows, sampled or not.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Extremes {
    pub min: f64,
    pub max: f64,
    /// 1 if any value is missing.
    pub missing: u64,
}

impl Extremes {
    pub const NONE: Self = Self { min: f64::INFINITY, max: f64::NEG_INFINITY, missing: 0 };

    pub fn merge(&mut self, other: Self) {
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.missing |= other.missing;
    }

    /// Widens each column's extremes by its picked rows.
    pub fn observe<T: Value>(all: &mut [Self], source: &Source<T>, picks: &Picks) {
        if let (Source::Dense(view), Picks::All(_)) = (source, picks)
            && let Some(values) = view.as_slice().filter(|values| !values.is_empty())
        {
            let part = all.len() * PART_ROWS.max(view.nrows().div_ceil(MAX_PARTS));
            let of_part = |values| dispatch!(vector_level(), _ => Self::of_rows(values, all.len()));
            for found in parallel::map(values.chunks(part), values.len(), of_part) {
                all.iter_mut().zip(found).for_each(|(ours, theirs)| ours.merge(theirs));
            }
            return;
        }
        source.for_groups(0, all, picks.len(), |columns, extremes| {
            let mut shown = vec![0; columns.len()];
            source.read(columns, picks, |column, run| {
                shown[column] += run.values.len();
                extremes[column].include(run.values);
            });
            for (extremes, _) in extremes.iter_mut().zip(shown).filter(|(_, n)| *n < picks.len()) {
                extremes.include(&[T::default()]);
            }
        });
    }

    /// Of each column of some row-major values.
    #[inline(always)]
    fn of_rows<T: Value>(values: &[T], columns: usize) -> Vec<Self> {
        // Several short rows are taken as one, to fill the vectors.
        let width = columns * (RUN / columns).max(1);
        let mut lows = vec![T::floor_of(f64::INFINITY); width];
        let mut highs = vec![T::floor_of(f64::NEG_INFINITY); width];
        let mut missing = vec![0u32; width];
        for row in values.chunks(width) {
            let states = lows.iter_mut().zip(&mut highs).zip(&mut missing);
            for (((low, high), missing), &value) in states.zip(row) {
                *low = if value < *low { value } else { *low };
                *high = if value > *high { value } else { *high };
                *missing |= u32::from(value.partial_cmp(&value).is_none());
            }
        }
        let mut all = vec![Self::NONE; columns];
        for at in 0..width {
            let (min, max, missing) = (lows[at].into(), highs[at].into(), missing[at].into());
            all[at % columns].merge(Self { min, max, missing });
        }
        all
    }

    fn include<T: Value>(&mut self, values: &[T]) {
        // New extremes are rare, and this test vectorises where a running minimum does not.
        let (min, max) = (T::floor_of(self.min), T::floor_of(self.max));
        let missing_is_news = self.missing == 0;
        let is_news = |&value: &T| {
            (value < min) | (value > max) | (missing_is_news & value.partial_cmp(&value).is_none())
        };
        let exact = min.into() == self.min;
        if exact && !values.iter().fold(false, |news, value| news | is_news(value)) {
            return;
        }
        for &value in values {
            let value: f64 = value.into();
            self.merge(Self { min: value, max: value, missing: value.is_nan().into() });
        }
    }
}
