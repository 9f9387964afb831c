use std::path::PathBuf;

use crate::support::Folder;
use crate::train::{CHURN, column, numbers, table};

/// A folder whose model `m` predicts `10 * a + b` for `a` and `b` from 0 to 2.
fn with_model(header: &str, label: &str) -> Folder {
    let folder = Folder::new();
    let row = |row: usize| format!("{},{},{}", row % 3, row / 3 % 3, row % 3 * 10 + row / 3 % 3);
    let flags = "--rounds 1 --learning-rate 1 --model m";
    folder.pipe(&format!("train - --label {label} {flags}"), table(header, 270, row)).ok();
    folder
}

fn rounded(csv: String) -> Vec<f64> {
    numbers(&csv, "prediction").into_iter().map(f64::round).collect()
}

#[test]
fn classes_come_by_name_with_their_probabilities() {
    let folder = Folder::with_samples();
    folder.run(&format!("{CHURN} --model m")).ok();
    let csv = folder.run("predict m samples/new-customers.csv").ok();
    assert!(csv.starts_with("prediction,p_no,p_yes\n"), "{csv}");
    assert_eq!(column(&csv, "prediction")[..2], ["yes", "no"]);
    let raw = numbers(&folder.run("predict m samples/new-customers.csv --raw").ok(), "raw");
    for ((no, yes), raw) in numbers(&csv, "p_no").into_iter().zip(numbers(&csv, "p_yes")).zip(raw) {
        assert!((no + yes - 1.0).abs() < 1e-15 && ((yes / no).ln() - raw).abs() < 1e-9);
    }

    let labels = ["\"a, b\"", "=cmd()", "c"];
    let text = table("x,y", 90, |row| format!("{},{}", row % 3, labels[row % 3]));
    folder.pipe("train - --label y --model m", text).ok();
    let csv = folder.pipe("predict m -", "x\n0\n1\n2\n").ok();
    let starts = ["prediction,p_=cmd(),\"p_a, b\",p_c", "\"a, b\",", "'=cmd(),0.99", "c,"];
    assert!(csv.lines().zip(starts).all(|(line, start)| line.starts_with(start)), "{csv}");
}

#[test]
fn columns_go_by_name_and_only_without_names_by_position() {
    let named = with_model("a,b b,y", "y");
    assert_eq!(rounded(named.pipe("predict m -", "note, B_b ,A\nx,1,2\n").ok()), [21.0]);
    assert_eq!(rounded(named.pipe("predict m -", "1,2\n").ok()), [12.0]);
    assert_eq!(rounded(named.pipe("predict m - --ignore 0", "7,1,2\n").ok()), [12.0]);
    named.pipe("predict m -", "a,c\n1,2\n").fails(&["no column \"b b\"", "\"a\", \"c\""]);
    named.pipe("predict m -", "1,2,3\n").fails(&["3 columns", "trained on 2"]);
    named.pipe("predict m -", "a,a,b b\n1,2,1\n").fails(&["\"a\""]);
    named.pipe("predict m -", "0 0:1 5:1\n").fails(&["6 columns"]);

    let nameless = with_model("", "2");
    assert_eq!(rounded(nameless.pipe("predict m -", "p,q\n2,1\n").ok()), [21.0]);
    nameless.pipe("predict m -", "p,q,r\n2,1,0\n").fails(&["3 columns", "--ignore"]);
    assert_eq!(rounded(nameless.pipe("predict m -", "0 0:2\n").ok()), [20.0]);
    assert_eq!(rounded(nameless.pipe("predict m -", "0 0:2 9:5\n0 1:1\n").ok()), [20.0, 1.0]);
}

#[test]
fn the_model_decides_how_cells_are_read() {
    let folder = Folder::new();
    for (cells, flags, asked) in [
        (["007", "seven", "eight"], "", "007\n7\nnine\nNA"),
        (["7", "30", "4"], "--categorical x", "7.0\n30\n5\nother"),
        (["-7", "30", "90000000001"], "--categorical x", "-7.0\n30\n5\nNA"),
    ] {
        let row = |row: usize| format!("{},{}", cells[row % 3], [7, 2, 2][row % 3]);
        let flags = format!("--objective l2 --rounds 1 --learning-rate 1 {flags}");
        folder.pipe(&format!("train - --label y --model m {flags}"), table("x,y", 120, row)).ok();
        let csv = folder.pipe("predict m -", format!("x\n{asked}\n")).ok();
        assert_eq!(rounded(csv), [7.0, 2.0, 2.0, 2.0], "{cells:?}");
    }
    let run = with_model("a,b,y", "y").pipe("predict m -", "a,b\n1,high\n");
    assert_eq!(run.stdout, "");
    run.fails(&["line 2", "\"high\""]);
}

#[test]
fn a_row_of_the_models_names_is_the_header() {
    let folder = with_model("2019,2020,y", "y");
    assert_eq!(rounded(folder.pipe("predict m -", "2020,2019\n1,2\n").ok()), [21.0]);
    with_model("1,2,y", "y").pipe("predict m -", "2,1\n1,2\n").fails(&["--header"]);
}

