//! Normalising and splitting text.

use proptest::prelude::*;
use trainyard_base::testing::at_every_level;
use trainyard_score::{Options, Rules, Scorer, Unit};
use unicode_normalization::UnicodeNormalization;

use crate::{counts, oracle, seeded};

#[test]
fn case_is_folded_only_on_request_or_by_sclite() {
    let errors = |options| {
        [("Cat", "cAT"), ("É", "é"), ("E\u{301}", "é"), ("STRASSE", "straße"), ("ΟΔΟΣ", "οδος")]
            .map(|(reference, hypothesis)| counts(options, reference, hypothesis).errors())
    };
    assert_eq!(errors(Options::default()), [1; 5]);
    assert_eq!(errors(Options { rules: Rules::SCLITE, ..Options::default() }), [0, 1, 1, 1, 1]);
    assert_eq!(errors(Options { ignore_case: true, ..Options::default() }), [0; 5]);
}

#[test]
fn nothing_else_is_changed() {
    let pairs =
        [("a,", "a"), ("ﬁ", "fi"), ("a\0", "a"), ("a\u{200b}", "a"), ("abcdefgh", "abcdefgi")];
    for (reference, hypothesis) in pairs {
        assert_eq!(counts(Options::default(), reference, hypothesis).substitutions, 1);
    }
}

#[test]
fn odd_spacing_is_found_at_every_position() {
    for gap in ["  ", "\t", "\u{a0}"] {
        for (left, right) in (1..40).flat_map(|left| (1..40).map(move |right| (left, right))) {
            let [spaced, clean] = [gap, " "].map(|gap| "a".repeat(left) + gap + &"b".repeat(right));
            assert_eq!(Scorer::default().align(&spaced, "").unwrap().reference(), clean);
        }
    }
}

fn tokens(text: &str, unit: Unit) -> Vec<String> {
    let words: Vec<String> = text.split_whitespace().map(|word| word.nfc().collect()).collect();
    if unit == Unit::Word { words } else { words.join(" ").chars().map(String::from).collect() }
}

fn check(reference: &str, hypothesis: &str) {
    for unit in [Unit::Word, Unit::Char] {
        let mut scorer = Scorer::new(Options { unit, ..Options::default() });
        let alignment = scorer.align(reference, hypothesis).unwrap();
        let (reference, hypothesis) = (tokens(reference, unit), tokens(hypothesis, unit));
        let ops = oracle::align("kaldi", Rules::KALDI.costs(), &reference, &hypothesis);
        assert!(alignment.pairs().map(|pair| pair.op).eq(ops));
        assert!(alignment.pairs().filter_map(|pair| pair.reference).eq(&reference));
        assert!(alignment.pairs().filter_map(|pair| pair.hypothesis).eq(&hypothesis));
        assert_eq!(alignment.counts().reference_length(), reference.len() as u64);
    }
}

const TEXT: &str = "(a{1,9} |b |ab ){0,70}|([ae\u{301}é語\u{1} \t\u{a0}\u{2000}]| a ){0,40}";

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn text_aligns_as_its_plainly_split_tokens_do(reference in TEXT, other in TEXT, same: bool) {
        let hypothesis = if same { &reference } else { &other };
        at_every_level(|| check(&reference, hypothesis));
    }
}
