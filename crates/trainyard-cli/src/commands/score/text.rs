//! The result for a terminal. It begins with the three lines of Kaldi's `compute-wer`.

use std::io::{self, Write};

use super::alignment::{Layout, visible};
use super::{Scored, System, percent};
use crate::output::Align::{Left, Right};
use crate::output::write_table;

pub fn write(out: &mut impl Write, scored: &Scored) -> io::Result<()> {
    let Scored { args, systems, .. } = scored;
    for (index, system) in systems.iter().enumerate() {
        if index > 0 {
            writeln!(out, "\n{}:", system.name)?;
        }
        writeln!(out, "{}", system.report)?;
        if args.interval {
            writeln!(out, "{} interval: {}", scored.confidence(), system.interval_text())?;
        }
    }
    if systems.len() > 1 {
        writeln!(out, "\n{}", scored.verdict().join("\n"))?;
    }
    if !(args.speakers || args.confusions.is_some() || args.align) {
        return Ok(());
    }
    let mut layout = Layout::for_standard_output();
    for system in systems {
        if systems.len() > 1 {
            writeln!(out, "\n== {} ==", system.name)?;
        }
        if args.speakers {
            speakers(out, system, args.names())?;
        }
        if let Some(count) = args.confusions {
            confusions(out, system, count)?;
        }
        system.aligned(args).try_for_each(|utterance| layout.write(out, utterance))?;
    }
    Ok(())
}

fn speakers(out: &mut impl Write, system: &System, (rate, tokens): (&str, &str)) -> io::Result<()> {
    let columns = [
        ("speaker", Left),
        (rate, Right),
        ("utterances", Right),
        (tokens, Right),
        ("sub", Right),
        ("del", Right),
        ("ins", Right),
    ];
    let rows = system.speakers().into_iter().map(|(speaker, tally)| {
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
    for (kind, list) in system.confusions(count).iter().filter(|(_, list)| !list.is_empty()) {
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
