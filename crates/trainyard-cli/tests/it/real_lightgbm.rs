//! The program beside the real LightGBM, which gets the same files through pandas.

use std::process::Command;

use crate::support::{Folder, Run};
use crate::train::{numbers, table};

/// Runs `pandas_peer.py` on `t.csv`.
fn peer(folder: &Folder, arguments: &str) -> Run {
    let python = std::env::var_os("TRAINYARD_PYTHON").expect("set TRAINYARD_PYTHON");
    let mut command = Command::new(python);
    command.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/pandas_peer.py"));
    command.args(arguments.split(' ')).current_dir(folder.path("")).output().unwrap().into()
}

/// A column `a` that goes through `first`, and `b` through `second`, which both bear on `y`.
fn with_table(first: &[&str], second: &[&str]) -> Folder {
    let folder = Folder::new();
    let row = |row: usize| {
        let (a, b) = (row % first.len(), row / first.len() % second.len());
        format!("{},{},{}.5", first[a], second[b], 3 * a + 10 * (b % 2) + b)
    };
    folder.write("t.csv", table("a,b,y", 1800, row));
    folder
}

#[track_caller]
fn assert_same(folder: &Folder, model: &str, theirs: Run) {
    let ours = numbers(&folder.run(&format!("predict {model} t.csv")).ok(), "prediction");
    assert_eq!(ours, numbers(&theirs.ok(), "prediction"));
    assert!(ours[0] != ours[1], "the first column is not tested");
}

#[test]
#[ignore = "needs LightGBM; `cargo xtask python` runs it"]
fn an_export_predicts_the_same_or_is_refused() {
    for (cells, flags) in [
        (&[" Private", " State", " ?"][..], ""),
        (&["True", "1.0", "x", "y", "z", "w"], ""),
        (&["a ", "b", "a", "Ko\u{308}ln", "Köln", " b"], ""),
        (&["01234", "90210", "NA"], "--categorical a"),
        (&["70000", "90210", "?"], "--categorical a"),
        (&["True", "False", ""], "--categorical a"),
    ] {
        let folder = with_table(cells, &["1", "2"]);
        folder.run(&format!("train t.csv --label y --model m --rounds 5 {flags}")).ok();
        folder.run("export m m.txt").ok();
        assert_same(&folder, "m", peer(&folder, "predict a"));
    }
    let folder = with_table(&["10", "20", "30"], &["1", "2"]);
    folder.run("train t.csv --label y --model m --rounds 5 --categorical a").ok();
    folder.run("export m m.txt").ok();
    assert_same(&folder, "m", peer(&folder, "predict"));
    peer(&folder, "predict a").fails(&["categorical_feature do not match"]);
}

#[test]
#[ignore = "needs LightGBM; `cargo xtask python` runs it"]
fn ordered_categories_predict_as_in_lightgbm() {
    for (first, second, roles) in [
        (&["1", "2", "3"][..], &["0", "1", "2"][..], "a:ordered b:declared"),
        (&["S", "M", "L"], &["0", "1"], "a:ordered"),
        (&["0", "1"], &["S", "M", "L"], "b:ordered"),
        (&["10", "20", "30"], &["0", "1", "2"], "a:category"),
        (&["u", "v", "w"], &["v", "u"], "a:ordered b:category"),
    ] {
        let folder = with_table(first, second);
        let theirs = peer(&folder, &format!("train {roles}"));
        assert_same(&folder, "m.txt", theirs);
    }
}
