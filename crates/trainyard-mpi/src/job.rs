//! Starts MPI, and sees that all ranks end when one fails.

use std::fmt::Display;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;
use std::thread;
use std::time::{Duration, Instant};

use mpi::Threading;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives};

use crate::World;
use crate::link::{Link, gather};

/// How long a failed rank waits for the others to end before it aborts them.
const GRACE: Duration = Duration::from_secs(2);

/// Starts MPI, runs `job` on this rank, and returns the status for `main` to exit with.
///
/// A job may fail or panic on one rank alone, at any point. Its message goes to standard error,
/// and every rank ends: with a failing status if all are done within two seconds, or else through
/// `MPI_Abort`. An error that all ranks share is printed once.
///
/// MPI can be started once in a process. Without `mpirun`, the process is the only rank.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     trainyard_mpi::run(|world| {
///         let rows = std::fs::read_to_string(format!("part-{}.csv", world.rank()))?.lines().count();
///         println!("{rows} of {} rows are here", world.total(&rows)?);
///         Ok::<(), Box<dyn std::error::Error>>(())
///     })
/// }
/// ```
pub fn run<E: Display>(job: impl FnOnce(&World) -> Result<(), E>) -> ExitCode {
    let Some((universe, threading)) = mpi::initialize_with_threading(Threading::Serialized) else {
        report("MPI has already been started in this process");
        return ExitCode::FAILURE;
    };
    // Apart from the job's own calls, in one of which the other ranks may be waiting.
    let ending = universe.world().duplicate();
    let failure = if threading < Threading::Serialized {
        Some("this MPI library lacks MPI_THREAD_SERIALIZED".to_owned())
    } else {
        let world = World::over(Link::new(&universe.world()));
        match panic::catch_unwind(AssertUnwindSafe(|| job(&world))) {
            Ok(result) => result.err().map(|error| format!("{error:#}")),
            Err(_) => Some("the job panicked".to_owned()),
        }
    };
    wait_for_all(&ending, failure.as_deref());
    conclude(&ending, failure.as_deref())
}

/// Returns once every rank's job has ended, or aborts them all.
fn wait_for_all(ranks: &SimpleCommunicator, failure: Option<&str>) {
    let (mut barrier, start) = (ranks.immediate_barrier(), Instant::now());
    while let Err(pending) = barrier.test() {
        barrier = pending;
        if let Some(message) = failure.filter(|_| start.elapsed() > GRACE) {
            report(format_args!("rank {}: {message}", ranks.rank()));
            ranks.abort(1);
        }
        thread::sleep(Duration::from_micros(200));
    }
}

/// Has rank 0 print the first failure, with its rank unless all ranks share it.
fn conclude(ranks: &SimpleCommunicator, failure: Option<&str>) -> ExitCode {
    // The line end tells an empty message from success.
    let lines = gather(ranks, failure.map_or(String::new(), |text| format!("{text}\n")).as_bytes());
    let Some(first) = lines.iter().position(|line| !line.is_empty()) else {
        return ExitCode::SUCCESS;
    };
    if ranks.rank() == 0 {
        let message = String::from_utf8_lossy(lines[first].trim_ascii_end());
        if lines.iter().all(|line| *line == lines[first]) {
            report(message);
        } else {
            report(format_args!("rank {first}: {message}"));
        }
    }
    // The launcher kills the job when any rank exits with a failure, so none may leave earlier.
    ranks.barrier();
    ExitCode::FAILURE
}

fn report(message: impl Display) {
    // In one write, so that the lines of several ranks do not mix. If it fails, the status remains.
    let _ = io::stderr().write_all(format!("error: {message}\n").as_bytes());
}
