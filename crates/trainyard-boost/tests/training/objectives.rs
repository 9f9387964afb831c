//! Each objective against its formulas, and the metrics against plain loops.

use ndarray::Array2;
use trainyard_boost::{
    CustomObjective, Dataset, Error, Failure, Metric, Monotone, Objective, Params, Training,
};

use crate::support::{assert_close, column, params, predict, sample, uniform};

const X: [f64; 8] = [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0];

fn two_groups(
    objective: Objective,
    rounds: usize,
    y: [f64; 8],
    weights: Option<&[f64]>,
) -> Vec<f64> {
    let mut params = Params { objective, rounds, learning_rate: 1.0, ..Params::default() };
    params.tree.split.min_rows = 1;
    let table = column(&X);
    let data = Dataset::new(&table, &y);
    predict(
        &params.fit(weights.map_or(data, |weights| data.weighted(weights))).unwrap(),
        &[0.0, 1.0],
    )
}

#[test]
fn the_first_step_follows_the_formulas() {
    let sigmoid = |score: f64| 1.0 / (1.0 + (-score).exp());
    let found = two_groups(Objective::Binary, 1, [0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0.0], None);
    assert_close(&found, &[sigmoid(-1.0), sigmoid(1.0)], 1e-6);
    let step = 0.5 / 0.7f64.exp();
    let found = two_groups(Objective::Poisson, 1, [1.0, 1.0, 0.0, 2.0, 3.0, 3.0, 2.0, 4.0], None);
    assert_close(&found, &[2.0 * (-step).exp(), 2.0 * step.exp()], 1e-6);
    let found = two_groups(
        Objective::Multiclass { classes: 2 },
        1,
        [0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0.0],
        None,
    );
    assert_close(&found, &[sigmoid(1.0), sigmoid(-1.0), sigmoid(-1.0), sigmoid(1.0)], 1e-6);
}

#[test]
fn each_objective_converges_to_its_statistic() {
    let (y, weights) =
        ([0.0, 1.0, 2.0, 9.0, 20.0, 30.0, 40.0, 90.0], [1.0, 1.0, 1.0, 5.0, 5.0, 1.0, 1.0, 1.0]);
    for (objective, plain, weighted) in [
        (Objective::SquaredError, [3.0, 45.0], [6.0, 32.5]),
        (Objective::Poisson, [3.0, 45.0], [6.0, 32.5]),
        (Objective::AbsoluteError, [1.5, 35.0], [9.0, 20.0]),
        (Objective::Quantile { alpha: 0.9 }, [6.9, 75.0], [9.0, 90.0]),
    ] {
        assert_close(&two_groups(objective, 60, y, None), &plain, 1e-4);
        assert_close(&two_groups(objective, 60, y, Some(&weights)), &weighted, 1e-4);
    }
    let y = [0.0, 1.0, 2.0, 2.0, 0.0, 0.0, 1.0, 2.0];
    let found = two_groups(Objective::Multiclass { classes: 3 }, 60, y, Some(&weights));
    assert_close(&found, &[0.125, 0.125, 0.75, 0.75, 0.125, 0.125], 1e-4);
}

#[test]
fn a_quantile_model_covers_its_share_of_new_rows() {
    let objective = Objective::Quantile { alpha: 0.8 };
    let (train, test) = (sample(4000, objective, 1), sample(2000, objective, 2));
    let model = params(objective, 60).fit(Dataset::new(&train.table, &train.labels)).unwrap();
    let predictions = model.predict(&test.table).unwrap();
    let covered = predictions.iter().zip(&test.labels).filter(|(p, y)| p >= y).count();
    assert!((1480..1680).contains(&covered), "{covered}");
}

#[derive(Debug)]
struct MeanAndDouble;

impl CustomObjective for MeanAndDouble {
    fn outputs(&self) -> usize {
        2
    }

    fn initial_score(&self, output: usize) -> f64 {
        output as f64
    }

    fn derivatives(
        &self,
        labels: &[f64],
        scores: &[f64],
        gradients: &mut [f32],
        hessians: &mut [f32],
    ) {
        for (index, (gradient, score)) in gradients.iter_mut().zip(scores).enumerate() {
            *gradient =
                (score - labels[index % labels.len()] * (1 + index / labels.len()) as f64) as f32;
        }
        hessians.fill(1.0);
    }

    fn loss(&self, label: f64, scores: &[f64]) -> f64 {
        (scores[0] - label).abs() + (scores[1] - 2.0 * label).abs()
    }
}

