//! Serde for floats that may be infinite or NaN. JSON has no such numbers, so formats meant for
//! people hold them as strings.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// For `#[serde(with)]`.
pub fn serialize<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if serializer.is_human_readable() && !value.is_finite() {
        serializer.collect_str(value)
    } else {
        serializer.serialize_f64(*value)
    }
}

/// For `#[serde(with)]`.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<f64, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a number, \"inf\" or \"-inf\"")]
    enum Readable {
        Number(f64),
        Word(String),
    }

    if !deserializer.is_human_readable() {
        return f64::deserialize(deserializer);
    }
    match Readable::deserialize(deserializer)? {
        Readable::Number(value) => Ok(value),
        Readable::Word(word) => word.parse().map_err(D::Error::custom),
    }
}

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct AnyFloat(#[serde(with = "self")] f64);

/// The same for an `Option<f64>`.
pub mod optional {
    use super::{AnyFloat, Deserialize, Deserializer, Serialize, Serializer};

    /// For `#[serde(with)]`.
    pub fn serialize<S: Serializer>(value: &Option<f64>, serializer: S) -> Result<S::Ok, S::Error> {
        value.map(AnyFloat).serialize(serializer)
    }

    /// For `#[serde(with)]`.
    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<f64>, D::Error> {
        Ok(Option::<AnyFloat>::deserialize(from)?.map(|value| value.0))
    }
}

/// The same for a `Vec<f64>`.
pub mod list {
    use super::{AnyFloat, Deserialize, Deserializer, Serializer};

    /// For `#[serde(with)]`.
    pub fn serialize<S: Serializer>(values: &[f64], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(values.iter().copied().map(AnyFloat))
    }

    /// For `#[serde(with)]`.
    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<f64>, D::Error> {
        Ok(Vec::<AnyFloat>::deserialize(from)?.into_iter().map(|value| value.0).collect())
    }
}
