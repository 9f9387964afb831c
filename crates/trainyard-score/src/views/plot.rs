//! The geometry of the report's two plots, in pixels from the top left corner of the axes.

use std::collections::BTreeMap;

use crate::{Counts, Report};

pub const WIDTH: u64 = 440;
pub const HEIGHT: u64 = 180;
const MOST_BARS: u64 = 30;
/// Dots that are nearer to each other than this are drawn as one.
const DOT_SPACING: u64 = 3;

pub struct Plot {
    pub x: Axis,
    pub y: Axis,
    pub bars: Vec<Bar>,
    pub dots: Vec<Dot>,
}

pub struct Bar {
    pub x: u64,
    pub width: u64,
    pub height: u64,
    pub label: String,
}

pub struct Dot {
    pub x: u64,
    pub y: u64,
    pub label: String,
}

pub struct Axis {
    pub title: String,
    pixels: u64,
    step: u64,
    end: u64,
    /// How far ticks are moved, so that they stand under the middle of their bars.
    shift: u64,
}

impl Axis {
    fn new(title: &str, highest: u64, pixels: u64) -> Self {
        let step = round_step(highest, 6);
        let end = highest.max(1).next_multiple_of(step);
        Self { title: title.to_owned(), pixels, step, end, shift: 0 }
    }

    fn at(&self, value: u64) -> u64 {
        value * self.pixels / self.end
    }

    /// The position and the value of each tick.
    pub fn ticks(&self) -> impl Iterator<Item = (u64, u64)> {
        let values = (0..=self.end / self.step).map(|index| index * self.step);
        let ticks = values.map(|value| (self.at(value) + self.shift, value));
        ticks.filter(|&(at, _)| at <= self.pixels)
    }
}

/// The least of 1, 2, 5, 10, 20 and so on, of which `count` reach `highest`.
fn round_step(highest: u64, count: u64) -> u64 {
    let mut steps = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
    steps.find(|step| step * count >= highest).unwrap_or(highest)
}

fn highest(report: &Report, of: fn(Counts) -> u64) -> u64 {
    report.utterances().iter().map(|one| of(one.alignment.counts())).max().unwrap_or(0)
}

/// How many utterances have each number of errors.
pub fn histogram(report: &Report) -> Plot {
    let most_errors = highest(report, Counts::errors);
    let span = round_step(most_errors + 1, MOST_BARS);
    let mut bins = vec![0; (most_errors / span + 1) as usize];
    for utterance in report.utterances() {
        bins[(utterance.alignment.counts().errors() / span) as usize] += 1;
    }
    let mut x = Axis::new("errors in an utterance", span * bins.len() as u64, WIDTH);
    let y = Axis::new("utterances", bins.iter().copied().max().unwrap_or(0), HEIGHT);
    if span == 1 {
        x.shift = x.at(1) / 2;
    }
    let bar = |(index, &count): (u64, &u64)| {
        let (low, high) = (index * span, (index + 1) * span - 1);
        let errors = if span == 1 { low.to_string() } else { format!("{low} to {high}") };
        let label = format!("errors: {errors}; utterances: {count}");
        // The rare bad utterance is what a reader looks for, so its bar must show.
        Bar { x: x.at(low), width: x.at(span) - 1, height: y.at(count).max(2), label }
    };
    let bars = (0..).zip(&bins).filter(|&(_, &count)| count > 0).map(bar).collect();
    Plot { x, y, bars, dots: Vec::new() }
}

/// Each utterance's errors against its length in `tokens`.
pub fn scatter(report: &Report, tokens: &str) -> Plot {
    let longest = highest(report, Counts::reference_length);
    let x = Axis::new(&format!("{tokens} in the reference"), longest, WIDTH);
    let y = Axis::new("errors", highest(report, Counts::errors), HEIGHT);
    let mut cells = BTreeMap::new();
    for utterance in report.utterances() {
        let counts = utterance.alignment.counts();
        let at = [x.at(counts.reference_length()), HEIGHT - y.at(counts.errors())];
        cells.entry(at.map(|pixel| pixel / DOT_SPACING)).or_insert((at, utterance, 0)).2 += 1;
    }
    let dots = cells.into_values().map(|([x, y], utterance, count): (_, _, u64)| {
        let (id, counts) = (utterance.id.unwrap_or_default(), utterance.alignment.counts());
        let others = if count > 1 { format!(", and {} like it", count - 1) } else { String::new() };
        let label = format!("{id}: {} / {}{others}", counts.errors(), counts.reference_length());
        Dot { x, y, label }
    });
    Plot { x, y, bars: Vec::new(), dots: dots.collect() }
}
