//! Scores in memory.

use ndarray::{Array2, Axis, array, concatenate, s};
use trainyard_ctc::{BeamSearch, ScoreKind, VocabularyOptions};
use trainyard_speech::{Columns, Decoder, DecoderOptions, Error, Result};

use crate::{assert_fails, peaks};

fn fit(tokens: &str, values: &Array2<f32>, blank: Option<usize>) -> Result<Decoder> {
    let tokens = Vec::from_iter(tokens.split(',').map(String::from));
    let vocabulary = VocabularyOptions { blank, boundary: None };
    Decoder::fit(tokens, Columns::of(values.view()), DecoderOptions { vocabulary, kind: None })
}

fn decode(tokens: &str, values: &Array2<f32>, blank: Option<usize>) -> Result<String> {
    fit(tokens, values, blank)?.utterance(values.view(), None)?.transcribe(None)
}

fn log_softmax(logits: &Array2<f32>) -> Array2<f32> {
    logits - logits.exp().sum_axis(Axis(1)).ln().insert_axis(Axis(1))
}

#[test]
fn symbols_for_graphs_need_no_column_and_a_last_blank_no_token() {
    let values = peaks(4, &[0, 3, 1, 2]);
    assert_eq!(decode("<blk>,|,a,b,#0,#1", &values, None).unwrap(), "b a");
    assert_fails(decode("<blk>,|,a,b,c,#0", &values, None), "6 tokens, but the scores have 4");
    assert_eq!(decode("a, ,b", &values, Some(3)).unwrap(), "a b");
}

#[test]
fn columns_without_tokens_are_passed_over_only_on_request_and_if_unused() {
    const TOKENS: &str = "a,b,|,[UNK],[PAD]";
    for classes in [6, 7] {
        let values = peaks(classes, &[0, 4, 0, 2, 1]);
        assert_eq!(decode(TOKENS, &values, Some(4)).unwrap(), "aa b");
        let Err(Error::TooFewTokens { blanks, .. }) = decode(TOKENS, &values, None) else {
            panic!("the blank could be an unlisted one");
        };
        assert_eq!(blanks, [(4, "[PAD]".to_owned())]);
    }
    let used = decode(TOKENS, &peaks(6, &[0, 5]), Some(4));
    assert!(matches!(used, Err(Error::UnlistedClass { frame: 1, class: 5 })));
    // An unlisted first blank would shift every token.
    assert_fails(decode("a,b,c", &peaks(4, &[1, 2]), Some(0)), "3 tokens");
}

#[test]
fn level_frames_at_either_end_are_no_tokens_and_keep_the_times() {
    let spoken = peaks(3, &[1, 2, 0]);
    for filler in [0.0, -100.0, -1.0986, 0.25, 7.0, f32::NEG_INFINITY] {
        let padding = Array2::from_elem((2, 3), filler);
        let values = concatenate![Axis(0), padding, spoken, padding];
        let decoder = fit("a,b,<pad>", &values, None).unwrap();
        for length in [None, Some(6)] {
            let utterance = decoder.utterance(values.view(), length).unwrap();
            assert!(utterance.was_padded());
            assert_eq!(utterance.transcribe(None).unwrap(), "ba", "{filler}");
            assert_eq!(utterance.transcribe(Some(&BeamSearch::new(4).unwrap())).unwrap(), "ba");
            assert_eq!(utterance.align("ba").unwrap()[0].frames, 2..5);
        }
        assert_eq!(decode("a,b,<pad>", &padding, None).unwrap(), "");
    }
}

#[test]
fn a_bad_score_is_named_by_its_stored_frame() {
    let values = array![[0.0, 0.0], [5.0, f32::NAN]];
    assert_fails(decode("<pad>,a", &values, None), "frame 1, class 1");
    assert_fails(decode("<pad>,a", &array![[f32::INFINITY; 2]], None), "frame 0, class 0");
}

#[test]
fn a_column_of_zeros_after_log_probabilities_is_a_wildcard() {
    let mut plain = log_softmax(&peaks(3, &[1, 0, 2, 2, 1, 0]));
    plain.row_mut(5).fill(-100.0);
    let starred = concatenate![Axis(1), plain, Array2::zeros((6, 1))];
    let true_confidence = f64::from(plain[[0, 1]].exp());
    for tokens in ["-,a,b,*", "-,a,b"] {
        let decoder = fit(tokens, &starred, Some(0)).unwrap();
        let utterance = decoder.utterance(starred.view(), None).unwrap();
        assert_eq!(utterance.transcribe(None).unwrap(), "aba");
        assert_eq!(utterance.transcribe(Some(&BeamSearch::new(4).unwrap())).unwrap(), "aba");
        let word = utterance.align("aba").unwrap().remove(0);
        assert!((word.confidence - true_confidence).abs() < 1e-6, "{word:?}");
        let words = utterance.align("a * a").unwrap();
        assert_eq!((words[1].frames.clone(), words[1].confidence), (1..4, 1.0));
    }
}

#[test]
fn logits_whose_last_class_is_pinned_to_zero_have_no_wildcard() {
    let mut values = peaks(3, &[1, 0, 1]);
    values.slice_mut(s![1, ..]).fill(-9.0);
    values.column_mut(2).fill(0.0);
    assert_eq!(decode("<pad>,a,b", &values, None).unwrap(), "aba");
}

#[test]
fn probabilities_must_be_declared() {
    let values = array![[0.25, 0.75], [0.5, 0.5]];
    assert_fails(decode("<pad>,a", &values, None), "look like plain probabilities");
    let options = DecoderOptions { kind: Some(ScoreKind::Probabilities), ..Default::default() };
    let tokens = vec!["<pad>".to_owned(), "a".to_owned()];
    let decoder = Decoder::fit(tokens, Columns::plain(2), options).unwrap();
    let words = decoder.utterance(values.view(), None).unwrap().align("a").unwrap();
    assert!((words[0].confidence - 0.75).abs() < 1e-9);
    assert_fails(decoder.utterance(values.view(), Some(3)), "3 frames, but it has only 2");
}
