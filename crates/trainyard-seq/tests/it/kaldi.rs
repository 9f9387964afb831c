//! Agreement with the outputs of Kaldi's programs, which lie under `TRAINYARD_DATA`.

use std::path::PathBuf;

use ndarray::Array2;
use trainyard_io::kaldi::{Reader, read_object};
use trainyard_seq::Normalize::{Mean, MeanAndVariance};
use trainyard_seq::{
    Cmvn, CmvnStats, Deltas, Ragged, SlidingCmvn, Splice, Transform, UtteranceCmvn,
};

use crate::support::assert_close;

fn features(name: &str) -> PathBuf {
    let data = std::env::var_os("TRAINYARD_DATA").expect("TRAINYARD_DATA names the data folder");
    PathBuf::from(data).join("features").join(name)
}

fn archive(name: &str) -> Vec<(String, Array2<f64>)> {
    let reader = Reader::open(features(&format!("kaldi/ops/{name}.ark"))).unwrap();
    reader.matrices().map(Result::unwrap).collect()
}

fn batch(path: &str) -> Ragged<f32> {
    let entries = Reader::open(features(path)).unwrap().matrices();
    Ragged::from_sequences(&entries.map(|entry| entry.unwrap().1).collect::<Vec<_>>()).unwrap()
}

fn input() -> Ragged<f32> {
    batch("kaldi/ops/input.ark")
}

fn keyless(path: &str) -> Array2<f64> {
    read_object(features(path)).unwrap().into_matrix().unwrap()
}

/// The speaker of each sequence of the input.
fn speakers() -> Vec<String> {
    let table = std::fs::read_to_string(features("kaldi/ops/utt2spk")).unwrap();
    table.lines().map(|line| line.split_once(' ').unwrap().1.to_owned()).collect()
}

fn total<'a>(parts: impl Iterator<Item = ndarray::ArrayView2<'a, f32>>) -> CmvnStats {
    parts.map(|frames| CmvnStats::of(frames).unwrap()).sum::<Result<_, _>>().unwrap()
}

#[track_caller]
fn assert_matches(found: &Ragged<f32>, expected: &[(String, Array2<f64>)]) {
    assert!(!expected.is_empty() && found.len() == expected.len());
    for (found, (_, expected)) in found.iter().zip(expected) {
        assert_close(found, expected.view());
    }
}

#[track_caller]
fn check(name: &str, transform: impl Transform<f32> + Sync) {
    assert_matches(&input().transform(&transform).unwrap(), &archive(name));
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn splicing_and_deltas() {
    for (left, right) in [(2, 2), (3, 1)] {
        check(&format!("splice_l{left}_r{right}"), Splice { left, right });
    }
    check("deltas_o2_w2", Deltas::default());
    for (order, window) in [(1, 3), (3, 1)] {
        let deltas = Deltas::default().with_order(order).unwrap().with_window(window).unwrap();
        check(&format!("deltas_o{order}_w{window}"), deltas);
    }
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn statistics_of_utterances_speakers_and_corpora() {
    let (input, speakers) = (input(), speakers());
    let (by_utterance, by_speaker) = (archive("stats_utt"), archive("stats_spk"));
    assert_eq!((by_utterance.len(), by_speaker.len()), (4, 2));
    for (frames, (_, expected)) in input.iter().zip(by_utterance) {
        assert_close(CmvnStats::of(frames).unwrap().to_kaldi().view(), expected.view());
    }
    for (speaker, expected) in by_speaker {
        let own = input.iter().zip(&speakers).filter(|&(_, other)| *other == speaker);
        assert_close(total(own.map(|(frames, _)| frames)).to_kaldi().view(), expected.view());
    }
    for (corpus, expected) in
        [(input, "kaldi/ops/stats_global.mat"), (batch("fsdd/feats.ark"), "fsdd/global_cmvn.txt")]
    {
        assert_close(total(corpus.iter()).to_kaldi().view(), keyless(expected).view());
    }
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn cmvn_by_utterance() {
    check("cmvn_utt", UtteranceCmvn(Mean));
    let mut expected = archive("cmvn_utt_vars");
    // Kaldi leaves rounding noise where one frame has no variance.
    expected.iter_mut().find(|(key, _)| key == "a_1frame").unwrap().1.fill(0.0);
    assert_matches(&input().transform(&UtteranceCmvn(MeanAndVariance)).unwrap(), &expected);
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn cmvn_by_speaker_and_by_corpus() {
    let input = input();
    let kaldis = CmvnStats::from_kaldi(keyless("kaldi/ops/stats_global.mat").view()).unwrap();
    for (normalize, suffix) in [(Mean, ""), (MeanAndVariance, "_vars")] {
        let by_speaker = input.normalize_by_speaker(&speakers(), normalize).unwrap();
        assert_matches(&by_speaker, &archive(&format!("cmvn_spk{suffix}")));
        for stats in [&total(input.iter()), &kaldis] {
            check(&format!("cmvn_global{suffix}"), Cmvn::new(stats, normalize).unwrap());
        }
    }
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn sliding_cmvn() {
    let sliding = |normalize, window| {
        SlidingCmvn::new(normalize).with_window(window).unwrap().with_min_window(3)
    };
    check("sliding_default", SlidingCmvn::new(Mean));
    check("sliding_w6_m3", sliding(Mean, 6));
    check("sliding_w6_m3_vars", sliding(MeanAndVariance, 6));
    check("sliding_w6_center", sliding(Mean, 6).centered());
    check("sliding_w5_center_vars", sliding(MeanAndVariance, 5).centered());
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn constant_columns_become_zero_and_the_rest_match() {
    let input = batch("kaldi/ops/const_input.ark");
    let frames = input.frames();
    let (_, mut expected) = archive("const_cmvn_vars").remove(0);
    let constant: Vec<_> = (0..input.width())
        .filter(|&column| frames.column(column).iter().all(|&value| value == frames[[0, column]]))
        .collect();
    assert_eq!(constant.len(), 4);
    constant.iter().for_each(|&column| expected.column_mut(column).fill(0.0));

    let kaldis = CmvnStats::from_kaldi(archive("const_stats")[0].1.view()).unwrap();
    let by_kaldis = Cmvn::new(&kaldis, MeanAndVariance).unwrap().apply(frames).unwrap();
    assert_close(by_kaldis.view(), expected.view());
    assert_close(UtteranceCmvn(MeanAndVariance).apply(frames).unwrap().view(), expected.view());
}
