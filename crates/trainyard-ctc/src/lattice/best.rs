//! The single best path through the lattice (Viterbi), in log-probabilities.

use std::ops::{Range, RangeInclusive};

use fearless_simd::{dispatch, f64x8, mask64x8, prelude::*};
use trainyard_base::vector::level;

use super::{Step, Target, Walk};
use crate::vector::{LANES, Lanes};

const IMPOSSIBLE: Lanes = Lanes::all(f64::NEG_INFINITY);

#[derive(Clone, Copy)]
pub(crate) struct Cell {
    blank: Lanes,
    label: Lanes,
}

/// A bit for each pair.
pub(crate) struct Choices {
    /// The previous label beat this pair's blank.
    after_label: u8,
    /// Entering the label beat staying in it.
    entered: u8,
}

pub(crate) struct BestPath<'a> {
    target: &'a Target,
    pair: usize,
    in_label: bool,
    /// Each frame's class, once the way back is done.
    pub path: Vec<usize>,
}

impl<'a> BestPath<'a> {
    pub fn new(target: &'a Target) -> Self {
        let path = vec![target.classes[Target::BLANK_SLOT]; target.frames];
        Self { target, pair: target.labels, in_label: false, path }
    }
}

impl Walk for BestPath<'_> {
    type Cell = Cell;
    type Trace = Choices;

    fn start(cells: usize) -> Vec<Cell> {
        let mut cells = vec![Cell { blank: IMPOSSIBLE, label: IMPOSSIBLE }; cells];
        cells[0].blank.0[0] = 0.0;
        cells
    }

    fn advance(
        &mut self,
        step: Step<'_>,
        cells: &mut [Cell],
        mut traces: Option<&mut Vec<Choices>>,
    ) {
        let Step { band, logs, .. } = step;
        dispatch!(level(), simd => {
            let mut below = cells[..band.start].last().map_or(IMPOSSIBLE, |cell| cell.label).load(simd);
            let blank_log = logs[Target::BLANK_SLOT];
            for (cell, labels) in cells[band.clone()].iter_mut().zip(&self.target.cells[band]) {
                let (blank, label) = (cell.blank.load(simd), cell.label.load(simd));
                let previous = below.slide::<{ LANES - 1 }>(label);
                below = label;
                let between = blank.max(previous);
                let entry = mask64x8::from_bitmask(simd, labels.repeats.into()).select(blank, between);
                cell.blank = (between + blank_log).into();
                cell.label = (label.max(entry) + f64x8::load_array(simd, labels.look_up(logs))).into();
                if let Some(traces) = &mut traces {
                    traces.push(Choices {
                        after_label: previous.simd_gt(blank).to_bitmask() as u8,
                        entered: entry.simd_gt(label).to_bitmask() as u8,
                    });
                }
            }
        });
    }

    fn log_blank(cell: &Cell, lane: usize) -> f64 {
        cell.blank.0[lane]
    }

    fn position(&self) -> RangeInclusive<usize> {
        self.pair..=self.pair
    }

    fn retreat(&mut self, step: usize, band: Range<usize>, traces: &[Choices]) {
        let (cell, lane) = (self.pair / LANES, self.pair % LANES);
        let (labels, choices) = (&self.target.cells[cell], &traces[cell - band.start]);
        let is_set = |bits: u8| bits >> lane & 1 == 1;
        if self.in_label {
            self.path[step] = self.target.classes[labels.slots[lane] as usize];
            if !is_set(choices.entered) {
                return;
            }
        }
        self.in_label = is_set(choices.after_label) && !(self.in_label && is_set(labels.repeats));
        self.pair -= usize::from(self.in_label);
    }
}
