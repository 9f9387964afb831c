//! What a report says of each output, or of each class.

use ndarray::ArrayView2;
use serde::Serialize;
use trainyard_base::exp::exp;
use trainyard_boost::model::DatasetParts;
use trainyard_boost::{Model, Objective};

use super::amounts::{Grades, Residuals};
use super::classes::{self, Confusion, Separation};
use super::effects::Effect;
use super::outcomes::{self, Outcome};
use crate::predict::{class_names, output_names};

/// Outputs that get curves and explanations: the commonest classes, or an even choice of others.
const MOST_PARTS: usize = 8;

#[derive(Clone, Debug, Serialize)]
pub(super) struct Part {
    pub name: String,
    pub output: usize,
    #[serde(flatten)]
    pub fit: Option<Fit>,
    #[serde(rename = "features")]
    pub effects: Vec<Effect>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Fit {
    Separation(Separation),
    Residuals(Residuals),
    Grades(Grades),
}

/// Rows whose labels are known to suit the objective, with the model's predictions.
pub(super) struct Predicted<'a> {
    pub model: &'a Model,
    pub objective: Option<Objective>,
    pub data: DatasetParts<'a>,
    pub predictions: ArrayView2<'a, f64>,
    /// The rows that are drawn as dots.
    pub sample: &'a [usize],
}

pub(super) fn weight_of(data: DatasetParts<'_>) -> impl Fn(usize) -> f64 + Copy {
    move |row| data.weights.map_or(1.0, |weights| weights[row])
}

impl Predicted<'_> {
    /// The parts, without their effects.
    pub fn parts(&self) -> Vec<Part> {
        let (outputs, classes) = (self.predictions.ncols(), class_names(self.model));
        let part = |output, name| Part { name, output, fit: self.fit(output), effects: Vec::new() };
        if outputs == 1 {
            let positive = classes.and_then(|mut names| names.pop());
            return vec![part(0, positive.unwrap_or_else(|| "prediction".into()))];
        }
        let (count, names) = (outputs.min(MOST_PARTS), output_names(self.model));
        let chosen = match classes {
            Some(_) => classes::commonest(outputs, count, self.data.labels, weight_of(self.data)),
            None => (0..count).map(|at| at * (outputs - 1) / (count - 1)).collect(),
        };
        chosen.into_iter().map(|output| part(output, names[output].clone())).collect()
    }

    pub fn confusion(&self, parts: &[Part]) -> Option<Confusion> {
        let names = class_names(self.model)?;
        Some(match parts {
            [Part { fit: Some(Fit::Separation(only)), .. }] => Confusion::of_two(&names, only),
            _ => {
                Confusion::of_many(&names, self.predictions, self.data.labels, weight_of(self.data))
            }
        })
    }

    fn fit(&self, output: usize) -> Option<Fit> {
        let plain = |row: usize| Outcome {
            prediction: self.predictions[[row, output]],
            label: self.data.labels[row],
            weight: weight_of(self.data)(row),
        };
        let all = || (0..self.data.labels.len()).map(plain);
        let sample = || self.sample.iter().map(|&row| plain(row)).collect();
        let separation = |change: &dyn Fn(Outcome) -> Outcome| {
            Fit::Separation(Separation::new(&outcomes::sorted(all().map(change))))
        };
        Some(match self.objective {
            Some(Objective::Binary | Objective::CrossEntropy) => separation(&|outcome| outcome),
            // Its weights are exposures, which turn an intensity into a probability.
            Some(Objective::Intensity) => {
                separation(&|Outcome { prediction, label, weight }| Outcome {
                    prediction: 1.0 - exp(-weight * prediction),
                    label,
                    weight: f64::from(weight > 0.0),
                })
            }
            Some(objective) if objective.has_classes() => {
                separation(&|one| Outcome { label: f64::from(one.label == output as f64), ..one })
            }
            Some(objective) if objective.is_ranking() => {
                Fit::Grades(Grades::new(outcomes::sorted(all()), sample()))
            }
            None if self.predictions.ncols() > 1 => return None,
            _ => Fit::Residuals(Residuals::new(&outcomes::sorted(all()), sample())),
        })
    }
}
