//! The `parameters:` block, from which LightGBM's `refit` and shap learn how a model was trained.

use std::fmt::Write;

use crate::model::{Model, Recipe};

const START: &str = "parameters:";
const END: &str = "end of parameters";

/// The parameters that decide a leaf's value, given its rows. A model records no others.
const RECORDED: [&str; 13] = [
    "learning_rate",
    "lambda_l1",
    "lambda_l2",
    "max_delta_step",
    "alpha",
    "fair_c",
    "poisson_max_delta_step",
    "tweedie_variance_power",
    "is_unbalance",
    "scale_pos_weight",
    "sigmoid",
    "lambdarank_truncation_level",
    "lambdarank_norm",
];

pub(super) fn write(model: &Model) -> String {
    let name = model.output.traits().name;
    let boosting = if model.is_forest() { "rf" } else { "gbdt" };
    let mut text = format!("{START}\n[boosting: {boosting}]\n[objective: {name}]\n");
    let sigmoid = model.output.sigmoid().or(model.recorded("sigmoid"));
    let of_output = [("num_class", Some(model.output.width() as f64)), ("sigmoid", sigmoid)];
    let others = RECORDED.into_iter().filter(|&name| name != "sigmoid");
    for (name, value) in
        of_output.into_iter().chain(others.map(|name| (name, model.recorded(name))))
    {
        if let Some(value) = value {
            writeln!(text, "[{name}: {value}]").expect("a string takes any text");
        }
    }
    if model.output != model.output.without_root() {
        text += "[reg_sqrt: 1]\n";
    }
    if !model.label_gains().is_empty() {
        let gains: Vec<_> = model.label_gains().iter().map(f64::to_string).collect();
        text += &format!("[label_gain: {}]\n", gains.join(","));
    }
    text + END + "\n\n"
}

/// `None` if there is no block. Prediction needs none of it, so odd values are passed over.
pub(super) fn read(footer: &[(usize, &str)]) -> Option<Recipe> {
    let start = footer.iter().position(|&(_, text)| text == START)?;
    let block = footer[start..].iter().take_while(|&&(_, text)| text != END);
    let parameter = |&(_, text): &(usize, &str)| {
        let (name, value) = text.strip_prefix('[')?.strip_suffix(']')?.split_once(':')?;
        let value: f64 = value.trim().parse().ok()?;
        (RECORDED.contains(&name) && value.is_finite()).then(|| (name.to_owned(), value))
    };
    let gains = |&(_, text): &(usize, &str)| {
        let list = text.strip_prefix("[label_gain:")?.strip_suffix(']')?.split(',');
        list.map(|gain| gain.trim().parse().ok().filter(|gain: &f64| gain.is_finite())).collect()
    };
    let label_gains = block.clone().find_map(gains).unwrap_or_default();
    Some(Recipe {
        parameters: block.filter_map(parameter).collect(),
        label_gains,
        ..Recipe::default()
    })
}
