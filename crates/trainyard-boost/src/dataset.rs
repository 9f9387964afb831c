//! Borrowed rows to learn from or to validate on.

use std::borrow::Cow;

use ndarray::{Array2, ArrayView2, ArrayViewMut2};
use trainyard_hist::{
    BinMapper, BinParams, BinnedTable, Cluster, Error as InputError, Shape, Table,
};

use crate::{Error, Model, memory};

/// A table in any layout. Arrays, views, [`Table`]s and [`BinnedTable`]s convert into it.
#[derive(Clone, Copy, Debug)]
pub enum Features<'a> {
    /// Raw values.
    F32(Table<'a, f32>),
    /// Raw values.
    F64(Table<'a, f64>),
    /// Rows binned earlier, perhaps chunk by chunk. `Params::bins` does not apply to them.
    Binned(&'a BinnedTable),
}

macro_rules! from_raw {
    ($($variant:ident: $($source:ty),*;)*) => {$($(
        impl<'a> From<$source> for Features<'a> {
            fn from(table: $source) -> Self {
                Self::$variant(table.into())
            }
        }
    )*)*};
}
from_raw! {
    F32: Table<'a, f32>, ArrayView2<'a, f32>, &'a Array2<f32>;
    F64: Table<'a, f64>, ArrayView2<'a, f64>, &'a Array2<f64>;
}

impl<'a> From<&'a BinnedTable> for Features<'a> {
    fn from(table: &'a BinnedTable) -> Self {
        Self::Binned(table)
    }
}

impl Features<'_> {
    /// The numbers of rows and columns.
    pub fn shape(&self) -> Shape {
        match self {
            Self::F32(table) => table.shape(),
            Self::F64(table) => table.shape(),
            Self::Binned(table) => Shape { rows: table.rows(), columns: table.mappers().len() },
        }
    }
}

/// Rows with their labels, and perhaps weights.
#[derive(Clone, Copy, Debug)]
pub struct Dataset<'a> {
    pub(crate) features: Features<'a>,
    pub(crate) labels: &'a [f64],
    pub(crate) weights: Option<&'a [f64]>,
}

impl<'a> Dataset<'a> {
    /// One label for each row. Classes are numbered from 0.
    pub fn new(features: impl Into<Features<'a>>, labels: &'a [f64]) -> Self {
        Self { features: features.into(), labels, weights: None }
    }

    /// One weight for each row, finite and not negative. A row of weight zero has no effect.
    pub fn weighted(self, weights: &'a [f64]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    pub(crate) fn check_lengths_and_weights(&self) -> Result<(), InputError> {
        let rows = self.features.shape().rows;
        InputError::check_length("labels", rows, self.labels.len())?;
        self.weights.map_or(Ok(()), |weights| InputError::check_weights(rows, weights, 0))
    }

    pub(crate) fn fit_bins(
        &self,
        params: &BinParams,
        cluster: &dyn Cluster,
    ) -> Result<Cow<'a, BinnedTable>, Error> {
        Ok(match self.features {
            Features::F32(table) => {
                Cow::Owned(BinnedTable::fit_shard(table, self.weights, params, cluster)?)
            }
            Features::F64(table) => {
                Cow::Owned(BinnedTable::fit_shard(table, self.weights, params, cluster)?)
            }
            Features::Binned(table) => Cow::Borrowed(table),
        })
    }

    pub(crate) fn bin_with(&self, mappers: &[BinMapper]) -> Result<Cow<'a, BinnedTable>, Error> {
        let mut binned = BinnedTable::new(mappers.to_vec());
        match self.features {
            Features::F32(table) => binned.append(table)?,
            Features::F64(table) => binned.append(table)?,
            Features::Binned(table) if table.mappers() == mappers => {
                return Ok(Cow::Borrowed(table));
            }
            Features::Binned(_) => return Err(Error::OtherMappers),
        }
        Ok(Cow::Owned(binned))
    }

    /// The model's raw scores, output by output.
    pub(crate) fn raw_scores(&self, model: &Model) -> Result<Vec<f64>, Error> {
        let shape = (model.output().width(), self.labels.len());
        InputError::check_limit(
            "scores, rows times outputs,",
            shape.0.saturating_mul(shape.1),
            MAX_SCORES,
        )?;
        let mut scores = memory::zeros("scores", shape.1, shape.0)?;
        let by_row =
            ArrayViewMut2::from_shape(shape, &mut scores).expect("the sizes agree").reversed_axes();
        match self.features {
            _ if model.rounds() == 0 => {}
            Features::F32(table) => model.add_raw_scores(0..model.rounds(), table, by_row)?,
            Features::F64(table) => model.add_raw_scores(0..model.rounds(), table, by_row)?,
            Features::Binned(_) => {
                return Err(Error::Continue("its trees need raw values, not bins".into()));
            }
        }
        Ok(scores)
    }
}

/// Most scores on one rank: 32 GB of them.
const MAX_SCORES: usize = u32::MAX as usize;
