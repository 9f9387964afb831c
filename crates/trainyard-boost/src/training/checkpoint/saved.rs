//! A checkpoint through serde.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use trainyard_base::saved::{self, ByName, Stored};

use super::{Checkpoint, Origin, v1};
use crate::Model;

/// The second layout.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Checkpoint")]
struct Fields<M, O> {
    model: M,
    origin: O,
}

impl Serialize for Checkpoint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields = Fields { model: &self.model, origin: ByName(&self.origin) };
        if serializer.is_human_readable() {
            return fields.serialize(serializer);
        }
        saved::write_second::<v1::Checkpoint, S>(&fields, serializer)
    }
}

impl<'de> Deserialize<'de> for Checkpoint {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let fields: Fields<Model, ByName<Origin>> = if deserializer.is_human_readable() {
            ByName::deserialize(deserializer)?.0
        } else {
            match Stored::<v1::Checkpoint, _>::deserialize(deserializer)? {
                Stored::First(saved) => return saved.migrate().map_err(D::Error::custom),
                Stored::Second(fields) => fields,
            }
        };
        Ok(Self { model: fields.model, origin: fields.origin.0 })
    }
}
