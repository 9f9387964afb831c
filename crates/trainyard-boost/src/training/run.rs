//! A model that grows a round at a time, with the rows that it is measured on.

use trainyard_hist::Cluster;

use super::booster::{self, Booster, Prepared, Step};
use super::dart::Dart;
use super::digest::digest;
use super::ensemble::Ensemble;
use super::fitting::Fitting;
use super::regrow::add_round;
use super::rows::{Rows, Scored};
use super::scores::Scores;
use crate::loss::{Given, Loss};
use crate::model::Tree;
use crate::{Boosting, Dataset, Error, Metric, Params};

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
    ensemble: Ensemble,
    engine: Engine<'a>,
    /// Of the training rows.
    scores: Scores,
    validation: Vec<Scored<'a>>,
    /// The initial scores, where this run's first round holds them; else zeros.
    constants: Vec<f64>,
    method: Method,
}

enum Method {
    Gradient,
    Dart(Dart),
    /// With the scores that every round starts from.
    Forest(Vec<f64>),
}

impl<'a> Run<'a> {
    pub fn new(
        params: &Params,
        loss: Box<dyn Loss + 'a>,
        cluster: &'a dyn Cluster,
        Scored { rows, mut scores }: Scored<'a>,
        mut ensemble: Ensemble,
    ) -> Result<Self, Error> {
        let fitting = Fitting::new(params, &*loss, rows.targets(cluster))?;
        let prepared = Prepared { loss, cluster, training: rows, fitting };
        let mut constants = vec![0.0; prepared.loss.output().width()];
        let has_base = ensemble.settled().rounds() > 0 || prepared.training.offsets.is_some();
        if params.loss.starts_from_constant && !has_base {
            constants = prepared.loss.initial_scores(prepared.targets())?;
            if let Some(grid) = ensemble.grid {
                constants.iter_mut().for_each(|constant| *constant = grid.round(*constant));
            }
        }
        let fill = |scores: &mut [f64]| {
            let outputs = scores.chunks_mut(prepared.training.labels.len().max(1));
            for (scores, &constant) in outputs.zip(&constants).filter(|_| !has_base) {
                scores.fill(constant);
            }
        };
        if ensemble.rounds() == 0 {
            fill(&mut scores.total);
        }
        let method = match (params.boosting, &scores.forest) {
            (_, Some(forest)) => {
                let mut start = forest.base.clone();
                fill(&mut start);
                Method::Forest(start)
            }
            (Boosting::Dart, _) => Method::Dart(Dart::new(params, ensemble.open.len())),
            _ => Method::Gradient,
        };
        match &method {
            Method::Dart(dart) => dart.rates().iter().for_each(|&rate| ensemble.push_rate(rate)),
            _ => (0..ensemble.open.len()).for_each(|_| ensemble.push_rate(1.0)),
        }
        let engine =
            Engine::try_new(prepared, |all| Booster::new(all, params, ensemble.settled().trees()))?;
        Ok(Self {
            params: params.clone(),
            ensemble,
            engine,
            scores,
            validation: Vec::new(),
            constants,
            method,
        })
    }

    pub fn params(&self) -> &Params {
        &self.params
    }

