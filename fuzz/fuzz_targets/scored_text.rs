//! sclite's markup and text normalisation. Two bytes of options, then two lines.

#![no_main]

use trainyard_ctc::score::{Normalize, Options, Rules, Scorer, Syntax, Unit};
use trainyard_fuzz::Outcome;

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [&'static str; 6] {
    [
        "10a { b / c d / @ } (uh) e-\na c (d) ex",
        "~0STRASSE e\u{301}\nstra\u{df}e \u{e9}",
        "q0a { b / { c / d } }\n{ a / b }",
        "\0JMr. Grey's $1.05 (aside), two and a half million\nminus double oh point 5th per cent",
        "\x004a note book ab\na notebook a b",
        "\0Q\u{4f60}\u{597d}\u{ff0c}Don\u{2019}t\n\u{4f60} don't",
    ]
}

fn run(bytes: &[u8]) -> Outcome {
    let (&flags, text) = bytes.split_first_chunk().ok_or("too short")?;
    let flags = u16::from_le_bytes(flags);
    let (reference, hypothesis) = str::from_utf8(text)?.split_once('\n').ok_or("one line")?;
    let bit = |bit: u8| usize::from(flags >> bit & 1);
    let mut scorer = Scorer::new(Options {
        rules: [Rules::SCLITE, Rules::KALDI, Rules::JIWER][bit(1) + bit(2)],
        unit: if bit(14) > bit(3) { Unit::Mixed } else { [Unit::Word, Unit::Char][bit(3)] },
        normalize: Normalize::ALL[bit(8) + 2 * bit(9)],
        merge_compounds: bit(10) > bit(3),
        ignore_spaces: bit(10) & bit(3) == 1,
        ignore_case: bit(4) == 1,
        optional_words: bit(5) == 1,
        reference_syntax: [Syntax::Plain, Syntax::Trn][bit(0)],
        hypothesis_syntax: [Syntax::Plain, Syntax::Trn][bit(6)],
        ..Options::default()
    });
    if bit(11) == 1 {
        scorer = scorer.with_spellings([("grey", "gray"), ("a b", "c d e"), ("x", "")])?;
    }
    let alignment = scorer.align(reference, hypothesis)?;
    let errors = alignment.pairs().filter(|pair| pair.op.is_error()).count();
    assert_eq!(errors as u64, alignment.counts().errors());
    Ok(())
}
