//! Reports on arrays, against numbers that are worked out by hand or by a plain loop.

use ndarray::{Array2, Axis};
use serde_json::{Value, json};
use trainyard_boost::model::{Child, Leaf, Node, Output, Rule, Schema, Side, Tree};
use trainyard_boost::{Dataset, Metric, Model, Params};
use trainyard_tabular::evaluate::{Report, Settings};

use crate::support::assert_fails;

fn report(model: &Model, data: Dataset) -> Report {
    Report::new(model, data, &Settings::default()).unwrap()
}

/// Scores -1 for zeros and 1 for ones.
fn stump(output: Output, count: u64) -> Model {
    let rule = Rule::Threshold { threshold: 0.5, missing: Side::Left };
    let (left, right) = (Child::Leaf(0), Child::Leaf(1));
    let node = Node { feature: 0, rule, left, right, gain: 1.0, unsplit: Leaf::default() };
    let leaves = [-1.0, 1.0].map(|value| Leaf { value, weight: 1.0, count });
    let tree = Tree::new(vec![node], leaves.to_vec()).unwrap();
    let mut model = Model::new(Schema::new(1), output).unwrap();
    model.push_round(vec![tree; output.width()]).unwrap();
    model
}

fn column(values: &[f64]) -> Array2<f64> {
    Array2::from_shape_fn((values.len(), 1), |(row, _)| values[row])
}

fn features(rows: usize) -> Array2<f64> {
    Array2::from_shape_fn((rows, 3), |(row, at)| (row * [7, 11, 5][at] % [23, 101, 3][at]) as f64)
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-7, "{found}, not {expected}");
}

#[test]
fn a_weighted_classifier_by_hand() {
    let (table, labels) = (column(&[0.0, 0.0, 1.0, 1.0, 1.0]), [0.0, 1.0, 0.0, 1.0, 0.0]);
    let data = Dataset::new(&table, &labels).weighted(&[4.0, 1.0, 2.0, 3.0, 0.0]);
    let report = report(&stump(Output::Binary { sigmoid: 2.0 }, 5), data);
    let high = 1.0 / (1.0 + (-2.0_f64).exp());
    let expected = [
        (
            "logloss",
            -0.7 * high.ln() - 0.3 * (1.0 - high).ln(),
            -0.4 * 0.4_f64.ln() - 0.6 * 0.6_f64.ln(),
        ),
        ("auc", 17.0 / 24.0, 0.5),
        ("average_precision", 0.75 * 0.6 + 0.25 * 0.4, 0.4),
        ("error", 0.3, 0.4),
    ];
    assert_eq!(report.measures.len(), expected.len());
    for (measure, (name, model, constant)) in report.measures.iter().zip(expected) {
        assert_eq!(measure.name, name);
        assert_near(measure.model, model);
        assert_near(measure.constant, constant);
    }
    let json = report.to_json();
    assert_eq!(json["confusion"]["weights"], json!([[4.0, 2.0], [1.0, 3.0]]));
    let groups = json["outputs"][0]["separation"]["calibration"].as_array().unwrap();
    assert_eq!(groups.len(), 2);
    assert_near(number(&groups[0]["label"]), 0.2);
    assert_near(number(&groups[1]["prediction"]), high);
    assert_eq!(json["sampled_rows"], 4);
    assert!(report.to_string().starts_with("5 rows, weighted; objective binary\n"), "{report}");
}

#[test]
fn the_thinned_curve_has_the_area_of_the_whole_and_the_page_stays_small() {
    let table = features(60_000);
    let label =
        |row: usize| table[[row, 0]] + table[[row, 1]] / 4.0 + (row * row % 37) as f64 > 45.0;
    let labels: Vec<f64> = (0..60_000).map(label).map(f64::from).collect();
    let params = Params::from_settings([("objective", "binary"), ("rounds", "20")]).unwrap();
    let data = Dataset::new(&table, &labels);
    let report = report(&params.fit(data).unwrap(), data);
    let separation = &report.to_json()["outputs"][0]["separation"];
    let (mut area, mut last) = (0.0, [0.0; 2]);
    for cut in separation["curve"].as_array().unwrap() {
        let x = number(&cut["false_positives"]) / number(&separation["negatives"]);
        let y = number(&cut["true_positives"]) / number(&separation["positives"]);
        area += (x - last[0]) * (y + last[1]) / 2.0;
        last = [x, y];
    }
    assert!(last == [1.0; 2] && (area - report.measures[1].model).abs() < 1e-4, "{area}\n{report}");
    assert_eq!(separation["calibration"].as_array().unwrap().len(), 10);
    assert!(report.to_html().len() < 120_000, "{}", report.to_html().len());
}

