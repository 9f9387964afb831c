//! The names, numbers and sentences that text and HTML share.

use trainyard_base::terminal::printable;

use super::view::View;
use crate::{Comparison, Costs, Evaluation, Interval, Options, System};

/// A fraction in percent, rounded as the first three lines are.
pub fn percent(fraction: Option<f64>) -> String {
    fraction.map_or("n/a".to_owned(), |fraction| format!("{:.2}%", (100.0 * fraction) as f32))
}

impl System<'_> {
    pub(super) fn shown_name(&self) -> String {
        printable(self.name())
    }

    pub(super) fn interval_text(&self) -> String {
        let Some(Interval { low, high }) = self.interval() else { return percent(None) };
        format!("{} to {}", percent(Some(low)), percent(Some(high)))
    }
}

impl Evaluation<'_> {
    /// The systems were scored alike, or they could not have been paired.
    pub(super) fn options(&self) -> Options {
        self.systems()[0].report().options
    }

    /// The rate's name, and what it counts.
    pub(super) fn names(&self) -> (&'static str, &'static str) {
        let unit = self.options().unit;
        (unit.rate_name(), unit.plural())
    }

    /// The settings that decide the counts.
    pub(super) fn settings(&self, view: &View) -> String {
        let Options { rules, ignore_case, optional_words, .. } = self.options();
        let (tool, own_rules) = rules.tool();
        let mut parts = vec![format!("{tool} rules")];
        if view.costs || rules != own_rules {
            let Costs { substitution, deletion, insertion } = rules.costs();
            parts.push(format!("costs {substitution},{deletion},{insertion}"));
        }
        parts.extend(ignore_case.then(|| "case ignored".to_owned()));
        parts.extend(optional_words.then(|| "optional words".to_owned()));
        parts.join(", ")
    }

    /// The share that intervals cover, such as `95%`.
    pub(super) fn confidence(&self) -> String {
        format!("{}%", (100.0 * self.bootstrap().confidence) as f32)
    }

    /// The paired test in sentences; there are none for a single system.
    pub(super) fn verdict(&self) -> Vec<String> {
        let [first, second] = self.systems() else { return Vec::new() };
        let Some(comparison) = self.comparison() else {
            return vec!["A paired test needs two or more utterances, and reference text.".into()];
        };
        let Comparison { utterances, difference, interval, p_value, .. } = comparison;
        let [points, low, high] = [difference, interval.low, interval.high].map(|x| 100.0 * x);
        let level = (1.0 - self.bootstrap().confidence) as f32;
        let conclusion = if p_value < level.into() {
            let better = if difference < 0.0 { second } else { first };
            format!("{} is better, significantly at the {level} level.", better.shown_name())
        } else {
            format!("The difference is not significant at the {level} level.")
        };
        vec![
            format!("Paired test on {utterances} utterances, second system less first:"),
            format!(
                "{points:+.2} points of {} ({} interval {low:+.2} to {high:+.2}, {}).",
                self.names().0,
                self.confidence(),
                p_text(comparison),
            ),
            conclusion,
        ]
    }
}

/// The p-value, or a bound where the resamples or four decimals cannot show it.
fn p_text(Comparison { p_value, p_is_bound, .. }: Comparison) -> String {
    let exact = format!("{p_value:.4}");
    if p_is_bound || exact == "0.0000" {
        format!("p < {}", (p_value * 1000.0).ceil() / 1000.0)
    } else {
        format!("p = {exact}")
    }
}