#[test]
fn a_custom_objective_gets_weights_and_validation() {
    let mut params = Params { rounds: 1, learning_rate: 0.5, ..Params::default() };
    params.tree.split.min_rows = 1;
    let table = column(&[0.0, 0.0, 1.0]);
    let data = Dataset::new(&table, &[0.0, 4.0, 8.0]).weighted(&[1.0, 3.0, 4.0]);
    let trained =
        Training::new(&params).custom_objective(&MeanAndDouble).validation(data).fit(data).unwrap();
    assert_eq!(predict(&trained.model, &[0.0, 1.0]), [1.5, 3.5, 4.0, 8.5]);
    assert_eq!(trained.history[0].metrics, [(5.0 + 3.0 * 7.0 + 4.0 * 11.5) / 8.0]);
}

#[test]
fn metrics_equal_plain_loops_over_the_predictions() {
    let (train, test) = (sample(1000, Objective::Binary, 3), sample(300, Objective::Binary, 4));
    let metrics = vec![
        Metric::Loss,
        Metric::RootMeanSquaredError,
        Metric::AbsoluteError,
        Metric::ErrorRate,
        Metric::Auc,
    ];
    let params = Params { metrics, learning_rate: 0.5, ..params(Objective::Binary, 2) };
    let validation = Dataset::new(&test.table, &test.labels).weighted(&test.weights);
    let trained = Training::new(&params)
        .validation(validation)
        .fit(Dataset::new(&train.table, &train.labels))
        .unwrap();
    let predictions = trained.model.predict(&test.table).unwrap();
    let rows: Vec<_> =
        (0..300).map(|row| (predictions[[row, 0]], test.labels[row], test.weights[row])).collect();
    let mean = |of: fn(f64, f64) -> f64| {
        rows.iter().map(|&(p, y, w)| w * of(p, y)).sum::<f64>() / test.weights.iter().sum::<f64>()
    };
    let (mut won, mut pairs) = (0.0, 0.0);
    for positive in rows.iter().filter(|row| row.1 == 1.0) {
        for negative in rows.iter().filter(|row| row.1 == 0.0) {
            pairs += positive.2 * negative.2;
            won += positive.2
                * negative.2
                * (f64::from(positive.0 > negative.0) + f64::from(positive.0 == negative.0) / 2.0);
        }
    }
    let expected = [
        mean(|p, y| -(1.0 - (p - y).abs()).ln()),
        mean(|p, y| (p - y).powi(2)).sqrt(),
        mean(|p, y| (p - y).abs()),
        mean(|p, y| f64::from(p.round() != y)),
        won / pairs,
    ];
    assert_close(&trained.history[1].metrics, &expected, 1e-12);
}

#[test]
fn every_objectives_validation_loss_is_that_of_its_predictions() {
    type Loss = fn(&[f64], f64) -> f64;
    let losses: [(Objective, Loss); 5] = [
        (Objective::SquaredError, |p, y| (p[0] - y).powi(2)),
        (Objective::AbsoluteError, |p, y| (p[0] - y).abs()),
        (Objective::Quantile { alpha: 0.3 }, |p, y| {
            if y > p[0] { 0.3 * (y - p[0]) } else { 0.7 * (p[0] - y) }
        }),
        (Objective::Poisson, |p, y| p[0] - y * p[0].ln()),
        (Objective::Multiclass { classes: 4 }, |p, y| -p[y as usize].ln()),
    ];
    for (objective, loss) in losses {
        let (train, mut test) = (sample(1000, objective, 5), sample(300, objective, 6));
        // Training saw none of these.
        test.table.row_mut(0).fill(f64::NAN);
        test.table.row_mut(1).fill(77.0);
        let params = params(objective, 8);
        let training = Training::new(&params).validation(Dataset::new(&test.table, &test.labels));
        let trained = training.fit(Dataset::new(&train.table, &train.labels)).unwrap();
        let predictions = trained.model.predict(&test.table).unwrap();
        let total: f64 = predictions
            .rows()
            .into_iter()
            .zip(&test.labels)
            .map(|(p, &y)| loss(&p.to_vec(), y))
            .sum();
        assert_close(&trained.history[7].metrics, &[total / 300.0], 1e-12);
        assert!(trained.history[7].metrics < trained.history[0].metrics, "{objective}");
    }
}

#[test]
fn monotone_constraints_hold_everywhere() {
    let mut next = uniform(7);
    let table = Array2::from_shape_fn((3000, 3), |_| next());
    let wavy = |x: ndarray::ArrayView1<f64>| {
        x[0] + (20.0 * x[0] * x[2]).sin() - x[1] + (15.0 * x[1]).cos()
    };
    let labels: Vec<_> = table.rows().into_iter().map(wavy).collect();
    let mut params = Params { rounds: 30, ..Params::default() };
    params.tree.split.monotone = vec![(0, Monotone::Increasing), (1, Monotone::Decreasing)];
    let model = params.fit(Dataset::new(&table, &labels)).unwrap();
    for base in table.rows().into_iter().take(40) {
        for (feature, sign) in [(0, 1.0), (1, -1.0)] {
            let line = Array2::from_shape_fn((300, 3), |(step, c)| {
                if c == feature { step as f64 / 300.0 } else { base[c] }
            });
            let rising = model.predict(&line).unwrap() * sign;
            assert!(rising.iter().is_sorted() && rising[[0, 0]] < rising[[299, 0]]);
        }
    }
}

