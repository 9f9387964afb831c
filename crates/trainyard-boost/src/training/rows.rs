//! Checked and binned rows.

use std::borrow::Cow;

use trainyard_hist::{BinnedTable, Cluster};

use super::scores::Scores;
use crate::dataset::Checked;
use crate::loss::{Loss, Targets};
use crate::{Dataset, Error};

pub(super) struct Rows<'a> {
    pub labels: Cow<'a, [f64]>,
    /// As the user gave them, for the digest.
    pub given_weights: Option<Cow<'a, [f64]>>,
    pub offsets: Option<Cow<'a, [f64]>>,
    pub binned: Cow<'a, BinnedTable>,
    pub checked: Checked,
}

/// Rows with the raw scores that the model so far gives them.
pub(super) struct Scored<'a> {
    pub rows: Rows<'a>,
    pub scores: Scores,
}

impl<'a> Rows<'a> {
    /// Calls `bin` once all else is checked. Every rank fails together.
    pub fn new(
        data: Dataset<'a>,
        loss: &dyn Loss,
        cluster: &dyn Cluster,
        bin: impl FnOnce() -> Result<Cow<'a, BinnedTable>, Error>,
    ) -> Result<Self, Error> {
        let checked = data.check(loss, cluster)?;
        let [given_weights, offsets] =
            [data.weights, data.offsets].map(|list| list.map(Cow::Borrowed));
        Ok(Self { labels: data.labels.into(), given_weights, offsets, binned: bin()?, checked })
    }

    pub fn targets<'b>(&'b self, cluster: &'b dyn Cluster) -> Targets<'b> {
        self.checked.targets(&self.labels, cluster)
    }
}

impl Scored<'_> {
    pub fn into_owned(self) -> Scored<'static> {
        let Rows { labels, given_weights, offsets, binned, checked } = self.rows;
        let own = |list: Cow<[f64]>| Cow::Owned(list.into_owned());
        let rows = Rows {
            labels: own(labels),
            given_weights: given_weights.map(own),
            offsets: offsets.map(own),
            binned: Cow::Owned(binned.into_owned()),
            checked,
        };
        Scored { rows, scores: self.scores }
    }
}
