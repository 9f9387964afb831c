//! The words that can be a part of a number.

use super::characters::digit;
use super::lexicon::Lexicon;

const SMALL: [&str; 19] = [
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
/// From 20 to 90, without their last letter.
const TENS: [&str; 8] = ["twent", "thirt", "fort", "fift", "sixt", "sevent", "eight", "ninet"];
/// The powers of a thousand.
const THOUSANDS: [&str; 11] = [
    "thousand",
    "million",
    "billion",
    "trillion",
    "quadrillion",
    "quintillion",
    "sextillion",
    "septillion",
    "octillion",
    "nonillion",
    "decillion",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Word {
    /// Digits with at most one point inside them.
    Numeral,
    /// Those after a currency's sign.
    Price(char),
    Zero,
    /// A number below twenty, with the ending of its ordinal or its plural, if it is one.
    Small(u8, &'static str),
    Tens(u8, &'static str),
    /// A power of ten.
    Power(usize, &'static str),
    Sign(char),
    Currency(char),
    Cent,
    Per,
    Percent,
    And,
    Repeat(usize),
    Point,
}

impl Word {
    /// Whether it may follow `point`.
    pub fn is_decimal(self) -> bool {
        matches!(self, Self::Zero | Self::Small(_, "") | Self::Tens(_, ""))
    }

    /// The word must not be empty.
    #[inline(always)]
    pub fn of(word: &str, lexicon: &Lexicon<Self>) -> Option<Self> {
        if word.as_bytes()[0].is_ascii_lowercase() {
            lexicon.get(word)
        } else {
            Self::numeral(word)
        }
    }

    fn numeral(word: &str) -> Option<Self> {
        let digits = word.strip_prefix(['$', '¢', '£', '€']).unwrap_or(word);
        let are_digits =
            |part: &str| !part.is_empty() && part.chars().all(|one| digit(one).is_some());
        if !digits.splitn(2, '.').all(are_digits) {
            return None;
        }
        Some(word[..word.len() - digits.len()].chars().next().map_or(Self::Numeral, Self::Price))
    }
}

pub(super) fn lexicon() -> Lexicon<Word> {
    let mut words: Vec<(String, Word)> = Vec::new();
    for (number, name) in (1..).zip(SMALL) {
        // Whisper knows `nineth`, and not `ninth`.
        let (ordinal, ending) = match number {
            1 => ("first".to_owned(), "st"),
            2 => ("second".to_owned(), "nd"),
            3 => ("third".to_owned(), "rd"),
            5 => ("fifth".to_owned(), "th"),
            8 => ("eighth".to_owned(), "th"),
            12 => ("twelfth".to_owned(), "th"),
            _ => (format!("{name}th"), "th"),
        };
        let plural = format!("{name}{}", if number == 6 { "es" } else { "s" });
        let forms = [(name.to_owned(), ""), (plural, "s"), (ordinal, ending)];
        words.extend(forms.map(|(word, ending)| (word, Word::Small(number, ending))));
    }
    for (tens, stem) in (2..).zip(TENS) {
        let forms = [("y", ""), ("ies", "s"), ("ieth", "th")];
        words.extend(
            forms.map(|(rest, ending)| (format!("{stem}{rest}"), Word::Tens(10 * tens, ending))),
        );
    }
    for (power, name) in (3..).step_by(3).zip(THOUSANDS).chain([(2, "hundred")]) {
        words.extend(
            ["", "s", "th"].map(|ending| (format!("{name}{ending}"), Word::Power(power, ending))),
        );
    }
    let others: [(&[&str], Word); 15] = [
        (&["o", "oh", "zero"], Word::Zero),
        (&["zeroth"], Word::Small(0, "th")),
        (&["minus", "negative"], Word::Sign('-')),
        (&["plus", "positive"], Word::Sign('+')),
        (&["dollar", "dollars"], Word::Currency('$')),
        (&["euro", "euros"], Word::Currency('€')),
        (&["pound", "pounds"], Word::Currency('£')),
        (&["cents"], Word::Currency('¢')),
        (&["cent"], Word::Cent),
        (&["per"], Word::Per),
        (&["percent"], Word::Percent),
        (&["and"], Word::And),
        (&["double"], Word::Repeat(2)),
        (&["triple"], Word::Repeat(3)),
        (&["point"], Word::Point),
    ];
    for (names, word) in others {
        words.extend(names.iter().map(|&name| (name.to_owned(), word)));
    }
    Lexicon::new(words)
}
