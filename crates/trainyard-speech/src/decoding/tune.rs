//! Finding the weights that make the fewest errors on a development set.

use std::ops::ControlFlow;

use trainyard_ctc::score::{Options, Scorer, Syntax, Unit};
use trainyard_ctc::{Float, Scores, Weights, WordBoundary, WordModel, WordSearch};
use trainyard_io::{IntoInput, transcript};

use crate::model_output::Job;
use crate::texts::Texts;
use crate::{Error, ModelOutput, Result, Results, Utterance};

const ALPHAS: [f64; 8] = [0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 1.2, 1.6];
const BETAS: [f64; 7] = [-1.0, 0.0, 1.0, 2.0, 3.0, 4.0, 6.0];
const UNKNOWN_OFFSETS: [f64; 3] = [-2.0, -6.0, -10.0];

/// Tries a grid of weights on one utterance at a time, so that no scores need be kept.
#[derive(Debug)]
pub struct Tuner<M> {
    search: WordSearch<M>,
    /// The given weights first, and then the others by their distance from those.
    grid: Vec<Weights>,
}

/// The errors of each of a [`Tuner`]'s weights on one utterance.
#[derive(Clone, Debug)]
pub struct Trial {
    errors: Vec<u64>,
    words: u64,
}

/// The best weights that were tried.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tuning {
    /// Of equally good weights, those nearest to the given ones.
    pub weights: Weights,
    /// Their word errors, without regard to letter case.
    pub errors: u64,
    /// The errors of the given weights.
    pub errors_before: u64,
    /// The words of the references. Each Han or kana character is one, and so is any other if the
    /// vocabulary does not mark words.
    pub words: u64,
}

impl<M: WordModel> Tuner<M> {
    /// Tries `search` with the `given` weights, and with 168 others.
    pub fn new(search: &WordSearch<M>, given: Weights) -> Result<Self> {
        let mut grid = vec![given];
        for alpha in ALPHAS {
            for beta in BETAS {
                let weights = |unknown_offset| Weights { alpha, beta, unknown_offset, ..given };
                grid.extend(UNKNOWN_OFFSETS.map(weights));
            }
        }
        // Each weight counts in about its steps on the grid.
        let distance = |one: &Weights| {
            (one.alpha - given.alpha).abs() / 0.15
                + (one.beta - given.beta).abs()
                + (one.unknown_offset - given.unknown_offset).abs() / 4.0
        };
        grid.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        Ok(Self { search: search.clone().weights(given)?, grid })
    }

    /// Decodes one utterance with each of the weights, and counts the errors.
    pub fn trial<F: Float>(
        &self,
        utterance: &Utterance<F>,
        reference: &str,
        syntax: Syntax,
    ) -> Result<Trial> {
        let vocabulary = self.search.vocabulary();
        let in_words = |text: &str| match vocabulary.boundary() {
            WordBoundary::Unmarked => text.chars().flat_map(|letter| [letter, ' ']).collect(),
            _ => text.to_owned(),
        };
        let reference = in_words(reference);
        let options = Options {
            unit: Unit::Mixed,
            ignore_case: true,
            reference_syntax: syntax,
            ..Options::default()
        };
        let (mut scorer, mut counts) = (Scorer::new(options), Vec::new());
        let search = |scores: Scores<'_, F>| self.search.best_by_each(&self.grid, scores);
        for best in utterance.with_true_classes(search)? {
            let text = in_words(&vocabulary.text(&best.labels())?);
            counts.push(scorer.align(&reference, &text)?.counts());
        }
        let errors = counts.iter().map(|counts| counts.errors()).collect();
        Ok(Trial { errors, words: counts[0].reference_length() })
    }

    /// The weights with the fewest errors over all `trials`, which must have some words.
    pub fn best<'a>(&self, trials: impl IntoIterator<Item = &'a Trial>) -> Result<Tuning> {
        let (mut totals, mut words) = (vec![0; self.grid.len()], 0);
        for trial in trials {
            totals.iter_mut().zip(&trial.errors).for_each(|(total, errors)| *total += errors);
            words += trial.words;
        }
        let best = self.grid.iter().zip(&totals).min_by_key(|&(_, errors)| errors);
        match best {
            Some((&weights, &errors)) if words > 0 => {
                Ok(Tuning { weights, errors, errors_before: totals[0], words })
            }
            _ => Err(Error::NothingToTune),
        }
    }
}

impl ModelOutput {
    /// Runs a trial on each utterance, for [`Tuner::best`]. `references` are matched to the scores
    /// by id, or else by position, and each must have a partner.
    ///
    /// `progress` is called after each utterance, on any thread, and may stop the job.
    pub fn trials<M: WordModel>(
        self,
        tuner: &Tuner<M>,
        references: impl IntoInput,
        options: &transcript::Options,
        progress: impl Fn() -> ControlFlow<()> + Sync,
    ) -> Result<Results<Trial>> {
        let texts = Texts::read(references.into_input()?, options, &self.first_ids)?;
        let trials = self.map(&Trials { tuner, texts: &texts }, progress)?;
        match texts.unused(trials.utterances.iter().map(|(id, _)| id.as_str()))?.first() {
            Some(text) => Err(texts.locate(Error::ReferenceWithoutScores, text)),
            None => Ok(trials),
        }
    }
}

struct Trials<'a, M> {
    tuner: &'a Tuner<M>,
    texts: &'a Texts,
}

impl<M: WordModel> Job for Trials<'_, M> {
    type Output = Trial;

    fn run<F: Float>(&self, index: usize, id: &str, scores: &Utterance<F>) -> Result<Trial> {
        let Some(text) = self.texts.find(index, id) else {
            return Err(Error::NoReference { path: self.texts.path().to_owned() });
        };
        let syntax = if self.texts.has_alternatives(text) { Syntax::Trn } else { Syntax::Plain };
        self.tuner.trial(scores, &text.words(), syntax)
    }
}
