//! Sharing out the speech between two matches: to words that cannot be spelled, or to a gap.

use std::ops::Range;

use super::WordTime;
use super::heard::Heard;
use super::script::{Kind, Script};
use super::search::{Match, frames_between};

/// A pause as long as so many letters ends a phrase. One that has more to say may pause longer.
const PAUSE: f64 = 5.0;
const COMMA_PAUSE: f64 = 15.0;
/// So many letters take about a second.
const SILENCE: f64 = 16.0;
/// More words than this in a row are timed only if just as many are heard.
const LONGEST_GUESS: usize = 4;
/// The same for numbers, which are often read as several words each.
const LONGEST_GUESS_OF_NUMBERS: usize = 16;

/// Heard words, each as its tokens.
type Speech = [Range<usize>];

/// What the search left between two matches, or between one and an end.
pub(super) struct Leftovers<'a> {
    script: &'a Script,
    heard: &'a Heard,
    before: Option<&'a Match>,
    after: Option<&'a Match>,
    /// The words of the text there, and those of them that might be read aloud.
    places: Range<usize>,
    words: Vec<usize>,
}

/// Who gets the speech.
#[derive(Default)]
pub(super) struct Shares {
    /// Words that cannot be spelled, with their times.
    pub times: Vec<(usize, WordTime)>,
    pub gap: Option<Range<usize>>,
}

impl<'a> Leftovers<'a> {
    pub fn new(
        script: &'a Script,
        heard: &'a Heard,
        before: Option<&'a Match>,
        after: Option<&'a Match>,
    ) -> Self {
        let start = before.map_or(0, |one| script.groups[one.group].words.end);
        let end = after.map_or(script.words.len(), |one| script.groups[one.group].words.start);
        let words = (start..end).filter(|&word| script.kinds[word] != Kind::Remark).collect();
        Self { script, heard, before, after, places: start..end, words }
    }

    /// `None` if there is nothing here that the matches must keep out of.
    pub fn share_out(&self) -> Option<Shares> {
        let (heard, words) = (self.heard, &self.words);
        let frames = frames_between(self.before, self.after, heard);
        let all_unspelled = !words.is_empty() && words.iter().all(|&word| self.is_unspelled(word));

        let (mut speech, tokens) = (heard.words_in(&frames), heard.tokens_in(&frames));
        if speech.is_empty() && all_unspelled && heard.letters(tokens.clone()) > 1 {
            // A model may run a number into the next word.
            speech = std::slice::from_ref(&tokens);
        }
        if speech.is_empty() {
            return None;
        }
        if !self.has_unspelled() && !self.has_gap() {
            // A stray sound is no gap, but it must not draw a word across a silence.
            return (frames.len() as f64 > SILENCE * heard.pace).then(Shares::default);
        }
        if all_unspelled
            && self.may_be_all_of(speech)
            && let Some(times) = self.divide(words, speech)
        {
            return Some(Shares { times, gap: None });
        }
        Some(self.share_with_gap(speech))
    }

    fn has_gap(&self) -> bool {
        let is_all_gap = self.before.is_none() && self.after.is_none() && !self.has_unspelled();
        is_all_gap
            || self.before.is_some_and(|one| one.gap_after)
            || self.after.is_some_and(|one| one.gap_before)
    }

    fn has_unspelled(&self) -> bool {
        self.words.iter().any(|&word| self.is_unspelled(word))
    }

    /// Whether the words, none of which can be spelled, account for `speech`.
    fn may_be_all_of(&self, speech: &Speech) -> bool {
        let (words, letters) = (&self.words, self.letters(speech));
        let is_one_line = words.iter().all(|&word| self.line(word) == self.line(words[0]));
        letters <= self.script.most_letters(words)
            && (is_one_line || speech.len() >= words.len())
            && (!self.has_gap() || letters <= 2 * self.script.usual_letters(words))
    }

    /// Beside a gap, only words that run on from a match, or into one, are known to be spoken.
    fn share_with_gap(&self, mut speech: &Speech) -> Shares {
        let (mut words, mut times) = (&self.words[..], Vec::new());
        if let Some(before) = self.before {
            let (run, rest) = words.split_at(self.attached(self.places.start - 1, words.iter()));
            let (own, later) = speech.split_at(self.phrase(run, &before.frames, speech.iter()));
            if let Some(found) = self.divide(run, own) {
                times.extend(found);
                (words, speech) = (rest, later);
            }
        }
        if let Some(after) = self.after {
            let run = &words[words.len() - self.attached(self.places.end, words.iter().rev())..];
            let count = self.phrase(run, &after.frames, speech.iter().rev());
            let (earlier, own) = speech.split_at(speech.len() - count);
            if let Some(found) = self.divide(run, own) {
                times.extend(found);
                speech = earlier;
            }
        }
        Shares { times, gap: tokens_of(speech).map(|tokens| self.heard.frames_of(&tokens)) }
    }

