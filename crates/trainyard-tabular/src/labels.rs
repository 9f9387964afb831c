//! Chooses the objective, and numbers the classes.

use std::collections::BTreeSet;
use std::mem;

use trainyard_base::spelling;
use trainyard_boost::Objective;
use trainyard_boost::model::{Categories, Encoder, Schema};
use trainyard_hist::Cluster;
use trainyard_io::Place;
use trainyard_io::table::{Column, Kind, Rows, Spelling, Type, Typing};

use crate::categories::{CellCoder, lookalikes};
use crate::values::looked_up;
use crate::{Error, Frame, Note, Result};

/// More different words than this are taken for classes only on request.
const MOST_UNASKED_CLASSES: usize = 1000;
/// Most different numbers that may be meant as classes.
const FEW_LABELS: usize = 20;
/// From here on, `f64` skips whole numbers.
const LONG_INTEGER: f64 = (1u64 << 53) as f64;

pub(crate) struct Labels {
    pub values: Vec<f64>,
    pub objective: Objective,
    pub class_names: Option<Vec<String>>,
    /// The different values, if they are taken as amounts but are few and whole.
    pub possible_classes: Option<Vec<f64>>,
}

/// Takes the frame's label. Unless one is `asked` for, words are classes, and so are numbers if there are
/// just two whole ones.
pub(crate) fn learn(
    frame: &mut Frame,
    asked: Option<Objective>,
    cluster: &dyn Cluster,
) -> Result<Labels> {
    let rows = &frame.rows;
    let mut column = frame.label.take().ok_or_else(|| Error::NoLabel { place: rows.file() })?;
    column.tidy(&frame.spelling, true);
    if column.typing == Typing::Categorical
        && column.kind == Kind::Number
        && !frame.is_label_categorical
    {
        // Numbers keep their order, as they do where the table calls them numbers.
        let mut names = column.categories.clone().unwrap_or_default();
        names.sort_by(|a, b| a.parse().unwrap_or(0.0_f64).total_cmp(&b.parse().unwrap_or(0.0)));
        column.recode(&names);
    }
    // A column of categories needs its codes again below.
    let values = if column.categories.is_some() {
        column.values.clone()
    } else {
        mem::take(&mut column.values)
    };
    let mut values = present(values.into_f64(), rows)?;
    let is_number = column.categories.is_none() && !column.kind.is_time();
    let few = is_number.then(|| few_whole_numbers(&values, &column, cluster)).flatten();
    let objective = match (asked, &column.categories) {
        (Some(asked), _) => asked,
        (None, Some(words)) => {
            check_plainly_classes(words, &values, rows, cluster)?;
            if words.len() > 2 {
                Objective::Multiclass { classes: words.len() }
            } else {
                Objective::Binary
            }
        }
        (None, None) if few.as_ref().is_some_and(|few| few.len() == 2) => Objective::Binary,
        (None, None) => Objective::SquaredError,
    };
    if frame.positive.is_some() && objective != Objective::Binary {
        let cause = format!("a positive class is one of two, and the objective is {objective}");
        return Err(Error::unfit(rows.file(), cause));
    }
    if !objective.has_classes() {
        if column.kind.is_time() && column.categories.is_none() {
            let unit = if column.kind == Kind::Instant { "days since 1970" } else { "seconds" };
            frame.notes.push(Note::TimeLabels {
                table: rows.file(),
                column: column.name.clone(),
                unit,
            });
        }
        let few = few.filter(|few| few.len() > 1);
        let possible_classes = few.map(|few| few.into_iter().map(|whole| whole as f64).collect());
        if column.categories.is_some() {
            values = as_numbers(column, objective, &frame.spelling, rows)?;
        }
        return Ok(Labels { values, objective, class_names: None, possible_classes });
    }

    let mut names = match column.categories.take() {
        Some(words) => words,
        None => number_classes(&mut values, &column, few, rows, cluster)?,
    };
    if let [only] = &names[..] {
        let cause = format!("every label in {:?} is {only:?}", column.name);
        return Err(Error::unfit(rows.file(), cause));
    }
    if objective == Objective::Binary && names.len() > 2 {
        let (count, class) = (names.len(), rarest(0..names.len(), &values, names.len(), cluster));
        let cause = format!(
            "the objective binary needs two classes, but there are {count}; the rarest is {:?}",
            names[class]
        );
        return Err(Error::unfit(first_place(class, &values, rows), cause));
    }
    if let Some(positive) = &frame.positive {
        let cause =
            || format!("the class {positive:?} is neither {:?} nor {:?}", names[0], names[1]);
        if position(&names, positive).ok_or_else(|| Error::unfit(rows.file(), cause()))? == 0 {
            names.reverse();
            values.iter_mut().for_each(|class| *class = 1.0 - *class);
        }
    }
    let objective = objective.with_classes(names.len());
    Ok(Labels { values, objective, class_names: Some(names), possible_classes: None })
}

