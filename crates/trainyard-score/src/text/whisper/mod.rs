//! Whisper's normalisers, as the PyPI package `whisper-normalizer` behaves.
//!
//! Published figures include the oddities, so none may be mended. Many come from the order of the
//! steps, each of which sees only what the one before it left.

mod characters;
mod edit;
mod figures;
mod lexicon;
mod number_words;
mod numbers;
mod phrases;
mod value;

pub(crate) use self::characters::is_space;
pub(crate) use self::phrases::drop_tags;
use super::spellings::Spellings;

/// A step gives nothing if it would change nothing, which saves a copy.
type Step = fn(&str) -> Option<String>;

fn run(text: String, steps: &[Step]) -> String {
    steps.iter().fold(text, |text, step| step(&text).unwrap_or(text))
}

const ASIDES: [Step; 2] = [phrases::drop_tags, phrases::drop_parentheses];

pub(super) fn basic(text: &str) -> String {
    characters::without_symbols(&run(text.to_lowercase(), &ASIDES))
}

pub(super) fn english(text: &str, spellings: Option<&Spellings>) -> String {
    let text = run(text.to_lowercase(), &ASIDES);
    let text = run(
        text,
        &[
            phrases::drop_fillers,
            phrases::attach_apostrophes,
            phrases::expand_words,
            phrases::expand_perfects,
            phrases::expand_negations,
            phrases::expand_endings,
            figures::drop_commas,
            figures::drop_stops,
        ],
    );
    let text = run(
        characters::without_accents_or_symbols(&text),
        &[
            numbers::spell_out_halves,
            figures::part_from_letters,
            numbers::to_figures,
            figures::join_cents,
            figures::shorten_cents,
            figures::spell_out_ones,
        ],
    );
    let text = spellings.and_then(|spellings| spellings.apply(&text)).unwrap_or(text);
    run(text, &[figures::drop_stray_signs])
}
