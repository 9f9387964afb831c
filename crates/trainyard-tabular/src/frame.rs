//! A table as it was read.

use std::mem;

use trainyard_boost::model::Schema;
use trainyard_hist::{Alone, Cluster};
use trainyard_io::IntoInput;
use trainyard_io::table::libsvm::Sparse;
use trainyard_io::table::{self, Column, Numbers, Opened, Options, Reader, Rows, Table, Type};

use crate::roles::Selection;
use crate::{Error, Plan, Result, Roles, features, labels, totals};

/// Every column costs memory, so past this many a LibSVM file needs an entry for each on average.
const FREE_SPARSE_COLUMNS: usize = 1 << 17;

/// A file's columns, sorted by their roles. Categories and classes are still the file's own.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The features.
    pub cells: Cells,
    /// The labels, if the roles or the format name them.
    pub label: Option<Column>,
    /// The weights, each finite and not negative.
    pub weights: Option<Vec<f64>>,
    /// The rows' count and places.
    pub rows: Rows,
    /// Which column was taken for what.
    pub plan: Plan,
}

/// The features of a [`Frame`].
#[derive(Clone, Debug)]
pub enum Cells {
    /// From CSV or Parquet.
    Columns(Vec<Column>),
    /// From LibSVM, less its labels; and the columns that hold category codes.
    Sparse(Sparse, Vec<usize>),
}

impl Frame {
    /// Reads a table. A column of words holds categories.
    pub fn read(input: impl IntoInput, options: &Options, roles: &Roles) -> Result<Self> {
        Self::read_for(None, input, options, roles, &Alone)
    }

    /// With a model's `schema`, that decides which columns are features and how cells are read.
    pub(crate) fn read_for(
        schema: Option<&Schema>,
        input: impl IntoInput,
        options: &Options,
        roles: &Roles,
        cluster: &dyn Cluster,
    ) -> Result<Self> {
        let options = schema.map_or_else(
            || roles.expecting(options),
            |schema| features::expecting(schema, options),
        );
        let frame = match table::open(input, &options)? {
            Opened::Columns(reader) => Self::from_columns(reader, roles, schema)?,
            Opened::Sparse(reader) => Self::from_sparse(reader.read()?, roles, schema, cluster)?,
        };
        frame.with_rows(cluster)
    }

    /// Fails if no rank has a row.
    pub(crate) fn with_rows(self, cluster: &dyn Cluster) -> Result<Self> {
        if cluster.shard(self.rows.len()).total == 0 {
            return Err(Error::unfit(self.rows.file(), "the table has no rows"));
        }
        Ok(self)
    }

    pub(crate) fn from_columns(
        reader: Reader,
        roles: &Roles,
        schema: Option<&Schema>,
    ) -> Result<Self> {
        let Selection { features, label, weight, plan } = roles.select(&reader, schema)?;
        if features.is_empty() {
            let cause = "no column is left to learn from";
            return Err(Error::unfit(reader.place(), cause));
        }
        let mut wanted = match schema {
            Some(schema) => {
                let mut wanted = features::wanted(schema, &features);
                wanted.extend(label.map(|column| (column, labels::wanted(schema))));
                wanted
            }
            None => {
                let mut types = vec![Type::Auto; reader.names().len()];
                label.into_iter().for_each(|column| types[column] = Type::Label);
                for name in &roles.categorical {
                    types[reader.find(name)?] = Type::Text;
                }
                let columns = features.into_iter().chain(label);
                columns.map(|column| (column, types[column].clone())).collect()
            }
        };
        wanted.extend(weight.map(|column| (column, Type::Number)));
        let Table { mut columns, rows } = reader.read(&wanted)?;
        totals::refuse(&columns, &rows)?;
        let weights = weight.and_then(|_| columns.pop());
        let weights = weights.map(|column| checked_weights(column, &rows)).transpose()?;
        let label = label.and_then(|_| columns.pop());
        Ok(Self { cells: Cells::Columns(columns), label, weights, rows, plan })
    }

    pub(crate) fn from_sparse(
        mut sparse: Sparse,
        roles: &Roles,
        schema: Option<&Schema>,
        cluster: &dyn Cluster,
    ) -> Result<Self> {
        let (rows, entries) = (sparse.rows.clone(), cluster.shard(sparse.indices.len()).total);
        let widths = cluster.gather_values(&[sparse.columns]).concat();
        sparse.set_columns(widths.into_iter().fold(0, usize::max));
        if let Some(schema) = schema {
            features::fit_sparse(&mut sparse, schema)?;
        } else if sparse.columns > entries.max(FREE_SPARSE_COLUMNS) {
            let cause = format!(
                "the indices reach {}, with only {entries} entries; number the columns without gaps",
                sparse.columns - 1
            );
            return Err(Error::unfit(rows.file(), cause));
        }
        let (plan, categorical) = roles.select_sparse(&rows.file(), sparse.columns)?;
        let values = Numbers::F64(mem::take(&mut sparse.labels));
        let label = Some(Column { name: "label".into(), values, categories: None, unknown: 0 });
        Ok(Self { cells: Cells::Sparse(sparse, categorical), label, weights: None, rows, plan })
    }
}

fn checked_weights(column: Column, rows: &Rows) -> Result<Vec<f64>> {
    let weights = column.values.into_f64();
    let Err(trainyard_hist::Error::Weight { row, weight }) =
        trainyard_hist::Error::check_weights(rows.len(), &weights, 0)
    else {
        return Ok(weights);
    };
    let found = if weight.is_nan() { "missing".into() } else { weight.to_string() };
    let cause = format!("the weight is {found}, but must be finite and not negative");
    Err(Error::unfit(rows.place(row), cause))
}
