//! `train` with offsets, queries, classes of choice and several quantiles.

use crate::support::Folder;

/// Claims are `kind + 1` times the years insured.
fn policies() -> Folder {
    let row = |row: usize| {
        let (kind, years) = (row % 3, 1 + row % 7);
        format!("{kind},{},{}\n", (years as f64).ln(), (kind + 1) * years)
    };
    let folder = Folder::new();
    folder.write(
        "t.csv",
        "kind,log_years,claims\n".to_owned() + &(0..420).map(row).collect::<String>(),
    );
    folder
}

fn numbers(csv: &str) -> Vec<Vec<f64>> {
    let cells = |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect();
    csv.lines().skip(1).map(cells).collect()
}

const INSURE: &str = "train t.csv --label claims --offset log_years --model m";

#[test]
fn an_offset_is_recorded_and_never_left_out() {
    let folder = policies();
    let said =
        folder.run(&format!("{INSURE} --objective tweedie --tweedie-power 1.2 --valid t.csv")).ok();
    assert!(said.contains("1 features") && said.contains("offset"), "{said}");
    folder.write("new.csv", format!("log_years,kind\n{},2\n0,0\n", 100_f64.ln()));
    let rows = numbers(&folder.run("predict m new.csv --explain").ok());
    assert!((rows[0][0] - 300.0).abs() < 0.1 && (rows[1][0] - 1.0).abs() < 0.001, "{rows:?}");
    assert!(((rows[0][1] + rows[0][2]).exp() - rows[0][0]).abs() < 1e-9);
    folder.pipe("predict m -", "kind\n1\n").fails(&["log_years"]);
    folder
        .pipe("predict m -", "kind,log_years\n1,0\n1,-inf\n")
        .fails(&["line 3", "offset is -inf"]);

    let further = folder
        .run("train t.csv --label claims --continue-from m --model m2 --rounds 1 --json")
        .json();
    assert_eq!(further["params"]["loss"]["tweedie_power"], 1.2);
    let flags = "--continue-from m --rounds 1 --objective tweedie --tweedie-power 1.5 --json";
    let changed = folder.run(&format!("train t.csv --label claims --model m3 {flags}")).json();
    assert_eq!(changed["params"]["loss"]["tweedie_power"], 1.5);
    assert!((numbers(&folder.run("predict m2 new.csv").ok())[0][0] - 300.0).abs() < 0.1);
    let report = folder.run("evaluate m t.csv --label claims --metrics mae --json").json();
    assert!(report["metrics"][0]["model"].as_f64().unwrap() < 0.01, "{report}");
}

#[test]
fn offsets_that_cannot_be_used_are_refused() {
    let folder = policies();
    folder.run(&format!("{INSURE} --objective multiclass")).fails(&["several classes"]);
    folder.run(&format!("{INSURE} --weight log_years")).fails(&["both the weight and the offset"]);
    folder.run("train t.csv --label claims --ignore log_years --model plain").ok();
    folder.run(&format!("{INSURE} --continue-from plain")).fails(&["records no offset"]);
    folder.write("t.csv", "kind,log_years,claims\n1,0,1\n2,,3\n");
    folder.run(INSURE).fails(&["line 3", "offset is missing"]);
    folder.write("t.csv", "kind,log_years,claims\n1,0,1\n2,730,3\n");
    folder.run(&format!("{INSURE} --objective poisson")).fails(&["line 3", "730", "logarithm"]);
}

/// Predicts a rate of 2 for every row.
const FROM_LIGHTGBM: &str = "tree\nversion=v4\nnum_class=1\nnum_tree_per_iteration=1\nlabel_index=0\n\
    max_feature_idx=0\nobjective=poisson\nfeature_names=kind\nfeature_infos=[0:2]\n\n\
    Tree=0\nnum_leaves=1\nnum_cat=0\nleaf_value=0.6931471805599453\nleaf_count=420\nshrinkage=1\n\n\
    end of trees\n";

#[test]
fn a_model_of_lightgbm_takes_the_offset_that_it_could_not_record() {
    let folder = policies();
    folder.write("l.txt", FROM_LIGHTGBM);
    let flags = "--label claims --offset log_years --metrics mae --json";
    let report = folder.run(&format!("evaluate l.txt t.csv {flags}")).json();
    // Two kinds in three are off by one claim a year, for four years on average.
    assert!((report["metrics"][0]["model"].as_f64().unwrap() - 8.0 / 3.0).abs() < 1e-6, "{report}");

    folder.run(&format!("{INSURE} --continue-from l.txt --valid t.csv --rounds 200")).ok();
    folder.write("new.csv", format!("log_years,kind\n{},2\n", 100_f64.ln()));
    assert!((numbers(&folder.run("predict m new.csv").ok())[0][0] - 300.0).abs() < 0.1);
}

#[test]
fn further_training_keeps_the_class_weights() {
    let folder = Folder::with_samples();
    let raw = |flags: &str| {
        let train = "train samples/customers.csv --label churned --ignore id --model m";
        folder.run(&format!("{train} {flags}")).ok();
        folder.run("predict m samples/customers.csv --raw").ok()
    };
    for weights in ["1,9", "balanced"] {
        let at_once = raw(&format!("--rounds 4 --class-weights {weights}"));
        raw(&format!("--rounds 2 --class-weights {weights}"));
        assert!(raw("--rounds 2 --continue-from m") == at_once);
    }
}

