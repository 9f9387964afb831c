//! The laws of the losses and of the ways to grow.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use trainyard_boost::model::{Child, Leaf, Node, Output, Rule, Schema, Side, Tree};
use trainyard_boost::{
    Checkpoint, Dataset, Metric, Model, Objective, Params, RowSet, Status, Training,
};

use crate::support::{OPTIONS, Sample, assert_close, bits, option, queries, sample};

fn raw(model: &Model, data: &Sample) -> Vec<f64> {
    model.predict_raw(&data.table).unwrap().t().iter().copied().collect()
}

fn fit(text: &str, rounds: usize) -> (Model, Sample) {
    let params = option(text, rounds);
    let data = sample(2000, params.objective, 1);
    (params.fit(data.rows(&queries(2000))).unwrap(), data)
}

#[test]
fn each_beats_a_constant_and_measures_the_model_that_it_returns() {
    for text in OPTIONS {
        let (params, sizes) = (option(text, 30), queries(2000));
        let [seen, unseen] = [1, 2].map(|seed| sample(2000, params.objective, seed));
        let training = Training::new(&params).validation(unseen.rows(&sizes)).training_metrics();
        let trained = training.fit(seen.rows(&sizes)).unwrap();
        let measure = |data: &Sample, scores: &[f64]| {
            params.measure(params.metrics[0], data.rows(&sizes), scores).unwrap()
        };
        let found = [&unseen, &seen].map(|data| measure(data, &raw(&trained.model, data)));
        let last = |at: usize| trained.histories[at].1[29].metrics[0];
        assert_eq!(trained.histories[1].0, RowSet::Training);
        assert_close(&[last(0), last(1)], &found, 1e-9);
        let constants = params.constant_scores(seen.rows(&sizes)).unwrap();
        let constant: Vec<_> = constants.into_iter().flat_map(|score| [score; 2000]).collect();
        assert!(params.metrics[0].prefers(found[0], measure(&unseen, &constant)), "{text}");
    }
}

#[test]
fn each_resumes_exactly_and_can_be_trained_further() {
    for (index, text) in OPTIONS.into_iter().enumerate() {
        let (params, sizes) = (option(text, 7), queries(600));
        let [seen, unseen] = [1, 2].map(|seed| sample(600, params.objective, seed));
        let rows = if index % 6 == 0 && index != 6 {
            seen.rows(&sizes).with_offsets(&seen.weights)
        } else {
            seen.rows(&sizes)
        };
        let training = || {
            Training::new(&params)
                .validation(unseen.rows(&sizes))
                .validation(rows)
                .training_metrics()
        };
        let mut earlier = None;
        for rounds in [7, 14] {
            let mut saved = Vec::new();
            let keep =
                |state: &Checkpoint| serde_json::to_string(state).map(|text| saved.push(text));
            let start =
                earlier.take().map_or_else(training, |model| training().continue_from(model));
            let whole = start.checkpoint_every(3, keep).fit(rows).unwrap();
            let resumed =
                training().resume(serde_json::from_str(&saved[0]).unwrap()).fit(rows).unwrap();
            assert_eq!(whole.model.rounds(), rounds);
            assert!(
                resumed == whole && bits(&resumed.model) == bits(&whole.model),
                "{text}, {rounds}"
            );
            earlier = Some(whole.model);
        }
        let model = earlier.unwrap();
        let mut recorded = Params::of_model(&model).unwrap();
        recorded.loss.class_weights = params.loss.class_weights.clone();
        recorded.loss.starts_from_constant = params.loss.starts_from_constant;
        assert_eq!((recorded.objective, &recorded.loss), (params.objective, &params.loss));
    }
}

