//! A capacity in bytes, held against what the allocator is asked for.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

use ndarray::{Array1, Array2};
use trainyard_cache::{Batches, Capacity, Context, Indexed, Params, Segment};

static HELD: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

thread_local! {
    /// Other tests run at the same time, so only threads that ask for it are counted.
    static COUNTED: Cell<bool> = const { Cell::new(false) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn count(bytes: isize) {
    if COUNTED.get() {
        PEAK.fetch_max(HELD.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

#[allow(unsafe_code, reason = "an allocator cannot be written without it")]
// SAFETY: every call is passed on unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller's promises are those that `System` needs.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: `System` made this allocation.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn a_capacity_in_bytes_covers_bookkeeping_and_queued_batches() {
    const BYTES: usize = 400_000;
    for (frames, width, left, queue) in
        [(1, 1, 0, None), (1, 40, 2, Some(4)), (300, 13, 5, None), (30_000, 8, 1, Some(0))]
    {
        let features = Array2::<f32>::zeros((frames, width));
        let (targets, weights) = (Array1::<u32>::zeros(frames), Array1::ones(frames));
        let source = Indexed::new(60_000 / frames, |_| {
            COUNTED.set(true);
            Segment::new(&features).with_targets(&targets).with_weights(&weights)
        });
        let (capacity, context) = (Capacity::Bytes(BYTES), Context { left, right: left });
        let params = Params { capacity, context, queue, batch_size: 32, ..Params::default() };

        HELD.store(0, Relaxed);
        PEAK.store(0, Relaxed);
        COUNTED.set(true);
        std::thread::scope(|scope| {
            let epoch = Batches::new(source, &params, 0).unwrap();
            let mut epoch = epoch.prefetch_scoped(scope).unwrap();
            // Batches that are given back stay alive, so the queue's room is all in use.
            while let Some(batch) = epoch.next() {
                epoch.recycle(batch.unwrap());
            }
            assert_eq!(epoch.account().served, 60_000);
        });
        COUNTED.set(false);
        let peak = PEAK.load(Relaxed) as usize;
        assert!(BYTES * 3 / 4 < peak && peak <= BYTES, "{peak} bytes for {frames} x {width}");
    }
}
