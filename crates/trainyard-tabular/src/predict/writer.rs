//! Predictions as CSV.

use ndarray::{Array2, Axis};
use trainyard_boost::Model;
use trainyard_boost::model::Output as Link;
use trainyard_io::table::{self, Cells, Column};
use trainyard_io::{Output, Place, Position};

use super::{Scores, apply_link};
use crate::{Error, Result};

/// Writes a model's raw scores as CSV.
#[derive(Debug)]
pub(super) struct Writer {
    table: table::Writer,
    /// What turns raw scores into the values that are written, if they are not written raw.
    link: Option<Link>,
    classes: Option<Vec<String>>,
}

impl Writer {
    pub fn new(output: Output, model: &Model, kept: &[String], is_raw: bool) -> Result<Self> {
        let classes = class_names(model).filter(|_| !is_raw);
        let names = match &classes {
            Some(classes) => {
                let probabilities = classes.iter().map(|class| format!("p_{class}"));
                ["prediction".into()].into_iter().chain(probabilities).collect()
            }
            None => output_names(if is_raw { "raw" } else { "prediction" }, model),
        };
        if let Some(name) = kept.iter().find(|name| names.contains(name)) {
            let place = Place { path: output.path().into(), position: Position::File };
            return Err(Error::unfit(place, format!("there would be two columns named {name:?}")));
        }
        let table = table::Writer::new(output, &[kept, &names].concat())?;
        Ok(Self { table, link: (!is_raw).then(|| model.output()), classes })
    }

    /// Appends a chunk.
    pub fn write(&mut self, Scores { raw: mut scores, kept, .. }: Scores) -> Result<()> {
        if let Some(link) = self.link {
            apply_link(link, &mut scores);
        }
        let width = scores.ncols();
        if self.classes.is_some() && width == 1 {
            let of_class =
                |(row, class)| if class == 1 { scores[[row, 0]] } else { 1.0 - scores[[row, 0]] };
            scores = Array2::from_shape_fn((scores.nrows(), 2), of_class);
        }
        let likeliest = |row: ndarray::ArrayView1<f64>| {
            (1..row.len()).fold(0, |best, class| if row[class] > row[best] { class } else { best })
        };
        let mut texts: Vec<_> = kept.into_iter().map(names_and_codes).collect();
        if let Some(names) = &self.classes {
            texts.push((names.clone(), scores.rows().into_iter().map(likeliest).collect()));
        }
        let texts = texts.iter().map(|(names, codes)| Cells::Text { names, codes });
        let columns: Vec<_> = texts.chain(scores.axis_iter(Axis(1)).map(Cells::Numbers)).collect();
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
