//! Files that release 0.1.0 wrote go on giving what they gave then. None is ever written again.

use crate::support::{Folder, root};

fn with_golden() -> Folder {
    Folder::with_copy_of(&root().join("crates/trainyard-cli/tests/golden"), "")
}

fn assert_predicts(folder: &Folder, model_and_table: &str, expected: &str) {
    let found = folder.run(&format!("predict {model_and_table}")).ok();
    assert_eq!(found.as_bytes(), folder.read(expected));
}

#[test]
fn a_model_that_took_dates_for_categories_still_does() {
    assert_predicts(&with_golden(), "dates-model-v1.snapshot dates.csv", "dates.expected.csv");
}

#[test]
fn a_model_that_took_times_for_their_stored_integers_still_does() {
    assert_predicts(&with_golden(), "times-model-v1.snapshot times.parquet", "times.expected.csv");
}

#[test]
fn a_checkpoint_on_dates_and_ids_resumes_to_the_model_of_its_run() {
    let folder = with_golden();
    let flags = "--label y --rounds 8 --leaves 6 --min-rows 5 --min-category-group 10";
    folder
        .run(&format!("train dates.csv {flags} --resume dates-checkpoint-v1.snapshot --model m"))
        .ok();
    assert_predicts(&folder, "m dates.csv", "dates.expected.csv");
}
