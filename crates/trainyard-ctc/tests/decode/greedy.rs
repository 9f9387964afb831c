use ndarray::{Array2, Array3, ShapeBuilder, array, s};
use serde_json::Value;
use trainyard_ctc::{Batch, Error, Float, ScoreKind, Scores, best_path, greedy, greedy_batch};

#[test]
fn decodes_the_reference_vectors() {
    let file: Value = serde_json::from_str(include_str!("../vectors/ctc_errors.json")).unwrap();
    let cases = file["cases"].as_array().unwrap();
    let cases: Vec<_> = cases.iter().filter(|case| case["kind"] == "decode").collect();
    assert!(cases.len() > 10);
    for case in cases {
        let classes = case["num_classes"].as_u64().unwrap() as usize;
        let rows = case["scores"].as_array().unwrap();
        let values = Array2::from_shape_fn((rows.len(), classes), |(frame, class)| {
            let value = &rows[frame][class];
            value.as_f64().unwrap_or_else(|| value.as_str().unwrap().parse().unwrap())
        });
        let scores = Scores::logits(&values);
        let found = serde_json::json!({
            "path": best_path(scores).unwrap(),
            "labels": greedy(scores, classes - 1).unwrap(),
        });
        assert_eq!(found, case["expected"], "{}", case["name"]);
    }
}

fn check_every_place<F: Float>() {
    for classes in (1..=70).chain([127, 128, 129, 300]) {
        // Frame `i` has its maximum at class `i`, and again at some later ones.
        let mut values = Array2::from_shape_fn((classes, classes), |(frame, class)| {
            let top = class >= frame && (class - frame) % (1 + frame % 23) == 0;
            F::nearest(if top { 9.0 } else { (class % 7) as f64 })
        });
        assert_eq!(best_path(Scores::logits(&values)).unwrap(), Vec::from_iter(0..classes));
        for bad in 0..classes {
            values[[bad, bad]] = F::nearest(if bad % 3 == 0 { f64::INFINITY } else { f64::NAN });
            let error = best_path(Scores::logits(values.slice(s![bad.., ..]))).unwrap_err();
            assert!(matches!(error, Error::InvalidScore { frame: 0, class, .. } if class == bad));
        }
    }
}

#[test]
fn finds_the_first_maximum_and_any_bad_score_at_every_place() {
    check_every_place::<f32>();
    check_every_place::<f64>();
}

#[test]
fn any_memory_order_and_length_gives_the_same_path() {
    let value = |(frame, class)| f32::from(frame * 7 % 40 == class);
    let expected: Vec<usize> = (0..30_000).map(|frame| frame * 7 % 40).collect();
    let mut by_rows = Array2::from_shape_fn((30_000, 40), value);
    let by_columns = Array2::from_shape_fn((30_000, 40).f(), value);
    assert_eq!(best_path(Scores::logits(&by_rows)).unwrap(), expected);
    assert_eq!(best_path(Scores::logits(&by_columns)).unwrap(), expected);
    let mirrored = best_path(Scores::logits(by_rows.slice(s![.., ..;-1]))).unwrap();
    assert!(mirrored.iter().zip(&expected).all(|(a, b)| a + b == 39));

    by_rows[[14_000, 3]] = f32::NAN;
    by_rows[[29_000, 1]] = f32::NAN;
    let error = best_path(Scores::logits(&by_rows)).unwrap_err();
    assert_eq!(error.to_string(), "frame 14000, class 3: NaN is not a logit");
}

#[test]
fn packed_and_padded_batches_decode_each_sequence_alone() {
    let path = [1, 1, 1, 0, 2];
    let packed = Array2::from_shape_fn((5, 3), |(frame, class)| f32::from(path[frame] == class));
    let expected = [vec![1], vec![], vec![1, 2]];
    let batch = Batch::packed(Scores::probabilities(&packed), &[0, 2, 2, 5]).unwrap();
    assert_eq!(greedy_batch(&batch, 0).unwrap(), expected);

    let mut padded = Array3::from_elem((3, 4, 3), f32::NAN);
    padded.slice_mut(s![0, ..2, ..]).assign(&packed.slice(s![..2, ..]));
    padded.slice_mut(s![2, ..3, ..]).assign(&packed.slice(s![2.., ..]));
    let decode = |lengths: &[usize]| {
        let batch = Batch::padded(&padded, ScoreKind::Probabilities, lengths);
        batch.and_then(|batch| greedy_batch(&batch, 0)).map_err(|error| error.to_string())
    };
    assert_eq!(decode(&[2, 0, 3]).unwrap(), expected);
    assert_eq!(
        decode(&[2, 0, 4]).unwrap_err(),
        "sequence 2: frame 3, class 0: NaN is not a probability"
    );
    assert_eq!(decode(&[2, 0]).unwrap_err(), "the batch has 3 sequences but 2 lengths");
    assert!(decode(&[2, 5, 3]).unwrap_err().starts_with("sequence 1: its length is 5"));
}

#[test]
fn refuses_bad_offsets_blanks_and_kinds() {
    let values = array![[0.5, -2.0], [0.0, 3.0]];
    let scores = Scores::logits(&values);
    for (offsets, index) in
        [(&[][..], 0), (&[1, 2], 0), (&[0, 1], 1), (&[0, 3, 2], 1), (&[0, 2, 1, 2], 2)]
    {
        assert_eq!(
            Batch::packed(scores, offsets).unwrap_err(),
            Error::InvalidOffset { index, frames: 2 }
        );
    }
    assert_eq!(greedy(scores, 2), Err(Error::BlankOutOfRange { blank: 2, classes: 2 }));
    assert_eq!(best_path(Scores::logits(&Array2::<f32>::zeros((2, 0)))), Err(Error::NoClasses));
    let message = |kind| greedy(Scores::new(&values, kind), 0).unwrap_err().to_string();
    assert_eq!(message(ScoreKind::Probabilities), "frame 0, class 1: -2 is not a probability");
    assert_eq!(
        message(ScoreKind::LogProbabilities),
        "frame 0, class 0: 0.5 is not a log-probability"
    );
}
