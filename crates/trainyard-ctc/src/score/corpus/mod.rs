//! Scoring many utterances, on as many threads as they warrant.

mod bootstrap;
mod matching;
mod report;

use rayon::prelude::*;

pub use self::bootstrap::{Bootstrap, Comparison, Interval};
pub use self::matching::Transcript;
use self::matching::{Ids, Matched};
pub use self::report::{Confusion, Report, Utterance};
use super::{Error, Missing, Scorer, Side};

/// Less text than this is scored before other threads could start.
const PARALLEL_BYTES: usize = 1 << 20;
/// Each job takes at least this much, so that it pays for its scratch space.
const JOB_BYTES: usize = 1 << 16;

/// An utterance waiting to be scored.
struct Job<'a> {
    index: usize,
    id: Option<&'a str>,
    reference: &'a str,
    hypothesis: &'a str,
}

impl Scorer {
    /// Scores each hypothesis against the reference at the same position.
    pub fn score<'a>(
        &self,
        references: &'a [impl AsRef<str>],
        hypotheses: &'a [impl AsRef<str>],
    ) -> Result<Report<'a>, Error> {
        Error::check_counts(references.len(), hypotheses.len())?;
        let pairs = references.iter().map(AsRef::as_ref).zip(hypotheses.iter().map(AsRef::as_ref));
        let job = |(index, (reference, hypothesis))| Job { index, id: None, reference, hypothesis };
        let jobs: Vec<Job<'a>> = pairs.enumerate().map(job).collect();
        let utterances = self
            .run(&jobs)
            .map_err(|(index, cause)| Error::Utterance { index, cause: Box::new(cause) })?;
        Ok(Report::new(self.options, jobs.len(), utterances, Ids::default()))
    }

    /// Scores each hypothesis against the reference with the same id, in the references' order.
    ///
    /// Missing, extra and duplicate ids are errors unless the options allow them. Every error is
    /// an [`Error::Transcript`], which gives the side, id and line.
    pub fn score_by_id<'a>(
        &self,
        references: impl IntoIterator<Item = Transcript<'a>>,
        hypotheses: impl IntoIterator<Item = Transcript<'a>>,
    ) -> Result<Report<'a>, Error> {
        let Matched { pairs, ids } = matching::by_id(&self.options, references, hypotheses)?;
        let absent = (self.options.missing == Missing::Empty).then_some("");
        let job =
            |(index, &(reference, hypothesis)): (_, &(Transcript<'a>, Option<Transcript<'a>>))| {
                let hypothesis = hypothesis.map(|hypothesis| hypothesis.text).or(absent)?;
                Some(Job { index, id: Some(reference.id), reference: reference.text, hypothesis })
            };
        let jobs: Vec<Job<'a>> = pairs.iter().enumerate().filter_map(job).collect();
        let utterances =
            self.run(&jobs).map_err(|(index, cause)| match (&cause, pairs[index]) {
                (Error::Alternatives { side: Side::Hypothesis, .. }, (_, Some(hypothesis))) => {
                    hypothesis.blame(Side::Hypothesis, cause)
                }
                (_, (reference, _)) => reference.blame(Side::Reference, cause),
            })?;
        Ok(Report::new(self.options, pairs.len(), utterances, ids))
    }

    /// Scores all the jobs, or gives the index and error of the first that fails.
    fn run<'a>(&self, jobs: &[Job<'a>]) -> Result<Vec<Utterance<'a>>, (usize, Error)> {
        let run_in_turn = |jobs: &[Job<'a>]| {
            let mut scorer = Self::new(self.options);
            let mut utterances = Vec::with_capacity(jobs.len());
            for &Job { index, id, reference, hypothesis } in jobs {
                let alignment = scorer.align(reference, hypothesis).map_err(|e| (index, e))?;
                utterances.push(Utterance { index, id, alignment });
            }
            Ok(utterances)
        };
        let bytes: usize = jobs.iter().map(|job| job.reference.len() + job.hypothesis.len()).sum();
        if bytes < PARALLEL_BYTES || rayon::current_num_threads() == 1 {
            return run_in_turn(jobs);
        }
        let share = jobs.len().div_ceil(bytes / JOB_BYTES);
        let parts: Vec<_> = jobs.par_chunks(share).map(run_in_turn).collect();
        let mut utterances = Vec::with_capacity(jobs.len());
        for part in parts {
            utterances.extend(part?);
        }
        Ok(utterances)
    }
}
