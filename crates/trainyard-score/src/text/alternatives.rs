//! Aligning with a reference that has alternatives or optional words.

use std::hash::Hash;

use super::markup::Marked;
use crate::align::Node;
use crate::{Aligner, Error, Op};

/// The steps, and the text of the path that they follow.
type Chosen = (Vec<Op>, String);

pub(super) fn by_words(
    aligner: &mut Aligner,
    reference: &Marked<&str>,
    hypothesis: &str,
) -> Result<Chosen, Error> {
    let hypothesis: Vec<&str> = hypothesis.split_terminator(' ').collect();
    let (mut ops, path) =
        aligner.align_lattice(&reference.nodes, &reference.tokens, &hypothesis)?;
    let words: Vec<&str> = path.iter().map(|&node| reference.tokens[node]).collect();
    if aligner.rules().strips_ends {
        // Only a chosen path has ends to strip.
        let optional: Vec<bool> = path.iter().map(|&node| reference.is_optional(node)).collect();
        ops = along_path(aligner, &words, &optional, &hypothesis)?;
    }
    Ok((ops, words.join(" ")))
}

/// Which word comes first is not known until a path is chosen. So the path is chosen with a
/// space before every word on both sides, and then aligned without the first.
pub(super) fn by_letters(
    aligner: &mut Aligner,
    reference: &Marked<&str>,
    hypothesis: &str,
) -> Result<Chosen, Error> {
    let spelled = reference.spell();
    let spaced: Vec<char> = [' '].into_iter().chain(hypothesis.chars()).collect();
    let (_, path) = aligner.align_lattice(&spelled.nodes, &spelled.tokens, &spaced)?;
    let letters: Vec<char> = path.iter().skip(1).map(|&node| spelled.tokens[node]).collect();
    let mut optional: Vec<bool> = path.iter().map(|&node| spelled.is_optional(node)).collect();
    // If all the words before it may be left out, so may the space before a word.
    if let Some(first_needed) = optional.iter_mut().find(|optional| !**optional) {
        *first_needed = true;
    }
    let hypothesis = &spaced[1..];
    let ops = along_path(aligner, &letters, optional.get(1..).unwrap_or_default(), hypothesis)?;

    // The extra space counted against an empty path, which has none to match it.
    let costs = aligner.rules().costs();
    let all_inserted = vec![Op::Insertion; hypothesis.len()];
    if reference.can_be_empty() && costs.thirds(&all_inserted) < costs.thirds(&ops) {
        return Ok((all_inserted, String::new()));
    }
    Ok((ops, letters.into_iter().collect()))
}

/// Aligns with one path, some of whose tokens may be optional.
fn along_path<T: Eq + Hash>(
    aligner: &mut Aligner,
    reference: &[T],
    optional: &[bool],
    hypothesis: &[T],
) -> Result<Vec<Op>, Error> {
    if !optional.contains(&true) {
        return Ok(aligner.align(reference, hypothesis)?.ops().to_vec());
    }
    let (prefix, suffix) = match aligner.rules().strips_ends {
        true => aligner.rules().common_ends(reference, hypothesis),
        false => (0, 0),
    };
    let rows = prefix..reference.len() - suffix;
    let node = |(from, &optional)| Node::Token { from, optional };
    let nodes: Vec<Node> = optional[rows.clone()].iter().enumerate().map(node).collect();
    let columns = &hypothesis[prefix..hypothesis.len() - suffix];
    let (ops, _) = aligner.align_lattice(&nodes, &reference[rows], columns)?;
    Ok([vec![Op::Match; prefix], ops, vec![Op::Match; suffix]].concat())
}
