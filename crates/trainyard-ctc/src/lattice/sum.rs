//! The sum over all paths through the lattice, and each frame's posterior over classes.
//!
//! Going forward, every state has an exponent of its own, so none can underflow, and no logarithm
//! is needed. Each sum's trace is the share that came from either side. Going back, those shares
//! hand the posterior, which is a plain number from 0 to 1, to the states before.

use std::ops::{Range, RangeInclusive};

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*, u64x8};
use trainyard_base::exp::lanes::{exp_parts, power_of_two};
use trainyard_base::vector::level;

use super::{Step, Target, Walk};
use crate::vector::{LANES, Lanes};

/// A log-probability this low counts as zero, which keeps sums of exponents exact.
const LOG_FLOOR: f64 = -1e9;
/// The exponent that stands for zero. It is finite so that two of them can be subtracted.
const ZERO: f64 = -1e300;
/// Steps between rescalings. A step changes a factor by 0.7 to 4.3 times.
const RESCALE_EVERY: usize = 16;
/// A term more powers of two than this below the other is raised to it, clear of subnormals.
const WIDEST_GAP: f64 = 400.0;
/// A smaller posterior is dropped. That includes all that a raised term has been handed.
const NEGLIGIBLE: f64 = 1e-100;

/// `factor * 2^exponent` in each lane.
#[derive(Clone, Copy)]
struct Scaled<V> {
    factor: V,
    exponent: V,
}

impl Scaled<Lanes> {
    const ZERO: Self = Self { factor: Lanes::all(1.0), exponent: Lanes::all(ZERO) };

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> Scaled<f64x8<S>> {
        Scaled { factor: self.factor.load(simd), exponent: self.exponent.load(simd) }
    }

    /// Brings the factor back between 1 and 2.
    #[inline(always)]
    fn rescale<S: Simd>(&mut self, simd: S) {
        const WHOLE: f64 = (1u64 << 52) as f64;
        let bits: u64x8<S> = self.factor.load(simd).bitcast();
        let shift = ((bits >> 52) | WHOLE.to_bits()).bitcast::<f64x8<S>>() - (WHOLE + 1023.0);
        self.factor = (self.factor.load(simd) * power_of_two(-shift)).into();
        self.exponent = (self.exponent.load(simd) + shift).max(ZERO).into();
    }
}

impl<S: Simd> Scaled<f64x8<S>> {
    /// The sum, and the factors of its two terms at the sum's exponent.
    #[inline(always)]
    fn plus(self, other: Self) -> (Self, [f64x8<S>; 2]) {
        let exponent = self.exponent.max(other.exponent);
        let first = self.factor * power_of_two((self.exponent - exponent).max(-WIDEST_GAP));
        let second = other.factor * power_of_two((other.exponent - exponent).max(-WIDEST_GAP));
        (Self { factor: first + second, exponent }, [first, second])
    }

    #[inline(always)]
    fn times(self, factor: f64x8<S>, exponent: f64x8<S>) -> Scaled<Lanes> {
        Scaled {
            factor: (self.factor * factor).into(),
            exponent: (self.exponent + exponent).into(),
        }
    }
}

/// The smaller term's share of a sum, negated if it is the second term.
///
/// Subtracting this from the whole loses nothing, whereas subtracting the larger share would.
#[inline(always)]
fn smaller_share<S: Simd>([first, second]: [f64x8<S>; 2]) -> Lanes {
    (first.simd_le(second).select(first, -second) / (first + second)).into()
}

/// Divides `whole` between the two terms of a [`smaller_share`].
#[inline(always)]
fn share_out<S: Simd>(whole: f64x8<S>, share: f64x8<S>) -> [f64x8<S>; 2] {
    let small = whole * share.abs();
    let first_is_small = share.simd_gt(0.0);
    [first_is_small.select(small, whole - small), first_is_small.select(whole - small, small)]
}

#[derive(Clone, Copy)]
pub(crate) struct Pairs<T> {
    blank: T,
    label: T,
}

#[derive(Clone, Copy)]
pub(crate) struct Cell(Pairs<Scaled<Lanes>>);

/// Receives a frame, and the posterior there of each of [`Target::classes`].
type Report<'a> = &'a mut dyn FnMut(usize, &[f64]);

pub(crate) struct Posteriors<'a> {
    target: &'a Target,
    report: Report<'a>,
    /// The current frame's probability of each slot, as factor and exponent.
    emissions: Vec<[f64; 2]>,
    /// Each state's posterior on the way back, which is zero outside the `live` cells.
    states: Vec<Pairs<Lanes>>,
    live: Range<usize>,
    by_slot: Vec<f64>,
}

impl<'a> Posteriors<'a> {
    pub fn new(target: &'a Target, report: Report<'a>) -> Self {
        let cells = target.cells.len();
        let mut states = vec![Pairs { blank: Lanes::all(0.0), label: Lanes::all(0.0) }; cells];
        states[cells - 1].blank.0[target.labels % LANES] = 1.0;
        Self {
            target,
            report,
            emissions: vec![[1.0, ZERO]; target.slots()],
            states,
            live: cells - 1..cells,
            by_slot: vec![0.0; target.slots()],
        }
    }