#[test]
fn an_offset_is_a_shift_of_the_labels_and_no_part_of_the_model() {
    let (params, data) =
        (option("starts_from_constant=false", 5), sample(500, Objective::SquaredError, 1));
    let shifted: Vec<_> =
        data.labels.iter().zip(&data.weights).map(|(label, offset)| label - offset).collect();
    let expected = params.fit(Dataset::new(&data.table, &shifted)).unwrap();
    let found =
        option("", 5).fit(Dataset::new(&data.table, &data.labels).with_offsets(&data.weights));
    assert_close(&raw(&found.unwrap(), &data), &raw(&expected, &data), 1e-6);
}

#[test]
fn class_weights_are_row_weights() {
    let data = sample(900, Objective::Multiclass { classes: 3 }, 1);
    let count = |class: f64| data.labels.iter().filter(|&&label| label == class).count() as f64;
    for (setting, weights) in [
        ("1,0,4", [1.0, 0.0, 4.0]),
        ("balanced", [0.0, 1.0, 2.0].map(|class| 300.0 / count(class))),
    ] {
        let plain = option("objective=multiclass classes=3 l2=5", 4);
        let rows = Dataset::new(&data.table, &data.labels);
        let bins = rows.bin(&plain.bins).unwrap();
        let weights: Vec<_> = data.labels.iter().map(|&class| weights[class as usize]).collect();
        let expected = plain.fit(rows.with_features(&*bins).weighted(&weights)).unwrap();
        let found =
            option(&format!("objective=multiclass classes=3 l2=5 class_weights={setting}"), 4)
                .fit(rows);
        assert_close(&raw(&found.unwrap(), &data), &raw(&expected, &data), 1e-6);
    }
}

#[test]
fn several_quantiles_cover_their_shares_and_never_cross() {
    let (model, data) = fit("objective=quantile alpha=0.1,0.49,0.51,0.9", 60);
    let (predictions, raw) =
        (model.predict(&data.table).unwrap(), model.predict_raw(&data.table).unwrap());
    assert!(raw.rows().into_iter().any(|row| !row.iter().is_sorted()));
    assert!(predictions.rows().into_iter().all(|row| row.iter().is_sorted()));
    let covered = |column: ndarray::ArrayView1<f64>| {
        column.iter().zip(&data.labels).filter(|(bound, label)| label <= bound).count() as f64
            / 2000.0
    };
    assert_close(
        &predictions.columns().into_iter().map(covered).collect::<Vec<_>>(),
        model.quantiles(),
        0.12,
    );
    assert!(model.to_lightgbm().unwrap_err().to_string().contains("several quantiles"));
}

fn paths(tree: &Tree) -> Vec<BTreeSet<usize>> {
    let (mut pending, mut paths) = (vec![(Child::Node(0), BTreeSet::new())], Vec::new());
    while let Some((child, mut path)) = pending.pop() {
        let Child::Node(index) = child else {
            paths.push(path);
            continue;
        };
        let node = &tree.nodes()[index as usize];
        path.insert(node.feature);
        pending.extend([(node.left, path.clone()), (node.right, path)]);
    }
    paths
}

#[test]
fn a_path_stays_within_one_group() {
    let groups = [BTreeSet::from([0, 1]), BTreeSet::from([1, 2, 3])];
    let all: Vec<_> = fit("interactions=[0,1],[3,2,1] node_fraction=0.1", 20)
        .0
        .trees()
        .iter()
        .flat_map(paths)
        .collect();
    assert!(all.iter().all(|path| groups.iter().any(|group| path.is_subset(group))));
    assert!(groups.iter().all(|group| all.contains(group)));
}

