//! A model that grows a round at a time, with the rows that it is measured on.

use trainyard_hist::Cluster;

use super::booster::{self, Booster, Prepared};
use super::digest::digest;
use super::rows::{Rows, Scored};
use crate::loss::{Given, Loss};
use crate::{Dataset, Error, Metric, Model, Params};

/// Rows that training keeps scores for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowSet {
    /// Those that it learns from.
    Training,
    /// A validation set, counted from 0 in the order in which they were added.
    Validation(usize),
}

/// What came of a round.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Added,
    /// It split nothing, but a model needs one round to hold its initial scores.
    AddedLast,
    NothingAdded,
}

self_cell::self_cell! {
    struct Engine<'a> {
        owner: Prepared<'a>,
        #[not_covariant]
        dependent: Booster,
    }
}

pub(super) struct Run<'a> {
    params: Params,
    model: Model,
    engine: Engine<'a>,
    validation: Vec<Scored<'a>>,
}

impl<'a> Run<'a> {
    pub fn new(
        params: &Params,
        loss: Box<dyn Loss + 'a>,
        cluster: &'a dyn Cluster,
        Scored { rows, scores }: Scored<'a>,
        model: Model,
    ) -> Result<Self, Error> {
        let prepared = Prepared { loss, cluster, training: rows };
        let engine = Engine::try_new(prepared, |all| Booster::new(all, params, &model, scores))?;
        Ok(Self { params: params.clone(), model, engine, validation: Vec::new() })
    }

    pub fn params(&self) -> &Params {
        &self.params
    }

    pub fn prepared(&self) -> &Prepared<'_> {
        self.engine.borrow_owner()
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn into_model(self) -> Model {
        self.model
    }

    pub fn prepare_validation<'d>(&self, data: Dataset<'d>) -> Result<Scored<'d>, Error> {
        let Prepared { loss, cluster, training } = self.prepared();
        let prepare = || {
            let bin = || cluster.agree(data.bin_with(training.binned.mappers()));
            let rows = Rows::new(data, &**loss, *cluster, bin)?;
            Ok(Scored { rows, scores: cluster.agree(data.raw_scores(&self.model))? })
        };
        prepare().map_err(|error| Error::Validation(Box::new(error)))
    }

    pub fn add_validation(&mut self, rows: Scored<'a>) -> RowSet {
        self.validation.push(rows);
        RowSet::Validation(self.validation.len() - 1)
    }

    /// Notes in the model that its rounds from `first_round` on have this run's parameters.
    pub fn record_since(&mut self, first_round: usize) {
        let parameters = booster::leaf_parameters(&self.params, &*self.prepared().loss);
        self.model.record_parameters(parameters);
        self.model.record_learning_rate(first_round, self.params.learning_rate);
    }

    pub fn set_params(&mut self, params: &Params) -> Result<(), Error> {
        self.engine.with_dependent_mut(|_, booster| booster.set_params(params))?;
        self.params.clone_from(params);
        self.record_since(self.model.rounds());
        Ok(())
    }

    pub fn round(&mut self, given: Option<Given>) -> Result<Outcome, Error> {
        let Self { params, model, engine, validation } = self;
        let index = model.rounds();
        let round = engine.with_dependent_mut(|_, all| all.round(index, given, validation))?;
        // Another sample may yet split.
        let is_last =
            !round.has_split && params.row_fraction == 1.0 && params.feature_fraction == 1.0;
        if is_last && index > 0 {
            return Ok(Outcome::NothingAdded);
        }
        model.push_round(round.trees)?;
        model.record_learning_rate(index, params.learning_rate);
        Ok(if is_last { Outcome::AddedLast } else { Outcome::Added })
    }

    /// A set's rows, and their raw scores output by output.
    pub fn rows(&self, set: RowSet) -> Result<(&Rows<'_>, &[f64]), Error> {
        let RowSet::Validation(index) = set else {
            let scores = self.engine.with_dependent(|_, booster| booster.scores());
            return Ok((&self.prepared().training, scores));
        };
        let Scored { rows, scores } = self.validation.get(index).ok_or(Error::NoSuchSet(index))?;
        Ok((rows, scores))
    }

    pub fn measure(&self, set: RowSet, metric: Metric) -> Result<f64, Error> {
        let Prepared { loss, cluster, .. } = self.prepared();
        metric.check(&**loss)?;
        let (rows, scores) = self.rows(set)?;
        Ok(metric.measure(&**loss, scores, rows.targets(*cluster)))
    }

    /// Of the training rows and the validation rows.
    pub fn digests(&self) -> [u64; 2] {
        let Prepared { cluster, training, .. } = self.prepared();
        let validation = self.validation.first().map(|set| digest(&set.rows, *cluster));
        [digest(training, *cluster), validation.unwrap_or(0)]
    }
}
