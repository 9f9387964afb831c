//! Trains beside LightGBM itself, through `lightgbm_peer.py`.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use ndarray::{Array2, s};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use trainyard_boost::{Dataset, Model, Parameter, Params, Training};

use crate::support::{pairs, queries, sample};

fn ask<Answer: DeserializeOwned>(task: &str, cases: impl Iterator<Item = Value>) -> Vec<Answer> {
    let python = std::env::var_os("TRAINYARD_PYTHON").expect("set TRAINYARD_PYTHON");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/training/lightgbm_peer.py");
    let mut command = Command::new(python);
    command.args([script, task]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut peer = command.spawn().unwrap();
    let question = serde_json::to_vec(&cases.collect::<Vec<_>>()).unwrap();
    std::io::copy(&mut &question[..], &mut peer.stdin.take().unwrap()).unwrap();
    let answer = peer.wait_with_output().unwrap();
    assert!(answer.status.success());
    serde_json::from_slice(&answer.stdout).unwrap()
}

#[derive(Deserialize)]
struct Answer {
    model: String,
    raw: Vec<f64>,
    predictions: Vec<f64>,
    metrics: Vec<(String, f64)>,
}

/// A table of so few values that both bin it alike. The first half is trained on.
struct Case {
    text: String,
    params: Params,
    table: Array2<f64>,
    labels: Vec<f64>,
    weights: Option<Vec<f64>>,
    offsets: Option<Vec<f64>>,
    queries: Vec<usize>,
    seen: usize,
}

impl Case {
    /// `text` may begin with `weighted` or `offset`.
    fn new(text: &str, seen: usize) -> Self {
        let (is_weighted, has_offsets) = (text.starts_with("weighted"), text.starts_with("offset"));
        let text = text.trim_start_matches("weighted").trim_start_matches("offset").to_owned();
        let params = Params::from_lightgbm(pairs(&text)).unwrap();
        let data = sample(2 * seen, params.objective, 1 + params.seed);
        let single = |&value: &f64| f64::from(value as f32);
        let weights: Vec<_> = data.weights.iter().map(|weight| single(&(weight + 0.5))).collect();
        Self {
            table: data.table.slice(s![.., ..5]).mapv(|x| (x.max(-0.75) * 12.0).floor()),
            labels: data.labels.iter().map(single).collect(),
            offsets: has_offsets.then(|| weights.iter().map(|weight| weight / 4.0).collect()),
            weights: is_weighted.then_some(weights),
            queries: queries(seen),
            text,
            params,
            seen,
        }
    }

    fn rows(&self) -> Vec<Vec<f64>> {
        self.table.rows().into_iter().map(|row| row.to_vec()).collect()
    }

    fn question(&self) -> Value {
        let Self { labels, weights, offsets, queries, seen, .. } = self;
        let settings: BTreeMap<_, _> = pairs(&self.text).collect();
        json!({
            "settings": settings, "table": self.rows(), "labels": labels, "weights": weights,
            "offsets": offsets, "queries": queries, "seen": seen,
        })
    }

    /// Half 0 or 1.
    fn half(&self, half: usize) -> Dataset<'_> {
        let rows = half * self.seen..(half + 1) * self.seen;
        let data = Dataset::new(self.table.slice(s![rows.clone(), ..]), &self.labels[rows.clone()]);
        let data = self.weights.as_ref().map_or(data, |all| data.weighted(&all[rows.clone()]));
        self.offsets
            .as_ref()
            .map_or(data, |all| data.with_offsets(&all[rows]))
            .with_queries(&self.queries)
    }

    fn of_half(&self, half: usize, raw: &[f64]) -> Vec<f64> {
        raw.chunks(self.seen).skip(half).step_by(2).flatten().copied().collect()
    }

    fn our_raw(&self) -> Vec<f64> {
        let model = self.params.fit(self.half(0)).unwrap();
        model.predict_raw(&self.table).unwrap().t().iter().copied().collect()
    }
}

fn train_both(texts: &[&str], common: &str, seen: usize) -> Vec<(Case, Answer)> {
    let cases: Vec<_> =
        texts.iter().map(|text| Case::new(&format!("{text} {common}"), seen)).collect();
    let answers = ask("train", cases.iter().map(Case::question));
    assert_eq!(answers.len(), cases.len());
    cases.into_iter().zip(answers).collect()
}

fn distance(ours: &[f64], theirs: &[f64]) -> f64 {
    assert!(!ours.is_empty() && ours.len() == theirs.len());
    ours.iter()
        .zip(theirs)
        .map(|(a, b)| (a - b).abs() / b.abs().max(1.0))
        .max_by(f64::total_cmp)
        .unwrap()
}

