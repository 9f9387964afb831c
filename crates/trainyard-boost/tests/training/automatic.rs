//! Training that chooses its own parameters.

use std::cell::RefCell;
use std::ops::ControlFlow;

use ndarray::{Array2, Axis, s};
use trainyard_boost::model::Rule;
use trainyard_boost::{
    Checkpoint, Dataset, Ending, Error, Folds, Metric, Model, Objective, Params, Scheme, Trained,
    Training,
};
use trainyard_hist::{Alone, Cluster};

use crate::support::{
    CATEGORY_COLUMN, OPTIONS, Sample, assert_close, bits, on_ranks, on_threads, pairs, queries,
    sample, uniform,
};

fn automatic(settings: &str) -> Params {
    let mut params = Params::automatic_from_settings(pairs(settings)).unwrap();
    params.bins.categorical = vec![CATEGORY_COLUMN];
    params
}

fn fit(params: &Params, data: Dataset) -> Trained {
    Training::new(params).fit(data).unwrap()
}

fn raw_scores(model: &Model, table: &Array2<f64>) -> Vec<f64> {
    model.predict_raw(table).unwrap().t().iter().copied().collect()
}

fn loss(params: &Params, model: &Model, data: &Sample) -> f64 {
    let scores = raw_scores(model, &data.table);
    params.measure(Metric::Loss, Dataset::of_labels(&data.labels), &scores).unwrap()
}

fn loss_of_constant(params: &Params, seen: &Sample, unseen: &Sample) -> f64 {
    let constants = params.constant_scores(Dataset::of_labels(&seen.labels)).unwrap();
    let scores: Vec<_> = constants.iter().flat_map(|&of| vec![of; unseen.labels.len()]).collect();
    params.measure(Metric::Loss, Dataset::of_labels(&unseen.labels), &scores).unwrap()
}

/// Three columns of numbers, and one of so many categories, each with an effect of its own.
fn with_categories(rows: usize, categories: usize, seed: u64) -> Sample {
    let (mut next, mut effect) = (uniform(seed), uniform(77));
    let effects: Vec<_> = (0..categories).map(|_| 4.0 * effect()).collect();
    let mut table = Array2::from_shape_fn((rows, 4), |_| next());
    table.column_mut(CATEGORY_COLUMN).mapv_inplace(|draw| (draw * categories as f64).floor());
    let label = |x: ndarray::ArrayView1<f64>| x[0] + effects[x[CATEGORY_COLUMN] as usize] + next();
    let labels = table.rows().into_iter().map(label).collect();
    Sample { table, labels, weights: (0..rows).map(|row| (row % 4) as f64 / 3.0).collect() }
}

#[test]
fn it_beats_the_defaults_and_knows_how_well_it_does() {
    for settings in ["objective=l2", "objective=binary", "objective=multiclass classes=3"] {
        let params = automatic(settings);
        let [seen, unseen] =
            [(800, 1), (6000, 2)].map(|(rows, seed)| sample(rows, params.objective, seed));
        let trained = fit(&params, Dataset::new(&seen.table, &seen.labels));
        let plain = params.plain().fit(Dataset::new(&seen.table, &seen.labels)).unwrap();
        let found = loss(&params, &trained.model, &unseen);
        assert!(found < loss(&params, &plain, &unseen), "{settings}");

        let estimate = trained.choice.unwrap().estimate.unwrap();
        assert_eq!((estimate.rows, estimate.folds), (800, Some(5)));
        // Its models saw only four fifths of the rows, and were not averaged.
        assert!((0.9..1.35).contains(&(estimate.model / found)), "{estimate:?} for {found}");
        let constant = loss_of_constant(&params, &seen, &unseen);
        assert_close(&[estimate.constant / constant], &[1.0], 0.1);
    }
}

#[test]
fn noise_gets_no_worse_than_a_constant() {
    for (seed, rows) in (0..12).zip([20, 60, 400].into_iter().cycle()) {
        let params = automatic(["objective=l2", "objective=binary"][seed as usize % 2]);
        let noise = |rows, seed| {
            let labels = sample(rows, params.objective, seed + 100).labels;
            Sample { labels, ..sample(rows, params.objective, seed) }
        };
        let (seen, unseen) = (noise(rows, seed), noise(2000, seed + 50));
        let model = params.fit(Dataset::new(&seen.table, &seen.labels)).unwrap();
        let ratio = loss(&params, &model, &unseen) / loss_of_constant(&params, &seen, &unseen);
        assert!(ratio <= 1.01, "{ratio} with seed {seed}");
    }
}

