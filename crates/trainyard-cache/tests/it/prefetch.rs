//! The background thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{TryRecvError, channel};

use trainyard_cache::{
    Batches, Indexed, IntoBatches, Params, SequenceBatches, SequenceParams, Stream,
};

use crate::common::*;

#[test]
fn a_panic_reaches_the_caller_after_the_batches_before_it() {
    let source = Indexed::new(5, |index| {
        assert!(index < 2, "the source broke");
        numbered(&[4]).remove(0)
    });
    let mut epoch = Batches::new(source, &in_order(4, 4), 0).unwrap().prefetch().unwrap();
    assert_eq!(order(epoch.by_ref().take(2)).len(), 8);
    let panic = catch_unwind(AssertUnwindSafe(|| epoch.next())).unwrap_err();
    assert_eq!(panic.downcast_ref(), Some(&"the source broke"));
    assert_eq!(epoch.state().steps(), 2);
}

#[test]
fn the_thread_runs_ahead_by_the_queue_and_dropping_stops_it() {
    // By default the queue holds one fill, here 5 batches.
    for (queue, capacity, reads) in [(Some(0), 1, 2), (Some(3), 1, 5), (None, 5, 10)] {
        let (sender, read) = channel();
        let endless = std::iter::repeat_with(move || {
            sender.send(()).unwrap();
            numbered(&[1]).remove(0)
        });
        let params = Params { queue, ..in_order(capacity, 1) };
        let mut epoch = endless.batches(&params, 0).unwrap().prefetch().unwrap();
        epoch.next();
        assert_eq!(read.iter().take(reads).count(), reads);
        assert_eq!((epoch.state().steps(), epoch.account().served), (1, 1));
        drop(epoch);
        assert_eq!(read.try_recv(), Err(TryRecvError::Disconnected));
    }
}

#[test]
fn dropping_cuts_a_fill_short() {
    // Empty segments never fill the cache.
    let (sender, read) = channel();
    let endless = std::iter::repeat_with(move || {
        sender.send(()).unwrap();
        numbered(&[0]).remove(0)
    });
    let params = SequenceParams { pool_frames: 1 << 31, ..SequenceParams::default() };
    let sequences = SequenceBatches::new(Stream::new(endless.clone()), &params, 0).unwrap();
    let frames = endless.batches(&Params::default(), 0).unwrap();
    let epochs = (sequences.prefetch().unwrap(), frames.prefetch().unwrap());
    assert_eq!(read.iter().take(100).count(), 100);
    drop(epochs);
    read.try_iter().for_each(drop);
    assert_eq!(read.try_recv(), Err(TryRecvError::Disconnected));
}
