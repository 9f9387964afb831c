//! Writes the JSON of LightGBM's `dump_model`.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::json;

use super::lists::Lists;
use super::{names, write};
use crate::memory;
use crate::model::{Child, Error, Leaf, Model, Node, Output, Rule, Side, Tree};

/// JSON has no infinity, and LightGBM writes this for it.
const HUGE: f64 = 1e300;

impl Model {
    /// The model as the JSON that LightGBM's `Booster.dump_model` gives for [`Model::to_lightgbm`].
    pub fn to_lightgbm_json(&self) -> Result<String, Error> {
        self.check_writable()?;
        memory::check_room(|| "the model as JSON".into(), 4 * memory::bytes_of(&self.trees))?;
        let (names, lists) = (names::words(&self.schema)?, Lists::new(&self.schema)?);
        let width = self.output.width();
        let mut text = format!(
            r#"{{"name":"tree","version":"v4","num_class":{width},"num_tree_per_iteration":{width},"label_index":0,"max_feature_idx":{},"#,
            self.schema.feature_count as i64 - 1
        );
        if !matches!(self.output, Output::Raw { .. }) {
            text += &format!(r#""objective":"{}","#, self.output);
        }
        text += &format!(
            r#""average_output":{},"feature_names":{},"monotone_constraints":[],"#,
            self.is_forest(),
            json!(names)
        );
        let infos = write::category_codes(self);
        let info = |(feature, name)| format!("{}:{}", json!(name), feature_info(&infos, feature));
        let infos: Vec<_> = names.iter().enumerate().map(info).collect();
        text += &format!(r#""feature_infos":{{{}}},"tree_info":["#, infos.join(","));
        let trees = self.trees_for_lightgbm();
        for (index, (tree, shrinkage)) in trees.iter().zip(self.shrinkages()).enumerate() {
            let sets = tree.nodes().iter().filter(|node| matches!(node.rule, Rule::Categories(_)));
            text += &format!(
                r#"{}{{"tree_index":{index},"num_leaves":{},"num_cat":{},"shrinkage":{shrinkage:?},"tree_structure":"#,
                if index == 0 { "" } else { "," },
                tree.leaves().len(),
                sets.count(),
            );
            push_tree(&mut text, tree, &lists).expect("a string takes any text");
            text.push('}');
        }
        let used =
            names.iter().zip(self.importance()).filter(|(_, importance)| importance.count > 0);
        let counts: Vec<_> =
            used.map(|(name, of)| format!("{}:{}", json!(name), of.count)).collect();
        let (counts, categories) = (counts.join(","), lists.as_json());
        Ok(text
            + &format!(
                r#"],"feature_importances":{{{counts}}},"pandas_categorical":{categories}}}"#
            ))
    }
}

fn feature_info(codes: &BTreeMap<usize, Vec<u32>>, feature: usize) -> String {
    let Some(codes) = codes.get(&feature) else {
        return format!(r#"{{"min_value":{:?},"max_value":{HUGE:?},"values":[]}}"#, -HUGE);
    };
    let values: Vec<_> =
        [-1].into_iter().chain(codes.iter().map(|&code| i64::from(code))).collect();
    format!(
        r#"{{"min_value":-1,"max_value":{},"values":{}}}"#,
        values[values.len() - 1],
        json!(values)
    )
}

fn finite(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value.clamp(-HUGE, HUGE) }
}

/// With a stack of its own, since a tree may be as deep as it has leaves.
fn push_tree(text: &mut String, tree: &Tree, lists: &Lists) -> std::fmt::Result {
    if let [Leaf { value, count, .. }] = tree.leaves() {
        return write!(text, r#"{{"leaf_value":{value:?},"leaf_count":{count}}}"#);
    }
    // What to write next, after some text.
    let mut pending = vec![("", Some(tree.root()))];
    while let Some((before, child)) = pending.pop() {
        *text += before;
        match child {
            None => {}
            Some(Child::Leaf(index)) => {
                write!(text, r#"{{"leaf_index":{index},"#)?;
                push_totals(text, "leaf", tree.leaves()[index as usize])?;
                text.push('}');
            }
            Some(Child::Node(index)) => {
                let node = &tree.nodes()[index as usize];
                write!(text, r#"{{"split_index":{index},"#)?;
                push_test(text, node, lists)?;
                push_totals(text, "internal", node.unsplit)?;
                let (left, right) = (Some(node.left), Some(node.right));
                pending.extend([
                    ("}", None),
                    (r#","right_child":"#, right),
                    (r#","left_child":"#, left),
                ]);
            }
        }
    }
    Ok(())
}

fn push_test(text: &mut String, node: &Node, lists: &Lists) -> std::fmt::Result {
    let number = |threshold| format!("{:?}", finite(threshold));
    let (threshold, test, missing, kind) = match node.rule {
        Rule::Threshold { threshold, missing } => {
            (number(write::outside_zero_band(threshold)), "<=", missing, "NaN")
        }
        Rule::ThresholdOfNonzero { threshold, missing } => {
            (number(threshold), "<=", missing, "Zero")
        }
        Rule::Categories(ref codes) => {
            let codes: Vec<_> =
                lists.with_spellings(node.feature, codes).iter().map(u32::to_string).collect();
            (format!(r#""{}""#, codes.join("||")), "==", Side::Right, "NaN")
        }
    };
    write!(
        text,
        r#""split_feature":{},"split_gain":{:?},"threshold":{threshold},"decision_type":"{test}","default_left":{},"missing_type":"{kind}","#,
        node.feature,
        finite(node.gain),
        missing == Side::Left,
    )
}

fn push_totals(text: &mut String, prefix: &str, leaf: Leaf) -> std::fmt::Result {
    let (value, weight, count) = (finite(leaf.value), finite(leaf.weight), leaf.count);
    write!(
        text,
        r#""{prefix}_value":{value:?},"{prefix}_weight":{weight:?},"{prefix}_count":{count}"#
    )
}
