//! Owned feature values, and their borrowed form.

use trainyard_boost::{Features, Shape, Table};
use trainyard_hist::{BinParams, BinnedTable, Cluster};
use trainyard_io::table::libsvm::Sparse;
use trainyard_io::table::{Matrix, Numbers};

use crate::Result;

#[derive(Clone, Debug)]
pub(crate) enum Values {
    Columns(Matrix),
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
    pub fn slices(&self) -> Slices<'_> {
        match self {
            Self::Columns(Matrix::F32(columns)) => {
                Slices::F32(columns.iter().map(Vec::as_slice).collect())
            }
            Self::Columns(Matrix::F64(columns)) => {
                Slices::F64(columns.iter().map(Vec::as_slice).collect())
            }
            Self::Sparse(sparse) => Slices::Sparse(sparse),
            Self::Binned(table) => Slices::Binned(table),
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
