//! Decoding and scoring together, on the saved vectors of PaddlePaddle's evaluator.

use ndarray::ArrayView2;
use serde::Deserialize;
use serde_json::{Value, json};
use trainyard_ctc::score::{Aligner, Classes, Metric, References, Tally};
use trainyard_ctc::{Batch, Scores, greedy_batch};

fn cases(kind: &str) -> Vec<Value> {
    let file: Value = serde_json::from_str(include_str!("vectors/ctc_errors.json")).unwrap();
    let mut cases: Vec<Value> = read(&file["cases"]);
    cases.retain(|case| case["kind"] == kind);
    assert!(!cases.is_empty());
    cases
}

fn read<'a, T: Deserialize<'a>>(value: &'a Value) -> T {
    T::deserialize(value).unwrap()
}

fn assert_metric(tally: Tally, metric: Metric, case: &Value) {
    let expected: f64 = read(&case["expected"][metric.name()]);
    assert!((tally.metric(metric) - expected).abs() < 1e-12, "{metric} of {}", case["name"]);
}

#[test]
fn pair_vectors() {
    let mut aligner = Aligner::default();
    for case in cases("pair") {
        let [reference, hypothesis]: [Vec<u32>; 2] =
            ["reference", "hypothesis"].map(|side| read(&case[side]));
        let counts = aligner.align(&reference, &hypothesis).unwrap().counts();
        let expected = |name| read::<u64>(&case["expected"][name]);
        let split = [counts.substitutions, counts.deletions, counts.insertions];
        assert_eq!(split, ["substitutions", "deletions", "insertions"].map(expected));
        assert_eq!(counts.errors(), expected("distance"));
        assert_metric(counts.into(), Metric::Error, &case);
    }
}

/// Packs, decodes and scores sequences as a training loop would.
fn evaluate(count: usize, sequences: &[Value]) -> (Vec<Vec<usize>>, Tally) {
    let (mut scores, mut frame_offsets) = (Vec::new(), vec![0]);
    let (mut labels, mut label_offsets) = (Vec::new(), vec![0]);
    for sequence in sequences {
        scores.extend(read::<Vec<Vec<f64>>>(&sequence["scores"]).concat());
        frame_offsets.push(scores.len() / count);
        labels.extend(read::<Vec<usize>>(&sequence["reference"]));
        label_offsets.push(labels.len());
    }
    let classes = Classes { count, blank: count - 1 };
    let scores = ArrayView2::from_shape((scores.len() / count, count), &scores).unwrap();
    let batch = Batch::packed(Scores::logits(scores), &frame_offsets).unwrap();
    let hypotheses = greedy_batch(&batch, classes.blank).unwrap();
    let references = References::packed(&labels, &label_offsets, classes).unwrap();
    let tally = Aligner::default().score_labels(references, &hypotheses).unwrap();
    (hypotheses, tally)
}

#[test]
fn batch_vectors_whole_and_split_between_workers() {
    for case in cases("batch") {
        let (classes, sequences): (_, Vec<_>) =
            (read(&case["num_classes"]), read(&case["sequences"]));
        let (hypotheses, tally) = evaluate(classes, &sequences);
        assert_eq!(json!(hypotheses), case["expected"]["hypotheses"]);
        Metric::ALL.into_iter().for_each(|metric| assert_metric(tally, metric, &case));
        for cut in 0..=sequences.len() {
            let (first, second) = sequences.split_at(cut);
            assert_eq!(evaluate(classes, second).1 + evaluate(classes, first).1, tally);
        }
    }
}
