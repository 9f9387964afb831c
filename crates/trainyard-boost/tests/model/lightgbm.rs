//! Reading and writing LightGBM's text.

use ndarray::{Array2, array};
use trainyard_boost::model::{Categories, Error, Model, Output, Rule, Schema};
use trainyard_boost::{Dataset, Objective, Params, Training};

use crate::support::{Source, ZERO_BAND, at_most, stump, texts};

/// The least that LightGBM loads.
const STUMP: &str = "tree
num_class=1
label_index=0
max_feature_idx=0
feature_names=x
feature_infos=[0:1]

Tree=0
num_leaves=2
num_cat=0
split_feature=0
threshold=0.5
left_child=-1
right_child=-2
leaf_value=-1 1

end of trees
";

fn predict(text: &str, values: &[f64]) -> Vec<f64> {
    let table = Array2::from_shape_vec((values.len(), 1), values.to_vec()).unwrap();
    Model::from_lightgbm(text).unwrap().predict(&table).unwrap().into_iter().collect()
}

fn with_rule(threshold: f64, kind: u8) -> String {
    STUMP.replace("threshold=0.5", &format!("threshold={threshold:e}\ndecision_type={kind}"))
}

fn with_sets(lines: &str) -> String {
    with_rule(0.0, 1).replace("num_cat=0", lines)
}

fn refusal(text: &str) -> String {
    Model::from_lightgbm(text).unwrap_err().to_string()
}

#[test]
fn missing_values_follow_the_decision_type() {
    let values = [f64::NAN, 0.0, 1e-36, 0.25, 1.0];
    assert_eq!(predict(STUMP, &values), [-1.0, -1.0, -1.0, -1.0, 1.0]);
    assert_eq!(predict(&with_rule(-0.5, 2), &values), [1.0; 5]);
    assert_eq!(predict(&with_rule(0.5, 4), &values), [1.0, 1.0, 1.0, -1.0, 1.0]);
    assert_eq!(predict(&with_rule(-0.5, 6), &values), [-1.0, -1.0, -1.0, 1.0, 1.0]);
    assert_eq!(predict(&with_rule(0.5, 8), &values), [1.0, -1.0, -1.0, -1.0, 1.0]);
    assert_eq!(predict(&with_rule(-0.5, 10), &values), [-1.0, 1.0, 1.0, 1.0, 1.0]);
    assert_eq!(predict(&with_rule(f64::INFINITY, 8), &[f64::INFINITY, f64::NAN]), [-1.0, 1.0]);
}

#[test]
fn tiny_values_count_as_zero() {
    let values = [(-ZERO_BAND).next_down(), -ZERO_BAND, ZERO_BAND, ZERO_BAND.next_up()];
    assert_eq!(predict(&with_rule(-ZERO_BAND, 2), &values), [-1.0, 1.0, 1.0, 1.0]);
    for threshold in [0.0, -0.0, 1e-40, ZERO_BAND] {
        assert_eq!(predict(&with_rule(threshold, 2), &values), [-1.0, -1.0, -1.0, 1.0]);
    }
}

#[test]
fn categories_are_truncated_and_all_else_goes_right() {
    let text = with_sets("num_cat=1\ncat_boundaries=0 2\ncat_threshold=1 2");
    assert_eq!(predict(&text, &[0.0, -0.5, 33.9]), [-1.0; 3]);
    assert_eq!(predict(&text, &[1.0, -1.0, 64.0, 1e30, f64::INFINITY, f64::NAN]), [1.0; 6]);
}

#[test]
fn the_objective_transforms_and_shrinkage_does_not() {
    let with = |objective| STUMP.replace("label_index=0", &format!("objective={objective}"));
    assert_eq!(predict(&STUMP.replace("num_cat=0", "num_cat=0\nshrinkage=0.1"), &[1.0]), [1.0]);
    for raw in ["regression", "regression_l1", "quantile", "huber", "fair", "mape", "custom"] {
        assert_eq!(predict(&with(raw), &[1.0]), [1.0]);
    }
    for logarithm in ["poisson", "gamma", "tweedie"] {
        assert!((predict(&with(logarithm), &[1.0])[0] - 1_f64.exp()).abs() < 1e-15);
    }
    let probability = predict(&with("binary sigmoid:2"), &[1.0])[0];
    assert!((probability - 0.880_797_077_977_882_3).abs() < 1e-15);
}

