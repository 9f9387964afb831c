//! Interpolated modified Kneser-Ney estimation, after Chen and Goodman (1998).

mod counts;
mod discounts;
mod smooth;

use std::fmt;

use self::counts::Counts;
use crate::{Error, Model, Note, Result, limits};

/// What kind of model to estimate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EstimateOptions {
    /// The number of words in the longest n-grams.
    pub order: usize,
    /// Leaves out the unigrams, bigrams and so on that occur at most so many times. The last
    /// number also holds for higher orders, and none may be less than the one before.
    pub prune: Vec<u32>,
}

impl Default for EstimateOptions {
    fn default() -> Self {
        Self { order: 3, prune: Vec::new() }
    }
}

impl EstimateOptions {
    fn check(&self) -> Result<()> {
        let Self { order, prune } = self;
        let fault = if !(1..=limits::ORDER).contains(order) {
            format!("the order must be from 1 to {}, not {order}", limits::ORDER)
        } else if prune.len() > *order {
            format!("there are {} counts to prune at, but the order is {order}", prune.len())
        } else if !prune.is_sorted() {
            "the counts to prune at must not fall: an n-gram needs the shorter ones in it".into()
        } else {
            return Ok(());
        };
        Err(Error::InvalidOptions(fault))
    }

    /// The count that an n-gram of this length must exceed.
    fn threshold(&self, length: usize) -> u32 {
        self.prune.get(length - 1).or(self.prune.last()).copied().unwrap_or(0)
    }
}

/// Takes sentences, and gives a model of them. Its memory grows with the different n-grams.
///
/// ```
/// use trainyard_lm::{EstimateOptions, Estimator};
///
/// let mut estimator = Estimator::new(EstimateOptions::default())?;
/// estimator.add("the cat sat")?;
/// estimator.add("the dog sat")?;
/// let (model, _notes) = estimator.finish()?;
/// assert!(model.score_sentence("the cat sat") > model.score_sentence("sat the cat"));
/// # Ok::<(), trainyard_lm::Error>(())
/// ```
pub struct Estimator {
    options: EstimateOptions,
    counts: Counts,
}

impl Estimator {
    /// Starts without any text.
    pub fn new(options: EstimateOptions) -> Result<Self> {
        options.check()?;
        Ok(Self { counts: Counts::new(options.order)?, options })
    }

    /// Counts a sentence, whose words white space separates. It may stand between `<s>` and
    /// `</s>`. One without words is passed over.
    pub fn add(&mut self, sentence: &str) -> Result<()> {
        self.counts.add(sentence)
    }

    /// The model, and what was odd about the text.
    pub fn finish(self) -> Result<(Model, Vec<Note>)> {
        smooth::model(self.counts.finish()?, &self.options)
    }
}

impl fmt::Debug for Estimator {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Estimator").field("options", &self.options).finish_non_exhaustive()
    }
}
