//! Parameters through serde.

use std::collections::BTreeSet;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use trainyard_base::saved::{self, ByName, Stored};
use trainyard_hist::{BinParams, NodeParams, TreeParams};

use super::{Boosting, DartParams, Effort, Params, SamplingParams, Seeds, v1};
use crate::{LossParams, Metric, Objective};

#[derive(Serialize, Deserialize)]
#[serde(remote = "Params", rename = "Params", default = "Params::default")]
struct Fields {
    objective: Objective,
    rounds: usize,
    learning_rate: f64,
    bins: BinParams,
    tree: TreeParams,
    row_fraction: f64,
    feature_fraction: f64,
    seed: u64,
    metrics: Vec<Metric>,
    early_stopping: Option<usize>,
    min_improvement: f64,
    loss: LossParams,
    nodes: NodeParams,
    boosting: Boosting,
    dart: DartParams,
    sampling: SamplingParams,
    seeds: Seeds,
    #[serde(skip_serializing_if = "Option::is_none")]
    effort: Option<Effort>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    fixed: BTreeSet<String>,
}

#[derive(Deserialize)]
struct Named(#[serde(with = "Fields")] Params);

impl Serialize for Params {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return Fields::serialize(self, serializer);
        }
        saved::write_second::<v1::Params, S>(&ByName(self), serializer)
    }
}

impl<'de> Deserialize<'de> for Params {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return Fields::deserialize(deserializer);
        }
        Ok(match Stored::<v1::Params, ByName<Named>>::deserialize(deserializer)? {
            Stored::First(params) => params.into(),
            Stored::Second(ByName(Named(params))) => params,
        })
    }
}