#[test]
fn samples_have_their_sizes() {
    let roots = |text| -> Vec<_> {
        fit(text, 12).0.trees().iter().map(|tree| tree.nodes()[0].clone()).collect()
    };
    let kept: Vec<_> =
        roots("row_fraction=0.5 bag_rounds=4").iter().map(|root| root.unsplit.count).collect();
    assert_eq!(kept.chunk_by(|a, b| a == b).map(<[_]>::len).collect::<Vec<_>>(), [4, 4, 4]);
    for (round, root) in roots("sampling=goss learning_rate=0.25").into_iter().enumerate() {
        let expected = if round < 4 { 2000.0 } else { 600.0 };
        assert_close(
            &[root.unsplit.count as f64, root.unsplit.weight / 8.0],
            &[expected, 250.0],
            50.0,
        );
    }
    // With hardly any learning, only chance makes the roots differ.
    let different = |text| {
        roots(text)
            .iter()
            .map(|root| format!("{} {:?}", root.feature, root.rule))
            .collect::<BTreeSet<_>>()
            .len()
    };
    assert_eq!(different("learning_rate=1e-6"), 1);
    assert!(different("learning_rate=1e-6 extra_trees=true") > 6);
    assert!(different("learning_rate=1e-6 node_fraction=0.3") > 2);
}

#[test]
fn a_forest_is_the_mean_of_its_trees() {
    let text = "boosting=rf row_fraction=0.5";
    let ((whole, data), (half, _)) = (fit(text, 8), fit(text, 4));
    let parts = [0..4, 4..8].map(|rounds| raw(&whole.slice(rounds).unwrap(), &data));
    assert_close(&parts[0], &raw(&half, &data), 1e-12);
    let mean: Vec<_> = parts[0].iter().zip(&parts[1]).map(|(a, b)| a.midpoint(*b)).collect();
    assert_close(&mean, &raw(&whole, &data), 1e-12);
    let grown =
        Training::new(&option(text, 4)).continue_from(half).fit(data.rows(&[2000])).unwrap();
    assert!(whole.is_forest() && grown.model == whole);
    assert!(whole.slice(4..9).is_err());
}

#[test]
fn dart_without_drops_is_plain_boosting() {
    let ((dart, data), (plain, _)) = (fit("boosting=dart skip_drop=1", 5), fit("", 5));
    assert_close(&raw(&dart, &data), &raw(&plain, &data), 1e-6);
    let halves = [0..2, 2..5].map(|rounds| raw(&plain.slice(rounds).unwrap(), &data));
    let sum: Vec<_> = halves[0].iter().zip(&halves[1]).map(|(a, b)| a + b).collect();
    assert_close(&sum, &raw(&plain, &data), 1e-12);
}

#[test]
fn a_small_improvement_does_not_count() {
    let data = sample(500, Objective::SquaredError, 1);
    let rounds = |text| {
        let (params, rows) = (option(text, 40), Dataset::new(&data.table, &data.labels));
        Training::new(&params).validation(rows).fit(rows).unwrap().model.rounds()
    };
    assert_eq!((rounds("early_stopping=2"), rounds("early_stopping=2 min_improvement=9")), (40, 1));
}

#[test]
fn ranking_metrics_of_a_worked_example() {
    let rows = Dataset::of_labels(&[0.0, 2.0, 1.0, 0.0, 0.0]).with_queries(&[3, 0, 2]);
    let measure =
        |metric| Params::default().measure(metric, rows, &[3.0, 1.0, 1.0, 0.0, 0.0]).unwrap();
    let second = 3.0_f64.log2().recip();
    let expected = [
        (3.0 * second / (3.0 + second)).midpoint(1.0),
        (0.5_f64.midpoint(2.0 / 3.0)).midpoint(1.0),
    ];
    assert_close(
        &[measure(Metric::Ndcg { at: 2 }), measure(Metric::Map { at: 5 })],
        &expected,
        1e-15,
    );
}

