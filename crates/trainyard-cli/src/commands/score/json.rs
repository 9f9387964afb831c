//! The result for a script. Rates are fractions, or null where there is none.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Serialize, Serializer};
use trainyard_ctc::score::{
    Comparison, Confusion, Counts, Interval, Op, Tally, TextAlignment, Transcript,
};

use super::{Args, Scored, System};
use crate::output::print_json;

pub fn print(Scored { args, systems, comparison }: &Scored) -> Result<()> {
    let second = systems
        .get(1)
        .map(|system| Second { second: SystemJson::new(system, args), comparison: *comparison });
    print_json(&Document { first: SystemJson::new(&systems[0], args), second })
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
    fn new(system: &'a System, args: &Args) -> Self {
        let ids = |list: &'a [Transcript]| list.iter().map(|one| one.id).collect();
        let speakers = || system.speakers().into_iter().map(|(name, tally)| (name, tally.into()));
        let alignments = system.aligned(args).map(|one| Aligned {
            id: one.id,
            errors: one.alignment.counts().into(),
            steps: &one.alignment,
        });
        Self {
            totals: system.report.tally().into(),
            interval: system.interval,
            missing: ids(system.report.missing()),
            extra: ids(system.report.extra()),
            speakers: args.speakers.then(|| speakers().collect()),
            confusions: args.confusions.map(|count| system.confusions(count).into()),
            alignments: args.align.then(|| alignments.collect()),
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
        op: match pair.op {
            Op::Match => "match",
            Op::Substitution => "substitution",
            Op::Deletion => "deletion",
            Op::Insertion => "insertion",
            Op::Omission => "omission",
        },
        reference: pair.reference,
        hypothesis: pair.hypothesis,
    }))
}
