//! Models that LightGBM wrote, with its own predictions.

use std::path::PathBuf;

use ndarray::{Array2, Axis, concatenate};
use trainyard_boost::Model;
use trainyard_boost::model::Categories;

const CASES: [&str; 13] = [
    "regression",
    "binary_nan",
    "binary_sigmoid",
    "nan_unseen",
    "zero_as_missing",
    "multiclass",
    "categorical",
    "single_leaf",
    "single_leaf_mixed",
    "quantile",
    "poisson",
    "pandas_categories",
    "refuse_lambdarank",
];

fn read(case: &str, file: &str) -> String {
    let folder = PathBuf::from(std::env::var_os("TRAINYARD_DATA").expect("set TRAINYARD_DATA"));
    std::fs::read_to_string(folder.join(format!("lightgbm/{case}.{file}"))).unwrap()
}

fn table(text: &str, parse: impl Fn(usize, &str) -> f64) -> Array2<f64> {
    let cells = text.lines().skip(1).flat_map(|line| line.split(',').enumerate());
    let values: Vec<_> = cells.map(|(column, cell)| parse(column, cell)).collect();
    let rows = text.lines().count() - 1;
    Array2::from_shape_vec((rows, values.len() / rows), values).unwrap()
}

fn check(case: &str, model: &Model) {
    let input = table(&read(case, "input.csv"), |column, cell| {
        model.schema().categorical.get(&column).unwrap_or(&Categories::Codes).encoder()(cell)
    });
    let expected = table(&read(case, "expected.csv"), |_, cell| cell.parse().unwrap());
    let (raw, expected) = expected.view().split_at(Axis(1), model.output().width());
    assert_eq!(model.predict_raw(&input).unwrap(), raw, "{case}");
    let many = concatenate(Axis(0), &[input.view(); 20]).unwrap();
    assert_eq!(model.predict_raw(&many).unwrap(), concatenate(Axis(0), &[raw; 20]).unwrap());
    let mut found = vec![0.0; model.output().width()];
    for (row, expected) in input.rows().into_iter().zip(expected.rows()) {
        model.predict_row(&row.to_vec(), &mut found).unwrap();
        assert!(
            found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-14 * b.abs()),
            "{case}"
        );
    }
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn predictions_match_also_after_saving_again() {
    for case in CASES {
        let model = Model::from_lightgbm(&read(case, "model.txt")).unwrap();
        check(case, &model);
        assert_eq!(Model::from_lightgbm(&model.to_lightgbm().unwrap()).unwrap(), model, "{case}");
        check(case, &serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap());
    }
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn split_counts_match() {
    for case in CASES {
        let text = read(case, "model.txt");
        let model = Model::from_lightgbm(&text).unwrap();
        let listed = text.split_once("feature_importances:").unwrap().1;
        for (name, of) in model.schema().feature_names.iter().flatten().zip(model.importance()) {
            let line = format!("\n{name}={}\n", of.count);
            assert_eq!(listed.contains(&line), of.count > 0, "{case}: {name}");
        }
    }
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn what_we_lack_is_refused_by_name() {
    let error = Model::from_lightgbm(&read("refuse_linear_tree", "model.txt")).unwrap_err();
    assert!(error.to_string().contains("linear_tree"), "{error}");
}
