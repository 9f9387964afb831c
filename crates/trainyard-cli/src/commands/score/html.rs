//! The result as one self-contained page. The template escapes all text.

use std::cmp::Reverse;
use std::io::{self, Write};
use std::iter;

use askama::Template;
use trainyard_ctc::score::{Confusion, Op, Tally, Unit, Utterance};

use super::alignment::visible;
use super::plot::{self, HEIGHT, Plot, WIDTH};
use super::{Scored, System, percent};

/// A browser takes seconds to open more alignments or speakers than these.
const MOST_ALIGNMENTS: usize = 50_000;
const MOST_SPEAKERS: usize = 5000;
const CONFUSIONS: usize = 15;

pub fn write(out: &mut impl Write, scored: &Scored) -> io::Result<()> {
    let (rate, tokens) = scored.args.names();
    let sections = scored.systems.iter().map(|system| Section::new(system, scored)).collect();
    Page { scored, rate, tokens, sections }.write_into(out)
}

#[derive(Template)]
#[template(path = "score.html")]
struct Page<'a> {
    scored: &'a Scored<'a>,
    rate: &'static str,
    tokens: &'static str,
    sections: Vec<Section<'a>>,
}

struct Section<'a> {
    system: &'a System<'a>,
    plots: [Plot; 2],
    confusions: [(&'static str, Vec<Confusion<'a>>); 3],
    speakers: Vec<(&'a str, Tally)>,
    listed: Vec<&'a Utterance<'a>>,
}

impl<'a> Section<'a> {
    fn new(system: &'a System<'a>, Scored { args, .. }: &Scored) -> Self {
        let report = &system.report;
        let mut listed: Vec<_> = report.utterances().iter().collect();
        listed.sort_by_cached_key(|one| Reverse(one.alignment.counts().errors()));
        listed.truncate(MOST_ALIGNMENTS);
        let mut speakers = system.speakers();
        // Ids that name no speaker give one group, or one for each utterance.
        if !(2..report.utterances().len().min(MOST_SPEAKERS)).contains(&speakers.len()) {
            speakers.clear();
        }
        Self {
            system,
            plots: [plot::histogram(report), plot::scatter(report, args.names().1)],
            confusions: system.confusions(args.confusions.unwrap_or(CONFUSIONS)),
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
}

impl Page<'_> {
    /// What stands between two tokens.
    fn gap(&self) -> &'static str {
        if self.scored.args.unit == Unit::Word { " " } else { "" }
    }

    fn runs<'u>(&self, utterance: &'u Utterance) -> impl Iterator<Item = Run> + use<'u> {
        let gap = self.gap();
        let mut pairs = utterance.alignment.pairs().peekable();
        iter::from_fn(move || {
            let first = pairs.next()?;
            let text = |token: Option<&str>| token.unwrap_or_default().to_owned();
            let (op, mut reference, mut hypothesis) =
                (first.op, text(first.reference), text(first.hypothesis));
            // Each substituted word stays beside its substitute.
            let joins = op != Op::Substitution || gap.is_empty();
            while let Some(next) = pairs.next_if(|next| joins && next.op == op) {
                reference.extend(next.reference.into_iter().flat_map(|token| [gap, token]));
                hypothesis.extend(next.hypothesis.into_iter().flat_map(|token| [gap, token]));
            }
            Some(Run { op, reference, hypothesis })
        })
    }
}