#[test]
fn few_rows_and_rare_classes() {
    let table = Array2::from_shape_fn((40, 1), |(row, _)| row as f64);
    let halves: Vec<_> = (0..20).map(|row| f64::from(row >= 10)).collect();
    let binary = Params { objective: Objective::Binary, ..Params::automatic() };
    let model = binary.fit(Dataset::new(table.slice(s![..20, ..]), &halves)).unwrap();
    let chances = model.predict(&table).unwrap();
    assert!(chances[[2, 0]] < 0.3 && chances[[17, 0]] > 0.7, "{chances}");

    let classes: Vec<_> = (0..40)
        .map(|row| f64::from([row / 20, 2, 2, 3][(row as usize).saturating_sub(36)]))
        .collect();
    let several = Params { objective: Objective::Multiclass { classes: 4 }, ..Params::automatic() };
    let chances = several.fit(Dataset::new(&table, &classes)).unwrap().predict(&table).unwrap();
    assert!(
        chances[[5, 0]] > 0.8 && chances[[38, 2]] > 0.05 && chances[[39, 3]] > 0.025,
        "{chances}"
    );

    for rows in 1..5 {
        let model =
            Params::automatic().fit(Dataset::new(table.slice(s![..rows, ..]), &vec![7.0; rows]));
        assert_close(&raw_scores(&model.unwrap(), &table), &[7.0; 40], 1e-9);
    }
}

#[test]
fn every_loss_and_option_learns() {
    let is_boosted = |option: &&str| !option.contains("boosting=");
    for option in OPTIONS.into_iter().filter(is_boosted) {
        let params = automatic(&format!("{option} effort=low"));
        let (data, sizes) = (sample(600, params.objective, 3), queries(600));
        let choice = fit(&params, data.rows(&sizes)).choice.unwrap();
        let estimate = choice.estimate.unwrap();
        assert!(estimate.metric.prefers(estimate.model, estimate.constant), "{option}: {choice:?}");
    }
}

#[test]
fn what_is_given_is_held_even_at_its_default() {
    let params =
        automatic("leaves=31 learning_rate=0.1 min_rows=40 monotone=0,1 interactions=[0,3],[1,2]");
    let data = with_categories(1500, 50, 1);
    let trained = fit(&params, Dataset::new(&data.table, &data.labels));
    for ingredient in trained.choice.unwrap().ingredients {
        assert_eq!((ingredient.params.tree.max_leaves, ingredient.params.learning_rate), (31, 0.1));
    }
    for tree in trained.model.trees() {
        assert!(tree.leaves().iter().all(|leaf| leaf.count >= 40));
        let groups: Vec<_> = tree.nodes().iter().map(|node| node.feature % 3 == 0).collect();
        assert!(groups.iter().all(|&group| group == groups[0]));
    }
    let mut higher = data.table.clone();
    higher.column_mut(1).mapv_inplace(|value| value + 0.1);
    let [low, high] = [&data.table, &higher].map(|table| raw_scores(&trained.model, table));
    assert!(low.iter().zip(&high).all(|(low, high)| low <= high));
}

#[test]
fn some_settings_ask_for_one_plain_run() {
    for settings in
        ["rounds=100", "n_estimators=5", "early_stopping=3", "boosting=dart", "effort=none"]
    {
        let plain = Params::from_settings(pairs(settings)).unwrap();
        assert_eq!(Params::automatic_from_settings(pairs(settings)).unwrap(), plain);
        assert_eq!(plain.effort, None);
    }
    let clash = Params::from_settings(pairs("effort=high rounds=100"));
    assert!(matches!(clash, Err(Error::ParametersClash("effort", "rounds"))));
    let clash = Params { early_stopping: Some(5), ..Params::automatic() }.check();
    assert!(matches!(clash, Err(Error::ParametersClash("effort", "early_stopping"))));
}

#[test]
fn a_favoured_class_stays_favoured() {
    let data = sample(800, Objective::Binary, 4);
    let mean_chance = |settings: &str| {
        let params = automatic(&format!("objective=binary effort=low {settings}"));
        let model = params.fit(Dataset::new(&data.table, &data.labels)).unwrap();
        model.predict(&data.table).unwrap().mean().unwrap()
    };
    let (even, weighted) = (mean_chance(""), mean_chance("class_weights=1,20"));
    assert!(weighted > even + 0.05);
    assert_close(&[mean_chance("positive_weight=20")], &[weighted], 0.02);
}

