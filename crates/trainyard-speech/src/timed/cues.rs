//! Cutting a text's lines into subtitles that can be read.

use std::ops::Range;

use trainyard_ctc::TextWord;
use unicode_width::UnicodeWidthStr;

use super::{Timed, printable};

/// The usual limits: two rows of 42 columns, shown for one to seven seconds.
const COLUMNS: usize = 42;
const SECONDS: Range<f64> = 1.0..7.0;
/// No cue stays up through a longer pause, in seconds.
const LONGEST_PAUSE: f64 = 2.0;
/// A line is shown whole if no more of its words in a row were left unspoken.
const MOST_UNSPOKEN: usize = 3;

pub(super) struct Cue {
    pub seconds: Range<f64>,
    pub rows: Vec<String>,
}

/// Words of one line that are said in one go.
pub(super) type Phrase<'a> = Vec<Piece<'a>>;

/// A word, which has a time unless it is shown only to keep its line whole.
pub(super) struct Piece<'a> {
    word: &'a TextWord,
    seconds: Option<Range<f64>>,
    columns: usize,
}

impl Piece<'_> {
    /// Its space takes no room at the end of a row.
    fn idle_columns(&self) -> usize {
        usize::from(self.word.in_line.ends_with(' '))
    }
}

pub(super) fn cut(timed: &Timed) -> Vec<Cue> {
    let mut cues = Vec::from_iter(phrases(timed).iter().flat_map(|phrase| cut_phrase(phrase)));
    // A short cue stays up a little, but never into other speech.
    let gaps = &timed.alignment.gaps;
    let mut limit = timed.seconds(timed.alignment.frames);
    for Cue { seconds, .. } in cues.iter_mut().rev() {
        let next_gap = gaps.partition_point(|gap| timed.seconds(gap.start) < seconds.end);
        limit = gaps.get(next_gap).map_or(limit, |gap| limit.min(timed.seconds(gap.start)));
        seconds.end = seconds.end.max(limit.min(seconds.start + SECONDS.start));
        limit = seconds.start;
    }
    cues
}

/// The lines that were spoken, parted at long pauses and long runs of unspoken words.
pub(super) fn phrases<'a>(timed: &Timed<'a>) -> Vec<Phrase<'a>> {
    let piece = |word: &'a TextWord| Piece {
        word,
        seconds: word.time.as_ref().map(|time| timed.span(&time.frames)),
        columns: word.in_line.width(),
    };
    let mut phrases = Vec::new();
    for line in timed.alignment.words.chunk_by(|a, b| a.line == b.line) {
        let (mut phrase, mut end) = (Phrase::new(), f64::INFINITY);
        for run in line.chunk_by(|a, b| a.time.is_none() && b.time.is_none()) {
            let first = piece(&run[0]);
            let is_late = first.seconds.as_ref().is_some_and(|own| own.start > end + LONGEST_PAUSE);
            if is_late || run.len() > MOST_UNSPOKEN {
                phrases.push(std::mem::take(&mut phrase));
            }
            if run.len() <= MOST_UNSPOKEN {
                end = first.seconds.map_or(end, |own| own.end);
                phrase.extend(run.iter().map(piece));
            }
        }
        phrases.push(phrase);
    }
    phrases.retain(|phrase| seconds(phrase).is_some());
    phrases
}

/// From the first of the pieces that has a time to the last.
pub(super) fn seconds(pieces: &[Piece]) -> Option<Range<f64>> {
    let times = || pieces.iter().filter_map(|piece| piece.seconds.as_ref());
    Some(times().next()?.start..times().next_back()?.end)
}

pub(super) fn text(pieces: &[Piece]) -> String {
    printable(String::from_iter(pieces.iter().map(|piece| piece.word.in_line.as_str())).trim_end())
}

/// Few cues, of like length, that end at punctuation or pauses where they can.
fn cut_phrase(phrase: &[Piece]) -> Vec<Cue> {
    // For each number of pieces, the cost of their best cues, and where the last of those starts.
    let mut best = vec![(f64::INFINITY, 0); phrase.len() + 1];
    best[0].0 = 0.0;
    for end in 1..=phrase.len() {
        // More pieces than this cannot fit.
        for start in end.saturating_sub(2 * COLUMNS)..end {
            let pieces = &phrase[start..end];
            let (Some(seconds), true) = (seconds(pieces), best[start].0.is_finite()) else {
                continue;
            };
            let fill = columns(pieces) as f64 / (2 * COLUMNS) as f64;
            let fits = fill <= 1.0 && seconds.end - seconds.start <= SECONDS.end;
            let is_least = || pieces.iter().filter(|one| one.seconds.is_some()).nth(1).is_none();
            if !(fits && row_break(pieces).is_some() || is_least()) {
                continue;
            }
            let cost = best[start].0 + 1.0 + fill * fill + awkwardness(phrase, end);
            if cost < best[end].0 {
                best[end] = (cost, start);
            }
        }
    }
    let (mut cues, mut end) = (Vec::new(), phrase.len());
    while end > 0 {
        let pieces = &phrase[best[end].1..end];
        let (first, second) = pieces.split_at(row_break(pieces).unwrap_or(0));
        let rows = [first, second].into_iter().filter(|row| !row.is_empty()).map(text).collect();
        cues.extend(seconds(pieces).map(|seconds| Cue { seconds, rows }));
        end -= pieces.len();
    }
    cues.reverse();
    cues
}

/// How many pieces go in the upper row: none if one row is enough, and `None` if two are not.
fn row_break(pieces: &[Piece]) -> Option<usize> {
    let total = columns(pieces);
    if total <= COLUMNS {
        return Some(0);
    }
    let (mut before, mut best) = (0, None);
    for (cut, last) in (1..pieces.len()).zip(pieces) {
        before += last.columns;
        let wider = (before - last.idle_columns()).max(total.saturating_sub(before));
        let cost = wider as f64 / COLUMNS as f64 + awkwardness(pieces, cut) / 4.0;
        if wider <= COLUMNS && best.is_none_or(|(least, _)| cost < least) {
            best = Some((cost, cut));
        }
    }
    best.map(|(_, cut)| cut)
}

fn columns(pieces: &[Piece]) -> usize {
    let idle = pieces.last().map_or(0, Piece::idle_columns);
    pieces.iter().map(|piece| piece.columns).sum::<usize>() - idle
}

/// How badly a break before `pieces[cut]` reads, from 0 at the end of a sentence.
fn awkwardness(pieces: &[Piece], cut: usize) -> f64 {
    let (before, Some(after)) = (&pieces[cut - 1], pieces.get(cut)) else { return 0.0 };
    let marks = before.word.marks();
    if before.word.ends_sentence() {
        return 0.0;
    }
    let pause = match (&before.seconds, &after.seconds) {
        (Some(before), Some(after)) => (after.start - before.end).clamp(0.0, 0.5),
        _ => 0.0,
    };
    if marks.contains([',', ';', ':', '—', '–', '，', '、', '；', '：', '،']) {
        0.4 - pause / 2.0
    } else if marks.ends_with(' ') {
        1.2 - pause
    } else {
        1.6 - pause
    }
}
