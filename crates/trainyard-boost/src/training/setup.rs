//! Checks the input and bins it. Every rank fails together.

use trainyard_hist::{BinParams, Error as InputError};

use super::checkpoint::Origin;
use super::ensemble::Ensemble;
use super::rows::{Rows, Scored};
use super::scores::Grid;
use super::{Start, Training};
use crate::loss::{Labels, Loss};
use crate::model::{Categories, Output, Schema};
use crate::{Dataset, Error, Features, Model};

impl Training<'_> {
    /// The training rows, the model to add to, and the rest of its checkpoint if it came from one.
    pub(super) fn prepare<'d>(
        &mut self,
        loss: &dyn Loss,
        data: Dataset<'d>,
    ) -> Result<(Scored<'d>, Ensemble, Option<Origin>), Error> {
        let Self { params, cluster, .. } = *self;
        cluster.agree(self.check_settings(loss))?;
        cluster.agree_on_count("columns", data.features.shape().columns)?;
        let rows = data.labels.len();
        let grouped = self.groups.map_or(rows, <[_]>::len);
        cluster.agree(InputError::check_length("groups", rows, grouped))?;
        let (model, origin) = cluster.agree(self.starting_point(data.features, loss.output()))?;
        if cluster.size() > 1 {
            let every = self.checkpoints.as_ref().map(|saves| (saves.every, saves.is_paced));
            let plan = (params, every, self.validation.len(), self.measures_training, &origin);
            let ours =
                format!("{plan:?} {:?} {:?} {}", model.schema(), model.output(), model.rounds());
            let is_same = cluster.gather(ours.as_bytes())[0] == ours.as_bytes();
            cluster.agree(if is_same { Ok(()) } else { Err(Error::RanksDiffer) })?;
        }

        let categorical = model.schema().categorical.keys().copied().collect();
        let bins = BinParams { categorical, ..params.bins.clone() };
        let rows = Rows::new(data, loss, cluster, || data.fit_bins(&bins, cluster))?;
        let first_round = origin.as_ref().map_or(model.rounds(), |origin| origin.first_round);
        let grid = || Grid::new(loss.output(), &rows, cluster);
        let ensemble = Ensemble::new(params.boosting, model, first_round, grid);
        let scores = cluster.agree(ensemble.score(data))?;
        Ok((Scored { rows, scores }, ensemble, origin))
    }

    pub(super) fn check_settings(&self, loss: &dyn Loss) -> Result<(), Error> {
        let params = self.params;
        params.check()?;
        for metric in &params.metrics {
            metric.check(loss)?;
            // Where the labels are amounts, a metric of classes is a slip.
            let is_regression = !matches!(loss.output(), Output::Raw { .. })
                && matches!(
                    loss.labels(),
                    Labels::Numbers | Labels::NotNegative | Labels::Positive
                );
            let has_amounts = |data: &Dataset| Labels::Classes(2).check(data.labels).is_err();
            if metric.is_of_classes() && is_regression && self.validation.iter().any(has_amounts) {
                return Err(metric.unsuited(loss));
            }
        }
        if let Some(schedule) = &self.checkpoints {
            Error::check_at_least_one("rounds between checkpoints", schedule.every)?;
        }
        if params.early_stopping.is_some() && self.validation.is_empty() {
            return Err(Error::NoValidation);
        }
        // A leaf's quantile needs all of its rows, and would overrule the constraints.
        let with = match loss.leaf_value(0).quantile() {
            Some(_) if self.cluster.size() > 1 => "several ranks",
            Some(_) if !params.tree.split.monotone.is_empty() => "monotone constraints",
            _ => return Ok(()),
        };
        Err(Error::Unsupported { objective: loss.names()[0].into(), with })
    }

    fn starting_point(
        &mut self,
        features: Features,
        output: Output,
    ) -> Result<(Model, Option<Origin>), Error> {
        let columns = features.shape().columns;
        let (earlier, origin) = match std::mem::replace(&mut self.start, Start::Fresh) {
            Start::Fresh => (None, None),
            Start::Model(model) => (Some(*model), None),
            Start::Checkpoint(state) if state.is_consistent() => {
                (Some(state.model), Some(state.origin))
            }
            Start::Checkpoint(_) => {
                return Err(InputError::Corrupt("a checkpoint's rounds are not its model's").into());
            }
        };
        let inherited = earlier.as_ref().map(|model| model.schema().clone());
        let mut schema = self.schema.take().or(inherited).unwrap_or_else(|| Schema::new(columns));
        InputError::check_length("columns", schema.feature_count, columns)?;
        let mut categorical = self.params.bins.categorical.clone();
        if let Features::Binned(table) = features {
            categorical =
                (0..columns).filter(|&column| table.mappers()[column].is_categorical()).collect();
            if let Some(column) =
                schema.categorical.keys().find(|column| categorical.binary_search(column).is_err())
            {
                let cause = format!("column {column} has categories, but was binned as numbers");
                return Err(crate::model::Error::InvalidSchema(cause).into());
            }
        }
        for column in categorical {
            schema.categorical.entry(column).or_insert(Categories::Codes);
        }
        match earlier {
            None => Ok((Model::new(schema, output)?, None)),
            Some(model) if model.output() != output => Err(Error::Continue(format!(
                "its objective is `{}`, not `{output}`",
                model.output()
            ))),
            Some(model)
                if !model.quantiles().is_empty()
                    && model.quantiles() != self.params.loss.quantiles =>
            {
                Err(Error::Continue(format!("its quantiles are {:?}", model.quantiles())))
            }
            Some(model) if *model.schema() != schema => {
                Err(Error::Continue("its columns, categories or classes are different".into()))
            }
            Some(model) => Ok((model, origin)),
        }
    }
}
