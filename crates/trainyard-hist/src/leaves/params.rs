//! Settings for growing trees.

use serde::{Deserialize, Serialize};

use crate::{Error, SparseLayout, SplitParams};

/// The size of a tree, its splits, and the memory spent on finding them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TreeParams {
    /// Most leaves. Default 31.
    pub max_leaves: usize,
    /// Most splits above a leaf. Default no limit.
    pub max_depth: Option<usize>,
    /// Which splits are allowed.
    pub split: SplitParams,
    /// Bytes of histograms kept so that a child can be found by subtraction. Past it they are
    /// rebuilt from the rows, with the same result. Default 256 MiB.
    pub histogram_bytes: usize,
    /// How sparse columns are stored, which changes only the speed.
    pub sparse_layout: SparseLayout,
}

impl Default for TreeParams {
    fn default() -> Self {
        Self {
            max_leaves: 31,
            max_depth: None,
            split: SplitParams::default(),
            histogram_bytes: 256 << 20,
            sparse_layout: SparseLayout::Auto,
        }
    }
}

impl TreeParams {
    /// Fails on settings that no table allows.
    pub fn check(&self) -> Result<(), Error> {
        self.split.check()?;
        Error::check_parameter(
            "max_leaves",
            self.max_leaves as f64,
            "at least 2",
            self.max_leaves >= 2,
        )?;
        Error::check_limit("leaves", self.max_leaves, crate::MAX_LEAVES)?;
        Error::check_parameter("max_depth", 0.0, "at least 1", self.max_depth != Some(0))
    }
}

/// The part of the table that one tree learns from. The default is all of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Subset<'a> {
    /// A flag for each row. The other rows follow the splits, but count in no sum.
    pub rows: Option<&'a [bool]>,
    /// A flag for each column.
    pub features: Option<&'a [bool]>,
    /// The tree's number, which varies the rounding of its gradients.
    pub tree: usize,
}