#[test]
fn several_quantiles_get_a_column_each() {
    let folder = policies();
    folder.run(&format!("{INSURE} --objective quantile --alpha 0.05,0.5,0.95")).ok();
    folder.run("train t.csv --label claims --continue-from m --model m --rounds 2").ok();
    let csv = folder.run("predict m t.csv").ok();
    assert!(csv.starts_with("prediction_0.05,prediction_0.5,prediction_0.95\n"));
    assert!(numbers(&csv).iter().all(|row| row.is_sorted()));
    folder.run("evaluate m t.csv --label claims").ok();
}

#[test]
fn the_positive_class_and_class_weights_can_be_chosen() {
    let folder = Folder::with_samples();
    let train = |flags: &str| {
        folder.run(&format!(
            "train samples/customers.csv --label churned --ignore id --model m --rounds 5 {flags}"
        ))
    };
    let raw = |flags: &str| {
        train(flags).ok();
        numbers(&folder.run("predict m samples/customers.csv --raw").ok()).concat()
    };
    let classes = train("--json").json()["classes"].clone();
    let (usual, turned) = (raw(""), raw(&format!("--positive {}", classes[0].as_str().unwrap())));
    assert!(usual.iter().zip(turned).all(|(usual, turned)| (usual + turned).abs() < 1e-6));
    assert!(
        raw("--class-weights 1,9").iter().sum::<f64>()
            > usual.iter().sum::<f64>() + usual.len() as f64
    );
    train("--positive maybe").fails(&["\"maybe\" is neither"]);
    train("--positive-weight 3").fails(&["binary", "--objective"]);
    train("--objective ova").ok();
    assert!(folder.run("predict m samples/customers.csv").ok().starts_with("prediction,p_"));
}

#[test]
fn columns_interact_only_as_allowed() {
    let folder = policies();
    let error = |flags: &str| {
        let all = format!("train t.csv --label claims --model m --training-metrics --json {flags}");
        folder.run(&all).json()["training"]["loss"].as_f64().unwrap()
    };
    assert!(error("--interact kind,log_years") < 0.01 && error("--interact kind") > 1.0);
}

/// Forty queries of ten rows, as CSV and as LibSVM with and without `qid:`.
fn searches() -> Folder {
    let table = |line: fn(usize, usize, usize) -> String| -> String {
        (0..400)
            .map(|row| line(row / 10, row * 7 % 10 / 3, row * 7 % 10 + row / 10 % 3) + "\n")
            .collect()
    };
    let folder = Folder::new();
    folder.write(
        "t.csv",
        "q,grade,x\n".to_owned() + &table(|query, grade, x| format!("q{query},{grade},{x}")),
    );
    folder.write("ids.svm", table(|query, grade, x| format!("{grade} qid:{query} 0:{x}")));
    folder.write("plain.svm", table(|_, grade, x| format!("{grade} 0:{x}")));
    folder
}

#[test]
fn queries_come_from_a_column_from_qid_or_from_a_file() {
    let folder = searches();
    let rank = |table: &str, roles: &str| {
        folder.run(&format!(
            "train {table} --valid {table} {roles} --objective lambdarank --model m --json"
        ))
    };
    let expected = rank("t.csv", "--label grade --group q").json();
    assert!(expected["validation"]["ndcg@10"].as_f64().unwrap() > 0.95);
    assert_eq!(rank("ids.svm", "").json()["history"], expected["history"]);
    rank("plain.svm", "").fails(&["needs queries", "--group"]);
    folder.write("plain.svm.query", "10\r\n".repeat(39) + "\n1.0e+01\n");
    assert_eq!(rank("plain.svm", "").json()["history"], expected["history"]);
    folder.run("train plain.svm --model plain.svm.query").fails(&["also in use"]);
    folder.write("t.csv.query", "400\n");
    folder.run("evaluate m t.csv --label grade --ignore q --group qq").fails(&["\"qq\""]);

    for (sizes, parts) in [
        ("390\n", ["hold 390 rows", "has 400"]),
        ("390\n11\n", ["line 2", "runs past"]),
        ("1\n-1\n", ["line 2", "\"-1\""]),
    ] {
        folder.write("plain.svm.query", sizes);
        rank("plain.svm", "").fails(&parts);
    }
    folder.write("ids.svm", "1 qid:1 0:1\n0 qid:2 0:2\n0 qid:1 0:3\n");
    rank("ids.svm", "").fails(&["line 3", "began earlier"]);
    folder.run("train ids.svm --model m").ok();
    folder.write("ids.svm", "1 qid:1 0:1\n0 0:2\n");
    rank("ids.svm", "").fails(&["line 2", "no group"]);
    folder.write("ids.svm", "1 qid:1 0:1\n0.5 qid:1 0:2\n");
    rank("ids.svm", "").fails(&["line 2", "label is 0.5"]);
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn real_queries_are_ranked_as_well_as_by_lightgbm() {
    let data =
        std::path::PathBuf::from(std::env::var_os("TRAINYARD_DATA").expect("set TRAINYARD_DATA"));
    let folder = Folder::with_copy_of(&data.join("ranking"), "r");
    let found = folder
        .run("train r/rank.train.gz --valid r/rank.test.gz --objective lambdarank --model m --json")
        .json();
    // LightGBM 4.7.0 reaches 0.72 to 0.75 here, with 15 to 50 leaves.
    assert!(found["validation"]["ndcg@10"].as_f64().unwrap() > 0.71, "{}", found["validation"]);
}
