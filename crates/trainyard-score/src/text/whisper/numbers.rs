//! Numbers in words become figures, in text with single spaces.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::characters::{ends_word, is_in_word, single_spaced};
use super::edit::Edit;
use super::lexicon::Lexicon;
use super::number_words::{self, Word};
use super::value::Value;
use crate::text::words;

/// A longer number is ended, so that time stays linear. Python refuses such numbers.
const MAX_DIGITS: usize = 4300;
const HALF: &str = "and a half";

static NUMBER_WORDS: LazyLock<Lexicon<Word>> = LazyLock::new(number_words::lexicon);
static HALVES: LazyLock<Finder> = LazyLock::new(|| Finder::new(HALF));

/// `and a half` becomes `point five` after a number in words, and is lost after nothing.
pub(super) fn spell_out_halves(text: &str) -> Option<String> {
    let mut edit = Edit::new(text);
    for at in HALVES.find_iter(text.as_bytes()) {
        let end = at + HALF.len();
        if text[..at].ends_with(is_in_word) || !ends_word(&text[end..]) {
            continue;
        }
        let before = text[edit.done..at].rsplit(' ').find(|word| !word.is_empty());
        let replacement = match before.map(|word| NUMBER_WORDS.get(word)) {
            None => " ",
            Some(Some(word)) if word.is_decimal() || matches!(word, Word::Power(_, "")) => {
                " point five "
            }
            Some(_) => " and a half ",
        };
        edit.replace(at..end, replacement);
    }
    edit.finish().map(|text| single_spaced(&text, |_| false))
}

/// Any other word ends a number, so each run of these words is read by itself.
pub(super) fn to_figures(text: &str) -> Option<String> {
    let (lexicon, mut edit, mut reader) = (&*NUMBER_WORDS, Edit::new(text), Reader::default());
    let (mut run, mut place) = (Vec::new(), 0..0);
    let mut finish = |run: &mut Vec<_>, place| {
        // The commonest run by far, and it stays as it is.
        if !matches!(run[..], [] | [(_, Word::And)]) {
            edit.replace(place, reader.read(run));
        }
        run.clear();
    };
    words::for_each(
        text,
        #[inline(always)]
        |at| {
            let Some(word) = Word::of(&text[at.clone()], lexicon) else { return };
            if run.is_empty() || at.start > place.end + 1 {
                finish(&mut run, place.clone());
                place.start = at.start;
            }
            place.end = at.end;
            run.push((&text[at], word));
        },
    );
    finish(&mut run, place);
    edit.finish()
}

#[derive(Default)]
struct Reader {
    written: String,
    value: Value,
    /// A sign for whatever is written next, which need not be a number.
    prefix: Option<char>,
}

impl Reader {
    fn read(&mut self, run: &[(&str, Word)]) -> &str {
        self.written.clear();
        let mut index = 0;
        while let Some(&(text, word)) = run.get(index) {
            let [before, after] =
                [index.wrapping_sub(1), index + 1].map(|at| run.get(at).map(|&(_, word)| word));
            // A price does not go on with the number before it.
            let after = after.filter(|after| !matches!(after, Word::Price(_)));
            if self.value.text.len() > MAX_DIGITS {
                self.end_number("");
            }
            index += self.take(text, word, before, after);
        }
        self.end_number("");
        self.written.trim_end_matches(' ')
    }

    /// Reads a word, and perhaps the one after it. Returns how many it read.
    fn take(&mut self, text: &str, word: Word, before: Option<Word>, after: Option<Word>) -> usize {
        let has_number = !self.value.text.is_empty();
        match (word, after) {
            (Word::Numeral, _) if self.value.text.ends_with('.') => self.value.text.push_str(text),
            (Word::Numeral, _) => {
                self.end_number("");
                self.value.set_numeral(text);
            }
            (Word::Price(sign), _) => {
                self.end_number("");
                self.prefix = Some(sign);
                self.value.set_numeral(&text[sign.len_utf8()..]);
            }
            (Word::Zero, _) => self.value.append('0'),
            (Word::Small(number, ending), _) => {
                let may_add = match before {
                    Some(Word::Small(_, "")) => false,
                    Some(Word::Tens(_, "")) => self.value.is_whole || number < 10,
                    _ => self.value.is_whole,
                };
                self.value.push_small(number, may_add);
                self.end_number_if_suffixed(ending);
            }
            (Word::Tens(number, ending), _) => {
                self.value.push_small(number, self.value.is_whole);
                self.end_number_if_suffixed(ending);
            }
            (Word::Power(power, ending), _) => {
                if !self.value.scale(power) {
                    self.end_number("");
                    self.value.scale(power);
                }
                self.end_number_if_suffixed(ending);
            }
            (Word::Sign(sign), Some(_)) => {
                self.end_number("");
                self.prefix = Some(sign);
            }
            (Word::Currency(_) | Word::Cent, _) if has_number => {
                self.prefix = Some(if let Word::Currency(sign) = word { sign } else { '¢' });
                self.end_number("");
            }
            (Word::Percent, _) if has_number => self.end_number("%"),
            (Word::Per, Some(Word::Cent)) if has_number => {
                self.end_number("%");
                return 2;
            }
            (Word::And, Some(_)) if matches!(before, Some(Word::Power(_, ""))) => {}
            (Word::Repeat(times), Some(next @ (Word::Zero | Word::Small(_, "")))) => {
                let number = if let Word::Small(number, _) = next { number } else { 0 };
                number.to_string().repeat(times).chars().for_each(|digit| self.value.append(digit));
                return 2;
            }
            (Word::Point, Some(next)) if next.is_decimal() || next == Word::Numeral => {
                self.value.append('.');
            }
            // Before any other of these words, `point` is lost.
            (Word::Point, Some(_)) => {}
            _ => {
                self.end_number("");
                self.written.extend(self.prefix.take());
                self.written.extend([text, " "]);
            }
        }
        1
    }

    fn end_number_if_suffixed(&mut self, ending: &str) {
        if !ending.is_empty() {
            self.end_number(ending);
        }
    }

    fn end_number(&mut self, ending: &str) {
        if !self.value.text.is_empty() {
            self.written.extend(self.prefix.take());
            self.written.extend([&self.value.text, ending, " "]);
            self.value.text.clear();
        }
    }
}
