//! What a model knows of its columns and classes.

use std::collections::{BTreeMap, HashMap, HashSet};

use trainyard_base::spelling;
use trainyard_hist::MAX_COLUMNS;

use super::{Categories, Content, Error, Output, Reading, UnplacedLists};

/// A model's features and classes. [`Model::new`](super::Model::new) checks it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schema {
    /// The number of columns, at most [`MAX_COLUMNS`].
    pub feature_count: usize,
    /// A distinct name for each column.
    pub feature_names: Option<Vec<String>>,
    /// The columns that hold categories, by index.
    pub categorical: BTreeMap<usize, Categories>,
    /// A distinct name for each class; two for a binary model.
    pub class_names: Option<Vec<String>>,
    /// Whether the classes are texts, though all their names read as numbers or truth values.
    pub has_quoted_classes: bool,
    /// How the training table was read, if that is known.
    pub reading: Option<Reading>,
    /// Lists that the model's file gave no columns. `categorical` then has at most the likeliest
    /// choice, and `trainyard-tabular` settles it by the table.
    pub unplaced: Option<UnplacedLists>,
}

impl Schema {
    /// Nameless numeric features.
    pub fn new(feature_count: usize) -> Self {
        Self { feature_count, ..Self::default() }
    }

    /// With these classes. `are_texts` says that the labels had that type, whatever they spell.
    pub fn with_classes(self, names: Option<Vec<String>>, are_texts: bool) -> Self {
        let schema = Self { class_names: names, has_quoted_classes: false, ..self };
        Self { has_quoted_classes: are_texts && schema.has_literal_classes(), ..schema }
    }

    /// Whether the classes have names, and those stand for numbers or truth values.
    pub fn has_literal_classes(&self) -> bool {
        let is_literal = |name: &String| {
            name.parse::<f64>().is_ok() || name.to_lowercase().parse::<bool>().is_ok()
        };
        let Some(names) = &self.class_names else { return false };
        !self.has_quoted_classes && names.iter().all(is_literal)
    }

    /// The [`Content`] that the model's [`Reading`] records for `feature`, if any.
    pub fn content(&self, feature: usize) -> Option<Content> {
        self.reading.as_ref()?.contents.get(&feature).copied()
    }

    /// The column of offsets that the model's [`Reading`] records, if any.
    pub fn offset(&self) -> Option<&String> {
        self.reading.as_ref()?.offset.as_ref()
    }

    /// For each feature, the position of its column among `names`. Other columns are ignored.
    ///
    /// A name that has no exact match may differ in letter case, in padding, and in underscores
    /// for spaces, which is how LightGBM stores them. A schema without names goes by position.
    pub fn match_columns(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>, Error> {
        let Some(features) = &self.feature_names else {
            self.check_width(names.len())?;
            return Ok((0..names.len()).collect());
        };
        let found = self.find_columns(names).into_iter().zip(features);
        let column = |(column, feature): (Result<Option<usize>, Error>, &String)| {
            column?.ok_or_else(|| Error::MissingColumn(feature.clone()))
        };
        found.map(column).collect()
    }

    /// Like [`match_columns`](Self::match_columns), with an answer for each named feature: its
    /// column, none, or that the name fits several.
    pub fn find_columns(&self, names: &[impl AsRef<str>]) -> Vec<Result<Option<usize>, Error>> {
        let features = self.feature_names.as_deref().unwrap_or_default();
        let feature_set: HashSet<&str> = features.iter().map(String::as_str).collect();
        let mut alike: HashMap<String, Vec<usize>> = HashMap::new();
        for (column, name) in names.iter().enumerate() {
            alike.entry(spelling::column(name.as_ref())).or_default().push(column);
        }
        let mut taken = vec![false; names.len()];
        let find = |feature: &String| {
            let alike = alike.get(&spelling::column(feature)).into_iter().flatten().copied();
            let name = |column: usize| names[column].as_ref();
            let mut fitting: Vec<_> = alike.clone().filter(|&at| name(at) == feature).collect();
            if fitting.is_empty() {
                // A column that bears another feature's very name is that feature's.
                fitting.extend(alike.filter(|&at| !feature_set.contains(name(at))));
            }
            match fitting[..] {
                [] => Ok(None),
                [column] if !std::mem::replace(&mut taken[column], true) => Ok(Some(column)),
                _ => Err(Error::AmbiguousColumn(feature.clone())),
            }
        };
        features.iter().map(find).collect()
    }

    pub(super) fn check_width(&self, found: usize) -> Result<(), Error> {
        let expected = self.feature_count;
        if found == expected { Ok(()) } else { Err(Error::ColumnCount { found, expected }) }
    }

    pub(super) fn check(&self, output: Output) -> Result<(), Error> {
        let invalid = |cause| Err(Error::InvalidSchema(cause));
        let count = self.feature_count;
        if count > MAX_COLUMNS {
            return invalid(format!("{count} features are more than {MAX_COLUMNS}"));
        }
        if let Some(names) = &self.feature_names {
            check_names("feature names", names, count)?;
        }
        if let Some(names) = &self.class_names {
            check_names("class names", names, output.width().max(2))?;
        }
        let readings = self.reading.iter();
        let columns = (self.categorical.keys())
            .chain(readings.flat_map(|of| of.contents.keys().chain(of.other_spellings.keys())))
            .chain(self.unplaced.iter().flat_map(|lists| lists.candidates.keys()));
        if let Some(feature) = columns.max().filter(|&&feature| feature >= count) {
            return invalid(format!("column {feature} is past the {count} features"));
        }
        for (feature, categories) in &self.categorical {
            check_categories(&format!("categories of feature {feature}"), categories)?;
        }
        let mut unplaced = self.unplaced.iter().flat_map(|unplaced| &unplaced.lists);
        unplaced.try_for_each(|list| check_categories("categories of a list", list))
    }
}

fn check_categories(what: &str, categories: &Categories) -> Result<(), Error> {
    let list = categories.list().unwrap_or_default();
    check_names(what, list, list.len())?;
    let is_literal =
        |text: &&String| text.parse::<serde_json::Number>().is_ok() || text.parse::<bool>().is_ok();
    let cause =
        match (categories, list.iter().find(|text| !categories.is_text() && !is_literal(text))) {
            (_, Some(text)) => format!("category {text:?} is no number or truth value"),
            (Categories::SeenCodes(codes), _) if !codes.is_sorted_by(|a, b| a < b) => {
                format!("the {what} do not rise")
            }
            _ => return Ok(()),
        };
    Err(Error::InvalidSchema(cause))
}

fn check_names(what: &str, names: &[String], count: usize) -> Result<(), Error> {
    if names.len() != count {
        return Err(Error::InvalidSchema(format!("{} {what}, not {count}", names.len())));
    }
    let mut seen = HashSet::new();
    match names.iter().find(|name| !seen.insert(*name)) {
        Some(name) => Err(Error::InvalidSchema(format!("{name:?} is twice among the {what}"))),
        None => Ok(()),
    }
}
