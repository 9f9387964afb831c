//! The times of words that are known to be spoken.

use std::ops::Range;

use super::WordTime;
use super::script::Script;
use super::search::Match;
use crate::{Error, Float, Scores, Vocabulary, WordBoundary, forced_align};

/// Times a stretch of matches by the strict search, within `frames`.
pub(super) fn refine<F: Float>(
    vocabulary: &Vocabulary,
    scores: Scores<'_, F>,
    script: &mut Script,
    matches: &[Match],
    frames: Range<usize>,
) -> Result<(), Error> {
    let groups = Vec::from_iter(matches.iter().map(|one| one.group));
    match force(vocabulary, scores, script, &groups, frames) {
        Err(Error::TargetTooLong { .. } | Error::ImpossibleTarget) => {}
        done => return done,
    }
    // The tolerant search needs no separators, and gets past a probability of zero.
    for one in matches {
        match force(vocabulary, scores, script, &[one.group], one.frames.clone()) {
            Err(Error::TargetTooLong { .. } | Error::ImpossibleTarget) => {
                let time = WordTime { frames: one.frames.clone(), confidence: 0.0 };
                share(script, one.group, &time, one.frames.end);
            }
            done => done?,
        }
    }
    Ok(())
}

/// Times `groups` as all that is said in `frames`.
pub(super) fn force<F: Float>(
    vocabulary: &Vocabulary,
    scores: Scores<'_, F>,
    script: &mut Script,
    groups: &[usize],
    frames: Range<usize>,
) -> Result<(), Error> {
    let is_spelling = |label: usize| !vocabulary.letters(label).is_empty();
    let has_separators = matches!(vocabulary.boundary(), WordBoundary::Separator(_));
    let (mut labels, mut ends) = (Vec::new(), Vec::new());
    for &group in groups {
        let own = &script.labels[script.groups[group].labels.clone()];
        let has_idle_separator = has_separators && labels.is_empty() && !is_spelling(own[0]);
        labels.extend_from_slice(&own[usize::from(has_idle_separator)..]);
        ends.push(labels.len());
    }
    let mut tokens =
        forced_align(scores.slice(frames.clone()), &labels, vocabulary.blank())?.tokens;
    for token in &mut tokens {
        token.frames = frames.start + token.frames.start..frames.start + token.frames.end;
    }
    let mut start = 0;
    for (&group, end) in groups.iter().zip(ends) {
        let next = tokens.get(end).map_or(frames.end, |token| token.frames.start);
        let spelling = tokens[start..end].iter().filter(|token| is_spelling(token.label));
        if let Some(time) = WordTime::of(spelling) {
            share(script, group, &time, next);
        }
        start = end;
    }
    Ok(())
}

/// Divides a group's time evenly among its characters. If they are more than its frames, they
/// take the blanks that follow, up to `limit`, and after that they share frames.
fn share(script: &mut Script, group: usize, time: &WordTime, limit: usize) {
    let words = &mut script.words[script.groups[group].words.clone()];
    let (count, start) = (words.len(), time.frames.start);
    let length = time.frames.len().max(count).min(limit - start);
    for (index, word) in words.iter_mut().enumerate() {
        let (from, to) = (index * length / count, (index + 1) * length / count);
        word.time = Some(WordTime { frames: start + from..start + to.max(from + 1), ..*time });
    }
}
