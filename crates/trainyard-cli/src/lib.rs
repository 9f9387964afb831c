//! The `trainyard` program: arguments, progress and reports over the libraries.
//!
//! It is a library only so that the Python package can carry the program too.

#![forbid(unsafe_code)]

mod commands;
mod model_output;
mod output;
mod parameters;
mod progress;
mod tables;

use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::{Result, anyhow};
use clap::builder::RangedU64ValueParser;
use clap::{CommandFactory, Parser};

/// The most threads that a user may ask for.
pub const MAX_THREADS: usize = 4096;

/// Score and decode speech, shuffle frames, and train boosted trees.
#[derive(Debug, Parser)]
#[command(name = "trainyard", version, max_term_width = 100)]
#[command(after_help = "A file may be gzipped. `-` is standard input or output.")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    /// Threads to use; results do not depend on it [default: all cores]
    #[arg(long, global = true, value_name = "N", help_heading = "Global options")]
    #[arg(value_parser = RangedU64ValueParser::<usize>::new().range(1..=MAX_THREADS as u64))]
    threads: Option<usize>,
}

fn run_command(cli: Cli) -> Result<()> {
    if let Some(threads) = cli.threads {
        let started = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
        started.map_err(|cause| anyhow!("cannot start {threads} threads: {cause}"))?;
    }
    cli.command.run()
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        // A transparent variant hides its content from the chain.
        let of_file = match cause.downcast_ref() {
            Some(trainyard_speech::Error::Io(inner)) => Some(inner),
            _ => cause.downcast_ref(),
        };
        of_file.is_some_and(trainyard_io::Error::is_broken_pipe)
            || cause.downcast_ref::<io::Error>().map(io::Error::kind)
                == Some(io::ErrorKind::BrokenPipe)
    })
}

/// Runs the program, and returns its exit status. The first argument is the program's name.
///
/// It acts for the whole process: it sizes rayon's global pool, and exits on a bad argument.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let cli = Cli::try_parse_from(arguments)
        .unwrap_or_else(|error| parameters::lead_to_our_flag(error, &Cli::command()).exit());
    match run_command(cli) {
        Err(error) if !is_closed_pipe(&error) => {
            // If standard error is closed too, the status is all that is left to give.
            let _ = writeln!(io::stderr(), "error: {error:#}");
            1
        }
        _ => 0,
    }
}
