//! Borrowed rows to learn from or to validate on.

use std::borrow::Cow;

use ndarray::{Array2, ArrayView2, ArrayViewMut2};
use trainyard_hist::{
    BinMapper, BinParams, BinnedTable, Cluster, Error as InputError, Shape, Table,
};

use crate::exact::Weights;
use crate::loss::{Labels, Loss, Targets};
use crate::model::Link;
use crate::ranking::Queries;
use crate::{Error, Model, memory};

/// Just above the logarithm of the largest label.
const MAX_LOGARITHM: f64 = 70.0;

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

/// Rows with their labels, and perhaps weights, offsets and queries.
#[derive(Clone, Copy, Debug)]
pub struct Dataset<'a> {
    pub(crate) features: Features<'a>,
    pub(crate) labels: &'a [f64],
    pub(crate) weights: Option<&'a [f64]>,
    pub(crate) offsets: Option<&'a [f64]>,
    pub(crate) queries: Option<&'a [usize]>,
}

/// What checking a [`Dataset`] works out.
pub(crate) struct Checked {
    pub weights: Weights,
    pub queries: Option<Queries>,
}

impl Checked {
    pub fn targets<'a>(&'a self, labels: &'a [f64], cluster: &'a dyn Cluster) -> Targets<'a> {
        Targets { labels, weights: &self.weights, queries: self.queries.as_ref(), cluster }
    }
}

impl<'a> Dataset<'a> {
    /// One label for each row. Classes are numbered from 0.
    pub fn new(features: impl Into<Features<'a>>, labels: &'a [f64]) -> Self {
        Self { features: features.into(), labels, weights: None, offsets: None, queries: None }
    }

    /// Rows without features, for [`Params::measure`](crate::Params::measure).
    pub fn of_labels(labels: &'a [f64]) -> Self {
        let none = ArrayView2::<f64>::from_shape((labels.len(), 0), &[]).expect("it has no cells");
        Self::new(none, labels)
    }

    /// One weight for each row, finite and not negative. A row of weight zero has no effect.
    pub fn weighted(self, weights: &'a [f64]) -> Self {
        Self { weights: Some(weights), ..self }
    }

    /// Raw scores that the model adds to, such as the logarithm of an exposure: the rows of output
    /// 0, then of output 1, and so on. They replace the initial constant. They are no part of the
    /// model, so add them to its raw scores when you predict.
    pub fn with_offsets(self, offsets: &'a [f64]) -> Self {
        Self { offsets: Some(offsets), ..self }
    }

    /// The number of rows in each query, in order. A query's rows are ranked among themselves.
    pub fn with_queries(self, sizes: &'a [usize]) -> Self {
        Self { queries: Some(sizes), ..self }
    }

    /// Checks all but the features. Every rank fails together.
    pub(crate) fn check(&self, loss: &dyn Loss, cluster: &dyn Cluster) -> Result<Checked, Error> {
        cluster.agree_on_count("weight columns", self.weights.iter().len())?;
        cluster.agree_on_count("offset columns", self.offsets.iter().len())?;
        cluster.agree_on_count("lists of queries", self.queries.iter().len())?;
        let queries = cluster.agree(self.check_own_rows(loss))?;
        let weights = Weights::new(self.weights, self.labels.len(), cluster);
        InputError::check_not_empty(cluster.shard(self.labels.len()).total, weights.rows)?;
        Ok(Checked { weights, queries })
    }

    fn check_own_rows(&self, loss: &dyn Loss) -> Result<Option<Queries>, Error> {
        let rows = self.features.shape().rows;
        InputError::check_length("labels", rows, self.labels.len())?;
        self.weights.map_or(Ok(()), |weights| InputError::check_weights(rows, weights, 0))?;
        loss.labels().check(self.labels)?;
        if let Some(offsets) = self.offsets {
            let expected = rows.saturating_mul(loss.output().width());
            InputError::check_length("offsets", expected, offsets.len())?;
            if let Err(Error::Label { row, label, .. }) = Labels::Numbers.check(offsets) {
                return Err(Error::Offset { row: row % rows, offset: label });
            }
            if matches!(loss.output().traits().link, Link::Exp)
                && let Some(row) = offsets.iter().position(|&offset| offset > MAX_LOGARITHM)
            {
                return Err(Error::OffsetNotLogarithm { row, offset: offsets[row] });
            }
        }
        self.queries.map(|sizes| Queries::new(sizes, rows)).transpose()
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

    /// The offsets, or zeros.
    pub(crate) fn starting_scores(&self, outputs: usize) -> Result<Vec<f64>, Error> {
        let count = outputs.saturating_mul(self.labels.len());
        InputError::check_limit("scores, rows times outputs,", count, MAX_SCORES)?;
        let mut scores = memory::zeros("scores", self.labels.len(), outputs)?;
        if let Some(offsets) = self.offsets {
            scores.copy_from_slice(offsets);
        }
        Ok(scores)
    }

    /// `scores` are output by output.
    pub(crate) fn add_raw_scores(&self, model: &Model, scores: &mut [f64]) -> Result<(), Error> {
        let shape = (model.output().width(), self.labels.len());
        let by_row =
            ArrayViewMut2::from_shape(shape, scores).expect("the sizes agree").reversed_axes();
        match self.features {
            _ if model.rounds() == 0 => {}
            Features::F32(table) => model.add_raw_scores(0..model.rounds(), table, by_row)?,
            Features::F64(table) => model.add_raw_scores(0..model.rounds(), table, by_row)?,
            Features::Binned(_) => {
                return Err(Error::Continue("its trees need raw values, not bins".into()));
            }
        }
        Ok(())
    }
}

/// Most scores on one rank: 32 GB of them.
const MAX_SCORES: usize = u32::MAX as usize;
