//! The report's two plots.

use std::collections::BTreeMap;

use trainyard_base::report::{Axis, Bar, Chart, Dot, round_step};

use crate::{Counts, Report};

const WIDTH: u64 = 440;
const HEIGHT: u64 = 180;
const MOST_BARS: u64 = 30;
/// Dots that are nearer to each other than this many pixels are drawn as one.
const DOT_SPACING: u64 = 3;

fn highest(report: &Report, of: fn(Counts) -> u64) -> u64 {
    report.utterances().iter().map(|one| of(one.alignment.counts())).max().unwrap_or(0)
}

/// How many utterances have each number of errors.
pub fn histogram(report: &Report) -> Chart {
    let most_errors = highest(report, Counts::errors);
    let span = round_step(most_errors + 1, MOST_BARS);
    let mut bins = vec![0; (most_errors / span + 1) as usize];
    for utterance in report.utterances() {
        bins[(utterance.alignment.counts().errors() / span) as usize] += 1;
    }
    let mut x = Axis::counts("errors in an utterance", span * bins.len() as u64, WIDTH);
    let y = Axis::counts("utterances", bins.iter().copied().max().unwrap_or(0), HEIGHT);
    if span == 1 {
        x.shift_ticks(x.at(0.5));
    }
    let bar = |(index, &count): (u64, &u64)| {
        let (low, high) = (index * span, (index + 1) * span - 1);
        let errors = if span == 1 { low.to_string() } else { format!("{low} to {high}") };
        let label = format!("errors: {errors}; utterances: {count}");
        // The rare bad utterance is what a reader looks for, so its bar must show.
        let height = y.at(count as f64).max(2.0);
        Bar { x: x.at(low as f64), width: x.at(span as f64) - 1.0, height, label }
    };
    let bars = (0..).zip(&bins).filter(|&(_, &count)| count > 0).map(bar).collect();
    Chart { bars, ..Chart::new(x, y) }
}

/// Each utterance's errors against its length in `tokens`.
pub fn scatter(report: &Report, tokens: &str) -> Chart {
    let longest = highest(report, Counts::reference_length);
    let x = Axis::counts(&format!("{tokens} in the reference"), longest, WIDTH);
    let y = Axis::counts("errors", highest(report, Counts::errors), HEIGHT);
    let mut cells = BTreeMap::new();
    for utterance in report.utterances() {
        let counts = utterance.alignment.counts();
        let at = [x.at(counts.reference_length() as f64), y.at(counts.errors() as f64)];
        cells.entry(at.map(|pixel| pixel as u64 / DOT_SPACING)).or_insert((at, utterance, 0)).2 +=
            1;
    }
    let dots = cells.into_values().map(|([x, y], utterance, count): (_, _, u64)| {
        let (id, counts) = (utterance.id.unwrap_or_default(), utterance.alignment.counts());
        let others = if count > 1 { format!(", and {} like it", count - 1) } else { String::new() };
        let label = format!("{id}: {} / {}{others}", counts.errors(), counts.reference_length());
        Dot { x, y, label }
    });
    Chart { dots: dots.collect(), ..Chart::new(x, y) }
}