#[test]
fn what_we_lack_is_refused_by_name() {
    for (line, name) in [("objective=novel", "novel"), ("objective=poisson sqrt", "sqrt")] {
        let error = Model::from_lightgbm(&STUMP.replace("label_index=0", line)).unwrap_err();
        assert!(matches!(&error, Error::Unsupported(what) if what.contains(name)), "{error}");
    }
    assert!(refusal(&STUMP.replace("num_cat=0", "num_cat=0\nis_linear=1")).contains("linear_tree"));
}

#[test]
fn malformed_text_is_refused_with_its_line() {
    for (old, new, cause) in [
        ("tree\n", "{\n", "line 1: a model begins"),
        ("end of trees", "", "line 15: the text is cut short"),
        ("left_child=-1", "left_child=0", "line 8: invalid tree: node 0 is on a cycle"),
        ("left_child=-1", "left_child=-2147483648", "there is no leaf 2147483647"),
        ("left_child=-1\n", "", "line 8: `left_child` is missing"),
        ("=0.5", "=0,5", "line 12: `0,5` is not a valid value of `threshold`"),
        ("=0.5", "=0.5\nthreshold=1", "line 13: `threshold` is given twice"),
        ("=0.5", "=0.5\ndecision_type=12", "unknown decision type 12"),
        ("=0.5", "=0\ndecision_type=1", "needs category set 0"),
        ("=-1 1", "=-1 nan", "leaf 1 has the value NaN"),
        ("split_feature=0", "split_feature=1", "feature 1, which the model lacks"),
        ("num_leaves=2", "num_leaves=0", "not a valid value of `num_leaves`"),
        ("label_index=0", "tree_sizes=5 5", "`tree_sizes` has 2 values, not 1"),
        ("label_index=0", "objective=binary", "needs `sigmoid:NUMBER`"),
        ("label_index=0", "objective=multiclass num_class:3", "line 2: `num_class` is 1"),
        ("num_class=1", "num_class=2", "a round has 1 trees"),
        ("end of trees", "end of trees\npandas_categorical:[[1,", "line 18: in its JSON"),
    ] {
        let message = refusal(&STUMP.replace(old, new));
        assert!(message.contains(cause), "{message}");
    }
    assert!(
        refusal(&with_sets("num_cat=2\ncat_boundaries=0 2 1\ncat_threshold=1")).contains("decr")
    );
}

#[test]
fn claimed_sizes_take_no_memory() {
    for text in [
        STUMP.replace("num_leaves=2", "num_leaves=18446744073709551615"),
        STUMP.replace("num_leaves=2", "num_leaves=2000000000"),
        STUMP.replace("max_feature_idx=0", "max_feature_idx=2147483647"),
        STUMP.replace("num_class=1", "num_class=2000000000"),
        with_sets("num_cat=4294967295\ncat_boundaries=0 1"),
        with_sets("num_cat=1\ncat_boundaries=0 4000000000\ncat_threshold=1"),
    ] {
        let used = allocation_counter::measure(|| assert!(Model::from_lightgbm(&text).is_err()));
        assert!(used.bytes_total < 100_000, "{text}");
    }
}

#[test]
fn text_that_an_editor_saved_reads_the_same() {
    let model = Source::new(1, 5, 40).model(Output::Poisson, &[6, 1, 6]);
    let text = model.to_lightgbm().unwrap();
    for saved in [
        text.replace('\n', "\r\n"),
        format!("\u{feff}\n{text}"),
        text.replace('\n', " \n\n"),
        text.trim_end().into(),
    ] {
        assert_eq!(Model::from_lightgbm(&saved).unwrap(), model);
    }
}

