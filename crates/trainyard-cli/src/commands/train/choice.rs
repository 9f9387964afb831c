//! What `train` says of an automatic run's choice.

use serde_json::{Map, Value, json};
use trainyard_boost::{Estimate, Ingredient};
use trainyard_tabular::Fitted;

use crate::output::{brief, listed, percent};

pub fn text(Fitted { trained, summary, .. }: &Fitted) -> String {
    let Some(choice) = &trained.choice else { return String::new() };
    let mut text = String::from(match choice.ingredients.len() {
        0 => {
            "chosen automatically: a constant, since no trees clearly did better on held-out rows\n"
        }
        1 => "chosen automatically:\n",
        _ => "chosen automatically, a blend of:\n",
    });
    let whole: f64 = choice.ingredients.iter().map(|ingredient| ingredient.share).sum();
    for ingredient in &choice.ingredients {
        text += &format!("  {:>6}  {ingredient}\n", percent(ingredient.share / whole));
    }
    if !choice.encoded.is_empty() {
        let names: Vec<_> =
            choice.encoded.iter().map(|&feature| summary.plan.name(feature)).collect();
        text += &format!("  categories ordered by their labels: {}\n", listed(&names, 10));
    }
    let Some(Estimate { metric, model, constant, rows, folds, .. }) = choice.estimate else {
        return text + "no rows could be held out, so there is no estimate\n";
    };
    let source = match folds {
        None => "of the validation set".into(),
        Some(1) => "held out".into(),
        Some(folds) => format!("in {folds} folds"),
    };
    let (model, constant) = (brief(model), brief(constant));
    text + &format!(
        "estimated held-out {metric}: {model}, and a constant's {constant} ({rows} rows {source})\n"
    )
}

pub fn json(Fitted { trained, summary, .. }: &Fitted) -> Value {
    let Some(choice) = &trained.choice else { return Value::Null };
    let ingredient = |ingredient: &Ingredient| {
        let typed = |(name, text): (&str, String)| {
            (name.into(), text.parse().unwrap_or(Value::String(text)))
        };
        let settings: Map<_, _> = ingredient.settings().into_iter().map(typed).collect();
        json!({"share": ingredient.share, "models": ingredient.models, "settings": settings})
    };
    let estimate = |Estimate { metric, model, constant, rows, folds, .. }| {
        let metric = metric.to_string();
        json!({"metric": metric, "model": model, "constant": constant, "rows": rows, "folds": folds})
    };
    json!({
        "ingredients": choice.ingredients.iter().map(ingredient).collect::<Value>(),
        "encoded": choice.encoded.iter().map(|&feature| summary.plan.name(feature)).collect::<Value>(),
        "estimate": choice.estimate.map(estimate),
    })
}
