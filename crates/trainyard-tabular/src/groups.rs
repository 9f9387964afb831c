//! Which rows belong together: as a query to rank, or as a group that is held out whole.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use trainyard_boost::{Error as TrainingError, query_sizes};
use trainyard_hist::Cluster;
use trainyard_io::table::libsvm::{self, Sparse};
use trainyard_io::table::{Column, Rows};

use crate::{Error, Result};

/// Nothing is checked or read before it is needed, since most jobs need no groups.
#[derive(Clone, Debug, Default)]
pub(crate) enum Groups {
    #[default]
    Absent,
    /// Each row's, from a column or from `qid:`.
    Ids(Vec<Option<u64>>),
    /// A file of the queries' sizes.
    Sizes(PathBuf),
}

impl Groups {
    /// Ids are hashes of the cells, and so the same on every rank.
    pub fn of_column(column: &Column) -> Self {
        let hash = |text: &String| {
            let mix = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
            let text = trainyard_base::spelling::category(text);
            (!text.is_empty()).then(|| text.bytes().fold(0xcbf2_9ce4_8422_2325, mix))
        };
        let ids: Vec<_> = column.categories.iter().flatten().map(hash).collect();
        Self::Ids(column.codes().map(|code| ids[code?]).collect())
    }

    pub fn of_sparse(sparse: &mut Sparse) -> Self {
        if sparse.query_ids.is_empty() {
            Self::Absent
        } else {
            Self::Ids(std::mem::take(&mut sparse.query_ids))
        }
    }

    /// If the table itself has none, those of a `.query` file beside it.
    pub fn or_beside(self, table: Option<&Path>) -> Self {
        match self {
            Self::Absent => table.and_then(libsvm::query_file).map_or(Self::Absent, Self::Sizes),
            found => found,
        }
    }

    /// Each row's group.
    pub fn ids(&self, rows: &Rows, cluster: &dyn Cluster) -> Result<Option<Vec<u64>>> {
        let first_row = cluster.shard(rows.len()).rows.start;
        let ids = match self {
            Self::Absent => None,
            Self::Ids(ids) => Some(present(ids, rows)?),
            Self::Sizes(path) => {
                let (mut ids, sizes) = (Vec::new(), read_sizes(path, rows)?);
                for size in sizes {
                    ids.resize(ids.len() + size, (first_row + ids.len()) as u64);
                }
                Some(ids)
            }
        };
        on_all_ranks(ids, rows, cluster)
    }

    /// The size of each query. Its rows must follow one another, on one rank.
    pub fn queries(&self, rows: &Rows, cluster: &dyn Cluster) -> Result<Option<Vec<usize>>> {
        let ids = if let Self::Ids(ids) = self { present(ids, rows)? } else { Vec::new() };
        let runs = ids.chunk_by(|a, b| a == b);
        let all = cluster.gather_values(&runs.map(|run| run[0]).collect::<Vec<_>>());
        let earlier: HashSet<_> = all[..cluster.rank()].iter().flatten().collect();
        let refuse = |row, cause| Err(Error::unfit(rows.place(row), cause));
        let shared = ids.iter().position(|id| earlier.contains(id));
        let of_ids = cluster.agree(match (shared, query_sizes(&ids)) {
            (Some(row), _) => refuse(
                row,
                "this query has rows on an earlier rank too; give each query to one rank",
            ),
            (_, Err(TrainingError::SplitQuery { row })) => {
                refuse(row, "this query began earlier, with others between; sort the rows by query")
            }
            (_, sizes) => sizes.map_err(Error::from),
        })?;
        let sizes = match self {
            Self::Absent => None,
            Self::Ids(_) => Some(of_ids),
            Self::Sizes(path) => Some(read_sizes(path, rows)?),
        };
        on_all_ranks(sizes, rows, cluster)
    }
}

/// An empty part shows no `qid:`, but has groups if the other parts do.
fn on_all_ranks<T>(
    ours: Option<Vec<T>>,
    rows: &Rows,
    cluster: &dyn Cluster,
) -> Result<Option<Vec<T>>> {
    match (cluster.shard(ours.is_some().into()).total, ours) {
        (0, _) => Ok(None),
        (_, None) if !rows.is_empty() => {
            Err(Error::unfit(rows.file(), "other ranks have queries, and this part has none"))
        }
        (_, ours) => Ok(Some(ours.unwrap_or_default())),
    }
}

fn present(ids: &[Option<u64>], rows: &Rows) -> Result<Vec<u64>> {
    let cause = "the row has no group: its cell is empty, or it has no qid that is a whole number";
    ids.iter()
        .enumerate()
        .map(|(row, id)| id.ok_or_else(|| Error::unfit(rows.place(row), cause)))
        .collect()
}

fn read_sizes(path: &Path, rows: &Rows) -> Result<Vec<usize>> {
    Ok(libsvm::read_query_sizes(path, rows.len())?)
}