#[test]
#[ignore = "needs TRAINYARD_PYTHON, with lightgbm"]
fn real_lightgbm_grows_the_same_trees() {
    let texts = [
        "objective=tweedie",
        "weighted objective=tweedie tweedie_variance_power=1.1",
        "offset objective=tweedie",
        "weighted objective=gamma",
        "objective=poisson poisson_max_delta_step=0.2",
        "objective=huber alpha=0.5",
        "weighted objective=fair fair_c=2",
        "weighted objective=xentropy",
        "objective=xentlambda",
        "weighted objective=xentlambda",
        "objective=binary sigmoid=2 scale_pos_weight=3",
        "weighted objective=binary is_unbalance=true",
        "offset objective=binary",
        "objective=ova num_class=3 sigmoid=0.5 is_unbalance=true",
        "objective=regression reg_sqrt=true",
        "objective=regression boost_from_average=false",
        "objective=lambdarank",
        "weighted objective=lambdarank lambdarank_truncation_level=5 sigmoid=2",
        "offset objective=lambdarank lambdarank_norm=false label_gain=0,1,2,4,9",
        "objective=regression path_smooth=40",
        "objective=regression interaction_constraints=[0,1],[1,2,3]",
        "objective=regression boosting=dart drop_rate=1 skip_drop=0 uniform_drop=true boost_from_average=false",
        "objective=regression boosting=dart drop_rate=1 skip_drop=0 uniform_drop=true xgboost_dart_mode=true boost_from_average=false",
    ];
    let found = train_both(&texts, "num_iterations=3 num_leaves=6 min_data_in_leaf=1", 2000);
    let distances =
        found.iter().map(|(case, theirs)| (distance(&case.our_raw(), &theirs.raw), &case.text));
    assert_eq!(distances.filter(|(distance, _)| *distance > 1e-4).collect::<Vec<_>>(), []);
}

#[test]
#[ignore = "needs TRAINYARD_PYTHON, with lightgbm"]
fn real_lightgbm_does_no_better_with_chance_or_quantiles() {
    let texts = [
        "objective=mape",
        "objective=xendcg",
        "extra_trees=true",
        "feature_fraction_bynode=0.5",
        "data_sample_strategy=goss",
        "boosting=dart",
        "boosting=rf bagging_fraction=0.6 bagging_freq=1",
        "objective=binary pos_bagging_fraction=0.9 neg_bagging_fraction=0.5 bagging_freq=5",
    ];
    let mut sums = [[0.0; 2]; 8];
    for seed in 1..5 {
        let found = train_both(
            &texts,
            &format!("num_iterations=80 num_leaves=15 seed={seed} eval_at=10"),
            4000,
        );
        for ((case, theirs), sums) in found.iter().zip(&mut sums) {
            let metric = case.params.metrics[0];
            for (sum, raw) in sums.iter_mut().zip([&case.our_raw(), &theirs.raw]) {
                let value =
                    case.params.measure(metric, case.half(1), &case.of_half(1, raw)).unwrap();
                *sum += if metric.is_higher_better() { value.recip() } else { value };
            }
        }
    }
    let ratios: Vec<_> =
        texts.iter().zip(sums).map(|(text, [ours, theirs])| (text, ours / theirs)).collect();
    assert!(ratios.iter().all(|(_, ratio)| (0.5..1.03).contains(ratio)), "{ratios:#?}");
}

