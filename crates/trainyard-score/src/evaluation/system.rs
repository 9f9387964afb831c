//! One named system, which draws its interval and its paired test when they are first asked for.

use std::sync::{Arc, OnceLock};

use super::Groups;
use crate::{Bootstrap, Comparison, Counts, Error, Interval, OwnedReport, Report, Stop, Utterance};

/// One system of an [`Evaluation`](super::Evaluation).
#[derive(Debug)]
pub struct System<'a> {
    name: String,
    report: Held<'a>,
    resampling: Resampling,
    interval: OnceLock<Option<Interval>>,
    comparison: OnceLock<Option<Comparison>>,
}

#[derive(Debug)]
enum Held<'a> {
    Borrowing(Box<Report<'a>>),
    Owned(OwnedReport),
}

impl<'a> System<'a> {
    pub(super) fn new(name: String, report: Report<'a>, resampling: Resampling) -> Self {
        let (interval, comparison) = Default::default();
        Self { name, report: Held::Borrowing(Box::new(report)), resampling, interval, comparison }
    }

    pub(super) fn resample(&mut self, resampling: Resampling) {
        self.resampling = resampling;
        (self.interval, self.comparison) = Default::default();
    }

    pub(super) fn into_owned(self) -> System<'static> {
        let Self { name, report, resampling, interval, comparison } = self;
        let report = match report {
            Held::Borrowing(report) => report.into_owned(),
            Held::Owned(report) => report,
        };
        System { name, report: Held::Owned(report), resampling, interval, comparison }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its counts and alignments.
    pub fn report(&self) -> &Report<'_> {
        match &self.report {
            Held::Borrowing(report) => report,
            Held::Owned(owned) => owned.report(),
        }
    }

    /// The interval of its rate. That takes longer than the scoring, so it waits to be asked for.
    pub fn interval(&self) -> Option<Interval> {
        self.interval_until(Stop::NEVER).expect("the settings were checked")
    }

    /// Like [`interval`](Self::interval), which is free once this has succeeded.
    pub fn interval_until(&self, stop: Stop) -> Result<Option<Interval>, Error> {
        remembered(&self.interval, || {
            let blocks = self.resampling.blocks(self.report().utterances().iter());
            self.resampling.bootstrap.interval_until(blocks, stop)
        })
    }

    pub(super) fn comparison_until(
        &self,
        first: &System,
        stop: Stop,
    ) -> Result<Option<Comparison>, Error> {
        remembered(&self.comparison, || {
            let pairs = || first.report().paired(self.report());
            let firsts = self.resampling.blocks(pairs().map(|(first, _)| first));
            let seconds = self.resampling.blocks(pairs().map(|(_, second)| second));
            let blocks = firsts.into_iter().zip(seconds);
            let comparison = self.resampling.bootstrap.compare_until(blocks, stop)?;
            let errors = |one: &Utterance| one.alignment.counts().errors();
            let pairs = pairs().map(|(first, second)| (errors(first), errors(second)));
            Ok(comparison.map(|comparison| comparison.with_utterances(pairs)))
        })
    }
}

/// Work that was stopped is not remembered.
fn remembered<T: Copy>(
    cell: &OnceLock<T>,
    work: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Error> {
    if let Some(&known) = cell.get() {
        return Ok(known);
    }
    let found = work()?;
    Ok(*cell.get_or_init(|| found))
}

/// What is drawn, and how.
#[derive(Clone, Debug)]
pub(super) struct Resampling {
    pub bootstrap: Bootstrap,
    pub groups: Option<Arc<Groups>>,
}

impl Resampling {
    /// The counts of each utterance, or of each group that has any of them.
    fn blocks<'a>(&self, utterances: impl Iterator<Item = &'a Utterance<'a>>) -> Vec<Counts> {
        let Some(groups) = &self.groups else {
            return utterances.map(|one| one.alignment.counts()).collect();
        };
        let mut blocks: Vec<Option<Counts>> = vec![None; groups.names().len()];
        for utterance in utterances {
            let block = blocks[groups.number_of(utterance)].get_or_insert_default();
            *block += utterance.alignment.counts();
        }
        blocks.into_iter().flatten().collect()
    }
}
