//! The seam between beam search and a language model.

/// Adds scores to the prefixes of a [`BeamSearch`](crate::BeamSearch).
///
/// Scores are natural logarithms with any weight and insertion bonus already applied. Minus
/// infinity forbids a prefix. The same labels must always get the same scores.
pub trait LanguageModel {
    /// What the model remembers of a prefix.
    type State;

    /// The state of the empty prefix.
    fn start(&self) -> Self::State;

    /// The state after one more label, which is never the blank, and that label's score.
    fn extend(&self, state: &Self::State, label: usize) -> (Self::State, f64);

    /// The score for ending here, such as that of an unfinished word or the end of a sentence.
    fn finish(&self, _state: &Self::State) -> f64 {
        0.0
    }

    /// A number that no score from [`Self::extend`] exceeds.
    ///
    /// A close bound changes no result but saves most calls. Without one, every class is tried
    /// after every prefix on every frame.
    fn max_score(&self) -> f64 {
        f64::INFINITY
    }
}

/// The language model that scores everything 0.
#[derive(Clone, Copy, Debug)]
pub struct NoLanguageModel;

impl LanguageModel for NoLanguageModel {
    type State = ();

    fn start(&self) {}

    #[inline]
    fn extend(&self, (): &(), _: usize) -> ((), f64) {
        ((), 0.0)
    }

    fn max_score(&self) -> f64 {
        0.0
    }
}

impl<M: LanguageModel> LanguageModel for &M {
    type State = M::State;

    fn start(&self) -> M::State {
        M::start(self)
    }

    fn extend(&self, state: &M::State, label: usize) -> (M::State, f64) {
        M::extend(self, state, label)
    }

    fn finish(&self, state: &M::State) -> f64 {
        M::finish(self, state)
    }

    fn max_score(&self) -> f64 {
        M::max_score(self)
    }
}