    pub fn prepared(&self) -> &Prepared<'_> {
        self.engine.borrow_owner()
    }

    pub fn ensemble(&self) -> &Ensemble {
        &self.ensemble
    }

    pub fn into_ensemble(self) -> Ensemble {
        self.ensemble
    }

    pub fn prepare_validation<'d>(&self, data: Dataset<'d>) -> Result<Scored<'d>, Error> {
        let Prepared { loss, cluster, training, .. } = self.prepared();
        let prepare = || {
            let bin = || cluster.agree(data.bin_with(training.binned.mappers()));
            let rows = Rows::new(data, &**loss, *cluster, bin)?;
            Ok(Scored { rows, scores: cluster.agree(self.ensemble.score(data))? })
        };
        prepare().map_err(|error: Error| error.in_validation(self.validation.len()))
    }

    pub fn add_validation(&mut self, rows: Scored<'a>) -> RowSet {
        self.validation.push(rows);
        RowSet::Validation(self.validation.len() - 1)
    }

    /// Notes in the model that its rounds from `first_round` on have this run's parameters.
    pub fn record_since(&mut self, first_round: usize) {
        let parameters = booster::leaf_parameters(&self.params, &*self.prepared().loss);
        let model = self.ensemble.settled_mut();
        model.record_parameters(parameters);
        model.record_lists(&self.params.loss);
        model.record_learning_rate(first_round, self.params.rate());
    }

    pub fn set_params(&mut self, params: &Params) -> Result<(), Error> {
        self.engine.with_dependent_mut(|_, booster| booster.set_params(params))?;
        if let Method::Dart(dart) = &mut self.method {
            dart.forget_plan();
        }
        self.params.clone_from(params);
        self.record_since(self.ensemble.rounds());
        Ok(())
    }

    /// The training scores that the next round is to correct.
    pub fn basis(&mut self) -> Result<&[f64], Error> {
        let Self { params, ensemble, engine, scores, constants, method, .. } = self;
        let training = (&*engine.borrow_owner().training.binned, &scores.total[..]);
        Ok(match method {
            Method::Gradient => &scores.total,
            Method::Dart(dart) => {
                dart.plan(params, ensemble, constants, training)?.unwrap_or(&scores.total)
            }
            Method::Forest(start) => start,
        })
    }

    pub fn round(&mut self, given: Option<Given>) -> Result<Outcome, Error> {
        if self.prepared().repays_threads() {
            rayon::scope(|_| self.grow_round(given))
        } else {
            self.grow_round(given)
        }
    }

    fn grow_round(&mut self, given: Option<Given>) -> Result<Outcome, Error> {
        self.basis()?;
        let Self { params, ensemble, engine, scores, validation, constants, method } = self;
        let round = ensemble.rounds();
        let (rate, basis) = match method {
            Method::Gradient => (params.rate(), None),
            Method::Dart(dart) => dart.shrink(ensemble, &mut scores.total, validation)?,
            Method::Forest(start) => (params.rate(), Some(&start[..])),
        };
        let constants = (round == 0 || scores.forest.is_some()).then_some(&constants[..]);
        let step = Step { round, rate, grid: ensemble.grid, constants, basis, given };
        let grown =
            engine.with_dependent_mut(|_, all| all.round(&step, scores.growing(), validation));
        if let (Err(_), Method::Dart(dart)) = (&grown, method) {
            dart.abandon_round();
        }
        let grown = grown?;
        // Another sample may yet split.
        let is_last = !grown.has_split && !params.is_random() && ensemble.grid.is_none();
        if is_last && round > 0 {
            return Ok(Outcome::NothingAdded);
        }
        ensemble.push(grown.trees, rate)?;
        for scores in validation.iter_mut().map(|set| &mut set.scores).chain([scores]) {
            scores.average(ensemble.open.len());
        }
        Ok(if is_last { Outcome::AddedLast } else { Outcome::Added })
    }

    /// Adds a round that the same run of plain boosting grew before, as it did then.
    pub fn replay(&mut self, trees: &[Tree]) -> Result<(), Error> {
        // First, since it checks the trees' features.
        self.ensemble.push(trees.to_vec(), self.params.rate())?;
        add_round(trees, &self.engine.borrow_owner().training, &mut self.scores.total)?;
        let mut sets = self.validation.iter_mut();
        sets.try_for_each(|set| add_round(trees, &set.rows, &mut set.scores.total))
    }

    /// A set's rows, and their raw scores output by output.
    pub fn rows(&self, set: RowSet) -> Result<(&Rows<'_>, &[f64]), Error> {
        let RowSet::Validation(index) = set else {
            return Ok((&self.prepared().training, &self.scores.total));
        };
        let Scored { rows, scores } = self.validation.get(index).ok_or(Error::NoSuchSet(index))?;
        Ok((rows, &scores.total))
    }

    pub fn check_metric(&self, set: RowSet, metric: Metric) -> Result<(), Error> {
        let Prepared { loss, cluster, .. } = self.prepared();
        metric.check_rows(&self.params, &**loss, self.rows(set)?.0.targets(*cluster))
    }

    /// The metric must have passed `check_metric`.
    pub fn measure(&self, set: RowSet, metric: Metric) -> Result<f64, Error> {
        let Prepared { loss, cluster, .. } = self.prepared();
        let (rows, scores) = self.rows(set)?;
        Ok(metric.measure(&self.params, &**loss, scores, rows.targets(*cluster)))
    }

    /// Each of the parameters' metrics.
    pub fn measure_all(&self, set: RowSet) -> Result<Vec<f64>, Error> {
        self.params.metrics.iter().map(|&metric| self.measure(set, metric)).collect()
    }

    /// Of the training rows and the validation rows.
    pub fn digests(&self) -> [u64; 2] {
        let Prepared { cluster, training, .. } = self.prepared();
        let validation = self.validation.iter().map(|set| digest(&set.rows, *cluster));
        [digest(training, *cluster), validation.fold(0, |all: u64, set| all.rotate_left(7) ^ set)]
    }
}
