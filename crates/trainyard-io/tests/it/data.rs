//! Files written by Kaldi, numpy and sclite's authors.

use std::fs;
use std::path::PathBuf;

use ndarray::{Array2, ArrayD};
use serde_json::Value;
use trainyard_io::kaldi::{self, Compression, Encoding, Object, Reader, Writer};
use trainyard_io::transcript::{self, Format};
use trainyard_io::{Error, npy, sequences, vocabulary};

pub fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("TRAINYARD_DATA").expect("TRAINYARD_DATA is not set")).join(path)
}

fn fixture(name: &str) -> PathBuf {
    data("features/kaldi").join(name)
}

fn entries(name: &str) -> Vec<(String, Object)> {
    Reader::open(fixture(name)).unwrap().map(Result::unwrap).collect()
}

fn assert_close(found: Object, expected: Object, name: &str) {
    if let Object::Ints(_) = expected {
        return assert_eq!(found, expected, "{name}");
    }
    let [found, expected] = [found, expected].map(|object| object.into_matrix::<f64>().unwrap());
    assert_eq!(found.dim(), expected.dim(), "{name}");
    for (a, b) in found.iter().zip(&expected) {
        let is_close =
            a == b || (a.is_nan() && b.is_nan()) || (a - b).abs() <= 2e-5 * b.abs().max(1.0);
        assert!(is_close, "{name}: {a} against {b}");
    }
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn archives_read_as_kaldi_prints_them() {
    let mut checked = 0;
    for file in fs::read_dir(fixture("")).unwrap() {
        let name = file.unwrap().file_name().into_string().unwrap();
        let Some((stem, "ark" | "scp" | "ark.gz")) = name.split_once('.') else { continue };
        if stem == "refuse_pipe" {
            assert!(matches!(Reader::open(fixture(&name)), Err(Error::Command { .. })));
            continue;
        }
        let (found, expected) = (entries(&name), entries(&format!("{stem}.expected.txt")));
        assert_eq!(found.len(), expected.len(), "{name}");
        for (found, expected) in found.into_iter().zip(expected) {
            assert_eq!(found.0, expected.0, "{name}");
            assert_close(found.1, expected.1, &name);
        }
        checked += 1;
    }
    assert_eq!(checked, 31);
    let [binary, text] = ["mat", "txt"]
        .map(|form| kaldi::read_object(fixture(&format!("ops/stats_global.{form}"))).unwrap());
    assert_close(binary, text, "stats_global");
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn archives_are_written_as_kaldi_writes_them() {
    let lossy = |name, form| ("cm_source.txt", name, Encoding::Compressed(form));
    let exact =
        ["mat_f32.ark", "mat_f64.ark", "vec_f32.ark", "vec_f64.ark", "ali.ark", "empty.ark"];
    let cases = exact.map(|name| (name, name, Encoding::Binary)).into_iter().chain([
        ("ali.ark", "ali_text.ark", Encoding::Text),
        lossy("cm.ark", Compression::Quantiles),
        lossy("cm2.ark", Compression::TwoBytes),
        lossy("cm3.ark", Compression::OneByte),
        lossy("cm_auto.ark", Compression::Auto),
    ]);
    let folder = tempfile::tempdir().unwrap();
    for (source, name, encoding) in cases {
        let mut writer = Writer::create(folder.path().join(name), encoding).unwrap();
        for (key, object) in entries(source) {
            match object {
                Object::Matrix(matrix) => writer.write_matrix(&key, matrix.view()),
                Object::DoubleMatrix(matrix) => writer.write_matrix(&key, matrix.view()),
                Object::Vector(values) => writer.write_vector(&key, &values),
                Object::DoubleVector(values) => writer.write_vector(&key, &values),
                Object::Ints(values) => writer.write_ints(&key, &values),
                other => panic!("no writer for {other:?}"),
            }
            .unwrap();
        }
        writer.commit().unwrap();
        let written = fs::read(folder.path().join(name)).unwrap();
        assert_eq!(written, fs::read(fixture(name)).unwrap(), "{name}");
    }
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn spoken_digits_sum_to_kaldis_statistics() {
    let path = |name: &str| data("features/fsdd").join(name);
    let read = |name| sequences::matrices::<f64>(path(name)).unwrap().map(Result::unwrap);
    assert!(read("feats.ark").eq(read("feats.scp")));
    let mut sums = Array2::<f64>::zeros((1, 13));
    let mut frames = 0;
    let labels = sequences::int_vectors(path("labels.ark")).unwrap().map(Result::unwrap);
    for ((key, matrix), (label_key, labels)) in read("feats.ark").zip(labels) {
        assert_eq!((key, matrix.nrows()), (label_key, labels.len()));
        sums += &matrix.sum_axis(ndarray::Axis(0));
        frames += labels.len();
    }
    assert_eq!(frames, 125_237);
    let stats = kaldi::read_object(path("global_cmvn.txt")).unwrap().into_matrix::<f64>().unwrap();
    let expected = stats.slice(ndarray::s![..1, ..13]).to_owned();
    assert_close(Object::DoubleMatrix(sums), Object::DoubleMatrix(expected), "sums");
}

fn assert_array(found: ArrayD<f64>, expected: &Value, name: &str) {
    assert_eq!(serde_json::to_value(found.shape()).unwrap(), expected["shape"], "{name}");
    let number =
        |value: &Value| value.as_f64().unwrap_or_else(|| value.as_str().unwrap().parse().unwrap());
    let values: Vec<_> = expected["values"].as_array().unwrap().iter().map(number).collect();
    assert_eq!(format!("{:?}", found.as_slice().unwrap()), format!("{values:?}"), "{name}");
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn numpy_files_hold_numpys_values() {
    let path = |name: &str| data("features/npy").join(name);
    let all: Value = serde_json::from_slice(&fs::read(path("expected.json")).unwrap()).unwrap();
    for (name, expected) in all.as_object().unwrap() {
        if let Some(members) = expected["members"].as_object() {
            let mut archive = npy::Archive::open(path(name)).unwrap();
            assert_eq!(archive.names().len(), members.len());
            for (member, expected) in members {
                assert_array(archive.read(member).unwrap(), expected, member);
            }
        } else if expected.get("refuse").is_some() {
            crate::assert_fails(npy::read::<f64>(path(name)), "pickled");
        } else {
            assert_array(npy::read(path(name)).unwrap(), expected, name);
        }
    }
    let exact = npy::read::<i64>(path("i64_1d.npy")).unwrap();
    assert_eq!(serde_json::to_value(exact.as_slice()).unwrap(), all["i64_1d.npy"]["values"]);
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn a_recognisers_scores_fit_its_vocabulary() {
    let tokens = vocabulary::read(data("ctc/vocab.json")).unwrap();
    assert_eq!((tokens.len(), &*tokens[0], &*tokens[4]), (32, "<pad>", "|"));
    let scores = sequences::matrices::<f32>(data("ctc/logits.npz")).unwrap();
    assert_eq!(scores.map(|entry| entry.unwrap().1.len()).sum::<usize>(), 31_847 * 32);
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn real_transcripts_are_recognised_with_and_without_ids() {
    for (reference, hypothesis, format, count) in [
        (
            "librispeech/test-clean.ref.txt",
            "librispeech/test-clean.rnnt.hyp.txt",
            Format::Kaldi,
            2620,
        ),
        ("earnings21/ref.txt", "earnings21/rev-espnet.hyp.txt", Format::Kaldi, 44),
        ("sclite/csrnab.ref.trn", "sclite/csrnab.hyp.trn", Format::Trn, 51),
        ("sclite/alternations.ref.trn", "sclite/alternations.hyp.trn", Format::Trn, 14),
    ] {
        let content = |name| crate::input(fs::read(data("transcripts").join(name)).unwrap());
        let (reference, rest) =
            transcript::read_set(content(reference), [content(hypothesis)], None).unwrap();
        assert_eq!((reference.format(), rest[0].utterances().len()), (format, count));

        let [references, hypotheses] = [&reference, &rest[0]].map(|file| {
            crate::input(file.utterances().flat_map(|one| [one.text, "\n"]).collect::<String>())
        });
        let bare = transcript::read_set(references, [hypotheses], None);
        assert_eq!(bare.unwrap().0.format(), Format::Lines);
    }
}
