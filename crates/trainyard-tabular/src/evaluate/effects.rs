//! What the features do to the scores of a sample of rows.

use ndarray::{Array2, ArrayView2};
use serde::Serialize;
use trainyard_base::random::{Rng, seeded};
use trainyard_boost::model::{Content, Error};
use trainyard_boost::{Model, Table};
use trainyard_hist::Value;

use crate::predict::feature_name;

/// Features in a summary.
const LEADING: usize = 15;
/// Most SHAP values that are held at a time.
const CHUNK_VALUES: usize = 1 << 20;

/// One feature's SHAP values for one output.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Effect {
    pub feature: String,
    /// The weighted mean of their sizes.
    pub mean_absolute_shap: f64,
    #[serde(skip)]
    pub kind: Kind,
    /// The feature's value and its SHAP value, for each row of the sample.
    #[serde(skip)]
    pub points: Vec<[f64; 2]>,
}

/// What a feature's values stand for.
#[derive(Clone, Debug)]
pub(super) enum Kind {
    Number,
    Instant,
    Duration,
    /// The name of each code in the sample, by rising code.
    Categories(Vec<(u32, String)>),
}

/// At most `size` of the rows that have weight, in order, each as likely as any other.
pub(super) fn sample(
    rows: usize,
    weight_of: impl Fn(usize) -> f64,
    size: usize,
    seed: u64,
) -> Vec<usize> {
    let candidates = || (0..rows).filter(|&row| weight_of(row) > 0.0);
    let (mut left, mut random, mut chosen) = (candidates().count(), seeded(seed, 0), Vec::new());
    for row in candidates() {
        let draw = (u128::from(random.next_u64()) * left as u128) >> 64;
        if (draw as usize) < size - chosen.len() {
            chosen.push(row);
        }
        left -= 1;
    }
    chosen
}

/// For each of `outputs`, the features that move it most in these `rows`, the strongest first.
pub(super) fn leading<T: Value>(
    model: &Model,
    table: Table<'_, T>,
    rows: &[usize],
    weight_of: impl Fn(usize) -> f64,
    outputs: &[usize],
) -> Result<Vec<Vec<Effect>>, Error> {
    let importance = model.importance().into_iter().enumerate();
    let tested: Vec<_> =
        importance.filter(|(_, of)| of.count > 0).map(|(feature, _)| feature).collect();
    let column = |output: usize, feature: usize| output * (table.shape().columns + 1) + feature;
    let total: f64 = rows.iter().map(|&row| weight_of(row)).sum();

    // Explaining twice costs less than holding a wide model's values until the leaders are known.
    let mut sizes = Array2::<f64>::zeros((outputs.len(), tested.len()));
    explain(model, table, rows, &tested, |rows, values| {
        for (&row, values) in rows.iter().zip(values.rows()) {
            let share = weight_of(row) / total;
            for ((shown, at), size) in sizes.indexed_iter_mut() {
                *size += share * values[column(outputs[shown], tested[at])].abs();
            }
        }
    })?;
    let mut leaders = Vec::new();
    for sizes in sizes.rows() {
        let mut order: Vec<usize> = (0..tested.len()).collect();
        order.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
        let strongest = order.into_iter().take(LEADING).filter(|&at| sizes[at] > 0.0);
        leaders.push(Vec::from_iter(strongest.map(|at| (tested[at], sizes[at], Vec::new()))));
    }
    explain(model, table, rows, &tested, |rows, values| {
        for (&output, leaders) in outputs.iter().zip(&mut leaders) {
            for (feature, _, points) in leaders {
                let pairs = rows.iter().zip(values.column(column(output, *feature)));
                points.extend(pairs.map(|(&row, &shap)| [table.value(row, *feature), shap]));
            }
        }
    })?;
    let effect = |(feature, mean_absolute_shap, points): (usize, f64, Vec<[f64; 2]>)| Effect {
        feature: feature_name(model, feature),
        mean_absolute_shap,
        kind: kind(model, feature, &points),
        points,
    };
    Ok(leaders.into_iter().map(|leaders| leaders.into_iter().map(effect).collect()).collect())
}

/// Hands `take` some of the rows at a time, with their SHAP values.
fn explain<T: Value>(
    model: &Model,
    table: Table<'_, T>,
    rows: &[usize],
    tested: &[usize],
    mut take: impl FnMut(&[usize], ArrayView2<f64>),
) -> Result<(), Error> {
    for rows in rows.chunks(CHUNK_VALUES.div_ceil(model.shap_columns())) {
        let mut chunk = Array2::zeros((rows.len(), table.shape().columns));
        for (&row, mut values) in rows.iter().zip(chunk.rows_mut()) {
            tested.iter().for_each(|&feature| values[feature] = table.value(row, feature));
        }
        take(rows, model.shap_values(.., &chunk)?.view());
    }
    Ok(())
}

/// A category's code, unless it is missing.
pub(super) fn code_of(value: f64) -> Option<u32> {
    (value > -1.0).then_some(value as u32)
}

fn kind(model: &Model, feature: usize, points: &[[f64; 2]]) -> Kind {
    let schema = model.schema();
    let Some(categories) = schema.categorical.get(&feature) else {
        return match schema.content(feature) {
            Some(Content::Instant) => Kind::Instant,
            Some(Content::Duration) => Kind::Duration,
            _ => Kind::Number,
        };
    };
    // Lists whose columns are in doubt could give a code another column's name.
    let list = categories.list().filter(|_| schema.unplaced.is_none()).unwrap_or_default();
    let mut codes: Vec<u32> = points.iter().filter_map(|point| code_of(point[0])).collect();
    codes.sort_unstable();
    codes.dedup();
    let name = |code: u32| list.get(code as usize).cloned().unwrap_or_else(|| code.to_string());
    Kind::Categories(codes.into_iter().map(|code| (code, name(code))).collect())
}
