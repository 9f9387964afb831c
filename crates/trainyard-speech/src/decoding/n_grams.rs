//! An n-gram model as the search sees it.

use std::sync::Arc;

use trainyard_ctc::WordModel;
use trainyard_lm::{Model, State};

/// An n-gram model for a [`WordSearch`](trainyard_ctc::WordSearch). Clones share it.
#[derive(Clone, Debug)]
pub struct NGrams(Arc<Model>);

impl NGrams {
    /// Takes a model, or a share in one.
    pub fn new(model: impl Into<Arc<Model>>) -> Self {
        Self(model.into())
    }
}

impl WordModel for NGrams {
    type State = State;

    fn words(&self) -> impl Iterator<Item = (u32, &str, f64)> {
        let words = (0..).zip(self.0.words()).filter(|&(id, _)| !self.0.is_marker(id));
        words.map(|(id, word)| (id, word, self.next(&State::EMPTY, Some(id)).1))
    }

    fn unknown(&self) -> f64 {
        self.next(&State::EMPTY, None).1
    }

    fn start(&self) -> State {
        self.0.start()
    }

    #[inline]
    fn next(&self, &state: &State, word: Option<u32>) -> (State, f64) {
        let (score, next) = self.0.score(state, word.unwrap_or(self.0.unknown()));
        (next, score.into())
    }

    fn end(&self, &state: &State) -> f64 {
        self.0.score_end(state).into()
    }
}
