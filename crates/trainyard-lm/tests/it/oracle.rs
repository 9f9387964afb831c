//! A model as a plain map, scored by the definition of backing off.

use std::collections::BTreeMap;
use std::fmt::Write;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

/// Words of many lengths, some of which differ only in the middle.
pub const WORDS: [&str; 9] =
    ["<s>", "</s>", "<unk>", "a", "ab", "é\u{a0}b", "\\end\\", "longer-1-word", "longer-2-word"];

#[derive(Clone, Debug)]
pub struct Oracle {
    pub order: usize,
    pub ngrams: BTreeMap<Vec<&'static str>, (f32, f32)>,
}

pub fn word() -> impl Strategy<Value = &'static str> {
    proptest::sample::select(&WORDS[..])
}

/// Models in which any context or suffix may be missing. Sums of their numbers are exact.
pub fn models() -> impl Strategy<Value = Oracle> {
    let weights = || (-400..-200, -16..16).prop_map(|(p, b)| (p as f32 / 64.0, b as f32 / 64.0));
    (1..=6usize).prop_flat_map(move |order| {
        let longer = btree_map(vec(word(), 1..=order), weights(), 0..400);
        (vec(weights(), WORDS.len()), longer).prop_map(move |(unigrams, mut ngrams)| {
            ngrams.extend(WORDS.iter().map(|&word| vec![word]).zip(unigrams));
            Oracle { order, ngrams }
        })
    })
}

impl Oracle {
    pub fn score(&self, words: &[&'static str]) -> f32 {
        let words = &words[words.len().saturating_sub(self.order)..];
        if let Some(&(log10, _)) = self.ngrams.get(words) {
            return log10;
        }
        let context = self.ngrams.get(&words[..words.len() - 1]);
        self.score(&words[1..]) + context.map_or(0.0, |&(_, backoff)| backoff)
    }

    /// `announce` turns each true count into the header's.
    pub fn arpa(&self, announce: impl Fn(usize) -> usize) -> String {
        let (mut header, mut sections) = ("\\data\\\n".to_owned(), String::new());
        for length in 1..=self.order {
            let ngrams = self.ngrams.iter().filter(|(words, _)| words.len() == length);
            writeln!(header, "ngram {length}={}", announce(ngrams.clone().count())).unwrap();
            writeln!(sections, "\n\\{length}-grams:").unwrap();
            for (words, (log10, backoff)) in ngrams {
                writeln!(sections, "{log10}\t{}\t{backoff}", words.join(" ")).unwrap();
            }
        }
        header + &sections + "\n\\end\\\n"
    }
}
