//! Finds the columns' names and categories, which LightGBM scatters over the file.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::section::{Section, malformed};
use super::{CATEGORY_LISTS, EXTRAS, Extras, default_name};
use crate::model::{Categories, Error, Rule, Schema, Tree};

/// What follows the trees.
#[derive(Default)]
struct Footer {
    extras: Extras,
    lists: Vec<Categories>,
    /// The parameter `categorical_feature`, where it goes by index.
    declared: Vec<usize>,
    /// The line of a `parameters:` that never ends.
    cut_in: Option<usize>,
}

pub(super) fn read_schema<'a>(
    header: &Section,
    trees: &[Tree],
    footer: impl Iterator<Item = (usize, &'a str)>,
) -> Result<Schema, Error> {
    let last_feature = header.number::<i32>("max_feature_idx")?;
    let feature_count = usize::try_from(i64::from(last_feature) + 1)
        .map_err(|_| header.fault("max_feature_idx", "`max_feature_idx` is below -1"))?;
    let names = header.words("feature_names", feature_count)?;
    let infos = header.words("feature_infos", feature_count)?;
    let Footer { extras, lists, declared, cut_in } = read_footer(footer)?;

    let nodes = trees.iter().flat_map(Tree::nodes);
    let tested = nodes.filter(|node| matches!(node.rule, Rule::Categories(_)));
    let described = (0..feature_count).filter(|&column| is_category_info(infos[column]));
    let mut known: BTreeSet<_> =
        tested.map(|node| node.feature).chain(described).chain(declared).collect();
    known.retain(|&column| column < feature_count);
    if let Some(line) = cut_in.filter(|_| !known.is_empty()) {
        return Err(malformed(line, "the text is cut short, so category lists may be lost"));
    }
    let listed = extras.listed_columns.filter(|columns| columns.len() == lists.len());
    let listed = listed.or_else(|| place_lists(&lists, &known, &infos)).ok_or_else(|| {
        Error::Unsupported("`pandas_categorical` with lists whose columns are unclear".into())
    })?;
    let coded = known.into_iter().map(|column| (column, Categories::Codes));
    let is_named = names.iter().enumerate().any(|(column, name)| *name != default_name(column));
    let mut schema = Schema {
        feature_count,
        feature_names: is_named.then(|| names.into_iter().map(String::from).collect()),
        categorical: coded.collect(),
        class_names: extras.class_names,
    };
    schema.categorical.extend(listed.into_iter().zip(lists));
    Ok(schema)
}

fn is_category_info(info: &str) -> bool {
    !info.starts_with('[') && info != "none"
}

/// The column of each list, if only one choice fits. The file does not say: pandas gives a list to
/// each column of its category type, but LightGBM treats the ordered ones as numbers, and takes
/// further category columns from its parameters.
fn place_lists(
    lists: &[Categories],
    known: &BTreeSet<usize>,
    infos: &[&str],
) -> Option<Vec<usize>> {
    let fits = |list: &Categories, column: usize| {
        let count = list.list().unwrap_or_default().len();
        let is_code = |word: &str| word == "-1" || word.parse().is_ok_and(|c: usize| c < count);
        infos[column] == "none" || infos[column].trim_matches(['[', ']']).split(':').all(is_code)
    };
    if lists.len() == known.len() && lists.iter().zip(known).all(|(list, &at)| fits(list, at)) {
        return Some(known.iter().copied().collect());
    }
    let mut columns = 0..infos.len();
    let earliest: Vec<_> =
        lists.iter().map(|list| columns.find(|&at| fits(list, at))).collect::<Option<_>>()?;
    let mut columns = 0..infos.len();
    let latest = lists.iter().rev().map(|list| columns.rfind(|&at| fits(list, at)));
    latest.eq(earliest.iter().rev().copied().map(Some)).then_some(earliest)
}

fn read_footer<'a>(lines: impl Iterator<Item = (usize, &'a str)>) -> Result<Footer, Error> {
    fn json<T: DeserializeOwned>(line: usize, text: &str) -> Result<T, Error> {
        serde_json::from_str(text).map_err(|error| malformed(line, format!("in its JSON: {error}")))
    }

    let mut footer = Footer::default();
    for (line, text) in lines {
        if let Some(lists) = text.strip_prefix(CATEGORY_LISTS) {
            let lists = json::<Option<Vec<_>>>(line, lists)?.unwrap_or_default();
            footer.lists = lists.into_iter().map(categories).collect::<Result<_, _>>()?;
        } else if let Some(extras) = text.strip_prefix(EXTRAS) {
            footer.extras = json(line, extras)?;
        } else if let Some(columns) = text.strip_prefix("[categorical_feature:") {
            let columns = columns.trim_matches([' ', ']']).split(',');
            footer.declared = columns.map(str::parse).collect::<Result<_, _>>().unwrap_or_default();
        } else if text == "parameters:" {
            footer.cut_in = Some(line);
        } else if text == "end of parameters" {
            footer.cut_in = None;
        }
    }
    Ok(footer)
}

fn categories(list: Vec<Value>) -> Result<Categories, Error> {
    let is_text = list.is_empty() || list.iter().any(Value::is_string);
    let texts = list.into_iter().map(|value| match value {
        Value::String(text) => Ok(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(Error::Unsupported("`pandas_categorical` with null or nested categories".into())),
    });
    texts.collect::<Result<_, _>>().map(if is_text {
        Categories::Text
    } else {
        Categories::Literals
    })
}
