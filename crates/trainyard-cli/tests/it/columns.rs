//! The flags and messages for typed columns. `trainyard-tabular` tests what they lead to.

use crate::support::Folder;
use crate::train::{CHURN, column, numbers, table};

const EXACT: &str = "--label y --model m --rounds 1 --learning-rate 1 --objective l2";

fn rounded(csv: String) -> Vec<f64> {
    numbers(&csv, "prediction").into_iter().map(f64::round).collect()
}

#[test]
fn dates_are_reported_and_doubt_names_the_flag() {
    let folder = Folder::new();
    folder
        .write("t.csv", table("day,y", 120, |row| format!("0{}/03/2024,{}", row % 3 + 1, row % 3)));
    folder.run(&format!("train t.csv {EXACT}")).fails(&[
        "t.csv, line 2",
        "01/03/2024",
        "--dates dmy",
    ]);
    let report = folder.run(&format!("train t.csv {EXACT} --dates dmy --json")).json();
    assert_eq!(report["columns"][0]["type"], "date");
    assert_eq!(
        rounded(folder.pipe("predict m -", "day\n02/03/2024\n2030-01-01\n").ok()),
        [1.0, 2.0]
    );
    assert!(folder.run("bins t.csv --dates mdy").ok().contains("2024-01-03 to 2024-03-03"));
}

#[test]
fn an_id_is_left_out_with_a_note_and_can_be_kept_in_the_output() {
    let folder = Folder::new();
    folder.write("t.csv", table("id,x,y", 120, |row| format!("c{row},{},{}", row % 2, row % 2)));
    let run = folder.run(&format!("train t.csv {EXACT} --json"));
    assert!(
        run.stderr.contains("\"id\" is left out") && run.stderr.contains("--categorical keeps it")
    );
    assert_eq!(run.json()["columns"][2], serde_json::json!({"name": "id", "type": "ignored"}));
    let csv = folder.pipe("predict m - --keep id", "x,id\n1,007\n0,c5\n").ok();
    assert!(csv.starts_with("id,prediction\n"), "{csv}");
    assert_eq!(column(&csv, "id"), ["007", "c5"]);
    folder
        .run(&format!("train t.csv {EXACT} --ignore x"))
        .fails(&["\"id\" looks like ids", "--categorical"]);
}

#[test]
fn totals_and_libsvm_indices_name_their_flags() {
    let folder = Folder::new();
    folder
        .pipe(
            &format!("train - {EXACT}"),
            table("kind,x,y", 80, |row| format!("a,{0},{0}", row % 2)),
        )
        .ok();
    let totals = "kind,x\na,0\ntotal,1\n";
    folder.pipe("predict m -", totals).fails(&["line 3", "--keep-totals"]);
    assert_eq!(rounded(folder.pipe("predict m - --keep-totals", totals).ok()), [0.0, 1.0]);

    folder
        .pipe(
            "train - --model m --objective l2 --learning-rate 1",
            table("", 80, |row| format!("{0} 0:{0} 1:5", row % 2)),
        )
        .ok();
    folder.pipe("predict m -", "0 1:1 2:5\n").fails(&["counted from 1", "--first-index"]);
    assert_eq!(rounded(folder.pipe("predict m - --first-index 1", "0 1:1 2:5\n").ok()), [1.0]);
}

#[test]
fn a_quantile_model_goes_on_with_its_own_alpha() {
    let folder = Folder::with_samples();
    let train = |flags: &str| {
        folder.run(&format!("{} {flags}", CHURN.replace("churned", "months"))).ok();
    };
    train("--objective quantile --alpha 0.2 --rounds 4 --model whole");
    train("--objective quantile --alpha 0.2 --rounds 2 --model half");
    for flags in ["", "--objective quantile"] {
        train(&format!("--rounds 2 --model m --continue-from half {flags}"));
        assert!(folder.read("m") == folder.read("whole"), "{flags}");
    }
}
