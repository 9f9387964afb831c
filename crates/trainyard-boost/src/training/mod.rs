//! The rounds of boosting, and what happens between them.

mod automatic;
mod booster;
mod checkpoint;
mod cross;
mod dart;
mod digest;
mod ensemble;
mod fitting;
mod goss;
mod grow;
mod history;
mod regrow;
mod rounds;
mod rows;
mod run;
mod sampling;
mod scores;
mod setup;
mod stepper;

use std::fmt;
use std::ops::ControlFlow;

use trainyard_hist::{Alone, Cluster};

pub use automatic::{Choice, Estimate, Ingredient};
pub use checkpoint::Checkpoint;
pub use cross::CrossValidated;
pub(crate) use fitting::Fitting;
pub use history::Evaluation;
pub use run::RowSet;
pub use stepper::{Beginning, Stepper};

use self::checkpoint::Schedule;
use crate::model::Schema;
use crate::{CustomObjective, Dataset, Error, Metric, Model, Params};

/// The state after a round.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The model so far. Automatic training has no rounds in it until it ends.
    pub model: &'a Model,
    /// How many rounds it will have unless training ends early.
    pub planned_rounds: usize,
    /// One value for each of [`Params::metrics`], on the first validation set; none without one.
    pub metrics: &'a [f64],
    /// The same for every set that is measured, the training rows last.
    pub sets: &'a [(RowSet, Vec<f64>)],
}

/// [`Progress`] without the model, which DART and forests would have to build.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Status<'a> {
    /// How many rounds the model has.
    pub rounds: usize,
    /// As [`Progress::planned_rounds`].
    pub planned_rounds: usize,
    /// As [`Progress::metrics`].
    pub metrics: &'a [f64],
    /// As [`Progress::sets`].
    pub sets: &'a [(RowSet, Vec<f64>)],
    /// While automatic training tries its recipes, the best held-out measure so far. The rounds
    /// start again from 0 when it trains the chosen ones.
    pub best_trial: Option<(Metric, f64)>,
}

impl<'a> Status<'a> {
    fn plain(rounds: usize, planned_rounds: usize, sets: &'a [(RowSet, Vec<f64>)]) -> Self {
        let validated = sets.first().filter(|(set, _)| *set != RowSet::Training);
        let metrics = validated.map_or(&[][..], |(_, metrics)| metrics);
        Self { rounds, planned_rounds, metrics, sets, best_trial: None }
    }

    fn automatic(rounds: usize, planned_rounds: usize, best_trial: Option<(Metric, f64)>) -> Self {
        Self { best_trial, ..Self::plain(rounds, planned_rounds, &[]) }
    }
}

/// Why training ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// It ran every round.
    Finished,
    /// No leaf could be split.
    NoSplit,
    /// The validation metric stopped improving.
    StoppedEarly,
    /// The progress callback asked for it.
    Cancelled,
}

impl Ending {
    /// A word for it, such as `stopped_early`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Finished => "finished",
            Self::NoSplit => "no_split",
            Self::StoppedEarly => "stopped_early",
            Self::Cancelled => "cancelled",
        }
    }
}

/// A model and how it came about.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trained {
    /// With early stopping, it ends at the best round, however training ended.
    pub model: Model,
    /// The first validation set's metrics after each round, dropped rounds included.
    pub history: Vec<Evaluation>,
    /// The same for every set that was measured, the training rows last.
    pub histories: Vec<(RowSet, Vec<Evaluation>)>,
    /// The earliest round with the best first metric on the first validation set.
    pub best_round: Option<usize>,
    /// Why training ended.
    pub ending: Ending,
    /// What automatic training chose.
    pub choice: Option<Choice>,
}

impl Trained {
    /// With nothing measured yet.
    fn of(model: Model, ending: Ending, choice: Option<Choice>) -> Self {
        Self { model, history: Vec::new(), histories: Vec::new(), best_round: None, ending, choice }
    }
}

enum Start {
    Fresh,
    Model(Box<Model>),
    Checkpoint(Box<Checkpoint>),
}

type OnStatus<'a> = Box<dyn FnMut(Status) -> ControlFlow<()> + 'a>;
type OnRound<'a> = Box<dyn FnMut(Progress) -> ControlFlow<()> + 'a>;

/// One run of training, with its options.
///
/// ```
/// use std::ops::ControlFlow;
/// use trainyard_boost::{Dataset, Ending, Params, Training};
///
/// let table = ndarray::Array2::from_shape_fn((200, 1), |(row, _)| row as f64);
/// let (labels, halved): (Vec<f64>, Vec<f64>) = table.iter().map(|x| (x - 99.5, (x - 99.5) / 2.0)).unzip();
/// let params = Params { early_stopping: Some(5), ..Params::default() };
/// let trained = Training::new(&params)
///     .validation(Dataset::new(&table, &halved))
///     .on_round(|progress| {
///         println!("round {}: {}", progress.model.rounds(), progress.metrics[0]);
///         ControlFlow::Continue(())
///     })
///     .fit(Dataset::new(&table, &labels))?;
/// assert_eq!((trained.ending, trained.model.rounds()), (Ending::StoppedEarly, 7));
/// # Ok::<(), trainyard_boost::Error>(())
/// ```
#[must_use]
pub struct Training<'a> {
    params: &'a Params,
    /// What takes the place of `params` once rows have been held out.
    for_all_rows: Option<Params>,
    custom: Option<&'a dyn CustomObjective>,
    schema: Option<Schema>,
    validation: Vec<Dataset<'a>>,
    groups: Option<&'a [u64]>,
    measures_training: bool,
    start: Start,
    cluster: &'a dyn Cluster,
    on_round: Option<OnRound<'a>>,
    on_status: Option<OnStatus<'a>>,
    checkpoints: Option<Schedule<'a>>,
}

