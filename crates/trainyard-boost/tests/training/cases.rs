//! Situations that went wrong for users of other boosters.

use ndarray::{Array2, array};
use trainyard_boost::model::Schema;
use trainyard_boost::{Dataset, Model, Objective, Params, Training};

use crate::support::{assert_close, column, predict, sample};

const NAN: f64 = f64::NAN;

/// One tree that fits as closely as it can.
fn exact() -> Params {
    let mut params = Params { rounds: 1, learning_rate: 1.0, ..Params::default() };
    (params.tree.split.min_rows, params.bins.min_rows_per_bin) = (1, 1);
    params
}

fn fit(params: &Params, x: &[f64], y: &[f64], weights: Option<&[f64]>) -> Model {
    let table = column(x);
    let data = Dataset::new(&table, y);
    params.fit(weights.map_or(data, |weights| data.weighted(weights))).unwrap()
}

fn count_up(count: u32) -> Vec<f64> {
    (0..count).map(f64::from).collect()
}

fn with_reloads(model: Model) -> [Model; 2] {
    [serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap(), model]
}

#[test]
fn leaves_keep_their_minimum_of_rows_under_weights() {
    let mut params = exact();
    (params.tree.split.min_rows, params.tree.max_leaves) = (3, 2);
    let (mut y, mut weights) = ([0.0; 10], [1.0; 10]);
    (y[9], weights[9]) = (10.0, 4.0);
    let model = fit(&params, &count_up(10), &y, Some(&weights));
    let leaves: Vec<_> =
        model.trees()[0].leaves().iter().map(|leaf| (leaf.count, leaf.weight)).collect();
    assert_eq!(leaves, [(7, 7.0), (3, 6.0)]);
}

#[test]
fn a_huge_weight_hides_no_split() {
    let mut params = exact();
    params.tree.split.min_rows = 20;
    let (x, mut weights) = ([[-1.0; 50], [1.0; 50]].concat(), [1.0; 100]);
    weights[0] = 1e6;
    assert_close(&predict(&fit(&params, &x, &x, Some(&weights)), &[-1.0, 1.0]), &[-1.0, 1.0], 1e-6);
}

#[test]
fn rows_of_weight_zero_have_no_effect() {
    let with =
        fit(&exact(), &[0.0, 1.0, 2.0, 10.0], &[0.0, 99.0, 99.0, 1.0], Some(&[1.0, 0.0, 0.0, 1.0]));
    let without = fit(&exact(), &[0.0, 10.0], &[0.0, 1.0], None);
    assert_eq!(with, without);
    assert_eq!(predict(&with, &[0.0, 4.0, 6.0, 10.0]), [0.0, 0.0, 1.0, 1.0]);
}

#[test]
fn the_unit_of_the_weights_does_not_matter() {
    let data = sample(600, Objective::Binary, 1);
    let predictions = |weight: f64| {
        let params = crate::support::params(Objective::Binary, 5);
        let model =
            params.fit(Dataset::new(&data.table, &data.labels).weighted(&[weight; 600])).unwrap();
        model.predict(&data.table).unwrap().into_iter().collect::<Vec<_>>()
    };
    for tiny in [0.5f64.powi(20), 0.5f64.powi(900)] {
        assert_eq!(predictions(tiny), predictions(1.0));
    }
    assert_close(&predictions(1e300), &predictions(1e100), 1e-6);
}

#[test]
fn vanishing_hessians_leave_finite_probabilities() {
    let mut params = Params { objective: Objective::Binary, rounds: 200, ..exact() };
    params.tree.split.min_hessian = 0.0;
    let y = [[0.0; 20], [1.0; 20]].concat();
    assert_close(&predict(&fit(&params, &count_up(40), &y, None), &count_up(40)), &y, 1e-12);
}

#[test]
fn a_rare_class_converges_to_its_share() {
    // Half of the first 20 rows, and none of the other 99,980.
    let x: Vec<_> = (0..100_000).map(|row| f64::from(row < 20)).collect();
    let y: Vec<_> = (0..100_000).map(|row| f64::from(row < 10)).collect();
    for objective in [Objective::Binary, Objective::Poisson] {
        let model = fit(&Params { objective, ..Params::default() }, &x, &y, None);
        assert_close(&predict(&model, &[0.0, 1.0]), &[0.0, 0.5], 0.01);
    }
}