#[test]
fn every_objective_beats_its_constant_on_its_own_rows() {
    let table = features(600);
    let amounts: Vec<f64> = table.rows().into_iter().map(|x| 1.0 + x[0] + x[1] / 10.0).collect();
    let grades: Vec<f64> = amounts.iter().map(|amount| (amount / 12.0).floor()).collect();
    let truths: Vec<f64> = amounts.iter().map(|&amount| f64::from(amount > 20.0)).collect();
    let shares: Vec<f64> = amounts.iter().map(|amount| amount / 40.0).collect();
    let weights: Vec<f64> = (0..600).map(|row| f64::from(row % 3) / 2.0).collect();
    let cases = [
        ("l2|l1|quantile|quantile alpha=0.1,0.5,0.9|l2 fits_root=true", &amounts, "Residuals"),
        ("poisson|gamma|tweedie|huber|fair|mape", &amounts, "Residuals"),
        ("binary|binary sigmoid=0.5 positive_weight=3", &truths, "ROC"),
        ("cross_entropy|cross_entropy_lambda", &shares, "ROC"),
        ("multiclass classes=3|multiclassova classes=3", &grades, "Confusion"),
        ("lambdarank|rank_xendcg", &grades, "Scores by relevance"),
    ];
    for (objectives, labels, figure) in cases {
        for objective in objectives.split('|') {
            let text = format!("rounds=30 objective={objective}");
            let settings = text.split(' ').map(|setting| setting.split_once('=').unwrap());
            let params = Params::from_settings(settings).unwrap();
            let data = Dataset::new(&table, labels).weighted(&weights);
            let data =
                if params.objective.is_ranking() { data.with_queries(&[20; 30]) } else { data };
            let model = params.fit(data).unwrap();
            let ours = report(&model, data);
            let first = &ours.measures[0];
            assert!(
                Metric::named(&first.name).unwrap().prefers(first.model, first.constant),
                "{ours}"
            );
            assert!(first.constant.is_finite(), "{ours}");
            let page = ours.to_html();
            assert!(
                page.contains(figure) && page.contains("Column_0") && !page.contains("NaN"),
                "{objective}"
            );
            if model.quantiles().is_empty() {
                let imported = Model::from_lightgbm(&model.to_lightgbm().unwrap()).unwrap();
                assert_eq!(report(&imported, data).to_json(), ours.to_json(), "{objective}");
            }
        }
    }
}

#[test]
fn with_exposures_the_constant_is_the_overall_rate() {
    let (table, counts) = (column(&[0.0, 1.0, 1.0, 0.0]), [0.0, 30.0, 2.0, 8.0]);
    let exposures = [0.01, 10.0, 1.0, 100.0_f64];
    let offsets = exposures.map(f64::ln);
    let report =
        report(&stump(Output::Poisson, 5), Dataset::new(&table, &counts).with_offsets(&offsets));
    let loss = |rates: [f64; 4]| {
        let of_row = |row: usize| {
            rates[row] * exposures[row] - counts[row] * (rates[row] * exposures[row]).ln()
        };
        (0..4).map(of_row).sum::<f64>() / 4.0
    };
    let rates = [-1.0, 1.0, 1.0, -1.0].map(f64::exp);
    assert_near(report.measures[0].model, loss(rates));
    assert_near(report.measures[0].constant, loss([40.0 / 111.01; 4]));
    let groups = &report.to_json()["outputs"][0]["residuals"]["calibration"];
    assert_near(number(&groups[3]["prediction"]), 100.0 * rates[3]);
}

