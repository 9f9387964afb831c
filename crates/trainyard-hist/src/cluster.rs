//! The seam between one process and many.

use std::fmt::{Debug, Display};
use std::ops::Range;

use bytemuck::Pod;

use crate::Error;

/// Processes that each hold a shard of the rows; the table is the shards joined in rank order.
///
/// Every rank makes the same calls in the same order. Calls never overlap, but may come from any
/// thread of the rayon pool.
pub trait Cluster: Debug + Sync {
    /// This process's number, from 0.
    fn rank(&self) -> usize;

    /// Number of processes.
    fn size(&self) -> usize;

    /// Replaces each value with its sum over all ranks.
    fn sum(&self, values: &mut [i64]);

    /// Every rank's bytes, in rank order.
    fn gather(&self, bytes: &[u8]) -> Vec<Vec<u8>>;
}

/// One process with all the rows.
#[derive(Clone, Copy, Debug, Default)]
pub struct Alone;

impl Cluster for Alone {
    fn rank(&self) -> usize {
        0
    }

    fn size(&self) -> usize {
        1
    }

    fn sum(&self, _: &mut [i64]) {}

    fn gather(&self, bytes: &[u8]) -> Vec<Vec<u8>> {
        vec![bytes.to_vec()]
    }
}

/// Where one rank's rows lie in the joined table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shard {
    /// This rank's rows.
    pub rows: Range<usize>,
    /// Rows on all ranks.
    pub total: usize,
}

impl dyn Cluster + '_ {
    /// Every rank's values, in rank order.
    pub fn gather_values<T: Pod>(&self, values: &[T]) -> Vec<Vec<T>> {
        let decode = |bytes: Vec<u8>| {
            bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
        };
        self.gather(bytemuck::cast_slice(values)).into_iter().map(decode).collect()
    }

    /// Places this rank's `rows` among everyone's.
    pub fn shard(&self, rows: usize) -> Shard {
        let mut counts = vec![0; self.size()];
        counts[self.rank()] = rows as i64;
        self.sum(&mut counts);
        let first = counts[..self.rank()].iter().sum::<i64>() as usize;
        Shard { rows: first..first + rows, total: counts.iter().sum::<i64>() as usize }
    }

    /// Fails on every rank, with the first failed rank's message, if `result` failed on any. A rank
    /// that returned early on its own would leave the others waiting.
    pub fn agree<T, E: Display + From<Error>>(&self, result: Result<T, E>) -> Result<T, E> {
        if self.size() == 1 {
            return result;
        }
        // The leading byte tells a failure with an empty message from success.
        let report = result.as_ref().err().map(|error| format!("!{error}")).unwrap_or_default();
        let reports = self.gather(report.as_bytes());
        match reports.iter().position(|report| !report.is_empty()) {
            Some(rank) => {
                let message = String::from_utf8_lossy(&reports[rank][1..]).into_owned();
                Err(Error::Rank { rank, message }.into())
            }
            None => result,
        }
    }

    /// Fails on every rank unless all have rank 0's count of `what`.
    pub fn agree_on_count(&self, what: &'static str, count: usize) -> Result<(), Error> {
        let expected = self.gather_values(&[count as u64])[0][0] as usize;
        self.agree(Error::check_length(what, expected, count))
    }
}