    #[inline(always)]
    fn set_emissions<S: Simd>(&mut self, simd: S, logs: &[f64]) {
        let used = self.target.classes.len().next_multiple_of(LANES);
        let entries = self.emissions.as_flattened_mut().chunks_exact_mut(2 * LANES);
        for (logs, entries) in logs[..used].chunks_exact(LANES).zip(entries) {
            let logs = f64x8::from_slice(simd, logs);
            let (factor, exponent) = exp_parts(logs.max(LOG_FLOOR));
            let exponent = logs.simd_gt(LOG_FLOOR).select(exponent, f64x8::splat(simd, ZERO));
            let (low, high) = factor.interleave(exponent);
            low.store_slice(&mut entries[..LANES]);
            high.store_slice(&mut entries[LANES..]);
        }
    }
}

impl Walk for Posteriors<'_> {
    type Cell = Cell;
    /// For the blank: itself against the previous label. For the label: itself against its entry.
    type Trace = Pairs<Lanes>;

    fn start(cells: usize) -> Vec<Cell> {
        let mut cells = vec![Cell(Pairs { blank: Scaled::ZERO, label: Scaled::ZERO }); cells];
        cells[0].0.blank.exponent.0[0] = 0.0;
        cells
    }

    fn advance(
        &mut self,
        step: Step<'_>,
        cells: &mut [Cell],
        mut traces: Option<&mut Vec<Self::Trace>>,
    ) {
        let Step { index, band, logs } = step;
        dispatch!(level(), simd => {
            self.set_emissions(simd, logs);
            let emissions = &self.emissions[..];
            let [factor, exponent] = emissions[Target::BLANK_SLOT];
            let (blank_factor, blank_exponent) = (f64x8::splat(simd, factor), f64x8::splat(simd, exponent));
            let mut below = cells[..band.start].last().map_or(&Scaled::ZERO, |cell| &cell.0.label).load(simd);
            let cells = &mut cells[band.clone()];
            for (Cell(cell), labels) in cells.iter_mut().zip(&self.target.cells[band]) {
                let (blank, label) = (cell.blank.load(simd), cell.label.load(simd));
                let previous = Scaled {
                    factor: below.factor.slide::<{ LANES - 1 }>(label.factor),
                    exponent: below.exponent.slide::<{ LANES - 1 }>(label.exponent),
                };
                below = label;
                let (between, blank_terms) = blank.plus(previous);
                let repeats = mask64x8::from_bitmask(simd, labels.repeats.into());
                let (label, label_terms) = label.plus(Scaled {
                    factor: repeats.select(blank.factor, between.factor),
                    exponent: repeats.select(blank.exponent, between.exponent),
                });
                let entries = labels.look_up(emissions);
                let (low, high) = entries.as_flattened().split_at(LANES);
                let (factor, exponent) = f64x8::from_slice(simd, low).deinterleave(f64x8::from_slice(simd, high));
                cell.blank = between.times(blank_factor, blank_exponent);
                cell.label = label.times(factor, exponent);
                if let Some(traces) = &mut traces {
                    traces.push(Pairs { blank: smaller_share(blank_terms), label: smaller_share(label_terms) });
                }
            }
            if index % RESCALE_EVERY == RESCALE_EVERY - 1 {
                for Cell(cell) in cells {
                    cell.blank.rescale(simd);
                    cell.label.rescale(simd);
                }
            }
        });
    }

    fn log_blank(Cell(cell): &Cell, lane: usize) -> f64 {
        let (factor, exponent) = (cell.blank.factor.0[lane], cell.blank.exponent.0[lane]);
        if exponent <= ZERO {
            return f64::NEG_INFINITY;
        }
        libm::log(factor) + exponent * std::f64::consts::LN_2
    }

    fn position(&self) -> RangeInclusive<usize> {
        self.live.start * LANES..=self.live.end * LANES - 1
    }

    fn retreat(&mut self, step: usize, band: Range<usize>, traces: &[Self::Trace]) {
        let live = self.live.clone();
        self.by_slot.fill(0.0);
        dispatch!(level(), simd => {
            let zero = f64x8::splat(simd, 0.0);
            let (mut blanks, mut above) = (zero, zero);
            let (mut first, mut end) = (live.end, 0);
            for index in live.clone().rev() {
                let (state, labels) = (&mut self.states[index], &self.target.cells[index]);
                let trace = &traces[index - band.start];
                let (blank, label) = (state.blank.load(simd), state.label.load(simd));
                blanks += blank;
                for (&slot, posterior) in labels.slots.iter().zip(&state.label.0) {
                    self.by_slot[slot as usize] += posterior;
                }
                let repeats = mask64x8::from_bitmask(simd, labels.repeats.into());
                let [stayed, entered] = share_out(label, trace.label.load(simd));
                let [blank, previous] = share_out(blank + repeats.select(zero, entered), trace.blank.load(simd));
                let blank = blank + repeats.select(entered, zero);
                let label = stayed + previous.slide::<1>(above);
                above = previous;
                let (keep_blank, keep_label) = (blank.simd_gt(NEGLIGIBLE), label.simd_gt(NEGLIGIBLE));
                state.blank = keep_blank.select(blank, zero).into();
                state.label = keep_label.select(label, zero).into();
                if (keep_blank | keep_label).any_true() {
                    (first, end) = (index, end.max(index + 1));
                }
            }
            if above[0] > NEGLIGIBLE {
                (first, end) = (live.start - 1, end.max(live.start));
                self.states[first].label.0[LANES - 1] = above[0];
            }
            self.live = first..end;
            self.by_slot[Target::BLANK_SLOT] = blanks.reduce_sum();
        });
        if step < self.target.frames {
            (self.report)(step, &self.by_slot);
        }
    }
}