#[test]
fn encoded_categories_become_ordinary_sets() {
    for (rows, categories, most_loss) in [(2000, 100, 0.15), (24_000, 3000, 0.45)] {
        let [seen, mut unseen] = [1, 2].map(|seed| with_categories(rows, categories, seed));
        unseen.table[[0, CATEGORY_COLUMN]] = f64::NAN;
        unseen.table[[1, CATEGORY_COLUMN]] = 1e6;
        let params = automatic("effort=low");
        let trained = fit(&params, Dataset::new(&seen.table, &seen.labels));
        let choice = trained.choice.unwrap();
        assert_eq!(choice.encoded, [CATEGORY_COLUMN]);
        let found = loss(&params, &trained.model, &unseen);
        assert!(found < most_loss && found < choice.estimate.unwrap().model * 1.1, "{found}");

        let exported = Model::from_lightgbm(&trained.model.to_lightgbm().unwrap()).unwrap();
        assert_eq!(raw_scores(&exported, &unseen.table), raw_scores(&trained.model, &unseen.table));
        let nodes = trained.model.trees().iter().flat_map(|tree| tree.nodes());
        let sets = nodes.filter(|node| matches!(node.rule, Rule::Categories(_))).count();
        assert!(categories < 2048 || sets < 50, "{sets} sets of so many categories");
    }
}

#[test]
fn groups_stay_whole() {
    // Each group's label is noise, which its rows' first column gives away.
    let mut next = uniform(5);
    let of_groups: Vec<_> = (0..60).map(|_| next()).collect();
    let groups: Vec<_> = (0..600).map(|row| row % 60).collect();
    let table = Array2::from_shape_fn((600, 1), |(row, _)| groups[row] as f64);
    let labels: Vec<_> = groups.iter().map(|&group| of_groups[group as usize]).collect();
    let (params, data) = (Params::automatic(), Dataset::new(&table, &labels));
    assert!(!fit(&params, data).choice.unwrap().ingredients.is_empty());
    let whole = Training::new(&params).groups(&groups).fit(data).unwrap();
    assert!(whole.choice.unwrap().ingredients.is_empty());
    let single = Training::new(&params).groups(&[3; 600]).fit(data).unwrap().choice.unwrap();
    assert_eq!((single.estimate, single.ingredients.len()), (None, 1));
}

#[test]
fn a_validation_set_replaces_the_folds() {
    let params = automatic("");
    let [seen, later] = [1, 2].map(|seed| with_categories(600, 30, seed));
    let training = || Training::new(&params).validation(Dataset::new(&later.table, &later.labels));
    let trained = training().fit(Dataset::new(&seen.table, &seen.labels)).unwrap();
    let estimate = trained.choice.unwrap().estimate.unwrap();
    assert_eq!((estimate.rows, estimate.folds), (600, None));
    let last = trained.history.last().unwrap();
    assert_eq!(last.rounds, trained.model.rounds());
    assert_close(&last.metrics, &[loss(&params, &trained.model, &later)], 1e-12);

    // What held before does not hold later.
    let reversed: Vec<_> = seen.labels.iter().map(|label| 6.0 - label).collect();
    let trained = training().fit(Dataset::new(&seen.table, &reversed)).unwrap();
    assert!(trained.choice.unwrap().ingredients.is_empty());
}

#[test]
fn offsets_and_rows_of_no_weight() {
    let (params, data) = (automatic("effort=low"), with_categories(800, 30, 1));
    let rows = Dataset::new(&data.table, &data.labels);
    let weighted = params.fit(rows.weighted(&data.weights)).unwrap();
    let counting: Vec<_> = (0..800).filter(|&row| data.weights[row] > 0.0).collect();
    let pick = |values: &[f64]| counting.iter().map(|&row| values[row]).collect::<Vec<_>>();
    let (table, labels, weights) =
        (data.table.select(Axis(0), &counting), pick(&data.labels), pick(&data.weights));
    assert_eq!(params.fit(Dataset::new(&table, &labels).weighted(&weights)).unwrap(), weighted);

    let offsets: Vec<_> = data.table.column(1).iter().map(|value| 3.0 + 50.0 * value).collect();
    let shifted: Vec<_> =
        data.labels.iter().zip(&offsets).map(|(label, offset)| label + offset - 3.0).collect();
    let model = params.fit(Dataset::new(&data.table, &shifted).with_offsets(&offsets)).unwrap();
    let errors = raw_scores(&model, &data.table)
        .into_iter()
        .zip(&data.labels)
        .map(|(raw, label)| (raw + 3.0 - label).abs());
    assert!(errors.sum::<f64>() / 800.0 < 0.4);
}

