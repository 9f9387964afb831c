use std::fs;
use std::path::{Path, PathBuf};

use trainyard_io::{Input, Output};
use trainyard_speech::lm::{self, EstimateOptions, Format, Model};

use crate::{Folder, assert_fails};

const TEXT: &str = "the night train\nthe last night train leaves\nla gare est fermée\n";

fn estimated() -> Model {
    let text = Input::from_bytes("text", TEXT).unwrap();
    lm::estimate([text], EstimateOptions { order: 4, prune: Vec::new() }).unwrap().0
}

fn bytes(model: &Model, format: Format) -> Vec<u8> {
    let mut bytes = Vec::new();
    format.write(model, &mut bytes).unwrap();
    bytes
}

#[test]
fn the_name_picks_the_format_and_the_content_tells_it() {
    let (folder, model) = (Folder::new(), estimated());
    let cases: [(&str, &[u8]); 4] = [
        ("m.arpa", b"\\data\\"),
        ("m.snapshot", b"\x89TRNYRD"),
        ("m.arpa.gz", b"\x1f\x8b"),
        ("m.snapshot.gz", b"\x1f\x8b"),
    ];
    for (name, start) in cases {
        let path = folder.path(name);
        lm::save(&model, Output::create(&path).unwrap(), Format::of(&path)).unwrap();
        let saved = fs::read(&path).unwrap();
        assert!(saved.starts_with(start), "{name}");
        let (loaded, notes) = lm::load(folder.write("unnamed", &saved)).unwrap();
        assert_eq!((bytes(&loaded, Format::Arpa), notes), (bytes(&model, Format::Arpa), vec![]));
        assert_fails(lm::load(folder.write("cut", &saved[..saved.len() - 4])), "cut short");
    }
}

/// The golden files are never overwritten. A new version of the kind gets a snapshot of its own.
#[test]
fn the_first_snapshot_means_what_it_did() {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden");
    let saved = lm::load(golden.join("language-model-v1.snapshot")).unwrap().0;
    let meant = lm::load(golden.join("language-model.arpa")).unwrap().0;
    assert_eq!(bytes(&saved, Format::Arpa), bytes(&meant, Format::Arpa));
    let text = fs::read_to_string(golden.join("language-model.arpa")).unwrap();
    let ngrams = Vec::from_iter(text.lines().filter_map(|line| line.split('\t').nth(1)));
    assert_eq!(ngrams.len(), saved.counts().iter().sum::<usize>());
    for ngram in ngrams {
        assert_eq!(saved.score_sentence(ngram), meant.score_sentence(ngram), "{ngram}");
    }
}

#[test]
fn damage_anywhere_in_a_snapshot_is_called_damage() {
    let snapshot = bytes(&estimated(), Format::Snapshot);
    for at in 0..snapshot.len() {
        let mut damaged = snapshot.clone();
        damaged[at] ^= 1 << (at % 8);
        assert_fails(
            lm::load(Input::from_bytes("m", damaged).unwrap()),
            "m: the snapshot is damaged",
        );
    }
}

#[test]
fn errors_name_the_file_and_the_line() {
    let (folder, model) = (Folder::new(), estimated());
    let estimate = |content: &[u8]| lm::estimate([folder.write("t", content)], Default::default());
    assert_fails(estimate(b"a\n\nb <s> c\n"), "t, line 3: <s> stands inside a sentence");
    assert_fails(estimate(b"a\ncaf\xe9\n"), "t, line 2: this is not UTF-8");
    assert_fails(estimate(&bytes(&model, Format::Arpa)), "t: this is a model");
    assert_fails(estimate(&bytes(&model, Format::Snapshot)), "t: this is a model");
    assert_fails(lm::perplexity(&model, folder.write("t", "\n")), "t: there are no words");
    assert_fails(lm::load(folder.write("m", "\\data\\\nngram 1=x\n")), "m, line 2: expected");
    assert_fails(lm::load(folder.write("m", b"mmap lm http\0\xff")), "m: this is a KenLM binary");
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn real_spellings_score_as_in_kenlm_or_as_the_plain_one() {
    let folder = PathBuf::from(std::env::var_os("TRAINYARD_DATA").unwrap()).join("speech/arpa");
    let expected = fs::read_to_string(folder.join("expected.tsv")).unwrap();
    assert_eq!(expected.lines().count(), 24);
    for line in expected.lines().skip(1) {
        let (name, scores) = line.split_once('\t').unwrap();
        let loaded = lm::load(folder.join(name));
        // Where KenLM refuses, the scores are worked out by the rule of backing off.
        let scores = match (name, scores) {
            ("no_end.arpa", _) => {
                assert_fails(loaded, "cut short");
                continue;
            }
            ("missing_context.arpa", _) => "-2.25\t-5.5",
            ("missing_suffix.arpa", _) => "-1.2\t-5.5",
            ("positive_prob.arpa", _) => "-1.45\t-5.5",
            ("no_eos.arpa", _) => "-0.6\t-4.5",
            ("unigram_only.arpa", _) => "-5.7\t-5.7",
            (_, "refused\trefused") => "-1.55\t-5.5",
            _ => scores,
        };
        let model = loaded.unwrap().0;
        for (sentence, score) in ["a b c", "c a z"].into_iter().zip(scores.split('\t')) {
            let error = model.score_sentence(sentence) - score.parse::<f64>().unwrap();
            assert!(error.abs() < 1e-5, "{name}: {sentence} is off by {error}");
        }
    }
}
