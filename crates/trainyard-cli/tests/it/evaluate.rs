use crate::support::Folder;
use crate::train::{CHURN, column, table};

const EVALUATE: &str = "evaluate m samples/customers.csv --label churned";

fn with_churn_model() -> Folder {
    let folder = Folder::with_samples();
    folder.run(&format!("{CHURN} --rounds 5 --model m")).ok();
    folder
}

#[test]
fn the_metrics_are_those_of_validation_and_of_the_predictions() {
    let folder = with_churn_model();
    let json = folder.run(&format!("{EVALUATE} --json --metrics error,auc --rounds 4")).json();
    let predictions = folder.run("predict m samples/customers.csv --keep churned --rounds 4").ok();
    let pairs = column(&predictions, "churned").into_iter().zip(column(&predictions, "prediction"));
    let wrong = pairs.filter(|(label, prediction)| label != prediction).count() as f64;
    assert_eq!(json["metrics"][0]["model"], wrong / 240.0);
    assert_eq!(json["metrics"][1]["constant"], 0.5);
    let confusion = &json["confusion"];
    assert_eq!(confusion["classes"], serde_json::json!(["no", "yes"]));
    assert_eq!(
        confusion["weights"][0][1].as_f64().unwrap() + confusion["weights"][1][0].as_f64().unwrap(),
        wrong
    );

    let text = folder.run(EVALUATE).ok();
    assert!(text.starts_with("240 rows; objective binary\n\nmetric "), "{text}");
    folder.run("export m m.txt").ok();
    assert_eq!(folder.run("evaluate m.txt samples/customers.csv --label churned").ok(), text);
}

#[test]
fn the_page_is_the_same_for_any_threads_and_the_text_comes_too() {
    let folder = with_churn_model();
    let text = folder.run(&format!("{EVALUATE} --html page.html --threads 1")).ok();
    assert_eq!(text, folder.run(EVALUATE).ok());
    let page = folder.run(&format!("{EVALUATE} --html - --threads 3")).ok();
    assert!(page.starts_with("<!DOCTYPE html>") && page.as_bytes() == folder.read("page.html"));
}

#[test]
fn untested_columns_may_be_absent_and_unknown_categories_are_noted() {
    let folder = Folder::new();
    let row = |row: usize| format!("{},1,{}", ["a", "b"][row % 2], row % 2 * 3 + row % 3);
    folder.pipe("train - --label y --model m", table("kind,idle,y", 90, row)).ok();
    let run = folder.pipe("evaluate m - --label y --weight w", "y,kind,w\n1,a,1\n4,new,2\n");
    assert!(run.stderr.contains("\"kind\" has a category that the model does not know in 1 row"));
    assert!(run.ok().starts_with("2 rows, weighted; objective l2"));
}

#[test]
fn bad_input_is_named_and_leaves_no_page() {
    let folder = with_churn_model();
    let fails = |flags: &str, parts| folder.run(&format!("{EVALUATE} {flags}")).fails(parts);
    fails("--weight size --html page.html", &["no column \"size\""]);
    fails("--metrics area", &["no such metric"]);
    fails("--metrics ndcg --html page.html", &["needs queries"]);
    fails("--rounds 6", &["the model has 5"]);
    fails("--html - --json", &["cannot share"]);
    fails("--html samples/customers.csv", &["customers.csv"]);
    folder.run("evaluate m samples/customers.csv").fails(&["give --label"]);
    let rows = String::from_utf8(folder.read("samples/customers.csv")).unwrap();
    let odd = rows.replacen(",no", ",maybe", 1);
    folder
        .pipe("evaluate m - --label churned --html page.html", odd)
        .fails(&["maybe", "none of the classes"]);
    assert_eq!(folder.names("."), ["m", "samples"]);
}

#[test]
fn the_models_offsets_are_read_for_every_output() {
    let folder = Folder::new();
    let row = |row: usize| format!("{},{},{}", row % 2, 100 * row, 100 * row + 10 * (row % 2));
    folder.write("t.csv", table("x,base,y", 120, row));
    for (objective, constant) in [("l2", 5.0), ("quantile --alpha 0.25,0.75", 1.25)] {
        folder
            .run(&format!("train t.csv --label y --offset base --objective {objective} --model m"))
            .ok();
        let json = folder.run("evaluate m t.csv --label y --json").json();
        let value = |name: &str| json["metrics"][0][name].as_f64().unwrap();
        assert!(
            value("model") < 0.01 && (value("constant") - constant).abs() < 1e-4,
            "{}",
            json["metrics"]
        );
        folder.pipe("evaluate m - --label y", "x,y\n1,2\n").fails(&["no column \"base\""]);
    }
}

#[test]
fn a_ranker_is_measured_query_by_query() {
    let folder = Folder::new();
    // The one relevant row is the last of its query's three.
    folder.write(
        "t.csv",
        table("q,x,y", 120, |row| format!("q{},{},{}", row / 3, row % 3, row % 3 / 2)),
    );
    folder.run("train t.csv --label y --group q --objective lambdarank --rounds 3 --model m").ok();
    let json = folder.run("evaluate m t.csv --label y --group q --metrics ndcg@3 --json").json();
    let ndcg = &json["metrics"][0];
    assert_eq!(json["queries"], 40);
    assert_eq!([&ndcg["model"], &ndcg["constant"]], [1.0, 0.5]);
    folder.run("evaluate m t.csv --label y").fails(&["give --group"]);
}
