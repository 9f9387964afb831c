//! Later tables are read as the model's own was.

use arrow_array::{Float64Array, Int64Array};
use trainyard_boost::model::Categories;
use trainyard_boost::{Objective, Params};
use trainyard_io::snapshot::{self, Kind};
use trainyard_tabular::{Error, Fit, Options, Predictor, Roles, fit};

use crate::support::*;

#[test]
fn a_table_and_the_models_encoder_agree() {
    let model = learn(repeated("x,y", &["no,1", "yes,2", "Ko\u{308}ln,3", "7,4", "True,5"]));
    let encoder = model.model().schema().categorical[&0].encoder();
    for (cell, expected) in [("No", 1.0), ("no ", 1.0), ("Köln", 3.0), ("7.0", 4.0), ("TRUE", 5.0)]
    {
        assert_eq!(predicted(&model, text(format!("x\n{cell}\n"))), [expected], "{cell}");
        let mut by_code = [0.0];
        model.model().predict_row(&[encoder(cell)], &mut by_code).unwrap();
        assert_eq!(model.predict_row([("x", cell)]).unwrap(), by_code);
        assert_eq!(rounded(by_code[0]), expected);
    }
}

#[test]
fn two_spellings_of_a_category_are_named() {
    for odd in ["Basic", "basic.", "ｂａｓｉｃ"] {
        let file = csv("x,y", 60, |row| {
            format!("{},1", if row == 9 { odd } else { ["basic", "A+", "A-"][row % 3] })
        });
        let notes =
            said(&regress(file, &Roles::label("y"), Options::default()).unwrap().summary.notes);
        assert!(
            notes.contains("\"basic\"") && notes.contains(odd) && !notes.contains("more"),
            "{notes}"
        );
    }
}

#[test]
fn long_whole_numbers_stay_two_classes() {
    let ids = [1_234_567_890_123_456_789_i64, 1_234_567_890_123_456_790];
    let file = |rows| csv("x,y", rows, |row| format!("{},{}", row % 2, ids[row % 2]));
    let x = array(Float64Array::from([0.0, 1.0].repeat(40)));
    let typed = batch([("x", x), ("y", array(Int64Array::from(ids.repeat(40))))]);
    for table in [file(80), file(4000), parquet(&typed)] {
        let (roles, params) = (Roles::label("y"), Params::default());
        let fitted = Fit::new(&roles, &params).validation(file(6)).fit(table).unwrap();
        assert_eq!(fitted.summary.schema.class_names.unwrap(), ids.map(|id| id.to_string()));
        assert!(fitted.trained.history.last().unwrap().metrics[0] < 0.01);
    }
}

#[test]
fn a_code_that_training_never_saw_is_unseen() {
    let dense = repeated("x,y", &["0,0", "1,1", "2,2", "3,3", "4,4"]);
    let model = learn_as(dense, &categorical("y", &["x"]));
    let found = model.predict(text("x\n3\n99\n3.7\nNA\n-1\n")).unwrap();
    let [three, rest @ ..] = found.values.as_slice().unwrap() else { panic!() };
    assert!(rounded(*three) == 3.0 && rest.iter().all(|value| value == &rest[2] && value != three));
    assert!(
        said(&found.notes).contains("\"x\" has a category that the model does not know in 3 row")
    );

    let sparse = csv("# codes", 90, |row| format!("{} 0:{}", row % 3, row % 3 + 2));
    let model = learn_as(sparse, &Roles { categorical: strings(&["0"]), ..Roles::default() });
    let found = model.predict(text("0 0:2\n0 0:2.5\n0 0:nan\n")).unwrap();
    assert!(
        found.values[[1, 0]] == found.values[[2, 0]] && said(&found.notes).contains("in 1 row")
    );
}

