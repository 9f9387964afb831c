//! Training round by round.

use trainyard_boost::{Beginning, Dataset, Error, Metric, Params, RowSet, Stepper, Training};

use crate::support::{OPTIONS, assert_close, bits, option, queries, sample};

#[test]
fn its_rounds_and_metrics_are_those_of_training() {
    for text in OPTIONS {
        let (params, sizes) = (option(text, 5), queries(600));
        let [seen, unseen] = [1, 2].map(|seed| sample(600, params.objective, seed));
        let (seen, unseen) = (seen.rows(&sizes), unseen.rows(&sizes));
        let trained =
            Training::new(&params).validation(unseen).training_metrics().fit(seen).unwrap();
        let mut stepper = Stepper::new(&params, seen, Beginning::default()).unwrap();
        (0..4).for_each(|_| assert!(stepper.step().unwrap()));
        // A set that comes late catches up.
        stepper.add_validation(unseen).unwrap();
        stepper.step().unwrap();
        for (set, history) in &trained.histories {
            assert_eq!(
                stepper.measure(*set, params.metrics[0]),
                Ok(history[4].metrics[0]),
                "{text}"
            );
        }
        assert!(bits(stepper.model()) == bits(&trained.model), "{text}");
        assert!(stepper.into_model() == trained.model, "{text}");
    }
}

#[test]
fn the_callers_derivatives_grow_the_built_in_trees() {
    for text in [
        "",
        "boosting=dart drop_rate=0.7 skip_drop=0",
        "boosting=rf row_fraction=0.5",
        "sampling=goss learning_rate=0.6",
    ] {
        let mut params = option(text, 5);
        params.loss.starts_from_constant = false;
        let data = sample(500, params.objective, 1);
        let rows = Dataset::new(&data.table, &data.labels).weighted(&data.weights);
        let beginning = Beginning { custom_outputs: Some(1), ..Beginning::default() };
        let mut stepper = Stepper::new(&params, rows, beginning).unwrap();
        let hessians: Vec<_> = data.weights.iter().map(|&weight| weight as f32).collect();
        for _ in 0..5 {
            let errors = stepper
                .basis()
                .unwrap()
                .iter()
                .zip(&data.labels)
                .map(|(score, label)| (score - label) as f32);
            let gradients: Vec<_> = errors
                .zip(&data.weights)
                .map(|(error, weight)| (f64::from(error) * weight) as f32)
                .collect();
            stepper.step_with(&gradients, &hessians).unwrap();
        }
        let expected = params.fit(rows).unwrap().predict(&data.table).unwrap();
        assert_close(stepper.scores(RowSet::Training).unwrap(), expected.as_slice().unwrap(), 1e-9);
    }
}

#[test]
fn a_refused_step_or_change_leaves_it_as_it_was() {
    let params = option("objective=multiclass classes=3", 2);
    let data = sample(300, params.objective, 1);
    let rows = Dataset::new(&data.table, &data.labels);
    let mut stepper = Stepper::new(&params, rows, Beginning::default()).unwrap();
    stepper.step().unwrap();
    let mut gradients: Vec<_> = data.table.iter().map(|&x| x.max(0.0) as f32).take(900).collect();
    assert!(stepper.step_with(&gradients[1..], &[1.0; 900]).is_err());
    gradients[899] = f32::NAN;
    let refusal = stepper.step_with(&gradients, &[1.0; 900]).unwrap_err();
    assert!(refusal.to_string().contains("gradient of row 299 is NaN"), "{refusal}");
    assert_eq!(stepper.set_params(&option("", 2)), Err(Error::Settled("objective")));
    let dart = option("objective=multiclass classes=3 boosting=dart", 2);
    assert_eq!(stepper.set_params(&dart), Err(Error::Settled("kind of boosting")));
    assert_eq!(stepper.measure(RowSet::Validation(0), Metric::Loss), Err(Error::NoSuchSet(0)));
    stepper.step().unwrap();
    assert!(*stepper.model() == params.fit(rows).unwrap());

    let slower = Params { learning_rate: 0.03, ..params };
    let expected = Training::new(&slower).continue_from(stepper.model().clone()).fit(rows).unwrap();
    stepper.set_params(&slower).unwrap();
    (0..2).for_each(|_| assert!(stepper.step().unwrap()));
    assert!(bits(stepper.model()) == bits(&expected.model));
}
