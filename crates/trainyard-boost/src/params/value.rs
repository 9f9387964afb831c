//! The values of parameters, to and from text.

use std::fmt::Display;

use trainyard_hist::{Monotone, SparseLayout};

use crate::{Boosting, ClassWeights, Effort, Metric, Objective, Strategy};

/// A choice's name, and then the others that it goes by.
pub type Names = &'static [&'static str];

/// How a parameter's value is written.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// A whole number.
    Count,
    /// Any number.
    Number,
    /// `true` or `false`.
    Switch,
    /// One of these.
    Choice(Vec<Names>),
    /// Some of these, with commas between. One may end in a cutoff, as `ndcg@5` does.
    Choices(Vec<Names>),
    /// Whole numbers with commas between, which refer to columns by position.
    Columns,
    /// Numbers with commas between.
    Numbers,
    /// `balanced`, or numbers with commas between.
    Weights,
    /// Lists of columns in brackets, with commas between.
    Groups,
}

impl Form {
    pub(super) fn describe(&self) -> String {
        let list = |all: &[Names]| all.iter().map(|names| names[0]).collect::<Vec<_>>().join(", ");
        match self {
            Self::Count => "a whole number that is not negative".into(),
            Self::Number => "a number".into(),
            Self::Switch => "true or false".into(),
            Self::Choice(all) => format!("one of {}", list(all)),
            Self::Choices(all) => format!("some of {}", list(all)),
            Self::Columns => "a list of whole numbers".into(),
            Self::Numbers => "a number, or several with commas between".into(),
            Self::Weights => "balanced, or a number for each class".into(),
            Self::Groups => "lists of columns, as in [0,1],[2]".into(),
        }
    }
}

/// The text of an absent value or an empty list.
pub(super) const NONE: &str = "none";

/// The type of a parameter. What it prints parses back to the same value.
pub(super) trait Value: Sized {
    fn form() -> Form;
    fn parse(text: &str) -> Option<Self>;
    fn print(&self) -> String;
}

macro_rules! as_rust_spells_it {
    ($($type:ty: $form:ident),*) => {$(
        impl Value for $type {
            fn form() -> Form {
                Form::$form
            }

            fn parse(text: &str) -> Option<Self> {
                text.to_ascii_lowercase().parse().ok()
            }

            fn print(&self) -> String {
                self.to_string()
            }
        }
    )*};
}
as_rust_spells_it!(usize: Count, u64: Count, f64: Number, bool: Switch);

impl<T: Value> Value for Option<T> {
    fn form() -> Form {
        T::form()
    }

    fn parse(text: &str) -> Option<Self> {
        if text.eq_ignore_ascii_case(NONE) { Some(None) } else { T::parse(text).map(Some) }
    }

    fn print(&self) -> String {
        self.as_ref().map_or(NONE.into(), T::print)
    }
}

/// A type with a few named values.
trait Choice: Copy {
    fn all() -> Vec<Self>;
    fn names(self) -> Names;
}

impl<T: Choice> Value for T {
    fn form() -> Form {
        Form::Choice(T::all().into_iter().map(T::names).collect())
    }

    fn parse(text: &str) -> Option<Self> {
        T::all().into_iter().find(|choice| choice.names().contains(&text))
    }

    fn print(&self) -> String {
        self.names()[0].into()
    }
}

impl Choice for Objective {
    fn all() -> Vec<Self> {
        Self::ALL.into()
    }

    fn names(self) -> Names {
        self.loss().names()
    }
}

impl Choice for Boosting {
    fn all() -> Vec<Self> {
        vec![Self::Gradient, Self::Dart, Self::Forest]
    }

    fn names(self) -> Names {
        match self {
            Self::Gradient => &["gbdt", "gbrt", "goss"],
            Self::Dart => &["dart"],
            Self::Forest => &["rf", "random_forest"],
        }
    }
}

impl Choice for Effort {
    fn all() -> Vec<Self> {
        vec![Self::Low, Self::Medium, Self::High]
    }

