//! The lattice of a target's alignments, and the walk over it that loss and forced alignment share.
//!
//! States come in pairs: pair `i` is the blank before label `i`, and that label. A last pair holds
//! the closing blank. A step reads one frame and moves a path by at most one pair. One extra step,
//! on which the blank is certain, gathers all complete paths in the closing blank.
//!
//! The way back needs a trace of every step. A large lattice keeps only checkpoints, and redoes
//! one stretch at a time, over just the pairs that can lead to where the way back then stands.

mod best;
mod sum;
mod target;

use std::ops::{Range, RangeInclusive};

pub(crate) use best::BestPath;
pub(crate) use sum::Posteriors;
pub(crate) use target::Target;

use crate::Error;
use crate::vector::LANES;

/// A lattice with at most this many pairs, over all its steps, is traced in one stretch.
const SMALL_LATTICE: usize = 1 << 18;

/// Writes a frame's log-probability for each of [`Target::classes`], if those scores are valid.
pub(crate) type Emissions<'a> = &'a dyn Fn(usize, &mut [f64]) -> Result<(), Error>;

/// A way to combine the paths that meet in a state, and to go back along them.
pub(crate) trait Walk {
    /// The values of [`LANES`] pairs.
    type Cell: Copy;
    /// What the way back needs to know of one cell at one step.
    type Trace;

    /// The cells before the first step, when all paths are in the opening blank.
    fn start(cells: usize) -> Vec<Self::Cell>;

    /// Advances the cells in the step's band, and appends their traces if asked to.
    fn advance(
        &mut self,
        step: Step<'_>,
        cells: &mut [Self::Cell],
        traces: Option<&mut Vec<Self::Trace>>,
    );

    /// The logarithm of the value of one pair's blank.
    fn log_blank(cell: &Self::Cell, lane: usize) -> f64;

    /// The pairs in which the way back stands.
    fn position(&self) -> RangeInclusive<usize>;

    /// Goes back over a step, given the traces of the cells in its `band`.
    fn retreat(&mut self, step: usize, band: Range<usize>, traces: &[Self::Trace]);
}

/// One step forward.
pub(crate) struct Step<'a> {
    index: usize,
    /// The cells that matter. Those before them may be out of date.
    band: Range<usize>,
    /// A log-probability for each slot of the target, in whole vectors.
    logs: &'a [f64],
}

/// The pairs that a pass must get right after its last step.
struct Goal {
    step: usize,
    pairs: RangeInclusive<usize>,
}

impl Goal {
    /// The cells at `step` that can both be reached and lead to the goal.
    fn band(&self, step: usize) -> Range<usize> {
        let first = self.pairs.start().saturating_sub(self.step - step);
        let last = step.min(*self.pairs.end());
        first.min(last) / LANES..last / LANES + 1
    }
}

/// A target against the frames of one sequence.
pub(crate) struct Lattice<'a> {
    target: &'a Target,
    emissions: Emissions<'a>,
    logs: Vec<f64>,
}

impl<'a> Lattice<'a> {
    pub fn new(target: &'a Target, emissions: Emissions<'a>) -> Self {
        Self { target, emissions, logs: vec![f64::NEG_INFINITY; target.slots()] }
    }

    /// The logarithm of all complete paths, as `walk` combines them.
    pub fn forward<W: Walk>(&mut self, walk: &mut W) -> Result<f64, Error> {
        let mut cells = W::start(self.target.cells.len());
        self.pass(walk, &mut cells, 0..self.target.frames + 1, &self.end(), None)?;
        self.total::<W>(&cells)
    }

    /// As [`Self::forward`], and then takes `walk` back over every step.
    pub fn there_and_back<W: Walk>(&mut self, walk: &mut W) -> Result<f64, Error> {
        let steps = self.target.frames + 1;
        let small = steps.saturating_mul(self.target.labels + 1) <= SMALL_LATTICE;
        let stretch = if small { steps } else { 4 * steps.isqrt() };
        let steps_of = |index: usize| index * stretch..steps.min((index + 1) * stretch);

        let mut checkpoints = vec![W::start(self.target.cells.len())];
        for index in 0..steps.div_ceil(stretch) - 1 {
            let mut cells = checkpoints[index].clone();
            self.pass(walk, &mut cells, steps_of(index), &self.end(), None)?;
            checkpoints.push(cells);
        }

        let (mut traces, mut total) = (Vec::new(), 0.0);
        for (index, mut cells) in checkpoints.into_iter().enumerate().rev() {
            let goal = Goal { step: steps_of(index).end - 1, pairs: walk.position() };
            traces.reserve_exact(steps_of(index).map(|step| goal.band(step).len()).sum());
            self.pass(walk, &mut cells, steps_of(index), &goal, Some(&mut traces))?;
            if goal.step == self.target.frames {
                total = self.total::<W>(&cells)?;
            }
            for step in steps_of(index).rev() {
                let band = goal.band(step);
                let earlier = traces.len() - band.len();
                walk.retreat(step, band, &traces[earlier..]);
                traces.truncate(earlier);
            }
        }
        Ok(total)
    }

    fn end(&self) -> Goal {
        Goal { step: self.target.frames, pairs: self.target.labels..=self.target.labels }
    }

    fn total<W: Walk>(&self, cells: &[W::Cell]) -> Result<f64, Error> {
        let total = W::log_blank(&cells[self.target.labels / LANES], self.target.labels % LANES);
        if total.is_finite() { Ok(total) } else { Err(Error::ImpossibleTarget) }
    }

    fn pass<W: Walk>(
        &mut self,
        walk: &mut W,
        cells: &mut [W::Cell],
        steps: Range<usize>,
        goal: &Goal,
        mut traces: Option<&mut Vec<W::Trace>>,
    ) -> Result<(), Error> {
        for index in steps {
            if index < self.target.frames {
                (self.emissions)(index, &mut self.logs)?;
            } else {
                self.logs.fill(f64::NEG_INFINITY);
                self.logs[Target::BLANK_SLOT] = 0.0;
            }
            let step = Step { index, band: goal.band(index), logs: &self.logs };
            walk.advance(step, cells, traces.as_deref_mut());
        }
        Ok(())
    }
}
