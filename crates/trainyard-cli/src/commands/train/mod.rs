mod flags;
mod report;

use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use trainyard_boost::{Checkpoint, Error, Model, Params, Trained, Training};
use trainyard_io::Output;
use trainyard_io::snapshot::{self, Kind};
use trainyard_io::table::{EmptyRows, Options};
use trainyard_tabular::{Examples, Frame, Roles, Task, load_model};

use crate::tables::{ReadFlags, RoleFlags, advise, check_not_replacing};
use crate::{output, progress};

/// Train boosted trees on a table
#[derive(Debug, clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  trainyard train samples/customers.csv --label churned --ignore id --model churn.model
  trainyard train train.csv --label price --valid valid.csv --early-stopping 20 --rounds 2000 \\
      --model price.model"
)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    roles: RoleFlags,
    #[command(flatten)]
    flags: flags::Flags,
    #[command(flatten)]
    reading: ReadFlags,
}

#[derive(Debug, clap::Args)]
struct Files {
    /// A CSV, TSV, LibSVM or Parquet file
    table: PathBuf,
    /// The file to save the model in
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// Held-out rows to measure after each round
    #[arg(long, value_name = "TABLE")]
    valid: Option<PathBuf>,
    /// Save the state of training here as it goes
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Rounds between checkpoints
    #[arg(long, value_name = "N", default_value_t = 10, requires = "checkpoint")]
    checkpoint_every: usize,
    /// Go on from a checkpoint; give the same table and flags, with any --rounds
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// Add rounds to this model, which may be LightGBM's
    #[arg(long, value_name = "MODEL")]
    continue_from: Option<PathBuf>,
}

/// What a run learns from.
struct Inputs {
    examples: Examples,
    validation: Option<Examples>,
    earlier: Option<Model>,
    checkpoint: Option<Checkpoint>,
}

pub fn run(Args { files, json, roles, flags, reading }: Args) -> Result<()> {
    let (mut params, task) = (flags.params(), flags.task()?);
    params.check()?;
    files.check()?;
    let mut model_file = Output::create(&files.model)?;
    let roles = Roles { monotone: flags.monotone(), ..roles.roles() };
    let mut inputs = files.read(&reading.options(EmptyRows::Skip), &roles, task)?;
    params.objective = inputs.examples.objective;
    params.tree.split.monotone.clone_from(&inputs.examples.plan.monotone);

    // A model on standard output leaves only standard error for the report.
    let say = |text: String| match files.model.to_str() {
        Some("-") => Ok(std::io::stderr().write_all(text.as_bytes())?),
        _ => output::print(|out| Ok(out.put(text.as_bytes())?)),
    };
    let is_chosen = task.is_none() && inputs.earlier.is_none();
    if !json {
        // A closed pipe must not cost the model; the last report meets the same failure.
        let _ = say(report::setup(&inputs.examples, is_chosen));
    }
    let trained = fit(&mut inputs, &params, &files)?;
    model_file.put(&snapshot::to_bytes(Kind::MODEL, &trained.model)?)?;
    model_file.commit()?;
    say(if json {
        format!("{:#}\n", report::json(&inputs.examples, &params, &trained))
    } else {
        report::outcome(&inputs.examples, &params, &trained, &files.model)
    })
}

impl Files {
    fn check(&self) -> Result<()> {
        let tables = || [&self.table].into_iter().chain(&self.valid).map(PathBuf::as_path);
        let saved = self.resume.iter().chain(&self.continue_from).map(PathBuf::as_path);
        output::check_standard_input(tables().chain(saved))?;
        check_not_replacing(&self.model, tables())?;
        if let Some(checkpoint) = &self.checkpoint {
            anyhow::ensure!(checkpoint != Path::new("-"), "--checkpoint needs a file");
            let models = [&*self.model].into_iter().chain(self.continue_from.as_deref());
            check_not_replacing(checkpoint, tables().chain(models))?;
            Output::create(checkpoint)?;
        }
        Ok(())
    }

    fn read(&self, options: &Options, roles: &Roles, task: Option<Task>) -> Result<Inputs> {
        let checkpoint = self.resume.as_ref().map(|path| snapshot::load(path, Kind::CHECKPOINT));
        let checkpoint = checkpoint.transpose()?;
        let earlier = self.continue_from.as_ref().map(load_model).transpose()?;
        let _spinner = progress::spinner("reading");
        let examples = match &earlier {
            None => Frame::read(&self.table, options, roles)
                .and_then(|frame| Examples::new(frame, task)),
            Some(model) => {
                let output = model.output();
                let task = task.or(Task::of(output));
                let task = task.with_context(|| {
                    format!("give --objective to go on from a `{output}` model")
                })?;
                let objective = task.objective(output.width());
                Examples::read_for(model.schema(), objective, &self.table, options, roles)
            }
        };
        let examples = examples.map_err(advise)?;
        let validation = self.valid.as_ref().map(|path| {
            Examples::read_for(&examples.schema, examples.objective, path, options, roles)
        });
        let validation = validation.transpose().map_err(advise)?;
        Ok(Inputs { examples, validation, earlier, checkpoint })
    }
}

fn fit(inputs: &mut Inputs, params: &Params, files: &Files) -> Result<Trained> {
    let Inputs { examples, validation, earlier, checkpoint } = inputs;
    let bar = progress::bar("rounds", params.rounds as u64);
    if earlier.is_none() && checkpoint.is_none() {
        examples.bin(&params.bins).map_err(advise)?;
    }
    let (rows, held_out) = (examples.view(), validation.as_ref().map(Examples::view));
    let mut training = Training::new(params).schema(examples.schema.clone()).on_round(|progress| {
        bar.set_length(progress.planned_rounds as u64);
        bar.set_message(report::metrics(params, progress.metrics));
        bar.set_position(progress.model.rounds() as u64);
        ControlFlow::Continue(())
    });
    if let Some(held_out) = &held_out {
        training = training.validation(held_out.dataset()?);
    }
    if let Some(path) = &files.checkpoint {
        let save = move |state: &Checkpoint| snapshot::save(path, Kind::CHECKPOINT, state);
        training = training.checkpoint_every(files.checkpoint_every, save);
    }
    training = match (checkpoint.take(), earlier.take()) {
        (Some(state), _) => training.resume(state),
        (None, Some(model)) => training.continue_from(model),
        (None, None) => training,
    };
    training.fit(rows.dataset()?).map_err(|error| match (error, &*validation) {
        (Error::Validation(error), Some(validation)) => advise(validation.locate(*error)),
        (error, _) => advise(examples.locate(error)),
    })
}
