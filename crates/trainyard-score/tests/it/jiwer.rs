//! Laws of the `jiwer` module. The Python package's tests hold it to jiwer itself.

use proptest::prelude::*;
use trainyard_score::Stop;
use trainyard_score::jiwer::{Corpus, Replacement, Sentences, Step};

use crate::{on_threads, seeded, split};

fn words(texts: &[String]) -> Sentences<'_> {
    Sentences::words(texts.iter().map(String::as_str), &[], Stop::NEVER).unwrap()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn text_aligns_as_its_tokens_do(left in "[ab \té]{0,40}", right in "[ab \té]{0,40}") {
        let sides = [[left], [right]];
        let [left, right] = sides.each_ref().map(|[text]| {
            Sentences::from_tokens(vec![text.split(' ').filter(|word| !word.is_empty()).collect()])
        });
        let ready = Corpus::new(left, right).unwrap();
        let text = Corpus::new(words(&sides[0]), words(&sides[1])).unwrap();
        prop_assert_eq!(text.chunks(Stop::NEVER), ready.chunks(Stop::NEVER));
        prop_assert_eq!(text.counts(Stop::NEVER), ready.counts(Stop::NEVER));
    }

    #[test]
    fn pieces_are_replaced_in_turn(
        text in "[abcé]{0,12}",
        pieces in prop::collection::vec("[abé]{0,2}", 0..4),
        with in "[abé]{0,2}",
    ) {
        let expected = pieces.iter().fold(text.clone(), |text, piece| text.replace(piece, &with));
        let step = Step::Replace(Replacement::new(&pieces, &with));
        prop_assert_eq!(step.apply([&text[..]], Stop::NEVER).unwrap(), [expected]);
    }
}

#[test]
fn cutting_a_long_pair_keeps_its_distance() {
    let text = |step: usize| [(0..5000).map(|n| ["a ", "b ", "c "][n * n / step % 3]).collect()];
    let (left, right) = (text(7), text(11));
    let corpus = Corpus::new(words(&left), words(&right)).unwrap();
    let (exact, quick) = (corpus.counts(Stop::NEVER).unwrap(), corpus.totals(Stop::NEVER).unwrap());
    assert_eq!(exact.errors(), quick.errors());
    assert_eq!((exact.reference_length(), exact.hypothesis_length()), (5000, 5000));
}

#[test]
fn a_large_corpus_is_counted_once_on_any_threads() {
    let [left, right] = ["the cat sat", "a cat"].map(|text| vec![text.to_owned(); 70_001]);
    let corpus = Corpus::new(words(&left), words(&right)).unwrap();
    for threads in [1, 3] {
        let counts = on_threads(threads, || corpus.counts(Stop::NEVER)).unwrap();
        assert_eq!(split(counts), [70_001, 70_001, 0]);
    }
}
