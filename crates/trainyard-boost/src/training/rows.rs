//! Checked and binned rows.

use std::borrow::Cow;

use trainyard_hist::{BinnedTable, Cluster, Error as InputError};

use crate::exact::Weights;
use crate::loss::{Loss, Targets};
use crate::{Dataset, Error};

pub(super) struct Rows<'a> {
    pub labels: Cow<'a, [f64]>,
    /// As the user gave them, for the digest.
    pub given_weights: Option<Cow<'a, [f64]>>,
    pub binned: Cow<'a, BinnedTable>,
    pub weights: Weights,
}

/// Rows with the raw scores that the model so far gives them, output by output.
pub(super) struct Scored<'a> {
    pub rows: Rows<'a>,
    pub scores: Vec<f64>,
}

impl<'a> Rows<'a> {
    /// Calls `bin` once all else is checked. Every rank fails together.
    pub fn new(
        data: Dataset<'a>,
        loss: &dyn Loss,
        cluster: &dyn Cluster,
        bin: impl FnOnce() -> Result<Cow<'a, BinnedTable>, Error>,
    ) -> Result<Self, Error> {
        cluster.agree_on_count("weight columns", data.weights.iter().len())?;
        let checked = data.check_lengths_and_weights().map_err(Error::from);
        cluster.agree(checked.and_then(|()| loss.labels().check(data.labels)))?;
        let weights = Weights::new(data.weights, data.labels.len(), cluster);
        InputError::check_not_empty(cluster.shard(data.labels.len()).total, weights.rows)?;
        let given_weights = data.weights.map(Cow::Borrowed);
        Ok(Self { labels: data.labels.into(), given_weights, binned: bin()?, weights })
    }

    pub fn targets<'b>(&'b self, cluster: &'b dyn Cluster) -> Targets<'b> {
        Targets { labels: &self.labels, weights: &self.weights, cluster }
    }
}

impl Scored<'_> {
    pub fn into_owned(self) -> Scored<'static> {
        let Rows { labels, given_weights, binned, weights } = self.rows;
        let rows = Rows {
            labels: labels.into_owned().into(),
            given_weights: given_weights.map(|given| given.into_owned().into()),
            binned: Cow::Owned(binned.into_owned()),
            weights,
        };
        Scored { rows, scores: self.scores }
    }
}
