//! Finding the adjacent words of one text that join to a word of the other.

use foldhash::HashMap;

use super::words;
use crate::align::Join;
use crate::{Error, Stop};

const SHAPES: usize = 1 << 12;

/// The joins of `text`, in the order of their starts. `tokens` has one for each word of `other`.
pub(super) fn joins(
    text: &str,
    other: &str,
    tokens: &[u64],
    stop: Stop,
) -> Result<Vec<Join>, Error> {
    // Nearly all joins are ruled out by their length and their ends, with no hashing.
    let mut shapes = [0_u64; SHAPES / 64];
    let (mut targets, mut longest) = (Vec::with_capacity(tokens.len()), 0);
    words::for_each(other, |word| {
        let word = &other.as_bytes()[word];
        shapes[shape(word) / 64] |= 1 << (shape(word) % 64);
        longest = longest.max(word.len());
        targets.push(word);
    });
    let mut known: Option<HashMap<&[u8], u64>> = None;

    let (mut letters, mut edges) = (Vec::with_capacity(text.len()), vec![0]);
    words::for_each(text, |word| {
        letters.extend_from_slice(&text.as_bytes()[word]);
        edges.push(letters.len());
    });
    let mut joins = Vec::new();
    for (start, &first) in edges.iter().enumerate() {
        stop.check()?;
        let ends = edges.iter().enumerate().skip(start + 2);
        for (end, &last) in ends.take_while(|&(_, last)| last - first <= longest) {
            let joined = &letters[first..last];
            if shapes[shape(joined) / 64] >> (shape(joined) % 64) & 1 == 0 {
                continue;
            }
            let known = known.get_or_insert_with(|| {
                targets.iter().copied().zip(tokens.iter().copied()).collect()
            });
            joins.extend(known.get(joined).map(|&token| Join { start, end, token }));
        }
    }
    Ok(joins)
}

/// A number below [`SHAPES`] from a word's length and its first and last bytes.
fn shape(word: &[u8]) -> usize {
    let ends = usize::from(word[0]) * 31 + usize::from(word[word.len() - 1]);
    (word.len() * 821 + ends) % SHAPES
}
