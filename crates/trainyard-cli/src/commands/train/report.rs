//! What `train` says before and after it fits.

use std::path::Path;

use serde_json::{Value, json};
use trainyard_boost::Trained;
use trainyard_boost::model::{Importance, Schema};
use trainyard_tabular::{Fitted, Summary};

use super::{choice, measures};
use crate::output::{self, Align, listed, percent};
use crate::tables::type_name;

/// Longer lists are cut; JSON has them whole.
const SHOWN: usize = 30;

/// The objective and the columns' types. `is_chosen` is whether the labels decided the objective.
pub fn setup(summary: &Summary, is_chosen: bool) -> String {
    let Summary { schema, objective, plan, total_rows, .. } = summary;
    let labels = match &schema.class_names {
        Some(names) => format!("the labels are {} classes: {}", names.len(), listed(names, 10)),
        None => "the labels are numbers".into(),
    };
    let mut text = format!("{total_rows} rows, {} features\n", schema.feature_count);
    text += &format!(
        "objective: {objective}, {} {labels}\n",
        if is_chosen { "because" } else { "and" }
    );
    if let Some(few) = summary.possible_classes.as_ref().filter(|_| is_chosen) {
        let count = few.len();
        text += &format!(
            "  (if their {count} whole values are classes, give --objective multiclass)\n"
        );
    }
    let is_shown =
        |&feature: &usize| schema.feature_count <= SHOWN || type_of(schema, feature) != "number";
    let shown: Vec<usize> = (0..schema.feature_count).filter(is_shown).collect();
    let feature = |feature| {
        let kind = match schema.categorical.get(&feature).map(|categories| categories.list()) {
            None => type_of(schema, feature).into(),
            Some(None) => "category codes".into(),
            Some(Some(list)) => format!("category ({}): {}", list.len(), listed(list, 4)),
        };
        [plan.name(feature), kind]
    };
    let numbers = schema.feature_count - shown.len();
    let rest = (numbers > 0).then(|| [format!("{numbers} others"), "number".into()]);
    let roles = roles(summary).map(|(name, role)| [name.clone(), role.into()]);
    let columns = shown.into_iter().map(feature).chain(rest).chain(roles);
    text + "\n" + &table([("column", Align::Left), ("type", Align::Left)], columns) + "\n"
}

/// The rounds, the validation metrics and the features' importance.
pub fn outcome(fitted: &Fitted, path: &Path) -> String {
    let Fitted { trained, summary, .. } = fitted;
    let mut text = choice::text(fitted) + &measures::text(fitted);
    text += &format!("model: {}\n", path.display());
    let ranked = ranked(trained);
    let total: f64 = ranked.iter().map(|(_, importance)| importance.gain).sum();
    let row = |&(feature, Importance { gain, count, .. }): &(usize, Importance)| {
        let share = if total > 0.0 { gain / total } else { 0.0 };
        let bar = "█".repeat((30.0 * share).round() as usize);
        [summary.plan.name(feature), count.to_string(), percent(share), bar]
    };
    if !ranked.is_empty() {
        let titles = [
            ("importance", Align::Left),
            ("splits", Align::Right),
            ("gain", Align::Right),
            ("", Align::Left),
        ];
        text = text + "\n" + &table(titles, ranked.iter().take(SHOWN).map(row));
    }
    text
}

pub fn json(fitted: &Fitted) -> Value {
    let Fitted { trained, params, summary, .. } = fitted;
    let Summary { schema, objective, plan, total_rows, .. } = summary;
    let feature = |feature| match schema.categorical.get(&feature) {
        None => json!({"name": plan.name(feature), "type": type_of(schema, feature)}),
        Some(categories) => {
            let count = categories.list().map(<[_]>::len);
            json!({"name": plan.name(feature), "type": "category", "categories": count})
        }
    };
    let roles = roles(summary).map(|(name, role)| json!({"name": name, "type": role}));
    let importance = ranked(trained).into_iter().map(|(feature, Importance { gain, count, .. })| {
        json!({"name": plan.name(feature), "gain": gain, "splits": count})
    });
    let mut all = json!({
        "objective": objective.to_string(),
        "classes": schema.class_names,
        "rows": total_rows,
        "columns": (0..schema.feature_count).map(feature).chain(roles).collect::<Value>(),
        "rounds": trained.model.rounds(),
        "ending": trained.ending.name(),
        "importance": importance.collect::<Value>(),
        "params": params,
        "choice": choice::json(fitted),
    });
    measures::add_json(fitted, &mut all);
    all
}

fn type_of(schema: &Schema, feature: usize) -> &'static str {
    type_name(schema.categorical.contains_key(&feature), schema.content(feature))
}

/// The columns that are no features.
fn roles(Summary { plan, .. }: &Summary) -> impl Iterator<Item = (&String, &'static str)> {
    let label = plan.label.iter().map(|name| (name, "label"));
    let weight = plan.weight.iter().map(|name| (name, "weight"));
    let offset = plan.offset.iter().map(|name| (name, "offset"));
    let group = plan.group.iter().map(|name| (name, "group"));
    label
        .chain(weight)
        .chain(offset)
        .chain(group)
        .chain(plan.ignored.iter().map(|name| (name, "ignored")))
}

/// The features that are split on, by falling gain.
fn ranked(trained: &Trained) -> Vec<(usize, Importance)> {
    let all = trained.model.importance().into_iter().enumerate();
    let mut used: Vec<_> = all.filter(|(_, importance)| importance.count > 0).collect();
    used.sort_by(|a, b| b.1.gain.total_cmp(&a.1.gain));
    used
}

fn table<const N: usize>(
    titles: [(&str, Align); N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let mut text = Vec::new();
    output::write_table(&mut text, titles, rows).expect("memory takes any text");
    String::from_utf8_lossy(&text).into_owned()
}
