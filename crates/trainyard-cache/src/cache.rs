//! The explicit calls: push segments, take batches.

use std::fmt;

use ndarray::Ix1;

use crate::error::{Error, Result};
use crate::fill::{Fill, Pending};
use crate::{Account, Batch, Element, Params, Segment, TargetDim};

/// What a [`Cache`] is ready for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// It holds no frames, and takes segments.
    Empty,
    /// It holds some frames, and takes more segments.
    Filling,
    /// It takes no more segments, and has a batch ready.
    Full,
    /// The order of this fill is settled, and another batch is ready.
    Draining,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Empty => "empty",
            Self::Filling => "filling",
            Self::Full => "full",
            Self::Draining => "draining",
        })
    }
}

/// A cache that the caller fills and drains, for data that is pushed rather than pulled.
///
/// It serves the same batches as [`Batches`](crate::Batches) does from a stream in epoch 0.
/// After [`finish`](Self::finish) and a last drain it takes another pass, in a new order.
///
/// ```
/// use ndarray::Array2;
/// use trainyard_cache::{Cache, Capacity, Params, Segment};
///
/// let params = Params { batch_size: 4, capacity: Capacity::Frames(8), ..Params::default() };
/// let mut cache = Cache::new(&params)?;
/// let mut sizes = Vec::new();
/// for frames in [5, 20, 1] {
///     cache.push(&Segment::new(Array2::<f32>::zeros((frames, 3))))?;
///     sizes.extend(cache.drain().map(|batch| batch.len()));
/// }
/// cache.finish();
/// sizes.extend(cache.drain().map(|batch| batch.len()));
/// assert_eq!(sizes, [4, 4, 4, 4, 4, 4, 2]);
/// # Ok::<(), trainyard_cache::Error>(())
/// ```
#[derive(Debug)]
pub struct Cache<F: Element, T: Element = (), D: TargetDim = Ix1> {
    fill: Fill<'static, F, T>,
    carry: Option<Pending<'static, F, T, D>>,
    segments: usize,
    finished: bool,
    account: Account,
}

impl<F: Element, T: Element, D: TargetDim> Cache<F, T, D> {
    /// An empty cache. Sharding needs a source, so it is refused here.
    pub fn new(params: &Params) -> Result<Self> {
        let fill = Fill::new(params, 0)?;
        if params.shard.world_size > 1 {
            return Err(Error::NeedsLengths { job: "sharding" });
        }
        Ok(Self { fill, carry: None, segments: 0, finished: false, account: Account::default() })
    }

    /// Starts afresh with other settings, and returns the closing account, in which the frames
    /// thrown away are those `held`. Bad settings change nothing.
    pub fn reconfigure(&mut self, params: &Params) -> Result<Account> {
        Ok(std::mem::replace(self, Self::new(params)?).account())
    }

    /// Copies a segment in. What does not fit is carried over, through as many fills as it takes.
    ///
    /// The cache must be empty or filling. A refused segment leaves the frames held as they were.
    pub fn push(&mut self, segment: &Segment<'_, F, T, D>) -> Result<()> {
        let mut pending = self.admit(segment)?;
        self.account.read += segment.frames() as u64;
        self.fill.append(&mut pending, None);
        if !pending.frames.is_empty() {
            let Pending { segment, index, frames } = pending;
            self.carry = Some(Pending { segment: segment.into_owned(), index, frames });
        }
        self.settle();
        Ok(())
    }

    /// Does what [`push`](Self::push) and then [`drain`](Self::drain) do, but needs no copy of a
    /// segment that is carried over.
    pub fn feed(
        &mut self,
        segment: &Segment<'_, F, T, D>,
        mut consume: impl FnMut(Batch<F, T, D>),
    ) -> Result<()> {
        let mut pending = self.admit(segment)?;
        while !pending.frames.is_empty() {
            let start = pending.frames.start;
            self.fill.append(&mut pending, None);
            self.account.read += (pending.frames.start - start) as u64;
            self.settle();
            self.drain().for_each(&mut consume);
        }
        Ok(())
    }