    fn names(self) -> Names {
        match self {
            Self::Low => &["low"],
            Self::Medium => &["medium"],
            Self::High => &["high"],
        }
    }
}

impl Choice for Strategy {
    fn all() -> Vec<Self> {
        vec![Self::Bagging, Self::Goss]
    }

    fn names(self) -> Names {
        match self {
            Self::Bagging => &["bagging"],
            Self::Goss => &["goss"],
        }
    }
}

impl Choice for SparseLayout {
    fn all() -> Vec<Self> {
        vec![Self::Auto, Self::Rows, Self::Ordered]
    }

    fn names(self) -> Names {
        match self {
            Self::Auto => &["auto"],
            Self::Rows => &["rows"],
            Self::Ordered => &["ordered"],
        }
    }
}

impl Value for Vec<Metric> {
    fn form() -> Form {
        Form::Choices(Metric::ALL.map(Metric::names).into())
    }

    fn parse(text: &str) -> Option<Self> {
        items(text).map(Metric::named).collect()
    }

    fn print(&self) -> String {
        join(self)
    }
}

impl Value for Vec<usize> {
    fn form() -> Form {
        Form::Columns
    }

    fn parse(text: &str) -> Option<Self> {
        items(text).map(usize::parse).collect()
    }

    fn print(&self) -> String {
        join(self)
    }
}

impl Value for Vec<f64> {
    fn form() -> Form {
        Form::Numbers
    }

    fn parse(text: &str) -> Option<Self> {
        items(text).map(f64::parse).collect()
    }

    fn print(&self) -> String {
        join(self)
    }
}

impl Value for ClassWeights {
    fn form() -> Form {
        Form::Weights
    }

    fn parse(text: &str) -> Option<Self> {
        if text.eq_ignore_ascii_case("balanced") {
            return Some(Self::Balanced);
        }
        Vec::parse(text).map(|list| if list.is_empty() { Self::Equal } else { Self::List(list) })
    }

    fn print(&self) -> String {
        match self {
            Self::Equal => NONE.into(),
            Self::Balanced => "balanced".into(),
            Self::List(weights) => join(weights),
        }
    }
}

impl Value for Vec<Vec<usize>> {
    fn form() -> Form {
        Form::Groups
    }

    fn parse(text: &str) -> Option<Self> {
        let text = text.replace(' ', "");
        if text.is_empty() || text.eq_ignore_ascii_case(NONE) || text == "[]" {
            return Some(Vec::new());
        }
        let whole = text.strip_prefix("[[").and_then(|text| text.strip_suffix("]]"));
        let inner = whole.or_else(|| text.strip_prefix('[')?.strip_suffix(']'))?;
        inner.split("],[").map(Vec::parse).collect()
    }

    fn print(&self) -> String {
        join(&self.iter().map(|group| format!("[{}]", join(group))).collect::<Vec<_>>())
    }
}

/// As LightGBM has it: 1, 0 or -1 for each column in turn.
impl Value for Vec<(usize, Monotone)> {
    fn form() -> Form {
        Form::Columns
    }

    fn parse(text: &str) -> Option<Self> {
        let mut constraints = Vec::new();
        for (column, sign) in items(text).enumerate() {
            match sign {
                "1" => constraints.push((column, Monotone::Increasing)),
                "-1" => constraints.push((column, Monotone::Decreasing)),
                "0" => {}
                _ => return None,
            }
        }
        Some(constraints)
    }

    fn print(&self) -> String {
        // A column past the limit is an error of training, and must not size this list.
        let possible = self.iter().filter(|&&(column, _)| column < trainyard_hist::MAX_COLUMNS);
        let mut signs = Vec::new();
        for &(column, direction) in possible {
            signs.resize(signs.len().max(column + 1), 0_i8);
            signs[column] = if direction == Monotone::Increasing { 1 } else { -1 };
        }
        join(&signs)
    }
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    let list = if list.eq_ignore_ascii_case(NONE) { "" } else { list };
    list.split_terminator(',').map(str::trim)
}

fn join(items: &[impl Display]) -> String {
    if items.is_empty() {
        return NONE.into();
    }
    items.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}
