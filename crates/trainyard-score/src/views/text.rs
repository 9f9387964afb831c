//! The result for a terminal. It begins with the three lines of Kaldi's `compute-wer`.

use std::io::{self, Write};

use trainyard_base::terminal::Align::{Left, Right};
use trainyard_base::terminal::write_table;

use super::alignment::{Layout, visible};
use super::view::{self, Alignments, View};
use super::wording::percent;
use crate::{Evaluation, System};

pub fn write(out: &mut impl Write, evaluation: &Evaluation, view: &View) -> io::Result<()> {
    let systems = evaluation.systems();
    for (index, system) in systems.iter().enumerate() {
        if index > 0 {
            writeln!(out, "\n{}:", system.shown_name())?;
        }
        writeln!(out, "{}", system.report())?;
        if view.interval {
            writeln!(out, "{} interval: {}", evaluation.confidence(), system.interval_text())?;
        }
    }
    if systems.len() > 1 {
        writeln!(out, "\n{}", evaluation.verdict().join("\n"))?;
    }
    if !view.speakers && view.confusions.is_none() && view.alignments == Alignments::None {
        return Ok(());
    }
    let mut layout = Layout::new(view);
    for system in systems {
        if systems.len() > 1 {
            writeln!(out, "\n== {} ==", system.shown_name())?;
        }
        if view.speakers {
            speakers(out, evaluation, system)?;
        }
        if let Some(count) = view.confusions {
            confusions(out, system, count)?;
        }
        view.alignments
            .of(system.report())
            .try_for_each(|utterance| layout.write(out, utterance))?;
    }
    Ok(())
}

fn speakers(out: &mut impl Write, evaluation: &Evaluation, system: &System) -> io::Result<()> {
    let (rate, tokens) = evaluation.names();
    let columns = [
        ("speaker", Left),
        (rate, Right),
        ("utterances", Right),
        (tokens, Right),
        ("sub", Right),
        ("del", Right),
        ("ins", Right),
    ];
    let rows = evaluation.speakers(system).into_iter().map(|(speaker, tally)| {
        let counts = tally.counts();
        [
            speaker.to_owned(),
            percent(tally.error_rate()),
            tally.utterances().to_string(),
            counts.reference_length().to_string(),
            counts.substitutions.to_string(),
            counts.deletions.to_string(),
            counts.insertions.to_string(),
        ]
    });
    writeln!(out)?;
    write_table(out, columns, rows)
}

fn confusions(out: &mut impl Write, system: &System, count: usize) -> io::Result<()> {
    for (kind, list) in
        view::confusions(system.report(), count).iter().filter(|(_, list)| !list.is_empty())
    {
        let rows = list.iter().map(|one| {
            let tokens: Vec<_> =
                one.reference.into_iter().chain(one.hypothesis).map(visible).collect();
            [one.count.to_string(), tokens.join(" -> ")]
        });
        writeln!(out)?;
        write_table(out, [("count", Right), (kind, Left)], rows)?;
    }
    Ok(())
}
