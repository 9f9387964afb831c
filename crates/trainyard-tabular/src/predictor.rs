//! A model that takes values by name, for a service to keep.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use ndarray::{Array2, Axis};
use trainyard_base::spelling;
use trainyard_boost::Model;
use trainyard_boost::model::Error as ModelError;
use trainyard_io::table::{Known, Options, Source, Spelling, Type};
use trainyard_io::{Place, Position};

use crate::categories::{CellCoder, Seen};
use crate::coder::{self, Coder};
use crate::lists::Placer;
use crate::predict::{self, Request, apply_link};
use crate::{Coded, Error, Notes, Result};

/// One cell of a row. Numbers, texts, truth values and `Option`s of them convert into it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// A missing value.
    Missing,
    /// A number; NaN is missing.
    Number(f64),
    /// A whole number with all its digits.
    Integer(i64),
    /// Anything as a CSV file would hold it: a category, a date, a time or a number.
    Text(&'a str),
}

macro_rules! into_value {
    ($($source:ty => $convert:expr),* $(,)?) => {$(
        impl<'a> From<$source> for Value<'a> {
            fn from(cell: $source) -> Self {
                $convert(cell)
            }
        }
    )*};
}
into_value! {
    f64 => Self::Number,
    i64 => Self::Integer,
    i32 => |whole| Self::Integer(i64::from(whole)),
    bool => |truth| Self::Text(if truth { "true" } else { "false" }),
    &'a str => Self::Text,
    &'a String => |text: &'a String| Self::Text(text),
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(cell: Option<T>) -> Self {
        cell.map_or(Self::Missing, Into::into)
    }
}

impl<'a> Value<'a> {
    fn text(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Missing => None,
            Self::Number(number) => (!number.is_nan()).then(|| (number + 0.0).to_string().into()),
            Self::Integer(whole) => Some(whole.to_string().into()),
            Self::Text(text) => Some(text.into()),
        }
    }
}

/// What a model predicts for a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Predictions {
    /// Rows by outputs, as from [`Model::predict`].
    pub values: Array2<f64>,
    /// What there is to say of the table.
    pub notes: Notes,
}

/// A model with all that it takes to read its cells. It is `Send + Sync`.
#[derive(Clone, Debug)]
pub struct Predictor {
    model: Model,
    coder: Arc<Coder>,
    spelling: Spelling,
    /// The features by name, and by the loose form of each name that shares it with no other.
    by_name: HashMap<String, usize>,
    by_loose_name: HashMap<String, Option<usize>>,
    placer: Option<Placer>,
    categorical: Vec<String>,
}

impl Predictor {
    /// Prepares a model. The features of one without names are `Column_0`, `Column_1` and so on.
    pub fn new(model: Model) -> Self {
        let (coder, schema) = (Coder::for_model(&model), model.schema());
        let named: Vec<usize> = match &schema.feature_names {
            Some(names) => (0..names.len()).collect(),
            None => coder.needed().into(),
        };
        let by_name: HashMap<_, _> = named.into_iter().map(|at| (name(&model, at), at)).collect();
        let mut by_loose_name = HashMap::new();
        for (name, &feature) in &by_name {
            let entry = by_loose_name.entry(spelling::column(name));
            entry.and_modify(|shared| *shared = None).or_insert(Some(feature));
        }
        let known = Known { conventions: coder::conventions(schema), ..Known::default() };
        Self {
            coder: coder.into(),
            spelling: Spelling::new(&Options { known: Some(known), ..Options::default() }),
            by_name,
            by_loose_name,
            placer: schema.unplaced.as_ref().map(Placer::new),
            categorical: Vec::new(),
            model,
        }
    }

