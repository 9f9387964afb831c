//! The report as one self-contained page. The templates escape all text.

mod features;
mod fit;

use askama::Template;
use trainyard_base::report::{Chart, STYLE};
use trainyard_base::terminal::{brief, printable};

use super::classes::Separation;
use super::text::metric_value;
use super::{Fit, Part, Report};

/// The size of a chart's axes, in pixels.
const WIDTH: u64 = 300;
const HEIGHT: u64 = 210;
/// Features that get a chart of their own.
const DEPENDENCES: usize = 6;

#[derive(Template)]
#[template(path = "evaluation.html")]
pub(super) struct Page<'a> {
    report: &'a Report,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    part: &'a Part,
    figures: Vec<Figure>,
    /// Why figures are absent, or what goes with them.
    remark: Option<String>,
    summary: Chart,
    dependences: Vec<Figure>,
}

struct Figure {
    caption: String,
    chart: Chart,
}

impl Figure {
    fn new(caption: &str, chart: Chart) -> Self {
        Self { caption: printable(caption), chart }
    }
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Report) -> Self {
        Self { report, sections: report.parts.iter().map(Section::new).collect() }
    }

    /// Names the output too, where the model has classes or several.
    fn heading(&self, topic: &str, part: &Part) -> String {
        if self.report.outputs == 1 && self.report.confusion.is_none() {
            return topic.into();
        }
        format!("{topic}: {}", printable(&part.name))
    }

    /// For the script: each threshold with its false and true positives, if there are two classes.
    fn choices(&self) -> Option<String> {
        let [Part { fit: Some(Fit::Separation(separation)), .. }] = &self.report.parts[..] else {
            return None;
        };
        let Separation { choices, positives, negatives, .. } = separation;
        let cuts =
            choices.iter().map(|cut| [cut.threshold, cut.false_positives, cut.true_positives]);
        let cuts: Vec<_> = cuts.collect();
        Some(serde_json::json!({"cuts": cuts, "totals": [negatives, positives]}).to_string())
    }
}

impl<'a> Section<'a> {
    fn new(part: &'a Part) -> Self {
        let (figures, remark) = match &part.fit {
            Some(Fit::Separation(of)) => {
                let is_one_sided = of.positives == 0.0 || of.negatives == 0.0;
                let remark = "The curves need rows both of this class and of another.";
                (fit::of_separation(of), is_one_sided.then(|| remark.into()))
            }
            Some(Fit::Residuals(of)) => {
                let remark =
                    format!("{} of the labels are at most their prediction.", percent(of.coverage));
                (fit::of_residuals(of), Some(remark))
            }
            Some(Fit::Grades(of)) => (fit::of_grades(of), None),
            None => (Vec::new(), None),
        };
        let dependences = part.effects.iter().take(DEPENDENCES).map(features::dependence).collect();
        Self { part, figures, remark, summary: features::summary(&part.effects), dependences }
    }
}

fn percent(share: f64) -> String {
    format!("{}%", brief((1000.0 * share).round() / 10.0))
}

/// A weight, with all its digits if it is a count.
fn amount(weight: &f64) -> String {
    if weight.fract() == 0.0 && *weight < 1e15 { weight.to_string() } else { brief(*weight) }
}

/// A user's name, cut to what fits beside an axis.
fn shortened(name: &str) -> String {
    const LETTERS: usize = 22;
    let name = printable(name);
    match name.char_indices().nth(LETTERS) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name,
    }
}

fn class_name(class: &Option<String>) -> String {
    class.as_deref().map_or_else(|| "(others)".into(), printable)
}
