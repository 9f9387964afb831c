//! Project tasks: checks, benchmarks and the comparison with peers.

#![forbid(unsafe_code)]

mod ci;
mod compare;
mod fuzz;
mod mpi;
mod package;
mod python;

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use pico_args::Arguments;
use xshell::{Shell, cmd};

const USAGE: &str = "\
cargo xtask ci [--skip-tests]   format, clippy, tests, docs, each crate alone, benches compiled
cargo xtask python              build the wheel; pytest, ruff, mypy, and LightGBM on our models
cargo xtask mpi                 the checks that need Open MPI, under mpirun on this machine
cargo xtask package             package the crates; install and run them, and the Python, elsewhere
cargo xtask cross               check the libraries for aarch64, and the engines for wasm32
cargo xtask fuzz [TARGET]       run each fuzz target, or one, under a memory cap
    --seconds N       for each target [600]
cargo xtask bench [CRATE]       the criterion target of one crate, or of all
cargo xtask compare [FILTER]    trainyard beside its peers, on cases whose AREA/NAME holds FILTER
    --runs N          take the median of N runs [3]
    --only A,B        run only these contenders (ours is `trainyard`)
    --threads N       run only the rows for N threads
    --data FOLDER     where the real data is [$TRAINYARD_DATA]
    --prepare         install, build and generate inputs, but time nothing
    --no-prepare      time what an earlier --prepare left
    --memory GB       each process's memory cap [16]
    --time-limit S    each process's time limit [1800]";

/// The crates that open no file and need no system library.
const STANDALONE_CRATES: [&str; 7] = [
    "trainyard-seq",
    "trainyard-cache",
    "trainyard-hist",
    "trainyard-score",
    "trainyard-ctc",
    "trainyard-lm",
    "trainyard-boost",
];

/// The libraries that read and write files.
const FILE_CRATES: [&str; 3] = ["trainyard-io", "trainyard-speech", "trainyard-tabular"];

fn main() -> Result<()> {
    let sh = Shell::new()?;
    sh.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the root"));
    let mut args = Arguments::from_env();
    if args.contains(["-h", "--help"]) {
        println!("{USAGE}");
        return Ok(());
    }
    match args.subcommand()?.as_deref() {
        Some("ci") => {
            let skip_tests = args.contains("--skip-tests");
            finish(args)?;
            ci::run(&sh, skip_tests)
        }
        Some("python") => {
            finish(args)?;
            python::check(&sh)
        }
        Some("mpi") => {
            finish(args)?;
            mpi::check(&sh)
        }
        Some("package") => {
            finish(args)?;
            package::run(&sh)
        }
        Some("cross") => {
            finish(args)?;
            ci::check_other_targets(&sh)
        }
        Some("fuzz") => {
            let seconds = args.opt_value_from_str("--seconds")?.unwrap_or(600);
            let target = args.opt_free_from_str()?;
            finish(args)?;
            fuzz::run(&sh, Duration::from_secs(seconds), target)
        }
        Some("bench") => {
            let name = args.opt_free_from_str()?;
            finish(args)?;
            bench(&sh, name)
        }
        Some("compare") => {
            let options = compare::Options::parse(&mut args)?;
            finish(args)?;
            compare::run(&sh, &options)
        }
        _ => bail!("name a task:\n{USAGE}"),
    }
}

fn finish(args: Arguments) -> Result<()> {
    match args.finish().first() {
        Some(extra) => bail!("unexpected argument {extra:?}\n{USAGE}"),
        None => Ok(()),
    }
}

fn bench(sh: &Shell, name: Option<String>) -> Result<()> {
    let target = name.iter().flat_map(|name| ["--bench", name.trim_start_matches("trainyard-")]);
    Ok(cmd!(sh, "cargo bench --package trainyard-benches {target...}").run()?)
}
