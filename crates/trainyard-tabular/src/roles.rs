//! Which column is what.

use trainyard_boost::Monotone;
use trainyard_boost::model::{self, Schema};
use trainyard_io::Place;
use trainyard_io::table::{Known, Options, Reader};

use crate::{Error, Result};

/// The columns that are more than features, by name; by number from 0 if the table has no names.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    /// What is to be predicted. A LibSVM file has its own.
    pub label: Option<String>,
    /// The rows' weights.
    pub weight: Option<String>,
    /// What is added to the raw scores, such as the logarithm of an exposure. The model records the
    /// column, and reads it from every later table.
    pub offset: Option<String>,
    /// Rows with the same cell here are one query to rank, and are held out together.
    pub group: Option<String>,
    /// Of two classes, the one whose probability the model predicts.
    pub positive: Option<String>,
    /// Columns that are not read.
    pub ignore: Vec<String>,
    /// Columns whose cells are categories even if they are numbers, dates or nearly all different.
    /// The label may be one. For a LightGBM model, the columns that pandas had as categories.
    pub categorical: Vec<String>,
    /// Whether columns of ids or free text stay features, as categories.
    pub keeps_ids: bool,
    /// Features with which the prediction may only rise, or only fall.
    pub monotone: Vec<(String, Monotone)>,
    /// If there are any groups, the features on a tree's path must all be in one. Each feature that
    /// none names is a group of its own.
    pub interactions: Vec<Vec<String>>,
}

/// What [`Roles`] come to in one table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// Whether the table names its columns.
    pub has_names: bool,
    /// The label column's name.
    pub label: Option<String>,
    /// The weight column's name.
    pub weight: Option<String>,
    /// The offset column's name.
    pub offset: Option<String>,
    /// The group column's name.
    pub group: Option<String>,
    /// The names of the columns that have no part: on request, as the rows' index, or as ids.
    pub ignored: Vec<String>,
    /// The monotone constraints by feature, for `SplitParams::monotone`.
    pub monotone: Vec<(usize, Monotone)>,
    /// The groups of features that may interact, for `NodeParams::interactions`.
    pub interactions: Vec<Vec<usize>>,
    /// The features' names; none for LibSVM.
    pub(crate) names: Vec<String>,
}

impl Plan {
    /// A feature's name in the table, or `Column_N`.
    pub fn name(&self, feature: usize) -> String {
        self.names.get(feature).cloned().unwrap_or_else(|| format!("Column_{feature}"))
    }
}

/// Indices of a table's columns.
pub(crate) struct Selection {
    /// Each feature's column. A model's feature may be absent if nothing needs it.
    pub features: Vec<Option<usize>>,
    pub label: Option<usize>,
    pub weight: Option<usize>,
    pub offset: Option<usize>,
    pub group: Option<usize>,
    pub plan: Plan,
}

impl Roles {
    /// Every column but this one is a feature.
    pub fn label(name: impl Into<String>) -> Self {
        Self { label: Some(name.into()), ..Self::default() }
    }

    /// The `options`, with the label's name to know the header by. A number may be a position.
    pub(crate) fn expecting(&self, options: &Options) -> Options {
        let mut options = options.clone();
        match &self.label {
            Some(label) if label.parse::<f64>().is_err() => {
                options.known_names = vec![label.clone()]
            }
            Some(_) => _ = options.known.get_or_insert_with(Known::default),
            None => {}
        }
        options
    }

    /// For a new model, whose features are all columns without a role.
    pub(crate) fn select(&self, reader: &Reader) -> Result<Selection> {
        let features = self.without_role(reader)?.into_iter().map(Some).collect();
        self.selection(reader, features, &[])
    }

    /// For a model that exists. Of its features, only those that are `needed` must have a column.
    /// Columns that go by position do not count the `spare` ones, if they are too many with them.
    pub(crate) fn select_for(
        &self,
        reader: &Reader,
        schema: &Schema,
        needed: &[usize],
        spare: &[usize],
    ) -> Result<Selection> {
        let misfit = |cause| Error::Model { place: reader.place(), cause };
        let Some(names) = schema.feature_names.as_ref().filter(|_| reader.has_names()) else {
            let mut columns = self.without_role(reader)?;
            if columns.len() > schema.feature_count {
                columns.retain(|column| !spare.contains(column));
            }
            let (found, expected) = (columns.len(), schema.feature_count);
            if found != expected {
                return Err(misfit(model::Error::ColumnCount { found, expected }));
            }
            return self.selection(reader, columns.into_iter().map(Some).collect(), &[]);
        };
        let mut features = Vec::with_capacity(names.len());
        for (feature, found) in schema.find_columns(reader.names()).into_iter().enumerate() {
            features.push(match found {
                Ok(Some(column)) => Some(column),
                _ if needed.binary_search(&feature).is_err() => None,
                // The reader's message lists the columns that there are.
                Ok(None) => {
                    reader.find(&names[feature])?;
                    return Err(misfit(model::Error::MissingColumn(names[feature].clone())));
                }
                Err(cause) => return Err(misfit(cause)),
            });
        }
        self.selection(reader, features, names)
    }

