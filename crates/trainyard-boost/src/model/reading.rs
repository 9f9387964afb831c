//! What a model records of the table that it was trained on, beyond names and categories.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use trainyard_base::spelling::Conventions;

use super::Categories;

/// How the training table was read. The trees need none of this; a reader of tables follows it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reading {
    /// The features that are more than plain numbers or texts, by index.
    pub contents: BTreeMap<usize, Content>,
    /// For columns of text, the spellings that training took for a listed category. LightGBM
    /// compares texts exactly, so an export lists these too.
    pub other_spellings: BTreeMap<usize, Vec<String>>,
    /// How its text was spelled.
    pub conventions: Conventions,
    /// Whether it was a LibSVM file that counts from 1, so that feature 0 stands for nothing.
    pub counts_from_one: bool,
    /// The column that was added to the raw scores in training, and must be in prediction.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<String>,
}

/// What a feature's numbers stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Content {
    /// Days since the start of 1970 in UTC, with the time of day as their fraction.
    Instant,
    /// The seconds of a duration, or since midnight.
    Duration,
    /// Nothing. It keeps the place of a column that was left out of a table without names.
    LeftOut,
}

/// The category lists of a LightGBM model that fit more than one choice of columns.
///
/// pandas gives a list to each column of its category type, in the columns' order, and LightGBM
/// saves no more than that. The table that is predicted shows which columns they are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct UnplacedLists {
    /// The lists, in order.
    pub lists: Vec<Categories>,
    /// The features whose training values may have been positions in a list.
    pub candidates: BTreeMap<usize, Candidate>,
}

/// A feature that may have a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Candidate {
    /// Its least and greatest value in training, unless it was constant.
    pub range: Option<[u32; 2]>,
    /// Whether the trees take it for categories. An ordered category is a number to them.
    pub is_categorical: bool,
}

impl Candidate {
    /// Whether its values are all positions in this list.
    pub fn fits(self, list: &Categories) -> bool {
        let length = list.list().unwrap_or_default().len();
        self.range.is_none_or(|[_, greatest]| (greatest as usize) < length)
    }
}
