//! Praat's TextGrid, in its long text format.

use std::ops::Range;

use super::{Timed, cues, printable};

type Interval = (Range<f64>, String);

pub(super) fn document(timed: &Timed) -> String {
    let spoken = timed.alignment.spoken();
    let words = spoken.map(|(word, time)| (timed.span(&time.frames), printable(&word.text)));
    let phrases = cues::phrases(timed);
    let lines = phrases.iter().filter_map(|one| Some((cues::seconds(one)?, cues::text(one))));
    // Praat refuses a grid of no length.
    let end = timed.seconds(timed.alignment.frames.max(1));
    let mut text = format!(
        "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n\
         xmin = 0\nxmax = {end}\ntiers? <exists>\nsize = 2\nitem []:\n"
    );
    text += &tier(1, "words", &tile(words, end), end);
    text + &tier(2, "lines", &tile(lines, end), end)
}

/// A tier's intervals must leave no hole and never overlap.
fn tile(labelled: impl Iterator<Item = Interval>, end: f64) -> Vec<Interval> {
    let (mut intervals, mut reached) = (Vec::<Interval>::new(), 0.0);
    for (seconds, label) in labelled {
        if seconds.start > reached {
            intervals.push((reached..seconds.start, String::new()));
        }
        match intervals.last_mut() {
            // Characters that share a frame share an interval.
            Some(last) if seconds.end <= reached => last.1 += &label,
            _ => intervals.push((seconds.start.max(reached)..seconds.end, label)),
        }
        reached = seconds.end.max(reached);
    }
    if end > reached {
        intervals.push((reached..end, String::new()));
    }
    intervals
}

fn tier(number: usize, name: &str, intervals: &[Interval], end: f64) -> String {
    let mut lines = vec![
        format!("    item [{number}]:"),
        "        class = \"IntervalTier\"".to_owned(),
        format!("        name = \"{name}\""),
        "        xmin = 0".to_owned(),
        format!("        xmax = {end}"),
        format!("        intervals: size = {}", intervals.len()),
    ];
    for ((seconds, label), number) in intervals.iter().zip(1..) {
        lines.extend([
            format!("        intervals [{number}]:"),
            format!("            xmin = {}", seconds.start),
            format!("            xmax = {}", seconds.end),
            format!("            text = \"{}\"", label.replace('"', "\"\"")),
        ]);
    }
    lines.join("\n") + "\n"
}
