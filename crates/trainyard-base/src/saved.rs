//! Lets a saved type change shape, in any serde format and inside any struct of a user's.
//!
//! Formats for people, such as JSON, name every field and variant, so they need no layouts. Binary
//! ones go by position. There, a later layout opens with a mark that the first never holds, and
//! keeps what may grow as JSON text.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, StringDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::ser::{self, SerializeStruct};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const MARK_FIELD: &str = "mark";
const UPGRADE: &str = "it may come from a later release; upgrade trainyard";

/// A value that is saved by the names of its fields and variants, whatever the format. Loading
/// refuses a name that the type lacks, as ignoring it could change what the rest means.
#[derive(Debug)]
pub struct ByName<T>(pub T);

impl<T: Serialize> Serialize for ByName<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return self.0.serialize(serializer);
        }
        serializer.serialize_str(&serde_json::to_string(&self.0).map_err(ser::Error::custom)?)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for ByName<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            let text = String::deserialize(deserializer)?;
            return serde_json::from_str(&text).map_err(de::Error::custom);
        }
        let mut unknown = None;
        let value = serde_ignored::deserialize(deserializer, |path| {
            unknown.get_or_insert_with(|| path.to_string());
        })?;
        match unknown {
            Some(name) => Err(de::Error::custom(format!("`{name}` is unknown: {UPGRADE}"))),
            None => Ok(Self(value)),
        }
    }
}

/// The frozen first layout of a type: a struct of at least two fields, which has no version in it.
pub trait FirstLayout: DeserializeOwned {
    /// The names of its fields.
    const FIELDS: &'static [&'static str];

    /// The type of the first field.
    type Head: Serialize + DeserializeOwned + PartialEq;

    /// A value that the first field never has.
    fn mark() -> Self::Head;

    /// Reads the other fields, each with [`next`].
    fn read_rest<'de, A: SeqAccess<'de>>(head: Self::Head, rest: &mut A) -> Result<Self, A::Error>;
}

/// The next field of a struct that is saved by position.
pub fn next<'de, T: Deserialize<'de>, A: SeqAccess<'de>>(fields: &mut A) -> Result<T, A::Error> {
    fields.next_element()?.ok_or_else(|| de::Error::custom("a field is missing"))
}

/// What a binary format holds of a type that has two layouts.
#[derive(Debug)]
pub enum Stored<First, Second> {
    /// Version 1, which is only read.
    First(First),
    /// Version 2.
    Second(Second),
}

/// Writes what loads as [`Stored::Second`].
pub fn write_second<First: FirstLayout, S: Serializer>(
    second: &impl Serialize,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut fields = serializer.serialize_struct("Stored", 2)?;
    fields.serialize_field(MARK_FIELD, &First::mark())?;
    fields.serialize_field("value", &(Version::NUMBER, second))?;
    fields.end()
}

/// Stands before the second layout, so that a third is refused before it is misread.
struct Version;

impl Version {
    const NUMBER: u32 = 2;
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            Self::NUMBER => Ok(Self),
            other => Err(de::Error::custom(format!("layout {other} is unknown: {UPGRADE}"))),
        }
    }
}

impl<'de, First: FirstLayout, Second: Deserialize<'de>> Deserialize<'de> for Stored<First, Second> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_struct("Stored", First::FIELDS, EitherLayout(PhantomData))
    }
}

struct EitherLayout<First, Second>(PhantomData<(First, Second)>);

impl<'de, First: FirstLayout, Second: Deserialize<'de>> Visitor<'de>
    for EitherLayout<First, Second>
{
    type Value = Stored<First, Second>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value that trainyard saved")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let head: First::Head = next(&mut fields)?;
        if head != First::mark() {
            return First::read_rest(head, &mut fields).map(Stored::First);
        }
        let (Version, second) = next(&mut fields)?;
        Ok(Stored::Second(second))
    }

    /// Some binary formats, such as CBOR, name a struct's fields.
    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Self::Value, A::Error> {
        let name: Option<String> = fields.next_key()?;
        if name.as_deref() != Some(MARK_FIELD) {
            let whole = MapAccessDeserializer::new(PutBack { name, fields });
            return First::deserialize(whole).map(Stored::First);
        }
        fields.next_value::<First::Head>()?;
        let entry = fields.next_entry::<String, _>()?;
        let (_, (Version, second)) = entry.ok_or_else(|| de::Error::missing_field("value"))?;
        Ok(Stored::Second(second))
    }
}

/// A struct's fields, with the first name that was taken from them in front again.
struct PutBack<A> {
    name: Option<String>,
    fields: A,
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for PutBack<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        match self.name.take() {
            Some(name) => seed.deserialize(StringDeserializer::new(name)).map(Some),
            None => self.fields.next_key_seed(seed),
        }
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.fields.next_value_seed(seed)
    }
}
