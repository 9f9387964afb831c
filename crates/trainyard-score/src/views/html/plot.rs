//! The report's plots, each of whose marks stands for some utterances.

use std::collections::BTreeMap;

use trainyard_base::report::{Axis, Bar, Chart, Dot, round_step};

use crate::{Counts, Report, System, Utterance};

const WIDTH: u64 = 300;
const HEIGHT: u64 = 180;
const MOST_BARS: u64 = 30;
/// Dots that are nearer to each other than this many pixels are drawn as one.
const DOT_SPACING: u64 = 3;

pub struct Plot {
    pub caption: &'static str,
    pub chart: Chart,
    /// For each mark in turn, the query that picks its utterances, such as `errors=3-5`.
    pub picks: Vec<String>,
}

fn counts(utterance: &Utterance) -> Counts {
    utterance.alignment.counts()
}

/// How many utterances have each number of errors.
pub fn histogram(report: &Report) -> Plot {
    let errors = || report.utterances().iter().map(|one| counts(one).errors());
    let most_errors = errors().max().unwrap_or(0);
    let span = round_step(most_errors + 1, MOST_BARS);
    let mut bins = vec![0; (most_errors / span + 1) as usize];
    errors().for_each(|errors| bins[(errors / span) as usize] += 1);
    let mut x = Axis::counts("errors in an utterance", span * bins.len() as u64, WIDTH);
    let y = Axis::counts("utterances", bins.iter().copied().max().unwrap_or(0), HEIGHT);
    if span == 1 {
        x.shift_ticks(x.at(0.5));
    }
    let bar = |(index, &count): (u64, &u64)| {
        let (low, high) = (index * span, (index + 1) * span - 1);
        let errors = if span == 1 { low.to_string() } else { format!("{low} to {high}") };
        let label = format!("errors: {errors}; utterances: {count}");
        // The rare bad utterance is what a reader looks for, so its bar must be easy to hit.
        let height = y.at(count as f64).max(4.0);
        let bar = Bar { x: x.at(low as f64), width: x.at(span as f64) - 1.0, height, label };
        (bar, format!("errors={low}-{high}"))
    };
    let (bars, picks) = (0..).zip(&bins).filter(|&(_, &count)| count > 0).map(bar).unzip();
    Plot { caption: "Errors per utterance", chart: Chart { bars, ..Chart::new(x, y) }, picks }
}

/// Each utterance's errors against its length in `tokens`.
pub fn lengths(report: &Report, tokens: &str) -> Plot {
    let point = |one| (one, [counts(one).reference_length(), counts(one).errors()]);
    let points: Vec<_> = report.utterances().iter().map(point).collect();
    let x = Axis::counts(&format!("{tokens} in the reference"), highest(&points, 0), WIDTH);
    let y = Axis::counts("errors", highest(&points, 1), HEIGHT);
    let describe = |[length, errors]: [u64; 2]| format!("{errors} / {length}");
    scatter("Errors by length", Chart::new(x, y), &points, "length", describe)
}

/// Each utterance's errors in a later system against those in the first.
pub fn against(first: &System, later: &System) -> Plot {
    let pairs = first.report().paired(later.report());
    let point = |(old, new)| (new, [counts(old).errors(), counts(new).errors()]);
    let points: Vec<_> = pairs.map(point).collect();
    let most = highest(&points, 0).max(highest(&points, 1));
    let axis = |system: &System, pixels| {
        Axis::counts(&format!("errors of {}", system.shown_name()), most, pixels)
    };
    let mut chart = Chart::new(axis(first, WIDTH), axis(later, HEIGHT));
    chart.add_line(chart.x.ends().map(|end| [end, end]), true);
    let describe = |[old, new]: [u64; 2]| format!("{old} errors, then {new}");
    scatter("Worse above the line, better below", chart, &points, "first", describe)
}

type Point<'a> = (&'a Utterance<'a>, [u64; 2]);

fn highest(points: &[Point], axis: usize) -> u64 {
    points.iter().map(|(_, values)| values[axis]).max().unwrap_or(0)
}

/// The utterances that share a dot. No others have values between `least` and `most`.
struct Cell<'a> {
    first: Point<'a>,
    others: u64,
    least: [u64; 2],
    most: [u64; 2],
}

/// Errors rise along y, and `across` is the page's name for what rises along x.
fn scatter(
    caption: &'static str,
    mut chart: Chart,
    points: &[Point],
    across: &str,
    describe: impl Fn([u64; 2]) -> String,
) -> Plot {
    let place = |chart: &Chart, values: [u64; 2]| chart.place(values.map(|value| value as f64));
    let mut cells = BTreeMap::new();
    for &point @ (_, values) in points {
        let key = place(&chart, values).map(|pixel| pixel as u64 / DOT_SPACING);
        let widen = |cell: &mut Cell| {
            cell.others += 1;
            cell.least = [0, 1].map(|axis| cell.least[axis].min(values[axis]));
            cell.most = [0, 1].map(|axis| cell.most[axis].max(values[axis]));
        };
        let alone = Cell { first: point, others: 0, least: values, most: values };
        cells.entry(key).and_modify(widen).or_insert(alone);
    }
    let mut picks = Vec::new();
    for Cell { first: (utterance, values), others, least, most } in cells.into_values() {
        let others = if others > 0 { format!(", and {others} like it") } else { String::new() };
        let label = format!("{}: {}{others}", utterance.id.unwrap_or_default(), describe(values));
        let [x, y] = place(&chart, values);
        chart.dots.push(Dot { x, y, label });
        picks.push(format!("{across}={}-{}&errors={}-{}", least[0], most[0], least[1], most[1]));
    }
    Plot { caption, chart, picks }
}
