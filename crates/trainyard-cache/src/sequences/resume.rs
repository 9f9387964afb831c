//! Going on from a saved state: as before, on another rank, or under other settings.

use super::SequenceBatches;
use super::deal::params_of;
use crate::error::{Error, Result};
use crate::reader::Reader;
use crate::state::{Kind, PoolMark, Saved, require};
use crate::{SequenceParams, Source, State, Worker};

const ENDS_EARLY: Error = Error::SourceChanged { difference: "it ends before the saved position" };

/// A saved state, checked against the settings and the source that are to go on from it.
pub(super) struct Resuming<S> {
    pub reader: Reader<S>,
    pub old: SequenceParams,
    pub mark: PoolMark,
    /// The start of a new stage, if the rest of the epoch must be dealt anew.
    pub next: Option<Saved>,
}

impl<'a, S: Source<'a>> Resuming<S> {
    pub fn new(
        source: S,
        params: &SequenceParams,
        saved: &Saved,
        worker: Option<Worker>,
    ) -> Result<Self> {
        let Kind::Sequences(old, mark) = saved.kind else { return Err(saved.wrong_kind()) };
        params.check()?;
        params.check_same(&old)?;
        let reader = Reader::new(source, params.shuffle, params.seed, saved.epoch)?;
        reader.outline.check_same(&saved.source)?;
        let mut next = None;
        if saved.is_changed(params.cuts_like(&old), worker)? {
            let stage = saved.stage(old.shard, old.max_frames, old.pool_frames);
            let start = PoolMark { start: mark.start, ..PoolMark::default() };
            next = Some(saved.after(stage, Kind::Sequences(*params, start), worker)?);
        }
        Ok(Self { reader, old, mark, next })
    }
}

impl<'a, S: Source<'a>> SequenceBatches<'a, S> {
    /// Goes on after the batch at which `state` was saved, to the end of its epoch.
    ///
    /// The state may be that of any rank. The shard, the budget and the size of pools may differ
    /// from the saved ones, and the rest of the epoch is still served exactly once. If only the
    /// rank differs, or nothing, the batches are those of a run that never stopped.
    ///
    /// An indexed source rereads that batch, or its pool if the lengths are unknown; a stream must
    /// be given from its start. Other settings are refused, and so is a source that differs in its
    /// lengths or in what is reread: keys, lengths and, where they are primitive numbers, a sample
    /// of the values.
    pub fn resume(source: S, params: &SequenceParams, state: &State) -> Result<Self> {
        Self::resume_worker(source, params, state, Worker::default())
    }

    /// [`resume`](Self::resume) if there is a state of this epoch, and otherwise
    /// [`new`](Self::new), so that a loop from the state's epoch on needs no special case.
    pub fn new_or_resume(
        source: S,
        params: &SequenceParams,
        epoch: u64,
        state: Option<&State>,
    ) -> Result<Self> {
        match state.filter(|state| state.epoch() == epoch) {
            Some(state) => Self::resume(source, params, state),
            None => Self::new(source, params, epoch),
        }
    }

    /// [`resume`](Self::resume) for one worker, as in [`for_worker`](Self::for_worker).
    pub fn resume_worker(
        source: S,
        params: &SequenceParams,
        state: &State,
        worker: Worker,
    ) -> Result<Self> {
        let (saved, worker) = (&state.0, Self::checked(worker)?);
        let Resuming { reader, old, mark, next } = Resuming::new(source, params, saved, worker)?;
        match next {
            None if params.shard.rank == old.shard.rank => {
                Self::open(reader, params, saved.clone())?.reread(mark)
            }
            None => Self::open(reader, params, saved.clone())?.seek(),
            Some(next) if reader.outline.frames.is_some() => Self::open(reader, params, next),
            Some(next) if next.lockstep => Err(Error::NeedsLengths { job: "sharding" }),
            // Without lengths only the present pool is known, and it is cut anew.
            Some(next) => {
                let mut this = Self::open(reader, &old, saved.clone())?.reread(mark)?;
                this.pool.plan_again(&mut this.plan, params);
                this.mark = PoolMark { start: mark.start, ..PoolMark::default() };
                (this.served, this.rejected) = (0, 0);
                this.saved = Saved { digest: this.pool.digest(), ..next };
                Ok(this)
            }
        }
    }

    /// Reads this rank's own last batch again, and checks it against the state.
    fn reread(mut self, mark: PoolMark) -> Result<Self> {
        let has_begun = self.saved.steps > 0 || !self.saved.history.is_empty();
        if has_begun && !self.pool.knows_lengths() {
            self.reread_pool(mark.start)?;
        }
        if self.saved.steps == 0 {
            return Ok(self);
        }
        if mark.step >= self.plan.steps() {
            return Err(ENDS_EARLY);
        }
        self.pool.skip_steps(&self.plan, mark.step);
        (self.mark, self.staged.layout) = (PoolMark { errors: 0, ..mark }, self.saved.layout);
        while let Err(error) = self.gather() {
            if self.mark.errors > mark.errors {
                return Err(error);
            }
        }
        let digest = self.hand_over().1;
        self.saved.check_digest(digest)?;
        (self.served, self.rejected) = (self.saved.account.served, self.saved.account.rejected);
        require(self.account() == self.saved.account, "its account does not match its pool")?;
        Ok(self)
    }

    /// Reads a pool of unknown lengths, and takes out what earlier settings served of it.
    fn reread_pool(&mut self, start: usize) -> Result<()> {
        let (params, history) = (self.plan.params, &self.saved.history);
        let settings = |at: usize| history.get(at).map_or(params, |old| params_of(old, &params));
        (self.pool.next, self.mark.start) = (start, start);
        self.plan.clear(&settings(0));
        self.pool.load(&mut self.plan);
        for (at, stage) in history.iter().enumerate() {
            if stage.steps[0] > self.plan.steps() as u64 {
                return Err(ENDS_EARLY);
            }
            self.pool.skip_steps(&self.plan, stage.steps[0] as usize);
            self.pool.plan_again(&mut self.plan, &settings(at + 1));
        }
        if self.saved.steps == 0 { self.saved.check_digest(self.pool.digest()) } else { Ok(()) }
    }

    /// Goes to the step after the one at which another rank saved the state.
    fn seek(mut self) -> Result<Self> {
        let steps = self.saved.planned_steps() as usize;
        if steps > self.plan.steps() {
            return Err(ENDS_EARLY);
        }
        self.pool.skip_steps(&self.plan, steps);
        (self.mark.step, self.staged.layout) = (steps, self.saved.layout);
        self.served = self.plan.frames(0..steps);
        Ok(self)
    }
}