/// The class that a user means by `name`.
pub(crate) fn position(names: &[String], name: &str) -> Option<usize> {
    let is_alike = |class: &String| spelling::category(class) == spelling::category(name);
    names.iter().position(|class| class == name).or_else(|| names.iter().position(is_alike))
}

/// How to read the labels for a model that exists.
pub(crate) fn wanted(schema: &Schema) -> Type {
    match (&schema.class_names, &schema.reading) {
        (Some(_), _) => Type::Text,
        (None, Some(_)) => Type::Label,
        (None, None) => Type::Number,
    }
}

/// The labels of a column that was read verbatim as [`wanted`], or that holds numbers.
pub(crate) fn encode(
    mut column: Column,
    schema: &Schema,
    objective: Objective,
    spelling: &Spelling,
    rows: &Rows,
) -> Result<Vec<f64>> {
    let Some(names) = &schema.class_names else {
        return as_numbers(column, objective, spelling, rows);
    };
    let classes =
        if schema.has_literal_classes() { Categories::Literals } else { Categories::Text };
    let encoder = Encoder::new(&classes(names.clone()));
    if column.categories.is_none() {
        let values = present(column.values.clone().into_f64(), rows)?;
        let different: BTreeSet<String> =
            values.iter().map(|value| (value + 0.0).to_string()).collect();
        column.recode(&Vec::from_iter(different));
    }
    let cells = CellCoder { spelling, is_plain: column.typing == Typing::Plain };
    let texts = column.categories.as_deref().unwrap_or_default();
    let classes = cells.values(Some(&encoder), texts);
    if let Some((row, text)) = first_without(&column, &classes) {
        const SHOWN: usize = 10;
        let shown = names.iter().take(SHOWN).map(|name| format!("{name:?}"));
        let classes =
            shown.chain((names.len() > SHOWN).then(|| "…".into())).collect::<Vec<_>>().join(", ");
        return Err(Error::UnknownLabel {
            place: rows.place(row),
            label: texts[text].clone(),
            classes,
        });
    }
    present(looked_up(&column, &Vec::from_iter(classes.into_iter().flatten())).into_f64(), rows)
}

/// The first row whose text has no value, and that text's position.
fn first_without(column: &Column, values: &[Option<f64>]) -> Option<(usize, usize)> {
    let lacking =
        |(row, text): (usize, Option<usize>)| Some((row, text.filter(|&at| values[at].is_none())?));
    column.codes().enumerate().find_map(lacking)
}

pub(crate) fn as_numbers(
    column: Column,
    objective: Objective,
    spelling: &Spelling,
    rows: &Rows,
) -> Result<Vec<f64>> {
    let Some(texts) = &column.categories else { return present(column.values.into_f64(), rows) };
    let numbers: Vec<_> = texts.iter().map(|text| spelling.value(text, Type::Number)).collect();
    if let Some((row, text)) = first_without(&column, &numbers) {
        let word = &texts[text];
        let cause = format!("the label is {word:?}, but the objective {objective} needs numbers");
        return Err(Error::unfit(rows.place(row), cause));
    }
    let numbers: Vec<f64> = numbers.into_iter().map(|number| number.unwrap_or(f64::NAN)).collect();
    present(looked_up(&column, &numbers).into_f64(), rows)
}

fn present(values: Vec<f64>, rows: &Rows) -> Result<Vec<f64>> {
    let Some(row) = values.iter().position(|value| value.is_nan()) else { return Ok(values) };
    let count = values.iter().filter(|value| value.is_nan()).count();
    let cause = format!(
        "the label is missing: empty, or a word such as NA or None ({count} of {} rows)",
        rows.len()
    );
    Err(Error::MissingLabel { place: rows.place(row), cause })
}