#[test]
fn the_features_come_by_the_mean_size_of_their_values_in_a_seeded_sample() {
    let table = features(300);
    let labels: Vec<f64> = table.rows().into_iter().map(|x| x[0] + x[1]).collect();
    let data = Dataset::new(&table, &labels);
    let model = Params { rounds: 10, ..Params::default() }.fit(data).unwrap();
    let sizes = model.shap_values(.., &table).unwrap().abs().mean_axis(Axis(0)).unwrap();
    let features = |sample_rows, seed| {
        let settings = Settings { sample_rows, seed, ..Settings::default() };
        let json = Report::new(&model, data, &settings).unwrap().to_json();
        assert_eq!(json["sampled_rows"], sample_rows.min(300));
        json["outputs"][0]["features"].clone()
    };
    let all = features(1000, 0);
    for (place, feature) in [1, 0].into_iter().enumerate() {
        assert_eq!(all[place]["feature"], format!("Column_{feature}"));
        assert_near(number(&all[place]["mean_absolute_shap"]), sizes[feature]);
    }
    assert!(features(50, 1) == features(50, 1) && features(50, 1) != features(50, 2));
    assert_eq!(features(0, 0), json!([]));
}

#[test]
fn rare_classes_are_taken_together() {
    let labels: Vec<f64> = (0..30).chain(10..30).map(f64::from).collect();
    let table = column(&[0.0; 50]);
    let json = report(&stump(Output::Multiclass { classes: 30 }, 5), Dataset::new(&table, &labels))
        .to_json();
    let classes = json["confusion"]["classes"].as_array().unwrap();
    assert!(classes.len() == 21 && classes[0] == "10" && classes[20].is_null());
    // All classes tie, and the first of them is a rare one.
    assert_eq!([0, 20].map(|line| number(&json["confusion"]["weights"][line][20])), [2.0, 10.0]);
    assert_eq!(json["outputs"].as_array().unwrap().len(), 8);
}

#[test]
fn what_cannot_be_worked_out_is_said() {
    let table = column(&[0.0, 1.0]);
    let zeros = Dataset::new(&table, &[0.0, 0.0]);
    let no_counts = report(&stump(Output::SquaredError, 0), zeros);
    assert!(no_counts.notes[0].contains("tree 0") && no_counts.to_html().contains("not explained"));
    assert!(report(&stump(Output::Poisson, 5), zeros).to_string().contains("n/a"));
    let one_class = report(&stump(Output::Binary { sigmoid: 1.0 }, 5), zeros);
    let unknown = one_class.measures.iter().filter(|measure| measure.model.is_nan());
    assert!(unknown.map(|measure| &measure.name).eq(["auc", "average_precision"]));
    let one_class = one_class.to_html();
    assert!(one_class.contains("need rows both") && !one_class.contains("NaN"));
    for (outputs, first) in [(1, "auc"), (2, "error")] {
        let custom = report(&stump(Output::Raw { outputs }, 5), Dataset::new(&table, &[0.0, 1.0]));
        assert_eq!((&*custom.objective, &*custom.measures[0].name), ("custom", first));
        assert!(custom.to_html().contains("Column_0"));
    }
}

#[test]
fn bad_rows_are_errors() {
    let (table, settings) = (column(&[0.0, 1.0]), Settings::default());
    let good = Dataset::new(&table, &[0.0, 1.0]);
    let wide = Array2::<f32>::zeros((2, 2));
    for output in [Output::Multiclass { classes: 2 }, Output::Raw { outputs: 2 }] {
        let evaluate = |data| Report::new(&stump(output, 5), data, &settings).map_err(Into::into);
        assert_fails(evaluate(Dataset::new(&table, &[0.0, 2.0])), "the label of row 1 is 2");
        assert_fails(evaluate(Dataset::new(&table, &[0.0])), "labels");
        assert_fails(evaluate(Dataset::new(&wide, &[0.0, 1.0])), "2 columns");
        assert_fails(evaluate(good.with_offsets(&[0.0, 0.0])), "offsets");
        assert_fails(evaluate(good.weighted(&[1.0, -1.0])), "weight");
    }
    let ranked = Report::new(&stump(Output::LambdaRank, 5), good, &settings);
    assert_fails(ranked.map_err(Into::into), "needs queries");
}
