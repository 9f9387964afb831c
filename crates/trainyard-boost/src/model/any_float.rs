//! Serde for floats that may be infinite or NaN. JSON has no such numbers, so formats meant for
//! people hold them as strings.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serializer};

pub fn serialize<S: Serializer>(value: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    if serializer.is_human_readable() && !value.is_finite() {
        serializer.collect_str(value)
    } else {
        serializer.serialize_f64(*value)
    }
}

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