#[test]
#[ignore = "needs TRAINYARD_PYTHON, with lightgbm"]
fn real_lightgbm_measures_and_names_alike() {
    let texts = [
        "weighted objective=gamma alpha=0.3 fair_c=2 tweedie_variance_power=1.2 metric=l2,l1,rmse,r2,quantile,mape,huber,fair,poisson,gamma,gamma_deviance,tweedie",
        "weighted objective=binary sigmoid=2 metric=binary,binary_error,auc,average_precision,xentropy,kldiv,mse",
        "weighted objective=xentlambda",
        "objective=xentropy metric=kldiv,xentlambda,auc",
        "objective=multiclass num_class=3 metric=softmax,multi_error,auc_mu",
        "weighted objective=ova num_class=4 multi_error_top_k=2 metric=multi_error,ova,auc_mu",
        "objective=lambdarank eval_at=70,1,5 label_gain=0,1,5,6,9 metric=ndcg,map",
        "objective=xendcg",
        "objective=rmse reg_sqrt=true",
        "objective=mae",
        "offset objective=poisson",
        "objective=custom metric=l2,huber,auc,binary_error,binary_logloss",
    ];
    let mut faults = Vec::new();
    for (case, theirs) in train_both(&texts, "num_iterations=5", 1000) {
        let (params, scores) = (&case.params, case.of_half(0, &theirs.raw));
        assert_eq!(params.metrics.len(), theirs.metrics.len(), "{}", case.text);
        for (&metric, (name, value)) in params.metrics.iter().zip(&theirs.metrics) {
            let measure =
                if case.text.contains("custom") { Params::measure_raw } else { Params::measure };
            let ours = measure(params, metric, case.half(0), &scores).unwrap();
            if metric.lightgbm_name(params.objective) != *name
                || distance(&[ours], &[*value]) > 1e-6
            {
                faults.push(format!("{}: {metric} is {ours}, {name} is {value}", case.text));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// LightGBM rounds some numbers to `f32` or to six digits.
fn assert_alike(ours: &Value, theirs: &Value, path: &str) {
    match (ours, theirs) {
        (Value::Object(a), Value::Object(b)) => {
            assert!(
                a.keys().eq(b.keys()),
                "{path}: {:?}",
                (a.keys().collect::<Vec<_>>(), b.keys().collect::<Vec<_>>())
            );
            a.iter()
                .for_each(|(key, value)| assert_alike(value, &b[key], &format!("{path}.{key}")));
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).for_each(|(a, b)| assert_alike(a, b, path))
        }
        (Value::Number(a), Value::Number(b)) => {
            assert!(
                distance(&[a.as_f64().unwrap()], &[b.as_f64().unwrap()]) < 1e-5,
                "{path}: {a}, {b}"
            );
        }
        _ => assert_eq!(ours, theirs, "{path}"),
    }
}

#[test]
#[ignore = "needs TRAINYARD_PYTHON, with lightgbm"]
fn real_lightgbm_models_load_go_on_export_and_dump() {
    let objectives = "regression l1 quantile huber fair mape poisson gamma tweedie binary xentropy xentlambda lambdarank xendcg";
    let plain = objectives.split(' ').map(|name| format!("objective={name}"));
    let roots = "regression l1 quantile fair mape"
        .split(' ')
        .map(|name| format!("objective={name} reg_sqrt=true"));
    let others = [
        "objective=ova num_class=3 sigmoid=2",
        "objective=binary sigmoid=0.5 boosting=dart skip_drop=0 drop_rate=0.5",
        "objective=multiclass num_class=3 boosting=rf feature_fraction=0.5",
        "objective=regression min_data_in_leaf=5000 feature_pre_filter=false",
    ];
    let texts: Vec<_> = plain.chain(roots).chain(others.map(String::from)).collect();
    let texts: Vec<_> = texts.iter().map(String::as_str).collect();
    let mut exports = Vec::new();
    for (case, theirs) in train_both(&texts, "num_iterations=4", 500) {
        let model = Model::from_lightgbm(&theirs.model).unwrap();
        let predictions = model.predict(&case.table).unwrap();
        assert!(
            distance(predictions.as_slice().unwrap(), &theirs.predictions) < 1e-12,
            "{}",
            case.text
        );
        let params = Params { rounds: 5, ..Params::of_model(&model).unwrap() };
        let training = Training::new(&params).continue_from(model).training_metrics();
        let trained = training.fit(case.half(0)).unwrap();
        let history = &trained.histories[0].1;
        assert!(history[5].metrics[0] < history[0].metrics[0], "{}", case.text);
        exports.push((case, trained.model));
    }
    let mut case = Case::new("categorical_feature=3 min_data_per_group=5 num_iterations=3", 500);
    exports.push((Case::new("", 500), case.params.fit(case.half(0)).unwrap()));
    case.params.tree.split.min_rows = 5000;
    exports.push((Case::new("", 500), case.params.fit(case.half(0)).unwrap()));
    let questions = exports
        .iter()
        .map(|(case, model)| json!({"model": model.to_lightgbm().unwrap(), "table": case.rows()}));
    for ((case, model), theirs) in exports.iter().zip(ask::<Value>("load", questions)) {
        let predictions = Vec::<f64>::deserialize(&theirs["predictions"]).unwrap();
        assert!(
            distance(model.predict(&case.table).unwrap().as_slice().unwrap(), &predictions) < 1e-12,
            "{}",
            case.text
        );
        assert_alike(
            &serde_json::from_str(&model.to_lightgbm_json().unwrap()).unwrap(),
            &theirs["dump"],
            &case.text,
        );
    }
}

#[test]
#[ignore = "needs TRAINYARD_PYTHON, with lightgbm"]
fn real_lightgbm_has_no_parameter_or_default_that_we_lack() {
    #[derive(Deserialize)]
    struct Parameters {
        names: BTreeMap<String, Vec<String>>,
        defaults: Vec<(String, String)>,
    }
    let Parameters { names, defaults } = ask("parameters", [json!({})].into_iter()).remove(0);
    assert!(names.len() > 140 && defaults.len() > 100);
    for (main, aliases) in &names {
        aliases
            .iter()
            .for_each(|alias| assert_eq!(Parameter::lightgbm_main_name(alias), Some(&**main)));
    }
    let spelled_out =
        Params::from_lightgbm(defaults.iter().map(|(name, value)| (&**name, &**value))).unwrap();
    let mut expected = Params::from_lightgbm([]).unwrap();
    (expected.seeds, expected.bins.seed) = (spelled_out.seeds.clone(), spelled_out.bins.seed);
    expected.tree.histogram_bytes = usize::MAX;
    assert_eq!(spelled_out, expected);
}