#[test]
fn further_training_learns_new_codes() {
    let (roles, params) = (categorical("y", &["x"]), exact());
    let first = learn_as(repeated("x,y", &["1,1.5", "2,2"]), &roles).model().clone();
    let more =
        Fit::new(&roles, &params).continue_from(first).fit(repeated("x,y", &["1,1.5", "9,7"]));
    let model = more.unwrap().trained.model;
    assert_eq!(model.schema().categorical[&0], Categories::SeenCodes(vec![1, 2, 9]));
    assert_eq!(predicted(&Predictor::new(model), text("x\n9\n")), [7.0]);
}

#[test]
fn a_column_that_no_tree_tests_is_not_read() {
    let table = || repeated("empty,same,x,y", &[",5,1,10", ",5,2,20.5"]);
    let model = learn(table());
    for file in ["empty,same,x\nwords,more words,2\n", "x\n2\n", "words,more,2\n"] {
        assert_eq!(predicted(&model, text(file)), [20.5], "{file}");
    }
    assert_fails(model.predict(text("empty,same\n1,5\n")), "no column \"x\"");
    let (roles, params) = (Roles::label("y"), exact());
    Fit::new(&roles, &params)
        .validation(text("empty,same,x,y\nword,5,1,10\n"))
        .fit(table())
        .unwrap();
}

#[test]
fn validation_without_the_weights_is_unweighted() {
    let (roles, params) = (Roles { weight: Some("w".into()), ..Roles::label("y") }, exact());
    let fit = Fit::new(&roles, &params).validation(text("x,y\n1,1.5\n1,3.5\n"));
    let fitted = fit.fit(repeated("x,w,y", &["1,3,0.5", "2,1,8"])).unwrap();
    assert_eq!(rounded(fitted.trained.history[0].metrics[0]), 5.0);
    assert!(said(&fitted.summary.notes).contains("no column \"w\", so validation is unweighted"));
}

#[test]
fn a_validation_label_that_is_no_class_is_shown_beside_the_classes() {
    let (roles, params) = (Roles::label("y"), exact());
    let fit = Fit::new(&roles, &params).validation(text("x,y\n1,Low\n1,low.\n"));
    let expected =
        "line 3: the label \"low.\" is none of the classes that training had: \"high\", \"low\"";
    assert_fails(fit.fit(repeated("x,y", &["1,low", "2,high"])), expected);
}

#[test]
fn the_words_for_a_missing_value_are_remembered() {
    let options = Options { missing: Some(strings(&["unknown"])), ..Options::default() };
    let file = repeated("x,country,y", &["1,NA,1", "unknown,NA,2", "1,DE,3"]);
    let model = Predictor::new(regress(file, &Roles::label("y"), options).unwrap().trained.model);
    assert_eq!(predicted(&model, text("x,country\nunknown,NA\n1,NA\n")), [2.0, 1.0]);
}

#[test]
fn the_decimal_mark_is_remembered_for_files_of_the_same_kind() {
    for separator in [";", "\t"] {
        let rows = ["1,25|0|1", "1.250|0|2", "0,5|0|3"].map(|row| row.replace('|', separator));
        let model =
            learn(repeated(&["x", "z", "y"].join(separator), &rows.each_ref().map(String::as_str)));
        let later = |cell: &str| text(format!("x{separator}z\n{cell}{separator}0\n"));
        assert_eq!(
            [predicted(&model, later("1,250")), predicted(&model, later("1.250"))],
            [[1.0], [2.0]]
        );
        assert_eq!(predicted(&model, text("x,z\n1.250,0\n")), [1.0]);
        assert_fails(model.predict_row([("x", "1.250")]), "must be a plain number");
    }
}

#[test]
fn ids_and_free_text_are_left_out_unless_they_are_named() {
    let file =
        |header| csv(header, 60, |row| format!("id-{},{},{}", row.max(3), row % 2, row % 2 * 3));
    let fitted = regress(file("id,x,y"), &Roles::label("y"), Options::default()).unwrap();
    assert_eq!(fitted.summary.schema.feature_names.unwrap(), ["x"]);
    assert!(
        said(&fitted.summary.notes)
            .contains("\"id\" is left out, since its 60 cells hold 57 different")
    );
    assert_eq!(
        learn_as(file("id,x,y"), &categorical("y", &["id"])).model().schema().feature_count,
        2
    );

    // Without names, later tables have the column in the same place.
    assert_eq!(
        predicted(&learn_as(file(""), &Roles::label("2")), text("id-99,1\nid-98,0\n")),
        [3.0, 0.0]
    );
    let only_ids = Roles { ignore: strings(&["x"]), ..Roles::label("y") };
    assert!(matches!(
        regress(file("id,x,y"), &only_ids, Options::default()),
        Err(Error::OnlyIds { .. })
    ));
}

