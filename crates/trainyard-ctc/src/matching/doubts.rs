//! Second thoughts on the search's path: matches that the audio does not bear out, and words
//! that a model swallowed.

use super::costs::{UNSPOKEN_LABEL, UNWRITTEN_FRAME};
use super::heard::Heard;
use super::search::{Graph, Match, frames_between};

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
/// The same for a word of one label, which can never lose so much.
const SQUEEZED_LABEL_GAIN: f64 = -0.55;
/// Speech may be this much faster than its usual pace.
const HURRY: f64 = 1.8;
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
                return self.with_swallowed(&matches);
            }
        }
    }

    /// Whether a word stands where nothing is heard, amid words that are heard well. The search
    /// keeps such a word if it is short, since a model that hears badly swallows many.
    fn is_squeezed(&self, matches: &[Match], index: usize) -> bool {
        let (earlier, word, later) = (&matches[..index], &matches[index], &matches[index + 1..]);
        let is_one_label = self.graph.length(word.group) == 1;
        let room = frames_between(earlier.last(), later.first(), self.heard);
        word.gain <= if is_one_label { SQUEEZED_LABEL_GAIN } else { SQUEEZED_GAIN }
            && self.heard.words_in(&room).is_empty()
            && self.is_clear_between(earlier, later)
    }

    /// Whether the words on each side of a place are heard well.
    fn is_clear_between(&self, earlier: &[Match], later: &[Match]) -> bool {
        let neighbours = earlier.iter().rev().take(NEIGHBOURS).chain(later.iter().take(NEIGHBOURS));
        let surplus = |one: &Match| one.gain - CLEAR_GAIN * self.graph.length(one.group) as f64;
        neighbours.map(surplus).sum::<f64>() > 0.0
    }

    /// Puts back the words that are missing from a sentence which is heard badly, if there was time
    /// to say them. In poor audio, a model may give blanks for seconds of speech.
    fn with_swallowed(&self, matches: &[Match]) -> Vec<Match> {
        let mut all = Vec::with_capacity(matches.len());
        for (index, before) in matches.iter().enumerate() {
            all.push(before.clone());
            let (earlier, later) = matches.split_at(index + 1);
            if let Some(after) = later.first()
                && self.has_room_in_sentence(before, after)
                && !self.is_clear_between(earlier, later)
            {
                all.extend(self.spread_between(before, after));
            }
        }
        all
    }

    fn has_room_in_sentence(&self, before: &Match, after: &Match) -> bool {
        let frames = after.frames.start - before.frames.end;
        let labels = self.graph.starts[after.group] - self.graph.starts[before.group + 1];
        let usual_frames = labels as f64 * self.graph.letters_per_label * self.heard.pace;
        let is_parted = (before.group + 1..=after.group).any(|group| self.graph.is_break(group));
        !is_parted && !after.gap_before && frames >= labels && HURRY * frames as f64 >= usual_frames
    }

    /// The groups between two matches, each with a share of the frames by its labels.
    fn spread_between(&self, before: &Match, after: &Match) -> impl Iterator<Item = Match> {
        let (groups, starts) = (before.group + 1..after.group, &self.graph.starts);
        let (first, labels) = (starts[groups.start], starts[groups.end] - starts[groups.start]);
        let room = before.frames.end..after.frames.start;
        let start = move |group: usize| room.start + (starts[group] - first) * room.len() / labels;
        groups.map(move |group| Match {
            group,
            frames: start(group)..start(group + 1),
            gain: 0.0,
            gap_before: false,
            gap_after: false,
        })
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
            return first.gap_before || last.gap_after || heard.words_in(&room).is_empty();
        }
        let (start, end) = (first.frames.start, last.frames.end);
        let breath = (BREATH * heard.pace) as usize;
        let is_foreign = |joint, frames| {
            self.graph.unspelled_letters(joint) == 0 && !heard.tokens_in(&frames).is_empty()
        };
        let runs_on = first.gap_before
            && is_foreign(first.group, start.saturating_sub(breath)..start)
            || last.gap_after && is_foreign(last.group + 1, end..end + breath);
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
        let (text, speech) = (before.0 + after.0, before.1 + after.1);
        if text == 0.0 && !run.ends().0.gap_before && !run.ends().1.gap_after {
            // It had no other place, as when a recording of one word is misheard.
            return false;
        }
        let mut pairs = text * speech;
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
        // A number beside either match accounts for some of the speech.
        let numbers = graph.unspelled_letters(first).max(graph.unspelled_letters(end));
        (labels as f64 * graph.letters_per_label, letters.saturating_sub(numbers) as f64)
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
                last.gap_after = true;
            }
            follows_gap = true;
        } else {
            kept.extend_from_slice(run);
            kept[first].gap_before |= std::mem::take(&mut follows_gap);
        }
    }
    kept
}
