//! Predictions for a table of any length, a chunk at a time.

mod columns;
mod writer;

use std::sync::Arc;

use ndarray::{Array2, Array4, ArrayView1, ArrayView2, Axis};
use trainyard_boost::model::{Error as ModelError, Output as Link};
use trainyard_boost::{Features, Model, Table};
use trainyard_hist::Value;
use trainyard_io::table::{self, Column, EmptyRows, Opened, Options, Source, Type};
use trainyard_io::{Output, Place, Position};

pub(crate) use self::columns::{class_names, feature_name, output_names};
use self::writer::Writer;
use crate::coder::Coder;
use crate::extras;
use crate::sparse::Aligner;
use crate::values::Values;
use crate::{Coded, Error, Notes, Result, Roles};

/// Most results in a chunk, which would otherwise grow with the classes, features and trees.
const CHUNK_VALUES: usize = 1 << 20;

/// How to read a table for a model. Columns are named as in [`Roles`].
///
/// Columns are matched by name. If the model or the table has no names they go by position, and
/// the counts must agree. The model decides how cells are read, and a category that training never
/// saw is missing. A column that no tree tests is not read, and by name it may be absent. If the
/// model was trained with a column of offsets, the table needs it, and it is added to the scores.
#[derive(Clone, Debug)]
pub struct Request {
    /// Predictions are matched to rows by position, so by default an empty row among others is an
    /// error, where [`Options::default`] would skip it.
    pub options: Options,
    /// Columns to leave out where they go by position.
    pub ignore: Vec<String>,
    /// Columns to copy beside the predictions, such as ids.
    pub keep: Vec<String>,
    /// For a LightGBM model, the columns that pandas had as categories, if the table leaves doubt.
    pub categorical: Vec<String>,
    /// Whether [`to_csv`] writes the trees' sums, and not what they predict.
    pub raw: bool,
    /// What [`to_csv`] writes after the predictions.
    pub extras: Extras,
}

/// Results beyond the predictions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extras {
    /// [`Model::shap_values`].
    pub shap_values: bool,
    /// [`Model::shap_interactions`].
    pub interactions: bool,
    /// [`Model::leaf_indices`].
    pub leaves: bool,
}

impl Extras {
    fn rows_in_chunk(self, model: &Model) -> usize {
        let (outputs, features) = (model.output().width(), model.schema().feature_count);
        let sizes = [
            (self.shap_values, model.shap_columns()),
            (self.interactions, outputs.saturating_mul(features).saturating_mul(features)),
            (self.leaves, model.trees().len()),
        ];
        let wanted = sizes.into_iter().filter_map(|(is_wanted, size)| is_wanted.then_some(size));
        CHUNK_VALUES.div_ceil(wanted.fold(outputs, usize::saturating_add))
    }
}

impl Default for Request {
    fn default() -> Self {
        let options = Options { empty_rows: EmptyRows::Refuse, ..Options::default() };
        let (ignore, keep, categorical) = Default::default();
        Self { options, ignore, keep, categorical, raw: false, extras: Extras::default() }
    }
}

/// What a model makes of some consecutive rows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scores {
    /// The raw scores, rows by outputs.
    pub raw: Array2<f64>,
    /// Each of these is there if [`Request::extras`] asks for it.
    pub(crate) shap_values: Option<Array2<f64>>,
    pub(crate) interactions: Option<Array4<f64>>,
    pub(crate) leaves: Option<Array2<u32>>,
    /// The columns of [`Request::keep`], as the texts that they held.
    pub kept: Vec<Column>,
    /// What there is to say of these rows.
    pub notes: Notes,
}

impl Scores {
    /// An offset is part of a row's expected value, so that its SHAP values still add up.
    fn add_offsets(&mut self, offsets: &[f64]) {
        let outputs = self.raw.ncols();
        for (row, offset) in offsets.iter().enumerate() {
            self.raw.row_mut(row).mapv_inplace(|score| score + offset);
            if let Some(values) = &mut self.shap_values {
                let per_output = values.ncols() / outputs;
                (1..=outputs).for_each(|output| values[[row, output * per_output - 1]] += offset);
            }
        }
    }
}

