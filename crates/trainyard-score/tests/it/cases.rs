//! Situations that have gone wrong for users of other scorers.

use trainyard_score::{Counts, Missing, Op, Options, Scorer, Tally, Unit};

use crate::oracle::{TOOLS, rules};
use crate::{counts, split, transcripts};

fn tally(references: &[&str], hypotheses: &[&str]) -> Tally {
    Scorer::default().score(references, hypotheses).unwrap().tally()
}

#[test]
fn hallucinations_in_silent_utterances_count() {
    let tally = tally(&["", "a b"], &["x", "a b"]);
    assert_eq!((split(tally.counts()), tally.error_rate()), ([0, 0, 1], Some(0.5)));
}

#[test]
fn no_reference_words_give_counts_but_no_rate() {
    let report = Scorer::default().score(&[""], &["x"]).unwrap();
    let counts = report.tally().counts();
    assert_eq!(split(counts), [0, 0, 1]);
    assert_eq!((counts.error_rate(), counts.word_information_lost()), (None, None));
    assert!(report.to_string().starts_with("%WER n/a [ 1 / 0, 1 ins, 0 del, 0 sub ]\n"));
}

#[test]
fn composed_and_decomposed_accents_are_equal() {
    for (unit, hits) in [(Unit::Word, 1), (Unit::Char, 4)] {
        let counts = counts(Options { unit, ..Options::default() }, "caf\u{e9}", "cafe\u{301}");
        assert_eq!(counts, Counts { hits, ..Counts::default() });
    }
}

#[test]
fn unusual_spaces_separate_words() {
    for reference in ["a\u{a0}b", "a\u{3000}b", "a\u{b}b", "\ta \u{2003} b\r"] {
        let counts = counts(Options::default(), reference, "a b");
        assert_eq!(counts, Counts { hits: 2, ..Counts::default() });
    }
}

#[test]
fn a_missing_hypothesis_is_named_or_scored_as_empty() {
    let score = |missing| {
        let references = transcripts(&[("u1", "a b"), ("u2", "c")]);
        let scorer = Scorer::new(Options { missing, ..Options::default() });
        scorer.score_by_id(references, transcripts(&[("u1", "a b")]))
    };
    assert_eq!(
        score(Missing::default()).unwrap_err().to_string(),
        "reference \"u2\" (line 2): no hypothesis has its id (1 missing in all)"
    );
    assert_eq!(
        score(Missing::Empty).unwrap().to_string(),
        "%WER 33.33 [ 1 / 3, 0 ins, 1 del, 0 sub ] [PARTIAL]\n\
         %SER 50.00 [ 1 / 2 ]\n\
         Scored 2 sentences, 1 not present in hyp."
    );
    assert_eq!(
        score(Missing::Skip).unwrap().to_string(),
        "%WER 0.00 [ 0 / 2, 0 ins, 0 del, 0 sub ] [PARTIAL]\n\
         %SER 0.00 [ 0 / 1 ]\n\
         Scored 1 sentences, 1 not present in hyp."
    );
}

#[test]
fn the_corpus_rate_is_no_mean_of_rates_however_it_is_batched() {
    let whole = tally(&["a", "b c d e"], &["x", "b c d e"]);
    assert_eq!(whole.error_rate(), Some(0.2));
    assert_eq!(tally(&["a"], &["x"]) + tally(&["b c d e"], &["b c d e"]), whole);
}

#[test]
fn a_rate_can_pass_one() {
    let tally = tally(&["a"], &["x y z"]);
    assert_eq!((split(tally.counts()), tally.error_rate()), ([1, 0, 2], Some(3.0)));
}

#[test]
fn alignments_add_up_to_the_totals() {
    for tool in TOOLS {
        let scorer = Scorer::new(Options { rules: rules(tool), ..Options::default() });
        let report = scorer.score(&["b a"], &["a c"]).unwrap();
        let count =
            |op| report.utterances()[0].alignment.pairs().filter(|p| p.op == op).count() as u64;
        let shown = [Op::Substitution, Op::Deletion, Op::Insertion].map(count);
        assert_eq!(shown, split(report.tally().counts()));
    }
}

#[test]
fn hits_are_counted_and_not_guessed() {
    let counts = tally(&["a b c d"], &["b c d e"]).counts();
    assert_eq!((counts.hits, split(counts)), (3, [0, 1, 1]));
    assert_eq!(counts.match_error_rate(), Some(0.4));
    assert_eq!(counts.word_information_lost(), Some(0.4375));
    assert_eq!(tally(&["a"], &[""]).counts().word_information_lost(), Some(1.0));
}
