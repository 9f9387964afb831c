//! One epoch of frame batches from a source.

use std::fmt;
use std::iter::FusedIterator;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread::Scope;

use crate::digest::Digest;
use crate::error::{Error, Result};
use crate::fill::{Fill, Pending};
use crate::memory::lent;
use crate::prefetch::Epoch;
use crate::reader::Reader;
use crate::share::{Place, Share};
use crate::state::{FillMark, Kind, Saved, require};
use crate::{Account, Batch, IntoSegment, Params, Prefetch, Source, State, Stream};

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
    /// The next frame to enter a fill.
    place: Place,
    pending: Option<Pending<'a, S::Feature, S::Target, S::Dim>>,
    /// Where the present fill began, and what was met in it.
    mark: FillMark,
    digest: Digest,
    account: Account,
    saved: Saved,
}

impl<'a, S: Source<'a>> Batches<'a, S> {
    /// Starts an epoch, whose order follows from the seed and the epoch's number.
    pub fn new(source: S, params: &Params, epoch: u64) -> Result<Self> {
        let fill = Fill::new(params, epoch)?;
        let reader = Reader::new(source, params.shuffle, params.seed, epoch)?;
        let share = Share::new(&reader, params)?;
        let mark = FillMark { start: share.start, ..FillMark::default() };
        let saved = Saved::start(epoch, reader.outline, Kind::Frames(*params, mark));
        let (digest, account) = Default::default();
        let place = share.start;
        Ok(Self { reader, fill, share, place, pending: None, mark, digest, account, saved })
    }

    /// Goes on after the batch at which `state` was saved, to the end of its epoch.
    ///
    /// An indexed source rereads one fill; a stream must be given from its start. Other settings
    /// are refused, and so is a source that differs in its lengths or in what is reread: keys,
    /// lengths and, where they are primitive numbers, a sample of the values.
    pub fn resume(source: S, params: &Params, state: &State) -> Result<Self> {
        let saved = state.0;
        let Kind::Frames(saved_params, mark) = saved.kind else { return Err(saved.wrong_kind()) };
        params.check_same(&saved_params)?;
        let mut this = Self::new(source, params, saved.epoch)?;
        this.reader.outline.check_same(&saved.source)?;
        if saved.steps == 0 {
            return Ok(this);
        }

        require(mark.start >= this.share.start, "it points before this rank's share")?;
        if let Some(layout) = saved.layout {
            this.fill.set_layout(layout)?;
        }
        (this.place, this.fill.number) = (mark.start, mark.number);
        this.mark = FillMark { errors: 0, ..mark };
        while let Err(error) = this.load() {
            if this.mark.errors > mark.errors {
                return Err(error);
            }
        }
        saved.check_digest(this.digest)?;
        require(mark.served <= this.fill.remaining(), "it points past the end of its fill")?;
        this.fill.cursor = mark.served;
        (this.account, this.saved) = (saved.account, saved);
        require(this.account() == saved.account, "its account does not match its fill")?;
        Ok(this)
    }

    /// The position after the last batch served.
    pub fn state(&self) -> State {
        State(self.saved)
    }

    /// Where this epoch's frames have gone so far, on this rank.
    pub fn account(&self) -> Account {
        let pending = self.pending.as_ref().map_or(0, |pending| pending.frames.len());
        let held = self.fill.staged() + self.fill.remaining() + pending;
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

    /// Reads until the fill is full or the share ends, then seals it. After an error it may be
    /// called again, and goes on with the next segment.
    fn load(&mut self) -> Result<()> {
        self.reader.skip_to(self.place.position);
        while !self.fill.is_full() {
            if self.pending.is_none() && !self.read_segment()? {
                break;
            }
            let Some(pending) = &mut self.pending else { continue };
            self.digest.add_segment(&pending.segment);
            self.fill.append(pending, lent(&pending.segment.features));
            self.place.frame = pending.frames.start;
            if pending.frames.is_empty() {
                self.next_segment();
            }
        }
        self.fill.seal(self.fill.params.shuffle);
        self.digest = self.digest.join(self.fill.digest()).join(self.reader.trail);
        Ok(())
    }

    fn next_segment(&mut self) {
        self.pending = None;
        self.place = Place { position: self.place.position + 1, frame: 0 };
    }

    /// Makes the segment at the present place pending, unless the share has ended.
    fn read_segment(&mut self) -> Result<bool> {
        let Place { position, frame: first } = self.place;
        if self.share.end.is_some_and(|end| self.place >= end) {
            return Ok(false);
        }
        let index = self.reader.index(position);
        let Some(item) = self.reader.read(index) else { return Ok(false) };
        let cut = self.share.end.filter(|end| end.position == position).map(|end| end.frame);
        let frames = first..cut.unwrap_or_else(|| self.reader.length_of(index, &item));

        match item.and_then(|segment| self.fill.admit(&segment, index).map(|()| segment)) {
            Ok(segment) => {
                self.account.read += frames.len() as u64;
                self.pending = Some(Pending { segment, index, frames });
                Ok(true)
            }
            Err(error) => {
                self.account.reject(frames.len());
                self.mark.errors += 1;
                self.next_segment();
                Err(error)
            }
        }
    }

    fn serve(&mut self) -> BatchOf<'a, S> {
        let Params { batch_size, context, .. } = self.fill.params;
        let layout = self.fill.layout().or_else(|| {
            self.reader.borrow_layout().filter(|layout| layout.fits(batch_size, context.span()))
        });
        let batch = self.fill.take(layout.unwrap_or_default());
        self.account.served += batch.len() as u64;
        self.saved = Saved {
            steps: self.saved.steps + 1,
            account: self.account(),
            layout: self.fill.layout(),
            digest: self.digest,
            kind: Kind::Frames(
                self.fill.params,
                FillMark { served: self.fill.cursor, ..self.mark },
            ),
            ..self.saved
        };
        batch
    }

    fn advance(&mut self) -> Result<Option<BatchOf<'a, S>>> {
        let size = self.share.batch_size(&self.fill.params, self.saved.steps, self.account.served);
        loop {
            if !self.fill.is_sealed() {
                self.load()?;
            }
            match size {
                Some(size) => self.fill.gather(size),
                None => self.account.dropped += self.fill.discard(),
            }
            if size == Some(self.fill.staged()) {
                return Ok(Some(self.serve()));
            }
            if !self.fill.is_full() {
                break;
            }
            self.fill.reopen();
            self.mark = FillMark { number: self.fill.number, start: self.place, ..<_>::default() };
            self.digest = Digest::default();
        }
        let owes_batch = match self.share.steps {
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
