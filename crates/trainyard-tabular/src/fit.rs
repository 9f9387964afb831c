//! The whole job of training on a table.

use std::fmt;
use std::ops::ControlFlow;
use std::path::PathBuf;

use trainyard_boost::{
    Checkpoint, Dataset, Error as TrainingError, Model, Objective, Params, Progress, Table,
    Trained, Training,
};
use trainyard_hist::{Alone, Cluster};
use trainyard_io::snapshot::{self, Kind};
use trainyard_io::table::{Options, Source};

use crate::settled::Purpose;
use crate::{Error, Examples, Frame, Result, Roles, Summary};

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
type OnRound<'a> = Box<dyn FnMut(Progress) -> ControlFlow<()> + 'a>;

/// One run of training on a table, with its options.
#[must_use]
pub struct Fit<'a> {
    roles: &'a Roles,
    params: &'a Params,
    options: Options,
    objective: Option<Objective>,
    validation: Option<Source>,
    start: Start,
    checkpoints: Option<(PathBuf, usize)>,
    cluster: &'a dyn Cluster,
    on_read: Option<OnRead<'a>>,
    on_round: Option<OnRound<'a>>,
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
            options: Options::default(),
            objective: Some(params.objective).filter(|&given| given != Params::default().objective),
            validation: None,
            start: Start::Fresh,
            checkpoints: None,
            cluster: &Alone,
            on_read: None,
            on_round: None,
        }
    }

    /// Says how to read the tables.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Says what is to be learned, whatever the labels look like. They give the number of classes.
    pub fn objective(self, objective: Objective) -> Self {
        Self { objective: Some(objective), ..self }
    }

    /// Measures the metrics on this table after each round. On several ranks, any may have a part.
    pub fn validation(self, table: impl Into<Source>) -> Self {
        Self { validation: Some(table.into()), ..self }
    }

    /// Adds rounds to a model, ours or LightGBM's. The table is read as the model says.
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
    pub fn on_round(self, callback: impl FnMut(Progress) -> ControlFlow<()> + 'a) -> Self {
        Self { on_round: Some(Box::new(callback)), ..self }
    }

    /// Reads and trains.
    pub fn fit(mut self, table: impl Into<Source>) -> Result<Fitted> {
        self.params.check()?;
        let mut examples = self.read(table.into())?;
        let (validation, is_validated) = self.read_validation(&examples)?;
        let mut summary = examples.summary();
        validation.iter().for_each(|validation| summary.notes.append(validation.notes.clone()));
        if let Some(callback) = self.on_read.take() {
            callback(&summary);
        }

        let mut params = Params { objective: examples.objective, ..self.params.clone() };
        params.tree.split.monotone.clone_from(&examples.plan.monotone);
        if matches!(self.start, Start::Fresh) {
            examples.bin(&params.bins, self.cluster)?;
        }
        let is_weighted = validation.as_ref().is_some_and(|rows| rows.plan.weight.is_some());
        let is_weighted = self.cluster.shard(is_weighted.into()).total > 0;
        let (rows, held_out) = (examples.view(), validation.as_ref().map(Examples::view));
        let no_rows: Vec<&[f32]> =
            vec![&[]; if is_validated { examples.schema.feature_count } else { 0 }];
        let mut training = self.training(&params, &examples)?;
        if let Some(held_out) = &held_out {
            training = training.validation(held_out.dataset()?);
        } else if is_validated {
            // Other ranks have them all.
            let none = Dataset::new(Table::from_columns(&no_rows)?, &[]);
            training = training.validation(if is_weighted { none.weighted(&[]) } else { none });
        }
        let trained =
            training.fit(rows.dataset()?).map_err(|error| match (error, &validation) {
                (TrainingError::Validation(error), Some(validation)) => validation.locate(*error),
                (error, _) => examples.locate(error),
            })?;
        Ok(Fitted { trained, params, summary })
    }

    fn read(&self, table: Source) -> Result<Examples> {
        let Self { roles, options, cluster, .. } = self;
        if !self.params.bins.categorical.is_empty() || !self.params.tree.split.monotone.is_empty() {
            return Err(Error::ColumnsByIndex);
        }
        let Some(model) = self.start.model() else {
            let frame = Frame::read_for_objective(table, options, roles, self.objective, *cluster)?;
            return Examples::of_shard(frame, self.objective, *cluster);
        };
        let (schema, output) = (model.schema(), model.output());
        let objective = self.objective.or_else(|| Objective::of_model(model));
        let objective =
            objective.ok_or_else(|| Error::NoObjective { output: output.to_string() })?;
        let objective = objective.with_classes(output.width());
        let is_continued = matches!(self.start, Start::Model(_));
        let purpose = if is_continued { Purpose::Continuing } else { Purpose::Resuming };
        Examples::read_settled(schema, objective, purpose, table, options, roles, *cluster)
    }

    /// This rank's validation rows, and whether any rank has some.
    fn read_validation(&mut self, examples: &Examples) -> Result<(Option<Examples>, bool)> {
        let parts = self.cluster.shard(self.validation.is_some().into()).total;
        if parts == 0 {
            return Ok((None, false));
        }
        let table = self.validation.take();
        let mut empty = examples.empty_features(self.cluster);
        if let Some(model) = self.start.model() {
            // The earlier trees may test a feature that this table leaves empty.
            let importance = model.importance();
            empty.retain(|&feature| importance[feature].count == 0);
        }
        let readers = if parts == self.cluster.size() { self.cluster } else { &Alone };
        let (Examples { schema, objective, .. }, Self { options, roles, .. }) = (examples, &*self);
        let purpose = Purpose::Validating { empty: &empty };
        let read = |table| {
            Examples::read_settled(schema, *objective, purpose, table, options, roles, readers)
        };
        Ok((table.map(read).transpose()?, true))
    }

    fn training<'b>(self, params: &'b Params, examples: &Examples) -> Result<Training<'b>>
    where
        'a: 'b,
    {
        let (schema, cluster) = (examples.schema.clone(), self.cluster);
        let mut training = Training::new(params).cluster(cluster).schema(schema.clone());
        if let Some(callback) = self.on_round {
            training = training.on_round(callback);
        }
        if let Some((path, rounds)) = self.checkpoints {
            let save = move |state: &Checkpoint| match cluster.rank() {
                0 => snapshot::save(&path, Kind::CHECKPOINT, state),
                _ => Ok(()),
            };
            training = training.checkpoint_paced(rounds, save);
        }
        Ok(match self.start {
            Start::Fresh => training,
            Start::Model(model) => {
                training.continue_from(model.with_schema(schema).map_err(TrainingError::from)?)
            }
            Start::Checkpoint(state) => training.resume(*state),
        })
    }
}
