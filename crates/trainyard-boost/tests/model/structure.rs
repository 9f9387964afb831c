//! Building, checking and saving models.

use serde_json::{Value, json};
use trainyard_boost::model::{Categories, Child, Error, Model, Output, Rule, Schema, Tree};

use crate::support::{Source, at_most, leaf, node, stump, texts};

#[test]
fn serde_keeps_every_bit_and_infinite_thresholds() {
    let mut source = Source::new(1, 5, 40);
    let (model, table) = (source.model(Output::Raw { outputs: 2 }, &[30; 5]), source.table(50));
    let text = serde_json::to_string(&model).unwrap();
    assert!(text.contains("\"inf\"") && text.contains("\"-inf\""));
    let loaded: Model = serde_json::from_str(&text).unwrap();
    assert_eq!(loaded, model);
    assert_eq!(loaded.predict(&table), model.predict(&table));
}

#[test]
fn serde_makes_the_constructors_checks() {
    let model = serde_json::to_value(stump(Schema::new(2), 0, at_most(0.5))).unwrap();
    let cases: [(&str, Value, &str); 10] = [
        ("/trees/0/nodes/0/left", json!({"Node": 0}), "node 0 is on a cycle"),
        ("/trees/0/nodes/0/left", json!({"Leaf": 4_000_000_000_u32}), "there is no leaf"),
        ("/trees/0/nodes/0/feature", json!(2), "feature 2, which the model lacks"),
        ("/trees/0/nodes/0/rule", json!({"Categories": [1]}), "which is numeric"),
        ("/trees/0/nodes/0/rule/Threshold/threshold", json!("NaN"), "is NaN"),
        ("/trees/0/leaves/1/value", json!("inf"), "leaf 1 has the value inf"),
        ("/schema/feature_count", json!(1_u64 << 40), "features are more than"),
        ("/schema/feature_names", json!(["a", "a"]), "\"a\" is twice"),
        ("/output", json!({"Multiclass": {"classes": 2}}), "a round has 1 trees"),
        ("/output", json!({"Raw": {"outputs": 1_u64 << 40}}), "outputs are not between"),
    ];
    for (place, value, cause) in cases {
        let mut bad = model.clone();
        *bad.pointer_mut(place).unwrap() = value;
        let message = serde_json::from_value::<Model>(bad).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_cycle_apart_from_the_root_is_refused() {
    let links = [(Child::Leaf(0), Child::Leaf(1)), (Child::Node(2), Child::Leaf(2))];
    let links = links.into_iter().chain([(Child::Node(1), Child::Leaf(3))]);
    let nodes = links.map(|(left, right)| node(0, at_most(0.0), left, right)).collect();
    let cause = "no path leads from the root to node 1".into();
    assert_eq!(Tree::new(nodes, vec![leaf(0.0); 4]), Err(Error::InvalidTree(cause)));
}

#[test]
fn a_refused_round_changes_nothing() {
    let mut model = stump(Schema::new(1), 0, at_most(0.0));
    let wider = stump(Schema::new(2), 1, at_most(0.0));
    assert!(model.push_round(wider.trees().to_vec()).is_err());
    assert_eq!(model.predict(&ndarray::array![[1.0]]).unwrap()[[0, 0]], 1.0);
    assert_eq!(model.rounds(), 1);
}

#[test]
fn importance_sums_gains_and_counts_splits() {
    let mut model = stump(Schema::new(3), 2, at_most(0.0));
    let mut nodes = vec![
        node(2, at_most(1.0), Child::Leaf(0), Child::Node(1)),
        node(0, at_most(1.0), Child::Leaf(1), Child::Leaf(2)),
    ];
    (nodes[0].gain, nodes[1].gain) = (2.5, 7.0);
    model.push_round(vec![Tree::new(nodes, vec![leaf(0.0); 3]).unwrap()]).unwrap();
    let found: Vec<_> = model.importance().iter().map(|of| (of.gain, of.count)).collect();
    assert_eq!(found, [(7.0, 1), (0.0, 0), (3.5, 2)]);
}

#[test]
fn category_codes_have_a_limit() {
    let nodes = vec![node(0, Rule::Categories(vec![1 << 31]), Child::Leaf(0), Child::Leaf(1))];
    assert!(matches!(Tree::new(nodes, vec![leaf(0.0); 2]), Err(Error::InvalidTree(_))));
}

#[test]
fn columns_match_by_name() {
    let schema = Schema { feature_names: Some(texts(&["air_time", "B"])), ..Schema::new(2) };
    assert_eq!(schema.match_columns(&["id", "b", " Air Time"]), Ok(vec![2, 1]));
    assert_eq!(schema.match_columns(&["b", "B", "air_time"]), Ok(vec![2, 1]));
    assert_eq!(schema.match_columns(&["B"]), Err(Error::MissingColumn("air_time".into())));
    let twice = schema.match_columns(&["B", "B", "air_time"]);
    assert_eq!(twice, Err(Error::AmbiguousColumn("B".into())));
    assert_eq!(Schema::new(2).match_columns(&["y", "x"]), Ok(vec![0, 1]));
}

#[test]
fn categories_encode_as_their_positions() {
    let cities = Categories::Text(texts(&["Lima", "Oslo"]));
    assert_eq!(cities.encoder()("Oslo"), 1.0);
    assert!(cities.encoder()("Kyoto").is_nan());
    let literals = Categories::Literals(texts(&["10", "2.5", "true"]));
    assert_eq!(["10.0", " 2.50", "True"].map(literals.encoder()), [0.0, 1.0, 2.0]);
    assert_eq!(Categories::Codes.encoder()("7"), 7.0);
}
