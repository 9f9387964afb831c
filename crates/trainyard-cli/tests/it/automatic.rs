//! `train` without `--rounds`.

use crate::support::Folder;

const TRAIN: &str = "train samples/customers.csv --label churned --ignore id";

#[test]
fn it_says_what_it_chose_and_expects() {
    let folder = Folder::with_samples();
    let text = folder.run(&format!("{TRAIN} --model m")).ok();
    assert!(
        text.contains("chosen automatically") && text.contains("(240 rows in 5 folds)"),
        "{text}"
    );

    let report = folder.run(&format!("{TRAIN} --model m --leaves 5 --effort low --json")).json();
    let (choice, estimate) = (&report["choice"], &report["choice"]["estimate"]);
    assert!(estimate["model"].as_f64().unwrap() < estimate["constant"].as_f64().unwrap());
    assert_eq!(choice["ingredients"].as_array().unwrap().len(), 1);
    assert_eq!(choice["ingredients"][0]["settings"]["leaves"], 5);
}

#[test]
fn the_model_is_an_ordinary_one_on_any_threads() {
    let folder = Folder::with_samples();
    folder.run(&format!("{TRAIN} --model one --threads 1")).ok();
    folder.run(&format!("{TRAIN} --model three --threads 3")).ok();
    assert!(folder.read("one") == folder.read("three"));
    folder.run("export one exported.txt").ok();
    let predict =
        |model| folder.run(&format!("predict {model} samples/customers.csv --explain")).ok();
    assert_eq!(predict("one"), predict("exported.txt"));
}

#[test]
fn some_flags_ask_for_one_plain_run() {
    let folder = Folder::with_samples();
    for flags in ["--rounds 100", "--early-stopping 5 --holdout 0.2", "--continue-from m"] {
        let report = folder.run(&format!("{TRAIN} --model m --json {flags}")).json();
        assert!(report["choice"].is_null(), "{flags}");
        folder.run(&format!("{TRAIN} --model m --effort high {flags}")).fails(&["effort"]);
    }
}

#[test]
fn a_checkpoint_resumes_as_the_kind_of_run_that_made_it() {
    let folder = Folder::with_samples();
    folder.run(&format!("{TRAIN} --model whole --checkpoint state")).ok();
    folder.run(&format!("{TRAIN} --model resumed --resume state")).ok();
    assert!(folder.read("whole") == folder.read("resumed"));
    folder.run(&format!("{TRAIN} --model m --resume state --rounds 200")).fails(&["automatic"]);

    folder.run(&format!("{TRAIN} --model m --rounds 30 --checkpoint plain")).ok();
    folder.run(&format!("{TRAIN} --model resumed --resume plain")).ok();
    folder.run(&format!("{TRAIN} --model whole --rounds 100")).ok();
    assert!(folder.read("whole") == folder.read("resumed"));
}
