//! Sharing out the speech between two matches: to words that cannot be spelled, or to a gap.

use std::ops::Range;

use super::doubts::frames_between;
use super::heard::Heard;
use super::script::{Kind, Script};
use super::search::Match;
use super::timing::time_of;

/// About how many letters a digit or a sign is read as, and how many at most.
const LETTERS_PER_SIGN: usize = 6;
const MOST_LETTERS_PER_SIGN: usize = 14;
/// A pause as long as so many letters ends a phrase.
const PAUSE: f64 = 5.0;
/// So many letters take about a second.
const SILENCE: f64 = 16.0;
/// More words than this in a row are timed only if just as many are heard.
const LONGEST_GUESS: usize = 4;

/// Times the unspelled words between two matches, and adds to `gaps` what is left.
///
/// Returns whether there was such speech, which the matches must keep out of.
pub(super) fn share_out(
    script: &mut Script,
    heard: &Heard,
    before: Option<&Match>,
    after: Option<&Match>,
    gaps: &mut Vec<Range<usize>>,
) -> bool {
    let start = before.map_or(0, |one| script.groups[one.group].words.end);
    let end = after.map_or(script.words.len(), |one| script.groups[one.group].words.start);
    let words = Vec::from_iter((start..end).filter(|&word| script.kinds[word] != Kind::Remark));
    let is_unspelled = |word: &usize| script.kinds[*word] != Kind::Spelled;
    let frames = frames_between(before, after, heard);
    let mut speech = heard.words_in(&frames);

    // A model may run a number into the next word.
    let glued = [heard.tokens_in(&frames)];
    let all_unspelled = !words.is_empty() && words.iter().all(is_unspelled);
    if speech.is_empty() && all_unspelled && heard.letters(glued[0].clone()) > 1 {
        speech = &glued;
    }
    if speech.is_empty() {
        return false;
    }
    let is_one_line = all_unspelled && script.words[words[0]].line == script.words[end - 1].line;
    let fits = |speech: &[Range<usize>]| letters(heard, speech) <= most_letters(script, &words);
    if all_unspelled && fits(speech) && (is_one_line || speech.len() >= words.len()) {
        let has_gap = before.is_some_and(|one| one.gaps[1]) || after.is_some_and(|one| one.gaps[0]);
        let is_short = letters(heard, speech) <= 2 * usual_letters(script, &words);
        if (!has_gap || is_short) && assign(script, heard, &words, speech) {
            return true;
        }
    }

    // Otherwise only a word that runs on from a match, or into one, is known to be spoken.
    let attached = |script: &Script, neighbour: usize, words: &mut dyn Iterator<Item = &usize>| {
        let line = script.words[neighbour].line;
        let is_attached =
            |&word: &usize| script.kinds[word] != Kind::Spelled && script.words[word].line == line;
        Vec::from_iter(words.copied().take_while(is_attached))
    };
    let (mut has_gap, mut waiting) = (before.is_none() && after.is_none(), &words[..]);
    if let Some(before) = before {
        let run = attached(script, start - 1, &mut waiting.iter());
        let count = phrase(script, heard, &run, &before.frames, speech.iter());
        if assign(script, heard, &run, &speech[..count]) {
            (speech, waiting) = (&speech[count..], &waiting[run.len()..]);
        }
        has_gap |= before.gaps[1];
    }
    if let Some(after) = after {
        let mut run = attached(script, end, &mut waiting.iter().rev());
        run.reverse();
        let first = speech.len() - phrase(script, heard, &run, &after.frames, speech.iter().rev());
        if assign(script, heard, &run, &speech[first..]) {
            speech = &speech[..first];
        }
        has_gap |= after.gaps[0];
    }
    let has_unspelled = words.iter().any(|&word| script.kinds[word] != Kind::Spelled);
    if !has_gap && !has_unspelled {
        // A stray sound is no gap, but it must not draw a word across a silence.
        return frames.len() as f64 > SILENCE * heard.pace;
    }
    gaps.extend(span(speech).map(|tokens| heard.frames_of(&tokens)));
    true
}

/// How many of the heard words that lead away from a `neighbour` may be `words`.
fn phrase<'a>(
    script: &Script,
    heard: &Heard,
    words: &[usize],
    neighbour: &Range<usize>,
    speech: impl Iterator<Item = &'a Range<usize>>,
) -> usize {
    let (usual, most) = (usual_letters(script, words), most_letters(script, words));
    let (mut last, mut letters, mut count) = (neighbour.clone(), 0, 0);
    // Without a pause to end them, take no more than they surely are.
    let mut sure = 0;
    for word in speech {
        let frames = heard.frames_of(word);
        let pause = frames.start.max(last.start).saturating_sub(frames.end.min(last.end));
        // The first pause may be a comma's.
        let longest = PAUSE * heard.pace * if count == 0 { 3.0 } else { 1.0 };
        if pause as f64 > longest {
            return count;
        }
        letters += heard.letters(word.clone());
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

/// Gives each of `words` its share of `speech`, if there is enough to tell.
fn assign(script: &mut Script, heard: &Heard, words: &[usize], speech: &[Range<usize>]) -> bool {
    let Some(tokens) = span(speech) else { return false };
    let is_guess = words.len() != speech.len();
    if words.is_empty() || tokens.len() < words.len() || is_guess && words.len() > LONGEST_GUESS {
        return false;
    }
    // A word may begin where a heard word does, or at any token if those are too few.
    let mut starts = Vec::from_iter(speech.iter().map(|word| word.start));
    if starts.len() < words.len() {
        starts = tokens.clone().collect();
    }
    starts.push(tokens.end);
    let total = usual_letters(script, words) as f64;
    let (mut first, mut due) = (0, 0.0);
    for (index, &word) in words.iter().enumerate() {
        due += usual_letters(script, &[word]) as f64 / total * letters(heard, speech) as f64;
        let miss = |&cut: &usize| (heard.letters(tokens.start..starts[cut]) as f64 - due).abs();
        let last_cut = starts.len() - (words.len() - index);
        let cut = (first + 1..=last_cut).min_by(|a, b| miss(a).total_cmp(&miss(b)));
        let cut = cut.unwrap_or(last_cut);
        script.words[word].time = time_of(&heard.tokens[starts[first]..starts[cut]]);
        first = cut;
    }
    true
}

fn span(speech: &[Range<usize>]) -> Option<Range<usize>> {
    Some(speech.first()?.start..speech.last()?.end)
}

fn letters(heard: &Heard, speech: &[Range<usize>]) -> usize {
    span(speech).map_or(0, |tokens| heard.letters(tokens))
}

fn usual_letters(script: &Script, words: &[usize]) -> usize {
    words.iter().map(|&word| read_as(&script.words[word].text, LETTERS_PER_SIGN).max(1)).sum()
}

fn most_letters(script: &Script, words: &[usize]) -> usize {
    let most = |&word: &usize| match script.kinds[word] {
        Kind::Wildcard => usize::MAX,
        _ => read_as(&script.words[word].text, MOST_LETTERS_PER_SIGN) + LETTERS_PER_SIGN,
    };
    words.iter().map(most).fold(0, usize::saturating_add)
}

fn read_as(word: &str, letters_per_sign: usize) -> usize {
    let voiced = word.chars().filter(|&character| super::units::is_voiced(character));
    voiced.map(|one| if one.is_alphabetic() { one.len_utf8() } else { letters_per_sign }).sum()
}
