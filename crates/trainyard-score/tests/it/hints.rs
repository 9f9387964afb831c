//! The notes on errors that are only of case, punctuation or spacing.

use trainyard_score::{Hint, Interface, Normalize, Options, Scorer, Unit};

/// The notes on a pair that is said so many times, in one utterance or in as many.
fn notes(options: Options, reference: &str, hypothesis: &str, times: usize) -> Vec<String> {
    let [apart, together] = [(1, times), (times, 1)].map(|(words, utterances)| {
        let sides =
            [reference, hypothesis].map(|text| vec![format!("{text} ").repeat(words); utterances]);
        let hints = Scorer::new(options).score(&sides[0], &sides[1]).unwrap().hints();
        for hint in &hints {
            if let &Hint::Superficial { options, counts, is_exact: true, .. } = hint {
                let report = Scorer::new(options).score(&sides[0], &sides[1]).unwrap();
                assert_eq!(report.tally().counts(), counts);
            }
        }
        Vec::from_iter(hints.iter().map(|hint| hint.note("hyp", Interface::Program)))
    });
    assert_eq!(apart, together);
    apart
}

#[test]
fn a_note_gives_the_rate_without_them_and_the_flag() {
    let letters = Options { unit: Unit::Char, ..Options::default() };
    let plain = Options { normalize: Normalize::Plain, ..Options::default() };
    for (options, reference, hypothesis, expected) in [
        (
            Options::default(),
            "A B C D",
            "a b c x",
            "of case; with `--ignore-case` the WER is 25.00%",
        ),
        (
            Options::default(),
            "A B C D",
            "A, b c x.",
            "of case or punctuation; with `--normalize plain` the WER is 25.00%",
        ),
        (
            plain,
            "E-mail c d",
            "email c x",
            "of spacing; with `--merge-compounds` the WER is 25.00%",
        ),
        (
            letters,
            "你 好 世 界",
            "你好世间",
            "of spacing; with `--ignore-spaces` the CER is 25.00%",
        ),
    ] {
        let notes = notes(options, reference, hypothesis, 100);
        assert!(notes.len() == 1 && notes[0].contains(expected), "{notes:?}");
    }
}

#[test]
fn a_few_such_errors_get_no_note() {
    assert!(notes(Options::default(), "A b c d e f g h", "a s t u v w x y", 100).is_empty());
    assert!(notes(Options::default(), "the cat sat.", "the cat sat", 3).is_empty());
}

#[test]
fn whisper_without_spellings_says_so() {
    let scorer = Scorer::new(Options { normalize: Normalize::Whisper, ..Options::default() });
    assert_eq!(scorer.score(&["a"], &["a"]).unwrap().hints(), [Hint::NoSpellings]);
    let scorer = scorer.with_spellings([("grey", "gray")]).unwrap();
    assert_eq!(scorer.score(&["a"], &["a"]).unwrap().hints(), []);
}
