//! Scoring many utterances, on as many threads as they warrant.

mod bootstrap;
mod matching;
mod owned;
mod report;

use rayon::prelude::*;

pub use self::bootstrap::{Bootstrap, Comparison, Interval};
pub use self::matching::Transcript;
pub(crate) use self::matching::look_up;
use self::matching::{Ids, Matched};
pub use self::owned::OwnedReport;
pub use self::report::{Confusion, Report, Utterance};
use crate::{Error, Missing, Scorer, Side, Stop};

/// Each job takes at least this much, so that it pays for its scratch space.
pub(super) const JOB_BYTES: usize = 1 << 16;
/// Utterances are taken so many at a time, so that only their results pile up.
const ROUND_JOBS: usize = 1 << 15;

/// An utterance waiting to be scored.
struct Job<'a> {
    id: Option<&'a str>,
    reference: &'a str,
    hypothesis: &'a str,
}

impl Scorer {
    /// Less text than this is scored before other threads could start, so rayon is left alone.
    pub const PARALLEL_BYTES: usize = 1 << 20;

    /// Scores each hypothesis against the reference at the same position.
    pub fn score<'a>(
        &self,
        references: &'a [impl AsRef<str>],
        hypotheses: &'a [impl AsRef<str>],
    ) -> Result<Report<'a>, Error> {
        let references = references.iter().map(AsRef::as_ref);
        self.score_until(references, hypotheses.iter().map(AsRef::as_ref), Stop::NEVER)
    }

    /// Like [`score`](Self::score), for a caller who may lose patience.
    pub fn score_until<'a>(
        &self,
        references: impl ExactSizeIterator<Item = &'a str>,
        hypotheses: impl ExactSizeIterator<Item = &'a str>,
        stop: Stop,
    ) -> Result<Report<'a>, Error> {
        let count = references.len();
        Error::check_counts(count, hypotheses.len())?;
        let job = |reference, hypothesis| Job { id: None, reference, hypothesis };
        let pairs = references.zip(hypotheses);
        let jobs = pairs.map(|(left, right)| Some(job(left, right)));
        let utterances = self.run(jobs, stop).map_err(|(index, cause)| match cause {
            Error::Stopped => cause,
            _ => Error::Utterance { index, cause: Box::new(cause) },
        })?;
        Ok(Report::new(self.method(), count, utterances, Ids::default()))
    }

    /// Scores each hypothesis against the reference with the same id, in the references' order.
    ///
    /// Missing, extra and duplicate ids are errors unless the options allow them. Every error is
    /// an [`Error::Transcript`], which gives the side, id and line.
    pub fn score_by_id<'a>(
        &self,
        references: impl IntoIterator<Item = Transcript<'a>, IntoIter: Clone>,
        hypotheses: impl IntoIterator<Item = Transcript<'a>, IntoIter: Clone>,
    ) -> Result<Report<'a>, Error> {
        self.score_by_id_until(references, hypotheses, Stop::NEVER)
    }

    /// Like [`score_by_id`](Self::score_by_id), for a caller who may lose patience.
    pub fn score_by_id_until<'a>(
        &self,
        references: impl IntoIterator<Item = Transcript<'a>, IntoIter: Clone>,
        hypotheses: impl IntoIterator<Item = Transcript<'a>, IntoIter: Clone>,
        stop: Stop,
    ) -> Result<Report<'a>, Error> {
        let (references, hypotheses) = (references.into_iter(), hypotheses.into_iter());
        if matching::are_in_step(&self.options, references.clone(), hypotheses.clone()) {
            return self.score_pairs(references.zip(hypotheses.map(Some)), Ids::default(), stop);
        }
        let Matched { pairs, ids } = matching::by_id(&self.options, references, hypotheses)?;
        self.score_pairs(pairs.iter().copied(), ids, stop)
    }

    fn score_pairs<'a>(
        &self,
        mut pairs: impl Iterator<Item = (Transcript<'a>, Option<Transcript<'a>>)> + Clone,
        ids: Ids<'a>,
        stop: Stop,
    ) -> Result<Report<'a>, Error> {
        let absent = (self.options.missing == Missing::Empty).then_some("");
        let jobs = pairs.clone().map(|(reference, hypothesis)| {
            let hypothesis = hypothesis.map(|hypothesis| hypothesis.text).or(absent)?;
            Some(Job { id: Some(reference.id), reference: reference.text, hypothesis })
        });
        let utterances =
            self.run(jobs, stop).map_err(|(index, cause)| match (&cause, pairs.nth(index)) {
                (Error::Stopped, _) | (_, None) => cause,
                (
                    Error::Alternatives { side: Side::Hypothesis, .. },
                    Some((_, Some(hypothesis))),
                ) => hypothesis.blame(Side::Hypothesis, cause),
                (_, Some((reference, _))) => reference.blame(Side::Reference, cause),
            })?;
        let skipped = if absent.is_some() { 0 } else { ids.missing.len() };
        Ok(Report::new(self.method(), utterances.len() + skipped, utterances, ids))
    }

    /// Scores the jobs that are present, or gives the index and error of the first that fails.
    fn run<'a>(
        &self,
        jobs: impl Iterator<Item = Option<Job<'a>>>,
        stop: Stop,
    ) -> Result<Vec<Utterance<'a>>, (usize, Error)> {
        let mut utterances = Vec::with_capacity(jobs.size_hint().0);
        let mut jobs = jobs.enumerate().filter_map(|(index, job)| Some((index, job?)));
        let mut scorer = self.fresh();
        let mut round = Vec::new();
        loop {
            round.clear();
            round.extend(jobs.by_ref().take(ROUND_JOBS));
            if round.is_empty() {
                return Ok(utterances);
            }
            let bytes: usize =
                round.iter().map(|(_, job)| job.reference.len() + job.hypothesis.len()).sum();
            if bytes < Self::PARALLEL_BYTES || rayon::current_num_threads() == 1 {
                scorer.run_in_turn(&round, &mut utterances, stop)?;
                continue;
            }
            let parts = round.par_chunks(round.len().div_ceil(bytes / JOB_BYTES)).map(|jobs| {
                let mut part = Vec::with_capacity(jobs.len());
                self.fresh().run_in_turn(jobs, &mut part, stop).map(|()| part)
            });
            for part in parts.collect::<Vec<_>>() {
                utterances.extend(part?);
            }
        }
    }

    fn run_in_turn<'a>(
        &mut self,
        jobs: &[(usize, Job<'a>)],
        utterances: &mut Vec<Utterance<'a>>,
        stop: Stop,
    ) -> Result<(), (usize, Error)> {
        for &(index, Job { id, reference, hypothesis }) in jobs {
            let alignment =
                self.align_until(reference, hypothesis, stop).map_err(|cause| (index, cause))?;
            utterances.push(Utterance { index, id, alignment });
        }
        Ok(())
    }
}
