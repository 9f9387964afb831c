//! Which splits are allowed.

use serde::{Deserialize, Serialize};

use crate::{BinMapper, Error};

/// The way that predictions must move as a feature grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Monotone {
    /// Never down.
    Increasing,
    /// Never up.
    Decreasing,
}

/// Limits and penalties of the split search. The defaults are LightGBM's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SplitParams {
    /// Fewest rows in a leaf. Default 20.
    pub min_rows: usize,
    /// Least hessian sum in a leaf. Default 0.001.
    pub min_hessian: f64,
    /// A split must gain more than this. Default 0.
    pub min_gain: f64,
    /// L1 penalty on leaf values. Default 0.
    pub l1: f64,
    /// L2 penalty on leaf values. Default 0.
    pub l2: f64,
    /// Largest size of a leaf's value. Default no limit.
    #[serde(with = "trainyard_base::any_float::optional")]
    pub max_step: Option<f64>,
    /// Constrained features, by column.
    pub monotone: Vec<(usize, Monotone)>,
    /// A category column of at most this many bins is split one category against the rest.
    /// Default 4.
    pub max_one_hot_bins: usize,
    /// Most categories on the left of a split. Default 32.
    pub max_category_set: usize,
    /// A category with fewer rows in the leaf stays on the right. Default 10.
    pub min_category_rows: usize,
    /// Fewest rows between two sets that are tried, and on the right. Default 100.
    pub min_category_group: usize,
    /// Added to each category's hessian when they are ranked. Default 10.
    pub category_smoothing: f64,
    /// Added to `l2` for splits on sets of categories. Default 10.
    pub category_l2: f64,
}

impl Default for SplitParams {
    fn default() -> Self {
        Self {
            min_rows: 20,
            min_hessian: 1e-3,
            min_gain: 0.0,
            l1: 0.0,
            l2: 0.0,
            max_step: None,
            monotone: Vec::new(),
            max_one_hot_bins: 4,
            max_category_set: 32,
            min_category_rows: 10,
            min_category_group: 100,
            category_smoothing: 10.0,
            category_l2: 10.0,
        }
    }
}

impl SplitParams {
    pub(crate) fn check(&self) -> Result<(), Error> {
        for (name, value) in [
            ("min_hessian", self.min_hessian),
            ("min_gain", self.min_gain),
            ("l1", self.l1),
            ("l2", self.l2),
            ("category_smoothing", self.category_smoothing),
            ("category_l2", self.category_l2),
        ] {
            Error::check_parameter(
                name,
                value,
                "between 0 and 1e100",
                (0.0..=1e100).contains(&value),
            )?;
        }
        let step = self.max_step.unwrap_or(f64::INFINITY);
        Error::check_parameter("max_step", step, "positive", step > 0.0)?;
        Error::check_parameter("max_category_set", 0.0, "at least 1", self.max_category_set > 0)
    }

    /// Each column's constraint.
    pub(crate) fn constraints(
        &self,
        mappers: &[BinMapper],
    ) -> Result<Vec<Option<Monotone>>, Error> {
        let mut constraints = vec![None; mappers.len()];
        for &(column, direction) in &self.monotone {
            Error::check_index("monotone column", column, mappers.len())?;
            if mappers[column].is_categorical() {
                return Err(Error::MonotoneCategory(column));
            }
            if constraints[column].replace(direction).is_some_and(|other| other != direction) {
                return Err(Error::MonotoneBothWays(column));
            }
        }
        Ok(constraints)
    }
}