/// One leaf for each row shows that row's Newton step.
#[test]
fn lambdarank_pulls_as_its_plain_formula_does() {
    const ROWS: usize = 45;
    let table = ndarray::Array2::from_shape_fn((ROWS, 1), |(row, _)| row as f64);
    let labels: Vec<_> = (0..ROWS).map(|row| (row * 7 % 5) as f64).collect();
    for spread in [0.0, 3.0, 120.0] {
        let scores: Vec<_> =
            (0..ROWS).map(|row| (row * 13 % ROWS) as f64 / ROWS as f64 * spread).collect();
        let mut order: Vec<_> = (0..ROWS).collect();
        order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        let (gain, discount) = (
            |row: usize| labels[row].exp2() - 1.0,
            |place: usize| (place as f64 + 2.0).log2().recip(),
        );
        let ideal: f64 = (0..30)
            .map(|place| ((4 - place / 9) as f64).exp2() - 1.0)
            .enumerate()
            .map(|(place, gain)| gain * discount(place))
            .sum();
        let (mut gradients, mut hessians, mut total) = ([0.0; ROWS], [0.0; ROWS], 0.0);
        for (upper, lower) in
            (0..30).flat_map(|upper| (upper + 1..ROWS).map(move |lower| (upper, lower)))
        {
            let mut pair = [order[upper], order[lower]];
            pair.sort_by(|&a, &b| labels[b].total_cmp(&labels[a]));
            let ([better, worse], fall) = (pair, discount(upper) - discount(lower));
            let lead = scores[better] - scores[worse];
            let change = (gain(better) - gain(worse)) * fall
                / ideal
                / if spread > 0.0 { 0.01 + lead.abs() } else { 1.0 };
            let chance = (1.0 + lead.exp()).recip();
            (gradients[better], gradients[worse]) =
                (gradients[better] - chance * change, gradients[worse] + chance * change);
            pair.iter().for_each(|&row| hessians[row] += chance * (1.0 - chance) * change);
            total += 2.0 * chance * change;
        }
        let scale = (1.0_f64 + total).log2() / total;
        let text = "objective=lambdarank leaves=45 min_rows=1 min_hessian=0 min_rows_per_bin=1 learning_rate=1 rounds=1";
        let rows = Dataset::new(&table, &labels).with_queries(&[ROWS]).with_offsets(&scores);
        let model = crate::support::from_text(text).unwrap().fit(rows).unwrap();
        let leaves = model.leaf_indices(.., &table).unwrap();
        assert!(model.trees()[0].leaves().len() > 20);
        for (index, leaf) in model.trees()[0].leaves().iter().enumerate() {
            let sum = |values: &[f64]| {
                (0..ROWS)
                    .filter(|&row| leaves[[row, 0]] as usize == index)
                    .map(|row| values[row] * scale)
                    .sum::<f64>()
            };
            assert_close(
                &[-leaf.value * leaf.weight, leaf.weight],
                &[sum(&gradients), sum(&hessians)],
                1e-5,
            );
        }
    }
}

#[test]
fn a_forest_that_is_stopped_is_the_mean_of_the_trees_so_far() {
    let text = "boosting=rf row_fraction=0.5";
    let ((expected, data), params) = (fit(text, 3), option(text, 50));
    let stop = |status: Status| {
        if status.rounds == 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let trained = Training::new(&params).on_status(stop).fit(data.rows(&[2000])).unwrap();
    assert!(trained.model == expected);
}

#[test]
fn the_deepest_tree_is_dumped() {
    const DEPTH: u32 = 100_000;
    let node = |index: u32| Node {
        feature: 0,
        rule: Rule::Threshold { threshold: index.into(), missing: Side::Left },
        left: Child::Leaf(index),
        right: if index + 1 < DEPTH { Child::Node(index + 1) } else { Child::Leaf(DEPTH) },
        gain: f64::INFINITY,
        unsplit: Leaf::default(),
    };
    let tree = Tree::new((0..DEPTH).map(node).collect(), vec![Leaf::default(); DEPTH as usize + 1]);
    let mut model = Model::new(Schema::new(1), Output::SquaredError).unwrap();
    model.push_round(vec![tree.unwrap()]).unwrap();
    let text = model.to_lightgbm_json().unwrap();
    assert_eq!(text.matches("leaf_index").count(), DEPTH as usize + 1);
    serde_json::from_str::<serde::de::IgnoredAny>(&text).unwrap();
}
