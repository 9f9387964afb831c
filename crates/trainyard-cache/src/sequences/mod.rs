//! One epoch of batches of whole sequences.

mod batch;
mod deal;
mod plan;
mod pool;
mod resume;
mod sampler;

use std::fmt;
use std::iter::FusedIterator;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread::Scope;

use self::batch::Staged;
pub use self::batch::{Padded, SequenceBatch};
use self::plan::Plan;
use self::pool::Pool;
pub use self::sampler::Sampler;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::params::DEFAULT_QUEUE;
use crate::prefetch::Epoch;
use crate::reader::Reader;
use crate::state::{Kind, PoolMark, Saved};
use crate::{Account, Prefetch, SequenceParams, Source, State, Worker};

/// The batches of sequences that a source gives.
pub type SequenceBatchOf<'a, S> =
    SequenceBatch<<S as Source<'a>>::Feature, <S as Source<'a>>::Target, <S as Source<'a>>::Dim>;

/// An iterator over one epoch's batches of whole sequences, such as CTC training needs.
///
/// Sequences of similar length share a batch, and each is served exactly once. One that is bad,
/// too long or unreadable yields an error before its batch, and iteration may go on without it.
///
/// ```
/// use ndarray::Array2;
/// use trainyard_cache::{Segment, SequenceBatches, SequenceParams};
///
/// let utterances = [50, 9, 48, 10, 11].map(|frames| {
///     Segment::new(Array2::<f32>::zeros((frames, 13))).with_targets(&[3, 1, 4])
/// });
/// let params = SequenceParams { max_frames: 100, ..SequenceParams::default() };
/// for batch in SequenceBatches::new(&utterances, &params, 0)? {
///     let lengths: Vec<usize> = batch?.lengths().collect();
///     assert!(lengths == [50, 48] || lengths == [11, 10, 9]);
/// }
/// # Ok::<(), trainyard_cache::Error>(())
/// ```
pub struct SequenceBatches<'a, S: Source<'a>> {
    pool: Pool<'a, S>,
    /// The whole epoch if the lengths are known, and otherwise one pool.
    plan: Plan,
    mark: PoolMark,
    staged: Staged<S::Feature, S::Target>,
    /// Members of the batch being built that have had their turn, and the frames of all.
    tried: usize,
    planned: usize,
    served: u64,
    rejected: u64,
    saved: Saved,
}

