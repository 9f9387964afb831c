//! Dropping the matches that are cheapest for the search, but that the audio does not bear out.

use std::ops::Range;

use super::costs::{UNSPOKEN_LABEL, UNWRITTEN_FRAME};
use super::heard::Heard;
use super::search::{Graph, Match};

/// So many unmatched letters, of text and audio together, part two islands.
const STRAIT: f64 = 16.0;
/// The letters of the longest chance match, for each natural logarithm of the pairs of places.
const CHANCE_LETTERS: f64 = 1.5;
/// A sentence begins at only about one letter in so many.
const SENTENCE_LETTERS: f64 = 25.0;
/// Any speech may begin or end with so few given letters.
const COMMON_LETTERS: f64 = 6.0;
/// A pause as long as so many letters sets a sentence apart.
const BREATH: f64 = 4.0;
/// A word that gains less than this has next to nothing of its own in the scores.
const SQUEEZED_GAIN: f64 = -0.85;
/// So many words on each side are heard well if they gain this much a label.
const NEIGHBOURS: usize = 6;
const CLEAR_GAIN: f64 = 0.35;

pub(super) struct Doubts<'a> {
    pub graph: &'a Graph,
    pub heard: &'a Heard,
}

/// Some matches in a row, with the ones before and after them.
struct Run<'a> {
    before: Option<&'a Match>,
    matches: &'a [Match],
    after: Option<&'a Match>,
}

impl Doubts<'_> {
    pub fn sift(&self, mut matches: Vec<Match>) -> Vec<Match> {
        let kept = (0..matches.len()).filter(|&index| !self.is_squeezed(&matches, index));
        matches = kept.map(|index| matches[index].clone()).collect();
        let is_one_sentence =
            |a: &Match, b: &Match| a.group + 1 == b.group && !self.graph.is_break(b.group);
        let is_one_island = |a: &Match, b: &Match| {
            let (text, speech) = self.unmatched(Some(a), Some(b));
            text + speech < STRAIT
        };
        loop {
            let count = matches.len();
            matches = drop_runs(&matches, is_one_sentence, |run| self.is_borrowed(run));
            matches = drop_runs(&matches, is_one_island, |run| self.is_coincidence(run));
            if matches.len() == count {
                return matches;
            }
        }
    }

    /// Whether a word stands where nothing is heard, amid words that are heard well. The search
    /// keeps such a word if it is short, since a model that hears badly swallows many.
    fn is_squeezed(&self, matches: &[Match], index: usize) -> bool {
        let (earlier, later) = (&matches[..index], &matches[index + 1..]);
        let room = frames_between(earlier.last(), later.first(), self.heard);
        if matches[index].gain > SQUEEZED_GAIN || !self.heard.words_in(&room).is_empty() {
            return false;
        }
        let neighbours = earlier.iter().rev().take(NEIGHBOURS).chain(later.iter().take(NEIGHBOURS));
        let surplus = |one: &Match| one.gain - CLEAR_GAIN * self.graph.length(one.group) as f64;
        neighbours.map(surplus).sum::<f64>() > 0.0
    }

    /// Whether a whole sentence has no speech that is plainly its own: it fits badly where nothing
    /// is heard or beside a gap, or it is a word or two from which a gap runs on.
    fn is_borrowed(&self, run: &Run) -> bool {
        let heard = self.heard;
        let (first, last) = run.ends();
        if !self.is_whole_sentences(run) {
            return false;
        }
        if run.gain() < 0.0 {
            let room = frames_between(run.before, run.after, heard);
            return first.gaps[0] || last.gaps[1] || heard.words_in(&room).is_empty();
        }
        let (start, end) = (first.frames.start, last.frames.end);
        let breath = (BREATH * heard.pace) as usize;
        let is_heard = |frames| !heard.tokens_in(&frames).is_empty();
        let runs_on = first.gaps[0] && is_heard(start.saturating_sub(breath)..start)
            || last.gaps[1] && is_heard(end..end + breath);
        runs_on && self.sure_letters(run) < COMMON_LETTERS
    }

    fn is_whole_sentences(&self, run: &Run) -> bool {
        let (first, last) = run.ends();
        self.graph.is_break(first.group) && self.graph.is_break(last.group + 1)
    }

    /// About how many letters heard for certain would gain as much.
    fn sure_letters(&self, run: &Run) -> f64 {
        run.gain() / (UNSPOKEN_LABEL + UNWRITTEN_FRAME) * self.graph.letters_per_label
    }

    /// Any long text shares a few phrases with any long recording. The longest grows as the
    /// logarithm of their sizes, so an island amid unmatched text and audio must be longer.
    fn is_coincidence(&self, run: &Run) -> bool {
        let before = self.unmatched(run.before, run.matches.first());
        let after = self.unmatched(run.matches.last(), run.after);
        let mut pairs = (before.0 + after.0) * (before.1 + after.1);
        if self.is_whole_sentences(run) {
            pairs /= SENTENCE_LETTERS;
        }
        self.sure_letters(run) <= CHANCE_LETTERS * libm::log(pairs.max(1.0))
    }

    /// The letters of text, and of speech, between two matches or a match and an end.
    fn unmatched(&self, before: Option<&Match>, after: Option<&Match>) -> (f64, f64) {
        let Self { graph, heard } = self;
        let first = before.map_or(0, |one| one.group + 1);
        let end = after.map_or(graph.groups(), |one| one.group);
        let labels = graph.starts[end] - graph.starts[first];
        let letters = heard.letters(heard.tokens_in(&frames_between(before, after, heard)));
        (labels as f64 * graph.letters_per_label, letters as f64)
    }
}

impl Run<'_> {
    fn ends(&self) -> (&Match, &Match) {
        (&self.matches[0], &self.matches[self.matches.len() - 1])
    }

    fn gain(&self) -> f64 {
        self.matches.iter().map(|one| one.gain).sum()
    }
}

/// The matches without the doubtful runs, whose audio becomes a gap.
fn drop_runs(
    matches: &[Match],
    is_one_run: impl Fn(&Match, &Match) -> bool,
    is_doubtful: impl Fn(&Run) -> bool,
) -> Vec<Match> {
    let (mut kept, mut end, mut follows_gap) = (Vec::<Match>::new(), 0, false);
    for run in matches.chunk_by(is_one_run) {
        end += run.len();
        let first = kept.len();
        if is_doubtful(&Run { before: kept.last(), matches: run, after: matches.get(end) }) {
            if let Some(last) = kept.last_mut() {
                last.gaps[1] = true;
            }
            follows_gap = true;
        } else {
            kept.extend_from_slice(run);
            kept[first].gaps[0] |= std::mem::take(&mut follows_gap);
        }
    }
    kept
}

/// The frames between two matches, or between one and an end of the recording.
pub(super) fn frames_between(
    before: Option<&Match>,
    after: Option<&Match>,
    heard: &Heard,
) -> Range<usize> {
    before.map_or(0, |one| one.frames.end)..after.map_or(heard.frames, |one| one.frames.start)
}
