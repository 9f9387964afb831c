//! Predictions for a table file of any length, a chunk at a time.

use ndarray::{Array2, Axis};
use rayon::prelude::*;
use trainyard_boost::model::Output as Link;
use trainyard_boost::{Features, Model};
use trainyard_io::table::{self, Cells, Opened, Options, Rows};
use trainyard_io::{IntoInput, Output};

use crate::values::Values;
use crate::{Error, Result, Roles, Unseen, features};

/// Most scores in a chunk, which would otherwise grow with the number of classes.
const CHUNK_SCORES: usize = 1 << 20;

/// What a model makes of some consecutive rows.
#[derive(Clone, Debug)]
pub struct Scores {
    /// The raw scores, rows by outputs.
    pub raw: Array2<f64>,
    /// The categories that were taken as missing.
    pub unseen: Unseen,
}

/// The raw scores of a table's rows, in chunks.
///
/// Columns are matched by name. If the model or the table has no names they go by position, less
/// those in `ignore`, and the counts must agree. The model's types decide how cells are read, and
/// a category that training never saw is missing.
pub fn raw_scores<'a>(
    model: &'a Model,
    input: impl IntoInput,
    options: &Options,
    ignore: &[String],
) -> Result<Box<dyn Iterator<Item = Result<Scores>> + Send + 'a>> {
    let (schema, roles) = (model.schema(), Roles { ignore: ignore.to_vec(), ..Roles::default() });
    let rows = CHUNK_SCORES.div_ceil(model.output().width());
    Ok(match table::open(input, &features::expecting(schema, options))? {
        Opened::Columns(reader) => {
            let wanted = features::wanted(schema, &roles.select(&reader, Some(schema))?.features);
            Box::new(reader.chunks(&wanted, rows)?.map(move |table| {
                let table = table?;
                let (values, unseen) = features::encode(table.columns, schema);
                Ok(Scores { raw: score(model, &values, &table.rows)?, unseen })
            }))
        }
        Opened::Sparse(reader) => Box::new(reader.chunks(rows).map(move |sparse| {
            let mut sparse = sparse?;
            let rows = sparse.rows.clone();
            roles.select_sparse(&rows.file(), schema.feature_count)?;
            features::fit_sparse(&mut sparse, schema)?;
            Ok(Scores { raw: score(model, &Values::Sparse(sparse), &rows)?, unseen: Unseen::new() })
        })),
    })
}

fn score(model: &Model, values: &Values, rows: &Rows) -> Result<Array2<f64>> {
    let scores = match values.slices().features()? {
        Features::F32(table) => model.predict_raw(table),
        Features::F64(table) => model.predict_raw(table),
        Features::Binned(_) => unreachable!("chunks are never binned"),
    };
    scores.map_err(|cause| Error::Model { place: rows.file(), cause })
}

/// Writes a model's raw scores as CSV.
#[derive(Debug)]
pub struct Writer {
    table: table::Writer,
    /// What turns raw scores into the values that are written, if they are not written raw.
    link: Option<Link>,
    classes: Option<Vec<String>>,
}

impl Writer {
    /// Writes `prediction`. For a classifier that is the likeliest class, and `p_CLASS` follows for
    /// each class.
    pub fn predictions(output: Output, model: &Model) -> Result<Self> {
        let (link, classes) = (model.output(), class_names(model));
        let names = match &classes {
            Some(classes) => {
                let probabilities = classes.iter().map(|class| format!("p_{class}"));
                ["prediction".into()].into_iter().chain(probabilities).collect()
            }
            None => output_names("prediction", model),
        };
        Ok(Self { table: table::Writer::new(output, &names)?, link: Some(link), classes })
    }

    /// Writes `raw`, or `raw_CLASS` for each of several outputs.
    pub fn raw(output: Output, model: &Model) -> Result<Self> {
        let table = table::Writer::new(output, &output_names("raw", model))?;
        Ok(Self { table, link: None, classes: None })
    }

    /// Appends the raw scores of a chunk.
    pub fn write(&mut self, raw: Array2<f64>) -> Result<()> {
        let (width, mut scores) = (raw.ncols(), raw.as_standard_layout().into_owned());
        if let (Some(link), Some(all)) = (self.link, scores.as_slice_mut()) {
            let rows = all.par_chunks_mut(width.max(1)).with_min_len(4096);
            rows.for_each(|row| link.transform(row));
        }
        if self.classes.is_some() && width == 1 {
            let of_class =
                |(row, class)| if class == 1 { scores[[row, 0]] } else { 1.0 - scores[[row, 0]] };
            scores = Array2::from_shape_fn((scores.nrows(), 2), of_class);
        }
        let numbers = scores.axis_iter(Axis(1)).map(Cells::Numbers);
        let Some(names) = &self.classes else {
            return Ok(self.table.write(&numbers.collect::<Vec<_>>())?);
        };
        let likeliest = |row: ndarray::ArrayView1<f64>| {
            (1..row.len()).fold(0, |best, class| if row[class] > row[best] { class } else { best })
        };
        let codes: Vec<usize> = scores.rows().into_iter().map(likeliest).collect();
        let columns: Vec<_> =
            [Cells::Text { names, codes: &codes }].into_iter().chain(numbers).collect();
        Ok(self.table.write(&columns)?)
    }

    /// Puts the file in place.
    pub fn commit(self) -> Result<()> {
        Ok(self.table.commit()?)
    }
}

/// A classifier's classes, which are numbered if the model does not name them.
fn class_names(model: &Model) -> Option<Vec<String>> {
    let count = match model.output() {
        Link::Binary { .. } => 2,
        Link::Multiclass { classes } if classes > 1 => classes,
        _ => return None,
    };
    Some(model.schema().class_names.clone().unwrap_or_else(|| numbered(count)))
}

fn output_names(stem: &str, model: &Model) -> Vec<String> {
    match model.output().width() {
        1 => vec![stem.into()],
        width => {
            let outputs = class_names(model).unwrap_or_else(|| numbered(width));
            outputs.iter().map(|output| format!("{stem}_{output}")).collect()
        }
    }
}

fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|number| number.to_string()).collect()
}