impl fmt::Debug for Training<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Training").field("params", self.params).finish_non_exhaustive()
    }
}

impl<'a> Training<'a> {
    /// A run from scratch, in this process, on the caller's rayon pool.
    pub fn new(params: &'a Params) -> Self {
        Self {
            params,
            for_all_rows: None,
            custom: None,
            schema: None,
            validation: Vec::new(),
            groups: None,
            measures_training: false,
            start: Start::Fresh,
            cluster: &Alone,
            on_round: None,
            on_status: None,
            checkpoints: None,
        }
    }

    /// Minimises your loss instead of [`Params::objective`].
    pub fn custom_objective(self, objective: &'a dyn CustomObjective) -> Self {
        Self { custom: Some(objective), ..self }
    }

    /// Names the model's columns and classes. Its category columns add to those of the parameters.
    pub fn schema(self, schema: Schema) -> Self {
        Self { schema: Some(schema), ..self }
    }

    /// Measures [`Params::metrics`] on these rows after each round. Each call adds a set, and the
    /// first decides early stopping, or takes the place of automatic training's own folds.
    pub fn validation(mut self, data: Dataset<'a>) -> Self {
        self.validation.push(data);
        self
    }

    /// Rows with the same number stay together where automatic training holds rows out.
    pub fn groups(self, groups: &'a [u64]) -> Self {
        Self { groups: Some(groups), ..self }
    }

    /// Measures [`Params::metrics`] on the training rows too.
    pub fn training_metrics(self) -> Self {
        Self { measures_training: true, ..self }
    }

    /// Calls `callback` after each round. `Break` ends training with the model so far.
    pub fn on_round(self, callback: impl FnMut(Progress) -> ControlFlow<()> + 'a) -> Self {
        Self { on_round: Some(Box::new(callback)), ..self }
    }

    /// As [`on_round`](Self::on_round), for a callback that needs no model.
    pub fn on_status(self, callback: impl FnMut(Status) -> ControlFlow<()> + 'a) -> Self {
        Self { on_status: Some(Box::new(callback)), ..self }
    }

    /// Adds [`Params::rounds`] more rounds to a model, ours or LightGBM's, on any raw table with
    /// its columns.
    pub fn continue_from(self, model: Model) -> Self {
        Self { start: Start::Model(Box::new(model)), ..self }
    }

    /// Hands `save` a checkpoint every so many `rounds`, on every rank. If it fails, training does.
    pub fn checkpoint_every<E: fmt::Display>(
        self,
        rounds: usize,
        save: impl FnMut(&Checkpoint) -> Result<(), E> + 'a,
    ) -> Self {
        self.with_checkpoints(rounds, false, save)
    }

    /// As [`Training::checkpoint_every`], but for long runs: each checkpoint holds the whole model,
    /// so saving them all costs the square of the rounds.
    ///
    /// After the first ten, it skips those that would make saving more than a twentieth of the
    /// time. The last one that was due is always saved, at the latest when training ends.
    pub fn checkpoint_paced<E: fmt::Display>(
        self,
        rounds: usize,
        save: impl FnMut(&Checkpoint) -> Result<(), E> + 'a,
    ) -> Self {
        self.with_checkpoints(rounds, true, save)
    }

    fn with_checkpoints<E: fmt::Display>(
        self,
        rounds: usize,
        is_paced: bool,
        mut save: impl FnMut(&Checkpoint) -> Result<(), E> + 'a,
    ) -> Self {
        let save = move |state: &Checkpoint| {
            save(state).map_err(|error| Error::CheckpointNotSaved(error.to_string()))
        };
        Self { checkpoints: Some(Schedule::new(rounds, is_paced, Box::new(save))), ..self }
    }

    /// Goes on from a checkpoint, to the model of a run that never stopped. The rows and the
    /// parameters must be the same, except for `rounds`; threads and ranks may differ.
    pub fn resume(self, checkpoint: Checkpoint) -> Self {
        Self { start: Start::Checkpoint(Box::new(checkpoint)), ..self }
    }

    /// Trains on the rows of all ranks, joined in rank order. Each rank gives its own part of the
    /// training and validation sets, and all get the same model or the same error.
    pub fn cluster(self, cluster: &'a dyn Cluster) -> Self {
        Self { cluster, ..self }
    }
}
