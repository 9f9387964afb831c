//! The first binary layout of a checkpoint. Never change these types: users' files hold their fields
//! by position and their variants by index.

use serde::Deserialize;
use serde::de::SeqAccess;
use trainyard_base::saved::{FirstLayout, next};

use crate::model::{self, v1::Model};
use crate::params::v1::Params;

#[derive(Deserialize)]
pub(super) struct Checkpoint {
    model: Model,
    origin: Origin,
}

#[derive(Deserialize)]
struct Origin {
    params: Params,
    first_round: usize,
    history: Vec<Evaluation>,
    digests: [u64; 2],
}

#[derive(Deserialize)]
struct Evaluation {
    rounds: usize,
    metrics: Vec<f64>,
}

impl FirstLayout for Checkpoint {
    const FIELDS: &[&str] = &["model", "origin"];
    type Head = Model;

    fn mark() -> Model {
        Model::impossible()
    }

    fn read_rest<'de, A: SeqAccess<'de>>(model: Model, rest: &mut A) -> Result<Self, A::Error> {
        Ok(Self { model, origin: next(rest)? })
    }
}

impl Checkpoint {
    pub fn migrate(self) -> Result<super::Checkpoint, model::Error> {
        let Origin { params, first_round, history, digests } = self.origin;
        let evaluation = |Evaluation { rounds, metrics }| crate::Evaluation { rounds, metrics };
        let history = history.into_iter().map(evaluation).collect();
        let origin = super::Origin {
            params: params.into(),
            first_round,
            history,
            members: Vec::new(),
            others: Vec::new(),
            digests,
        };
        Ok(super::Checkpoint { model: self.model.migrate()?, origin })
    }
}
