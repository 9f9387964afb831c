//! What a category column's codes stand for, and the one way from a cell's text to its code.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use trainyard_base::spelling::{self, trim};

/// What a category column's codes stand for. In a list, a category's code is its position.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Categories {
    /// The user's values are the codes themselves. As in LightGBM, a fraction is cut off.
    Codes,
    /// The user's values are the codes themselves, and training saw these, in rising order.
    SeenCodes(Vec<u32>),
    /// Distinct texts. A cell may differ from one in how it was saved, or in letter case.
    Text(Vec<String>),
    /// Distinct texts that a cell must equal, as in LightGBM.
    ExactText(Vec<String>),
    /// Distinct numbers or truth values as JSON spells them. They match by value, so `10.0` is `10`.
    Literals(Vec<String>),
}

impl Categories {
    /// The categories in the order of their codes, if there is a list.
    pub fn list(&self) -> Option<&[String]> {
        match self {
            Self::Codes | Self::SeenCodes(_) => None,
            Self::Text(list) | Self::ExactText(list) | Self::Literals(list) => Some(list),
        }
    }

    /// Whether the categories are words, as opposed to numbers or truth values.
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text(_) | Self::ExactText(_))
    }

    /// A function from a cell's text to the value that the trees test: its code, or NaN for a
    /// category that training never saw. To keep it in a struct, take an [`Encoder`].
    pub fn encoder(&self) -> impl Fn(&str) -> f64 + Send + Sync + use<> {
        let encoder = Encoder::new(self);
        move |text| encoder.code(text).unwrap_or(f64::NAN)
    }
}

/// Finds the code of a cell's text.
#[derive(Clone, Debug)]
pub struct Encoder {
    categories: Categories,
    /// The codes by each of [`Encoder::keys`], made when a cell first needs them. A key that two
    /// categories share has no code.
    codes: [OnceLock<HashMap<String, Option<u32>>>; 3],
}

/// Gives the texts that are one category the same spelling.
type Key = fn(&str) -> Cow<'_, str>;

impl Encoder {
    /// An encoder for these categories.
    pub fn new(categories: &Categories) -> Self {
        Self { categories: categories.clone(), codes: Default::default() }
    }

    /// The categories.
    pub fn categories(&self) -> &Categories {
        &self.categories
    }

    /// The value that the trees test, or `None` for a category that training never saw.
    pub fn code(&self, text: &str) -> Option<f64> {
        let Some(list) = self.categories.list() else {
            let text = trim(text);
            let truth = spelling::is_truth(text.as_bytes()).then(|| f64::from(text.len() == 4));
            return self.code_of_number(truth.or_else(|| text.parse().ok())?);
        };
        let find = |(key, codes): (&Key, &OnceLock<_>)| {
            let codes: &HashMap<_, _> = codes.get_or_init(|| by_key(list, *key));
            *codes.get(&*key(text))?
        };
        self.keys().iter().zip(&self.codes).find_map(find).map(f64::from)
    }

    /// Like [`code`](Self::code), for a cell that is a number.
    pub fn code_of_number(&self, number: f64) -> Option<f64> {
        match &self.categories {
            Categories::Codes => Some(number),
            Categories::SeenCodes(seen) => {
                let code = number as u32;
                (f64::from(code) == number && seen.binary_search(&code).is_ok()).then_some(number)
            }
            _ => self.code(&(number + 0.0).to_string()),
        }
    }

    /// The ways to compare a cell with the list, from the strictest.
    fn keys(&self) -> &'static [Key] {
        match self.categories {
            Categories::Text(_) => &[as_written, spelling::category, in_any_case],
            Categories::Literals(_) => &[as_written, by_value],
            Categories::ExactText(_) => &[as_written],
            Categories::Codes | Categories::SeenCodes(_) => &[],
        }
    }
}

fn by_key(list: &[String], key: Key) -> HashMap<String, Option<u32>> {
    let mut codes = HashMap::with_capacity(list.len());
    for (code, name) in (0..).zip(list) {
        codes.entry(key(name).into_owned()).and_modify(|code| *code = None).or_insert(Some(code));
    }
    codes
}

fn as_written(text: &str) -> Cow<'_, str> {
    text.into()
}

fn in_any_case(text: &str) -> Cow<'_, str> {
    let text = spelling::category(text);
    // `None` is a missing value, and not the category `none`.
    if spelling::is_missing_category(&text) {
        format!("\0{text}").into()
    } else {
        text.to_lowercase().into()
    }
}

fn by_value(text: &str) -> Cow<'_, str> {
    let text = spelling::category(text);
    // Integers first: a long one would lose digits as a float.
    let number = text.parse::<i128>().map(|integer| integer.to_string());
    let number = number.or_else(|_| text.parse().map(spell_real));
    match (number, &*text) {
        (Ok(number), _) => number.into(),
        (_, "true") => "1".into(),
        (_, "false") => "0".into(),
        _ => text,
    }
}

/// pandas lists a 32-bit 0.1 as 0.10000000149011612.
fn spell_real(real: f64) -> String {
    let is_narrow = real.fract() != 0.0 && f64::from(real as f32) == real;
    if is_narrow { (real as f32).to_string() } else { (real + 0.0).to_string() }
}
