//! The batches of an epoch as indices, for a caller that reads the sequences itself.

use ndarray::Ix1;

use super::deal::plan_epoch;
use super::plan::Plan;
use super::resume::Resuming;
use crate::error::{Error, Result};
use crate::params::within;
use crate::reader::{Order, Reader};
use crate::state::{Kind, PoolMark, Saved, require};
use crate::{Account, SegmentOf, SequenceParams, Source, SourceError, State};

/// The indices of the batches that [`SequenceBatches`](crate::SequenceBatches) would serve from
/// an indexed source with these lengths. It shards and resumes in the same way.
///
/// ```
/// use trainyard_cache::{Sampler, SequenceParams};
///
/// let params = SequenceParams { max_frames: 100, shuffle: false, ..SequenceParams::default() };
/// let batches = Vec::from_iter(Sampler::new(&[50, 9, 48, 10, 11], &params, 0)?);
/// assert_eq!(batches, [vec![0, 2], vec![4, 3, 1]]);
/// # Ok::<(), trainyard_cache::Error>(())
/// ```
#[derive(Debug)]
pub struct Sampler {
    plan: Plan,
    order: Order,
    step: usize,
    /// The frames before each step, so that a state costs no walk through the plan.
    served: Vec<u64>,
    /// Its state before the plan's first step.
    start: Saved,
}

impl Sampler {
    /// Plans an epoch. A sequence that is longer than the budget is an error.
    pub fn new(lengths: &[usize], params: &SequenceParams, epoch: u64) -> Result<Self> {
        params.check()?;
        let reader = Reader::new(Lengths(lengths), params.shuffle, params.seed, epoch)?;
        let kind = Kind::Sequences(*params, PoolMark::default());
        let start = Saved::start(epoch, reader.outline, kind, None);
        Self::open(lengths, reader, params, start)
    }

    /// Goes on from the state of any rank, with any shard, budget and size of pools.
    pub fn resume(lengths: &[usize], params: &SequenceParams, state: &State) -> Result<Self> {
        let Resuming { reader, next, .. } =
            Resuming::new(Lengths(lengths), params, &state.0, None)?;
        if let Some(next) = next {
            return Self::open(lengths, reader, params, next);
        }
        let mut this = Self::open(lengths, reader, params, state.0.clone())?;
        this.step = state.0.planned_steps() as usize;
        require(this.step <= this.plan.steps(), "it has more steps than its epoch")?;
        Ok(this)
    }

    fn open(
        lengths: &[usize],
        reader: Reader<Lengths>,
        params: &SequenceParams,
        start: Saved,
    ) -> Result<Self> {
        let max_frames = params.max_frames;
        if let Some(index) = lengths.iter().position(|&frames| frames > max_frames) {
            let (segment, frames) = (index.into(), lengths[index]);
            return Err(Error::TooLong { segment, frames, max_frames });
        }
        let (plan, mut served) = (plan_epoch(&reader, params, &start), vec![0]);
        for step in 0..plan.steps() {
            served.push(served[step] + plan.frames(step..step + 1));
        }
        Ok(Self { plan, order: reader.order, step: 0, served, start })
    }

    /// The batches of this epoch that lie behind, on this rank.
    pub fn steps(&self) -> u64 {
        self.start.earlier_steps + self.step as u64
    }

    /// The position after the last batch.
    pub fn state(&self) -> State {
        self.state_after(self.step)
    }

    /// The position as it was at an earlier number of [`steps`](Self::steps), for a caller that
    /// takes batches ahead of using them. It reaches back to the last change of settings.
    pub fn state_at(&self, steps: u64) -> Result<State> {
        let earlier = self.start.earlier_steps as usize;
        within("steps", steps as usize, earlier..=earlier + self.step)?;
        Ok(self.state_after(steps as usize - earlier))
    }

    fn state_after(&self, steps: usize) -> State {
        let mark = PoolMark { step: steps.saturating_sub(1), ..PoolMark::default() };
        let served = self.served[steps];
        State(Saved {
            steps: steps as u64,
            account: Account { read: served, served, ..Account::default() },
            kind: Kind::Sequences(self.plan.params, mark),
            ..self.start.clone()
        })
    }
}

impl Iterator for Sampler {
    /// The indices of a batch, longest first. It is empty only on a rank that has fewer sequences
    /// than steps.
    type Item = Vec<usize>;

    fn next(&mut self) -> Option<Vec<usize>> {
        let members = (self.step < self.plan.steps()).then(|| self.plan.batch(self.step))?;
        self.step += 1;
        Some(members.iter().map(|member| self.order.index(member.position)).collect())
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.plan.steps() - self.step;
        (left, Some(left))
    }
}

impl ExactSizeIterator for Sampler {}

/// A source that is never read.
struct Lengths<'a>(&'a [usize]);

impl<'a> Source<'a> for Lengths<'_> {
    type Feature = ();
    type Target = ();
    type Dim = Ix1;
    const INDEXED: bool = true;

    fn count(&self) -> Option<usize> {
        Some(self.0.len())
    }

    fn frames(&self, index: usize) -> Option<usize> {
        self.0.get(index).copied()
    }

    fn read(&mut self, _index: usize) -> Option<Result<SegmentOf<'a, Self>, SourceError>> {
        None
    }
}
