//! `predict` with explanations and leaf indices.

use crate::support::Folder;
use crate::train::{CHURN, column, numbers, table};

fn header(csv: &str) -> Vec<&str> {
    csv.lines().next().unwrap().split(',').collect()
}

/// Asserts that the columns with this `prefix` add up to `raw`, from `expected`.
#[track_caller]
fn assert_parts(csv: &str, prefix: &str, expected: &str, raw: &str) {
    let mut sums = numbers(csv, expected);
    for name in header(csv).into_iter().filter(|name| name.starts_with(prefix)) {
        sums.iter_mut().zip(numbers(csv, name)).for_each(|(sum, part)| *sum += part);
    }
    assert_ne!(sums, numbers(csv, expected));
    assert!(
        sums.iter().zip(numbers(csv, raw)).all(|(sum, raw)| (sum - raw).abs() < 1e-12),
        "{csv}"
    );
}

#[test]
fn the_parts_of_a_score_follow_the_predictions() {
    let folder = Folder::with_samples();
    folder.run(&format!("{CHURN} --model m")).ok();
    let predict = |flags| folder.run(&format!("predict m samples/new-customers.csv {flags}")).ok();
    let explained = predict("--explain --keep id");
    let names = "id,prediction,p_no,p_yes,shap_plan,shap_region,shap_months,shap_monthly_fee,\
                 shap_support_calls,shap_hours_used,expected";
    assert_eq!(header(&explained).join(","), names);
    assert_eq!(column(&explained, "p_yes"), column(&predict(""), "p_yes"));
    let all = predict("--raw --explain --interactions --rounds 30");
    assert_parts(&all, "shap_", "expected", "raw");
    assert_parts(&all, "pair_", "expected", "raw");
    assert_eq!(header(&all)[8..10], ["pair_plan:plan", "pair_plan:region"]);
}

#[test]
fn each_class_has_its_own_columns() {
    let folder = Folder::new();
    let row = |row: usize| {
        format!("{},{},{}", row % 3, row / 3 % 2, ["a", "b", "c"][(row % 3 + row / 3 % 2) % 3])
    };
    folder.pipe("train - --label y --rounds 2 --model m", table("x,z,y", 240, row)).ok();
    let csv = folder
        .pipe("predict m - --raw --explain --interactions --leaf-indices", "x,z\n0,1\n2,0\n")
        .ok();
    for class in ["a", "b", "c"] {
        for stem in ["shap", "pair"] {
            assert_parts(
                &csv,
                &format!("{stem}_{class}_"),
                &format!("expected_{class}"),
                &format!("raw_{class}"),
            );
        }
    }
    assert!(
        header(&csv).join(",").ends_with("pair_c_z:z,leaf_0,leaf_1,leaf_2,leaf_3,leaf_4,leaf_5")
    );
    let leaves = column(&csv, "leaf_0");
    assert!(
        leaves[0] != leaves[1] && leaves.iter().all(|leaf| leaf.parse::<u32>().is_ok()),
        "{csv}"
    );
}

#[test]
fn a_wide_sparse_table_is_explained_across_chunks() {
    let folder = Folder::new();
    let line = |row: usize| format!("{} {}:1 20000:{}\n", row % 3 + row % 2, 1 + row % 3, row % 2);
    folder.write("t.svm", (0..120).map(line).collect::<String>());
    folder.run("train t.svm --rounds 3 --model m").ok();
    let csv = folder.run("predict m t.svm --raw --explain").ok();
    let lines: Vec<_> = csv.lines().collect();
    assert_eq!((lines.len(), header(&csv).len(), header(&csv)[1]), (121, 20_002, "shap_Column_1"));
    assert!((1..115).all(|row| lines[row] == lines[row + 6]) && lines[1] != lines[2]);
    folder
        .run("predict m t.svm --interactions --out p.csv")
        .fails(&["20000 features", "the limit"]);
    assert_eq!(folder.names("."), ["m", "t.svm"]);
}

#[test]
fn a_model_without_counts_and_a_repeated_name_are_refused() {
    let folder = Folder::with_samples();
    folder.run(&format!("{CHURN} --rounds 2 --model m")).ok();
    folder.run("export m m.txt").ok();
    let text = String::from_utf8(folder.read("m.txt")).unwrap();
    let lines = text
        .lines()
        .filter(|line| !line.starts_with("leaf_count") && !line.starts_with("tree_sizes"));
    folder.write("bare.txt", lines.collect::<Vec<_>>().join("\n"));
    let predict =
        |flags| folder.run(&format!("predict bare.txt samples/new-customers.csv {flags}"));
    predict("--explain").fails(&["bare.txt", "leaf_count", "tree 0"]);
    assert!(header(&predict("--leaf-indices").ok()).contains(&"leaf_1"));

    folder
        .pipe("train - --label y --model m", table("x,y", 90, |row| format!("{},{row}", row % 3)))
        .ok();
    folder
        .pipe("predict m - --explain --keep shap_x", "x,shap_x\n1,2\n")
        .fails(&["two columns named \"shap_x\""]);
}