    /// Says that the data has ended, so that the last frames are served, or dropped on request.
    pub fn finish(&mut self) {
        self.finished = true;
        self.settle();
    }

    /// Shuffles this fill, and no other, even if the settings keep the order. It starts draining.
    pub fn shuffle(&mut self) -> Result<()> {
        match self.phase() {
            Phase::Filling | Phase::Full => {
                self.fill.seal(true);
                self.settle();
                Ok(())
            }
            phase => Err(Error::WrongPhase { action: "shuffle", phase }),
        }
    }

    /// Takes one batch, even from a fill that is not full; the fill then drains before it takes
    /// more. Only the last batch after [`finish`](Self::finish) may be short.
    pub fn take_batch(&mut self) -> Result<Batch<F, T, D>> {
        let (held, batch_size) = (self.held(), self.fill.params.batch_size);
        if held < batch_size && !self.finished {
            return Err(Error::NoBatch { held: held as u64, batch_size });
        }
        Ok(self.serve())
    }

    /// Takes batches until the cache wants more segments. It yields nothing while filling.
    pub fn drain(&mut self) -> impl Iterator<Item = Batch<F, T, D>> {
        std::iter::from_fn(|| self.is_ready().then(|| self.serve()))
    }

    /// What the cache is ready for.
    pub fn phase(&self) -> Phase {
        if self.held() == 0 {
            Phase::Empty
        } else if self.fill.is_sealed() {
            Phase::Draining
        } else if self.fill.is_full() || self.finished {
            Phase::Full
        } else {
            Phase::Filling
        }
    }

    /// Frames in a fill, once a segment has shown how wide they are.
    pub fn capacity(&self) -> Option<usize> {
        self.fill.capacity()
    }

    /// Where the frames pushed so far went.
    pub fn account(&self) -> Account {
        Account { held: self.held() as u64, ..self.account }
    }

    fn admit<'s>(&mut self, segment: &'s Segment<'_, F, T, D>) -> Result<Pending<'s, F, T, D>> {
        if self.is_ready() {
            return Err(Error::WrongPhase { action: "add a segment", phase: self.phase() });
        }
        let (index, frames) = (self.segments, segment.frames());
        self.segments += 1;
        self.fill.admit(segment, index).inspect_err(|_| self.account.reject(frames))?;
        Ok(Pending { segment: segment.view(), index, frames: 0..frames })
    }

    fn is_ready(&self) -> bool {
        matches!(self.phase(), Phase::Full | Phase::Draining)
    }

    fn held(&self) -> usize {
        let carried = self.carry.as_ref().map_or(0, |carry| carry.frames.len());
        self.fill.staged() + self.fill.remaining() + carried
    }

    fn gather(&mut self) {
        self.fill.seal(self.fill.params.shuffle);
        self.fill.gather(self.fill.params.batch_size);
    }

    fn serve(&mut self) -> Batch<F, T, D> {
        self.gather();
        let batch = self.fill.take(self.fill.layout().unwrap_or_default());
        self.account.served += batch.len() as u64;
        self.settle();
        batch
    }

    /// Moves on until a batch is ready or more segments are needed.
    fn settle(&mut self) {
        let Params { batch_size, drop_last, .. } = self.fill.params;
        let short = |fill: &Fill<F, T>| fill.staged() + fill.remaining() < batch_size;
        while short(&self.fill) && (self.fill.is_sealed() || self.fill.is_full()) {
            self.gather();
            self.fill.reopen();
            if let Some(carry) = &mut self.carry {
                self.fill.append(carry, None);
            }
            self.carry.take_if(|carry| carry.frames.is_empty());
        }
        if self.finished && drop_last && short(&self.fill) {
            self.account.dropped += self.fill.discard();
            self.fill.reopen();
        }
        self.finished &= self.held() > 0;
    }
}
