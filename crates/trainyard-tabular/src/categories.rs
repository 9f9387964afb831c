//! Between a column's texts and a model's categories, in both directions.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use trainyard_base::spelling::{self, trim};
use trainyard_boost::model::{Categories, Encoder};
use trainyard_io::table::{Column, Kind, Spelling, Type, Typing};

use crate::values::looked_up;

/// The words that pandas takes for a missing value. Any other makes a column text to it.
const MISSING_TO_PANDAS: [&str; 13] = [
    "NA", "N/A", "n/a", "NaN", "nan", "-NaN", "-nan", "NULL", "null", "None", "<NA>", "#N/A", "#NA",
];

/// Replaces a verbatim column's texts by their codes. Returns what the codes stand for, and the
/// other spellings that the column had of them.
///
/// The lists hold what pandas reads from the same table, so that an export works on its frames.
pub(crate) fn learn(column: &mut Column, spelling: &Spelling) -> (Categories, Vec<String>) {
    let texts = column.tidy(spelling, false);
    let names = column.categories.clone().unwrap_or_default();
    let are_values = match column.typing {
        Typing::Plain => texts.iter().all(|(text, code)| match code {
            None => MISSING_TO_PANDAS.contains(&text.as_str()),
            Some(_) => text == trim(text) || !spelling::is_truth(trim(text).as_bytes()),
        }),
        Typing::Typed | Typing::Categorical => {
            !matches!(column.kind, Kind::Text) && !column.kind.is_time()
        }
    };
    let literals = as_literals(&names);
    let small = |name: &String| name.parse::<u16>().ok().map(u32::from);
    let codes: Option<Vec<u32>> = literals.iter().flatten().map(small).collect();
    match (literals, codes) {
        // Small whole numbers are their own codes, as a LightGBM user would give them.
        (Some(_), Some(mut codes)) if are_values => {
            column.values =
                looked_up(column, &codes.iter().copied().map(f64::from).collect::<Vec<_>>());
            codes.sort_unstable();
            (Categories::SeenCodes(codes), Vec::new())
        }
        (Some(literals), None) if are_values => (Categories::Literals(literals), Vec::new()),
        (literals, codes) => {
            let mut order: Vec<usize> = (0..names.len()).collect();
            // Ties in training go by code, so the same numbers must have the same order as text.
            if let Some(codes) = literals.and(codes) {
                order.sort_by_key(|&at| codes[at]);
                column.recode(&order.iter().map(|&at| names[at].clone()).collect::<Vec<_>>());
            }
            let (list, others) = as_spelled(&names, texts);
            (Categories::Text(order.iter().map(|&at| list[at].clone()).collect()), others)
        }
    }
}

/// The names as JSON spells them, if all are different numbers or all are truth values.
fn as_literals(names: &[String]) -> Option<Vec<String>> {
    if names.iter().all(|name| name.parse::<bool>().is_ok()) {
        return Some(names.to_vec());
    }
    let number = |name: &String| match name.parse::<i128>() {
        Ok(whole) => Some(whole.to_string()),
        Err(_) => name
            .parse()
            .ok()
            .filter(|real: &f64| real.is_finite())
            .map(|real| (real + 0.0).to_string()),
    };
    let numbers: Vec<String> = names.iter().map(number).collect::<Option<_>>()?;
    (numbers.iter().collect::<HashSet<_>>().len() == names.len()).then_some(numbers)
}

/// For each name one spelling that the table has, the name itself if it can be; and all others.
fn as_spelled(names: &[String], texts: Vec<(String, Option<usize>)>) -> (Vec<String>, Vec<String>) {
    let (mut list, mut others) = (vec![None::<String>; names.len()], Vec::new());
    for (text, code) in texts {
        let Some(code) = code else { continue };
        if list[code].is_none() || text == names[code] {
            others.extend(list[code].replace(text));
        } else {
            others.push(text);
        }
    }
    others.sort_unstable();
    (list.into_iter().flatten().collect(), others)
}

/// The pairs of names that may be one category typed in two ways.
pub(crate) fn lookalikes(names: &[String]) -> Vec<[usize; 2]> {
    let mut firsts = HashMap::with_capacity(names.len());
    let pair = |(at, name): (usize, &String)| {
        let first = *firsts.entry(spelling::likeness(name)).or_insert(at);
        (first != at).then_some([first, at])
    };
    names.iter().enumerate().filter_map(pair).collect()
}

/// Turns the texts of one column into the values that a model's trees test.
#[derive(Clone, Copy)]
pub(crate) struct CellCoder<'a> {
    pub spelling: &'a Spelling,
    /// Whether words such as `NA` are missing values.
    pub is_plain: bool,
}

impl CellCoder<'_> {
    /// Each text's [`value`](Self::value). A date is also the category that spells it otherwise.
    pub fn values(self, encoder: Option<&Encoder>, texts: &[impl AsRef<str>]) -> Vec<Option<f64>> {
        let instant =
            |text: &str| self.spelling.value(text, Type::Instant).filter(|days| !days.is_nan());
        let dates = LazyCell::new(|| match encoder.map(Encoder::categories) {
            Some(Categories::Text(list)) => {
                let dated =
                    |(code, text): (usize, &String)| Some((instant(text)?.to_bits(), code as f64));
                list.iter().enumerate().map_while(dated).collect()
            }
            _ => HashMap::new(),
        });
        let as_date = |text| instant(text).and_then(|days| dates.get(&days.to_bits()).copied());
        texts
            .iter()
            .map(|text| self.value(encoder, text.as_ref()).or_else(|| as_date(text.as_ref())))
            .collect()
    }

    /// NaN if the cell is missing, and `None` if it is unknown. Without an encoder it is a number.
    pub fn value(self, encoder: Option<&Encoder>, text: &str) -> Option<f64> {
        let number = || self.spelling.value(text, Type::Number);
        let Some(encoder) = encoder else { return number() };
        let name = match self.is_plain {
            true => self.spelling.category(text),
            false => (!self.spelling.is_named_missing(text)).then(|| text.into()),
        };
        let by_number =
            || number().and_then(|n| if n.is_nan() { Some(n) } else { encoder.code_of_number(n) });
        match (encoder.categories(), name) {
            (Categories::SeenCodes(_), Some(name)) => encoder.code(&name).or_else(by_number),
            (Categories::Codes | Categories::SeenCodes(_), _) => by_number(),
            // A word for a missing value is a category only if the model has that very word.
            (categories, None) => {
                let list = categories.list().unwrap_or_default();
                let code =
                    encoder.code(text).filter(|&code| trim(&list[code as usize]) == trim(text));
                code.or(Some(f64::NAN))
            }
            (Categories::ExactText(_), Some(_)) => encoder.code(text),
            (Categories::Literals(_), Some(name)) if name.parse::<f64>().is_err() => {
                encoder.code(&name).or_else(by_number)
            }
            (_, Some(name)) => encoder.code(text).or_else(|| encoder.code(&name)),
        }
    }
}

/// A column's different texts, with how many rows have each.
pub(crate) struct Seen<'a> {
    pub name: &'a str,
    pub texts: Vec<(&'a str, usize)>,
    pub cells: CellCoder<'a>,
}

pub(crate) fn seen<'a>(column: &'a Column, cells: CellCoder<'a>) -> Seen<'a> {
    let texts = column.categories.iter().flatten().map(String::as_str);
    Seen { name: &column.name, texts: texts.zip(column.counts()).collect(), cells }
}
