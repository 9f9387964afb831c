//! What it takes to resume training, and to notice that it cannot be resumed.

use serde::{Deserialize, Serialize};
use trainyard_hist::{Cluster, TreeParams};

use super::history::{Evaluation, History};
use super::setup::Rows;
use crate::{Error, Model, Params};

/// Training between two rounds. Save it with serde, and give it to
/// [`Training::resume`](crate::Training::resume).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub(super) model: Model,
    pub(super) origin: Origin,
}

/// All of a checkpoint but its model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Origin {
    params: Params,
    /// The rounds that the model had when the run began.
    pub first_round: usize,
    pub history: Vec<Evaluation>,
    /// Of the training rows and the validation rows.
    digests: [u64; 2],
}

impl Checkpoint {
    pub(super) fn new(
        model: &Model,
        params: &Params,
        first_round: usize,
        history: &History,
        digests: [u64; 2],
    ) -> Self {
        let history = history.evaluations().to_vec();
        Self {
            model: model.clone(),
            origin: Origin { params: params.clone(), first_round, history, digests },
        }
    }

    /// The model so far.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Whether the rounds that it mentions are those of its model.
    pub(super) fn is_consistent(&self) -> bool {
        let rounds = self.origin.first_round..=self.model.rounds();
        !rounds.is_empty()
            && self.origin.history.iter().all(|evaluation| rounds.contains(&evaluation.rounds))
    }
}

impl Origin {
    pub fn check(&self, params: &Params, digests: [u64; 2]) -> Result<(), Error> {
        // These change no tree.
        let TreeParams { histogram_bytes, sparse_layout, .. } = params.tree;
        let tree = TreeParams { histogram_bytes, sparse_layout, ..self.params.tree.clone() };
        let saved = Params { rounds: params.rounds, tree, ..self.params.clone() };
        Err(Error::CheckpointMismatch(if saved != *params {
            "parameters"
        } else if self.digests[0] != digests[0] {
            "training rows"
        } else if self.digests[1] != digests[1] {
            "validation rows"
        } else {
            return Ok(());
        }))
    }
}

/// A hash of the binned rows, their labels and their weights, however they are sharded.
pub(super) fn digest(Rows { data, binned, .. }: &Rows, cluster: &dyn Cluster) -> u64 {
    let mix = |word: u64| (word ^ (word >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let hash = |list: usize, position: usize, value: u64| {
        mix(mix(mix((list as u64) << 32 | position as u64) ^ value))
    };
    let of_numbers = |list: usize, first: usize, values: &[f64]| {
        let hashes = (first..).zip(values).map(|(at, value)| hash(list, at, value.to_bits()));
        hashes.fold(0, u64::wrapping_add)
    };
    let (first, columns) = (cluster.shard(binned.rows()).rows.start, binned.columns().len());
    let mut ours = of_numbers(2 * columns, first, data.labels).wrapping_add(of_numbers(
        2 * columns + 1,
        first,
        data.weights.unwrap_or_default(),
    ));
    let mut shared = 0u64;
    for (index, (column, mapper)) in binned.columns().iter().zip(binned.mappers()).enumerate() {
        column.for_each_entry(|row, bin| {
            ours = ours.wrapping_add(hash(index, first + row, bin.into()));
        });
        let codes = (0..).map_while(|bin| mapper.category(bin)).map(f64::from);
        let edges: Vec<_> = mapper.bounds().iter().copied().chain(codes).collect();
        shared = shared.wrapping_add(of_numbers(columns + index, 0, &edges));
    }
    cluster.gather_values(&[ours]).concat().into_iter().fold(shared, u64::wrapping_add)
}
