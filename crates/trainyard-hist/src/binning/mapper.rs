//! One column's rule from values to bins.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::source::Source;
use super::summary::{Distinct, Summary};
use super::{BinParams, bounds, fit};
use crate::{Error, Table, Value};

/// Maps one column's values to bins.
///
/// A number belongs to the first bin whose upper bound is at least the number. NaN has the last bin
/// if the column had missing values, and otherwise counts as zero. In a category column the last
/// bin takes missing, negative, rare and unseen codes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "V1", into = "V1")]
pub struct BinMapper {
    categorical: bool,
    /// Upper bounds, or category codes. Both increase.
    edges: Vec<f64>,
    has_missing_bin: bool,
    common_bin: u32,
    sparse_rate: f64,
}

/// Category codes are below this.
const CODE_LIMIT: f64 = (1u64 << 31) as f64;

impl BinMapper {
    /// Fits at most `max_bins` bins to all of `values`, and one more if any is NaN.
    pub fn fit<T: Value>(values: &[T], max_bins: usize) -> Result<Self, Error> {
        let params = BinParams { max_bins, min_rows_per_bin: 1, ..BinParams::default() };
        params.check(1)?;
        Error::check_limit("rows", values.len(), crate::MAX_ROWS)?;
        let columns = [values];
        let source = Source::new(Table::from_columns(&columns)?);
        let mut summaries =
            fit::summarise(&source, 0..1, &fit::Sample::all(values.len()), |_, s| s);
        Ok(Self::numeric(&summaries.remove(0), &params))
    }

    pub(super) fn numeric(summary: &Summary, params: &BinParams) -> Self {
        let edges =
            bounds::find(&summary.distinct, params.max_bins, params.min_rows_per_bin as u64);
        let mut rest = &summary.distinct[..];
        let count = |&edge: &f64| {
            let within = rest.iter().take_while(|distinct| distinct.value <= edge).count();
            rest.split_off(..within).unwrap_or_default().iter().map(|distinct| distinct.rows).sum()
        };
        let mut counts: Vec<u64> = edges.iter().map(count).collect();
        // A column with nothing but missing values is constant.
        if summary.missing_rows > 0 && !summary.distinct.is_empty() {
            counts.push(summary.missing_rows);
        }
        Self::with_counts(false, edges, &counts)
    }

    /// `largest` is the column's largest value, which may lie outside the sample.
    pub(super) fn categorical(
        column: usize,
        summary: &Summary,
        largest: f64,
        params: &BinParams,
    ) -> Result<Self, Error> {
        let mut codes: Vec<Distinct> =
            summary.distinct.iter().filter(|code| code.value > -1.0).copied().collect();
        let mut values = codes.iter().map(|code| code.value).chain([largest.max(0.0)]);
        if let Some(value) = values.find(|value| value.fract() != 0.0 || *value >= CODE_LIMIT) {
            return Err(Error::Category { column, value });
        }
        let all_rows = summary.missing_rows + summary.distinct.iter().map(|v| v.rows).sum::<u64>();
        let coded_rows: u64 = codes.iter().map(|code| code.rows).sum();
        if codes.is_empty() && largest >= 0.0 {
            // The sample missed every code, but the column is not constant.
            codes.push(Distinct { value: largest + 0.0, rows: 0, mass: 0 });
        }
        codes.sort_by_key(|code| Reverse(code.rows));
        let (mut kept, mut kept_rows) = (0, 0);
        for code in &codes {
            let is_rare = kept >= 2 && code.rows < params.min_rows_per_bin as u64;
            if is_rare || (kept >= params.max_bins && kept_rows * 100 >= coded_rows * 99) {
                break;
            }
            kept += 1;
            kept_rows += code.rows;
        }
        codes.truncate(kept);
        codes.sort_by(|a, b| a.value.total_cmp(&b.value));
        let counts: Vec<_> = codes.iter().map(|c| c.rows).chain([all_rows - kept_rows]).collect();
        Ok(Self::with_counts(true, codes.iter().map(|code| code.value).collect(), &counts))
    }

    fn with_counts(categorical: bool, edges: Vec<f64>, counts: &[u64]) -> Self {
        let (common_bin, most) =
            (0..).zip(counts).min_by_key(|&(_, rows)| Reverse(rows)).expect("there is a bin");
        let rows: u64 = counts.iter().sum();
        let sparse_rate = if rows == 0 { 1.0 } else { *most as f64 / rows as f64 };
        let has_missing_bin = counts.len() > edges.len();
        Self { categorical, edges, has_missing_bin, common_bin, sparse_rate }
    }

