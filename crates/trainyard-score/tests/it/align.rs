//! Alignments of ready tokens, step for step against the oracle.

use proptest::collection::vec;
use proptest::prelude::*;
use trainyard_base::testing::at_every_level;
use trainyard_score::{Aligner, Costs, Error, Op, Pair, Rules};

use crate::oracle::{self, TOOLS, rules};
use crate::{seeded, split};

/// A reference, and a hypothesis made from it by edits that come singly and in runs.
fn related(length: usize, tokens_per_edit: usize) -> impl Strategy<Value = (Vec<u16>, Vec<u16>)> {
    let alphabet = prop::sample::select(vec![1u16, 2, 3, 30, 1000]);
    (alphabet, 0..length).prop_flat_map(move |(alphabet, length)| {
        let run = prop_oneof![30 => 0..3usize, 1 => 0..length / 2 + 1];
        let edit = (0..=length, run.clone(), run.prop_flat_map(move |run| vec(0..alphabet, run)));
        (vec(0..alphabet, length), vec(edit, 0..length / tokens_per_edit + 3)).prop_map(
            |(reference, edits)| {
                let mut hypothesis = reference.clone();
                for (start, removed, added) in edits {
                    let end = (start + removed).min(hypothesis.len());
                    hypothesis.splice(start.min(end)..end, added);
                }
                (reference, hypothesis)
            },
        )
    })
}

fn costs() -> impl Strategy<Value = Costs> {
    let cost = || prop_oneof![4 => 1..6u32, 1 => 1..=Costs::MAX];
    (cost(), cost(), cost()).prop_map(|(substitution, deletion, insertion)| Costs {
        substitution,
        deletion,
        insertion,
    })
}

fn check(custom: Costs, reference: &[u16], hypothesis: &[u16]) {
    let cases = TOOLS.into_iter().flat_map(|tool| [(tool, rules(tool).costs()), (tool, custom)]);
    let expected: Vec<_> = cases
        .map(|(tool, costs)| (tool, costs, oracle::align(tool, costs, reference, hypothesis)))
        .collect();
    at_every_level(|| {
        for (tool, costs, ops) in &expected {
            let mut aligner = Aligner::new(rules(tool).with_costs(*costs).unwrap());
            // Scratch space that another pair has used must not matter.
            aligner.align(hypothesis, reference).unwrap();
            assert!(aligner.align(reference, hypothesis).unwrap().ops() == ops, "{tool} {costs:?}");
        }
    });
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn short_pairs_equal_the_oracle(c in costs(), r in vec(0..3u16, 0..12), h in vec(0..3u16, 0..12)) {
        check(c, &r, &h);
    }

    #[test]
    fn pairs_around_a_word_equal_the_oracle(c in costs(), (r, h) in related(140, 8)) {
        check(c, &r, &h);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn pairs_with_few_errors_equal_the_oracle(c in costs(), (r, h) in related(250, 40)) {
        check(c, &r, &h);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(25) })]

    #[test]
    fn long_pairs_equal_the_oracle(c in costs(), (r, h) in related(1500, 8)) {
        check(c, &r, &h);
    }

    #[test]
    fn long_pairs_with_few_errors_equal_the_oracle(c in costs(), (r, h) in related(1200, 60)) {
        check(c, &r, &h);
    }

    #[test]
    fn unrelated_pairs_equal_the_oracle(
        c in costs(), r in vec(0..40u16, 0..900), h in vec(20..60u16, 0..900)
    ) {
        check(c, &r, &h);
    }
}

/// A token whose hash tells it from only some of the others.
#[derive(PartialEq, Eq)]
struct Blurred(u16);

impl std::hash::Hash for Blurred {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u16(self.0 / 2);
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn tokens_with_equal_hashes_are_told_apart((r, h) in related(300, 3)) {
        let [left, right] = [&r, &h].map(|side| Vec::from_iter(side.iter().copied().map(Blurred)));
        for tool in TOOLS {
            let expected = Aligner::new(rules(tool)).align(&r, &h).unwrap().ops().to_vec();
            prop_assert!(Aligner::new(rules(tool)).align(&left, &right).unwrap().ops() == expected);
        }
    }
}

/// Long enough for the way back to need a second level of checkpoints.
#[test]
fn both_fills_find_the_edits_planted_in_a_long_sequence() {
    let reference: Vec<u32> = (0..150_000).collect();
    let (mut hypothesis, mut planted) = (Vec::new(), Vec::new());
    for &token in &reference {
        let (tokens, ops) = match token % 300 {
            100 => (vec![u32::MAX], vec![Op::Substitution]),
            150 | 151 => (vec![], vec![Op::Deletion]),
            250 => (vec![u32::MAX, token], vec![Op::Insertion, Op::Match]),
            _ => (vec![token], vec![Op::Match]),
        };
        hypothesis.extend(tokens);
        planted.extend(ops);
    }
    at_every_level(|| {
        for tool in TOOLS {
            assert!(
                Aligner::new(rules(tool)).align(&reference, &hypothesis).unwrap().ops() == planted
            );
        }
    });
}

#[test]
fn the_tools_differ_where_they_are_known_to() {
    let splits = |reference: &[u8], hypothesis: &[u8]| {
        TOOLS.map(|tool| {
            split(Aligner::new(rules(tool)).align(reference, hypothesis).unwrap().counts())
        })
    };
    assert_eq!(splits(b"ba", b"ac"), [[0, 1, 1], [0, 1, 1], [2, 0, 0]]);
    assert_eq!(splits(b"baaccbc", b"ccbccc"), [[3, 1, 0], [0, 3, 2], [3, 1, 0]]);
}

#[test]
fn pairs_carry_their_tokens() {
    let mut aligner = Aligner::default();
    let pairs: Vec<_> = aligner.align(&["b", "a"], &["a", "c"]).unwrap().pairs().collect();
    let pair = |op, reference, hypothesis| Pair { op, reference, hypothesis };
    let expected = [
        pair(Op::Deletion, Some(&"b"), None),
        pair(Op::Match, Some(&"a"), Some(&"a")),
        pair(Op::Insertion, None, Some(&"c")),
    ];
    assert_eq!(pairs, expected);
}

#[test]
fn bad_costs_names_and_lengths_are_refused() {
    let costs =
        |deletion| Rules::KALDI.with_costs(Costs { substitution: 1, deletion, insertion: 1 });
    for cost in [0, Costs::MAX + 1] {
        assert_eq!(costs(cost), Err(Error::InvalidCost { operation: "deletion", cost }));
    }
    let message = "nist".parse::<Rules>().unwrap_err().to_string();
    assert_eq!(message, "there is no rule set called \"nist\"; choose from kaldi, sclite, jiwer");

    let mut aligner = Aligner::new(costs(Costs::MAX).unwrap());
    let long = vec![0u8; 4_000_000];
    let error = aligner.align(&long, &[]).unwrap_err();
    assert_eq!(error, Error::TooLong { tokens: 4_000_000, limit: 3_999_999 });
    assert_eq!(split(aligner.align(&long[2..], &[1]).unwrap().counts()), [1, 3_999_997, 0]);
}
