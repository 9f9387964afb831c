//! Predictions as CSV.

use ndarray::{Array2, Array4, Axis};
use trainyard_boost::Model;
use trainyard_boost::model::Output as Link;
use trainyard_io::Output;
use trainyard_io::table::{self, Cells, Column};

use super::{Request, Scores, apply_link, class_names, columns, likeliest};
use crate::Result;

/// Writes a model's raw scores as CSV.
#[derive(Debug)]
pub(super) struct Writer {
    table: table::Writer,
    /// What turns raw scores into the values that are written, if they are not written raw.
    link: Option<Link>,
    classes: Option<Vec<String>>,
    /// Those that get columns of explanations, if there are any.
    features: Vec<usize>,
}

impl Writer {
    /// The `names` are those of [`columns::all`].
    pub fn new(output: Output, model: &Model, names: &[String], request: &Request) -> Result<Self> {
        let is_raw = request.raw;
        Ok(Self {
            table: table::Writer::new(output, names)?,
            link: (!is_raw).then(|| model.output()),
            classes: class_names(model).filter(|_| !is_raw),
            features: columns::explained_features(model.schema(), request.extras),
        })
    }

    /// Appends a chunk.
    pub fn write(&mut self, chunk: Scores) -> Result<()> {
        let Scores { raw: mut scores, kept, shap_values, interactions, leaves, .. } = chunk;
        if let Some(link) = self.link {
            apply_link(link, &mut scores);
        }
        let width = scores.ncols();
        if self.classes.is_some() && width == 1 {
            let of_class =
                |(row, class)| if class == 1 { scores[[row, 0]] } else { 1.0 - scores[[row, 0]] };
            scores = Array2::from_shape_fn((scores.nrows(), 2), of_class);
        }
        let mut texts: Vec<_> = kept.into_iter().map(names_and_codes).collect();
        if let Some(names) = &self.classes {
            texts.push((names.clone(), scores.rows().into_iter().map(likeliest).collect()));
        }
        let texts = texts.iter().map(|(names, codes)| Cells::Text { names, codes });
        let mut columns: Vec<_> =
            texts.chain(scores.axis_iter(Axis(1)).map(Cells::Numbers)).collect();
        if let Some(values) = &shap_values {
            let per_output = values.ncols() / width;
            for start in (0..width).map(|output| output * per_output) {
                let own = self.features.iter().copied().chain([per_output - 1]);
                columns.extend(own.map(|at| Cells::Numbers(values.column(start + at))));
            }
        }
        let pairs = interactions.map(|interactions| pair_columns(&interactions, &self.features));
        let leaves = leaves.map(|leaves| leaves.mapv(f64::from));
        for numbers in pairs.iter().chain(&leaves) {
            columns.extend(numbers.axis_iter(Axis(1)).map(Cells::Numbers));
        }
        Ok(self.table.write(&columns)?)
    }

    /// Puts the file in place.
    pub fn commit(self) -> Result<()> {
        Ok(self.table.commit()?)
    }
}

/// A missing cell is written empty.
fn names_and_codes(column: Column) -> (Vec<String>, Vec<usize>) {
    let empty = column.categories.as_ref().map_or(0, Vec::len);
    let codes = column.codes().map(|code| code.unwrap_or(empty)).collect();
    let mut names = column.categories.unwrap_or_default();
    names.push(String::new());
    (names, codes)
}

/// A column for each output and pair: a feature's main effect, or two features' whole joint effect.
fn pair_columns(interactions: &Array4<f64>, features: &[usize]) -> Array2<f64> {
    let (rows, outputs, ..) = interactions.dim();
    let pairs: Vec<_> = columns::pairs(features).collect();
    Array2::from_shape_fn((rows, outputs * pairs.len()), |(row, column)| {
        let [one, other] = pairs[column % pairs.len()];
        let half = interactions[[row, column / pairs.len(), one, other]];
        if one == other { half } else { 2.0 * half }
    })
}
