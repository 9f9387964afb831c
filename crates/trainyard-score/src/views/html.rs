//! The result as one self-contained page. The template escapes all text.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::iter;

use askama::Template;
use trainyard_base::report::{Chart, STYLE};

use super::alignment::visible;
use super::plot;
use super::view::{self, Confusions, View};
use super::wording::percent;
use crate::{Evaluation, Op, System, Tally, Utterance};

/// A browser takes seconds to open more alignments or speakers than these.
const MOST_ALIGNMENTS: usize = 50_000;
const MOST_SPEAKERS: usize = 5000;
const CONFUSIONS: usize = 15;
/// A long alignment is cut into paragraphs of about this size, so that only those in view are
/// laid out.
const PARAGRAPH_BYTES: usize = 2000;

pub fn write(out: &mut impl Write, evaluation: &Evaluation, view: &View) -> io::Result<()> {
    let (rate, tokens) = evaluation.names();
    let section = |system| Section::new(evaluation, system, view);
    let sections = evaluation.systems().iter().map(section).collect();
    Page { evaluation, settings: evaluation.settings(view), rate, tokens, sections }.write_into(out)
}

#[derive(Template)]
#[template(path = "score.html")]
struct Page<'a> {
    evaluation: &'a Evaluation<'a>,
    settings: String,
    rate: &'static str,
    tokens: &'static str,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    system: &'a System<'a>,
    plots: [Chart; 2],
    confusions: Confusions<'a>,
    speakers: BTreeMap<&'a str, Tally>,
    listed: Vec<&'a Utterance<'a>>,
}

impl<'a> Section<'a> {
    fn new(evaluation: &'a Evaluation<'a>, system: &'a System<'a>, view: &View) -> Self {
        let report = system.report();
        let mut listed: Vec<_> = report.utterances().iter().collect();
        listed.sort_by_cached_key(|one| Reverse(one.alignment.counts().errors()));
        listed.truncate(MOST_ALIGNMENTS);
        let mut speakers = evaluation.speakers(system);
        // Ids that name no speaker give one group, or one for each utterance.
        if !(2..report.utterances().len().min(MOST_SPEAKERS)).contains(&speakers.len()) {
            speakers.clear();
        }
        Self {
            system,
            plots: [plot::histogram(report), plot::scatter(report, evaluation.names().1)],
            confusions: view::confusions(report, view.confusions.unwrap_or(CONFUSIONS)),
            speakers,
            listed,
        }
    }
}

/// Neighbouring steps of one kind.
struct Run {
    op: Op,
    reference: String,
    hypothesis: String,
    ends_paragraph: bool,
}

impl Page<'_> {
    /// What stands between two tokens.
    fn gap(&self) -> &'static str {
        self.evaluation.options().unit.separator()
    }

    fn runs<'u>(&self, utterance: &'u Utterance) -> impl Iterator<Item = Run> + use<'u> {
        let gap = self.gap();
        let mut pairs = utterance.alignment.pairs().peekable();
        let mut filled = 0;
        iter::from_fn(move || {
            let op = pairs.peek()?.op;
            let (mut texts, mut ends_paragraph) = ([String::new(), String::new()], false);
            while !ends_paragraph && let Some(pair) = pairs.next_if(|pair| pair.op == op) {
                for (text, token) in texts.iter_mut().zip([pair.reference, pair.hypothesis]) {
                    let Some(token) = token else { continue };
                    text.extend([if text.is_empty() { "" } else { gap }, token]);
                }
                let token = pair.reference.or(pair.hypothesis).unwrap_or_default();
                filled += token.len() + gap.len();
                let ends_word = !gap.is_empty() || token == " ";
                ends_paragraph = filled >= PARAGRAPH_BYTES * if ends_word { 1 } else { 2 };
                // Each substituted word stays beside its substitute.
                if op == Op::Substitution && !gap.is_empty() {
                    break;
                }
            }
            if ends_paragraph {
                filled = 0;
            }
            let [reference, hypothesis] = texts;
            Some(Run { op, reference, hypothesis, ends_paragraph })
        })
    }
}
