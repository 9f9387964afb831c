//! Which column is what.

use trainyard_boost::Monotone;
use trainyard_boost::model::{self, Schema};
use trainyard_io::Place;
use trainyard_io::table::{Options, Reader};

use crate::{Error, Result};

/// The columns that are more than features, by name; by number from 0 if the table has no names.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// What is to be predicted. A LibSVM file has its own.
    pub label: Option<String>,
    /// The rows' weights.
    pub weight: Option<String>,
    /// Columns that are not read.
    pub ignore: Vec<String>,
    /// Columns whose cells are categories even if they are numbers. The label may be one.
    pub categorical: Vec<String>,
    /// Features with which the prediction may only rise, or only fall.
    pub monotone: Vec<(String, Monotone)>,
}

/// What [`Roles`] come to in one file.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// Whether the file names its columns.
    pub has_names: bool,
    /// The label column's name.
    pub label: Option<String>,
    /// The weight column's name.
    pub weight: Option<String>,
    /// The names of the columns that were ignored, on request or as the rows' index.
    pub ignored: Vec<String>,
    /// The monotone constraints by feature, for `SplitParams::monotone`.
    pub monotone: Vec<(usize, Monotone)>,
    /// The features' names; none for LibSVM.
    pub(crate) names: Vec<String>,
}

impl Plan {
    /// A feature's name in the file, or `Column_N`.
    pub fn name(&self, feature: usize) -> String {
        self.names.get(feature).cloned().unwrap_or_else(|| format!("Column_{feature}"))
    }
}

/// Indices of a file's columns.
pub(crate) struct Selection {
    pub features: Vec<usize>,
    pub label: Option<usize>,
    pub weight: Option<usize>,
    pub plan: Plan,
}

impl Roles {
    /// The `options`, with the label's name to know the header by. A number may be a position.
    pub(crate) fn expecting(&self, options: &Options) -> Options {
        let names = self.label.iter().filter(|name| name.parse::<f64>().is_err());
        Options { known_names: names.cloned().collect(), ..options.clone() }
    }

    /// The features are a model's, if there is a `schema`, and otherwise all columns without a role.
    pub(crate) fn select(&self, reader: &Reader, schema: Option<&Schema>) -> Result<Selection> {
        let names = reader.names();
        let unfit = |column: usize, what| {
            Error::unfit(reader.place(), format!("the column {:?} {what}", names[column]))
        };
        let find = |name: &Option<String>| name.as_ref().map(|name| reader.find(name)).transpose();
        let (label, weight) = (find(&self.label)?, find(&self.weight)?);
        if let Some(column) = label.filter(|_| label == weight) {
            return Err(unfit(column, "cannot be both the label and the weight"));
        }
        let by_name = schema.filter(|schema| schema.feature_names.is_some() && reader.has_names());
        let mut is_feature = vec![true; names.len()];
        for name in &self.ignore {
            match reader.find(name) {
                Ok(column) => is_feature[column] = false,
                // Names decide, so it does not matter that this table lacks the column.
                Err(_) if by_name.is_some() => {}
                Err(error) => return Err(error.into()),
            }
        }
        reader.row_index().into_iter().for_each(|column| is_feature[column] = false);
        let is_used = |column| [label, weight].contains(&Some(column));
        let (features, ignored): (Vec<_>, Vec<_>) =
            (0..names.len()).filter(|&column| !is_used(column)).partition(|&at| is_feature[at]);
        let misfit = |cause| Error::Model { place: reader.place(), cause };
        let features = match (by_name, schema) {
            (Some(schema), _) => schema.match_columns(names).map_err(|cause| match &cause {
                // The reader's message lists the columns that there are.
                model::Error::MissingColumn(name) => {
                    reader.find(name).err().map_or_else(|| misfit(cause.clone()), Error::from)
                }
                _ => misfit(cause),
            })?,
            (None, Some(schema)) if schema.feature_count != features.len() => {
                let (found, expected) = (features.len(), schema.feature_count);
                return Err(misfit(model::Error::ColumnCount { found, expected }));
            }
            _ => features,
        };
        let constraint = |(name, direction): &(String, Monotone)| {
            let column = reader.find(name)?;
            let feature = features.iter().position(|&feature| feature == column);
            Ok((feature.ok_or_else(|| unfit(column, "is no feature to constrain"))?, *direction))
        };
        let name = |&column: &usize| names[column].clone();
        let plan = Plan {
            has_names: reader.has_names(),
            label: label.as_ref().map(name),
            weight: weight.as_ref().map(name),
            ignored: ignored.iter().map(name).collect(),
            monotone: self.monotone.iter().map(constraint).collect::<Result<_>>()?,
            names: features.iter().map(name).collect(),
        };
        Ok(Selection { features, label, weight, plan })
    }

    /// The plan for a LibSVM file, and its category columns.
    pub(crate) fn select_sparse(
        &self,
        place: &Place,
        columns: usize,
    ) -> Result<(Plan, Vec<usize>)> {
        if self.weight.is_some() || !self.ignore.is_empty() {
            let cause = "a LibSVM file has no weight column, and none can be ignored";
            return Err(Error::unfit(place.clone(), cause));
        }
        let is_own = |name: &&String| *name == "0" || name.eq_ignore_ascii_case("label");
        if let Some(name) = self.label.as_ref().filter(|name| !is_own(name)) {
            let cause = format!("a LibSVM file's label begins each line; there is no {name:?}");
            return Err(Error::unfit(place.clone(), cause));
        }
        let index = |name: &String| {
            let number = name.strip_prefix("Column_").unwrap_or(name).parse().ok();
            number.filter(|&index| index < columns).ok_or_else(|| {
                let cause = format!("there is no column {name:?}; give an index below {columns}");
                Error::unfit(place.clone(), cause)
            })
        };
        let monotone = self.monotone.iter().map(|(name, direction)| Ok((index(name)?, *direction)));
        let monotone = monotone.collect::<Result<_>>()?;
        let plan = Plan { label: Some("label".into()), monotone, ..Plan::default() };
        Ok((plan, self.categorical.iter().map(index).collect::<Result<_>>()?))
    }
}