#[test]
fn no_cut_loses_a_tree_silently() {
    let text = Source::new(2, 4, 9).model(Output::SquaredError, &[3; 3]).to_lightgbm().unwrap();
    let end = text.find("end of trees").unwrap() + "end of trees".len();
    assert!((0..end).all(|cut| Model::from_lightgbm(&text[..cut]).is_err()));
    let coded = STUMP.replace("[0:1]", "-1:0:1") + "parameters:\n[boosting: gb";
    assert!(refusal(&coded).contains("category lists may be lost"));
}

#[test]
fn what_we_write_reads_back_equal() {
    let outputs = [
        Output::Raw { outputs: 2 },
        Output::Binary { sigmoid: 0.7 },
        Output::Multiclass { classes: 3 },
    ];
    for (seed, output) in (0..).zip(outputs) {
        for leaves in [&[][..], &[1], &[40, 1, 300]] {
            let model = Source::new(seed, 9, 200).model(output, leaves);
            assert_eq!(Model::from_lightgbm(&model.to_lightgbm().unwrap()).unwrap(), model);
        }
    }
}

#[test]
fn names_and_lists_survive() {
    let cities = Categories::Text(texts(&["São Paulo", "a\n\"b\"", ""]));
    let flags = Categories::Literals(texts(&["false", "true"]));
    let schema = Schema {
        feature_names: Some(texts(&["a=b", "größe", "Tree=1", "[x]"])),
        categorical: [(0, Categories::Codes), (1, cities), (3, flags)].into(),
        class_names: Some(texts(&["no", "yes\nend of trees"])),
        ..Schema::new(4)
    };
    let model = stump(schema, 1, Rule::Categories(vec![2]));
    assert_eq!(Model::from_lightgbm(&model.to_lightgbm().unwrap()).unwrap(), model);
}

#[test]
fn pandas_lists_find_their_columns_or_are_refused() {
    let lists_of = |infos: &str| {
        let text = STUMP.replace("idx=0", "idx=2").replace("=x", "=x y z").replace("[0:1]", infos);
        let model = Model::from_lightgbm(&(text + "pandas_categorical:[[\"a\", \"b\"]]\n"))?;
        let listed = model.schema().categorical.iter().filter(|(_, held)| held.list().is_some());
        Ok::<Vec<_>, Error>(listed.map(|(column, _)| *column).collect())
    };
    assert_eq!(lists_of("[0:1] -1:0:1 none"), Ok(vec![1]));
    // An ordered category is a number to LightGBM, and a constant one is unused.
    assert_eq!(lists_of("[0:9] -1:0:7 [0:1]"), Ok(vec![2]));
    assert_eq!(lists_of("[0:0.5] none [-3:1]"), Ok(vec![1]));
    // Only a table can settle these.
    assert_eq!(lists_of("[0:1] [0:1] [0:9]"), Ok(vec![]));
    assert!(matches!(lists_of("[0:2] [0:5] [0:9]"), Err(Error::Unsupported(_))));
}

#[test]
fn spaces_in_names_become_underscores_and_still_match() {
    let schema = Schema { feature_names: Some(texts(&["air time", "b"])), ..Schema::new(2) };
    let loaded =
        Model::from_lightgbm(&stump(schema, 0, at_most(0.0)).to_lightgbm().unwrap()).unwrap();
    assert_eq!(loaded.schema().match_columns(&["b", "air time"]), Ok(vec![1, 0]));
    assert_eq!(loaded.predict(&array![[0.0, 0.0], [0.1, 0.0]]).unwrap(), array![[-1.0], [1.0]]);
}

