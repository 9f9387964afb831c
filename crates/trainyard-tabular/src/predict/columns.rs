//! What the columns of predictions are called.

use std::collections::HashSet;

use trainyard_boost::Model;
use trainyard_boost::model::{Content, Schema};

use super::{Extras, Request};

/// Most columns of explanations. A row of them is already some 100 MB of text.
const MAX_COLUMNS: usize = 1 << 22;

/// The header of a CSV file, or why there can be none.
pub(super) fn all(
    model: &Model,
    kept: &[String],
    request: &Request,
) -> Result<Vec<String>, String> {
    let mut names = match class_names(model).filter(|_| !request.raw) {
        Some(classes) => {
            let probabilities = classes.iter().map(|class| format!("p_{class}"));
            ["prediction".into()].into_iter().chain(probabilities).collect()
        }
        None => for_each_output(if request.raw { "raw" } else { "prediction" }, model),
    };
    names.extend(extra_names(model, request.extras)?);
    let mut seen = HashSet::new();
    let repeated = names.iter().find(|name| !seen.insert(*name));
    match repeated.or_else(|| kept.iter().find(|name| seen.contains(name))) {
        Some(name) => Err(format!("there would be two columns named {name:?}")),
        None => Ok([kept, &names].concat()),
    }
}

fn extra_names(model: &Model, extras: Extras) -> Result<Vec<String>, String> {
    let (features, mut names) = (explained_features(model.schema(), extras), Vec::new());
    let count = features.len();
    let per_output = if extras.interactions { count.saturating_mul(count + 1) / 2 } else { count };
    let total = per_output.saturating_mul(model.output().width());
    if total > MAX_COLUMNS {
        return Err(format!(
            "explaining {count} features would take {total} columns, and the limit is {MAX_COLUMNS}"
        ));
    }
    let name = |feature| feature_name(model, feature);
    if extras.shap_values {
        let stems = for_each_output("shap", model).into_iter();
        for (stem, expected) in stems.zip(for_each_output("expected", model)) {
            names.extend(features.iter().map(|&feature| format!("{stem}_{}", name(feature))));
            names.push(expected);
        }
    }
    if extras.interactions {
        for stem in for_each_output("pair", model) {
            let of_pair =
                |[one, other]: [usize; 2]| format!("{stem}_{}:{}", name(one), name(other));
            names.extend(pairs(&features).map(of_pair));
        }
    }
    if extras.leaves {
        names.extend((0..model.trees().len()).map(|tree| format!("leaf_{tree}")));
    }
    Ok(names)
}

/// The features that get columns of explanations: all but those that only keep a place.
pub(super) fn explained_features(schema: &Schema, extras: Extras) -> Vec<usize> {
    if !extras.shap_values && !extras.interactions {
        return Vec::new();
    }
    let first = usize::from(schema.reading.as_ref().is_some_and(|reading| reading.counts_from_one));
    let is_real = |&feature: &usize| schema.content(feature) != Some(Content::LeftOut);
    (first..schema.feature_count).filter(is_real).collect()
}

/// Each feature with itself and with each later one.
pub(super) fn pairs(features: &[usize]) -> impl Iterator<Item = [usize; 2]> {
    (0..features.len())
        .flat_map(move |at| features[at..].iter().map(move |&other| [features[at], other]))
}

/// The features of a model without names are `Column_0`, `Column_1` and so on.
pub(crate) fn feature_name(model: &Model, feature: usize) -> String {
    let names = model.schema().feature_names.as_ref();
    names.map_or_else(|| format!("Column_{feature}"), |names| names[feature].clone())
}

/// A classifier's classes, which are numbered if the model does not name them.
pub(crate) fn class_names(model: &Model) -> Option<Vec<String>> {
    let count = model.output().classes().filter(|&classes| classes > 1)?;
    Some(model.schema().class_names.clone().unwrap_or_else(|| numbered(count)))
}

/// What tells the outputs of a model that has several apart.
pub(crate) fn output_names(model: &Model) -> Vec<String> {
    if !model.quantiles().is_empty() {
        return model.quantiles().iter().map(f64::to_string).collect();
    }
    class_names(model).unwrap_or_else(|| numbered(model.output().width()))
}

fn for_each_output(stem: &str, model: &Model) -> Vec<String> {
    if model.output().width() == 1 {
        return vec![stem.into()];
    }
    output_names(model).iter().map(|output| format!("{stem}_{output}")).collect()
}

fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|number| number.to_string()).collect()
}
