mod choice;
mod flags;
mod measures;
mod ranks;
mod report;

use std::cell::{LazyCell, RefCell};
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::Result;
use clap::ArgGroup;
use trainyard_boost::Model;
use trainyard_io::snapshot::{self, Kind};
use trainyard_io::table::EmptyRows;
use trainyard_io::table::libsvm::query_file;
use trainyard_io::{Output, check_not_replacing};
use trainyard_mpi::World;
use trainyard_tabular::{Fit, load_model};

use crate::tables::{ReadFlags, RoleFlags, advise, tell};
use crate::{output, progress};

/// Train boosted trees on a table; without --rounds, it chooses the parameters that you leave open
#[derive(Debug, clap::Args)]
#[command(
    allow_negative_numbers = true,
    group = ArgGroup::new("scheme").args(["holdout", "folds"]).conflicts_with_all(["checkpoint", "resume", "continue_from"]),
    group = ArgGroup::new("unseen").args(["valid", "holdout", "folds"]).multiple(true),
    group = ArgGroup::new("measured").args(["valid", "holdout", "folds", "training_metrics"]).multiple(true),
    after_help = "Examples:
  trainyard train samples/customers.csv --label churned --ignore id --model churn.model
  trainyard train train.csv --label price --valid later.csv --effort high --model price.model
  trainyard train train.csv --label price --rounds 100 --leaves 63 --model price.model
  trainyard train claims.csv --label cost --objective tweedie --offset log_years --folds 5 --model m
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
    /// A CSV, TSV, LibSVM or Parquet file, or a folder of Parquet parts
    table: PathBuf,
    /// The file to save the model in
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// Held-out rows to measure; repeat it for more. The first decides when to stop, in place of automatic folds
    #[arg(long, value_name = "TABLE", help_heading = flags::MEASURING)]
    valid: Vec<PathBuf>,
    /// Which of those only rank 0 reads
    #[arg(skip)]
    is_elsewhere: Vec<bool>,
    /// Save the predictions for the rows of --holdout or --folds here, as CSV
    #[arg(long, value_name = "FILE", requires = "scheme", help_heading = flags::MEASURING)]
    held_out: Option<PathBuf>,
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
    let params = flags.params()?;
    let has_two_plans =
        flags.is_given("effort") && params.effort.is_some() && files.continue_from.is_some();
    anyhow::ensure!(!has_two_plans, "--continue-from adds one plain run, so it takes no --effort");
    let is_first = world.rank() == 0;
    files.check(is_first)?;
    let model_file = is_first.then(|| Output::create(&files.model)).transpose()?;
    let held_out_file = files.held_out.as_ref().map(Output::create).transpose()?;
    let is_taken = model_file.iter().chain(&held_out_file).any(Output::is_standard_output);
    let say = |text: String| output::print_report(&text, is_taken);

    let roles = flags.roles(roles.roles());
    let load = |path| ranks::from_first(world, Kind::MODEL, || Ok(load_model(path)?));
    let earlier = files.continue_from.as_ref().map(load).transpose()?;
    let objective = flags.objective(&params, earlier.as_ref())?;
    let fit = Fit::new(&roles, &params).cluster(world).options(reading.options(EmptyRows::Skip));
    let mut fit = files.add_to(fit.given(flags.given()), earlier, world)?;
    if let Some(objective) = objective {
        fit = fit.objective(objective);
    }
    if let Some(scheme) = flags.scheme() {
        fit = fit.hold_out(scheme);
    }
    if flags.training_metrics {
        fit = fit.training_metrics();
    }
    let measured = RefCell::new(Vec::new());
    let (spinner, bar) =
        (progress::spinner("reading"), LazyCell::new(|| progress::bar("rounds", 0)));
    let is_chosen = objective.is_none() && files.continue_from.is_none() && files.resume.is_none();
    let fit = fit.on_read(|summary| {
        spinner.finish_and_clear();
        tell(&summary.notes);
        measured.replace(Fit::metrics_for(summary.objective, &params));
        if let Some(note) = flags.note_on_classes(params.objective, summary.objective) {
            output::note(note);
        }
        if !json && is_first {
            // A closed pipe must not cost the model; the last report meets the same failure.
            let _ = say(report::setup(summary, is_chosen));
        }
    });
    let fit = fit.on_status(|progress| {
        bar.set_length(progress.planned_rounds as u64);
        bar.set_message(match progress.best_trial {
            Some((metric, best)) => {
                format!("trying recipes: held-out {}", measures::line(&[metric], &[best]))
            }
            None => measures::line(&measured.borrow(), progress.metrics),
        });
        bar.set_position(progress.rounds as u64);
        ControlFlow::Continue(())
    });
    let fitted = fit.fit(&files.table).map_err(advise)?;
    drop(bar);

    if let Some(mut file) = model_file {
        file.put(&snapshot::to_bytes(Kind::MODEL, &fitted.trained.model)?)?;
        file.commit()?;
    }
    if let Some((held_out, file)) = fitted.held_out.as_ref().zip(held_out_file) {
        held_out.to_csv(&fitted.trained.model, file).map_err(advise)?;
    }
    if !is_first {
        return Ok(());
    }
    say(if json {
        format!("{:#}\n", report::json(&fitted))
    } else {
        report::outcome(&fitted, &files.model)
    })
}

