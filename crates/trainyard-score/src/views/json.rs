//! The result for a script. Rates are fractions, or null where there is none.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Serialize, Serializer};

use super::view::{self, Alignments, View};
use crate::{
    Comparison, Confusion, Counts, Evaluation, Interval, Method, System, Tally, TextAlignment,
    Transcript,
};

pub fn write(out: &mut impl Write, evaluation: &Evaluation, view: &View) -> io::Result<()> {
    let systems = evaluation.systems().iter();
    let systems: Vec<_> = systems.map(|system| SystemJson::new(evaluation, system, view)).collect();
    let compared = evaluation.systems().iter().zip(&systems);
    let compared: Vec<_> = compared
        .map(|(system, fields)| Compared { fields, comparison: evaluation.comparison(system) })
        .collect();
    let several = compared.get(1).map(|second| Several {
        second: second.fields,
        comparison: second.comparison,
        systems: &compared,
    });
    let document = Document {
        first: &systems[0],
        method: evaluation.method(),
        resampled: evaluation.blocks(),
        several,
    };
    serde_json::to_writer_pretty(&mut *out, &document)?;
    writeln!(out)
}

#[derive(Serialize)]
struct Document<'a> {
    #[serde(flatten)]
    first: &'a SystemJson<'a>,
    method: Method,
    resampled: &'static str,
    #[serde(flatten)]
    several: Option<Several<'a>>,
}

#[derive(Serialize)]
struct Several<'a> {
    second: &'a SystemJson<'a>,
    comparison: Option<Comparison>,
    systems: &'a [Compared<'a>],
}

#[derive(Serialize)]
struct Compared<'a> {
    #[serde(flatten)]
    fields: &'a SystemJson<'a>,
    comparison: Option<Comparison>,
}

#[derive(Serialize)]
struct SystemJson<'a> {
    name: &'a str,
    #[serde(flatten)]
    totals: Totals,
    interval: Option<Interval>,
    missing: Vec<&'a str>,
    extra: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keywords: Option<Errors>,
    #[serde(skip_serializing_if = "Option::is_none")]
    others: Option<Errors>,
    #[serde(skip_serializing_if = "Option::is_none")]
    groups: Option<BTreeMap<&'a str, Totals>>,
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
        let totals = |tallies: BTreeMap<&'a str, Tally>| {
            tallies.into_iter().map(|(name, tally)| (name, tally.into())).collect()
        };
        let parts = evaluation.keywords().map(|keywords| keywords.counts(report));
        let alignments = view.alignments.of(report).map(|one| Aligned {
            id: one.id,
            errors: one.alignment.counts().into(),
            steps: &one.alignment,
        });
        Self {
            name: system.name(),
            totals: report.tally().into(),
            interval: system.interval(),
            missing: ids(report.missing()),
            extra: ids(report.extra()),
            keywords: parts.map(|parts| parts.keywords.into()),
            others: parts.map(|parts| parts.others.into()),
            groups: evaluation.groups().map(|groups| totals(groups.tallies(report))),
            speakers: view.speakers.then(|| totals(evaluation.speakers(system))),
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