    /// Names the columns that pandas had as categories when LightGBM trained the model. That is
    /// needed only where a row or table leaves it in doubt, which is an error.
    pub fn with_categorical(mut self, columns: &[&str]) -> Result<Self> {
        let missing = |name: &str| misfit(ModelError::MissingColumn(name.into()));
        let features = columns.iter().map(|name| self.find(name).ok_or_else(|| missing(name)));
        let mut features = features.collect::<Result<Vec<_>>>()?;
        features.sort_unstable();
        if let Some(placer) = &mut self.placer {
            placer.tell(&features, &row_place())?;
            self.categorical = columns.iter().map(|&name| name.to_owned()).collect();
        }
        Ok(self)
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Predicts all rows of a table; see [`Request`].
    pub fn predict(&self, table: impl Into<Source>) -> Result<Predictions> {
        self.predict_with(
            table,
            &Request { categorical: self.categorical.clone(), ..Request::default() },
        )
    }

    /// Like [`predict`](Self::predict), for a table that needs a request of its own.
    pub fn predict_with(&self, table: impl Into<Source>, request: &Request) -> Result<Predictions> {
        let link = self.model.output();
        let (mut values, mut notes) = (Array2::zeros((0, link.width())), Notes::default());
        for scores in predict::open(&self.model, self.coder.clone(), table.into(), request)?.1 {
            let mut scores = scores?;
            if !request.raw {
                apply_link(link, &mut scores.raw);
            }
            values.append(Axis(0), scores.raw.view()).expect("every chunk has the model's width");
            notes.append(scores.notes);
        }
        Ok(Predictions { values, notes })
    }

    /// A table's rows, a chunk at a time, as the values that the trees test. This is the way to
    /// give a table to any other method of the [`Model`].
    pub fn coded_chunks(
        &self,
        table: impl Into<Source>,
        request: &Request,
    ) -> Result<impl Iterator<Item = Result<Coded>> + Send> {
        let chunks = predict::open_coded(&self.model, self.coder.clone(), table.into(), request)?.1;
        Ok(chunks.map(|chunk| Ok(chunk?.0)))
    }

    /// Predicts one row of named values, with one number for each of the model's outputs.
    ///
    /// Names that the model lacks are ignored. Each feature that a tree tests needs a value, which
    /// may be [`Value::Missing`]. A category that training never saw is missing.
    pub fn predict_row<'a, N: AsRef<str>, V: Into<Value<'a>>>(
        &self,
        row: impl IntoIterator<Item = (N, V)>,
    ) -> Result<Vec<f64>> {
        let cells = self.needed_cells(row)?;
        let plain = CellCoder { spelling: &self.spelling, is_plain: true };
        let placer =
            self.placer.as_ref().map(|placer| self.place(placer, &cells, plain)).transpose()?;
        let mut values = vec![f64::NAN; self.model.schema().feature_count];
        for (feature, cell) in cells {
            let (encoder, wanted) = match &placer {
                Some(placer) if placer.concerns(feature) => (placer.encoder(feature), Type::Number),
                _ => (
                    self.coder.encoders().get(&feature),
                    self.coder.type_of(self.model.schema(), feature),
                ),
            };
            let value = match (encoder, wanted, cell) {
                (None, Type::Number, Value::Number(number)) => Some(number),
                (None, Type::Number, Value::Integer(whole)) => Some(whole as f64),
                _ => match cell.text() {
                    None => Some(f64::NAN),
                    Some(text) if encoder.is_some() => {
                        plain.values(encoder, &[text])[0].or(Some(f64::NAN))
                    }
                    Some(text) => self.spelling.value(&text, wanted),
                },
            };
            values[feature] = value.ok_or_else(|| self.refusal(feature, cell, wanted))?;
        }
        let mut predictions = vec![0.0; self.model.output().width()];
        self.model.predict_row(&values, &mut predictions).map_err(misfit)?;
        Ok(predictions)
    }

    fn find(&self, name: &str) -> Option<usize> {
        let loosely = || *self.by_loose_name.get(&spelling::column(name))?;
        self.by_name.get(name).copied().or_else(loosely)
    }

    /// Each needed feature with its cell.
    fn needed_cells<'a, N: AsRef<str>, V: Into<Value<'a>>>(
        &self,
        row: impl IntoIterator<Item = (N, V)>,
    ) -> Result<Vec<(usize, Value<'a>)>> {
        let needed = self.coder.needed();
        let mut cells = vec![None; needed.len()];
        for (name, cell) in row {
            let position = self.find(name.as_ref()).and_then(|at| needed.binary_search(&at).ok());
            if position.is_some_and(|at| cells[at].replace(cell.into()).is_some()) {
                return Err(misfit(ModelError::AmbiguousColumn(name.as_ref().into())));
            }
        }
        let given = |(&feature, cell): (&usize, Option<Value<'a>>)| match cell {
            Some(cell) => Ok((feature, cell)),
            None => Err(misfit(ModelError::MissingColumn(name(&self.model, feature)))),
        };
        needed.iter().zip(cells).map(given).collect()
    }

    /// Places a LightGBM model's lists by this row alone.
    fn place<'a>(
        &self,
        placer: &'a Placer,
        cells: &[(usize, Value)],
        coder: CellCoder,
    ) -> Result<Cow<'a, Placer>> {
        if placer.is_told() {
            return Ok(Cow::Borrowed(placer));
        }
        let concerned = cells.iter().filter(|(feature, _)| placer.concerns(*feature));
        let texts: Vec<_> =
            concerned.map(|&(at, cell)| (at, name(&self.model, at), cell.text())).collect();
        let mut seen = BTreeMap::new();
        for (feature, name, text) in &texts {
            let texts = text.iter().map(|text| (&**text, 1)).collect();
            seen.insert(*feature, Seen { name, texts, cells: coder });
        }
        let mut placer = placer.clone();
        placer.weigh(&seen, &row_place())?;
        Ok(Cow::Owned(placer))
    }

    fn refusal(&self, feature: usize, cell: Value, wanted: Type) -> Error {
        let expected = match wanted {
            Type::Instant => "a date whose day and month are beyond doubt",
            Type::Duration => "a time",
            _ => "a plain number",
        };
        let (column, cell) = (name(&self.model, feature), cell.text().unwrap_or_default());
        Error::unfit(row_place(), format!("{column:?} is {cell:?}, but must be {expected}"))
    }
}

fn name(model: &Model, feature: usize) -> String {
    let names = model.schema().feature_names.as_ref();
    names.map_or_else(|| format!("Column_{feature}"), |names| names[feature].clone())
}

fn row_place() -> Place {
    Place { path: "the row".into(), position: Position::File }
}

fn misfit(cause: ModelError) -> Error {
    Error::Model { place: row_place(), cause }
}
