//! A model, and a schema alone, through serde.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use trainyard_base::saved::{self, ByName, Stored};

use super::{Categories, Error, Model, Output, Reading, Recipe, Schema, Tree, UnplacedLists, v1};

/// A new field, here or in a type below, needs only `#[serde(default)]`.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Model")]
struct Fields<'a> {
    schema: Cow<'a, Schema>,
    output: Output,
    trees: Cow<'a, [Tree]>,
    #[serde(default)]
    recipe: Cow<'a, Recipe>,
}

/// Binary formats hold the trees apart from the other fields, since text would be slow.
type V2<'a> = (ByName<Fields<'a>>, Vec<v1::Tree>);

impl Serialize for Model {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let fields = |trees| Fields {
            schema: Cow::Borrowed(&self.schema),
            output: self.output,
            trees: Cow::Borrowed(trees),
            recipe: Cow::Borrowed(&self.recipe),
        };
        if serializer.is_human_readable() {
            return fields(&self.trees).serialize(serializer);
        }
        let second = (ByName(fields(&[])), OneByOne(&self.trees));
        saved::write_second::<v1::Model, S>(&second, serializer)
    }
}

/// Writes trees as a `Vec<v1::Tree>`, with no second copy of them all in memory.
struct OneByOne<'a>(&'a [Tree]);

impl Serialize for OneByOne<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(v1::Tree::from))
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let model = if deserializer.is_human_readable() {
            ByName::<Fields>::deserialize(deserializer)?.0.check()
        } else {
            match Stored::<v1::Model, V2>::deserialize(deserializer)? {
                Stored::First(model) => model.migrate(),
                Stored::Second((ByName(fields), trees)) => v1::check_trees(trees)
                    .and_then(|trees| Fields { trees: trees.into(), ..fields }.check()),
            }
        };
        model.map_err(D::Error::custom)
    }
}

impl Fields<'_> {
    fn check(self) -> Result<Model, Error> {
        Model::from_trees(self.schema.into_owned(), self.output, self.trees.into_owned())?
            .with_recipe(self.recipe.into_owned())
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Schema", rename = "Schema")]
struct SchemaFields {
    feature_count: usize,
    feature_names: Option<Vec<String>>,
    categorical: BTreeMap<usize, Categories>,
    class_names: Option<Vec<String>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_quoted_classes: bool,
    #[serde(default)]
    reading: Option<Reading>,
    #[serde(default)]
    unplaced: Option<UnplacedLists>,
}

#[derive(Deserialize)]
struct Named(#[serde(with = "SchemaFields")] Schema);

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            return SchemaFields::serialize(self, serializer);
        }
        saved::write_second::<v1::Schema, S>(&ByName(self), serializer)
    }
}

impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            return SchemaFields::deserialize(deserializer);
        }
        Ok(match Stored::<v1::Schema, ByName<Named>>::deserialize(deserializer)? {
            Stored::First(schema) => schema.into(),
            Stored::Second(ByName(Named(schema))) => schema,
        })
    }
}