impl Files {
    /// Fills in `{rank}`: this rank's number in the tables, and 0 in the files that are rank 0's.
    fn number(&mut self, world: &World) -> Result<()> {
        self.table = ranks::training_part(&self.table, world)?;
        for valid in &mut self.valid {
            // A table that is not in parts is rank 0's.
            let part = ranks::part(valid, world)?;
            self.is_elsewhere.push(part.is_none() && world.rank() > 0);
            *valid = part.unwrap_or(valid.clone());
        }
        if let Some(path) = &mut self.held_out {
            let own =
                ranks::numbered(path, world.rank()).or((world.size() == 1).then(|| path.clone()));
            *path = own.ok_or_else(|| {
                anyhow::anyhow!(
                    "each rank saves its own rows; put {{rank}} in the name of --held-out"
                )
            })?;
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
        let queries: Vec<_> = tables().filter_map(query_file).collect();
        let tables = || tables().chain(queries.iter().map(PathBuf::as_path));
        check_not_replacing(&self.model, tables().chain(self.resume.as_deref()))?;
        if let Some(held_out) = &self.held_out {
            check_not_replacing(held_out, tables().chain([&*self.model]))?;
            anyhow::ensure!(*held_out != self.model, "--held-out and --model need a file each");
        }
        if let Some(checkpoint) = &self.checkpoint {
            let models = [&*self.model].into_iter().chain(self.continue_from.as_deref());
            check_not_replacing(checkpoint, tables().chain(models))?;
            let is_printed = is_writer && Output::create(checkpoint)?.is_standard_output();
            anyhow::ensure!(!is_printed, "--checkpoint needs a file");
        }
        Ok(())
    }

    /// Gives a run all the files but the table.
    fn add_to<'a>(
        &self,
        mut fit: Fit<'a>,
        earlier: Option<Model>,
        world: &World,
    ) -> Result<Fit<'a>> {
        for (at, path) in self.valid.iter().enumerate() {
            let is_elsewhere = self.is_elsewhere.get(at) == Some(&true);
            fit = if is_elsewhere { fit.validation_elsewhere() } else { fit.validation(path) };
        }
        if let Some(path) = &self.checkpoint {
            fit = fit.checkpoint_every(self.checkpoint_every, path);
        }
        // The checkpoint of a continued run holds the earlier model too.
        if let Some(path) = &self.resume {
            let load = || Ok(snapshot::load(path, Kind::CHECKPOINT)?);
            fit = fit.resume(ranks::from_first(world, Kind::CHECKPOINT, load)?);
        } else if let Some(model) = earlier {
            fit = fit.continue_from(model);
        }
        Ok(fit)
    }
}