#[test]
fn unseen_categories_are_counted_and_letter_case_is_forgiven() {
    let folder = Folder::new();
    let text = table("x,y", 120, |row| ["yes,7", "no,2", "odd,4"][row % 3].into());
    folder.pipe("train - --label y --model m", text).ok();
    let run = folder.pipe("predict m -", "x\nYes\nNO\nnew\nNA\nnew\n");
    assert!(
        run.stderr.contains("\"x\" has a category that the model does not know in 2 row"),
        "{run:?}"
    );
    assert_eq!(rounded(run.ok())[..2], [7.0, 2.0]);
}

#[test]
fn no_row_is_dropped_or_added_on_a_guess() {
    let folder = with_model("a,b,y", "y");
    let gap = "a,b\n1,1\n,\n2,2\n";
    folder.pipe("predict m -", gap).fails(&["line 3", "--empty-rows"]);
    assert_eq!(rounded(folder.pipe("predict m - --empty-rows skip", gap).ok()), [11.0, 22.0]);
    assert_eq!(rounded(folder.pipe("predict m - --empty-rows keep", gap).ok()), [11.0, 0.0, 22.0]);
    assert_eq!(rounded(folder.pipe("predict m -", "a,b\n1,1\n\n2,2\n,\n").ok()), [11.0, 22.0]);
    assert_eq!(folder.pipe("predict m -", "a,b\n").ok(), "prediction\n");
}

#[test]
fn a_long_table_keeps_its_order_and_a_late_fault_leaves_the_old_file() {
    let folder = with_model("a,b,y", "y");
    let long = table("a,b", 300_000, |row| format!("{},{}", row % 3, row / 1000 % 3));
    let expected: Vec<_> =
        (0..300_000).map(|row| f64::from(row % 3 * 10 + row / 1000 % 3)).collect();
    folder.write("t.csv", &long).run("predict m t.csv --out p.csv --threads 3").ok();
    let written = folder.read("p.csv");
    assert!(rounded(String::from_utf8(written.clone()).unwrap()) == expected);
    let run = folder.run_into_closed_pipe("predict m t.csv");
    assert_eq!((run.code, run.stderr.as_str()), (Some(0), ""));

    folder
        .write("t.csv", long + "1,x\n")
        .run("predict m t.csv --out p.csv")
        .fails(&["line 300002"]);
    assert!(folder.read("p.csv") == written);
}

#[test]
fn fewer_rounds_are_the_shorter_model() {
    let folder = Folder::with_samples();
    folder.run(&format!("{CHURN} --model long --rounds 9")).ok();
    folder.run(&format!("{CHURN} --model short --rounds 4")).ok();
    let predict = |flags| folder.run(&format!("predict {flags} samples/new-customers.csv"));
    assert_eq!(predict("long --rounds 4").ok(), predict("short").ok());
    predict("short --rounds 5").fails(&["the model has 4"]);
}

#[test]
fn bad_model_files_are_named() {
    let folder = with_model("a,b,y", "y");
    let mut model = folder.read("m");
    folder.write("t.csv", "a,b\n1,1\n").write("cut", &model[..model.len() - 9]);
    model[60] ^= 1;
    folder.write("flipped", model).write("text", "tree\nversion=v4\n");
    folder.run("predict cut t.csv").fails(&["cut: the file is cut short"]);
    folder.run("predict flipped t.csv").fails(&["flipped", "damaged"]);
    folder.run("predict text t.csv").fails(&["text: malformed LightGBM model"]);
    folder.run("predict t.csv m").fails(&["t.csv: neither a trainyard model"]);
    folder.run("predict - -").fails(&["only one file"]);
    folder.run("predict m t.csv --out t.csv").fails(&["would replace"]);
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn lightgbm_models_predict_as_in_lightgbm() {
    let data = PathBuf::from(std::env::var_os("TRAINYARD_DATA").unwrap()).join("lightgbm");
    let (folder, data) = (Folder::new(), data.display());
    let single = "regression nan_unseen zero_as_missing categorical single_leaf quantile poisson \
        pandas_categories";
    let cases = single.split(' ').map(|case| (case, "prediction", "prediction")).chain([
        ("binary_nan", "p_1", "prediction"),
        ("binary_sigmoid", "p_1", "prediction"),
        ("multiclass", "p_2", "prediction2"),
        ("single_leaf_mixed", "p_0", "prediction0"),
    ]);
    for (case, ours, theirs) in cases {
        let run = folder.run(&format!("predict {data}/{case}.model.txt {data}/{case}.input.csv"));
        let expected = std::fs::read_to_string(format!("{data}/{case}.expected.csv")).unwrap();
        let (found, expected) = (numbers(&run.ok(), ours), numbers(&expected, theirs));
        assert_eq!(found.len(), expected.len(), "{case}");
        let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-14 * b.abs();
        assert!(found.iter().zip(&expected).all(is_close), "{case}");
    }
}
