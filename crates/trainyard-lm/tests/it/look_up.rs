use proptest::collection::vec;
use proptest::prelude::*;
use trainyard_lm::{Bounds, Model, State};

use crate::oracle::{Oracle, models, word};
use crate::{arpa_of, image_of, seeded};

/// Walks through every n-gram of the oracle, each followed by `tail`.
fn assert_agrees(model: &Model, oracle: &Oracle, tail: &[&'static str]) {
    for ngram in oracle.ngrams.keys() {
        let words = [ngram, tail].concat();
        let mut state = State::EMPTY;
        for end in 1..=words.len() {
            let log10;
            (log10, state) = model.score(state, model.id(words[end - 1]).unwrap());
            assert_eq!(log10, oracle.score(&words[..end]), "{:?}", &words[..end]);
        }
    }
}

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn scores_follow_the_definition_whatever_the_header_counts(
        oracle in models(),
        tail in vec(word(), 0..4),
        factor in proptest::sample::select(&[0, 1, 1, 1 << 40][..]),
    ) {
        let (model, _) = Model::read_arpa(oracle.arpa(|count| count * factor).as_bytes()).unwrap();
        assert_agrees(&model, &oracle, &tail);
    }

    #[test]
    fn a_whole_text_scores_as_it_does_word_by_word(
        oracle in models(),
        tail in vec(word(), 0..6),
        (start, end) in any::<(bool, bool)>(),
    ) {
        let (model, _) = Model::read_arpa(oracle.arpa(|count| count).as_bytes()).unwrap();
        for ngram in oracle.ngrams.keys() {
            let text = [ngram, &tail[..], &["unheard"], ngram].concat().join(" ");
            let (mut state, mut expected) = (if start { model.start() } else { State::EMPTY }, vec![]);
            for word in text.split_whitespace() {
                let log10;
                (log10, state) = model.score(state, model.id_or_unknown(word));
                expected.push(log10);
            }
            expected.extend(end.then(|| model.score_end(state)));
            assert_eq!(model.score_words(&text, Bounds { start, end }), expected);
        }
    }

    #[test]
    fn both_formats_keep_the_scores(oracle in models(), tail in vec(word(), 0..4)) {
        let (model, _) = Model::read_arpa(oracle.arpa(|count| count).as_bytes()).unwrap();
        let (arpa, image) = (arpa_of(&model), image_of(&model));
        let (written, notes) = Model::read_arpa(arpa.as_bytes()).unwrap();
        assert_eq!(notes, []);
        assert_agrees(&written, &oracle, &tail);
        assert_agrees(&Model::read_image(&image[..], image.len() as u64).unwrap(), &oracle, &tail);
    }
}
