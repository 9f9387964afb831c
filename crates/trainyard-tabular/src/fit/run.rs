//! The steps of the job.

use trainyard_boost::{
    Checkpoint, Dataset, Error as TrainingError, Metric, Objective, Params, Table, Training,
};
use trainyard_hist::{Alone, Cluster};
use trainyard_io::snapshot::{self, Kind};
use trainyard_io::table::Source;

use super::{Fit, Fitted, Start};
use crate::settled::Purpose;
use crate::{Error, Examples, Frame, HeldOut, Result};

/// What a ranker is measured by unless its user says otherwise.
const RANKING_METRIC: Metric = Metric::Ndcg { at: 10 };

/// One validation table.
struct Validation {
    /// This rank's part.
    examples: Option<Examples>,
    /// Whether any rank's part has weights.
    is_weighted: bool,
}

impl Fit<'_> {
    /// Reads and trains.
    pub fn fit(mut self, table: impl Into<Source>) -> Result<Fitted> {
        self.check()?;
        let mut examples = self.read(table.into())?;
        let params = self.settle(&examples);
        prepare(&mut examples, &params, self.cluster)?;
        let validation = self.read_validation(&examples, &params)?;
        let mut summary = examples.summary();
        for examples in validation.iter().filter_map(|set| set.examples.as_ref()) {
            summary.notes.append(examples.notes.clone());
        }
        if let Some(callback) = self.on_read.take() {
            callback(&summary);
        }
        if matches!(self.start, Start::Fresh) {
            examples.bin(&params.bins, self.cluster)?;
        }
        let holds_rows_out = self.scheme.is_some() || params.effort.is_some();
        let groups = if holds_rows_out { examples.groups(self.cluster)? } else { None };

        let views: Vec<_> =
            validation.iter().map(|set| set.examples.as_ref().map(Examples::view)).collect();
        let no_rows: Vec<&[f32]> =
            vec![&[]; if views.is_empty() { 0 } else { examples.schema.feature_count }];
        let (scheme, view) = (self.scheme, examples.view());
        let mut training = self.training(&params, &examples)?;
        if let Some(groups) = &groups {
            training = training.groups(groups);
        }
        let mut held_out = None;
        if let Some(scheme) = scheme {
            let outcome = training.hold_out(scheme, view.dataset()?);
            let (folds, found) = outcome.map_err(|error| examples.locate(error))?;
            held_out = Some(HeldOut { scheme, folds, found });
        }
        for (view, set) in views.iter().zip(&validation) {
            training = training.validation(match view {
                Some(view) => view.dataset()?,
                // Other ranks have them all.
                None => {
                    let none = Dataset::new(Table::from_columns(&no_rows)?, &[]);
                    let none = if set.is_weighted { none.weighted(&[]) } else { none };
                    let none =
                        if examples.offsets().is_some() { none.with_offsets(&[]) } else { none };
                    if params.needs_queries() { none.with_queries(&[]) } else { none }
                }
            });
        }
        let trained = training.fit(view.dataset()?).map_err(|error| {
            let (set, cause) = match error {
                TrainingError::Validation(cause) => (0, cause),
                TrainingError::LaterValidation { set, cause } => (set, cause),
                other => return examples.locate(other),
            };
            match &validation[set].examples {
                Some(examples) => examples.locate(*cause),
                None => TrainingError::Validation(cause).into(),
            }
        })?;
        Ok(Fitted { trained, params, summary, held_out })
    }

    fn check(&self) -> Result<()> {
        self.params.check()?;
        let Some(scheme) = self.scheme else { return Ok(()) };
        if !matches!(self.start, Start::Fresh) || self.checkpoints.is_some() {
            return Err(TrainingError::ParametersClash(
                "holding rows out",
                "checkpoints or an earlier model",
            )
            .into());
        }
        Ok(scheme.check()?)
    }

    /// The parameters, with what the table and an earlier model decide.
    fn settle(&self, examples: &Examples) -> Params {
        let mut params = Params { objective: examples.objective, ..self.params.clone() };
        params.tree.split.monotone.clone_from(&examples.plan.monotone);
        if !examples.plan.interactions.is_empty() {
            params.nodes.interactions.clone_from(&examples.plan.interactions);
        }
        if let Some(model) = self.start.model() {
            params.follow_model_except(model, &self.given);
        }
        params.metrics = Self::metrics_for(params.objective, &params);
        match &self.start {
            Start::Fresh => params,
            Start::Checkpoint(state) if state.is_automatic() => params,
            _ => params.plain(),
        }
    }

    /// What is measured: the metrics of `params`, but for a ranker NDCG@10 in place of the default.
    pub fn metrics_for(objective: Objective, params: &Params) -> Vec<Metric> {
        let is_replaced = objective.is_ranking() && params.metrics == [Metric::Loss];
        if is_replaced { vec![RANKING_METRIC] } else { params.metrics.clone() }
    }

    fn read(&self, table: Source) -> Result<Examples> {
        let Self { roles, options, cluster, .. } = self;
        let Params { bins, tree, nodes, .. } = self.params;
        if !(bins.categorical.is_empty()
            && tree.split.monotone.is_empty()
            && nodes.interactions.is_empty())
        {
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

    fn read_validation(&mut self, examples: &Examples, params: &Params) -> Result<Vec<Validation>> {
        let cluster = self.cluster;
        let count = cluster
            .gather_values(&[self.validation.len()])
            .concat()
            .into_iter()
            .fold(0, usize::max);
        if count == 0 {
            return Ok(Vec::new());
        }
        let mut tables = std::mem::take(&mut self.validation);
        tables.resize_with(count, || None);
        let mut empty = examples.empty_features(cluster);
        if let Some(model) = self.start.model() {
            // The earlier trees may test a feature that this table leaves empty.
            let importance = model.importance();
            empty.retain(|&feature| importance[feature].count == 0);
        }
        let (Examples { schema, objective, .. }, Self { options, roles, .. }) = (examples, &*self);
        let purpose = Purpose::Validating { empty: &empty };
        let read = |table: Option<Source>| {
            let parts = cluster.shard(table.is_some().into()).total;
            let readers = if parts == cluster.size() { cluster } else { &Alone };
            let read = |table| {
                Examples::read_settled(schema, *objective, purpose, table, options, roles, readers)
            };
            let mut examples = table.map(read).transpose()?;
            examples.iter_mut().try_for_each(|examples| prepare(examples, params, readers))?;
            let is_weighted = examples.as_ref().is_some_and(|rows| rows.plan.weight.is_some());
            Ok(Validation { examples, is_weighted: cluster.shard(is_weighted.into()).total > 0 })
        };
        tables.into_iter().map(read).collect()
    }
}

/// Gives the rows what only the parameters ask for.
fn prepare(examples: &mut Examples, params: &Params, cluster: &dyn Cluster) -> Result<()> {
    if params.objective == Objective::Quantiles {
        examples.repeat_offsets(params.loss.quantiles.len());
    }
    if params.needs_queries() { examples.read_queries(cluster) } else { Ok(()) }
}

impl<'a> Fit<'a> {
    fn training<'b>(self, params: &'b Params, examples: &Examples) -> Result<Training<'b>>
    where
        'a: 'b,
    {
        let (schema, cluster) = (examples.schema.clone(), self.cluster);
        let mut training = Training::new(params).cluster(cluster).schema(schema.clone());
        if self.measures_training {
            training = training.training_metrics();
        }
        if let Some(callback) = self.on_status {
            training = training.on_status(callback);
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
