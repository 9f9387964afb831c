//! The checks that need Open MPI.

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

/// Works as root and on few cores, stays on loopback, and turns a hang into a failure.
const MPIRUN: &str = "mpirun --allow-run-as-root --oversubscribe --mca btl self,vader \
                      --mca oob_tcp_if_include lo --timeout 600";

const SELECTION: &str = "--release -p trainyard-mpi -p trainyard-cli -p trainyard -p recognizer \
                         --no-default-features --features mpi,boost,cache,ctc,io,seq";

pub fn check(sh: &Shell) -> Result<()> {
    let found = cmd!(sh, "mpirun --version").quiet().read();
    found.context("install Open MPI (Debian: libopenmpi-dev, openmpi-bin, libclang-dev)")?;
    let _launcher = sh.push_env("TRAINYARD_MPIRUN", MPIRUN);
    // One selection throughout, so that nothing is compiled twice.
    let all = &Vec::from_iter(SELECTION.split_whitespace());
    cmd!(sh, "cargo test {all...} --test ranks -- --test-threads 1").run()?;
    cmd!(sh, "cargo test {all...} --test it -- mpi:: --test-threads 1").run()?;
    cmd!(sh, "cargo test {all...} --doc -- mpi").run()?;
    cmd!(sh, "cargo build {all...} --example data_parallel").run()?;
    example(sh)?;
    cmd!(sh, "cargo clippy {all...} -p trainyard-benches --all-targets -- --deny warnings")
        .run()?;
    Ok(())
}

/// The data-parallel example must learn, and print the same twice.
fn example(sh: &Shell) -> Result<()> {
    let target = sh.var("CARGO_TARGET_DIR").unwrap_or_else(|_| "target".into());
    let flags = &Vec::from_iter(MPIRUN.split_whitespace().skip(1));
    let run = cmd!(sh, "mpirun {flags...} -n 3 {target}/release/examples/data_parallel");
    let printed = run.read()?;
    println!("{printed}");
    let rate = printed.split_once("error rate ").and_then(|(_, rest)| rest.split_once('%'));
    let percent: f64 = rate.context("the example printed no error rate")?.0.parse()?;
    ensure!(percent < 15.0, "the example misreads {percent}% of the digits");
    ensure!(run.read()? == printed, "the example's second run differs from its first");
    Ok(())
}
