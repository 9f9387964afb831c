//! Merged compounds, against a whole table.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use trainyard_score::{Costs, Op, Options, Pair, Rules, Scorer};

use crate::{counts, seeded, split};

fn merging(rules: Rules) -> Options {
    Options { rules, merge_compounds: true, ..Options::default() }
}

/// The errors of each kind. Ties go as in kaldialign: insertion, deletion, diagonal, compound.
fn oracle(costs: Costs, reference: &[&str], hypothesis: &[&str]) -> [u64; 3] {
    let prices = [costs.substitution, costs.deletion, costs.insertion].map(u64::from);
    let cost =
        |errors: &[u64; 3]| errors.iter().zip(prices).map(|(n, price)| n * price).sum::<u64>();
    let plus = |mut errors: [u64; 3], kind: usize, count: bool| {
        errors[kind] += u64::from(count);
        errors
    };
    let parts = |words: &[&str], whole: &str| {
        (2..=words.len().min(whole.len())).find(|n| words[words.len() - n..].concat() == whole)
    };
    let mut table = vec![vec![[0; 3]; hypothesis.len() + 1]; reference.len() + 1];
    for i in 0..=reference.len() {
        for j in 0..=hypothesis.len() {
            let mut ways = Vec::new();
            ways.extend((j > 0).then(|| plus(table[i][j - 1], 2, true)));
            ways.extend((i > 0).then(|| plus(table[i - 1][j], 1, true)));
            if i > 0 && j > 0 {
                let (said, heard) = (reference[i - 1], hypothesis[j - 1]);
                ways.push(plus(table[i - 1][j - 1], 0, said != heard));
                ways.extend(parts(&reference[..i], heard).map(|n| table[i - n][j - 1]));
                ways.extend(parts(&hypothesis[..j], said).map(|n| table[i - 1][j - n]));
            }
            table[i][j] = ways.into_iter().min_by_key(cost).unwrap_or_default();
        }
    }
    table[reference.len()][hypothesis.len()]
}

fn check(costs: Costs, reference: &[&str], hypothesis: &[&str]) {
    let texts = [reference, hypothesis].map(|words| words.join(" "));
    let mut scorer = Scorer::new(merging(Rules::KALDI.with_costs(costs).unwrap()));
    let alignment = scorer.align(&texts[0], &texts[1]).unwrap();
    assert_eq!(split(alignment.counts()), oracle(costs, reference, hypothesis));
    assert_eq!(alignment.counts().reference_length(), reference.len() as u64);
    assert_eq!(Vec::from_iter(alignment.pairs().filter_map(|pair| pair.reference)), reference);
    assert_eq!(
        Vec::from_iter(alignment.pairs().filter_map(|pair| pair.hypothesis)).join(" "),
        texts[1]
    );
}

fn costs() -> impl Strategy<Value = Costs> {
    select(vec![[1, 1, 1], [1, 1, 1], [4, 3, 3], [2, 1, 5]])
        .prop_map(|[substitution, deletion, insertion]| Costs { substitution, deletion, insertion })
}

fn words(most: usize) -> impl Strategy<Value = Vec<&'static str>> {
    vec(select(vec!["a", "b", "ab", "ba", "aa", "aab", "c"]), 0..most)
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn short_pairs_equal_the_oracle(c in costs(), r in words(9), h in words(9)) {
        check(c, &r, &h);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(15) })]

    /// These span several strips, and have few enough errors for most cells to be out of reach.
    #[test]
    fn long_pairs_equal_the_oracle(c in costs(), parts in vec((words(12), words(3), words(3)), 25)) {
        let (mut reference, mut hypothesis) = (Vec::new(), Vec::new());
        for (common, said, heard) in parts {
            reference.extend(common.iter().chain(&said));
            hypothesis.extend(common.iter().chain(&heard));
        }
        check(c, &reference, &hypothesis);
    }
}

#[test]
fn a_compound_may_leap_over_whole_strips() {
    let parts = Vec::from_iter((0..300).map(|number| format!("w{number}")));
    let [spaced, joined] = [" ", ""].map(|gap| format!("x {} y", parts.join(gap)));
    for rules in [Rules::KALDI, Rules::SCLITE, Rules::JIWER] {
        assert_eq!(split(counts(merging(rules), &spaced, &format!("{joined} z"))), [0, 0, 1]);
        assert_eq!(split(counts(merging(rules), &format!("{joined} z"), &spaced)), [0, 1, 0]);
    }
}

#[test]
fn each_reference_word_has_one_step() {
    let mut scorer = Scorer::new(merging(Rules::KALDI));
    let alignment = scorer.align("white paper online", "whitepaper on line").unwrap();
    let step = |word, hypothesis| Pair { op: Op::Compound, reference: Some(word), hypothesis };
    let expected =
        [step("white", Some("whitepaper")), step("paper", None), step("online", Some("on line"))];
    assert_eq!(Vec::from_iter(alignment.pairs()), expected);
    assert_eq!(split(scorer.align("a bc", "ab c").unwrap().counts()), [2, 0, 0]);
}
