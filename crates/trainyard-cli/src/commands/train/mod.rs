mod flags;
mod ranks;
mod report;

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result};
use trainyard_boost::{Checkpoint, Dataset, Error, Model, Params, Table, Trained, Training};
use trainyard_io::snapshot::{self, Kind};
use trainyard_io::table::{EmptyRows, Options};
use trainyard_io::{Output, check_not_replacing};
use trainyard_mpi::World;
use trainyard_tabular::{Examples, Frame, Roles, Task, load_model};

use crate::tables::{ReadFlags, RoleFlags, advise, note_unseen};
use crate::{output, progress};

/// Train boosted trees on a table
#[derive(Debug, clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Examples:
  trainyard train samples/customers.csv --label churned --ignore id --model churn.model
  trainyard train train.csv --label price --valid valid.csv --early-stopping 20 --rounds 2000 \\
      --model price.model
  mpirun -n 4 trainyard train 'part-{rank}.csv' --mpi --label y --model m"
)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Train one model under mpirun; each rank reads the TABLE with its number in place of `{rank}`
    #[arg(long)]
    mpi: bool,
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
    /// Whether each rank has a part of `valid`. Otherwise all of it is rank 0's.
    #[arg(skip)]
    is_valid_split: bool,
}

/// What a run learns from.
struct Inputs {
    examples: Examples,
    validation: Option<Examples>,
    earlier: Option<Model>,
    checkpoint: Option<Checkpoint>,
}

pub fn run(mut args: Args) -> Result<()> {
    if !args.mpi {
        return train(args, &World::alone());
    }
    ranks::launch(|world| {
        args.files.number(world)?;
        train(args, world)
    })
}

fn train(Args { files, json, roles, flags, reading, .. }: Args, world: &World) -> Result<()> {
    let (mut params, task) = (flags.params(), flags.task(files.continue_from.is_some())?);
    params.check()?;
    let is_first = world.rank() == 0;
    files.check(is_first)?;
    let model_file = is_first.then(|| Output::create(&files.model)).transpose()?;
    let roles = Roles { monotone: flags.monotone(), ..roles.roles() };
    let mut inputs = files.read(&reading.options(EmptyRows::Skip), &roles, task, world)?;
    params.objective = inputs.examples.objective;
    params.tree.split.monotone.clone_from(&inputs.examples.plan.monotone);

    let is_taken = model_file.as_ref().is_some_and(Output::is_standard_output);
    let say = |text: String| output::print_report(&text, is_taken);
    let is_chosen = task.is_none() && inputs.earlier.is_none();
    if !json && is_first {
        // A closed pipe must not cost the model; the last report meets the same failure.
        let _ = say(report::setup(&inputs.examples, is_chosen));
    }
    let trained = fit(&mut inputs, &params, &files, world)?;
    let Some(mut model_file) = model_file else { return Ok(()) };
    model_file.put(&snapshot::to_bytes(Kind::MODEL, &trained.model)?)?;
    model_file.commit()?;
    say(if json {
        format!("{:#}\n", report::json(&inputs.examples, &params, &trained))
    } else {
        report::outcome(&inputs.examples, &params, &trained, &files.model)
    })
}

impl Files {
    /// Fills in `{rank}`: this rank's number in the tables, and 0 in the files that are rank 0's.
    fn number(&mut self, world: &World) -> Result<()> {
        self.table = ranks::training_part(&self.table, world)?;
        if let Some(valid) = &mut self.valid
            && let Some(part) = ranks::part(valid, world)?
        {
            (*valid, self.is_valid_split) = (part, true);
        }
        let others = [&mut self.checkpoint, &mut self.resume, &mut self.continue_from];
        for path in others.into_iter().flatten().chain([&mut self.model]) {
            *path = ranks::numbered(path, 0).unwrap_or(path.clone());
        }
        Ok(())
    }

