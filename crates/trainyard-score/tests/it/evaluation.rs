//! Reports that own their texts, and evaluations of them.

use trainyard_score::{Bootstrap, Error, Evaluation, Missing, Options, Scorer, Surplus};

use crate::transcripts;

#[test]
fn an_owned_report_is_the_same_after_its_texts_are_gone() {
    let (extra, duplicates) = (Surplus::Skip, Surplus::Skip);
    let options = Options { missing: Missing::Skip, extra, duplicates, ..Options::default() };
    let texts = ["u1 é b", "u2 c  d", "u3 e", "u4 f", "u1 é x", "u2 c d", "u4 f", "u4 g", "u5 h"];
    let texts = texts.map(String::from);
    let lines: Vec<_> = texts.iter().map(|line| line.split_once(' ').unwrap()).collect();
    let (references, hypotheses) = (transcripts(&lines[..4]), transcripts(&lines[4..]));
    let report = Scorer::new(options).score_by_id(references, hypotheses).unwrap();
    assert_eq!([report.missing().len(), report.extra().len(), report.duplicates().len()], [1; 3]);

    let (expected, owned) = (format!("{report:?}"), report.into_owned());
    drop(texts);
    let found = std::thread::spawn(move || format!("{:?}", owned.report()));
    assert_eq!(found.join().unwrap(), expected);
}

#[test]
fn given_speakers_follow_the_references_even_where_one_is_skipped() {
    let evaluation = || {
        let references = transcripts(&[("a-1", "x"), ("a-2", "x"), ("a-3", "x")]);
        let hypotheses = transcripts(&[("a-3", "y"), ("a-2", "x")]);
        let scorer = Scorer::new(Options { missing: Missing::Skip, ..Options::default() });
        let report = scorer.score_by_id(references, hypotheses).unwrap();
        Evaluation::new("ref", "hyp", report, Bootstrap::default()).unwrap()
    };
    let errors = |evaluation: Evaluation| -> Vec<String> {
        let speakers = evaluation.speakers(&evaluation.systems()[0]);
        speakers.iter().map(|(name, tally)| format!("{name} {}", tally.counts().errors())).collect()
    };
    assert_eq!(errors(evaluation()), ["a 1"]);
    let names = ["ann", "bob", "cy"].map(String::from);
    assert_eq!(errors(evaluation().with_speakers(names.to_vec()).unwrap()), ["bob 0", "cy 1"]);
    let error = evaluation().with_speakers(names[1..].to_vec()).unwrap_err();
    assert_eq!(error, Error::NotOneEach { references: 3, found: 2, what: "speakers' names" });
}

#[test]
fn bad_resampling_is_refused_before_any_interval_is_drawn() {
    let report = Scorer::default().score(&["a"], &["a"]).unwrap();
    let bootstrap = Bootstrap { resamples: 0, ..Bootstrap::default() };
    let error = Evaluation::new("ref", "hyp", report, bootstrap).unwrap_err();
    assert_eq!(error, Error::InvalidResamples(0));
}
