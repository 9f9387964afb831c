//! The names, numbers and sentences that text and HTML share.

use trainyard_base::terminal::printable;

use crate::{Comparison, Evaluation, Interval, Method, System};

/// With fewer groups than this, a percentile interval is clearly too narrow.
const FEW_GROUPS: usize = 10;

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
    pub(super) fn method(&self) -> Method {
        self.systems()[0].report().method()
    }

    /// The rate's name, and what it counts.
    pub(super) fn names(&self) -> (&'static str, &'static str) {
        let unit = self.method().options().unit;
        (unit.rate_name(), unit.plural())
    }

    /// The share that intervals cover, such as `95%`.
    pub(super) fn confidence(&self) -> String {
        format!("{}%", (100.0 * self.bootstrap().confidence) as f32)
    }

    /// What intervals and tests draw, in the plural.
    pub(super) fn blocks(&self) -> &'static str {
        if self.groups().is_some() { "groups" } else { "utterances" }
    }

    /// What a reader must know of intervals over groups.
    pub(super) fn group_remark(&self) -> Option<String> {
        let count = self.groups()?.names().len();
        Some(match count {
            0 | 1 => "Intervals and tests resample whole groups, and need two or more.".to_owned(),
            2..FEW_GROUPS => format!(
                "Intervals and tests resample {count} whole groups, which are too few to trust them."
            ),
            _ => format!("Intervals and tests resample {count} whole groups."),
        })
    }

    /// The paired test of each later system.
    pub(super) fn verdicts(&self) -> impl Iterator<Item = Verdict> {
        self.systems()[1..].iter().map(|system| self.verdict(system))
    }

    fn verdict(&self, system: &System) -> Verdict {
        let first = &self.systems()[0];
        let (old, new) = (first.shown_name(), system.shown_name());
        let Some(comparison) = self.comparison(system) else {
            let blocks = self.blocks();
            return Verdict {
                conclusion: format!("{new} cannot be tested against {old}."),
                evidence: format!("A paired test needs two or more {blocks}, and reference text."),
                caveat: None,
            };
        };
        let Comparison { utterances, blocks, difference, interval, p_value, .. } = comparison;
        let level = (1.0 - self.bootstrap().confidence) as f32;
        let is_significant = p_value < level.into();
        let conclusion = if is_significant {
            let (better, worse) = if difference < 0.0 { (&new, &old) } else { (&old, &new) };
            format!("{better} is better than {worse}, significantly at the {level} level.")
        } else {
            format!("The difference of {new} from {old} is not significant at the {level} level.")
        };
        let groups = self.groups().map(|_| format!(" in {blocks} groups")).unwrap_or_default();
        let mut evidence = format!(
            "Paired test on {utterances} utterances{groups}: {new} has {} points of {} ({} interval {}, {}).",
            points(difference),
            self.names().0,
            self.confidence(),
            points_interval(comparison),
            p_text(comparison),
        );
        let covers_zero = (interval.low..=interval.high).contains(&0.0);
        if is_significant == covers_zero {
            evidence += " The interval is only approximate, so the p-value decides.";
        }
        let is_partial =
            [first, system].iter().any(|one| one.report().utterances().len() > utterances);
        let caveat = is_partial.then(|| {
            format!(
                "On the {utterances} that both scored, {old} has {} and {new} {}; \
                 their totals cover different utterances.",
                percent(Some(comparison.first_error_rate)),
                percent(Some(comparison.second_error_rate)),
            )
        });
        Verdict { conclusion, evidence, caveat }
    }
}

/// A paired test in sentences.
pub struct Verdict {
    pub conclusion: String,
    pub evidence: String,
    /// Why the test may seem to contradict the totals.
    pub caveat: Option<String>,
}

/// A difference between two rates, in percentage points.
pub fn points(difference: f64) -> String {
    format!("{:+.2}", 100.0 * difference)
}

fn points_interval(Comparison { interval, .. }: Comparison) -> String {
    format!("{} to {}", points(interval.low), points(interval.high))
}

/// The p-value, or a bound where the resamples or four decimals cannot show it.
pub fn p_text(Comparison { p_value, p_is_bound, .. }: Comparison) -> String {
    let exact = format!("{p_value:.4}");
    if p_is_bound || exact == "0.0000" {
        format!("p < {}", (p_value * 1000.0).ceil() / 1000.0)
    } else {
        format!("p = {exact}")
    }
}