/// Chunks of [`Scores`], up to the first error.
pub type Chunks<'a> = Box<dyn Iterator<Item = Result<Scores>> + Send + 'a>;

/// The raw scores of a table's rows. [`Request`] tells how columns are matched.
pub fn raw_scores<'a>(
    model: &'a Model,
    table: impl Into<Source>,
    options: &Options,
    ignore: &[String],
) -> Result<Chunks<'a>> {
    let request = Request { options: options.clone(), ignore: ignore.into(), ..Request::default() };
    Ok(open(model, Coder::for_model(model).into(), table.into(), &request)?.1)
}

/// Writes a row of CSV for each of the table's, and tells `on_rows` how many each time.
///
/// The kept columns come first, and then `prediction`. For a classifier that is the likeliest
/// class, and `p_CLASS` follows for each class. Raw scores are `raw`, or `raw_CLASS` for several.
///
/// [`Extras`] add `shap_FEATURE` and `expected`, `pair_FEATURE:FEATURE`, and `leaf_TREE`.
pub fn to_csv(
    model: &Model,
    table: impl Into<Source>,
    request: &Request,
    output: Output,
    mut on_rows: impl FnMut(usize),
) -> Result<Notes> {
    let (kept, mut chunks) = open(model, Coder::for_model(model).into(), table.into(), request)?;
    let names = columns::all(model, &kept, request).map_err(|cause| {
        Error::unfit(Place { path: output.path().into(), position: Position::File }, cause)
    })?;
    // A short table that fails leaves no header behind.
    let first = chunks.next().transpose()?;
    let (mut writer, mut notes) = (Writer::new(output, model, &names, request)?, Notes::default());
    for scores in first.map(Ok).into_iter().chain(chunks) {
        let mut scores = scores?;
        let rows = scores.raw.nrows();
        notes.append(std::mem::take(&mut scores.notes));
        writer.write(scores)?;
        on_rows(rows);
    }
    writer.commit()?;
    Ok(notes)
}

/// Writes the predictions of some rows of `raw`, each after its two `numbers`. The first is the row.
/// Both count from 0, and are written from 1.
pub(crate) fn write_numbered(
    model: &Model,
    titles: [&str; 2],
    mut numbers: impl Iterator<Item = [usize; 2]>,
    raw: ArrayView2<f64>,
    output: Output,
) -> Result<()> {
    let request = Request::default();
    let names = columns::all(model, &titles.map(String::from), &request).map_err(|cause| {
        Error::unfit(Place { path: output.path().into(), position: Position::File }, cause)
    })?;
    let mut writer = Writer::new(output, model, &names, &request)?;
    loop {
        let chunk: Vec<_> = numbers.by_ref().take(request.extras.rows_in_chunk(model)).collect();
        if chunk.is_empty() {
            return writer.commit();
        }
        let column = |at: usize| {
            let mut column = Column::new(
                titles[at],
                table::Numbers::F32((0..chunk.len()).map(|code| code as f32).collect()),
            );
            column.categories = Some(chunk.iter().map(|pair| (pair[at] + 1).to_string()).collect());
            column
        };
        let rows: Vec<_> = chunk.iter().map(|pair| pair[0]).collect();
        let raw = raw.select(Axis(0), &rows).as_standard_layout().into_owned();
        let (shap_values, interactions, leaves, notes) = Default::default();
        writer.write(Scores {
            raw,
            shap_values,
            interactions,
            leaves,
            kept: vec![column(0), column(1)],
            notes,
        })?;
    }
}

/// Some consecutive rows as the model's trees test them, and their kept columns.
pub(crate) type CodedChunks<'a> =
    Box<dyn Iterator<Item = Result<(Coded, Vec<Column>)>> + Send + 'a>;

