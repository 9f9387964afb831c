//! What the model and the hotwords add to a hypothesis as it grows.

use foldhash::fast::FixedState;
use hashbrown::HashMap;

use super::WordSearch;
use super::hotwords::Match;
use super::lexicon::{Lexicon, Place};
use super::model::{WordModel, bounded};

/// The most answers that are kept, which bounds the memory of an endless stream.
const MAX_ANSWERS: usize = 1 << 15;

/// All that decides a hypothesis's later scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Context {
    /// The number that [`Answers`] gave the model's state before the current word.
    state: u32,
    place: Place,
    /// The characters of the current word, if there is a model.
    letters: u32,
    hot: Match,
}

impl Context {
    pub const START: Self = Self { state: 0, place: Place::START, letters: 0, hot: Match::START };
}

/// The model's answers so far, so that no question is asked twice.
pub(super) struct Answers<State> {
    states: Vec<State>,
    numbers: HashMap<State, u32, FixedState>,
    known: HashMap<(u32, Place), (u32, f64), FixedState>,
}

impl<State: Clone + Eq + std::hash::Hash> Answers<State> {
    pub fn new() -> Self {
        Self { states: Vec::new(), numbers: HashMap::default(), known: HashMap::default() }
    }

    pub fn restart(&mut self, start: Option<State>) {
        self.states.clear();
        self.numbers.clear();
        self.known.clear();
        if let Some(start) = start {
            self.number(start);
        }
    }

    /// Forgets all but the states of `contexts`, if there is much to forget.
    pub fn trim<'a>(&mut self, contexts: impl ExactSizeIterator<Item = &'a mut Context>) {
        if self.known.len() < MAX_ANSWERS.max(4 * contexts.len()) {
            return;
        }
        let old = std::mem::take(&mut self.states);
        self.restart(None);
        for context in contexts {
            context.state = self.number(old[context.state as usize].clone());
        }
    }

    fn number(&mut self, state: State) -> u32 {
        *self.numbers.entry(state).or_insert_with_key(|state| {
            self.states.push(state.clone());
            self.states.len() as u32 - 1
        })
    }

    #[inline]
    fn ask<M>(&mut self, lexicon: &Lexicon<M>, state: u32, word: Place) -> (u32, f64)
    where
        M: WordModel<State = State>,
    {
        if let Some(&answer) = self.known.get(&(state, word)) {
            return answer;
        }
        let (next, score) = lexicon.ask(&self.states[state as usize], word);
        let answer = (self.number(next), score);
        self.known.insert((state, word), answer);
        answer
    }
}

impl<M: WordModel> WordSearch<M> {
    /// The context after one more label, and the scores of the words that the label ends.
    #[inline]
    pub(super) fn extend(
        &self,
        mut context: Context,
        label: u32,
        answers: &mut Answers<M::State>,
    ) -> (Context, f64) {
        let mut gain = 0.0;
        for &byte in &self.spelling.token(label).compared {
            if byte != b' ' {
                if let Some(lexicon) = &self.lexicon {
                    context.place = lexicon.step(context.place, byte);
                    context.letters =
                        context.letters.saturating_add(u32::from(begins_character(byte)));
                } else {
                    context.place = Place::UNKNOWN;
                }
                context.hot = self.hotwords.step(context.hot, byte);
            } else if context.place != Place::START {
                let end = self.hotwords.end_word(context.hot);
                gain += end.bonus;
                if let Some(lexicon) = &self.lexicon {
                    let word = lexicon.word_at(context.place);
                    let (state, score) = answers.ask(lexicon, context.state, word);
                    gain += self.weigh(lexicon, word, context.letters, score, end.is_wanted);
                    context.state = state;
                }
                context = Context { state: context.state, hot: end.next, ..Context::START };
            }
        }
        // An unknown word earns nothing for its letters, so all such words compete.
        if context.place == Place::UNKNOWN && context.hot == Match::OUTSIDE {
            context.letters = 0;
        }
        (context, gain)
    }

    /// The scores for ending the current word and the sentence. This leaves `answers` alone, so
    /// that a look at a stream cannot change what comes of it.
    pub(super) fn ending(&self, context: Context, answers: &Answers<M::State>) -> f64 {
        let end = (context.place != Place::START).then(|| self.hotwords.end_word(context.hot));
        let mut gain = end.as_ref().map_or(0.0, |end| end.bonus);
        let Some(lexicon) = &self.lexicon else { return gain };
        let mut state = answers.states[context.state as usize].clone();
        if let Some(end) = end {
            let word = lexicon.word_at(context.place);
            let (next, score) = match answers.known.get(&(context.state, word)) {
                Some(&(next, score)) => (answers.states[next as usize].clone(), score),
                None => lexicon.ask(&state, word),
            };
            gain += self.weigh(lexicon, word, context.letters, score, end.is_wanted);
            state = next;
        }
        gain + self.weights.scale(bounded(lexicon.model.end(&state)))
    }

    #[inline]
    fn weigh(
        &self,
        lexicon: &Lexicon<M>,
        word: Place,
        letters: u32,
        score: f64,
        is_wanted: bool,
    ) -> f64 {
        let letters = self.weights.letter_bonus * f64::from(letters);
        let score = match word {
            Place::UNKNOWN if is_wanted => lexicon.rarest + letters,
            Place::UNKNOWN => score + self.weights.unknown_offset,
            _ => score + letters,
        };
        self.weights.scale(score) + self.weights.beta
    }

    /// A guess at what the unfinished word will add, and the credit of an unfinished hotword.
    /// They steer the pruning, and are no part of a final score.
    #[inline]
    pub(super) fn outlook(&self, context: Context) -> (f64, f64) {
        let credit = self.hotwords.credit(context.hot);
        let Some(lexicon) = self.lexicon.as_ref().filter(|_| context.place != Place::START) else {
            return (0.0, credit);
        };
        let letters = self.weights.letter_bonus * f64::from(context.letters);
        let unknown = match credit > 0.0 {
            true => lexicon.rarest + letters,
            false => lexicon.unknown + self.weights.unknown_offset,
        };
        let known = lexicon.prospect(context.place);
        let score = known.map_or(unknown, |known| unknown.max(known + letters));
        (self.weights.scale(score) + self.weights.beta, credit)
    }
}

/// UTF-8 marks the other bytes of a character with the bits `10`.
fn begins_character(byte: u8) -> bool {
    byte >> 6 != 0b10
}
