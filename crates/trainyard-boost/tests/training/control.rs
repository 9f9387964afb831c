//! Stopping, continuing, resuming and sampling.

use std::ops::ControlFlow;

use trainyard_boost::model::{Child, Tree};
use trainyard_boost::{Checkpoint, Dataset, Ending, Error, Metric, Objective, Params, Training};
use trainyard_hist::BinnedTable;

use crate::support::{bits, params, sample};

const THREE_CLASSES: Objective = Objective::Multiclass { classes: 3 };

#[test]
fn early_stopping_keeps_the_best_round() {
    let (train, test) = (sample(500, Objective::Binary, 1), sample(500, Objective::Binary, 2));
    let (train, test) =
        (Dataset::new(&train.table, &train.labels), Dataset::new(&test.table, &test.labels));
    for (metric, sign) in [(Metric::Loss, 1.0), (Metric::Auc, -1.0)] {
        let plain =
            Params { learning_rate: 0.5, metrics: vec![metric], ..params(Objective::Binary, 100) };
        let stopping = Params { early_stopping: Some(4), ..plain.clone() };
        let trained = Training::new(&stopping).validation(test).fit(train).unwrap();
        let best = trained
            .history
            .iter()
            .min_by(|a, b| (sign * a.metrics[0]).total_cmp(&(sign * b.metrics[0])));
        let rounds = best.unwrap().rounds;
        assert_eq!((trained.ending, trained.history.len()), (Ending::StoppedEarly, rounds + 4));
        assert_eq!(trained.model, Params { rounds, ..plain }.fit(train).unwrap());
        let again = Training::new(&stopping)
            .validation(test)
            .continue_from(trained.model.clone())
            .fit(train);
        assert_eq!(again.unwrap().model, trained.model, "no later round is better");
    }
}

