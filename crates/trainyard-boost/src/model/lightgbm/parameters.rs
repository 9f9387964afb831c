//! The `parameters:` block, from which LightGBM's `refit` and shap learn how a model was trained.

use std::fmt::Write;

use crate::model::{Model, Output, Parameters};

const START: &str = "parameters:";
const END: &str = "end of parameters";

/// The parameters that decide a leaf's value, given its rows. A model records no others.
const RECORDED: [&str; 10] = [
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
];

pub(super) fn write(model: &Model) -> String {
    let name = model.output.traits().name;
    let mut text = format!("{START}\n[boosting: gbdt]\n[objective: {name}]\n");
    let sigmoid = match model.output {
        Output::Binary { sigmoid } => Some(sigmoid),
        _ => None,
    };
    let of_output = [("num_class", Some(model.output.width() as f64)), ("sigmoid", sigmoid)];
    let recorded = RECORDED.map(|name| (name, model.recipe.parameters.get(name).copied()));
    for (name, value) in of_output.into_iter().chain(recorded) {
        if let Some(value) = value {
            writeln!(text, "[{name}: {value}]").expect("a string takes any text");
        }
    }
    text + END + "\n\n"
}

/// `None` if there is no block. Prediction needs none of it, so odd values are passed over.
pub(super) fn read(footer: &[(usize, &str)]) -> Option<Parameters> {
    let start = footer.iter().position(|&(_, text)| text == START)?;
    let block = footer[start..].iter().take_while(|&&(_, text)| text != END);
    let parameter = |&(_, text): &(usize, &str)| {
        let (name, value) = text.strip_prefix('[')?.strip_suffix(']')?.split_once(':')?;
        let value: f64 = value.trim().parse().ok()?;
        (RECORDED.contains(&name) && value.is_finite()).then(|| (name.to_owned(), value))
    };
    Some(block.filter_map(parameter).collect())
}
