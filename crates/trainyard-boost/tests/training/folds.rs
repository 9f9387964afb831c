//! Held-out rows and cross-validation.

use proptest::prelude::*;
use trainyard_boost::{Dataset, Ending, Folds, Metric, Objective, Params, Scheme, Training};

use crate::support::{assert_close, option, queries, sample};

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
    #[test]
    fn each_class_is_dealt_evenly(classes in prop::collection::vec(0..4_u8, 7..200), count in 2..7_usize, seed: u64) {
        let labels: Vec<_> = classes.iter().map(|&class| f64::from(class)).collect();
        let params = Params { objective: Objective::Multiclass { classes: 4 }, seed, ..Params::default() };
        let draw = |scheme| Folds::draw(scheme, &params, Dataset::of_labels(&labels), None).unwrap();
        for (folds, share) in [(draw(Scheme::Folds(count)), 1.0 / count as f64), (draw(Scheme::Holdout(0.3)), 0.3)] {
            for (class, fold) in (0..4).flat_map(|class| (0..folds.count()).map(move |fold| (class, fold))) {
                let members: Vec<_> = folds.of_rows().zip(&classes).filter(|(_, of)| **of == class).collect();
                let held = members.iter().filter(|(of, _)| *of == Some(fold)).count();
                prop_assert!((held as f64 - share * members.len() as f64).abs() <= 1.0);
            }
        }
    }

    #[test]
    fn groups_stay_whole_and_no_fold_is_empty(mut groups in prop::collection::vec(0..9_u64, 0..80), count in 2..5_usize) {
        groups.extend(0..4);
        let labels = vec![0.0; groups.len()];
        let folds = Folds::draw(Scheme::Folds(count), &Params::default(), Dataset::of_labels(&labels), Some(&groups));
        let of_rows: Vec<_> = folds.unwrap().of_rows().collect();
        let first = |group| groups.iter().position(|&other| other == group).unwrap();
        prop_assert!(groups.iter().zip(&of_rows).all(|(&group, &fold)| of_rows[first(group)] == fold));
        prop_assert!((0..count).all(|fold| of_rows.contains(&Some(fold))));
    }
}

#[test]
fn scores_come_from_models_that_did_not_see_the_rows() {
    for text in [
        "objective=multiclass classes=3",
        "objective=lambdarank",
        "early_stopping=3 learning_rate=0.9",
    ] {
        let (params, sizes) = (option(text, 25), queries(900));
        let data = sample(900, params.objective, 1);
        let rows = data.rows(&sizes).weighted(&data.weights);
        let folds = Folds::draw(Scheme::Folds(3), &params, rows, None).unwrap();
        let found = Training::new(&params).cross_validate(rows, &folds).unwrap();
        assert_eq!(found.ending == Ending::StoppedEarly, params.early_stopping.is_some());
        assert_eq!(found.rounds < found.history.len(), params.early_stopping.is_some());
        let (bins, mut mean) = (rows.bin(&params.bins).unwrap(), 0.0);
        let plain = Params { rounds: found.rounds, early_stopping: None, ..params.clone() };
        for fold in 0..3 {
            let [seen, unseen] = folds.split(fold, rows.with_features(&*bins)).unwrap();
            let raw = plain.fit(seen.dataset()).unwrap().predict_raw(&data.table).unwrap();
            let held = |scores: Vec<f64>| -> Vec<f64> {
                let of_rows: Vec<_> = folds.of_rows().collect();
                scores
                    .into_iter()
                    .zip(of_rows.iter().cycle())
                    .filter(|(_, of)| **of == Some(fold))
                    .map(|(score, _)| score)
                    .collect()
            };
            let expected = held(raw.t().iter().copied().collect());
            assert_eq!(held(found.scores.clone()), expected, "{text}");
            mean += params.measure(Metric::Loss, unseen.dataset(), &expected).unwrap() / 3.0;
        }
        assert_close(&found.history[found.rounds - 1].metrics, &[mean], 1e-12);
    }
}

#[test]
fn bad_schemes_and_rows_are_named() {
    let (params, table) = (Params::default(), ndarray::array![[1.0], [2.0], [3.0]]);
    let rows = Dataset::new(&table, &[1.0, 2.0, 3.0]);
    let refusal =
        |scheme, groups| Folds::draw(scheme, &params, rows, groups).unwrap_err().to_string();
    assert_eq!(refusal(Scheme::Folds(1), None), "folds must be from 2 to 1000, not 1");
    assert_eq!(refusal(Scheme::Holdout(1.0), None), "holdout must be between 0 and 1, not 1");
    assert!(refusal(Scheme::Folds(3), Some(&[7, 7, 8])).contains("2 rows or groups cannot"));
    let folds = Folds::draw(Scheme::Holdout(0.01), &params, rows, None).unwrap();
    assert_eq!(folds.of_rows().flatten().count(), 1);
    let spoilt =
        Training::new(&params).cross_validate(Dataset::new(&table, &[1.0, 2.0, f64::NAN]), &folds);
    assert!(spoilt.unwrap_err().to_string().contains("row 2"));
}
