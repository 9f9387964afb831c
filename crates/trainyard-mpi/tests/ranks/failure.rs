//! A rank that fails alone leaves no other waiting.

use std::time::{Duration, Instant};

use trainyard_mpi::World;

use crate::launch::{Outcome, launch};

/// The lines of error that a job on three ranks ends with.
fn errors(job: impl FnOnce(&World) -> Outcome) -> Vec<String> {
    let start = Instant::now();
    let (passed, printed) = launch(3, job);
    assert!(!passed && start.elapsed() < Duration::from_secs(60), "a hang or a pass:\n{printed}");
    printed.lines().filter(|line| line.starts_with("error: ")).map(str::to_owned).collect()
}

#[test]
fn an_error_ends_the_ranks_that_wait_in_a_sum() {
    let errors = errors(|world| match world.rank() {
        1 => Err("the disk is full".into()),
        _ => Ok(world.total(&1).map(drop)?),
    });
    assert_eq!(errors, ["error: rank 1: the disk is full"]);
}

#[test]
fn a_panic_ends_the_ranks_that_are_busy() {
    let errors = errors(|world| {
        assert_ne!(world.rank(), 2);
        std::thread::sleep(Duration::from_secs(100));
        Ok(())
    });
    assert_eq!(errors, ["error: rank 2: the job panicked"]);
}

#[test]
fn an_error_after_the_last_sum_fails_the_job() {
    let errors = errors(|world| if world.rank() == 2 { Err("too late".into()) } else { Ok(()) });
    assert_eq!(errors, ["error: rank 2: too late"]);
}

#[test]
fn an_error_of_all_ranks_is_printed_once() {
    assert_eq!(errors(|_| Err("no such flag".into())), ["error: no such flag"]);
}
