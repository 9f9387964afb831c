//! The search with a model of words and hotwords.

use std::collections::{BTreeMap, HashSet};
use std::f64::consts::LN_10;
use std::sync::Mutex;

use ndarray::{Array2, Axis, s};
use proptest::prelude::*;
use trainyard_ctc::*;

use crate::oracle::{assert_close, exhaustive, log_add, log_softmax, random, seeded};

const UNKNOWN: f64 = -4.0;
const EVERYTHING: Pruning =
    Pruning { width: 100_000, margin: f64::INFINITY, token_floor: f64::NEG_INFINITY };

/// A bigram model, whose state is 1 more than the last word's id, and a log of its questions.
struct Bigrams {
    words: Vec<(&'static str, f64)>,
    asked: Mutex<Vec<(usize, Option<u32>)>>,
}

fn bigrams(words: &[(&'static str, f64)]) -> Bigrams {
    Bigrams { words: words.to_vec(), asked: Mutex::default() }
}

impl WordModel for &Bigrams {
    type State = usize;

    fn words(&self) -> impl Iterator<Item = (u32, &str, f64)> {
        (0..).zip(&self.words).map(|(id, &(word, score))| (id, word, score))
    }

    fn unknown(&self) -> f64 {
        UNKNOWN
    }

    fn start(&self) -> usize {
        0
    }

    fn next(&self, &state: &usize, word: Option<u32>) -> (usize, f64) {
        self.asked.lock().unwrap().push((state, word));
        let Some(id) = word.map(|id| id as usize) else { return (0, UNKNOWN) };
        (id + 1, self.words[id].1 - 0.1 * ((state + id) % 3) as f64)
    }

    fn end(&self, &state: &usize) -> f64 {
        -0.2 * state as f64
    }
}

fn small_model() -> Bigrams {
    bigrams(&[("a", -0.5), ("ab", -1.0), ("b", -1.5), ("baa", -2.0)])
}

fn vocabulary(tokens: &str) -> Vocabulary {
    Vocabulary::new(["<pad>"].into_iter().chain(tokens.split(' '))).unwrap()
}

/// A frame for each item, in which its tokens share the probability, the first taking most.
fn frames(vocabulary: &Vocabulary, items: &str) -> Array2<f64> {
    let items = Vec::from_iter(items.split(' '));
    let mut values = Array2::zeros((items.len(), vocabulary.tokens().len()));
    for (mut row, item) in values.rows_mut().into_iter().zip(items) {
        for (token, weight) in item.split('/').zip([0.6, 0.4]) {
            row[vocabulary.tokens().iter().position(|known| known == token).unwrap()] = weight;
        }
    }
    values
}

fn decode<M: WordModel>(search: &WordSearch<M>, items: &str) -> String {
    let vocabulary = search.vocabulary();
    vocabulary.transcribe(Scores::probabilities(&frames(vocabulary, items)), search).unwrap()
}

/// What the manual says that a text gets from the model and the hotwords.
fn plain_score(text: &str, model: &Bigrams, weights: Weights, hotwords: &[Hotword]) -> f64 {
    let text = text.to_lowercase();
    let words = Vec::from_iter(text.split_whitespace());
    let phrases =
        hotwords.iter().map(|hot| (Vec::from_iter(hot.phrase.split(' ')), hot.weight.unwrap()));
    let (mut state, mut total) = (0, 0.0);
    for (place, word) in words.iter().enumerate() {
        let (so_far, mut is_wanted) = (&words[..=place], false);
        for (phrase, weight) in phrases.clone() {
            total += if so_far.ends_with(&phrase) { weight } else { 0.0 };
            is_wanted |= weight > 0.0 && (1..=phrase.len()).any(|n| so_far.ends_with(&phrase[..n]));
        }
        let id = model.words().find(|known| known.1 == *word).map(|known| known.0);
        let mut score;
        (state, score) = model.next(&state, id);
        if id.is_none() && !is_wanted {
            score += weights.unknown_offset;
        } else {
            let rarest = -2.0;
            score = id.map_or(rarest, |_| score) + weights.letter_bonus * word.len() as f64;
        }
        total += weights.alpha * LN_10 * score + weights.beta;
    }
    total + weights.alpha * LN_10 * model.end(&state)
}

fn any_hotwords() -> impl Strategy<Value = Vec<Hotword>> {
    let phrases = prop::collection::btree_map("[ab]{1,2}( [ab]{1,2}){0,2}", -3.0..6.0, 0..5);
    phrases
        .prop_map(|all| all.into_iter().map(|(text, weight)| Hotword::new(text, weight)).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 60, ..seeded() })]

    #[test]
    fn without_pruning_it_equals_exhaustive_search(
        seed: u64,
        length in 0..6usize,
        tokens in prop::sample::select(vec!["| A B", "▁a b a ▁ aab", "a b ##a ##b"]),
        hotwords in any_hotwords(),
    ) {
        let (vocabulary, model) = (vocabulary(tokens), small_model());
        let (logits, _) = random(seed, (length, vocabulary.tokens().len()), 0, 4.0);
        let mut texts = BTreeMap::new();
        for (labels, log) in exhaustive(&log_softmax(&logits), 0, log_add) {
            let sum = texts.entry(vocabulary.text(&labels).unwrap()).or_insert(f64::NEG_INFINITY);
            *sum = log_add(*sum, log);
        }
        let weights = Weights { alpha: 0.7, beta: 0.9, unknown_offset: -1.0, letter_bonus: 0.3 };
        let search = WordSearch::new(&vocabulary, Some(&model))?.hotwords(hotwords.clone())?;
        let search = search.weights(weights)?.pruning(EVERYTHING)?.n_best(EVERYTHING.width)?;
        let found = search.decode(Scores::logits(&logits))?;
        prop_assert_eq!(found.len(), texts.len());
        prop_assert!(found.is_sorted_by(|a, b| a.score() >= b.score()));
        for one in found {
            let text = vocabulary.text(&one.labels())?;
            assert_close(one.log_probability, texts[&text], 1e-12);
            assert_close(one.model_score, plain_score(&text, &model, weights, &hotwords), 1e-12);
        }
    }

    #[test]
    fn chunks_looks_and_used_scratch_change_nothing(seed: u64, size in 1..9usize, hotwords in any_hotwords()) {
        let (vocabulary, model) = (vocabulary("| A B"), small_model());
        let search = WordSearch::new(&vocabulary, Some(&model))?.hotwords(hotwords)?;
        let search = search.pruning(Pruning { width: 6, ..Pruning::default() })?.n_best(3)?;
        let (logits, _) = random(seed, (30, 4), 0, 8.0);
        let whole = search.decode(Scores::logits(&logits))?;
        let (mut stream, mut scratch) = (search.stream(), WordScratch::default());
        for chunk in logits.axis_chunks_iter(Axis(0), size) {
            let mut spoiled = chunk.to_owned();
            spoiled[[chunk.nrows() - 1, 1]] = f64::NAN;
            let error = stream.push(Scores::logits(&spoiled)).unwrap_err().to_string();
            let place = format!("frame {},", stream.frames() + chunk.nrows() - 1);
            prop_assert!(error.starts_with(&place));
            stream.push(Scores::logits(chunk))?;
            let so_far = Scores::logits(logits.slice(s![..stream.frames(), ..]));
            prop_assert_eq!(stream.hypotheses(), search.decode_with(&mut scratch, so_far)?);
        }
        prop_assert_eq!(stream.hypotheses(), whole);
    }

    #[test]
    fn the_narrowest_search_is_greedy(seed: u64) {
        let vocabulary = vocabulary("| A B");
        let (logits, _) = random(seed, (20, 4), 0, 3.0);
        let scores = Scores::logits(&logits);
        let found = WordSearch::without_model(&vocabulary).pruning(Pruning::GREEDY)?.decode(scores)?;
        let greedy = None.hypotheses(scores, &vocabulary)?;
        prop_assert_eq!(&found[0].tokens, &greedy[0].tokens);
        assert_close(found[0].log_probability, greedy[0].log_probability, 1e-12);
    }
}

#[test]
fn the_model_is_asked_each_question_once() {
    let (vocabulary, model) = (vocabulary("▁a ▁b a b"), small_model());
    let (mut logits, _) = random(1, (60, 5), 0, 4.0);
    let mut stream = WordSearch::new(&vocabulary, Some(&model)).unwrap().stream();
    logits.column_mut(0).fill(2.0);
    stream.push(Scores::logits(&logits)).unwrap();
    let asked = model.asked.lock().unwrap();
    assert!(asked.len() > 10);
    assert_eq!(HashSet::<_>::from_iter(asked.iter()).len(), asked.len());
}

#[test]
fn a_long_sequence_keeps_its_words_and_times() {
    /// Every word leads to a new state, so that old answers have to be forgotten.
    struct Counter;
    impl WordModel for Counter {
        type State = u32;

        fn words(&self) -> impl Iterator<Item = (u32, &str, f64)> {
            [(0, "A", -1.0), (1, "B", -1.0)].into_iter()
        }
        fn unknown(&self) -> f64 {
            UNKNOWN
        }
        fn start(&self) -> u32 {
            0
        }
        fn next(&self, &count: &u32, word: Option<u32>) -> (u32, f64) {
            (count + 1, if word == Some(count % 2) { -1.0 } else { -3.0 })
        }
        fn end(&self, _: &u32) -> f64 {
            0.0
        }
    }
    let vocabulary = vocabulary("| A B");
    let values = frames(&vocabulary, &["A/B |"; 20_000].join(" "));
    let search = WordSearch::new(&vocabulary, Some(Counter)).unwrap();
    let found = search.decode(Scores::probabilities(&values)).unwrap();
    let words = vocabulary.words(&found[0].tokens).unwrap();
    assert_eq!(words.len(), 20_000);
    for (place, word) in words.into_iter().enumerate() {
        let (text, confidence) = [("A", 0.6), ("B", 0.4)][place % 2];
        assert_eq!((&*word.text, word.confidence), (text, confidence));
        assert_eq!(word.frames, 2 * place..2 * place + 1);
    }
}

#[test]
fn letter_case_and_punctuation_do_not_hide_a_word() {
    for (tokens, word, items, expected) in [
        ("| A B É", "bé", "B A/É", "BÉ"),
        ("| a b é", "BE\u{301}", "b a/é", "bé"),
        ("| A B É", "Bé", "B A/É", "BÉ"),
        ("| B b a é", "BÉ", "B a/é", "Bé"),
        ("▁B ▁b a e ,", "be", "▁B a/e ,", "Be,"),
        ("▁b a <0xC3> <0xA9>", "bé", "▁b a/<0xC3> <pad>/<0xA9>", "bé"),
        ("大 太 人", "太", "大/太 人", "太人"),
    ] {
        let (vocabulary, model) = (vocabulary(tokens), bigrams(&[(word, -1.0)]));
        let plain = WordSearch::without_model(&vocabulary);
        assert_ne!(decode(&plain, items), expected);
        assert_eq!(decode(&WordSearch::new(&vocabulary, Some(&model)).unwrap(), items), expected);
        // Without a model, a vocabulary of both cases takes a hotword as it is written.
        let hotword = if tokens.contains("B ") && tokens.contains('b') { expected } else { word };
        assert_eq!(decode(&plain.hotwords([hotword]).unwrap(), items), expected);
    }
}

#[test]
fn a_few_odd_words_do_not_change_how_a_model_is_read() {
    let model = bigrams(&[("be", -1.0), ("B", -6.0), ("b,e", -6.0), ("##", -6.0)]);
    let search = WordSearch::new(&vocabulary("▁B ▁b a e ,"), Some(&model)).unwrap();
    assert_eq!(decode(&search, "▁B a/e ,"), "Be,");
}

#[test]
fn han_needs_no_spaces_though_the_vocabulary_has_one() {
    for (tokens, items) in [
        ("| 大 太 人", "人 大/太 人"),
        ("▁ 大 太 人", "▁ 人 大/太 人"),
        ("▁ 人 <0xE5> <0xA4> <0xA7> <0xAA>", "▁ 人 <0xE5> <0xA4> <0xA7>/<0xAA> 人"),
    ] {
        let vocabulary = vocabulary(tokens);
        let plain = WordSearch::without_model(&vocabulary);
        assert_eq!(decode(&plain, items), "人大人");
        assert_eq!(decode(&plain.hotwords(["太人"]).unwrap(), items), "人太人");
        let characters = bigrams(&[("人", -1.0), ("太", -1.0), ("大", -3.0)]);
        let words = bigrams(&[("人太人", -1.0)]);
        for model in [&characters, &words] {
            assert_eq!(
                decode(&WordSearch::new(&vocabulary, Some(model)).unwrap(), items),
                "人太人"
            );
        }
    }
}

#[test]
fn a_model_of_other_units_is_refused() {
    for (tokens, word, expected) in [
        ("▁a a b", "▁a", Error::ModelOfTokens),
        ("a ##a ##b", "##b", Error::ModelOfTokens),
        ("| a b", "|", Error::ModelOfTokens),
        ("a 大 人", "大人", Error::ModelOfUnmarkedWords),
    ] {
        let model = bigrams(&[("a", -0.5), (word, -0.5)]);
        assert_eq!(WordSearch::new(&vocabulary(tokens), Some(&model)).unwrap_err(), expected);
    }
}

#[test]
fn of_words_that_differ_in_case_the_likeliest_counts() {
    let model = bigrams(&[("Ab", -5.0), ("ab", -1.0), ("AB", -6.0), ("aa", -3.0)]);
    assert_eq!(
        decode(&WordSearch::new(&vocabulary("| A B"), Some(&model)).unwrap(), "A A/B"),
        "AB"
    );
}

#[test]
fn a_phrase_does_not_make_its_words_hot() {
    let search = WordSearch::without_model(&vocabulary("| A B C")).hotwords(["b-c"]).unwrap();
    assert_eq!(decode(&search, "A/B | A/C"), "B C");
    assert_eq!(decode(&search, "A/B | A"), "A A");
    assert_eq!(decode(&search, "C A/B | A/C"), "CA A");
    let search = search.hotwords([Hotword::new("a", -2.0)]).unwrap();
    assert_eq!(decode(&search, "A/B | C A/B"), "B CA");
}

#[test]
fn a_long_list_lowers_only_the_default_weight() {
    let search = WordSearch::without_model(&vocabulary("| A B C"));
    let values = frames(search.vocabulary(), "A");
    let bonus = |hotword: Hotword, others: usize| {
        let others = (1..=others).map(|length| Hotword::from("b".repeat(length)));
        let search = search.clone().hotwords(others.chain([hotword])).unwrap();
        search.decode(Scores::probabilities(&values)).unwrap()[0].model_score
    };
    assert_eq!([0, 199, 799].map(|others| bonus("a".into(), others)), [10.0, 10.0, 5.0]);
    assert_eq!(bonus(Hotword::new("a", 10.0), 799), 10.0);
}

#[test]
fn a_hotword_need_not_be_known() {
    let model = small_model();
    let search = WordSearch::new(&vocabulary("| A B C"), Some(&model)).unwrap();
    assert_eq!(decode(&search, "C/A C/B"), "AB");
    assert_eq!(decode(&search.hotwords([Hotword::new("cb", 2.0)]).unwrap(), "C/A C/B"), "CB");
}

#[test]
fn bad_input_is_named() {
    let letters = vocabulary("| A B");
    let search = || WordSearch::without_model(&letters);
    let cyrillic = bigrams(&[("да", -0.3), ("a", -2.0)]);
    let silence = Array2::<f32>::zeros((1, 4));
    for (error, expected) in [
        (
            search().hotwords(["a", "b a4"]).err(),
            r#"the hotword "b a4": the vocabulary cannot spell "a4" from '4' on"#,
        ),
        (search().hotwords([" ."]).err(), r#"the hotword " .": it has no words"#),
        (
            search().hotwords([Hotword::new("a", f64::NAN)]).err(),
            r#"the hotword "a": its weight must be from -1000 to 1000, not NaN"#,
        ),
        (
            search().weights(Weights { alpha: -1.0, ..Default::default() }).err(),
            "alpha must be from 0 to 1000, not -1",
        ),
        (
            search().n_best(5).unwrap().pruning(Pruning::GREEDY).err(),
            "n_best must be from 1 to the beam width, 1, not 5",
        ),
        (
            WordSearch::new(&letters, Some(&cyrillic)).err(),
            r#"the vocabulary can spell few of the language model's words, and not "да""#,
        ),
        (
            search().decode(Scores::probabilities(&silence)).err(),
            "after 1 frames no hypothesis has a probability above zero",
        ),
        (
            vocabulary("| B A").transcribe(Scores::logits(&silence), search()).err(),
            "the search was made for another vocabulary",
        ),
    ] {
        assert_eq!(error.unwrap().to_string(), expected);
    }
}
