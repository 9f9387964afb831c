//! Decoding with an n-gram model and hotwords.

use std::f64::consts::LN_10;

use ndarray::{Array2, Axis, array, concatenate};
use trainyard_ctc::score::Syntax;
use trainyard_ctc::{Hotword, Weights, WordSearch};
use trainyard_io::Input;
use trainyard_speech::lm::Model;
use trainyard_speech::*;

const ARPA: &str = "\\data\\\nngram 1=5\nngram 2=1\n\n\\1-grams:\n-3 <unk>\n-99 <s> -0.5\n-1 </s>\n\
    -1 a -0.25\n-2 b\n\n\\2-grams:\n-0.125 a b\n\n\\end\\\n";

fn decoder() -> Decoder {
    let tokens = ["<pad>", "|", "A", "B"].map(String::from).to_vec();
    Decoder::fit(tokens, Columns::plain(4), DecoderOptions::default()).unwrap()
}

fn search(decoder: &Decoder) -> WordSearch<NGrams> {
    let (model, _) = Model::read_arpa(ARPA.as_bytes()).unwrap();
    WordSearch::new(decoder.vocabulary(), Some(NGrams::new(model))).unwrap()
}

/// `A`, and then `A` by a lead of 1 over `B`.
fn logits() -> Array2<f32> {
    array![[0.0, 0.0, 20.0, 0.0], [0.0, 20.0, 0.0, 0.0], [0.0, 0.0, 20.0, 19.0]]
}

#[test]
fn scores_are_the_models_by_the_weights() {
    let (decoder, logits) = (decoder(), logits());
    let weights = Weights { alpha: 0.5, beta: 1.5, letter_bonus: 0.0, ..Weights::default() };
    let options = SearchOptions { n_best: 5, weights, ..SearchOptions::default() };
    let decoding = Decoding::new(Some(search(&decoder)), &options).unwrap();
    let found = decoder.utterance(logits.view(), None).unwrap().transcriptions(&decoding).unwrap();
    assert_eq!(found.len(), 2);
    for (one, (text, log10)) in found.iter().zip([("A B", -2.625), ("A A", -4.0)]) {
        assert_eq!(one.text, text);
        assert!((one.hypothesis.model_score - (0.5 * LN_10 * log10 + 3.0)).abs() < 1e-12);
    }
}

#[test]
fn a_stream_counts_padding_in_its_times() {
    let (decoder, padding) = (decoder(), Array2::zeros((3, 4)));
    let (search, padded) = (search(&decoder), concatenate![Axis(0), padding, logits(), padding]);
    let whole = decoder.utterance(padded.view(), None).unwrap().transcriptions(&search).unwrap();
    assert_eq!(whole[0].words[1].frames, 5..6);
    let mut stream = search.stream();
    for chunk in padded.axis_chunks_iter(Axis(0), 2) {
        decoder.feed(&mut stream, chunk).unwrap();
    }
    assert_eq!(stream.hypotheses(), [whole[0].hypothesis.clone()]);
    let error = decoder.feed(&mut stream, array![[0.0, 9.0, f32::NAN, 0.0]].view()).unwrap_err();
    assert!(error.to_string().starts_with("frame 9, class 2"), "{error}");
}

#[test]
fn padding_within_a_stream_is_blank_however_it_is_cut() {
    let (decoder, padding) = (decoder(), Array2::zeros((2, 4)));
    let (search, padded) = (search(&decoder), concatenate![Axis(0), logits(), padding, logits()]);
    let in_chunks = |frames| {
        let mut stream = search.stream();
        for chunk in padded.axis_chunks_iter(Axis(0), frames) {
            decoder.feed(&mut stream, chunk).unwrap();
        }
        stream.hypotheses()
    };
    assert_eq!(in_chunks(1), in_chunks(8));
}

#[test]
fn tuning_keeps_weights_that_none_beat() {
    let (decoder, logits, given) = (decoder(), logits(), Weights::default());
    let utterance = decoder.utterance(logits.view(), None).unwrap();
    let tuner = Tuner::new(&search(&decoder), given).unwrap();
    let tune = |reference| tuner.best([&tuner.trial(&utterance, reference, Syntax::Plain)?]);
    assert_eq!(tune("a b").unwrap().weights, given);
    let Tuning { weights, errors, errors_before, words, .. } = tune("a a").unwrap();
    assert_eq!((weights.alpha, errors, errors_before, words), (0.3, 0, 1, 2));
    assert!(matches!(tune(""), Err(Error::NothingToTune)));
}

#[test]
fn a_file_of_hotwords_has_phrases_and_weights() {
    let read = |text: &str| HotwordFile::read(Input::from_bytes("hot.txt", text)?, Some(4.0));
    let file = read("\u{feff}a b\r\n\r\n b\t-2.5 \rab\t\n").unwrap();
    let expected = [Hotword::new("a b", 4.0), Hotword::new("b", -2.5), Hotword::new("ab", 4.0)];
    assert_eq!(file.hotwords(), expected);
    for (text, line, cause) in
        [("a\nb\tc", 2, "\"c\" is not"), ("\n\nb\tinf", 3, "not inf"), ("a\n\nb 5", 3, "'5'")]
    {
        let error = read(text).and_then(|file| file.apply(search(&decoder()))).unwrap_err();
        let message = error.to_string();
        assert!(message.contains(&format!("line {line}")) && message.contains(cause), "{message}");
    }
}
