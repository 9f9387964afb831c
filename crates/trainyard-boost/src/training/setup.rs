//! Checks the input and bins it. Every rank fails together.

use std::borrow::Cow;

use trainyard_hist::{BinParams, BinnedTable, Cluster, Error as InputError};

use super::checkpoint::Origin;
use super::{Start, Training};
use crate::exact::Weights;
use crate::loss::{Loss, Targets};
use crate::model::{Categories, Output, Schema};
use crate::{Dataset, Error, Features, Model, Params};

/// Checked and binned rows.
pub(super) struct Rows<'a> {
    pub data: Dataset<'a>,
    pub binned: Cow<'a, BinnedTable>,
    pub weights: Weights,
}

impl Rows<'_> {
    pub fn targets<'a>(&'a self, cluster: &'a dyn Cluster) -> Targets<'a> {
        Targets { labels: self.data.labels, weights: &self.weights, cluster }
    }
}

/// What stays fixed while training runs.
pub(super) struct Prepared<'a> {
    pub params: &'a Params,
    pub loss: &'a dyn Loss,
    pub cluster: &'a dyn Cluster,
    pub training: Rows<'a>,
    pub validation: Option<Rows<'a>>,
}

impl<'a> Prepared<'a> {
    /// Also returns the model to add to, and the rest of its checkpoint if it came from one.
    pub fn new<'b: 'a>(
        run: &mut Training<'b>,
        loss: &'a dyn Loss,
        data: Dataset<'a>,
    ) -> Result<(Self, Model, Option<Origin>), Error> {
        let Training { params, cluster, .. } = *run;
        cluster.agree(run.check_settings(loss))?;
        let columns = data.features.shape().columns;
        cluster.agree_on_count("columns", columns)?;
        let (model, origin) = cluster.agree(run.starting_point(data.features, loss.output()))?;
        if cluster.size() > 1 {
            let every = run.checkpoints.as_ref().map(|saves| (saves.every, saves.is_paced));
            let plan = (params, every, run.validation.is_some(), &origin);
            let ours =
                format!("{plan:?} {:?} {:?} {}", model.schema(), model.output(), model.rounds());
            let is_same = cluster.gather(ours.as_bytes())[0] == ours.as_bytes();
            cluster.agree(if is_same { Ok(()) } else { Err(Error::RanksDiffer) })?;
        }

        let weights = check_rows(data, loss, cluster)?;
        let categorical = model.schema().categorical.keys().copied().collect();
        let binned = data.fit_bins(&BinParams { categorical, ..params.bins.clone() }, cluster)?;
        let validation = run.validation.map(|data| {
            let weights = check_rows(data, loss, cluster)?;
            Ok(Rows { data, weights, binned: cluster.agree(data.bin_with(binned.mappers()))? })
        });
        let validation =
            validation.transpose().map_err(|error| Error::Validation(Box::new(error)))?;
        Ok((
            Self { params, loss, cluster, training: Rows { data, binned, weights }, validation },
            model,
            origin,
        ))
    }
}

fn check_rows(data: Dataset, loss: &dyn Loss, cluster: &dyn Cluster) -> Result<Weights, Error> {
    cluster.agree_on_count("weight columns", data.weights.iter().len())?;
    let checked = data.check_lengths_and_weights().map_err(Error::from);
    cluster.agree(checked.and_then(|()| loss.labels().check(data.labels)))?;
    let weights = Weights::new(data.weights, data.labels.len(), cluster);
    InputError::check_not_empty(cluster.shard(data.labels.len()).total, weights.rows)?;
    Ok(weights)
}

impl Training<'_> {
    fn check_settings(&self, loss: &dyn Loss) -> Result<(), Error> {
        let params = self.params;
        params.check()?;
        params.metrics.iter().try_for_each(|metric| metric.check(loss))?;
        if let Some(schedule) = &self.checkpoints {
            Error::check_at_least_one("rounds between checkpoints", schedule.every)?;
        }
        if params.early_stopping.is_some() && self.validation.is_none() {
            return Err(Error::NoValidation);
        }
        // A leaf's quantile needs all of its rows, and would overrule the constraints.
        let with = match loss.leaf_value().quantile() {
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
            Some(model) if *model.schema() != schema => {
                Err(Error::Continue("its columns, categories or classes are different".into()))
            }
            Some(model) => Ok((model, origin)),
        }
    }
}
