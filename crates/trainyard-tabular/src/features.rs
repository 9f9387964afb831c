//! Between a file's feature columns and a model's schema, in both directions.

use std::collections::BTreeMap;
use std::mem;

use trainyard_boost::model::{self, Categories, Schema};
use trainyard_io::table::libsvm::Sparse;
use trainyard_io::table::{Column, Matrix, Numbers, Options, Type};

use crate::values::Values;
use crate::{Cells, Error, Plan, Result};

/// By column name, how many cells hold a category that the model does not list.
pub type Unseen = BTreeMap<String, usize>;

/// The `options` for a table that should have the columns of `schema`.
pub(crate) fn expecting(schema: &Schema, options: &Options) -> Options {
    Options { known_names: schema.feature_names.clone().unwrap_or_default(), ..options.clone() }
}

/// The schema of a new model for these cells, and the values that its trees will test.
pub(crate) fn learn(cells: Cells, plan: &Plan) -> (Schema, Values) {
    match cells {
        Cells::Columns(mut columns) => {
            let lists = columns.iter_mut().enumerate();
            let categorical = lists.filter_map(|(at, column)| Some((at, categories(column)?)));
            let schema = Schema {
                categorical: categorical.collect(),
                feature_names: plan.has_names.then(|| plan.names.clone()),
                ..Schema::new(columns.len())
            };
            (schema, Values::Columns(Matrix::new(columns.into_iter().map(|column| column.values))))
        }
        Cells::Sparse(sparse, categorical) => {
            let categorical = categorical.into_iter().map(|at| (at, Categories::Codes)).collect();
            (Schema { categorical, ..Schema::new(sparse.columns) }, Values::Sparse(sparse))
        }
    }
}

/// Small whole numbers stay their own codes, and other numbers and truth values stay what they
/// are, so that an exported model takes the values that a LightGBM user would give it.
fn categories(column: &mut Column) -> Option<Categories> {
    let names = column.categories.take()?;
    let whole =
        |name: &String| name.parse().ok().filter(|number: &i64| number.to_string() == *name);
    let is_real = |name: &String| {
        name.parse().is_ok_and(|real: f64| real.is_finite() && real.to_string() == *name)
    };
    let is_truth = |name: &String| name.parse::<bool>().is_ok();
    Some(match names.iter().map(whole).collect::<Option<Vec<_>>>() {
        Some(numbers) if numbers.iter().all(|&number| u16::try_from(number).is_ok()) => {
            recode(column, |code| numbers[code] as f64);
            Categories::Codes
        }
        Some(_) => Categories::Literals(names),
        None if names.iter().all(is_real) || names.iter().all(is_truth) => {
            Categories::Literals(names)
        }
        None => Categories::Text(names),
    })
}

fn recode(column: &mut Column, mut new_code: impl FnMut(usize) -> f64) {
    let codes = mem::take(&mut column.values).into_f64().into_iter();
    let codes = codes.map(|code| if code.is_nan() { code } else { new_code(code as usize) } as f32);
    column.values = Numbers::F32(codes.collect());
}

/// How to read the `columns` that hold a model's features.
pub(crate) fn wanted(schema: &Schema, columns: &[usize]) -> Vec<(usize, Type)> {
    let kind = |feature| match schema.categorical.get(&feature) {
        None => Type::Number,
        Some(Categories::Codes) => Type::Code,
        Some(Categories::Text(names)) => Type::Known(names.clone()),
        Some(Categories::Literals(_)) => Type::Text,
    };
    columns.iter().enumerate().map(|(feature, &column)| (column, kind(feature))).collect()
}

/// The values that a model's trees test, from columns that were read as [`wanted`].
pub(crate) fn encode(mut columns: Vec<Column>, schema: &Schema) -> (Values, Unseen) {
    for (&feature, categories) in &schema.categorical {
        if matches!(categories, Categories::Literals(_)) {
            let names = columns[feature].categories.take().unwrap_or_default();
            let codes: Vec<f64> =
                names.iter().map(String::as_str).map(categories.encoder()).collect();
            let mut unknown = 0;
            recode(&mut columns[feature], |code| {
                unknown += usize::from(codes[code].is_nan());
                codes[code]
            });
            columns[feature].unknown = unknown;
        }
    }
    let unseen = columns.iter().filter(|column| column.unknown > 0);
    let unseen = unseen.map(|column| (column.name.clone(), column.unknown)).collect();
    (Values::Columns(Matrix::new(columns.into_iter().map(|column| column.values))), unseen)
}

/// Gives LibSVM rows a model's width. Such a file does not state its own, and a column past the
/// training file's last was zero throughout, so no tree tests it.
pub(crate) fn fit_sparse(sparse: &mut Sparse, schema: &Schema) -> Result<()> {
    let (found, expected) = (sparse.columns, schema.feature_count);
    if schema.categorical.values().any(|categories| categories.list().is_some()) {
        let cause = "the model has named categories, which LibSVM cannot hold";
        return Err(Error::unfit(sparse.rows.file(), cause));
    }
    if found > expected && schema.feature_names.is_some() {
        let cause = model::Error::ColumnCount { found, expected };
        return Err(Error::Model { place: sparse.rows.file(), cause });
    }
    sparse.set_columns(expected);
    Ok(())
}
