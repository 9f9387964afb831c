//! Aligning a text as people write it, which may not be quite what was said.
//!
//! A first search decides which words were spoken, and which audio has no text. Each stretch
//! that matches is then timed by [`forced_align`](crate::forced_align), so a text that matches
//! throughout gets the strict search's times.

mod corridor;
mod costs;
mod doubts;
mod heard;
mod leftovers;
mod script;
mod search;
#[cfg(test)]
mod tests;
mod timing;
mod units;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use self::costs::Costs;
use self::doubts::Doubts;
use self::heard::Heard;
use self::leftovers::Leftovers;
use self::script::Script;
use crate::{Error, Float, Scores, TokenSpan, Vocabulary};

const SENTENCE_ENDS: [char; 9] = ['.', '!', '?', '…', '。', '！', '？', '؟', '।'];

/// How closely a text must match its audio.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Matching {
    /// The audio may have speech that the text lacks. The text may have words that nobody spoke,
    /// and words that the vocabulary cannot spell.
    #[default]
    Tolerant,
    /// Every word was spoken, and nothing else. A word that cannot be spelled is an error.
    Exact,
}

/// A text with the times of its words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TextAlignment {
    /// Every word of the text, in order. In a script without spaces, each character is a word.
    pub words: Vec<TextWord>,
    /// The frames of each stretch of speech that the text lacks, in order.
    pub gaps: Vec<Range<usize>>,
    /// The length of the recording.
    pub frames: usize,
}

/// One word of an aligned text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TextWord {
    /// The word as it was written.
    pub text: String,
    /// The same with the punctuation that stands alone beside it, and a space if one follows.
    /// These add up to the line.
    pub in_line: String,
    /// Its line of the text, counted from 0.
    pub line: usize,
    /// Whether the vocabulary spells it. If not, it is timed by what is heard between its
    /// neighbours.
    pub is_spelled: bool,
    /// When it was spoken, if it was.
    pub time: Option<WordTime>,
}

/// When a word was spoken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WordTime {
    /// Its frames, without the blanks and separators around it.
    pub frames: Range<usize>,
    /// The mean probability over the frames of its tokens.
    pub confidence: f64,
}

impl TextWord {
    /// The punctuation and the space that follow the word in its line.
    pub fn marks(&self) -> &str {
        let letters = self.in_line.trim_end_matches(|one: char| !one.is_alphanumeric());
        &self.in_line[letters.len()..]
    }

    /// Whether a full stop or the like follows the word.
    pub fn ends_sentence(&self) -> bool {
        self.marks().contains(SENTENCE_ENDS)
    }
}

impl WordTime {
    /// From the first of some tokens to the last.
    pub(crate) fn of<'a>(tokens: impl IntoIterator<Item = &'a TokenSpan>) -> Option<Self> {
        let (mut start, mut end, mut count, mut sum) = (None, 0, 0, 0.0);
        for TokenSpan { frames, confidence, .. } in tokens {
            (start, end) = (start.or(Some(frames.start)), frames.end);
            count += frames.len();
            sum += confidence * frames.len() as f64;
        }
        // Rounded probabilities may be a little above 1.
        Some(Self { frames: start?..end, confidence: (sum / count as f64).min(1.0) })
    }
}

impl TextAlignment {
    /// The words that were spoken, with their times.
    pub fn spoken(&self) -> impl Iterator<Item = (&TextWord, &WordTime)> {
        self.words.iter().filter_map(|word| Some((word, word.time.as_ref()?)))
    }

    /// The words that have no time.
    pub fn unspoken(&self) -> impl Iterator<Item = &TextWord> {
        self.words.iter().filter(|word| word.time.is_none())
    }

    /// Makes this the alignment of a recording that has so many more frames at its start.
    pub fn delay(&mut self, frames: usize) {
        let times = self.words.iter_mut().filter_map(|word| word.time.as_mut());
        for range in times.map(|time| &mut time.frames).chain(&mut self.gaps) {
            *range = range.start + frames..range.end + frames;
        }
        self.frames += frames;
    }
}

impl Vocabulary {
    /// Checks the scores' width, and finds which words of `text` were spoken and when.
    ///
    /// ```
    /// use ndarray::Array2;
    /// use trainyard_ctc::{Matching, Scores, Vocabulary};
    ///
    /// let vocabulary = Vocabulary::new(["<pad>", "|", "H", "I"])?;
    /// let heard = [0, 2, 3, 1, 0];
    /// let logits = Array2::from_shape_fn((5, 4), |(t, class)| 9.0 * f64::from(heard[t] == class));
    /// let found = vocabulary.align_text(Scores::logits(&logits), "[Music] Hi!", Matching::Tolerant)?;
    /// assert_eq!(found.words[0].time, None);
    /// assert_eq!(found.words[1].time.as_ref().unwrap().frames, 1..3);
    /// # Ok::<(), trainyard_ctc::Error>(())
    /// ```
    pub fn align_text<F: Float>(
        &self,
        scores: Scores<'_, F>,
        text: &str,
        matching: Matching,
    ) -> Result<TextAlignment, Error> {
        self.check(scores)?;
        let mut script = Script::read(self, text, matching)?;
        self.prefer_separator(scores, &mut script.labels)?;
        let gaps = match matching {
            Matching::Exact => {
                let groups = Vec::from_iter(0..script.groups.len());
                timing::force(self, scores, &mut script, &groups, 0..scores.frames())?;
                Vec::new()
            }
            Matching::Tolerant => match_tolerantly(self, scores, &mut script)?,
        };
        Ok(TextAlignment { words: script.words, gaps, frames: scores.frames() })
    }
}

/// Times the words of `script` that were spoken, and returns the gaps.
fn match_tolerantly<F: Float>(
    vocabulary: &Vocabulary,
    scores: Scores<'_, F>,
    script: &mut Script,
) -> Result<Vec<Range<usize>>, Error> {
    let heard = Heard::new(vocabulary, scores)?;
    let graph = search::Graph::new(vocabulary, script, &heard);
    let costs = Costs::new(vocabulary, scores, &heard, &graph.labels);
    let windows = corridor::windows(&graph, &heard, scores)?;
    let matches = search::best_matches(&graph, &costs, &windows)?;
    let matches = Doubts { graph: &graph, heard: &heard }.sift(matches);

    let mut gaps = Vec::new();
    let mut is_parted = Vec::with_capacity(matches.len() + 1);
    for index in 0..=matches.len() {
        let (before, after) = (matches[..index].last(), matches.get(index));
        let shares = Leftovers::new(script, &heard, before, after).share_out();
        is_parted.push(shares.is_some());
        let Some(shares) = shares else { continue };
        gaps.extend(shares.gap);
        for (word, time) in shares.times {
            script.words[word].time = Some(time);
        }
    }
    // The strict search times each stretch of matches that nothing parts.
    let mut first = 0;
    for end in (1..=matches.len()).filter(|&end| is_parted[end] || end == matches.len()) {
        let from = if is_parted[first] { matches[first].frames.start } else { 0 };
        let to = if is_parted[end] { matches[end - 1].frames.end } else { scores.frames() };
        timing::refine(vocabulary, scores, script, &matches[first..end], from..to)?;
        first = end;
    }
    Ok(gaps)
}
