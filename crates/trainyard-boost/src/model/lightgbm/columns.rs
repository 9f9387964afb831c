//! Finds the columns' names and categories, which LightGBM scatters over the file.

use std::collections::{BTreeMap, BTreeSet};

use serde::de::DeserializeOwned;
use serde_json::Value;
use trainyard_base::saved::ByName;

use super::section::{Section, malformed};
use super::{CATEGORY_LISTS, EXTRAS, Extras, default_name};
use crate::model::{Candidate, Categories, Error, Reading, Rule, Schema, Tree, UnplacedLists};

/// What follows the trees.
#[derive(Default)]
struct Footer {
    extras: Extras,
    lists: Vec<Categories>,
    /// The parameter `categorical_feature`, where it goes by index.
    declared: Vec<usize>,
    has_parameters: bool,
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
    let Footer { extras, lists, declared, has_parameters, cut_in } = read_footer(footer)?;
    if let Some(ByName(schema)) = extras.schema {
        let cause = format!("the line `{EXTRAS}` describes {} features", schema.feature_count);
        let fits = schema.feature_count == feature_count;
        return if fits { Ok(schema) } else { Err(header.fault("max_feature_idx", cause)) };
    }

    let nodes = trees.iter().flat_map(Tree::nodes);
    let tested = nodes.filter(|node| matches!(node.rule, Rule::Categories(_)));
    let described = (0..feature_count).filter(|&column| is_category_info(infos[column]));
    let mut known: BTreeSet<_> =
        tested.map(|node| node.feature).chain(described).chain(declared).collect();
    known.retain(|&column| column < feature_count);
    if let Some(line) = cut_in.filter(|_| !known.is_empty()) {
        return Err(malformed(line, "the text is cut short, so category lists may be lost"));
    }
    let is_named = names.iter().enumerate().any(|(column, name)| *name != default_name(column));
    let mut schema = Schema {
        feature_names: is_named.then(|| names.into_iter().map(String::from).collect()),
        categorical: known.iter().map(|&column| (column, Categories::Codes)).collect(),
        class_names: extras.class_names,
        // LightGBM takes nothing but numbers. Release 0.1.0 wrote no parameters, and took times.
        reading: has_parameters.then(Reading::default),
        ..Schema::new(feature_count)
    };
    match extras.listed_columns.filter(|columns| columns.len() == lists.len()) {
        Some(columns) => {
            let forgiving = |list| match list {
                Categories::ExactText(texts) => Categories::Text(texts),
                literals => literals,
            };
            schema.categorical.extend(columns.into_iter().zip(lists.into_iter().map(forgiving)));
        }
        None => place_lists(&mut schema, lists, &known, &infos)?,
    }
    Ok(schema)
}

fn is_category_info(info: &str) -> bool {
    !info.starts_with('[') && info != "none"
}

/// The file does not say which columns the lists belong to: pandas gives a list to each column of
/// its category type, but LightGBM treats the ordered ones as numbers, and takes further category
/// columns from its parameters.
fn place_lists(
    schema: &mut Schema,
    lists: Vec<Categories>,
    known: &BTreeSet<usize>,
    infos: &[&str],
) -> Result<(), Error> {
    let candidate = |(column, info): (usize, &&str)| {
        let candidate =
            Candidate { range: code_range(info)?, is_categorical: known.contains(&column) };
        lists.iter().any(|list| candidate.fits(list)).then_some((column, candidate))
    };
    let candidates: BTreeMap<_, _> = infos.iter().enumerate().filter_map(candidate).collect();
    let fits = |list, column: &usize| candidates.get(column).is_some_and(|its| its.fits(list));

    let mut columns = candidates.keys().copied();
    let earliest = lists.iter().map(|list| columns.find(|column| fits(list, column)));
    let earliest: Vec<usize> = earliest.collect::<Option<_>>().ok_or_else(|| {
        Error::Unsupported("`pandas_categorical` with lists that fit no columns".into())
    })?;
    let mut columns = candidates.keys().copied();
    let latest = lists.iter().rev().map(|list| columns.rfind(|column| fits(list, column)));
    if latest.eq(earliest.iter().rev().copied().map(Some)) {
        schema.categorical.extend(earliest.into_iter().zip(lists));
        return Ok(());
    }
    if lists.len() == known.len() && lists.iter().zip(known).all(|(list, at)| fits(list, at)) {
        schema.categorical.extend(known.iter().copied().zip(lists.iter().cloned()));
    }
    schema.unplaced = Some(UnplacedLists { lists, candidates });
    Ok(())
}

/// The least and greatest of a feature's values, if all that `feature_infos` shows are codes.
fn code_range(info: &str) -> Option<Option<[u32; 2]>> {
    if info == "none" {
        return Some(None);
    }
    // Among categories, -1 stands for the missing ones.
    let words = info.trim_matches(['[', ']']).split(':');
    let words = words.filter(|&word| word != "-1" || !is_category_info(info));
    let codes: Vec<u32> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
    Some(codes.iter().min().zip(codes.iter().max()).map(|(&least, &greatest)| [least, greatest]))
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
            (footer.has_parameters, footer.cut_in) = (true, Some(line));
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
        Categories::ExactText
    } else {
        Categories::Literals
    })
}
