//! A real recogniser's logits against the standard tools' answers, and an hour of made-up ones.

use std::collections::HashMap;
use std::fs::read_to_string;
use std::path::PathBuf;

use ndarray::Array2;
use trainyard_ctc::*;
use trainyard_io::sequences::matrices;

use crate::oracle::{assert_close, random};

fn file(name: &str) -> PathBuf {
    let folder = std::env::var_os("TRAINYARD_DATA").expect("TRAINYARD_DATA names the data folder");
    PathBuf::from(folder).join("ctc").join(name)
}

/// The rest of each line, by its first word.
fn by_id(name: &str) -> HashMap<String, String> {
    let split = |line: &str| {
        let (id, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        (id.to_owned(), rest.to_owned())
    };
    read_to_string(file(name)).unwrap().lines().map(split).collect()
}

fn arrays<F: trainyard_io::Float>(name: &str, count: usize) -> HashMap<String, Array2<F>> {
    let arrays: HashMap<_, _> = matrices(file(name)).unwrap().map(|entry| entry.unwrap()).collect();
    assert_eq!(arrays.len(), count);
    arrays
}

fn vocabulary() -> Vocabulary {
    Vocabulary::new(trainyard_io::vocabulary::read(file("vocab.json")).unwrap()).unwrap()
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn greedy_text_is_the_tokenizers_and_a_beam_is_at_least_as_probable() {
    let (vocabulary, expected) = (vocabulary(), by_id("greedy.txt"));
    let (search, mut gain) = (BeamSearch::new(100).unwrap(), 0.0);
    for (id, logits) in arrays::<f32>("logits.npz", 150) {
        let scores = Scores::logits(&logits);
        assert_eq!(vocabulary.transcribe(scores, None).unwrap(), expected[&id]);
        let best = &search.decode(scores, 0).unwrap()[0];
        let [ours, greedys] = [&best.labels, &greedy(scores, 0).unwrap()]
            .map(|labels| -loss(scores, labels, 0).unwrap());
        assert!(best.log_probability <= ours + 1e-9 && ours >= greedys - 1e-9, "{id}");
        gain += ours - greedys;
    }
    assert!(gain > 1.0, "{gain}");
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn losses_best_paths_and_gradients_are_torchs() {
    let (vocabulary, texts, expected) = (vocabulary(), by_id("ref.txt"), by_id("expected.tsv"));
    let (narrow, wide) = (arrays::<f32>("logits.npz", 150), arrays::<f64>("logits.npz", 150));
    let target = |id: &String| vocabulary.labels(&texts[id]).unwrap();
    for (id, logits) in &narrow {
        let row = Vec::from_iter(expected[id].split('\t').map(|cell| cell.parse::<f64>().unwrap()));
        let scores = Scores::logits(logits);
        assert_close(loss(scores, &target(id), 0).unwrap(), row[1], 1e-12);
        assert_close(forced_align(scores, &target(id), 0).unwrap().log_probability, row[2], 1e-12);
    }
    for (id, gradient) in arrays::<f64>("grad.npz", 3) {
        let single = loss_and_gradient(Scores::logits(&narrow[&id]), &target(&id), 0).unwrap();
        let double = loss_and_gradient(Scores::logits(&wide[&id]), &target(&id), 0).unwrap();
        for (place, &slope) in gradient.indexed_iter() {
            assert_close(single.gradient[place].into(), slope, 2e-7);
            assert_close(double.gradient[place], slope, 1e-11);
        }
    }
}

#[test]
#[ignore = "slow, and reads its peak memory from Linux's /proc"]
fn an_hour_aligns_in_under_a_gigabyte() {
    let (mut logits, target) = random(1, (180_000, 32), 50_000, 3.0);
    let frame_of = |position: usize| position * 18 / 5;
    logits.column_mut(0).fill(6.0);
    for (position, &label) in target.iter().enumerate() {
        logits[[frame_of(position), label]] = 12.0;
    }
    let tokens = forced_align(Scores::logits(&logits), &target, 0).unwrap().tokens;
    let planted = (0..target.len()).map(|position| frame_of(position)..frame_of(position) + 1);
    assert!(tokens.into_iter().map(|token| token.frames).eq(planted));

    let status = read_to_string("/proc/self/status").unwrap();
    let peak = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
    assert!(peak.parse::<u64>().unwrap() < 1_000_000, "{peak} kB");
}
