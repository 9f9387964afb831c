//! The result for a script. Rates are fractions, or null where there is none.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::view::{self, Alignments, View};
use crate::{
    Comparison, Confusion, Counts, Evaluation, Interval, System, Tally, TextAlignment, Transcript,
};

pub fn write(out: &mut impl Write, evaluation: &Evaluation, view: &View) -> io::Result<()> {
    let (systems, comparison) = (evaluation.systems(), evaluation.comparison());
    let first = SystemJson::new(evaluation, &systems[0], view);
    let second = systems
        .get(1)
        .map(|system| Second { second: SystemJson::new(evaluation, system, view), comparison });
    serde_json::to_writer_pretty(&mut *out, &Document { first, second })?;
    writeln!(out)
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    first: SystemJson<'a>,
    #[serde(flatten)]
    second: Option<Second<'a>>,
}

#[derive(Serialize)]
struct Second<'a> {
    second: SystemJson<'a>,
    comparison: Option<Comparison>,
}

#[derive(Serialize)]
struct SystemJson<'a> {
    #[serde(flatten)]
    totals: Totals,
    interval: Option<Interval>,
    missing: Vec<&'a str>,
    extra: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    speakers: Option<BTreeMap<&'a str, Totals>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    confusions: Option<BTreeMap<&'static str, Vec<Confusion<'a>>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    alignments: Option<Vec<Aligned<'a>>>,
}

impl<'a> SystemJson<'a> {
    fn new(evaluation: &'a Evaluation, system: &'a System, view: &View) -> Self {
        let report = system.report();
        let ids = |list: &'a [Transcript]| list.iter().map(|one| one.id).collect();
        let speakers =
            || evaluation.speakers(system).into_iter().map(|(name, tally)| (name, tally.into()));
        let alignments = view.alignments.of(report).map(|one| Aligned {
            id: one.id,
            errors: one.alignment.counts().into(),
            steps: &one.alignment,
        });
        Self {
            totals: report.tally().into(),
            interval: system.interval(),
            missing: ids(report.missing()),
            extra: ids(report.extra()),
            speakers: view.speakers.then(|| speakers().collect()),
            confusions: view.confusions.map(|count| view::confusions(report, count).into()),
            alignments: (view.alignments != Alignments::None).then(|| alignments.collect()),
        }
    }
}

#[derive(Serialize)]
struct Errors {
    error_rate: Option<f64>,
    errors: u64,
    reference_length: u64,
    #[serde(flatten)]
    counts: Counts,
}

impl From<Counts> for Errors {
    fn from(counts: Counts) -> Self {
        let (errors, reference_length) = (counts.errors(), counts.reference_length());
        Self { error_rate: counts.error_rate(), errors, reference_length, counts }
    }
}

#[derive(Serialize)]
struct Totals {
    #[serde(flatten)]
    errors: Errors,
    utterances: u64,
    wrong_utterances: u64,
    sentence_error_rate: Option<f64>,
    match_error_rate: Option<f64>,
    word_information_lost: Option<f64>,
}

impl From<Tally> for Totals {
    fn from(tally: Tally) -> Self {
        Self {
            errors: tally.counts().into(),
            utterances: tally.utterances(),
            wrong_utterances: tally.wrong_utterances(),
            sentence_error_rate: tally.sentence_error_rate(),
            match_error_rate: tally.counts().match_error_rate(),
            word_information_lost: tally.counts().word_information_lost(),
        }
    }
}

#[derive(Serialize)]
struct Aligned<'a> {
    id: Option<&'a str>,
    #[serde(flatten)]
    errors: Errors,
    #[serde(serialize_with = "steps")]
    steps: &'a TextAlignment<'a>,
}

#[derive(Serialize)]
struct Step<'a> {
    op: &'static str,
    reference: Option<&'a str>,
    hypothesis: Option<&'a str>,
}

/// Steps are made as they are written, since a corpus can have millions.
fn steps<S: Serializer>(alignment: &TextAlignment, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(alignment.pairs().map(|pair| Step {
        op: pair.op.name(),
        reference: pair.reference,
        hypothesis: pair.hypothesis,
    }))
}
