//! One module for each command, with its `Args` and its `run`.

mod completions;

use anyhow::Result;

#[derive(Debug, clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "one value is made, once")]
pub enum Command {
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Completions(args) => completions::run(args),
        }
    }
}
