//! The saved layout of a column. Never change these types: users' files hold their fields by
//! position and their variants by index.

use std::borrow::Cow;

use serde::{Deserialize, Serialize, Serializer};

use super::{Bin, Bins, Column, with_bins};
use crate::Error;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Column")]
pub(super) struct Saved<'a> {
    rows: usize,
    bin_count: usize,
    omitted_bin: Option<u32>,
    entry_rows: Cow<'a, [u32]>,
    bins: SavedBins<'a>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Bins")]
enum SavedBins<'a> {
    U8(Cow<'a, [u8]>),
    U16(Cow<'a, [u16]>),
    U32(Cow<'a, [u32]>),
}

impl Serialize for Column {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { rows, bin_count, omitted_bin, .. } = *self;
        let bins = match &self.bins {
            Bins::U8(bins) => SavedBins::U8(bins.into()),
            Bins::U16(bins) => SavedBins::U16(bins.into()),
            Bins::U32(bins) => SavedBins::U32(bins.into()),
        };
        let entry_rows = Cow::from(&self.entry_rows);
        Saved { rows, bin_count, omitted_bin, entry_rows, bins }.serialize(serializer)
    }
}

impl TryFrom<Saved<'_>> for Column {
    type Error = Error;

    fn try_from(saved: Saved) -> Result<Self, Error> {
        let Saved { rows, bin_count, omitted_bin, .. } = saved;
        let entry_rows = saved.entry_rows.into_owned();
        let bins = match saved.bins {
            SavedBins::U8(bins) => Bins::U8(bins.into_owned()),
            SavedBins::U16(bins) => Bins::U16(bins.into_owned()),
            SavedBins::U32(bins) => Bins::U32(bins.into_owned()),
        };
        let empty = Self::checked(&[], bin_count, omitted_bin)?;
        Error::check_limit("rows", rows, crate::MAX_ROWS)?;
        let is_stored = |bin: usize| bin < bin_count && Some(bin as u32) != omitted_bin;
        let stored = if omitted_bin.is_some() { entry_rows.len() } else { rows };
        let valid = std::mem::discriminant(&bins) == std::mem::discriminant(&empty.bins)
            && with_bins!(&bins, b => b.len() == stored && b.iter().all(|b| is_stored(b.index())))
            && entry_rows.is_sorted_by(|a, b| a < b)
            && entry_rows.last().is_none_or(|&row| omitted_bin.is_some() && (row as usize) < rows);
        if !valid {
            return Err(Error::Corrupt("a column's rows or bins are out of order or out of range"));
        }
        Ok(Self { rows, entry_rows, bins, ..empty })
    }
}