/// Also returns the names of the kept columns.
pub(crate) fn open<'a>(
    model: &'a Model,
    coder: Arc<Coder>,
    table: Source,
    request: &Request,
) -> Result<(Vec<String>, Chunks<'a>)> {
    let (names, chunks) = open_coded(model, coder, table, request)?;
    let extras = request.extras;
    let chunks = chunks.map(move |chunk| {
        let (coded, kept) = chunk?;
        let scores = match coded.view().features()? {
            Features::F32(table) => score(model, table, extras),
            Features::F64(table) => score(model, table, extras),
            Features::Binned(_) => unreachable!("chunks are never binned"),
        };
        let mut scores =
            scores.map_err(|cause| Error::Model { place: coded.rows.file(), cause })?;
        scores.add_offsets(coded.offsets.as_deref().unwrap_or_default());
        Ok(Scores { kept, notes: coded.notes, ..scores })
    });
    Ok((names, Box::new(chunks)))
}

/// As [`open`], but short of the scores.
pub(crate) fn open_coded<'a>(
    model: &'a Model,
    coder: Arc<Coder>,
    table: Source,
    request: &Request,
) -> Result<(Vec<String>, CodedChunks<'a>)> {
    let Request { options, ignore, keep, categorical, .. } = request;
    let roles = Roles {
        ignore: ignore.clone(),
        categorical: categorical.clone(),
        offset: model.schema().offset().cloned(),
        ..Roles::default()
    };
    let (schema, rows) = (model.schema(), request.extras.rows_in_chunk(model));
    let reader = match table::open(table, &coder.expecting(schema, options))? {
        Opened::Columns(reader) => reader.verbatim(),
        Opened::Sparse(reader) => {
            if !keep.is_empty() {
                return Err(Error::unfit(reader.place(), "a LibSVM file has no columns to keep"));
            }
            roles.select_sparse(&reader.place(), schema.feature_count)?;
            let mut aligner = Aligner::new(coder, options);
            let chunks = reader.chunks(rows).map(move |sparse| {
                let (mut sparse, mut notes) = (sparse?, Notes::default());
                aligner.align(&mut sparse, schema, &mut notes)?;
                let rows = sparse.rows.clone();
                Ok((
                    Coded { values: Values::Sparse(sparse), rows, notes, offsets: None },
                    Vec::new(),
                ))
            });
            return Ok((Vec::new(), Box::new(chunks)));
        }
    };
    let kept = keep.iter().map(|name| reader.find(name)).collect::<Result<Vec<_>, _>>()?;
    let names = kept.iter().map(|&column| reader.names()[column].clone()).collect();
    let selection = roles.select_for(&reader, schema, coder.needed(), &kept)?;
    let (mut wanted, mut table_coder) = Coder::start(coder, schema, &reader, &roles, &selection)?;
    wanted.extend(selection.extras());
    let features = wanted.len();
    wanted.extend(kept.iter().map(|&column| (column, Type::Text)));
    let chunks = reader.chunks(&wanted, rows)?.map(move |table| {
        let (mut table, mut notes) = (table?, Notes::default());
        let kept = table.columns.split_off(features);
        let offsets =
            extras::Extras::take(&selection.plan, &mut table.columns, &table.rows)?.offsets;
        let values = table_coder.encode(&mut table, schema, &mut notes)?;
        Ok((Coded { values, rows: table.rows, notes, offsets }, kept))
    });
    Ok((names, Box::new(chunks)))
}

fn score<T: Value>(model: &Model, table: Table<T>, extras: Extras) -> Result<Scores, ModelError> {
    Ok(Scores {
        raw: model.predict_raw(table)?,
        shap_values: extras.shap_values.then(|| model.shap_values(.., table)).transpose()?,
        interactions: extras
            .interactions
            .then(|| model.shap_interactions(.., table))
            .transpose()?,
        leaves: extras.leaves.then(|| model.leaf_indices(.., table)).transpose()?,
        kept: Vec::new(),
        notes: Notes::default(),
    })
}

/// The first of the classes with the highest probability.
pub(crate) fn likeliest(row: ArrayView1<f64>) -> usize {
    (1..row.len()).fold(0, |best, class| if row[class] > row[best] { class } else { best })
}

/// Turns raw scores, as the model gave them, into predictions.
pub(crate) fn apply_link(link: Link, scores: &mut Array2<f64>) {
    link.transform_on_threads(scores.as_slice_mut().expect("a model's scores are row-major"));
}