/// Ratings from 1 to 5 that follow two columns, with 15% at either end.
fn ratings() -> (Array2<f64>, Vec<f64>) {
    let mut next = uniform(8);
    let table = Array2::from_shape_fn((2000, 3), |_| next());
    let rate = |x: ndarray::ArrayView1<f64>| {
        let liking = 2.0 * x[0] + x[1] + 0.3 * (next() - 0.5);
        [0.78, 1.25, 1.75, 2.22].iter().filter(|&&step| liking > step).count() as f64 + 1.0
    };
    let labels = table.rows().into_iter().map(rate).collect();
    (table, labels)
}

#[test]
fn a_quantile_learns_from_labels_that_tie_as_its_mirror_image_does() {
    let (table, ratings) = ratings();
    let uneven: Vec<f64> = (0..2000).map(|row| f64::from(row % 4)).collect();
    let loss = |objective, sign: f64, weights: &[f64]| {
        let labels: Vec<f64> = ratings.iter().map(|rating| sign * rating).collect();
        let data = Dataset::new(&table, &labels).weighted(weights);
        let params = Params { objective, ..Params::default() };
        let trained = Training::new(&params).validation(data).fit(data).unwrap();
        trained.history.last().unwrap().metrics[0]
    };
    for weights in [vec![1.0; 2000], uneven] {
        for alpha in [0.5, 0.75, 0.9, 0.97] {
            let high = loss(Objective::Quantile { alpha }, 1.0, &weights);
            let mirrored = loss(Objective::Quantile { alpha: 1.0 - alpha }, -1.0, &weights);
            // The best constant's loss is about twice `1 - alpha`, and 0.5 for the median.
            assert!(high < 0.6 * (1.0 - alpha), "{alpha}: {high}");
            assert!((high / mirrored - 1.0).abs() < 0.2, "{alpha}: {high}, {mirrored}");
        }
    }
}

#[test]
fn scores_go_on_past_the_labels_that_they_only_approach() {
    // Most rows share the last step, so every score starts there and has four steps to go down.
    let x: Vec<f64> = (0..1000).map(f64::from).collect();
    let labels: Vec<f64> = x.iter().map(|x| (x / 100.0).floor().min(4.0)).collect();
    let table = column(&x);
    for objective in [Objective::AbsoluteError, Objective::Quantile { alpha: 0.9 }] {
        let mut params = Params { objective, rounds: 60, learning_rate: 0.5, ..Params::default() };
        params.bins.max_bins = 1000;
        params.bins.min_rows_per_bin = 1;
        let model = params.fit(Dataset::new(&table, &labels)).unwrap();
        let found = predict(&model, &[50.0, 150.0, 250.0, 350.0, 900.0]);
        assert_close(&found, &[0.0, 1.0, 2.0, 3.0, 4.0], 0.02);
    }
}

/// Squared error, until a score passes 1.
#[derive(Debug)]
struct Fragile;

impl CustomObjective for Fragile {
    fn try_derivatives(
        &self,
        labels: &[f64],
        scores: &[f64],
        gradients: &mut [f32],
        hessians: &mut [f32],
    ) -> Result<(), Failure> {
        for row in 0..labels.len() {
            if scores[row] > 1.0 {
                return Err(format!("row {row} is too high").into());
            }
            (gradients[row], hessians[row]) = ((scores[row] - labels[row]) as f32, 1.0);
        }
        Ok(())
    }

    fn loss(&self, label: f64, scores: &[f64]) -> f64 {
        (scores[0] - label).powi(2)
    }
}

#[test]
fn a_custom_objective_can_fail() {
    let (table, labels) = (column(&X), X.map(|x| 3.0 * x));
    let fit = |rounds| {
        let mut params = Params { rounds, learning_rate: 0.25, ..Params::default() };
        params.tree.split.min_rows = 1;
        Training::new(&params).custom_objective(&Fragile).fit(Dataset::new(&table, &labels))
    };
    assert_eq!(predict(&fit(2).unwrap().model, &[1.0]), [1.3125]);
    assert_eq!(fit(3), Err(Error::Objective("row 4 is too high".into())));
}
