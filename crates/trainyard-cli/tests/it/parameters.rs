//! Parameters under LightGBM's names.

use crate::support::Folder;

const TRAIN: &str = "train samples/customers.csv --label churned --ignore id";

#[test]
fn set_gives_the_model_of_the_flags() {
    let folder = Folder::with_samples();
    let model = |flags: &str| {
        folder.run(&format!("{TRAIN} --model m {flags}")).ok();
        folder.read("m")
    };
    let by_flags = model("--objective multiclass --rounds 4 --row-fraction 0.6 --seed 3 --l2 2");
    let by_names = "--set objective=softmax --set num_class=2 --set n_estimators=4 --l2 2 \
                    --set subsample=0.6 --set bagging_freq=1 --set random_state=3 --set max_depth=-1";
    assert!(model(by_names) == by_flags);
    assert!(model(&by_names.replace("state=3", "state=4")) != by_flags);
}

#[test]
fn a_setting_that_cannot_be_obeyed_is_not_passed_over() {
    let folder = Folder::with_samples();
    let run = |flags: &str| folder.run(&format!("{TRAIN} --model m {flags}"));
    run("--set num_leavs=3").fails(&["num_leavs", "num_leaves?"]);
    run("--set subsample=2").fails(&["subsample must be"]);
    run("--rounds 3 --set n_estimators=4").fails(&["rounds and n_estimators"]);
    run("--set monotone_constraints=1,0").fails(&["--increasing"]);
    run("--set categorical_feature=1").fails(&["--categorical"]);
    let noted = run("--objective multiclass --set num_class=3 --rounds 1");
    assert!(noted.stderr.contains("the labels have 2 classes"), "{noted:?}");
}

#[test]
fn lightgbms_names_as_flags_lead_to_ours() {
    let folder = Folder::new();
    for (arguments, ours) in [
        ("train --subsample 0.5", "'--row-fraction'"),
        ("--threads 1 train --n-estimators=9", "'--rounds'"),
        ("train --num_leaves 9", "'--leaves'"),
        ("train --monotone-constraints 1", "'--increasing' or '--decreasing'"),
        ("bins --min-data-in-bin 9", "'--min-rows-per-bin'"),
    ] {
        let run = folder.run(arguments);
        assert!(run.code == Some(2) && run.stderr.ends_with(&format!("{ours}\n")), "{run:?}");
    }
    assert!(!folder.run("bins --n-estimators 9").stderr.contains("--rounds"));
}
