//! Chooses the objective, and numbers the classes.

use std::collections::{HashMap, HashSet};

use trainyard_boost::Objective;
use trainyard_boost::model::{Output, Schema};
use trainyard_hist::Cluster;
use trainyard_io::Place;
use trainyard_io::table::{Column, Rows, Type};

use crate::{Error, Result};

/// More different words than this are taken for classes only on request.
const MOST_UNASKED_CLASSES: usize = 1000;

/// An [`Objective`] before the classes are counted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each is the objective of the same name")]
pub enum Task {
    SquaredError,
    AbsoluteError,
    Quantile { alpha: f64 },
    Poisson,
    Binary,
    Multiclass,
}

impl Task {
    /// The task that a model was trained for, if it is known and can be trained here.
    pub fn of(output: Output) -> Option<Self> {
        match output {
            Output::SquaredError => Some(Self::SquaredError),
            Output::AbsoluteError => Some(Self::AbsoluteError),
            Output::Poisson => Some(Self::Poisson),
            Output::Binary { .. } => Some(Self::Binary),
            Output::Multiclass { .. } => Some(Self::Multiclass),
            _ => None,
        }
    }

    /// The objective; only the multiclass one depends on `classes`.
    pub fn objective(self, classes: usize) -> Objective {
        match self {
            Self::SquaredError => Objective::SquaredError,
            Self::AbsoluteError => Objective::AbsoluteError,
            Self::Quantile { alpha } => Objective::Quantile { alpha },
            Self::Poisson => Objective::Poisson,
            Self::Binary => Objective::Binary,
            Self::Multiclass => Objective::Multiclass { classes },
        }
    }
}

pub(crate) struct Labels {
    pub values: Vec<f64>,
    pub objective: Objective,
    pub class_names: Option<Vec<String>>,
}

/// Without a `task`, words are classes, and so are numbers if there are just two whole ones.
pub(crate) fn learn(
    column: Column,
    rows: &Rows,
    task: Option<Task>,
    cluster: &dyn Cluster,
) -> Result<Labels> {
    let Column { name, values, categories, .. } = column;
    let mut values = present(values.into_f64(), rows)?;
    let chosen = match (task, &categories) {
        (Some(task), _) => task,
        (None, Some(words)) => {
            check_plainly_classes(words, &values, rows, cluster)?;
            if words.len() > 2 { Task::Multiclass } else { Task::Binary }
        }
        (None, None)
            if few_whole_numbers(&values, 2, cluster).is_some_and(|all| all.len() == 2) =>
        {
            Task::Binary
        }
        (None, None) => Task::SquaredError,
    };
    let names = match (chosen, categories) {
        (Task::Binary | Task::Multiclass, Some(words)) => words,
        (Task::Binary | Task::Multiclass, None) => number_classes(&mut values, rows, cluster)?,
        (_, None) => {
            return Ok(Labels { values, objective: chosen.objective(0), class_names: None });
        }
        (_, Some(words)) => {
            let class = values.first().map_or(0, |&code| code as usize);
            let (word, objective) = (&words[class], chosen.objective(0));
            let cause =
                format!("the label is {word:?}, but the objective {objective} needs numbers");
            return Err(Error::unfit(rows.place(0), cause));
        }
    };
    if let [only] = &names[..] {
        return Err(Error::unfit(rows.file(), format!("every label in {name:?} is {only:?}")));
    }
    if chosen == Task::Binary && names.len() > 2 {
        let (count, class) = (names.len(), rarest(0..names.len(), &values, names.len(), cluster));
        let cause = format!(
            "the objective binary needs two classes, but there are {count}; the rarest is {:?}",
            names[class]
        );
        return Err(Error::unfit(first_place(class, &values, rows), cause));
    }
    Ok(Labels { values, objective: chosen.objective(names.len()), class_names: Some(names) })
}

/// How to read the labels for a model that exists.
pub(crate) fn wanted(schema: &Schema) -> Type {
    let is_number = |name: &String| name.parse().is_ok_and(|value: f64| value.to_string() == *name);
    match &schema.class_names {
        Some(names) if !names.iter().all(is_number) => Type::Known(names.clone()),
        _ => Type::Number,
    }
}

/// The labels of a column that was read as [`wanted`].
pub(crate) fn encode(mut column: Column, rows: &Rows, schema: &Schema) -> Result<Vec<f64>> {
    let Some(names) = &schema.class_names else { return present(column.values.into_f64(), rows) };
    column.recode(names);
    let cause = "the label is missing, or none of the classes that training had";
    without_nan(column.values.into_f64(), rows, cause)
}

fn present(values: Vec<f64>, rows: &Rows) -> Result<Vec<f64>> {
    without_nan(values, rows, "the label is missing: empty, or a word such as NA or None")
}

fn without_nan(values: Vec<f64>, rows: &Rows, cause: &str) -> Result<Vec<f64>> {
    let Some(row) = values.iter().position(|value| value.is_nan()) else { return Ok(values) };
    let count = values.iter().filter(|value| value.is_nan()).count();
    let cause = format!("{cause} ({count} of {} rows)", rows.len());
    Err(Error::MissingLabel { place: rows.place(row), cause })
}

/// The different values of all ranks in order, if all are whole and there are at most `most`.
pub(crate) fn few_whole_numbers(
    values: &[f64],
    most: usize,
    cluster: &dyn Cluster,
) -> Option<Vec<f64>> {
    // NaN is not whole, so one rank's refusal becomes everyone's.
    let ours = few_whole_here(values, most).unwrap_or(vec![f64::NAN]);
    few_whole_here(&cluster.gather_values(&ours).concat(), most)
}

fn few_whole_here(values: &[f64], most: usize) -> Option<Vec<f64>> {
    let mut different = Vec::new();
    for &value in values {
        if different.iter().fold(true, |is_new, &seen| is_new & (seen != value)) {
            if different.len() == most || value.fract() != 0.0 {
                return None;
            }
            different.push(value + 0.0);
        }
    }
    different.sort_by(f64::total_cmp);
    Some(different)
}

/// Replaces each number with its place among the different ones, and returns their names.
fn number_classes(values: &mut [f64], rows: &Rows, cluster: &dyn Cluster) -> Result<Vec<String>> {
    if let Some(row) = values.iter().position(|value| value.fract() != 0.0) {
        let cause = format!("the label is {}, but classes are words or whole numbers", values[row]);
        return Err(Error::unfit(rows.place(row), cause));
    }
    // Adding zero gives -0 the bits of 0.
    let mut classes = match few_whole_numbers(values, 2, cluster) {
        // One of these alone still says which class is meant.
        Some(few) if few == [0.0] || few == [1.0] => vec![0.0, 1.0],
        Some(few) => few,
        None => {
            let ours: HashSet<u64> = values.iter().map(|value| (value + 0.0).to_bits()).collect();
            let ours: Vec<f64> = ours.into_iter().map(f64::from_bits).collect();
            cluster.gather_values(&ours).concat()
        }
    };
    classes.sort_by(f64::total_cmp);
    classes.dedup();
    for value in values {
        *value = classes.partition_point(|class| class < value) as f64;
    }
    Ok(classes.iter().map(f64::to_string).collect())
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
    let mut seen = HashMap::new();
    for (class, word) in words.iter().enumerate() {
        if let Some(other) = seen.insert(word.to_lowercase(), class) {
            let cause = format!("the labels {:?} and {word:?} may be one class", words[other]);
            let place =
                first_place(rarest([other, class], codes, words.len(), cluster), codes, rows);
            return Err(Error::AmbiguousLabels { place, cause });
        }
    }
    Ok(())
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
