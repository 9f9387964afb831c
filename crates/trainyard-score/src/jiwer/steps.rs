//! jiwer's transforms of text. White space is what Python takes it to be.

use std::borrow::Cow;

use crate::text::{drop_tags, is_plain, is_space};
use crate::{Error, Stop};

/// Each is replaced throughout the text before the next.
const CONTRACTIONS: [(&str, &str); 11] = [
    ("won't", "will not"),
    ("can't", "can not"),
    ("let's", "let us"),
    ("n't", " not"),
    ("'re", " are"),
    ("'s", " is"),
    ("'d", " would"),
    ("'ll", " will"),
    ("'t", " not"),
    ("'ve", " have"),
    ("'m", " am"),
];

/// A transform of a list of texts, under jiwer's name for it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// `she'll` becomes `she will`, and so on, in lower case only.
    ExpandCommonEnglishContractions,
    /// Drops all from a `<` or `[` to the next `>` or `]`.
    RemoveKaldiNonWords,
    /// Two or more white space characters become one space. A single one stays as it is.
    RemoveMultipleSpaces,
    /// Drops white space from both ends.
    Strip,
    /// `RemoveWhiteSpace` and `RemovePunctuation`.
    Replace(Replacement),
    /// Leaves out the texts that have nothing but white space.
    RemoveEmptyStrings,
    /// Joins the texts that are not empty, with this between them.
    ReduceToSingleSentence(String),
}

impl Step {
    /// The texts after this step. Those that it leaves alone are borrowed.
    pub fn apply<'a>(
        &self,
        texts: impl IntoIterator<Item = &'a str>,
        stop: Stop,
    ) -> Result<Vec<Cow<'a, str>>, Error> {
        apply(texts, std::slice::from_ref(self), false, stop)
    }

    /// The new text, or `None` if it stays.
    fn rewrite(&self, text: &str) -> Option<String> {
        match self {
            Self::ExpandCommonEnglishContractions if text.contains('\'') => {
                replace_in_turn(text, CONTRACTIONS)
            }
            Self::RemoveKaldiNonWords => drop_tags(text),
            Self::RemoveMultipleSpaces => without_multiple_spaces(text),
            Self::Strip => {
                let stripped = text.trim_matches(is_space);
                (stripped.len() < text.len()).then(|| stripped.to_owned())
            }
            Self::Replace(replacement) => replacement.rewrite(text),
            _ => None,
        }
    }
}

/// Some pieces of text, each of which is replaced in turn by the same text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    pieces: Pieces,
    with: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Pieces {
    /// Letters whose order cannot matter: a bit for each ASCII one, and all of them sorted.
    Letters(u128, Vec<char>),
    Texts(Vec<String>),
}

impl Replacement {
    /// Replaces each of the pieces by `with`.
    pub fn new(pieces: &[impl AsRef<str>], with: &str) -> Self {
        let letter = |piece: &str| piece.parse::<char>().ok();
        let letters: Option<Vec<char>> = pieces.iter().map(|one| letter(one.as_ref())).collect();
        let pieces = match letters {
            Some(mut letters) if with.chars().count() <= 1 => {
                letters.retain(|&one| Some(one) != letter(with));
                letters.sort_unstable();
                let ascii = letters.iter().take_while(|one| one.is_ascii());
                Pieces::Letters(ascii.fold(0, |bits, &one| bits | 1 << u32::from(one)), letters)
            }
            _ => Pieces::Texts(pieces.iter().map(|one| one.as_ref().to_owned()).collect()),
        };
        Self { pieces, with: with.to_owned() }
    }

    fn rewrite(&self, text: &str) -> Option<String> {
        match &self.pieces {
            Pieces::Letters(ascii, letters) => {
                let is_piece = |letter: char| match letter.is_ascii() {
                    true => ascii >> u32::from(letter) & 1 == 1,
                    false => letters.binary_search(&letter).is_ok(),
                };
                text.contains(is_piece).then(|| text.replace(is_piece, &self.with))
            }
            Pieces::Texts(pieces) => {
                replace_in_turn(text, pieces.iter().map(|piece| (&piece[..], &self.with[..])))
            }
        }
    }
}

struct Text<'a> {
    text: Cow<'a, str>,
    /// Whether it is ASCII words with single spaces between them, as most text is.
    is_tidy: bool,
}

impl<'a> Text<'a> {
    fn new(text: Cow<'a, str>) -> Self {
        let is_tidy = is_plain(text.as_bytes()) && !text.starts_with(' ') && !text.ends_with(' ');
        Self { text, is_tidy }
    }
}

/// Takes the texts through the steps. `as_words` then leaves one U+0020 between words.
pub(super) fn apply<'a>(
    texts: impl IntoIterator<Item = &'a str>,
    steps: &[Step],
    as_words: bool,
    stop: Stop,
) -> Result<Vec<Cow<'a, str>>, Error> {
    let mut texts: Vec<_> = texts.into_iter().map(|text| Text::new(text.into())).collect();
    for step in steps {
        match step {
            Step::RemoveEmptyStrings => texts.retain(|one| !one.text.chars().all(is_space)),
            Step::ReduceToSingleSentence(between) => {
                let parts = texts.iter().map(|one| &one.text[..]).filter(|text| !text.is_empty());
                let joined = parts.collect::<Vec<_>>().join(between);
                texts.clear();
                texts.extend((!joined.is_empty()).then(|| Text::new(joined.into())));
            }
            _ => {
                let only_tidies = matches!(step, Step::RemoveMultipleSpaces | Step::Strip);
                for one in texts.iter_mut().filter(|one| !(only_tidies && one.is_tidy)) {
                    stop.check()?;
                    if let Some(new) = step.rewrite(&one.text) {
                        *one = Text::new(new.into());
                    }
                }
            }
        }
    }
    let finish = |Text { text, is_tidy }: Text<'a>| {
        if is_tidy || !as_words || !text.split(' ').any(str::is_empty) {
            return text;
        }
        text.split(' ').filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").into()
    };
    Ok(texts.into_iter().map(finish).collect())
}

fn replace_in_turn<'a>(
    text: &str,
    pairs: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Option<String> {
    let mut changed: Option<String> = None;
    for (old, new) in pairs {
        let text = changed.as_deref().unwrap_or(text);
        if text.contains(old) {
            changed = Some(text.replace(old, new));
        }
    }
    changed
}

fn without_multiple_spaces(text: &str) -> Option<String> {
    let (mut kept, mut copied) = (String::new(), 0);
    let mut letters = text.char_indices().peekable();
    while let Some((start, _)) = letters.find(|&(_, letter)| is_space(letter)) {
        let more = std::iter::from_fn(|| letters.next_if(|&(_, letter)| is_space(letter)));
        if let Some((last, letter)) = more.last() {
            kept.push_str(&text[copied..start]);
            kept.push(' ');
            copied = last + letter.len_utf8();
        }
    }
    (copied > 0).then(|| kept + &text[copied..])
}