#[test]
fn thresholds_keep_all_their_digits() {
    let x = [16_777_216.0, 16_777_217.0];
    for model in with_reloads(fit(&exact(), &x, &[0.0, 1.0], None)) {
        assert_eq!(predict(&model, &x), [0.0, 1.0]);
    }
}

#[test]
fn infinity_is_not_missing() {
    let (x, y) =
        ([2.0, 5.0, 9.0, f64::INFINITY, NAN, NAN, NAN], [3.0, 3.0, 3.0, 3.0, 8.0, 8.0, 8.0]);
    for model in with_reloads(fit(&exact(), &x, &y, None)) {
        assert_close(&predict(&model, &x), &y, 1e-6);
    }
}

#[test]
fn rare_values_outside_the_bin_sample_still_split() {
    let x: Vec<_> = (0..10_000).map(|row| f64::from(row % 400 == 7)).collect();
    let y: Vec<_> = x.iter().map(|x| x * 10.0).collect();
    let mut params = exact();
    params.bins.sample_rows = 100;
    for seed in 0..5 {
        params.bins.seed = seed;
        assert_close(&predict(&fit(&params, &x, &y, None), &[0.0, 1.0]), &[0.0, 10.0], 1e-6);
    }
}

#[test]
fn constant_and_missing_columns_give_one_leaf() {
    let table = Array2::from_shape_fn((4, 2), |(_, column)| [NAN, 7.0][column]);
    let model =
        Params { rounds: 10, ..exact() }.fit(Dataset::new(&table, &[1.0, 2.0, 3.0, 6.0])).unwrap();
    assert_eq!((model.trees().len(), model.trees()[0].leaves().len()), (1, 1));
    assert_eq!(model.predict(&table).unwrap(), Array2::from_elem((4, 1), 3.0));
    let (x, y) = ([7.0, 7.0, NAN, NAN], [0.0, 0.0, 1.0, 1.0]);
    assert_eq!(predict(&fit(&exact(), &x, &y, None), &x), y);
}

#[test]
fn reordered_columns_are_matched_by_name() {
    let schema = Schema { feature_names: Some(vec!["a".into(), "b".into()]), ..Schema::new(2) };
    let (table, params) = (array![[0.0, 5.0], [1.0, 5.0]], exact());
    let model =
        Training::new(&params).schema(schema).fit(Dataset::new(&table, &[0.0, 1.0])).unwrap().model;
    assert_eq!(model.schema().match_columns(&["b", "a"]).unwrap(), [1, 0]);
}

#[test]
fn unseen_and_missing_categories_go_right() {
    let mut params = exact();
    params.bins.categorical = vec![0];
    let (x, y) =
        ([[0.0; 40], [1.0; 40], [2.0; 40]].concat(), [[7.0; 40], [2.0; 40], [2.0; 40]].concat());
    assert_close(
        &predict(&fit(&params, &x, &y, None), &[0.0, NAN, 9.0, -1.0]),
        &[7.0, 2.0, 2.0, 2.0],
        1e-6,
    );
}

#[test]
fn thousands_of_categories_train() {
    let mut params = exact();
    params.bins.categorical = vec![0];
    let x = count_up(3000).repeat(2);
    let y: Vec<_> = x.iter().map(|code| code % 2.0).collect();
    assert_eq!(
        predict(&fit(&params, &x, &y, None), &[0.0, 1.0]),
        [0.5, 0.5],
        "two rows are too few"
    );
    (params.tree.split.min_category_rows, params.tree.split.min_category_group) = (1, 1);
    let predictions = predict(&fit(&params, &x, &y, None), &x);
    assert!(predictions.iter().all(|p| p.is_finite()) && predictions.iter().any(|&p| p > 0.9));
}

#[test]
fn a_single_class_gives_one_leaf() {
    let params = Params { objective: Objective::Binary, ..exact() };
    for label in [0.0, 1.0] {
        let model = fit(&params, &count_up(30), &[label; 30], None);
        assert_eq!(model.trees()[0].leaves().len(), 1);
        assert_close(&predict(&model, &[3.0]), &[label], 2e-15);
    }
}

#[test]
fn large_targets_keep_their_last_digit() {
    let (x, y) = ([0.0, 0.0, 1.0, 1.0], [1e9, 1e9, 1e9 + 1.0, 1e9 + 1.0]);
    assert_eq!(predict(&fit(&exact(), &x, &y, None), &x), y);
}
