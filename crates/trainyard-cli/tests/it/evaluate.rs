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
