//! The whole job of training on a table.

mod run;

use std::fmt;
use std::ops::ControlFlow;
use std::path::PathBuf;

use trainyard_boost::{Checkpoint, Model, Objective, Parameter, Params, Scheme, Status, Trained};
use trainyard_hist::{Alone, Cluster};
use trainyard_io::table::{Options, Source};

use crate::{HeldOut, Result, Roles, Summary};

/// Trains a model on a table. [`Fit`] has more options.
pub fn fit(table: impl Into<Source>, roles: &Roles, params: &Params) -> Result<Fitted> {
    Fit::new(roles, params).fit(table)
}

/// A model, and how it came about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Fitted {
    /// The model, and the course of training.
    pub trained: Trained,
    /// The parameters, with the objective and the constraints that the table settled.
    pub params: Params,
    /// What became of the table.
    pub summary: Summary,
    /// How the rows fared that [`Fit::hold_out`] asked for.
    pub held_out: Option<HeldOut>,
}

enum Start {
    Fresh,
    Model(Box<Model>),
    Checkpoint(Box<Checkpoint>),
}

impl Start {
    fn model(&self) -> Option<&Model> {
        match self {
            Self::Fresh => None,
            Self::Model(model) => Some(model),
            Self::Checkpoint(checkpoint) => Some(checkpoint.model()),
        }
    }
}

type OnRead<'a> = Box<dyn FnOnce(&Summary) + 'a>;
type OnStatus<'a> = Box<dyn FnMut(Status) -> ControlFlow<()> + 'a>;

/// One run of training on a table, with its options.
#[must_use]
pub struct Fit<'a> {
    roles: &'a Roles,
    params: &'a Params,
    given: Vec<&'static Parameter>,
    options: Options,
    objective: Option<Objective>,
    /// Each table, where this rank has a part of it.
    validation: Vec<Option<Source>>,
    measures_training: bool,
    scheme: Option<Scheme>,
    start: Start,
    checkpoints: Option<(PathBuf, usize)>,
    cluster: &'a dyn Cluster,
    on_read: Option<OnRead<'a>>,
    on_status: Option<OnStatus<'a>>,
}

impl fmt::Debug for Fit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Fit").field("roles", self.roles).finish_non_exhaustive()
    }
}

impl<'a> Fit<'a> {
    /// A run from scratch, in this process. The labels choose the objective, unless `params` has
    /// another than the default. Categories and constraints are named in `roles`.
    pub fn new(roles: &'a Roles, params: &'a Params) -> Self {
        Self {
            roles,
            params,
            given: Vec::new(),
            options: Options::default(),
            objective: Some(params.objective).filter(|&given| given != Params::default().objective),
            validation: Vec::new(),
            measures_training: false,
            scheme: None,
            start: Start::Fresh,
            checkpoints: None,
            cluster: &Alone,
            on_read: None,
            on_status: None,
        }
    }

    /// Says which parameters the user set. An earlier model's loss replaces only the other defaults.
    pub fn given(self, given: impl IntoIterator<Item = &'static Parameter>) -> Self {
        Self { given: given.into_iter().collect(), ..self }
    }

    /// Says how to read the tables.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Says what is to be learned, whatever the labels look like. They give the number of classes.
    pub fn objective(self, objective: Objective) -> Self {
        Self { objective: Some(objective), ..self }
    }

    /// Measures the metrics on this table after each round. Each call adds one, and the first decides
    /// early stopping. On several ranks, any may have a part.
    pub fn validation(mut self, table: impl Into<Source>) -> Self {
        self.validation.push(Some(table.into()));
        self
    }

    /// Keeps the place of a validation table that only other ranks have parts of.
    pub fn validation_elsewhere(mut self) -> Self {
        self.validation.push(None);
        self
    }

    /// Measures the metrics on the training table too.
    pub fn training_metrics(self) -> Self {
        Self { measures_training: true, ..self }
    }

    /// First measures models on rows that they did not see. The model is then trained on all rows;
    /// with early stopping, for the rounds that were best on the held-out ones.
    pub fn hold_out(self, scheme: Scheme) -> Self {
        Self { scheme: Some(scheme), ..self }
    }

    /// Adds rounds to a model, ours or LightGBM's, in one plain run. The table is read as the model says.
    pub fn continue_from(self, model: Model) -> Self {
        Self { start: Start::Model(model.into()), ..self }
    }

    /// Goes on from a checkpoint, to the model of a run that never stopped. The table is read as it
    /// was then.
    pub fn resume(self, checkpoint: Checkpoint) -> Self {
        Self { start: Start::Checkpoint(checkpoint.into()), ..self }
    }

    /// Saves the state of training in a file, on rank 0.
    pub fn checkpoint_every(self, rounds: usize, path: impl Into<PathBuf>) -> Self {
        Self { checkpoints: Some((path.into(), rounds)), ..self }
    }

    /// Trains on the tables of all ranks, joined in rank order. A rank whose table is bad fails
    /// alone, and its caller must end the others.
    pub fn cluster(self, cluster: &'a dyn Cluster) -> Self {
        Self { cluster, ..self }
    }

    /// Calls `callback` once the tables are read.
    pub fn on_read(self, callback: impl FnOnce(&Summary) + 'a) -> Self {
        Self { on_read: Some(Box::new(callback)), ..self }
    }

    /// Calls `callback` after each round. `Break` ends training with the model so far.
    pub fn on_status(self, callback: impl FnMut(Status) -> ControlFlow<()> + 'a) -> Self {
        Self { on_status: Some(Box::new(callback)), ..self }
    }
}
