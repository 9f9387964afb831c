//! Writes LightGBM's text.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{Debug, Write};

use super::lists::Lists;
use super::{
    CATEGORICAL, END_OF_TREES, MISSING_LEFT, NAN_IS_MISSING, ZERO_IS_MISSING, names, parameters,
};
use crate::memory;
use crate::model::tree::ZERO_BAND;
use crate::model::{Categories, Child, Error, Leaf, Model, Node, Output, Rule, Side, Tree};

/// A set takes a bit for every code up to its largest. These are half a gigabyte of text.
const MAX_SET_WORDS: usize = 1 << 28;

/// The threshold that parts negative values from zero, which training gives a mostly zero column.
const BELOW_ZERO: f64 = 0.0_f64.next_down();

impl Model {
    /// The model as text that LightGBM loads and predicts the same with.
    ///
    /// White space in feature names becomes underscores, as in LightGBM. So do quotes and
    /// backslashes. [`Model::from_lightgbm`] puts them all back.
    pub fn to_lightgbm(&self) -> Result<String, Error> {
        self.check_writable()?;
        memory::check_room(|| "the model as text".into(), 2 * memory::bytes_of(&self.trees))?;
        let (names, lists) = (names::words(&self.schema)?, Lists::new(&self.schema)?);
        let trees = self.trees_for_lightgbm();
        let shrunk = trees.iter().zip(self.shrinkages());
        let trees: Vec<_> = shrunk.enumerate().map(|tree| tree_text(tree, &lists)).collect();
        let width = self.output.width();
        let mut text = format!(
            "tree\nversion=v4\nnum_class={width}\nnum_tree_per_iteration={width}\nlabel_index=0\n\
             max_feature_idx={}\n",
            self.schema.feature_count as i64 - 1
        );
        if !matches!(self.output, Output::Raw { .. }) {
            text += &format!("objective={}\n", self.output);
        }
        if self.is_forest() {
            text += "average_output\n";
        }
        text += &format!("feature_names={}\n", names.join(" "));
        text += &format!("feature_infos={}\n", feature_infos(self).join(" "));
        push_list(&mut text, "tree_sizes", trees.iter().map(String::len));
        text.push('\n');
        text.extend(trees);
        Ok(text + END_OF_TREES + "\n\n" + &parameters::write(self) + &lists.footer())
    }

    /// LightGBM divides a forest's leaves by its rounds itself. Ours are quotients by that number,
    /// so dividing these products gives their very bits again.
    pub(super) fn trees_for_lightgbm(&self) -> Cow<'_, [Tree]> {
        let whole = |tree: &Tree| tree.map_values(|value| value * self.rounds() as f64);
        if self.is_forest() { self.trees.iter().map(whole).collect() } else { (&self.trees).into() }
    }

    pub(super) fn check_writable(&self) -> Result<(), Error> {
        if let Output::Quantiles { .. } = self.output {
            return Err(Error::Unwritable("several quantiles in one model".into()));
        }
        check_rules(&self.trees)
    }
}

fn check_rules(trees: &[Tree]) -> Result<(), Error> {
    let mut words = 0;
    for Node { feature, rule, .. } in trees.iter().flat_map(Tree::nodes) {
        let cause = match rule {
            &Rule::Threshold { threshold, .. }
                if ![0.0, BELOW_ZERO].contains(&threshold)
                    && (-ZERO_BAND..ZERO_BAND).contains(&threshold) =>
            {
                format!("the threshold {threshold:e}, as it takes values within 1e-35 for zero")
            }
            Rule::Categories(codes) => {
                words += word_count(codes);
                if words <= MAX_SET_WORDS {
                    continue;
                }
                "such large category codes in less than 500 MB; number them from 0".into()
            }
            _ => continue,
        };
        return Err(Error::Unwritable(format!("{cause} (feature {feature})")));
    }
    Ok(())
}

/// LightGBM's zero is a band, and all of it must go right of a threshold below zero.
pub(super) fn outside_zero_band(threshold: f64) -> f64 {
    if threshold == BELOW_ZERO { (-ZERO_BAND).next_down() } else { threshold }
}

fn word_count(codes: &[u32]) -> usize {
    codes.last().map_or(0, |&code| code as usize / 32) + 1
}

