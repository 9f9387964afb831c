//! The columns of an Arrow schema. Each member of a struct is a column, named `struct.member`.

use std::path::PathBuf;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_schema::{DataType, Fields, Schema};
use serde::Deserialize;
use serde_json::Value;
use trainyard_base::spelling::trim;

use super::Typing;
use super::periods::Period;
use super::stream::Header;
use crate::error::Fault;

/// What pandas says of a frame that it saved.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Pandas {
    /// A name for each level of the index. An index that only counts has an object, and no column.
    index_columns: Vec<Value>,
    columns: Vec<PandasColumn>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PandasColumn {
    field_name: Value,
    pandas_type: Value,
}

pub(super) fn header(path: PathBuf, schema: &Schema) -> Result<Header, Fault> {
    let pandas = schema.metadata().get("pandas").map(|json| serde_json::from_str(json));
    let pandas: Pandas = pandas
        .transpose()
        .map_err(|cause| format!("pandas' metadata is damaged: {cause}"))?
        .unwrap_or_default();
    let categoricals = pandas.columns.iter().filter(|column| column.pandas_type == "categorical");
    let categoricals: foldhash::HashSet<&str> =
        categoricals.filter_map(|column| column.field_name.as_str()).collect();

    let periods =
        schema.fields().iter().filter_map(|field| Some((field.name(), Period::of(field)?)));
    let mut periods: foldhash::HashMap<_, _> = periods.collect();

    let (mut header, mut names) = (Header { path, ..Header::default() }, Vec::new());
    for (column, (name, data_type)) in columns(schema.fields()).into_iter().enumerate() {
        let is_categorical =
            matches!(data_type, DataType::Dictionary(..)) || categoricals.contains(name.as_str());
        header.typings.push(if is_categorical { Typing::Categorical } else { Typing::Typed });
        if pandas.index_columns.iter().any(|level| *level == *name) {
            header.index.push(column);
        }
        header.periods.extend(periods.remove(&name).map(|period| (column, period)));
        names.push(trim(&name).to_owned());
    }
    Ok(Header { names: Some(names), ..header })
}

/// Each column's name and type.
pub(super) fn columns(fields: &Fields) -> Vec<(String, &DataType)> {
    let mut all = Vec::with_capacity(fields.len());
    for field in fields {
        match field.data_type() {
            DataType::Struct(members) => {
                let named = |(name, data_type)| (format!("{}.{name}", field.name()), data_type);
                all.extend(columns(members).into_iter().map(named));
            }
            data_type => all.push((field.name().clone(), data_type)),
        }
    }
    all
}

/// The arrays of those columns.
pub(super) fn arrays(outer: &[ArrayRef]) -> Vec<ArrayRef> {
    let mut all = Vec::with_capacity(outer.len());
    for array in outer {
        match array.as_struct_opt() {
            // Flattening makes a member null where its struct is.
            Some(members) => all.extend(arrays(&members.flatten().1)),
            None => all.push(array.clone()),
        }
    }
    all
}
