//! Aligning with a reference that has alternatives, and with optional words on either side.

use std::hash::Hash;
use std::iter::repeat_n;

use super::markup::Marked;
use crate::align::{Node, all_inserted};
use crate::{Aligner, Error, Op, Stop};

/// The steps, and the text of the path that they follow.
type Chosen = (Vec<Op>, String);

/// `may_add` marks the hypothesis's optional words, or is empty if it has none.
pub(super) fn by_words(
    aligner: &mut Aligner,
    reference: &Marked<&str>,
    hypothesis: &str,
    may_add: &[bool],
    stop: Stop,
) -> Result<Chosen, Error> {
    let hypothesis: Vec<&str> = hypothesis.split_terminator(' ').collect();
    let (mut ops, path) =
        aligner.align_lattice(&reference.nodes, &reference.tokens, &hypothesis, may_add, stop)?;
    let words: Vec<&str> = path.iter().map(|&node| reference.tokens[node]).collect();
    if aligner.rules().strips_ends {
        // Only a chosen path has ends to strip.
        let may_omit: Vec<bool> = path.iter().map(|&node| reference.is_optional(node)).collect();
        ops = along_path(aligner, &words, &may_omit, &hypothesis, may_add, stop)?;
    }
    Ok((ops, words.join(" ")))
}

/// Which word comes first is not known until a path is chosen. So the path is chosen with a
/// space before every word on both sides, and then aligned without the first.
pub(super) fn by_letters(
    aligner: &mut Aligner,
    reference: &Marked<&str>,
    hypothesis: &str,
    may_add_words: &[bool],
    stop: Stop,
) -> Result<Chosen, Error> {
    let spelled = reference.spell();
    let spaced: Vec<char> = [' '].into_iter().chain(hypothesis.chars()).collect();
    let words = hypothesis.split_terminator(' ').zip(may_add_words);
    let may_add: Vec<bool> =
        words.flat_map(|(word, &optional)| repeat_n(optional, 1 + word.chars().count())).collect();
    let (_, path) =
        aligner.align_lattice(&spelled.nodes, &spelled.tokens, &spaced, &may_add, stop)?;

    let letters: Vec<char> = path.iter().skip(1).map(|&node| spelled.tokens[node]).collect();
    let may_omit =
        without_first_space(path.iter().map(|&node| spelled.is_optional(node)).collect());
    let (hypothesis, may_add) = (&spaced[1..], without_first_space(may_add));
    let ops = along_path(aligner, &letters, &may_omit, hypothesis, &may_add, stop)?;

    // The extra space counted against an empty path, which has none to match it.
    let costs = aligner.rules().costs();
    let all_inserted = all_inserted(hypothesis.len(), &may_add);
    if reference.can_be_empty() && costs.thirds(&all_inserted) < costs.thirds(&ops) {
        return Ok((all_inserted, String::new()));
    }
    Ok((ops, letters.into_iter().collect()))
}

/// Which letters are optional once the space before the first word is gone.
fn without_first_space(mut optional: Vec<bool>) -> Vec<bool> {
    // If all the words before it may be left out, so may the space before a word.
    if let Some(first_needed) = optional.iter_mut().find(|optional| !**optional) {
        *first_needed = true;
    }
    optional.into_iter().skip(1).collect()
}

/// Aligns with one path. Some tokens of either side may be optional.
fn along_path<T: Eq + Hash>(
    aligner: &mut Aligner,
    reference: &[T],
    may_omit: &[bool],
    hypothesis: &[T],
    may_add: &[bool],
    stop: Stop,
) -> Result<Vec<Op>, Error> {
    let adds = may_add.contains(&true);
    if !adds && !may_omit.contains(&true) {
        return Ok(aligner.align_until(reference, hypothesis, stop)?.ops().to_vec());
    }
    // Matching an optional token early could leave its needed twin without a partner.
    let (prefix, suffix) = match aligner.rules().strips_ends && !adds {
        true => aligner.rules().common_ends(reference, hypothesis),
        false => (0, 0),
    };
    let rows = prefix..reference.len() - suffix;
    let node = |(from, &optional)| Node::Token { from, optional };
    let nodes: Vec<Node> = may_omit[rows.clone()].iter().enumerate().map(node).collect();
    let columns = &hypothesis[prefix..hypothesis.len() - suffix];
    let may_add = if adds { may_add } else { &[] };
    let (ops, _) = aligner.align_lattice(&nodes, &reference[rows], columns, may_add, stop)?;
    Ok([vec![Op::Match; prefix], ops, vec![Op::Match; suffix]].concat())
}
