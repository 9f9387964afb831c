//! One row of named values.

use std::borrow::Cow;
use std::collections::BTreeMap;

use trainyard_base::spelling;
use trainyard_boost::model::Error as ModelError;
use trainyard_io::table::Type;

use super::{Predictor, misfit, row_place};
use crate::categories::{CellCoder, Seen};
use crate::lists::Placer;
use crate::predict::feature_name;
use crate::{Error, Result};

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

impl Predictor {
    /// Predicts one row of named values, with one number for each of the model's outputs.
    ///
    /// Names that the model lacks are ignored. Each feature that a tree tests needs a value, which
    /// may be [`Value::Missing`]. A category that training never saw is missing.
    pub fn predict_row<'a, N: AsRef<str>, V: Into<Value<'a>>>(
        &self,
        row: impl IntoIterator<Item = (N, V)>,
    ) -> Result<Vec<f64>> {
        let mut predictions = vec![0.0; self.model.output().width()];
        let (values, offset) = self.read_row(row)?;
        let Some(offset) = offset else {
            self.model.predict_row(&values, &mut predictions).map_err(misfit)?;
            return Ok(predictions);
        };
        let row = ndarray::aview1(&values).insert_axis(ndarray::Axis(0));
        let raw = self.model.predict_raw(row).map_err(misfit)?;
        predictions
            .iter_mut()
            .zip(raw)
            .for_each(|(prediction, score)| *prediction = score + offset);
        self.model.output().transform(&mut predictions);
        Ok(predictions)
    }

    /// `Model::shap_values_row` for named values, which are read as by [`Self::predict_row`].
    pub fn shap_values_row<'a, N: AsRef<str>, V: Into<Value<'a>>>(
        &self,
        row: impl IntoIterator<Item = (N, V)>,
    ) -> Result<Vec<f64>> {
        let mut values = vec![0.0; self.model.shap_columns()];
        let (row, offset) = self.read_row(row)?;
        self.model.shap_values_row(.., &row, &mut values).map_err(misfit)?;
        if let Some(offset) = offset {
            let per_output = values.len() / self.model.output().width();
            values
                .iter_mut()
                .skip(per_output - 1)
                .step_by(per_output)
                .for_each(|expected| *expected += offset);
        }
        Ok(values)
    }

    /// The values that the trees test, and the offset if the model has one.
    fn read_row<'a, N: AsRef<str>, V: Into<Value<'a>>>(
        &self,
        row: impl IntoIterator<Item = (N, V)>,
    ) -> Result<(Vec<f64>, Option<f64>)> {
        let Some(column) = self.model.schema().offset() else {
            return Ok((self.code_row(row)?, None));
        };
        let cells: Vec<(N, Value)> =
            row.into_iter().map(|(name, cell)| (name, cell.into())).collect();
        let loose = spelling::column(column);
        let found = cells
            .iter()
            .find(|(name, _)| name.as_ref() == column)
            .or_else(|| cells.iter().find(|(name, _)| spelling::column(name.as_ref()) == loose));
        let offset = match found.ok_or_else(|| misfit(ModelError::MissingColumn(column.clone())))?.1
        {
            Value::Number(number) => number,
            cell => cell
                .text()
                .and_then(|text| self.spelling.value(&text, Type::Number))
                .unwrap_or(f64::NAN),
        };
        match crate::extras::offset_fault(offset) {
            Some(cause) => Err(Error::unfit(row_place(), cause)),
            None => Ok((self.code_row(cells)?, Some(offset))),
        }
    }

    /// The values that the trees test.
    fn code_row<'a, N: AsRef<str>, V: Into<Value<'a>>>(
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
        Ok(values)
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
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
            None => Err(misfit(ModelError::MissingColumn(feature_name(&self.model, feature)))),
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
            concerned.map(|&(at, cell)| (at, feature_name(&self.model, at), cell.text())).collect();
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
        let (column, cell) = (feature_name(&self.model, feature), cell.text().unwrap_or_default());
        Error::unfit(row_place(), format!("{column:?} is {cell:?}, but must be {expected}"))
    }
}
