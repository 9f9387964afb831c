//! One epoch of frame batches from a source.

mod load;
mod replay;
mod rest;
mod resume;
mod share;

use std::fmt;
use std::iter::FusedIterator;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread::Scope;

pub(crate) use self::share::Place;
use self::share::Share;
use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::fill::{Fill, Pending};
use crate::prefetch::Epoch;
use crate::reader::Reader;
use crate::state::{FillMark, Kind, Saved};
use crate::{Account, Batch, IntoSegment, Params, Prefetch, Source, State, Stream, Worker};

/// The batches of frames that a source gives.
pub type BatchOf<'a, S> =
    Batch<<S as Source<'a>>::Feature, <S as Source<'a>>::Target, <S as Source<'a>>::Dim>;

/// Turns an iterator of segments, or of `Result`s of segments, into batches.
pub trait IntoBatches<'a>: Iterator<Item: IntoSegment<'a>> + Sized {
    /// One epoch of batches from these segments, in a [`Stream`].
    fn batches(self, params: &Params, epoch: u64) -> Result<Batches<'a, Stream<Self>>> {
        Batches::new(Stream::new(self), params, epoch)
    }
}

impl<'a, I: Iterator<Item: IntoSegment<'a>>> IntoBatches<'a> for I {}

/// An iterator over one epoch's batches of frames, which serves each frame exactly once.
///
/// A segment that is bad or cannot be read yields an error in place of a batch. Iteration may go
/// on after that, without the segment, whose frames the account shows as rejected.
pub struct Batches<'a, S: Source<'a>> {
    reader: Reader<S>,
    fill: Fill<'a, S::Feature, S::Target>,
    share: Share,
    /// The present one among the share's runs.
    run: usize,
    /// The next frame to enter a fill, and the number of its segment's first if the share asks.
    place: Place,
    first_frame: u64,
    /// The segment at that place, and how many of its frames are still to enter a fill.
    pending: Option<Pending<'a, S::Feature, S::Target, S::Dim>>,
    waiting: usize,
    /// If it was rejected, the frames for which gaps are still to be left.
    lost: Range<usize>,
    is_adrift: bool,
    /// The slots of the next fill that were served before resuming.
    passed: usize,
    /// Where the present fill began, and what was met in it.
    mark: FillMark,
    digest: Digest,
    account: Account,
    saved: Saved,
}