impl<'a, S: Source<'a>> SequenceBatches<'a, S> {
    /// Starts an epoch, whose order follows from the seed and the epoch's number.
    pub fn new(source: S, params: &SequenceParams, epoch: u64) -> Result<Self> {
        Self::for_worker(source, params, epoch, Worker::default())
    }

    /// Starts one worker's part of an epoch, from a source that knows its lengths. Workers take
    /// the rank's batches in turn.
    pub fn for_worker(
        source: S,
        params: &SequenceParams,
        epoch: u64,
        worker: Worker,
    ) -> Result<Self> {
        params.check()?;
        let reader = Reader::new(source, params.shuffle, params.seed, epoch)?;
        let kind = Kind::Sequences(*params, PoolMark::default());
        let saved = Saved::start(epoch, reader.outline, kind, Self::checked(worker)?);
        Self::open(reader, params, saved)
    }

    /// Nothing for a rank's only worker, which has nothing to deal.
    fn checked(worker: Worker) -> Result<Option<Worker>> {
        worker.check().map(|()| (worker.count > 1).then_some(worker))
    }

    /// Stands at the start of the stage that `saved` is in.
    fn open(reader: Reader<S>, params: &SequenceParams, saved: Saved) -> Result<Self> {
        let (mut pool, mut plan) = (Pool::new(reader), Plan::new(params, saved.epoch, false));
        if pool.knows_lengths() {
            plan = deal::plan_epoch(&pool.reader, params, &saved);
            pool.skip_steps(&plan, 0);
        } else if params.shard.world_size > 1 || saved.worker.is_some() {
            return Err(Error::NeedsLengths { job: "sharding" });
        }
        let (mark, staged) = (PoolMark::default(), Staged::new(None));
        Ok(Self { pool, plan, mark, staged, tried: 0, planned: 0, served: 0, rejected: 0, saved })
    }

    /// The position after the last batch served.
    pub fn state(&self) -> State {
        State(self.saved.clone())
    }

    /// Where this epoch's frames have gone so far, on this rank.
    pub fn account(&self) -> Account {
        let Self { served, rejected, .. } = *self;
        let held = self.pool.frames + self.staged.frames() as u64;
        Account { read: served + rejected + held, served, dropped: 0, rejected, held }
    }

    /// Gives a used batch back, so that the next one is built in its memory.
    pub fn recycle(&mut self, batch: SequenceBatchOf<'a, S>) {
        self.staged.recycle(batch);
    }

    /// Moves the epoch to a background thread.
    pub fn prefetch(self) -> Result<Prefetch<'static, SequenceBatchOf<'a, S>>>
    where
        Self: Send + 'static,
        SequenceBatchOf<'a, S>: Send,
    {
        Prefetch::spawn(self)
    }

    /// Moves an epoch whose source borrows its data to a thread of this scope.
    pub fn prefetch_scoped<'scope>(
        self,
        scope: &'scope Scope<'scope, '_>,
    ) -> Result<Prefetch<'scope, SequenceBatchOf<'a, S>>>
    where
        Self: Send + 'scope,
        SequenceBatchOf<'a, S>: Send,
    {
        Prefetch::spawn_scoped(self, scope)
    }

    /// Stages the present batch. After an error it may be called again, for the other members.
    fn gather(&mut self) -> Result<()> {
        if self.tried == 0 {
            self.planned = self.plan.batch(self.mark.step).iter().map(|member| member.frames).sum();
        }
        while let Some(member) = self.plan.batch(self.mark.step).get(self.tried) {
            self.tried += 1;
            self.stage(member.position).inspect_err(|_| self.mark.errors += 1)?;
        }
        Ok(())
    }

    fn stage(&mut self, position: usize) -> Result<()> {
        let Some(item) = self.pool.take(position) else { return Ok(()) };
        let (index, max_frames) = (self.pool.reader.index(position), self.plan.params.max_frames);
        let frames = self.pool.reader.length_of(index, &item);
        let staged = item.and_then(|segment| {
            if frames > max_frames {
                return Err(Error::TooLong { segment: segment.name(index), frames, max_frames });
            }
            self.staged.push(&segment, index, self.planned)
        });
        staged.inspect_err(|_| self.rejected += frames as u64)
    }

    /// Hands over the staged batch with the digest that a state saves, and moves on.
    fn hand_over(&mut self) -> (SequenceBatchOf<'a, S>, Digest) {
        let layout = self.staged.layout.or_else(|| self.pool.reader.borrow_layout());
        let (batch, digest) = self.staged.take(layout.unwrap_or_default());
        self.mark = PoolMark { step: self.mark.step + 1, errors: 0, ..self.mark };
        self.tried = 0;
        (batch, digest.join(self.pool.digest()))
    }

    /// Notes the batch that was just handed over.
    fn save(&mut self, mark: PoolMark, digest: Digest) {
        if matches!(self.saved.kind, Kind::Sequences(_, last) if last.start != mark.start) {
            // Earlier settings left their marks on an earlier pool only.
            self.saved.history.clear();
        }
        self.saved.steps += 1;
        self.saved.account = self.account();
        (self.saved.layout, self.saved.digest) = (self.staged.layout, digest);
        self.saved.kind = Kind::Sequences(self.plan.params, mark);
    }

    fn advance(&mut self) -> Result<Option<SequenceBatchOf<'a, S>>> {
        loop {
            if self.mark.step == self.plan.steps() && !self.pool.knows_lengths() {
                self.mark = PoolMark { start: self.pool.next, ..PoolMark::default() };
                self.pool.load(&mut self.plan);
            }
            if self.mark.step == self.plan.steps() {
                return self.pool.check_end().map(|()| None);
            }
            self.gather()?;
            let mark = self.mark;
            let (batch, digest) = self.hand_over();
            // An empty batch serves only to keep ranks in step.
            if !batch.is_empty() || self.plan.params.shard.world_size > 1 {
                self.served += batch.features.nrows() as u64;
                self.save(mark, digest);
                return Ok(Some(batch));
            }
        }
    }
}

impl<'a, S: Source<'a>> Iterator for SequenceBatches<'a, S> {
    type Item = std::result::Result<SequenceBatchOf<'a, S>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().transpose()
    }
}

impl<'a, S: Source<'a>> FusedIterator for SequenceBatches<'a, S> {}

impl<'a, S: Source<'a>> Epoch<SequenceBatchOf<'a, S>> for SequenceBatches<'a, S> {
    fn progress(&self) -> (State, Account) {
        (self.state(), self.account())
    }

    fn queue(&self) -> usize {
        let SequenceParams { queue, pool_frames, max_frames, .. } = self.plan.params;
        let reads_pools = !(S::INDEXED && self.pool.knows_lengths());
        let batches_per_read = if reads_pools { pool_frames / max_frames } else { 1 };
        queue.unwrap_or(batches_per_read.clamp(2, DEFAULT_QUEUE))
    }

    fn reuse(&mut self, batch: SequenceBatchOf<'a, S>) {
        self.recycle(batch);
    }

    fn stop_flag(&self) -> Arc<AtomicBool> {
        self.pool.reader.stop.clone()
    }
}

impl<'a, S: Source<'a>> fmt::Debug for SequenceBatches<'a, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SequenceBatches").field("state", &self.saved).finish_non_exhaustive()
    }
}
