//! One module for each command, with its `Args` and its `run`.

mod align;
mod bins;
mod completions;
mod decode;
mod evaluate;
mod export;
mod lm;
mod predict;
mod score;
mod shuffle;
mod train;

use anyhow::Result;

#[derive(Debug, clap::Subcommand)]
#[allow(clippy::large_enum_variant, reason = "one value is made, once")]
pub enum Command {
    Score(score::Args),
    Decode(decode::Args),
    Align(align::Args),
    Lm(lm::Args),
    Shuffle(shuffle::Args),
    Train(train::Args),
    Predict(predict::Args),
    Evaluate(evaluate::Args),
    Export(export::Args),
    Bins(bins::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Score(args) => score::run(args),
            Self::Decode(args) => decode::run(args),
            Self::Align(args) => align::run(args),
            Self::Lm(args) => lm::run(args),
            Self::Shuffle(args) => shuffle::run(args),
            Self::Train(args) => train::run(args),
            Self::Predict(args) => predict::run(args),
            Self::Evaluate(args) => evaluate::run(args),
            Self::Export(args) => export::run(args),
            Self::Bins(args) => bins::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
