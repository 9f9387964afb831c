//! Owned feature values, and their borrowed form.

use std::collections::BTreeSet;

use trainyard_boost::{Features, Shape, Table};
use trainyard_hist::{BinParams, BinnedTable, Cluster};
use trainyard_io::table::libsvm::Sparse;
use trainyard_io::table::{Column, Matrix, Numbers};

use crate::Result;

#[derive(Clone, Debug)]
pub(crate) enum Values {
    /// Each feature's position among the matrix's columns.
    Columns(Matrix, Vec<usize>),
    Sparse(Sparse),
    Binned(BinnedTable),
}

/// A table borrows a list of its columns, and that list needs an owner.
#[derive(Debug)]
pub(crate) enum Slices<'a> {
    F32(Vec<&'a [f32]>),
    F64(Vec<&'a [f64]>),
    Sparse(&'a Sparse),
    Binned(&'a BinnedTable),
}

impl Values {
    /// A table of `width` features, of which those that have no column are missing throughout.
    pub fn new(width: usize, rows: usize, columns: Vec<(usize, Numbers)>) -> Self {
        let mut positions = vec![columns.len(); width];
        columns.iter().enumerate().for_each(|(at, &(feature, _))| positions[feature] = at);
        let missing = (columns.len() < width).then(|| Numbers::F32(vec![f32::NAN; rows]));
        let columns = columns.into_iter().map(|(_, values)| values);
        Self::Columns(Matrix::new(columns.chain(missing)), positions)
    }

    pub fn slices(&self) -> Slices<'_> {
        match self {
            Self::Columns(Matrix::F32(columns), positions) => {
                Slices::F32(positions.iter().map(|&at| &columns[at][..]).collect())
            }
            Self::Columns(Matrix::F64(columns), positions) => {
                Slices::F64(positions.iter().map(|&at| &columns[at][..]).collect())
            }
            Self::Sparse(sparse) => Slices::Sparse(sparse),
            Self::Binned(table) => Slices::Binned(table),
        }
    }

    /// The features that have no value in any row of any rank. LibSVM has zeros, and so none.
    pub fn empty_features(&self, width: usize, cluster: &dyn Cluster) -> Vec<usize> {
        let has_any = |feature: usize| match self {
            Self::Columns(Matrix::F32(all), at) => all[at[feature]].iter().any(|x| !x.is_nan()),
            Self::Columns(Matrix::F64(all), at) => all[at[feature]].iter().any(|x| !x.is_nan()),
            Self::Sparse(_) | Self::Binned(_) => true,
        };
        let mut ranks: Vec<i64> = (0..width).map(|feature| has_any(feature).into()).collect();
        cluster.sum(&mut ranks);
        (0..width).filter(|&feature| ranks[feature] == 0).collect()
    }

    /// The different codes that a feature holds, in rising order. In LibSVM an absent entry is 0.
    pub fn codes(&self, feature: usize) -> Vec<u32> {
        fn different<T: Copy + Into<f64>>(values: impl Iterator<Item = T>) -> Vec<u32> {
            let present = values.map(Into::into).filter(|&value: &f64| value >= 0.0);
            present.map(|code| code as u32).collect::<BTreeSet<_>>().into_iter().collect()
        }
        match self {
            Self::Columns(Matrix::F32(all), at) => different(all[at[feature]].iter().copied()),
            Self::Columns(Matrix::F64(all), at) => different(all[at[feature]].iter().copied()),
            Self::Sparse(Sparse { indices, values, .. }) => {
                let entries = (0..indices.len()).filter(|&at| indices[at] as usize == feature);
                different(entries.map(|entry| value_at(values, entry)).chain([0.0]))
            }
            Self::Binned(_) => unreachable!("codes are counted before they are binned"),
        }
    }

    pub fn bin(
        &self,
        weights: Option<&[f64]>,
        params: &BinParams,
        cluster: &dyn Cluster,
    ) -> Result<BinnedTable> {
        Ok(match self.slices().features()? {
            Features::F32(table) => BinnedTable::fit_shard(table, weights, params, cluster)?,
            Features::F64(table) => BinnedTable::fit_shard(table, weights, params, cluster)?,
            Features::Binned(table) => table.clone(),
        })
    }
}

impl Slices<'_> {
    pub fn features(&self) -> Result<Features<'_>> {
        Ok(match self {
            Self::F32(columns) => Table::from_columns(columns)?.into(),
            Self::F64(columns) => Table::from_columns(columns)?.into(),
            Self::Sparse(Sparse { offsets, indices, values, columns, rows, .. }) => {
                let shape = Shape { rows: rows.len(), columns: *columns };
                match values {
                    Numbers::F32(values) => {
                        Table::from_csr(shape, offsets, indices, values)?.into()
                    }
                    Numbers::F64(values) => {
                        Table::from_csr(shape, offsets, indices, values)?.into()
                    }
                }
            }
            Self::Binned(table) => Features::Binned(table),
        })
    }
}

/// A column of categories with each replaced by its entry in `values`.
pub(crate) fn looked_up(column: &Column, values: &[f64]) -> Numbers {
    let cells = column.codes().map(|code| code.map_or(f64::NAN, |code| values[code]));
    if values.iter().all(|&value| value.is_nan() || f64::from(value as f32) == value) {
        Numbers::F32(cells.map(|value| value as f32).collect())
    } else {
        Numbers::F64(cells.collect())
    }
}

pub(crate) fn value_at(values: &Numbers, entry: usize) -> f64 {
    match values {
        Numbers::F32(values) => values[entry].into(),
        Numbers::F64(values) => values[entry],
    }
}
