//! Runs Rust work without the GIL, on as many threads as were asked for, until Ctrl-C.
//!
//! rayon's global pool has no threads in a forked child, so all work that may use rayon comes
//! through [`run`], whose pools belong to one process.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use trainyard_cli::MAX_THREADS;

use crate::error::{Error, Result};

const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// Pools that no call is using, each with its process's id. Calls from several Python threads get
/// a pool each. It is locked only under the GIL, so never across a fork.
static IDLE: Mutex<Vec<(u32, ThreadPool)>> = Mutex::new(Vec::new());

/// Set once a signal handler has raised. Long work looks at it between its parts.
#[derive(Debug, Default)]
pub struct Stop(AtomicBool);

impl Stop {
    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Fails once it is set. [`run`] puts the handler's exception in that error's place.
    pub fn check(&self) -> Result<()> {
        if self.is_set() { Err(Error::value("interrupted")) } else { Ok(()) }
    }
}

/// The threads that `n_jobs` asks for. As in joblib, -1 is every core and -2 all but one.
///
/// `None` and 0 are every core too, unless the environment gives a limit, as joblib's workers do.
pub fn count(n_jobs: Option<isize>) -> Result<usize> {
    let limit = |name| std::env::var(name).ok()?.parse().ok().filter(|&count: &usize| count > 0);
    let threads = match n_jobs {
        None | Some(0) => limit("RAYON_NUM_THREADS").or(limit("OMP_NUM_THREADS")).unwrap_or(*CORES),
        Some(count @ 1..) => count.unsigned_abs(),
        Some(back) => (*CORES + 1).saturating_sub(back.unsigned_abs()).max(1),
    };
    if threads > MAX_THREADS {
        return Err(Error::value(format!("{threads} threads are over the limit of {MAX_THREADS}")));
    }
    Ok(threads)
}

/// Runs `work` on a pool. After Ctrl-C it waits for the work to see its [`Stop`].
pub fn run<T: Send>(
    py: Python,
    n_jobs: Option<isize>,
    work: impl FnOnce(&Stop) -> Result<T> + Send,
) -> Result<T> {
    let pool = take_pool(py, count(n_jobs)?)?;
    let outcome = py.detach(|| {
        let stop = &Stop::default();
        let (sender, receiver) = mpsc::sync_channel(1);
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work(stop))));
            wait(&receiver, stop)?
        })
    });
    idle(py).push((std::process::id(), pool));
    outcome
}

/// As [`run`], for work that owns all it uses. Ctrl-C returns at once, and leaves it to wind down.
pub fn run_owned<T: Send + 'static>(
    py: Python,
    n_jobs: Option<isize>,
    work: impl FnOnce(&Stop) -> Result<T> + Send + 'static,
) -> Result<T> {
    let pool = take_pool(py, count(n_jobs)?)?;
    let (stop, (sender, receiver)) = (Arc::new(Stop::default()), mpsc::sync_channel(1));
    let seen = Arc::clone(&stop);
    // A panic that left a spawned job would end the process.
    pool.spawn(move || drop(sender.send(catch_unwind(AssertUnwindSafe(|| work(&seen))))));
    let outcome = py.detach(move || wait(&receiver, &stop))?;
    idle(py).push((std::process::id(), pool));
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}

/// Waits on the calling thread, since only the main one can run Python's signal handlers.
fn wait<T>(receiver: &Receiver<T>, stop: &Stop) -> Result<T> {
    loop {
        match receiver.recv_timeout(SIGNAL_INTERVAL) {
            Err(RecvTimeoutError::Timeout) => {}
            // If the work panicked, its scope passes that on in place of this error.
            outcome => return Ok(outcome?),
        }
        if let Err(exception) = Python::attach(|py| py.check_signals()) {
            stop.0.store(true, Ordering::Relaxed);
            return Err(exception.into());
        }
    }
}

fn idle(_holds_gil: Python) -> MutexGuard<'static, Vec<(u32, ThreadPool)>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn take_pool(py: Python, threads: usize) -> Result<ThreadPool> {
    let (mut idle, process) = (idle(py), std::process::id());
    // A parent's pool is kept but never used: dropping it would signal threads that are not here.
    let fits = |(owner, pool): &(u32, ThreadPool)| {
        *owner == process && pool.current_num_threads() == threads
    };
    match idle.iter().position(fits) {
        Some(index) => Ok(idle.swap_remove(index).1),
        None => {
            let started = ThreadPoolBuilder::new().num_threads(threads).build();
            started
                .map_err(|cause| Error::value(format!("cannot start {threads} threads: {cause}")))
        }
    }
}