    /// How many of the words that lead away from a `neighbour` are unspelled and on its line.
    fn attached<'b>(&self, neighbour: usize, words: impl Iterator<Item = &'b usize>) -> usize {
        let line = self.line(neighbour);
        words.take_while(|&&word| self.is_unspelled(word) && self.line(word) == line).count()
    }

    /// How many of the heard words that lead away from a `neighbour` may be `words`.
    fn phrase<'b>(
        &self,
        words: &[usize],
        neighbour: &Range<usize>,
        speech: impl Iterator<Item = &'b Range<usize>>,
    ) -> usize {
        let (usual, most) = (self.script.usual_letters(words), self.script.most_letters(words));
        let (mut last, mut letters, mut count) = (neighbour.clone(), 0, 0);
        // Without a pause to end them, take no more than they surely are.
        let mut sure = 0;
        for word in speech {
            let frames = self.heard.frames_of(word);
            let pause = frames.start.max(last.start).saturating_sub(frames.end.min(last.end));
            let is_unfinished = count == 0 || words.len() > 1 && 2 * letters < usual;
            let longest = if is_unfinished { COMMA_PAUSE } else { PAUSE };
            if pause as f64 > longest * self.heard.pace {
                return count;
            }
            letters += self.heard.letters(word.clone());
            if letters > most {
                return sure;
            }
            (last, count) = (frames, count + 1);
            if count <= words.len() || 2 * letters <= usual {
                sure = count;
            }
        }
        count
    }

    /// Divides `speech` among `words` by their usual lengths, if there is enough to tell.
    fn divide(&self, words: &[usize], speech: &Speech) -> Option<Vec<(usize, WordTime)>> {
        let (heard, tokens) = (self.heard, tokens_of(speech)?);
        if !self.can_divide(words, speech) {
            return None;
        }
        // A word may begin where a heard word does, or at any token if those are too few.
        let mut starts = Vec::from_iter(speech.iter().map(|word| word.start));
        if starts.len() < words.len() {
            starts = tokens.clone().collect();
        }
        starts.push(tokens.end);
        let letters_before = |start: usize| heard.letters(tokens.start..start) as f64;
        let stretch = self.letters(speech) as f64 / self.script.usual_letters(words) as f64;
        let (mut times, mut first, mut due) = (Vec::new(), 0, 0.0);
        for (index, &word) in words.iter().enumerate() {
            due += stretch * self.script.usual_letters(&[word]) as f64;
            let miss = |&cut: &usize| (letters_before(starts[cut]) - due).abs();
            // Each later word needs a start of its own.
            let cuts = first + 1..=starts.len() - (words.len() - index);
            let cut = cuts.min_by(|a, b| miss(a).total_cmp(&miss(b)))?;
            times.push((word, WordTime::of(&heard.tokens[starts[first]..starts[cut]])?));
            first = cut;
        }
        Some(times)
    }

    /// A long run that merely fits may be a text in another script than the model's.
    fn can_divide(&self, words: &[usize], speech: &Speech) -> bool {
        let is_number = |&word: &usize| self.script.words[word].text.contains(char::is_numeric);
        match words.len() {
            0 => false,
            count @ 1..=LONGEST_GUESS => tokens_of(speech).is_some_and(|all| all.len() >= count),
            count @ ..=LONGEST_GUESS_OF_NUMBERS if words.iter().any(is_number) => {
                speech.len() >= count
            }
            count => speech.len() == count,
        }
    }

    fn is_unspelled(&self, word: usize) -> bool {
        self.script.kinds[word] != Kind::Spelled
    }

    fn line(&self, word: usize) -> usize {
        self.script.words[word].line
    }

    fn letters(&self, speech: &Speech) -> usize {
        tokens_of(speech).map_or(0, |tokens| self.heard.letters(tokens))
    }
}

fn tokens_of(speech: &Speech) -> Option<Range<usize>> {
    Some(speech.first()?.start..speech.last()?.end)
}