    /// Joins neighbouring bins of numbers until about `max_bins` are left. Each `phase` keeps other
    /// bounds. The common bin stays alone, so that a sparse column stays sparse.
    pub(super) fn coarser(&self, max_bins: usize, phase: usize) -> Self {
        let step = self.edges.len().div_ceil(max_bins.max(1));
        if self.categorical || step <= 1 {
            return self.clone();
        }
        let common = self.common_bin as usize;
        let is_kept = |&bin: &usize| {
            let borders_common = bin == common || bin + 1 == common;
            bin % step == phase % step || borders_common || bin + 1 == self.edges.len()
        };
        let kept: Vec<_> = (0..self.edges.len()).filter(is_kept).collect();
        Self {
            edges: kept.iter().map(|&bin| self.edges[bin]).collect(),
            common_bin: kept.partition_point(|&bin| bin < common) as u32,
            ..*self
        }
    }

    /// Number of bins, that of missing values included.
    pub fn bin_count(&self) -> usize {
        self.edges.len() + usize::from(self.has_missing_bin)
    }

    /// Whether there is only one bin, so that the column cannot split.
    pub fn is_trivial(&self) -> bool {
        self.bin_count() == 1
    }

    /// Whether the column holds category codes.
    pub fn is_categorical(&self) -> bool {
        self.categorical
    }

    /// The bins' upper bounds, ending in infinity; empty for a category column.
    pub fn bounds(&self) -> &[f64] {
        if self.categorical { &[] } else { &self.edges }
    }

    /// The code that has `bin` to itself, if this is a category column.
    pub fn category(&self, bin: u32) -> Option<u32> {
        self.edges.get(bin as usize).filter(|_| self.categorical).map(|&code| code as u32)
    }

    /// The bin of missing values, if they have their own.
    pub fn missing_bin(&self) -> Option<u32> {
        self.has_missing_bin.then_some(self.edges.len() as u32)
    }

    /// The bin with the most sampled rows; the lowest on a tie.
    pub fn common_bin(&self) -> u32 {
        self.common_bin
    }

    /// The share of sampled rows in the common bin.
    pub fn sparse_rate(&self) -> f64 {
        self.sparse_rate
    }

    /// The bin of one value.
    pub fn bin(&self, value: f64) -> u32 {
        let value = if self.categorical { value.trunc() } else { value };
        if value.is_nan() {
            return self.missing_bin().unwrap_or_else(|| self.bin(0.0));
        }
        let bin = self.edges.partition_point(|&edge| edge < value);
        let is_other = self.categorical && self.edges.get(bin) != Some(&value);
        (if is_other { self.edges.len() } else { bin }) as u32
    }
}

/// The saved layout. Never change it: users' files hold its fields by position. Edges are saved as
/// their bits, because JSON has no infinity.
#[derive(Serialize, Deserialize)]
struct V1 {
    categorical: bool,
    edge_bits: Vec<u64>,
    has_missing_bin: bool,
    common_bin: u32,
    sparse_rate: f64,
}

impl From<BinMapper> for V1 {
    fn from(mapper: BinMapper) -> Self {
        let BinMapper { categorical, edges, has_missing_bin, common_bin, sparse_rate } = mapper;
        let edge_bits = edges.into_iter().map(f64::to_bits).collect();
        Self { categorical, edge_bits, has_missing_bin, common_bin, sparse_rate }
    }
}

impl TryFrom<V1> for BinMapper {
    type Error = Error;

    fn try_from(saved: V1) -> Result<Self, Error> {
        let V1 { categorical, edge_bits, has_missing_bin, common_bin, sparse_rate } = saved;
        let edges: Vec<_> = edge_bits.into_iter().map(f64::from_bits).collect();
        let is_code = |code: &f64| code.fract() == 0.0 && (0.0..CODE_LIMIT).contains(code);
        let mapper = Self { categorical, edges, has_missing_bin, common_bin, sparse_rate };
        let fault = if !mapper.edges.is_sorted_by(|a, b| a < b) {
            "a mapper's edges do not increase"
        } else if categorical && !(has_missing_bin && mapper.edges.iter().all(is_code)) {
            "a mapper's categories are not codes followed by a bin for the rest"
        } else if !categorical && mapper.edges.last() != Some(&f64::INFINITY) {
            "a mapper's bounds do not end in infinity"
        } else if common_bin as usize >= mapper.bin_count() || !(0.0..=1.0).contains(&sparse_rate) {
            "a mapper's common bin or its share is out of range"
        } else {
            return Ok(mapper);
        };
        Err(Error::Corrupt(fault))
    }
}
