//! sclite's markup and text normalisation. A byte of options, then two lines.

#![no_main]

use trainyard_ctc::score::{Options, Rules, Scorer, Syntax, Unit};
use trainyard_fuzz::Outcome;

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [&'static str; 3] {
    [
        "1a { b / c d / @ } (uh) e-\na c (d) ex",
        "~STRASSE e\u{301}\nstra\u{df}e \u{e9}",
        "qa { b / { c / d } }\n{ a / b }",
    ]
}

fn run(bytes: &[u8]) -> Outcome {
    let (flags, text) = bytes.split_first().ok_or("empty")?;
    let (reference, hypothesis) = str::from_utf8(text)?.split_once('\n').ok_or("one line")?;
    let bit = |bit: u8| usize::from(flags >> bit & 1);
    let mut scorer = Scorer::new(Options {
        rules: [Rules::SCLITE, Rules::KALDI, Rules::JIWER][bit(1) + bit(2)],
        unit: [Unit::Word, Unit::Char][bit(3)],
        ignore_case: bit(4) == 1,
        optional_words: bit(5) == 1,
        reference_syntax: [Syntax::Plain, Syntax::Trn][bit(0)],
        hypothesis_syntax: [Syntax::Plain, Syntax::Trn][bit(6)],
        ..Options::default()
    });
    let alignment = scorer.align(reference, hypothesis)?;
    alignment.counts();
    alignment.pairs().for_each(drop);
    Ok(())
}
