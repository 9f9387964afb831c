//! What `train` measures, and on which rows.

use std::collections::HashMap;

use crate::support::Folder;

/// The label is the `site`'s own, and so can be learned only from rows of the same site.
fn sites() -> Folder {
    let row = |row: usize| format!("s{0},{0},{1}\n", row % 30, row % 30 * 11 % 7 * 10 + row % 4);
    let folder = Folder::new();
    folder.write("t.csv", "site,x,y\n".to_owned() + &(0..900).map(row).collect::<String>());
    folder
}

const TRAIN: &str = "train t.csv --label y --model m";

#[test]
fn folds_keep_groups_whole_and_leave_the_model_alone() {
    let folder = sites();
    let loss = |flags: &str| {
        folder.run(&format!("{TRAIN} --json --rounds 100 {flags}")).json()["held_out"]["metrics"]["loss"]
            .as_f64()
            .unwrap()
    };
    assert!(loss("--ignore site --folds 5") < 3.0 && loss("--ignore site --holdout 0.2") < 3.0);
    let grouped = loss("--group site --folds 5 --held-out out.csv");
    assert!(grouped > 300.0);
    let model = folder.read("m");
    folder.run(&format!("{TRAIN} --ignore site --rounds 100")).ok();
    assert!(model == folder.read("m"));

    let csv = String::from_utf8(folder.read("out.csv")).unwrap();
    assert!(csv.starts_with("row,fold,prediction\n1,"));
    let (mut of_site, mut error) = (HashMap::new(), 0.0);
    for (row, line) in csv.lines().skip(1).enumerate() {
        let cells: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
        assert_eq!(
            [cells[0], cells[1]],
            [row as f64 + 1.0, *of_site.entry(row % 30).or_insert(cells[1])]
        );
        error += (cells[2] - (row % 30 * 11 % 7 * 10 + row % 4) as f64).powi(2) / 900.0;
    }
    assert!((error - grouped).abs() < 1e-9);
    assert_eq!(folder.run(&format!("{TRAIN} --holdout 0.1 --held-out -")).ok().lines().count(), 91);
}

#[test]
fn the_summary_tells_the_best_round_from_the_last() {
    let folder = sites();
    let said = |flags: &str| folder.run(&format!("{TRAIN} --group site {flags}")).ok();
    let short = said("--valid t.csv --valid t.csv --training-metrics --rounds 5");
    for part in [
        "rounds: 5 (cut short by --rounds",
        "\nvalidation: loss",
        "\nvalidation 2: loss",
        "\ntraining: loss",
    ] {
        assert!(short.contains(part), "{short}");
    }
    let long = said("--folds 3 --rounds 100");
    assert!(
        long.contains("rounds: 100\nheld out, the mean of 3 folds: loss")
            && long.contains("at round 1, the best"),
        "{long}"
    );
    let stopped = said("--folds 3 --early-stopping 4");
    assert!(
        stopped.contains("rounds: 1 (the best;") && stopped.contains("at round 5, the last"),
        "{stopped}"
    );
}

#[test]
fn the_share_that_is_reported_is_the_one_that_was_held_out() {
    let said = sites().run(&format!("{TRAIN} --group site --holdout 0.01 --rounds 1")).ok();
    assert!(said.contains("held out, 3.3% of the rows"), "{said}");
}

#[test]
fn a_fold_without_a_class_has_no_place_in_a_mean_of_curves() {
    let folder = Folder::new();
    let row = |row: usize| format!("{row},{}\n", usize::from(row.is_multiple_of(40)));
    folder.write("t.csv", "x,y\n".to_owned() + &(0..120).map(row).collect::<String>());
    let run = |flags: &str| folder.run(&format!("{TRAIN} --rounds 2 {flags}"));
    run("--folds 10 --metrics average_precision").fails(&["average_precision", "only 3 of 10"]);
    run("--holdout 0.05 --metrics auc").fails(&["auc", "only 0 of 1"]);
    run("--folds 4 --objective multiclass --metrics auc_mu").fails(&["only 3 of 4"]);
    run("--folds 3 --metrics auc,average_precision").ok();
    run("--folds 10").ok();
}

#[test]
fn what_cannot_be_held_out_is_refused() {
    let folder = sites();
    let run = |flags: &str| folder.run(&format!("{TRAIN} {flags}"));
    run("--folds 31 --group site").fails(&["30 rows or groups"]);
    run("--holdout 20").fails(&["between 0 and 1"]);
    run("--holdout 0.2 --folds 3").fails(&["cannot be used with"]);
    run("--folds 3 --checkpoint c").fails(&["cannot be used with"]);
    run("--held-out out.csv").fails(&["--folds"]);
    run("--folds 3 --held-out t.csv").fails(&["t.csv"]);
    run("--folds 3 --held-out ./m").fails(&[]);
    folder.write("second.csv", "site,x,y\ns1,1,1\ns1,1,1e99\n");
    run("--valid t.csv --valid second.csv").fails(&["second.csv", "line 3"]);
    assert_eq!(folder.names(""), ["second.csv", "t.csv"]);
}