#[test]
fn what_lightgbm_would_get_wrong_is_not_written() {
    let named = |names| Schema { feature_names: Some(texts(names)), ..Schema::new(2) };
    let coded = Schema { categorical: [(0, Categories::Codes)].into(), ..Schema::new(1) };
    let mut large_codes = stump(coded, 0, Rule::Categories(vec![i32::MAX as u32]));
    for _ in 0..4 {
        large_codes.push_round(large_codes.trees()[..1].to_vec()).unwrap();
    }
    for model in [
        stump(named(&["a b", "a_b"]), 0, at_most(0.0)),
        stump(named(&["a", ""]), 0, at_most(0.0)),
        stump(Schema::new(1), 0, at_most(1e-40)),
        large_codes,
    ] {
        assert!(matches!(model.to_lightgbm(), Err(Error::Unwritable(_))));
    }
}

#[test]
fn names_that_would_break_json_are_changed_and_put_back() {
    let names = texts(&["size (\")", "a\\b", "a_b", "a\u{1}b"]);
    let model = stump(Schema { feature_names: Some(names), ..Schema::new(4) }, 0, at_most(0.5));
    let text = model.to_lightgbm().unwrap();
    assert!(text.contains("\nfeature_names=size_(_) a_b_ a_b a_b__\n"), "{text}");
    assert!(text.ends_with("\npandas_categorical:[]\n"));
    assert_eq!(Model::from_lightgbm(&text).unwrap(), model);
}

#[test]
fn the_threshold_between_negative_values_and_zero_is_written() {
    let text = stump(Schema::new(1), 0, at_most(-5e-324)).to_lightgbm().unwrap();
    assert_eq!(predict(&text, &[-1.0, -1e-30, -0.0, 0.0, 1e-30]), [-1.0, -1.0, 1.0, 1.0, 1.0]);
}

fn shrinkages(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.strip_prefix("shrinkage=")).collect()
}

fn train(objective: Objective, learning_rate: f64, earlier: Option<Model>) -> Model {
    let table =
        Array2::from_shape_fn((600, 2), |(row, column)| (row * [7, 11][column] % 101) as f64);
    let label = |x: ndarray::ArrayView1<f64>| match objective {
        Objective::Binary => f64::from((x[0] + x[1]) % 40.0 > 15.0),
        _ => (x[0] + x[1]) % 40.0,
    };
    let labels: Vec<f64> = table.rows().into_iter().map(label).collect();
    let params = Params { objective, learning_rate, rounds: 3, ..Params::default() };
    let training = earlier.into_iter().fold(Training::new(&params), Training::continue_from);
    training.fit(Dataset::new(&table, &labels)).unwrap().model
}

#[test]
fn the_text_tells_how_each_tree_was_trained() {
    let objective = Objective::Quantile { alpha: 0.3 };
    let model = train(objective, 0.05, Some(train(objective, 0.2, None)));
    let text = model.to_lightgbm().unwrap();
    assert_eq!(shrinkages(&text), ["1", "0.2", "0.2", "0.05", "0.05", "0.05"]);
    for line in ["[objective: quantile]", "[alpha: 0.3]", "[learning_rate: 0.05]"] {
        assert!(text.contains(line), "{line}");
    }
    let from_json: Model = serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
    for loaded in [Model::from_lightgbm(&text).unwrap(), from_json] {
        assert_eq!((loaded.alpha(), &loaded.to_lightgbm().unwrap()), (Some(0.3), &text));
    }
    // LightGBM writes an alpha for every objective.
    let other = Model::from_lightgbm(&text.replace("quantile", "regression")).unwrap();
    assert_eq!(other.alpha(), None);
}

#[test]
fn a_model_without_a_record_shows_its_learning_rate_in_its_trees() {
    let quantile = Objective::Quantile { alpha: 0.3 };
    for objective in [Objective::SquaredError, Objective::Binary, Objective::Poisson, quantile] {
        let mut json = serde_json::to_value(train(objective, 0.037, None)).unwrap();
        json.as_object_mut().unwrap().remove("recipe").unwrap();
        let model: Model = serde_json::from_value(json).unwrap();
        assert_eq!(
            shrinkages(&model.to_lightgbm().unwrap()),
            ["1", "0.037", "0.037"],
            "{objective}"
        );
        assert_eq!(model.alpha(), None);
    }
}