/// The known codes of each category column.
pub(super) fn category_codes(model: &Model) -> BTreeMap<usize, Vec<u32>> {
    let mut tested = BTreeMap::<usize, BTreeSet<u32>>::new();
    for node in model.trees.iter().flat_map(Tree::nodes) {
        if let Rule::Categories(codes) = &node.rule {
            tested.entry(node.feature).or_default().extend(codes);
        }
    }
    let codes = |(&feature, categories): (&usize, &Categories)| match categories.list() {
        Some(list) => (feature, (0..list.len() as u32).collect()),
        None => (feature, tested.remove(&feature).into_iter().flatten().collect()),
    };
    model.schema.categorical.iter().map(codes).collect()
}

/// A model does not know its features' ranges, and LightGBM's prediction does not use them.
fn feature_infos(model: &Model) -> Vec<String> {
    let codes = category_codes(model);
    let info = |feature| match codes.get(&feature) {
        Some(codes) => {
            codes.iter().fold("-1".into(), |info: String, code| info + ":" + &code.to_string())
        }
        None => "[-inf:inf]".into(),
    };
    (0..model.schema.feature_count).map(info).collect()
}

fn tree_text((index, (tree, shrinkage)): (usize, (&Tree, f64)), lists: &Lists) -> String {
    let nodes = tree.nodes();
    let (mut bounds, mut words) = (vec![0], Vec::<u32>::new());
    let missing_bit = |side| if side == Side::Left { MISSING_LEFT } else { 0 };
    let tests = nodes.iter().map(|node| match node.rule {
        Rule::Threshold { threshold, missing } => {
            (outside_zero_band(threshold), NAN_IS_MISSING | missing_bit(missing))
        }
        Rule::ThresholdOfNonzero { threshold, missing } => {
            (threshold, ZERO_IS_MISSING | missing_bit(missing))
        }
        Rule::Categories(ref codes) => {
            let (start, codes) = (words.len(), lists.with_spellings(node.feature, codes));
            words.resize(start + word_count(&codes), 0);
            codes.iter().for_each(|code| words[start + *code as usize / 32] |= 1 << (code % 32));
            bounds.push(words.len());
            ((bounds.len() - 2) as f64, NAN_IS_MISSING | CATEGORICAL)
        }
    });
    let (thresholds, kinds): (Vec<_>, Vec<_>) = tests.unzip();
    let link = |child| match child {
        Child::Node(index) => i64::from(index),
        Child::Leaf(index) => !i64::from(index),
    };

    let (leaves, sets) = (tree.leaves().len(), bounds.len() - 1);
    let mut text = format!("Tree={index}\nnum_leaves={leaves}\nnum_cat={sets}\n");
    push_list(&mut text, "split_feature", nodes.iter().map(|node| node.feature));
    push_list(&mut text, "split_gain", nodes.iter().map(|node| node.gain));
    push_list(&mut text, "threshold", thresholds);
    push_list(&mut text, "decision_type", kinds);
    push_list(&mut text, "left_child", nodes.iter().map(|node| link(node.left)));
    push_list(&mut text, "right_child", nodes.iter().map(|node| link(node.right)));
    push_leaves(&mut text, "leaf", tree.leaves().iter());
    push_leaves(&mut text, "internal", nodes.iter().map(|node| &node.unsplit));
    if sets > 0 {
        push_list(&mut text, "cat_boundaries", bounds);
        push_list(&mut text, "cat_threshold", words);
    }
    text + &format!("is_linear=0\nshrinkage={shrinkage}\n\n\n")
}

fn push_leaves<'a>(
    text: &mut String,
    prefix: &str,
    leaves: impl Iterator<Item = &'a Leaf> + Clone,
) {
    push_list(text, &format!("{prefix}_value"), leaves.clone().map(|leaf| leaf.value));
    push_list(text, &format!("{prefix}_weight"), leaves.clone().map(|leaf| leaf.weight));
    push_list(text, &format!("{prefix}_count"), leaves.map(|leaf| leaf.count.min(i32::MAX as u64)));
}

/// `Debug` gives a float the fewest digits that read back exactly, with an exponent if it is long.
fn push_list(text: &mut String, key: &str, values: impl IntoIterator<Item: Debug>) {
    *text += key;
    text.push('=');
    for (index, value) in values.into_iter().enumerate() {
        let gap = if index == 0 { "" } else { " " };
        write!(text, "{gap}{value:?}").expect("a string takes any text");
    }
    text.push('\n');
}