/// Each label with all its digits, if it is whole and they are known.
fn whole_numbers<'a>(
    values: &'a [f64],
    column: &'a Column,
) -> impl Iterator<Item = Option<i128>> + 'a {
    values.iter().enumerate().map(|(row, &value)| whole_number(row, value, column))
}

fn whole_number(row: usize, value: f64, column: &Column) -> Option<i128> {
    if value.abs() < LONG_INTEGER {
        return (value as i64 as f64 == value).then_some((value as i64).into());
    }
    let found = column.long_integers.binary_search_by_key(&row, |long| long.0);
    found.ok().map(|at| column.long_integers[at].1)
}

/// The different labels of all ranks in order, if all are whole and they are few.
fn few_whole_numbers(values: &[f64], column: &Column, cluster: &dyn Cluster) -> Option<Vec<i128>> {
    let mut ours = Vec::new();
    let are_few = whole_numbers(values, column).all(|whole| {
        let Some(whole) = whole else { return false };
        if !ours.iter().fold(false, |is_seen, &seen| is_seen | (seen == whole)) {
            ours.push(whole);
        }
        ours.len() <= FEW_LABELS
    });
    let refusals = cluster.shard(usize::from(!are_few)).total;
    let all = BTreeSet::from_iter(cluster.gather_values(&ours).concat());
    (refusals == 0 && all.len() <= FEW_LABELS).then(|| all.into_iter().collect())
}

/// Replaces each number with its place among the different ones, and returns their names.
fn number_classes(
    values: &mut [f64],
    column: &Column,
    few: Option<Vec<i128>>,
    rows: &Rows,
    cluster: &dyn Cluster,
) -> Result<Vec<String>> {
    if column.kind.is_time() {
        let cause = format!(
            "the labels are {}; to take them as classes, name them as categories",
            column.kind
        );
        return Err(Error::unfit(rows.file(), cause));
    }
    if let Some(row) = whole_numbers(values, column).position(|whole| whole.is_none()) {
        let label = values[row];
        let cause = match label.fract() == 0.0 {
            true => {
                format!("the label is about {label}, and its last digits are lost in this format")
            }
            false => format!("the label is {label}, but classes are words or whole numbers"),
        };
        return Err(Error::unfit(rows.place(row), cause));
    }
    let classes = match few {
        // One of these alone still says which class is meant.
        Some(few) if few == [0] || few == [1] => vec![0, 1],
        Some(few) => few,
        None => {
            let ours =
                Vec::from_iter(whole_numbers(values, column).flatten().collect::<BTreeSet<_>>());
            Vec::from_iter(BTreeSet::from_iter(cluster.gather_values(&ours).concat()))
        }
    };
    for (row, value) in values.iter_mut().enumerate() {
        let whole = whole_number(row, *value, column);
        *value = classes.partition_point(|&class| Some(class) < whole) as f64;
    }
    Ok(classes.iter().map(i128::to_string).collect())
}

/// An id column, or one class spelled in two ways, would train without complaint.
fn check_plainly_classes(
    words: &[String],
    codes: &[f64],
    rows: &Rows,
    cluster: &dyn Cluster,
) -> Result<()> {
    if words.len() > MOST_UNASKED_CLASSES {
        let cause =
            format!("the labels are {} different texts, which may be no classes", words.len());
        return Err(Error::AmbiguousLabels { place: rows.file(), cause });
    }
    let Some(&pair) = lookalikes(words).first() else { return Ok(()) };
    let cause =
        format!("the labels {:?} and {:?} may be one class", words[pair[0]], words[pair[1]]);
    let place = first_place(rarest(pair, codes, words.len(), cluster), codes, rows);
    Err(Error::AmbiguousLabels { place, cause })
}

/// Which of the `candidates` has the fewest rows on all ranks.
fn rarest(
    candidates: impl IntoIterator<Item = usize>,
    codes: &[f64],
    classes: usize,
    cluster: &dyn Cluster,
) -> usize {
    let mut counts = vec![0; classes];
    codes.iter().for_each(|&code| counts[code as usize] += 1);
    cluster.sum(&mut counts);
    candidates.into_iter().min_by_key(|&class| counts[class]).unwrap_or(0)
}

/// The class's first row, or just the file if only other ranks have the class.
fn first_place(class: usize, codes: &[f64], rows: &Rows) -> Place {
    let row = codes.iter().position(|&code| code == class as f64);
    row.map_or_else(|| rows.file(), |row| rows.place(row))
}
