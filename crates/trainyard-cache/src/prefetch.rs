//! Making batches on a background thread.

use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{Builder, Scope};

use crate::error::{Error, Result};
use crate::{Account, State};

/// An epoch whose batches are a `B`.
pub(crate) trait Epoch<B>: Iterator<Item = Result<B>> {
    fn progress(&self) -> (State, Account);
    /// How many batches may wait. It can change once the frames' width is known.
    fn queue(&self) -> usize;
    fn reuse(&mut self, batch: B);
    /// Setting this cuts any reading short.
    fn stop_flag(&self) -> Arc<AtomicBool>;
}

struct Step<B> {
    item: Option<Result<B>>,
    progress: (State, Account),
}

/// Messages are boxed, because a channel allocates room for dozens at a time.
type Delivery<B> = Box<std::thread::Result<Step<B>>>;

enum Reply<B> {
    Taken,
    Used(Box<B>),
}

/// An epoch that runs ahead on a background thread, and yields the same items in the same order.
///
/// A panic in the source goes on in the caller, after the batches that came before it. Dropping
/// this stops the thread and drops the source; it waits only for the segment being read.
///
/// ```
/// use ndarray::Array2;
/// use trainyard_cache::{Batches, Indexed, Params, Segment};
///
/// let source = Indexed::new(10, |_index| Segment::new(Array2::<f32>::zeros((100, 13))));
/// let mut batches = Batches::new(source, &Params::default(), 0)?.prefetch()?;
/// assert_eq!(batches.next().unwrap()?.len(), 256);
/// assert_eq!(batches.state().steps(), 1); // However far ahead the thread is.
/// # Ok::<(), trainyard_cache::Error>(())
/// ```
pub struct Prefetch<'scope, B> {
    deliveries: Receiver<Delivery<B>>,
    replies: Sender<Reply<B>>,
    stop: Arc<AtomicBool>,
    progress: (State, Account),
    /// Outliving the scope would leave it waiting for the thread for ever.
    scope: PhantomData<&'scope ()>,
}

impl<B: Send + 'static> Prefetch<'static, B> {
    pub(crate) fn spawn(epoch: impl Epoch<B> + Send + 'static) -> Result<Self> {
        let (this, work) = Self::prepare(epoch);
        thread().spawn(work).map_err(Error::Thread)?;
        Ok(this)
    }
}

impl<'scope, B: Send + 'scope> Prefetch<'scope, B> {
    pub(crate) fn spawn_scoped(
        epoch: impl Epoch<B> + Send + 'scope,
        scope: &'scope Scope<'scope, '_>,
    ) -> Result<Self> {
        let (this, work) = Self::prepare(epoch);
        thread().spawn_scoped(scope, work).map_err(Error::Thread)?;
        Ok(this)
    }

    fn prepare(epoch: impl Epoch<B> + Send + 'scope) -> (Self, impl FnOnce() + Send + 'scope) {
        let ((outbox, deliveries), (replies, inbox)) = (channel(), channel());
        let (stop, progress) = (epoch.stop_flag(), epoch.progress());
        let work = move || {
            // The epoch is dropped before the outbox, whose closing tells that all is over.
            if let Err(panic) = catch_unwind(AssertUnwindSafe(|| run(epoch, &outbox, &inbox))) {
                let _ = outbox.send(Box::new(Err(panic)));
            }
        };
        (Self { deliveries, replies, stop, progress, scope: PhantomData }, work)
    }
}

fn thread() -> Builder {
    Builder::new().name("trainyard-prefetch".into())
}

fn run<B>(mut epoch: impl Epoch<B>, outbox: &Sender<Delivery<B>>, inbox: &Receiver<Reply<B>>) {
    let (stop, mut waiting) = (epoch.stop_flag(), 0);
    while !stop.load(Ordering::Relaxed) {
        if waiting > epoch.queue() {
            match inbox.recv() {
                Ok(Reply::Taken) => waiting -= 1,
                Ok(Reply::Used(batch)) => epoch.reuse(*batch),
                Err(_) => return,
            }
            continue;
        }
        let item = epoch.next();
        let ended = item.is_none();
        if outbox.send(Box::new(Ok(Step { item, progress: epoch.progress() }))).is_err() || ended {
            return;
        }
        waiting += 1;
    }
}

impl<B> Prefetch<'_, B> {
    /// The position after the last batch that the caller took. Queued batches do not count.
    pub fn state(&self) -> State {
        self.progress.0.clone()
    }

    /// The account as it stood when the last item that the caller took was made.
    pub fn account(&self) -> Account {
        self.progress.1
    }

    /// Gives a used batch back, so that a later one is built in its memory.
    pub fn recycle(&mut self, batch: B) {
        self.reply(Reply::Used(Box::new(batch)));
    }

    fn reply(&self, reply: Reply<B>) {
        // A thread that has made its last batch no longer listens.
        let _ = self.replies.send(reply);
    }
}

impl<B> Iterator for Prefetch<'_, B> {
    type Item = std::result::Result<B, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let step = self.deliveries.recv().ok()?.unwrap_or_else(|panic| resume_unwind(panic));
        self.reply(Reply::Taken);
        self.progress = step.progress;
        step.item
    }
}

impl<B> FusedIterator for Prefetch<'_, B> {}

impl<B> Drop for Prefetch<'_, B> {
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        // Closing the channel wakes a thread that waits for room.
        self.replies = channel().0;
        self.deliveries.iter().for_each(drop);
    }
}

impl<B> fmt::Debug for Prefetch<'_, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prefetch").field("state", &self.progress.0).finish_non_exhaustive()
    }
}