    /// The columns of the label, the weight, the offset and the group.
    fn special(&self, reader: &Reader) -> Result<[Option<usize>; 4]> {
        let roles = [
            ("label", &self.label),
            ("weight", &self.weight),
            ("offset", &self.offset),
            ("group", &self.group),
        ];
        let mut columns = [None; 4];
        for (at, (role, name)) in roles.into_iter().enumerate() {
            let Some(column) = name.as_ref().map(|name| reader.find(name)).transpose()? else {
                continue;
            };
            if let Some(other) = columns.iter().position(|&other| other == Some(column)) {
                return Err(unfit(
                    reader,
                    column,
                    &format!("cannot be both the {} and the {role}", roles[other].0),
                ));
            }
            columns[at] = Some(column);
        }
        Ok(columns)
    }

    fn without_role(&self, reader: &Reader) -> Result<Vec<usize>> {
        let mut is_free = vec![true; reader.names().len()];
        let used = self.special(reader)?.into_iter().flatten();
        used.chain(reader.index_columns().iter().copied())
            .for_each(|column| is_free[column] = false);
        // Naming an index as categories is the way to learn from it.
        for column in self.categorical.iter().filter_map(|name| reader.find(name).ok()) {
            is_free[column] |= !self.special(reader)?.contains(&Some(column));
        }
        for name in &self.ignore {
            is_free[reader.find(name)?] = false;
        }
        Ok((0..is_free.len()).filter(|&column| is_free[column]).collect())
    }

    /// `known_names` name the features that have no column.
    fn selection(
        &self,
        reader: &Reader,
        features: Vec<Option<usize>>,
        known_names: &[String],
    ) -> Result<Selection> {
        let [label, weight, offset, group] = self.special(reader)?;
        let mut is_used = vec![false; reader.names().len()];
        features
            .iter()
            .chain([&label, &weight, &offset, &group])
            .flatten()
            .for_each(|&at| is_used[at] = true);
        let constrained = |name: &String| {
            let column = reader.find(name)?;
            let feature = features.iter().position(|&feature| feature == Some(column));
            feature.ok_or_else(|| unfit(reader, column, "is no feature to constrain"))
        };
        let constraint =
            |(name, direction): &(String, Monotone)| Ok((constrained(name)?, *direction));
        let name = |column: usize| reader.names()[column].clone();
        let feature_name = |(feature, column): (usize, &Option<usize>)| {
            column.map_or_else(|| known_names[feature].clone(), name)
        };
        let plan = Plan {
            has_names: reader.has_names(),
            label: label.map(name),
            weight: weight.map(name),
            offset: offset.map(name),
            group: group.map(name),
            ignored: (0..is_used.len()).filter(|&column| !is_used[column]).map(name).collect(),
            monotone: self.monotone.iter().map(constraint).collect::<Result<_>>()?,
            interactions: self.interacting(features.len(), constrained)?,
            names: features.iter().enumerate().map(feature_name).collect(),
        };
        Ok(Selection { features, label, weight, offset, group, plan })
    }

    fn interacting(
        &self,
        features: usize,
        find: impl Fn(&String) -> Result<usize>,
    ) -> Result<Vec<Vec<usize>>> {
        let group = |names: &Vec<String>| names.iter().map(&find).collect();
        let mut groups = self.interactions.iter().map(group).collect::<Result<Vec<Vec<_>>>>()?;
        if !groups.is_empty() {
            let named: std::collections::HashSet<usize> =
                groups.iter().flatten().copied().collect();
            groups.extend(
                (0..features)
                    .filter(|feature| !named.contains(feature))
                    .map(|feature| vec![feature]),
            );
        }
        Ok(groups)
    }

    /// Fails if these roles say that a model's features are not what they are.
    pub(crate) fn check_against(
        &self,
        reader: &Reader,
        schema: &Schema,
        features: &[Option<usize>],
    ) -> Result<()> {
        let feature_of = |name: &String| {
            let column = reader.find(name).ok()?;
            Some((features.iter().position(|&feature| feature == Some(column))?, column))
        };
        let mut others = self
            .ignore
            .iter()
            .chain(&self.label)
            .chain(&self.weight)
            .chain(&self.offset)
            .chain(&self.group);
        if let Some((_, column)) = others.find_map(feature_of) {
            return Err(unfit(reader, column, "is a feature of the model, and must stay one"));
        }
        let is_number = |(feature, _): &(usize, usize)| {
            !schema.categorical.contains_key(feature) && schema.unplaced.is_none()
        };
        match self.categorical.iter().filter_map(feature_of).find(is_number) {
            Some((_, column)) => Err(unfit(reader, column, "holds no categories for the model")),
            None => Ok(()),
        }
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
        if self.offset.is_some() || self.group.is_some() {
            let cause = "a LibSVM file has no offset or group column; its queries come from `qid:` or a .query file";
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
        let plan = Plan {
            label: Some("label".into()),
            monotone,
            interactions: self.interacting(columns, index)?,
            ..Plan::default()
        };
        Ok((plan, self.categorical.iter().map(index).collect::<Result<_>>()?))
    }
}

fn unfit(reader: &Reader, column: usize, what: &str) -> Error {
    Error::unfit(reader.place(), format!("the column {:?} {what}", reader.names()[column]))
}
