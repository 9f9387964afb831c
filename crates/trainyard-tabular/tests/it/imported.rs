//! LightGBM's models predict what LightGBM predicts, and exports hold what pandas reads.

use std::sync::Arc;

use arrow_array::{DictionaryArray, Int8Array, Int64Array, StringArray};
use trainyard_boost::Model;
use trainyard_tabular::predict::Request;
use trainyard_tabular::{Error, Predictor, Roles, Value};

use crate::support::*;

/// Of the columns `size` and `shop`. It predicts 10 if `size` is above 0.5, and 1 more if `shop`
/// is 1, which is a category if `infos` describes it as one.
fn lightgbm(infos: &str, lists: &str) -> Predictor {
    let shop = match infos.ends_with(']') {
        true => "num_cat=0\nthreshold=0.5\ndecision_type=2\nleaf_value=0 1",
        false => {
            "num_cat=1\nthreshold=0\ndecision_type=1\ncat_boundaries=0 1\ncat_threshold=2\nleaf_value=1 0"
        }
    };
    let stump = "num_leaves=2\nleft_child=-1\nright_child=-2";
    let text = format!(
        "tree\nnum_class=1\nmax_feature_idx=1\nobjective=regression\nfeature_names=size shop\n\
         feature_infos={infos}\n\nTree=0\n{stump}\nnum_cat=0\nsplit_feature=0\nthreshold=0.5\n\
         decision_type=2\nleaf_value=0 10\n\nTree=1\n{stump}\nsplit_feature=1\n{shop}\n\n\
         end of trees\n\nparameters:\n[boosting: gbdt]\nend of parameters\n\npandas_categorical:{lists}\n"
    );
    Predictor::new(Model::from_lightgbm(&text).unwrap())
}

#[test]
fn the_table_shows_that_a_list_of_numbers_is_the_ordered_columns() {
    let model = lightgbm("[0:2] -1:1:0:2", "[[1, 2, 3]]");
    let expected = [1.0, 10.0, 10.0];
    assert_eq!(predicted(&model, text("size,shop\n1,1\n2,0\n3,2\n")), expected);

    let size =
        DictionaryArray::new(Int8Array::from(vec![0, 1]), Arc::new(Int64Array::from(vec![1, 2])));
    let typed = batch([("size", array(size)), ("shop", array(Int64Array::from(vec![1, 2])))]);
    assert_eq!(predicted(&model, parquet(&typed)), expected[..2]);

    // These cells fit either choice.
    let in_doubt = "size,shop\n1,1\n2,2\n";
    assert!(matches!(model.predict(text(in_doubt)), Err(Error::AmbiguousLists { .. })));
    assert!(matches!(
        model.predict_row([("size", 1), ("shop", 1)]),
        Err(Error::AmbiguousLists { .. })
    ));
    let named = Request { categorical: strings(&["size"]), ..Request::default() };
    assert_eq!(predicted_with(&model, text(in_doubt), &named), expected[..2]);
    let told = model.clone().with_categorical(&["size"]).unwrap();
    assert_eq!(told.predict_row([("size", 1), ("shop", 1)]).unwrap(), [1.0]);

    // Here the list is `shop`'s, whose 2 has the code 1.
    assert_eq!(predicted(&model, text("size,shop\n0,2\n1,3\n")), [1.0, 10.0]);
}

#[test]
fn a_list_of_words_goes_to_the_column_of_words() {
    let model = lightgbm("[0:2] [0:1]", "[[\"S\", \"M\", \"L\"]]");
    assert_eq!(predicted(&model, text("size,shop\nS,1\nM,0\nL,1\n")), [1.0, 10.0, 11.0]);
    assert_eq!(
        model.predict_row([("size", Value::from("L")), ("shop", 0.into())]).unwrap(),
        [10.0]
    );
    assert_fails(
        model.predict(text("size,shop\nS,1\nM,0\nL,oops\n")),
        "line 4: \"oops\" is not a plain number",
    );
    let again = Model::from_lightgbm(&model.model().to_lightgbm().unwrap()).unwrap();
    assert_eq!(&again, model.model());
}