impl<'a, S: Source<'a>> Batches<'a, S> {
    /// Starts an epoch, whose order follows from the seed and the epoch's number.
    pub fn new(source: S, params: &Params, epoch: u64) -> Result<Self> {
        Self::start(source, params, epoch, None)
    }

    /// Starts one worker's part of an epoch, from an indexed source that knows its lengths.
    ///
    /// A rank's share is cut into runs, each of which may end in a short batch, and those are dealt
    /// to its workers. All ranks must start in this way, even those that have just one worker.
    pub fn for_worker(source: S, params: &Params, epoch: u64, worker: Worker) -> Result<Self> {
        Self::start(source, params, epoch, worker.checked::<S>(params.shard)?)
    }

    fn start(source: S, params: &Params, epoch: u64, worker: Option<Worker>) -> Result<Self> {
        params.check()?;
        let reader = Reader::new(source, params.shuffle, params.seed, epoch)?;
        let kind = Kind::Frames(*params, FillMark::default());
        let saved = Saved::start(epoch, reader.outline, kind, worker);
        Self::open(reader, params, saved)
    }

    /// Stands at the start of the stage that `saved` is in.
    fn open(reader: Reader<S>, params: &Params, saved: Saved) -> Result<Self> {
        let rest = replay::rest_after(&saved.history, &reader, params, saved.epoch)?;
        let share = Share::new(&reader, params, saved.worker, rest)?;
        let mut this = Self {
            reader,
            fill: Fill::new(params, saved.epoch)?,
            run: 0,
            place: Place::default(),
            first_frame: 0,
            pending: None,
            waiting: 0,
            lost: 0..0,
            is_adrift: saved.is_adrift,
            passed: 0,
            mark: FillMark::default(),
            digest: Digest::default(),
            account: Account::default(),
            saved: Saved { runs: share.runs_per_rank, ..saved },
            share,
        };
        this.start_run(0);
        Ok(this)
    }

    /// The position after the last batch served.
    pub fn state(&self) -> State {
        State(self.saved.clone())
    }

    /// Where this epoch's frames have gone so far, on this rank.
    pub fn account(&self) -> Account {
        let held = self.fill.staged() + self.fill.remaining() + self.waiting;
        Account { held: held as u64, ..self.account }
    }

    /// The frames that can be served before the source is read again.
    pub fn ready(&self) -> usize {
        if self.fill.is_sealed() { self.fill.remaining() } else { 0 }
    }

    /// Gives a used batch back, so that the next one needs no allocation.
    pub fn recycle(&mut self, batch: BatchOf<'a, S>) {
        self.fill.recycle(batch);
    }

    /// Moves the epoch to a background thread.
    pub fn prefetch(self) -> Result<Prefetch<'static, BatchOf<'a, S>>>
    where
        Self: Send + 'static,
        BatchOf<'a, S>: Send,
    {
        Prefetch::spawn(self)
    }

    /// Moves an epoch whose source borrows its data to a thread of this scope.
    pub fn prefetch_scoped<'scope>(
        self,
        scope: &'scope Scope<'scope, '_>,
    ) -> Result<Prefetch<'scope, BatchOf<'a, S>>>
    where
        Self: Send + 'scope,
        BatchOf<'a, S>: Send,
    {
        Prefetch::spawn_scoped(self, scope)
    }

    fn serve(&mut self) -> BatchOf<'a, S> {
        let Params { batch_size, context, .. } = self.fill.params;
        let layout = self.fill.layout().or_else(|| {
            self.reader.borrow_layout().filter(|layout| layout.fits(batch_size, context.span()))
        });
        let batch = self.fill.take(layout.unwrap_or_default());
        self.account.served += batch.len() as u64;
        self.saved.steps += 1;
        self.saved.account = self.account();
        self.saved.layout = self.fill.layout();
        (self.saved.digest, self.saved.is_adrift) = (self.digest, self.is_adrift);
        let mark = FillMark { served: self.fill.cursor, ..self.mark };
        self.saved.kind = Kind::Frames(self.fill.params, mark);
        batch
    }

    /// The size of the next batch, or nothing once the run's steps are taken.
    fn batch_size(&self) -> Option<usize> {
        let Some(cuts) = self.share.cuts else { return Some(self.fill.params.batch_size) };
        let number = self.share.runs[self.run].number;
        let step = self.saved.steps - self.run as u64 * cuts.steps;
        let turns =
            if self.saved.lockstep { cuts.turns(number, step) } else { self.account.served };
        cuts.batch_size(number, step, turns)
    }

    fn advance(&mut self) -> Result<Option<BatchOf<'a, S>>> {
        while self.run < self.share.runs.len() {
            if let Some(batch) = self.advance_in_run()? {
                return Ok(Some(batch));
            }
            self.start_run(self.run + 1);
        }
        Ok(None)
    }

    fn advance_in_run(&mut self) -> Result<Option<BatchOf<'a, S>>> {
        let size = self.batch_size();
        loop {
            if !self.fill.is_sealed() {
                self.load()?;
            }
            match size {
                Some(size) => self.fill.gather(size),
                None => self.account.dropped += self.fill.discard(),
            }
            if size == Some(self.fill.turns()) {
                return Ok(Some(self.serve()));
            }
            if !self.fill.is_full() {
                break;
            }
            self.fill.reopen();
            self.start_fill();
        }
        let owes_batch = match self.share.cuts {
            Some(_) => size.is_some(),
            None => self.fill.staged() > 0 && !self.fill.params.drop_last,
        };
        if owes_batch {
            return Ok(Some(self.serve()));
        }
        self.account.dropped += self.fill.discard();
        Ok(None)
    }
}

impl<'a, S: Source<'a>> Iterator for Batches<'a, S> {
    type Item = std::result::Result<BatchOf<'a, S>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().transpose()
    }
}

impl<'a, S: Source<'a>> FusedIterator for Batches<'a, S> {}

impl<'a, S: Source<'a>> Epoch<BatchOf<'a, S>> for Batches<'a, S> {
    fn progress(&self) -> (State, Account) {
        (self.state(), self.account())
    }

    fn queue(&self) -> usize {
        self.fill.queue()
    }

    fn reuse(&mut self, batch: BatchOf<'a, S>) {
        self.recycle(batch);
    }

    fn stop_flag(&self) -> Arc<AtomicBool> {
        self.reader.stop.clone()
    }
}

impl<'a, S: Source<'a>> fmt::Debug for Batches<'a, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches").field("state", &self.saved).finish_non_exhaustive()
    }
}
