//! Reads LightGBM's text.

use rayon::prelude::*;

use super::section::{Section, malformed};
use super::{
    CATEGORICAL, END_OF_TREES, MISSING_LEFT, NAN_IS_MISSING, ZERO_IS_MISSING, columns, parameters,
};
use crate::model::tree::ZERO_BAND;
use crate::model::{Child, Error, Leaf, Model, Node, Output, Recipe, Rule, Side, Tree};

impl Model {
    /// Reads a model that LightGBM, or [`Model::to_lightgbm`], saved as text.
    ///
    /// Linear trees are refused by name. A random forest's leaves are divided by its rounds.
    pub fn from_lightgbm(text: &str) -> Result<Self, Error> {
        let numbered = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        // Not all white space: the last feature's name may end in some.
        let trimmed = numbered.map(|(line, text)| (line, text.trim_matches([' ', '\t', '\r'])));
        let mut lines = trimmed.filter(|(_, text)| !text.is_empty());
        let Some((first, "tree")) = lines.next() else {
            return Err(malformed(1, "a model begins with the line `tree`"));
        };
        let (header, mut has_more) = read_section(first, &mut lines)?;
        let output = read_output(&header)?;
        let mut sections = Vec::new();
        while let Some(line) = has_more {
            let section;
            (section, has_more) = read_section(line, &mut lines)?;
            sections.push(section);
        }
        let mut trees = read_trees(&sections)?;
        let shrinkage =
            |tree: &Section| tree.number("shrinkage").ok().filter(|&x| f64::is_finite(x));
        let shrinkages = sections.iter().map(shrinkage).collect();
        // The sizes go stale when line ends change, but their number does not.
        if header.text("tree_sizes").is_some() {
            header.words("tree_sizes", trees.len())?;
        }
        let footer: Vec<_> = lines.collect();
        let schema = columns::read_schema(&header, &trees, footer.iter().copied())?;
        // Release 0.1.0 wrote no parameters, and a shrinkage of 1 whatever it was.
        let recorded = parameters::read(&footer).map(|recipe| Recipe { shrinkages, ..recipe });
        let is_forest = header.text("average_output").is_some();
        if is_forest {
            let rounds = (trees.len() / output.width().max(1)).max(1) as f64;
            trees.iter_mut().for_each(|tree| *tree = tree.map_values(|value| value / rounds));
        }
        let recipe = Recipe { is_forest, ..recorded.unwrap_or_default() };
        Self::from_trees(schema, output, trees)?.with_recipe(recipe)
    }
}

/// Reads up to the next tree, whose line it returns too, or to the end of the trees.
fn read_section<'a>(
    first_line: usize,
    lines: impl Iterator<Item = (usize, &'a str)>,
) -> Result<(Section<'a>, Option<usize>), Error> {
    let (mut section, mut last_line) = (Section::new(first_line), first_line);
    for (line, text) in lines {
        if text == END_OF_TREES || text.starts_with("Tree=") {
            return Ok((section, (text != END_OF_TREES).then_some(line)));
        }
        section.push(line, text)?;
        last_line = line;
    }
    Err(malformed(last_line, format!("the text is cut short before `{END_OF_TREES}`")))
}

fn read_output(header: &Section) -> Result<Output, Error> {
    let per_round = "num_tree_per_iteration";
    let key = if header.text(per_round).is_some() { per_round } else { "num_class" };
    let outputs = header.number(key)?;
    let output = match header.text("objective") {
        None | Some("custom") => Output::Raw { outputs },
        Some(objective) => objective.parse()?,
    };
    if output.width() != outputs {
        return Err(header.fault(key, format!("`{key}` is {outputs}, which `{output}` rules out")));
    }
    Ok(output)
}

fn read_trees(sections: &[Section]) -> Result<Vec<Tree>, Error> {
    const FEW_TREES: usize = 50;
    if sections.len() <= FEW_TREES {
        return sections.iter().map(read_tree).collect();
    }
    // All results are gathered, so that the error is the first tree's on any threads.
    let trees: Vec<_> = sections.par_iter().map(read_tree).collect();
    trees.into_iter().collect()
}