#[test]
fn texts_are_compared_as_lightgbm_compares_them() {
    let model = lightgbm("[0:9] -1:0:1", "[[\"a\", \"\"]]");
    let shops = array(StringArray::from(vec![Some(""), None, Some("a")]));
    let typed = batch([("size", array(Int64Array::from(vec![0; 3]))), ("shop", shops)]);
    assert_eq!(predicted(&model, parquet(&typed)), [1.0, 0.0, 0.0]);
    assert_eq!(predicted(&model, text("size,shop\n0,\n")), [0.0]);

    let model = lightgbm("[0:9] -1:0:1", "[[\"a\", \" no\"]]");
    assert_eq!(predicted(&model, text("size,shop\n0, no\n0,no\n0, No\n")), [1.0, 0.0, 0.0]);
    assert_eq!(predicted(&lightgbm("[0:9] -1:0:1", "null"), text("size,shop\n0,1.7\n")), [1.0]);
}

#[test]
fn a_category_that_is_a_narrow_float_matches() {
    let model = lightgbm("[0:9] -1:0:1", "[[0.10000000149011612, 0.20000000298023224]]");
    let shops = array(arrow_array::Float32Array::from(vec![0.1, 0.2]));
    let typed = batch([("size", array(Int64Array::from(vec![0; 2]))), ("shop", shops)]);
    assert_eq!(predicted(&model, typed), [0.0, 1.0]);
}

#[test]
fn libsvm_rows_that_count_from_one_stop() {
    let model = lightgbm("[0:9] [0:9]", "null");
    assert_fails(model.predict(text("0 1:1 2:2\n")), "as if the file counted from 1");
    let from_one = with_options(|options| options.counts_from_one = Some(true));
    assert_eq!(predicted_with(&model, text("0 1:1 2:2\n0 2:1\n"), &from_one), [11.0, 1.0]);
}

fn exported_lists(model: &Predictor) -> String {
    let text = model.model().to_lightgbm().unwrap();
    text.lines().last().unwrap().strip_prefix("pandas_categorical:").unwrap().to_owned()
}

#[test]
fn an_export_lists_what_pandas_reads() {
    for (cells, is_named, expected) in [
        (&[" Private", " State"][..], false, r#"[[" Private"," State"]]"#),
        (&["True", "1.0", "x", "y", "z"], false, r#"[["1.0","True","x","y","z"]]"#),
        (&["a ", "b", "a"], false, r#"[["a","b","a "]]"#),
        (&["01234", "90210"], true, "[[1234,90210]]"),
        (&["70000", "?", "90210"], true, r#"[["70000","90210"]]"#),
        // LightGBM takes these as plain numbers, and refuses a frame that has them as categories.
        (&["10", "20", "30"], true, "[]"),
    ] {
        let file =
            csv("x,y", 60, |row| format!("{},{}", cells[row % cells.len()], row % cells.len()));
        let roles = if is_named { categorical("y", &["x"]) } else { Roles::label("y") };
        assert_eq!(exported_lists(&learn_as(file, &roles)), expected);
    }
    let zips = labelled(array(StringArray::from(["90210", "10001"].repeat(40))), &[1.0, 2.5]);
    assert_eq!(exported_lists(&learn(parquet(&zips))), r#"[["10001","90210"]]"#);
}

#[test]
fn every_spelling_of_a_category_goes_the_same_way_in_an_export() {
    let model = learn(repeated("x,y", &["a ,1", "b,2.5", "a,1", " b,2.5", "c,4"]));
    let text_of = model.model().to_lightgbm().unwrap();
    // LightGBM drops our own line, and goes by the lists alone.
    let lines = text_of.lines().filter(|line| !line.starts_with("trainyard:"));
    let bare = Predictor::new(Model::from_lightgbm(&lines.collect::<Vec<_>>().join("\n")).unwrap());
    assert_eq!(predicted(&bare, text("x\na \nb\na\n b\nc\n")), [1.0, 2.5, 1.0, 2.5, 4.0]);
}
