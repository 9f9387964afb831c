//! The result for a terminal. It begins with the three lines of Kaldi's `compute-wer`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use trainyard_base::terminal::Align::{Left, Right};
use trainyard_base::terminal::write_table;

use super::alignment::{Layout, visible};
use super::view::{self, Alignments, View};
use super::wording::{Verdict, p_text, percent, points};
use crate::{Counts, Evaluation, Keywords, System, Tally};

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
        if index == 0 {
            writeln!(out, "Counted with {}.", evaluation.method())?;
        }
    }
    if systems.len() > 1 {
        comparisons(out, evaluation)?;
    }
    if let Some(remark) = evaluation.group_remark().filter(|_| view.interval || systems.len() > 1) {
        writeln!(out, "{remark}")?;
    }
    if let Some(chosen) = evaluation.keywords() {
        keywords(out, evaluation, chosen)?;
    }
    let has_groups = view.speakers || evaluation.groups().is_some();
    if has_groups || view.confusions.is_some() || view.alignments != Alignments::None {
        systems.iter().try_for_each(|system| details(out, evaluation, system, view))?;
    }
    Ok(())
}

fn comparisons(out: &mut impl Write, evaluation: &Evaluation) -> io::Result<()> {
    let interval = format!("{} interval", evaluation.confidence());
    let columns = [
        ("system", Left),
        (evaluation.names().0, Right),
        (interval.as_str(), Right),
        ("difference", Right),
        ("paired test", Right),
        ("better in", Right),
        ("worse in", Right),
    ];
    let row = |system: &System| {
        let [difference, p, better, worse] = match evaluation.comparison(system) {
            Some(test) => [
                points(test.difference),
                p_text(test),
                test.better.to_string(),
                test.worse.to_string(),
            ],
            None => Default::default(),
        };
        let rate = percent(system.report().tally().error_rate());
        [system.name().to_owned(), rate, system.interval_text(), difference, p, better, worse]
    };
    writeln!(out)?;
    write_table(out, columns, evaluation.systems().iter().map(row))?;
    for Verdict { conclusion, evidence, caveat } in evaluation.verdicts() {
        writeln!(out, "\n{conclusion}\n{evidence}")?;
        caveat.iter().try_for_each(|caveat| writeln!(out, "{caveat}"))?;
    }
    Ok(())
}

fn keywords(out: &mut impl Write, evaluation: &Evaluation, chosen: &Keywords) -> io::Result<()> {
    let rows = evaluation.systems().iter().flat_map(|system| {
        let counts = chosen.counts(system.report());
        [("keywords", counts.keywords), ("others", counts.others)].map(|(part, counts)| {
            let name = match evaluation.systems() {
                [_] => part.to_owned(),
                _ => format!("{part}, {}", system.name()),
            };
            (name, counts.errors(), counts)
        })
    });
    breakdown(out, evaluation, ["part", "errors"], rows)
}

fn details(
    out: &mut impl Write,
    evaluation: &Evaluation,
    system: &System,
    view: &View,
) -> io::Result<()> {
    if evaluation.systems().len() > 1 {
        writeln!(out, "\n== {} ==", system.shown_name())?;
    }
    if let Some(groups) = evaluation.groups() {
        tallies(out, evaluation, "group", groups.tallies(system.report()))?;
    }
    if view.speakers {
        tallies(out, evaluation, "speaker", evaluation.speakers(system))?;
    }
    if let Some(count) = view.confusions {
        confusions(out, system, count)?;
    }
    let mut layout = Layout::new(view);
    view.alignments.of(system.report()).try_for_each(|utterance| layout.write(out, utterance))
}

fn tallies(
    out: &mut impl Write,
    evaluation: &Evaluation,
    title: &str,
    tallies: BTreeMap<&str, Tally>,
) -> io::Result<()> {
    let rows = tallies.into_iter();
    let rows = rows.map(|(name, tally)| (name.to_owned(), tally.utterances(), tally.counts()));
    breakdown(out, evaluation, [title, "utterances"], rows)
}

/// A table of counts, whose rows each have a name and one more number under these titles.
fn breakdown(
    out: &mut impl Write,
    evaluation: &Evaluation,
    [name, number]: [&str; 2],
    rows: impl Iterator<Item = (String, u64, Counts)>,
) -> io::Result<()> {
    let (rate, tokens) = evaluation.names();
    let columns = [
        (name, Left),
        (rate, Right),
        (number, Right),
        (tokens, Right),
        ("sub", Right),
        ("del", Right),
        ("ins", Right),
    ];
    let rows = rows.map(|(name, number, counts)| {
        [
            name,
            percent(counts.error_rate()),
            number.to_string(),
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