#[test]
fn the_callback_sees_each_round_and_can_cancel() {
    let (data, params) = (sample(500, THREE_CLASSES, 3), params(THREE_CLASSES, 10));
    let mut seen = Vec::new();
    let training = Training::new(&params).on_round(|progress| {
        seen.push((progress.model.rounds(), progress.planned_rounds));
        if seen.len() < 3 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let trained = training.fit(Dataset::new(&data.table, &data.labels)).unwrap();
    assert_eq!((trained.ending, trained.model.trees().len()), (Ending::Cancelled, 9));
    assert_eq!(seen, [(1, 10), (2, 10), (3, 10)]);
}

#[test]
fn continuing_and_resuming_give_the_model_of_one_run() {
    let (train, test) = (sample(900, THREE_CLASSES, 4), sample(200, THREE_CLASSES, 5));
    let data = Dataset::new(&train.table, &train.labels).weighted(&train.weights);
    let validation = Dataset::new(&test.table, &test.labels);
    let params = Params { row_fraction: 0.7, feature_fraction: 0.6, ..params(THREE_CLASSES, 9) };
    let mut saved = Vec::new();
    let save = |state: &Checkpoint| serde_json::to_string(state).map(|json| saved.push(json));
    let whole =
        Training::new(&params).validation(validation).checkpoint_every(3, save).fit(data).unwrap();
    let load = |json: &str| serde_json::from_str::<Checkpoint>(json).unwrap();
    assert_eq!(saved.len(), 3);
    for json in &saved {
        assert_eq!(
            Training::new(&params).validation(validation).resume(load(json)).fit(data).unwrap(),
            whole
        );
    }
    let rest = Params { rounds: 6, ..params.clone() };
    let continued =
        Training::new(&rest).continue_from(load(&saved[0]).model().clone()).fit(data).unwrap();
    assert_eq!(bits(&continued.model), bits(&whole.model));

    let refusal = |params, validation, data| {
        Training::new(params).validation(validation).resume(load(&saved[0])).fit(data).unwrap_err()
    };
    let (reseeded, shifted) = (Params { seed: 1, ..params.clone() }, &train.table + 1.0);
    assert_eq!(refusal(&reseeded, validation, data), Error::CheckpointMismatch("parameters"));
    assert_eq!(refusal(&params, data, data), Error::CheckpointMismatch("validation rows"));
    let other = Dataset::new(shifted.view(), &train.labels).weighted(&train.weights);
    assert_eq!(refusal(&params, validation, other), Error::CheckpointMismatch("training rows"));
    let failed = Training::new(&params).checkpoint_every(1, |_| Err("the disk is full")).fit(data);
    assert_eq!(failed.unwrap_err(), Error::CheckpointNotSaved("the disk is full".into()));
}

#[test]
fn a_binned_table_trains_the_same_model() {
    let (data, params) = (sample(900, Objective::Binary, 6), params(Objective::Binary, 4));
    let binned = BinnedTable::fit(&data.table, None, &params.bins).unwrap();
    let (raw, binned) =
        (Dataset::new(&data.table, &data.labels), Dataset::new(&binned, &data.labels));
    let fit = |data| Training::new(&params).validation(data).fit(data).unwrap();
    assert_eq!(fit(binned), fit(raw));
}

#[test]
fn samples_have_the_asked_size_and_follow_the_seed() {
    let data = sample(4000, Objective::SquaredError, 7);
    let params = Params {
        row_fraction: 0.25,
        feature_fraction: 0.125,
        ..params(Objective::SquaredError, 20)
    };
    let fit = |seed| {
        Params { seed, ..params.clone() }.fit(Dataset::new(&data.table, &data.labels)).unwrap()
    };
    let model = fit(0);
    for tree in model.trees() {
        let rows: u64 = tree.leaves().iter().map(|leaf| leaf.count).sum();
        let features: std::collections::BTreeSet<_> =
            tree.nodes().iter().map(|node| node.feature).collect();
        assert!((880..1120).contains(&rows) && features.len() <= 3, "{rows} {features:?}");
    }
    assert!(model.importance().iter().filter(|feature| feature.count > 0).count() > 10);
    assert!(model == fit(0) && model != fit(1));
}

#[test]
fn trees_keep_to_their_limits_and_children_add_up() {
    fn depth_and_rows(tree: &Tree, child: Child) -> (usize, u64) {
        match child {
            Child::Leaf(leaf) => (0, tree.leaves()[leaf as usize].count),
            Child::Node(node) => {
                let node = &tree.nodes()[node as usize];
                let (left, right) =
                    (depth_and_rows(tree, node.left), depth_and_rows(tree, node.right));
                assert_eq!(left.1 + right.1, node.unsplit.count);
                (1 + left.0.max(right.0), node.unsplit.count)
            }
        }
    }
    let (data, mut params) =
        (sample(3000, Objective::SquaredError, 8), params(Objective::SquaredError, 5));
    (params.tree.max_leaves, params.tree.max_depth) = (12, Some(4));
    for tree in params.fit(Dataset::new(&data.table, &data.labels)).unwrap().trees() {
        assert_eq!((tree.leaves().len(), depth_and_rows(tree, Child::Node(0))), (12, (4, 3000)));
        assert!(tree.leaves().iter().all(|leaf| leaf.count >= 20));
    }
}

#[test]
fn resuming_notices_a_change_in_a_column_that_no_tree_has_used() {
    let table = |of_row: fn(usize) -> usize| {
        ndarray::Array2::from_shape_fn((300, 2), |(row, column)| {
            [row % 2, of_row(row)][column] as f64
        })
    };
    let original = table(|row| row % 3);
    let labels = original.column(0).to_vec();
    let (params, mut saved) = (Params { rounds: 2, ..Params::default() }, None);
    let save = |checkpoint: &Checkpoint| {
        saved = Some(checkpoint.clone());
        Ok::<_, String>(())
    };
    Training::new(&params).checkpoint_every(1, save).fit(Dataset::new(&original, &labels)).unwrap();
    let resume = |table| {
        Training::new(&params).resume(saved.clone().unwrap()).fit(Dataset::new(table, &labels))
    };
    assert!(resume(&original).is_ok());
    // Other rows in the same bins, and the same rows in other bins.
    let changed = [table(|row| (row + 1) % 3), table(|row| row % 3 * 2)];
    for table in &changed {
        assert_eq!(resume(table), Err(Error::CheckpointMismatch("training rows")));
    }
}

#[test]
fn paced_checkpoints_skip_what_is_dear_but_never_the_first_or_the_last() {
    let rows = sample(100, Objective::SquaredError, 8);
    let (data, params) =
        (Dataset::new(&rows.table, &rows.labels), params(Objective::SquaredError, 602));
    let training = || Training::new(&params).validation(data);
    let (mut rounds, mut last) = (Vec::new(), None);
    // Saving costs as much as training did so far, on any machine, so most must be skipped.
    let save = |state: &Checkpoint| {
        rounds.push(state.model().rounds());
        last = Some(state.clone());
        Params { rounds: state.model().rounds(), ..params.clone() }.fit(data).map(drop)
    };
    let whole = training().checkpoint_paced(3, save).fit(data).unwrap();
    assert_eq!(rounds[..10], [3, 6, 9, 12, 15, 18, 21, 24, 27, 30]);
    assert!(rounds.len() < 50 && rounds.iter().all(|round| round % 3 == 0), "{rounds:?}");
    assert_eq!(rounds.last(), Some(&600));
    assert_eq!(training().resume(last.unwrap()).fit(data).unwrap(), whole);
}