#[test]
fn resuming_reads_the_table_as_the_first_run_did() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("state");
    let row = |row: usize| {
        format!(
            "t{row};{:02}/03/2024;{};{},5",
            row % 28 + 1,
            [" a", "a", "b"][row % 3],
            row % 28 + row % 3
        )
    };
    for (header, label) in [("id;day;kind;y", "y"), ("", "3")] {
        let (table, roles) = (|| csv(header, 200, row), Roles::label(label));
        let params = |rounds| Params { rounds, ..Params::default() };
        Fit::new(&roles, &params(2)).checkpoint_every(2, &path).fit(table()).unwrap();
        let state = snapshot::load(&path, Kind::CHECKPOINT).unwrap();
        let resumed = Fit::new(&roles, &params(5)).resume(state).fit(table()).unwrap();
        assert_eq!(resumed.trained.model, fit(table(), &roles, &params(5)).unwrap().trained.model);
    }
}

#[test]
fn roles_that_contradict_the_model_are_refused() {
    let table = || repeated("x,z,y", &["1,1,1.5", "2,1,2"]);
    let (model, params) = (learn(table()).model().clone(), exact());
    let go_on = |roles: Roles| Fit::new(&roles, &params).continue_from(model.clone()).fit(table());
    assert_fails(
        go_on(Roles { ignore: strings(&["z"]), ..Roles::label("y") }),
        "\"z\" is a feature of the model",
    );
    assert_fails(go_on(categorical("y", &["x"])), "\"x\" holds no categories for the model");
}

#[test]
fn an_objective_in_the_parameters_is_obeyed() {
    let (table, roles) = (|| repeated("x,y", &["1,0", "2,1", "3,2"]), Roles::label("y"));
    let poisson = Params { objective: Objective::Poisson, ..exact() };
    assert_eq!(fit(table(), &roles, &poisson).unwrap().params.objective, Objective::Poisson);
    let fitted = Fit::new(&roles, &exact())
        .objective(Objective::Multiclass { classes: 2 })
        .fit(table())
        .unwrap();
    assert_eq!(fitted.params.objective, Objective::Multiclass { classes: 3 });
    let mut by_index = exact();
    by_index.bins.categorical = vec![0];
    assert!(matches!(fit(table(), &roles, &by_index), Err(Error::ColumnsByIndex)));
}

#[test]
fn a_word_for_a_missing_value_is_not_a_category_in_another_case() {
    let model = learn(repeated("x,y", &["none,1", "some,2.5", ",4"]));
    assert_eq!(predicted(&model, text("x\nNone\nNONE\n")), [4.0, 1.0]);
    let encoder = model.model().schema().categorical[&0].encoder();
    assert!(encoder("None").is_nan() && encoder("NONE") == 0.0);

    let typed = labelled(
        array(arrow_array::StringArray::from(["gone", "Gone", "here"].repeat(40))),
        &[1.0, 2.0, 4.0],
    );
    let options = Options { missing: Some(strings(&["gone"])), ..Options::default() };
    let model = regress(typed.clone(), &Roles::label("y"), options).unwrap().trained.model;
    assert_eq!(predicted(&Predictor::new(model), typed.slice(0, 3)), [1.0, 2.0, 4.0]);
}

#[test]
fn codes_with_grouped_thousands_are_known_in_their_own_table() {
    let table = || repeated("k;y", &["1.000;1,5", "2.000;2,5"]);
    let model = learn_as(table(), &categorical("y", &["k"]));
    assert_eq!(predicted(&model, table())[..2], [1.5, 2.5]);
}
