//! The result as one self-contained page. The template escapes all text, and the page's script
//! draws the alignments from data.

mod breakdown;
mod data;
mod plot;

use std::io::{self, Write};

use askama::Template;
use trainyard_base::report::STYLE;

use self::breakdown::Breakdown;
use self::data::Data;
use self::plot::Plot;
use super::alignment::visible;
use super::view::{self, Confusions, View};
use super::wording::{p_text, percent, points};
use crate::{Comparison, Counts, Evaluation, KeywordCounts, Stop, System};

const CONFUSIONS: usize = 50;

pub fn write(out: &mut impl Write, evaluation: &Evaluation, view: &View) -> io::Result<()> {
    let (rate, tokens) = evaluation.names();
    let section = |system| Section::new(evaluation, system, view);
    let sections: Vec<_> = evaluation.systems().iter().map(section).collect();
    let breakdowns = Breakdown::all(evaluation);
    let data = Data::new(evaluation, &breakdowns);
    let (listed, unlisted) = (data.listed(), data.unlisted());
    let data = script_json(&data)?;
    let notes = evaluation.notes(view.interface, Stop::NEVER);
    let page =
        Page { evaluation, rate, tokens, notes, sections, breakdowns, data, listed, unlisted };
    page.write_into(out)
}

/// JSON in which no text can end the element around it.
fn script_json(value: &impl serde::Serialize) -> io::Result<String> {
    Ok(serde_json::to_string(value)?.replace('<', "\\u003c").replace('&', "\\u0026"))
}

#[derive(Template)]
#[template(path = "score.html")]
struct Page<'a> {
    evaluation: &'a Evaluation<'a>,
    rate: &'static str,
    tokens: &'static str,
    notes: Vec<String>,
    sections: Vec<Section<'a>>,
    breakdowns: Vec<Breakdown<'a>>,
    data: String,
    /// How many utterances the data has, and lacks.
    listed: usize,
    unlisted: usize,
}

/// What is shown of one system.
struct Section<'a> {
    system: &'a System<'a>,
    comparison: Option<Comparison>,
    parts: Option<KeywordCounts>,
    plots: Vec<Plot>,
    confusions: Confusions<'a>,
}

impl<'a> Section<'a> {
    fn new(evaluation: &'a Evaluation<'a>, system: &'a System<'a>, view: &View) -> Self {
        let (report, first) = (system.report(), &evaluation.systems()[0]);
        let mut plots = vec![plot::histogram(report), plot::lengths(report, evaluation.names().1)];
        if system.name() != first.name() {
            plots.push(plot::against(first, system));
        }
        Self {
            system,
            comparison: evaluation.comparison(system),
            parts: evaluation.keywords().map(|keywords| keywords.counts(report)),
            plots,
            confusions: view::confusions(report, view.confusions.unwrap_or(CONFUSIONS)),
        }
    }
}

/// Such as `811 / 5761`.
fn fraction(counts: Counts) -> String {
    format!("{} / {}", counts.errors(), counts.reference_length())
}