fn read_tree(tree: &Section) -> Result<Tree, Error> {
    if tree.list_or_zeros::<u8>("is_linear", 1)? != [0] {
        return Err(Error::Unsupported("linear_tree".into()));
    }
    let leaf_count = tree.number::<std::num::NonZeroUsize>("num_leaves")?.get();
    let leaves = read_leaves(tree, "leaf", tree.list("leaf_value", leaf_count)?)?;
    let count = leaf_count - 1;
    let unsplit = read_leaves(tree, "internal", tree.list_or_zeros("internal_value", count)?)?;
    let features = tree.list("split_feature", count)?;
    let thresholds = tree.list("threshold", count)?;
    let kinds = tree.list_or_zeros("decision_type", count)?;
    let gains = tree.list_or_zeros("split_gain", count)?;
    let (lefts, rights) = (tree.list("left_child", count)?, tree.list("right_child", count)?);
    let mut sets = read_category_sets(tree)?;
    let child = |link: i32| u32::try_from(link).map_or(Child::Leaf(!link as u32), Child::Node);
    let mut nodes = Vec::with_capacity(count);
    for node in 0..count {
        let rule = read_rule(kinds[node], thresholds[node], &mut sets)
            .map_err(|cause| tree.fault("decision_type", format!("node {node} {cause}")))?;
        let (left, right) = (child(lefts[node]), child(rights[node]));
        let (feature, gain, unsplit) = (features[node], gains[node], unsplit[node]);
        nodes.push(Node { feature, rule, left, right, gain, unsplit });
    }
    Tree::new(nodes, leaves).map_err(|error| tree.fault("", error))
}

fn read_leaves(tree: &Section, prefix: &str, values: Vec<f64>) -> Result<Vec<Leaf>, Error> {
    let weights = tree.list_or_zeros(&format!("{prefix}_weight"), values.len())?;
    let counts = tree.list_or_zeros(&format!("{prefix}_count"), values.len())?;
    let fields = values.into_iter().zip(weights).zip(counts);
    Ok(fields.map(|((value, weight), count)| Leaf { value, weight, count }).collect())
}

/// A node takes its set away: nodes that shared one could make a small file a huge model.
type CategorySets = Vec<Option<Vec<u32>>>;

fn read_category_sets(tree: &Section) -> Result<CategorySets, Error> {
    let count = tree.number::<u32>("num_cat")? as usize;
    if count == 0 {
        return Ok(Vec::new());
    }
    let bounds: Vec<usize> = tree.list("cat_boundaries", count.saturating_add(1))?;
    let words: Vec<u32> = tree.list("cat_threshold", bounds[count])?;
    if !bounds.is_sorted() {
        return Err(tree.fault("cat_boundaries", "`cat_boundaries` must not decrease"));
    }
    let codes = |ends: &[usize]| {
        let held = words[ends[0]..ends[1]].iter().zip(0_u32..).filter(|(word, _)| **word != 0);
        let codes = held.flat_map(|(word, index)| {
            let bits = (0..32).filter(move |bit| word >> bit & 1 == 1);
            bits.map(move |bit| index.saturating_mul(32) | bit)
        });
        Some(codes.collect())
    };
    Ok(bounds.windows(2).map(codes).collect())
}

fn read_rule(kind: u8, threshold: f64, sets: &mut CategorySets) -> Result<Rule, String> {
    if kind & CATEGORICAL != 0 {
        let set = sets.get_mut(threshold as usize).filter(|_| threshold >= 0.0);
        let codes = set.and_then(Option::take).map(Rule::Categories);
        return codes.ok_or_else(|| format!("needs category set {threshold}, absent or taken"));
    }
    // LightGBM turns the values of a narrow band into zero; we move the threshold out of it.
    let threshold = match threshold {
        _ if (-ZERO_BAND..0.0).contains(&threshold) => (-ZERO_BAND).next_down(),
        0.0..ZERO_BAND => ZERO_BAND,
        _ => threshold,
    };
    let side = |is_left| if is_left { Side::Left } else { Side::Right };
    let missing = side(kind & MISSING_LEFT != 0);
    match kind & !MISSING_LEFT {
        0 => Ok(Rule::Threshold { threshold, missing: side(0.0 <= threshold) }),
        NAN_IS_MISSING => Ok(Rule::Threshold { threshold, missing }),
        ZERO_IS_MISSING => Ok(Rule::ThresholdOfNonzero { threshold, missing }),
        _ => Err(format!("has the unknown decision type {kind}")),
    }
}
