//! Matching by id, and what a report offers.

use trainyard_score::{Error, Op, Options, Rules, Scorer, Side, Surplus, Syntax};

use crate::{on_threads, split, transcripts};

type Lines<'a> = &'a [(&'a str, &'a str)];

fn message(options: Options, references: Lines<'_>, hypotheses: Lines<'_>) -> String {
    let result = Scorer::new(options).score_by_id(transcripts(references), transcripts(hypotheses));
    result.unwrap_err().to_string()
}

#[test]
fn extra_and_duplicate_ids_are_errors_that_give_their_line() {
    let (once, twice) = (&[("u1", "a")], &[("u1", "a"), ("u1", "b")]);
    let options = Options::default();
    assert_eq!(
        message(options, twice, once),
        "reference \"u1\" (line 2): its id is already on line 1"
    );
    assert_eq!(message(options, twice, twice), message(options, twice, once));
    assert_eq!(
        message(options, once, twice),
        "hypothesis \"u1\" (line 2): its id is already on line 1"
    );
    assert_eq!(
        message(options, once, &[("u3", ""), ("u1", "a"), ("u2", "")]),
        "hypothesis \"u3\" (line 1): no reference has its id (2 extra in all)"
    );
}

#[test]
fn ids_that_are_let_through_are_listed() {
    let references = transcripts(&[("u1", "a"), ("u2", "b"), ("u3", "c"), ("u1", "x")]);
    let hypotheses = transcripts(&[("u3", "c"), ("u4", "d"), ("u1", "a")]);
    let skip = Surplus::Skip;
    let missing = "skip".parse().unwrap();
    let scorer =
        Scorer::new(Options { missing, extra: skip, duplicates: skip, ..Options::default() });
    let report = scorer.score_by_id(references.clone(), hypotheses.clone()).unwrap();
    assert_eq!((report.missing(), report.extra()), (&references[1..2], &hypotheses[1..2]));
    assert_eq!(report.duplicates(), [(Side::Reference, references[3])]);
    let scored: Vec<_> = report.utterances().iter().map(|one| (one.index, one.id)).collect();
    assert_eq!(scored, [(0, Some("u1")), (2, Some("u3"))]);
    assert_eq!(report.tally().counts().errors(), 0);
}

#[test]
fn ids_lose_their_case_with_the_text_and_in_trn() {
    let matches = |options| {
        let (references, hypotheses) =
            (transcripts(&[("Aé", "")]), transcripts(&[("ae\u{301}", "")]));
        Scorer::new(options).score_by_id(references, hypotheses).is_ok()
    };
    let plain = Options::default();
    assert!(!matches(plain));
    assert!(matches(Options { rules: Rules::SCLITE, ..plain }));
    assert!(matches(Options { ignore_case: true, ..plain }));
    assert!(matches(Options { reference_syntax: Syntax::Trn, ..plain }));
}

#[test]
fn a_fault_in_a_text_is_placed_on_its_own_side() {
    let trn = Syntax::Trn;
    let options = Options { reference_syntax: trn, hypothesis_syntax: trn, ..Options::default() };
    let (good, bad) = (&[("u1", "a"), ("u2", "b")], &[("u2", "{ b"), ("u1", "a")]);
    assert_eq!(message(options, bad, good), "reference \"u2\" (line 1): a `{` is never closed");
    assert_eq!(message(options, good, bad), "hypothesis \"u2\" (line 1): a `{` is never closed");
    let error = Scorer::new(options).score(&["a"], &["a", "b"]).unwrap_err();
    assert_eq!(error, Error::CountMismatch { references: 1, hypotheses: 2 });
}

#[test]
fn confusions_and_speakers() {
    let references = transcripts(&[("ann-1", "a b c"), ("bo_1", "a z c"), ("ann-2", "b q r")]);
    let hypotheses = transcripts(&[("ann-1", "a x c um"), ("bo_1", "e y c"), ("ann-2", "x q")]);
    let report = Scorer::default().score_by_id(references, hypotheses).unwrap();
    let commonest = |op| -> Vec<_> {
        let confusions = report.commonest(op).into_iter();
        confusions.map(|one| (one.reference, one.hypothesis, one.count)).collect()
    };
    assert_eq!(
        commonest(Op::Substitution),
        [(Some("b"), Some("x"), 2), (Some("a"), Some("e"), 1), (Some("z"), Some("y"), 1)]
    );
    assert_eq!(commonest(Op::Deletion), [(Some("r"), None, 1)]);
    assert_eq!(commonest(Op::Insertion), [(None, Some("um"), 1)]);

    let speakers = report.tally_by(|utterance| utterance.speaker().unwrap());
    let splits: Vec<_> =
        speakers.iter().map(|(&name, tally)| (name, split(tally.counts()))).collect();
    assert_eq!(splits, [("ann", [2, 1, 1]), ("bo", [2, 0, 0])]);
}

#[test]
fn rates_round_as_in_kaldi() {
    for (errors, words, rate) in
        [(1, 800, "0.12"), (3, 800, "0.38"), (1, 4000, "0.03"), (3, 4000, "0.08")]
    {
        let (reference, hypothesis) = (["a ".repeat(words)], ["a ".repeat(words - errors)]);
        let lines = Scorer::default().score(&reference, &hypothesis).unwrap().to_string();
        assert_eq!(lines.split(' ').nth(1), Some(rate));
    }
}

#[test]
fn threads_change_neither_the_report_nor_the_first_error() {
    let text = |n: usize, step: usize| format!("utterance {} number {} of many", n % step, n % 5);
    let mut references: Vec<_> = (0..40_000).map(|n| text(n, 3)).collect();
    let hypotheses: Vec<_> = (0..40_000).map(|n| text(n, 4)).collect();
    let scorer = Scorer::new(Options { reference_syntax: Syntax::Trn, ..Options::default() });
    let [one, three] =
        [1, 3].map(|n| on_threads(n, || scorer.score(&references, &hypotheses).unwrap()));
    assert_eq!(one.tally(), three.tally());
    assert!(three.utterances().iter().map(|utterance| utterance.index).eq(0..40_000));

    (references[9000], references[20_000]) = ("{".into(), "}".into());
    let error = on_threads(3, || scorer.score(&references, &hypotheses).unwrap_err());
    assert_eq!(error.to_string(), "utterance 9000: a `{` is never closed");
}
