//! Remarks on what was left out, and on rates that are right but probably not what was meant.

use trainyard_ctc::score::{Op, Options, Unit};
use unicode_width::UnicodeWidthChar;

use super::System;
use crate::output::note;

/// So many utterances, and so many steps of each, are enough to see a habit.
const SAMPLE: usize = 100;

pub fn give(options: &Options, System { name, report, .. }: &System) {
    if let extra @ [first, ..] = report.extra() {
        let count = extra.len();
        note(format_args!("{name}: left out {count} without a reference, first {:?}", first.id));
    }
    let sample = report.utterances().iter().take(SAMPLE);
    let (mut tokens, mut recased, mut unspaced) = (0, 0, 0);
    for pair in sample.flat_map(|one| one.alignment.pairs().take(SAMPLE)) {
        let Some(reference) = pair.reference else { continue };
        tokens += 1;
        recased += usize::from(
            pair.op == Op::Substitution
                && pair.hypothesis.map(str::to_lowercase) == Some(reference.to_lowercase()),
        );
        // Korean is wide too, but has spaces, and few words as long as this.
        let wide = reference.chars().filter(|letter| letter.width() == Some(2));
        unspaced += usize::from(wide.count() > 5);
    }
    if recased * 2 > tokens {
        note(format_args!("{name} differs from the reference in case; see --ignore-case"));
    }
    if options.unit == Unit::Word && unspaced * 2 > tokens {
        note("text without spaces counts as one word; see `--unit char`");
    }
}
