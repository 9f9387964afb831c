//! What `train` says of its rounds and metrics.

use serde_json::{Map, Value, json};
use trainyard_boost::{Ending, Evaluation, Metric, RowSet, Scheme};
use trainyard_tabular::{Fitted, HeldOut};

use crate::output::{brief, percent};

/// Without early stopping, a best round in this last share of the rounds may not be the best yet.
const LATE_SHARE: f64 = 0.1;

/// The course of the metrics that decide what the best round is.
struct Course<'a> {
    history: &'a [Evaluation],
    best: Option<usize>,
    ending: Ending,
}

impl<'a> Course<'a> {
    fn of(Fitted { trained, held_out, .. }: &'a Fitted) -> Self {
        match held_out {
            Some(HeldOut { found, .. }) => {
                Self { history: &found.history, best: found.best_round, ending: found.ending }
            }
            None => {
                Self { history: &trained.history, best: trained.best_round, ending: trained.ending }
            }
        }
    }

    /// Whether more rounds would likely have done better.
    fn is_cut_short(&self, fitted: &Fitted) -> bool {
        let Some((best, last)) = self.best.zip(self.history.last()) else { return false };
        let is_late = (last.rounds - best) as f64 <= LATE_SHARE * fitted.params.rounds as f64;
        self.ending == Ending::Finished && (is_late || fitted.params.early_stopping.is_some())
    }
}

fn at(history: &[Evaluation], rounds: usize) -> Option<&[f64]> {
    history.iter().find(|step| step.rounds == rounds).map(|step| &step.metrics[..])
}

pub fn line(metrics: &[Metric], values: &[f64]) -> String {
    let pairs = metrics.iter().zip(values);
    pairs
        .map(|(metric, &value)| format!("{metric} {}", brief(value)))
        .collect::<Vec<_>>()
        .join(", ")
}

fn set_name(set: RowSet) -> String {
    match set {
        RowSet::Training => "training".into(),
        RowSet::Validation(0) => "validation".into(),
        RowSet::Validation(index) => format!("validation {}", index + 1),
    }
}

/// Each metric's standard deviation over the folds, at the round of the scores.
fn deviations(HeldOut { found, .. }: &HeldOut) -> Option<Vec<f64>> {
    let means = at(&found.history, found.rounds).filter(|_| found.folds.len() > 1)?;
    let deviation = |(metric, mean): (usize, &f64)| {
        let values =
            found.folds.iter().map(|past| past[found.rounds.min(past.len()) - 1].metrics[metric]);
        let squares: f64 = values.map(|value| (value - mean).powi(2)).sum();
        (squares / (found.folds.len() - 1) as f64).sqrt()
    };
    Some(means.iter().enumerate().map(deviation).collect())
}

pub fn text(fitted: &Fitted) -> String {
    let Fitted { trained, params, held_out, .. } = fitted;
    let (course, rounds) = (Course::of(fitted), trained.model.rounds());
    let ending = match course.ending {
        Ending::NoSplit => " (no further split was possible; see --min-rows)",
        Ending::StoppedEarly => " (the best; training stopped early)",
        _ if course.is_cut_short(fitted) => " (cut short by --rounds; more may do better)",
        _ => "",
    };
    let mut text = format!("rounds: {rounds}{ending}\n");
    if let Some(held_out @ HeldOut { scheme, found, .. }) = held_out {
        let what = match scheme {
            Scheme::Holdout(_) => format!("{} of the rows", percent(held_out.folds.held_share())),
            _ => format!("the mean of {} folds", found.folds.len()),
        };
        let means = at(&found.history, found.rounds).unwrap_or_default();
        text += &format!("held out, {what}: {}\n", line(&params.metrics, means));
        if let Some(deviations) = deviations(held_out) {
            text += &format!("  standard deviation: {}\n", line(&params.metrics, &deviations));
        }
    }
    let mut sets: Vec<_> = trained
        .histories
        .iter()
        .filter_map(|(set, history)| {
            Some(format!("{}: {}\n", set_name(*set), line(&params.metrics, at(history, rounds)?)))
        })
        .collect();
    if held_out.is_none() && course.best.is_some() && !sets.is_empty() {
        text += &sets.remove(0);
    }
    let last = course.history.last().map(|step| step.rounds);
    for (name, other) in [("best", course.best), ("last", last)] {
        let shown = held_out.as_ref().map_or(rounds, |held_out| held_out.found.rounds);
        if let Some(other) = other.filter(|&other| other != shown) {
            let values = at(course.history, other).unwrap_or_default();
            text += &format!("  at round {other}, the {name}: {}\n", line(&params.metrics, values));
        }
    }
    text + &sets.concat()
}

pub fn add_json(fitted: &Fitted, all: &mut Value) {
    let Fitted { trained, params, held_out, .. } = fitted;
    let (course, rounds) = (Course::of(fitted), trained.model.rounds());
    let named = |values: &[f64]| -> Map<_, _> {
        params
            .metrics
            .iter()
            .map(ToString::to_string)
            .zip(values.iter().map(|&value| value.into()))
            .collect()
    };
    all["best_round"] = json!(course.best);
    all["cut_short"] = json!(course.is_cut_short(fitted));
    all["validation"] = Value::Null;
    let mut steps: Vec<Value> = Vec::new();
    for (set, history) in &trained.histories {
        let key = set_name(*set).replace(' ', "_");
        all[&key] = json!(at(history, rounds).map(named));
        steps.resize(steps.len().max(history.len()), json!({}));
        for (step, evaluation) in steps.iter_mut().zip(history) {
            step["rounds"] = json!(evaluation.rounds);
            step[&key] = json!(named(&evaluation.metrics));
        }
    }
    all["history"] = steps.into();
    if let Some(held_out @ HeldOut { found, .. }) = held_out {
        let step =
            |step: &Evaluation| json!({"rounds": step.rounds, "metrics": named(&step.metrics)});
        all["held_out"] = json!({
            "folds": found.folds.len(),
            "rounds": found.rounds,
            "ending": found.ending.name(),
            "metrics": at(&found.history, found.rounds).map(named),
            "standard_deviations": deviations(held_out).as_deref().map(named),
            "history": found.history.iter().map(step).collect::<Value>(),
        });
    }
}
