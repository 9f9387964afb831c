//! What a model knows of its columns and classes.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};
use trainyard_hist::MAX_COLUMNS;

use super::{Error, Output};

/// A model's features and classes. [`Model::new`](super::Model::new) checks it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Schema {
    /// The number of columns, at most [`MAX_COLUMNS`].
    pub feature_count: usize,
    /// A distinct name for each column.
    pub feature_names: Option<Vec<String>>,
    /// The columns that hold categories, by index.
    pub categorical: BTreeMap<usize, Categories>,
    /// A distinct name for each class; two for a binary model.
    pub class_names: Option<Vec<String>>,
}

/// What a category column's codes stand for. In a list, a category's code is its position.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Categories {
    /// The user's values are the codes themselves.
    Codes,
    /// Distinct texts.
    Text(Vec<String>),
    /// Distinct numbers or truth values as JSON spells them, from a pandas category column.
    Literals(Vec<String>),
}

impl Categories {
    /// The categories in the order of their codes, if there is a list.
    pub fn list(&self) -> Option<&[String]> {
        match self {
            Self::Codes => None,
            Self::Text(list) | Self::Literals(list) => Some(list),
        }
    }

    /// A function from a cell's text to the value that the trees test: its code, or NaN for a
    /// category that training never saw. Literals match by value, so `10.0` is `10`.
    pub fn encoder(&self) -> impl Fn(&str) -> f64 + Send + Sync + '_ {
        let key = move |text| match self {
            Self::Literals(_) => std::borrow::Cow::Owned(canonical_literal(text)),
            _ => std::borrow::Cow::Borrowed(text),
        };
        let list = self.list().unwrap_or_default().iter().enumerate();
        let codes: HashMap<_, _> = list.map(|(code, text)| (key(text), code as f64)).collect();
        move |text| {
            let code = match self {
                Self::Codes => text.trim().parse().ok(),
                Self::Text(_) => codes.get(text).copied(),
                Self::Literals(_) => codes.get(canonical_literal(text).as_str()).copied(),
            };
            code.unwrap_or(f64::NAN)
        }
    }
}

fn canonical_literal(text: &str) -> String {
    let text = text.trim();
    // Integers first: a long one would lose digits as a float.
    let number = text.parse::<i128>().map(|integer| integer.to_string());
    let number = number.or_else(|_| text.parse::<f64>().map(|real| real.to_string()));
    number.unwrap_or_else(|_| text.to_lowercase())
}

impl Schema {
    /// Nameless numeric features.
    pub fn new(feature_count: usize) -> Self {
        Self { feature_count, ..Self::default() }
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
        let loosen = |name: &str| name.trim().to_lowercase().replace(char::is_whitespace, "_");
        let mut alike: HashMap<String, Vec<usize>> = HashMap::new();
        for (column, name) in names.iter().enumerate() {
            alike.entry(loosen(name.as_ref())).or_default().push(column);
        }
        let mut taken = vec![false; names.len()];
        let find = |feature: &String| {
            let Some(candidates) = alike.get(&loosen(feature)) else {
                return Err(Error::MissingColumn(feature.clone()));
            };
            let is_exact = |&column: &usize| names[column].as_ref() == feature;
            let exact: Vec<_> = candidates.iter().copied().filter(is_exact).collect();
            match if exact.is_empty() { candidates } else { &exact }[..] {
                [column] if !std::mem::replace(&mut taken[column], true) => Ok(column),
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
        for (&feature, categories) in &self.categorical {
            if feature >= count {
                return invalid(format!("category column {feature} is past the {count} features"));
            }
            let list = categories.list().unwrap_or_default();
            check_names(&format!("categories of feature {feature}"), list, list.len())?;
            if let Categories::Literals(list) = categories {
                let is_literal = |text: &&String| {
                    text.parse::<serde_json::Number>().is_ok() || text.parse::<bool>().is_ok()
                };
                if let Some(text) = list.iter().find(|text| !is_literal(text)) {
                    return invalid(format!("category {text:?} is no number or truth value"));
                }
            }
        }
        Ok(())
    }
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