    fn check(&self, is_writer: bool) -> Result<()> {
        let tables = || [&self.table].into_iter().chain(&self.valid).map(PathBuf::as_path);
        let saved = self.resume.iter().chain(&self.continue_from).map(PathBuf::as_path);
        output::check_standard_input(tables().chain(saved))?;
        check_not_replacing(&self.model, tables().chain(self.resume.as_deref()))?;
        if let Some(checkpoint) = &self.checkpoint {
            let models = [&*self.model].into_iter().chain(self.continue_from.as_deref());
            check_not_replacing(checkpoint, tables().chain(models))?;
            let is_printed = is_writer && Output::create(checkpoint)?.is_standard_output();
            anyhow::ensure!(!is_printed, "--checkpoint needs a file");
        }
        Ok(())
    }

    fn read(
        &self,
        options: &Options,
        roles: &Roles,
        task: Option<Task>,
        world: &World,
    ) -> Result<Inputs> {
        let checkpoint = self.resume.as_ref().map(|path| {
            ranks::from_first(world, Kind::CHECKPOINT, || {
                Ok(snapshot::load(path, Kind::CHECKPOINT)?)
            })
        });
        let checkpoint = checkpoint.transpose()?;
        let earlier = self
            .continue_from
            .as_ref()
            .map(|path| ranks::from_first(world, Kind::MODEL, || Ok(load_model(path)?)))
            .transpose()?;
        let _spinner = progress::spinner("reading");
        let examples = match &earlier {
            None => Frame::read_shard(&self.table, options, roles, world)
                .and_then(|frame| Examples::of_shard(frame, task, world)),
            Some(model) => {
                let output = model.output();
                let task = task.or(Task::of(output));
                let task = task.with_context(|| {
                    format!("give --objective to go on from a `{output}` model")
                })?;
                let objective = task.objective(output.width());
                Examples::read_for(model.schema(), objective, &self.table, options, roles, world)
            }
        };
        let examples = examples.map_err(advise)?;
        let readers = if self.is_valid_split { world } else { &World::alone() };
        let validation =
            self.valid.as_ref().filter(|_| readers.rank() == world.rank()).map(|path| {
                Examples::read_for(
                    &examples.schema,
                    examples.objective,
                    path,
                    options,
                    roles,
                    readers,
                )
            });
        let validation = validation.transpose().map_err(advise)?;
        note_unseen(&self.table, &examples.unseen);
        if let Some((path, validation)) = self.valid.as_ref().zip(validation.as_ref()) {
            note_unseen(path, &validation.unseen);
        }
        Ok(Inputs { examples, validation, earlier, checkpoint })
    }
}

fn fit(inputs: &mut Inputs, params: &Params, files: &Files, world: &World) -> Result<Trained> {
    let Inputs { examples, validation, earlier, checkpoint } = inputs;
    let bar = progress::bar("rounds", params.rounds as u64);
    if earlier.is_none() && checkpoint.is_none() {
        examples.bin(&params.bins, world).map_err(advise)?;
    }
    let (rows, held_out) = (examples.view(), validation.as_ref().map(Examples::view));
    let no_rows: Vec<&[f32]> = vec![&[]; examples.schema.feature_count];
    let mut training =
        Training::new(params).cluster(world).schema(examples.schema.clone()).on_round(|progress| {
            bar.set_length(progress.planned_rounds as u64);
            bar.set_message(report::metrics(params, progress.metrics));
            bar.set_position(progress.model.rounds() as u64);
            ControlFlow::Continue(())
        });
    if let Some(held_out) = &held_out {
        training = training.validation(held_out.dataset()?);
    } else if files.valid.is_some() {
        // Rank 0 has them all.
        let none = Dataset::new(Table::from_columns(&no_rows)?, &[]);
        training =
            training.validation(examples.plan.weight.as_ref().map_or(none, |_| none.weighted(&[])));
    }
    if let Some(path) = &files.checkpoint {
        let save = move |state: &Checkpoint| match world.rank() {
            0 => snapshot::save(path, Kind::CHECKPOINT, state),
            _ => Ok(()),
        };
        training = training.checkpoint_paced(files.checkpoint_every, save);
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
