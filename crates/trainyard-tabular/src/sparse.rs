//! LibSVM files, which state neither their width nor the number of their first column.

use std::collections::BTreeMap;
use std::sync::Arc;

use trainyard_boost::model::{self, Schema};
use trainyard_hist::Cluster;
use trainyard_io::table::libsvm::Sparse;
use trainyard_io::table::{Numbers, Options};

use crate::coder::Coder;
use crate::values::value_at;
use crate::{Error, Note, Notes, Result};

/// Every column costs memory, so past this many a file needs an entry for each on average.
const FREE_COLUMNS: usize = 1 << 17;

const HAS_ZERO: &str = "there is an index 0, so the file does not count from 1";

/// Gives the parts of a training file the width of the widest, and says whether they count from 1.
pub(crate) fn join(sparse: &mut Sparse, options: &Options, cluster: &dyn Cluster) -> Result<bool> {
    let entries = cluster.shard(sparse.indices.len()).total;
    let widths = cluster.gather_values(&[sparse.columns]).concat();
    sparse.set_columns(widths.into_iter().fold(0, usize::max));
    if sparse.columns > entries.max(FREE_COLUMNS) {
        let cause = format!(
            "the indices reach {}, with only {entries} entries; number the columns without gaps",
            sparse.columns - 1
        );
        return Err(Error::unfit(sparse.rows.file(), cause));
    }
    let has_zero = cluster.shard(sparse.indices.contains(&0).into()).total > 0;
    if has_zero && options.counts_from_one == Some(true) {
        return Err(Error::unfit(sparse.rows.file(), HAS_ZERO));
    }
    Ok(!has_zero && options.counts_from_one != Some(false))
}

/// Lines the chunks of one file up with a model.
pub(crate) struct Aligner {
    coder: Arc<Coder>,
    counts_from_one: Option<bool>,
    has_zero: bool,
}

impl Aligner {
    pub fn new(coder: Arc<Coder>, options: &Options) -> Self {
        Self { coder, counts_from_one: options.counts_from_one, has_zero: false }
    }

    pub fn align(&mut self, sparse: &mut Sparse, schema: &Schema, notes: &mut Notes) -> Result<()> {
        let place = sparse.rows.file();
        let has_list = self.coder.encoders().values().any(|of| of.categories().list().is_some());
        if has_list || schema.unplaced.is_some() {
            return Err(Error::unfit(
                place,
                "the model has named categories, which LibSVM cannot hold",
            ));
        }
        self.shift(sparse, schema)?;
        let (found, expected) = (sparse.columns, schema.feature_count);
        if found > expected && schema.feature_names.is_some() {
            return Err(Error::Model {
                place,
                cause: model::Error::ColumnCount { found, expected },
            });
        }
        // A column past the training file's last was zero throughout, so no tree tests it.
        sparse.set_columns(expected);
        for (feature, rows) in self.drop_unseen(sparse) {
            notes.push(Note::Unseen {
                table: place.clone(),
                column: format!("Column_{feature}"),
                rows,
            });
        }
        Ok(())
    }

    /// Makes the file count as the model's own did.
    fn shift(&mut self, sparse: &mut Sparse, schema: &Schema) -> Result<()> {
        let first_zero = sparse.indices.iter().position(|&index| index == 0);
        self.has_zero |= first_zero.is_some();
        let model_from_one = schema.reading.as_ref().is_some_and(|read| read.counts_from_one);
        let (found, width) = (sparse.columns, schema.feature_count);
        let place = match first_zero {
            Some(entry) => {
                sparse.rows.place(sparse.offsets.partition_point(|&end| end <= entry) - 1)
            }
            None => sparse.rows.file(),
        };
        // A model whose first column no tree tests may itself be from a file that counts from 1.
        let is_first_real = self.coder.needed().first() == Some(&0)
            || (schema.reading.is_some() && found == width + 1);
        let cause = match (self.counts_from_one, model_from_one) {
            (None, true) if self.has_zero => {
                "there is an index 0, but the training file had none, as if it counted from 1"
                    .into()
            }
            (None, false) if !self.has_zero && found > width && is_first_real => format!(
                "the index {} is past the model's {width} columns and none is 0, as if the file \
                 counted from 1",
                found - 1
            ),
            (Some(true), false) if self.has_zero => {
                return Err(Error::unfit(place, HAS_ZERO));
            }
            (Some(true), false) => {
                sparse.indices.iter_mut().for_each(|index| *index -= 1);
                sparse.columns = found.saturating_sub(1);
                return Ok(());
            }
            (Some(false), true) => {
                sparse.indices.iter_mut().for_each(|index| *index += 1);
                sparse.columns += 1;
                return Ok(());
            }
            _ => return Ok(()),
        };
        Err(Error::AmbiguousIndices { place, cause })
    }

    /// Makes the codes that training never saw missing, and counts them by feature.
    fn drop_unseen(&self, sparse: &mut Sparse) -> BTreeMap<usize, usize> {
        let (encoders, mut unseen) = (self.coder.encoders(), BTreeMap::new());
        for (entry, &index) in sparse.indices.iter().enumerate().filter(|_| !encoders.is_empty()) {
            let Some(encoder) = encoders.get(&(index as usize)) else { continue };
            let value = value_at(&sparse.values, entry);
            if !value.is_nan() && encoder.code_of_number(value).is_none() {
                *unseen.entry(index as usize).or_default() += 1;
                match &mut sparse.values {
                    Numbers::F32(values) => values[entry] = f32::NAN,
                    Numbers::F64(values) => values[entry] = f64::NAN,
                }
            }
        }
        unseen
    }
}