#[test]
fn the_same_bits_on_any_threads_and_ranks() {
    let data = with_categories(300, 30, 1);
    let groups: Vec<_> = (0..300).map(|row| row / 7).collect();
    let params = automatic("leaves=4 learning_rate=0.5");
    let fit = |rows: std::ops::Range<usize>, cluster: &dyn Cluster| {
        let own = Dataset::new(data.table.slice(s![rows.clone(), ..]), &data.labels[rows.clone()]);
        let training = Training::new(&params).cluster(cluster).groups(&groups[rows.clone()]);
        let trained = training.fit(own.weighted(&data.weights[rows])).unwrap();
        (bits(&trained.model), trained.choice)
    };
    let alone = on_threads(1, || fit(0..300, &Alone));
    assert!(on_threads(5, || fit(0..300, &Alone)) == alone);
    let cuts = [0, 101, 101, 300];
    let sharded = on_ranks(3, |rank| fit(cuts[rank.rank()]..cuts[rank.rank() + 1], rank));
    assert!(sharded.iter().all(|found| *found == alone));
}

#[test]
fn it_resumes_from_any_checkpoint() {
    let (params, data) = (automatic(""), with_categories(300, 30, 1));
    let (rows, saved) = (Dataset::new(&data.table, &data.labels), RefCell::new(Vec::new()));
    let save =
        |state: &Checkpoint| serde_json::to_string(state).map(|text| saved.borrow_mut().push(text));
    let whole = Training::new(&params).checkpoint_every(15, save).fit(rows).unwrap();
    assert_eq!(whole, fit(&params, rows));
    let saved = saved.into_inner();
    assert!(saved.len() >= 3);
    let load = |text: &String| serde_json::from_str::<Checkpoint>(text).unwrap();
    for text in [&saved[0], &saved[saved.len() / 2], &saved[saved.len() - 1]] {
        let resumed = Training::new(&params).resume(load(text)).fit(rows).unwrap();
        assert!(bits(&resumed.model) == bits(&whole.model) && resumed.choice == whole.choice);
    }

    // The saved trees are used, and not grown again.
    let (head, tail) = saved[0].split_at(saved[0].find("\"members\"").unwrap());
    let forged = head.to_owned() + &tail.replace("\"value\":-", "\"value\":");
    assert_ne!(Training::new(&params).resume(load(&forged)).fit(rows).unwrap().model, whole.model);
    let refusal = |training: Training| training.resume(load(&saved[0])).fit(rows).unwrap_err();
    let groups: Vec<_> = (0..300).map(|row| row / 2).collect();
    assert!(matches!(refusal(Training::new(&params.plain())), Error::ParametersClash(..)));
    assert!(matches!(
        refusal(Training::new(&params).groups(&groups)),
        Error::CheckpointMismatch("training rows")
    ));
}

#[test]
fn cancelling_gives_the_blend_so_far() {
    let (params, data) = (automatic(""), with_categories(400, 30, 1));
    let training = Training::new(&params).on_status(|status| {
        assert!(status.best_trial.is_some());
        if status.rounds < 15 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let trained = training.fit(Dataset::new(&data.table, &data.labels)).unwrap();
    assert_eq!(trained.ending, Ending::Cancelled);
    assert!(loss(&params, &trained.model, &data) < loss_of_constant(&params, &data, &data) / 3.0);
}

#[test]
fn cross_validation_chooses_anew_for_each_fold() {
    let (params, data) = (automatic("effort=low"), with_categories(600, 30, 1));
    let binned = Dataset::new(&data.table, &data.labels).bin(&params.bins).unwrap();
    let rows = Dataset::new(&*binned, &data.labels);
    let folds = Folds::draw(Scheme::Folds(3), &params, rows, None).unwrap();
    let found = Training::new(&params).cross_validate(rows, &folds).unwrap();
    let without_first = params.fit(folds.split(0, rows).unwrap()[0].dataset()).unwrap();
    let expected = raw_scores(&without_first, &data.table);
    for (row, _) in folds.of_rows().enumerate().filter(|&(_, fold)| fold == Some(0)) {
        assert_eq!(found.scores[row], expected[row]);
    }
    assert!(found.folds.len() == 3 && found.history[0].metrics[0] < 0.3);
}
