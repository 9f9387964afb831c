//! What the names of tokens make plain.

use super::{Case, WordBoundary};
use crate::Error;

/// SentencePiece's stand-in for a space.
pub(super) const WORD_START: char = '\u{2581}';
/// The stand-in of wav2vec 2.0 for a space.
pub(super) const BAR: &str = "|";

const BLANKS: &[&str] = &["<blank>", "<blk>", "[blank]", "<ctc_blank>", "<ctc-blank>"];
const PADDING: &[&str] = &["<pad>", "[pad]", ""];
/// Names that some models give the blank, and others give something else.
const MAYBE_BLANKS: &[&str] =
    &["<eps>", "<epsilon>", "[eps]", "<b>", "[b]", "[blk]", "<ctc>", "<nul>", "<null>"];
/// The same, but these are plain text unless they stand before or after all other text.
const MAYBE_BLANKS_AT_AN_END: &[&str] = &["_", "blank", "blk", "ε", "ϵ", "∅"];
const SENTENCE_MARKS: &[&str] =
    &["<s>", "</s>", "<sos>", "<bos>", "<eos>", "<sos/eos>", "[cls]", "[sep]"];
const SPACES: &[&str] = &[" ", "<space>", "[space]", "<spc>"];

fn is_one_of(token: &str, names: &[&str]) -> bool {
    names.iter().any(|name| token.eq_ignore_ascii_case(name))
}

fn named(tokens: &[String], names: &[&str]) -> Vec<usize> {
    (0..tokens.len()).filter(|&id| is_one_of(&tokens[id], names)).collect()
}

fn with_names(tokens: &[String], ids: &[usize]) -> Vec<(usize, String)> {
    ids.iter().map(|&id| (id, tokens[id].clone())).collect()
}

pub(super) fn bracketed(token: &str) -> bool {
    token.starts_with(['<', '[']) && token.ends_with(['>', ']'])
}

/// The tokens that are text, rather than the blank or a name in brackets.
fn ordinary(tokens: &[String], blank: usize) -> impl Iterator<Item = &String> {
    tokens
        .iter()
        .enumerate()
        .filter(move |&(id, token)| id != blank && !bracketed(token))
        .map(|(_, token)| token)
}

pub(super) fn is_silent(token: &str) -> bool {
    is_one_of(token, PADDING) || is_one_of(token, SENTENCE_MARKS)
}

/// The byte of a piece such as `<0xE2>`.
pub(super) fn byte_piece(token: &str) -> Option<u8> {
    u8::from_str_radix(token.strip_prefix("<0x")?.strip_suffix('>')?, 16).ok()
}

/// The text of a piece such as `##ing`.
pub(super) fn continuation(token: &str) -> Option<&str> {
    token.strip_prefix("##").filter(|rest| !rest.is_empty())
}

/// Whether a piece is marked as by subword-nmt or by byte-level BPE.
fn has_other_mark(token: &str) -> bool {
    let bare =
        (token.strip_suffix("@@").or(token.strip_suffix("</w>"))).or(token.strip_prefix('Ġ'));
    bare.is_some_and(|bare| !bare.is_empty())
}

/// The tokens that could be the blank in place of the `padding` token.
fn rivals(tokens: &[String], padding: usize) -> Vec<usize> {
    let marks_words =
        |token: &String| is_one_of(token, SPACES) || token == BAR || token.starts_with(WORD_START);
    // If an empty token is a space that was trimmed away, any sign may stand for the blank.
    let may_be_space = tokens[padding].is_empty() && !tokens.iter().any(marks_words);
    let mut text = (0..tokens.len()).filter(|&id| id != padding && !bracketed(&tokens[id]));
    let ends = [text.next(), text.next_back()].into_iter().flatten().filter(|&id| {
        is_one_of(&tokens[id], MAYBE_BLANKS_AT_AN_END)
            || may_be_space && !tokens[id].contains(char::is_alphanumeric)
    });
    ends.chain(named(tokens, MAYBE_BLANKS)).collect()
}

pub(super) fn blank(tokens: &[String]) -> Result<usize, Error> {
    let mut candidates = named(tokens, BLANKS);
    if candidates.is_empty() {
        candidates = named(tokens, PADDING);
        // In a dictionary that starts `<s> <pad>`, fairseq's blank is the first and that of
        // Transformers is the second.
        if candidates == [1] && tokens[0] == "<s>" {
            candidates.insert(0, 0);
        } else if let [padding] = candidates[..] {
            candidates.extend(rivals(tokens, padding));
            candidates.sort_unstable();
        }
    }
    match candidates[..] {
        [blank] => Ok(blank),
        _ => Err(Error::UnclearBlank { candidates: with_names(tokens, &candidates) }),
    }
}

pub(super) fn boundary(tokens: &[String], blank: usize) -> Result<WordBoundary, Error> {
    if ordinary(tokens, blank).any(|token| token.starts_with(WORD_START)) {
        return Ok(WordBoundary::Pieces);
    }
    if ordinary(tokens, blank).any(|token| continuation(token).is_some()) {
        return Ok(WordBoundary::WordPieces);
    }
    // A lone one may be a Maltese word.
    if let Some(token) = ordinary(tokens, blank).filter(|token| has_other_mark(token)).nth(1) {
        return Err(Error::UnknownPieces { token: token.clone() });
    }
    let long = ordinary(tokens, blank).filter(|token| token.chars().count() > 1).count();
    let mostly_long = 2 * long > ordinary(tokens, blank).count();
    // Among characters that lack a space, an empty token is one that an editor trimmed.
    let stand_ins: &[&str] = if mostly_long { &[BAR] } else { &[BAR, ""] };
    for names in [SPACES, stand_ins] {
        let mut candidates = named(tokens, names);
        candidates.retain(|&id| id != blank);
        match candidates[..] {
            [] => {}
            [separator] => return Ok(WordBoundary::Separator(separator)),
            _ => {
                return Err(Error::UnclearSeparator {
                    candidates: with_names(tokens, &candidates),
                });
            }
        }
    }
    Ok(if mostly_long { WordBoundary::EveryToken } else { WordBoundary::Unmarked })
}

pub(super) fn case(tokens: &[String], blank: usize) -> Option<Case> {
    let has = |case: fn(char) -> bool| ordinary(tokens, blank).any(|token| token.contains(case));
    match (has(char::is_uppercase), has(char::is_lowercase)) {
        (true, false) => Some(Case::Upper),
        (false, true) => Some(Case::Lower),
        _ => None,
    }
}
