//! What each edit costs, and which alignment wins a tie.

use std::str::FromStr;

use crate::error::choose;
use crate::order::Order;
use crate::{Error, Op};

/// The price of each edit. A match is free.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Costs {
    /// Replacing a reference token.
    pub substitution: u32,
    /// Leaving out a reference token.
    pub deletion: u32,
    /// Adding a token.
    pub insertion: u32,
}

impl Costs {
    /// The highest cost allowed.
    pub const MAX: u32 = 1000;

    const UNIT: Self = Self { substitution: 1, deletion: 1, insertion: 1 };

    pub(crate) fn are_equal(self) -> bool {
        self.substitution == self.deletion && self.deletion == self.insertion
    }

    pub(crate) fn highest(self) -> u32 {
        self.substitution.max(self.deletion).max(self.insertion)
    }

    /// The cost of some steps in thirds, since an optional token costs two thirds.
    pub(crate) fn thirds(self, ops: &[Op]) -> u64 {
        let thirds = |op: &Op| match op {
            Op::Match | Op::Compound => 0,
            Op::Substitution => 3 * self.substitution,
            Op::Deletion => 3 * self.deletion,
            Op::Insertion => 3 * self.insertion,
            Op::Omission => 2 * self.deletion,
            Op::Addition => 2 * self.insertion,
        };
        ops.iter().map(thirds).map(u64::from).sum()
    }
}

/// How a tool splits errors into substitutions, deletions and insertions.
///
/// Several alignments are often equally cheap. Each tool walks back from the end of the two
/// sequences and takes the first move, in an order of its own, that lies on a cheapest one.
/// The names `kaldi`, `sclite` and `jiwer` parse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    pub(crate) costs: Costs,
    pub(crate) order: Order,
    /// Whether a common prefix, and then a common suffix, are matched before anything else.
    pub(crate) strips_ends: bool,
    pub(crate) folds_ascii_case: bool,
}

impl Rules {
    /// Kaldi's `compute-wer`, and the default: unit costs; insertion, deletion, diagonal.
    pub const KALDI: Self = Self {
        costs: Costs::UNIT,
        order: Order::new([Op::Insertion, Op::Deletion, Op::Match, Op::Substitution]),
        strips_ends: false,
        folds_ascii_case: false,
    };

    /// NIST's `sclite`: a substitution costs 4 and the others 3; diagonal, insertion, deletion.
    /// Text and ids are compared without regard to ASCII case.
    pub const SCLITE: Self = Self {
        costs: Costs { substitution: 4, deletion: 3, insertion: 3 },
        order: Order::new([Op::Match, Op::Substitution, Op::Insertion, Op::Deletion]),
        strips_ends: false,
        folds_ascii_case: true,
    };

    /// `jiwer`: unit costs; the common ends are matched first; then deletion, substitution,
    /// insertion, match.
    pub const JIWER: Self = Self {
        costs: Costs::UNIT,
        order: Order::new([Op::Deletion, Op::Substitution, Op::Insertion, Op::Match]),
        strips_ends: true,
        folds_ascii_case: false,
    };

    const NAMED: [(&str, Self); 3] =
        [("kaldi", Self::KALDI), ("sclite", Self::SCLITE), ("jiwer", Self::JIWER)];

    /// The name of the tool whose way of breaking ties this is, and that tool's own rules.
    pub fn tool(&self) -> (&'static str, Self) {
        let found = Self::NAMED.into_iter().find(|(_, rules)| rules.order == self.order);
        found.expect("all rules come from a tool's")
    }

    /// The same way of breaking ties, with other costs, each from 1 to [`Costs::MAX`].
    pub fn with_costs(self, costs: Costs) -> Result<Self, Error> {
        let Costs { substitution, deletion, insertion } = costs;
        for (operation, cost) in
            [("substitution", substitution), ("deletion", deletion), ("insertion", insertion)]
        {
            if !(1..=Costs::MAX).contains(&cost) {
                return Err(Error::InvalidCost { operation, cost });
            }
        }
        Ok(Self { costs, ..self })
    }

    /// The price of each edit.
    pub fn costs(&self) -> Costs {
        self.costs
    }

    /// The lengths of the common prefix, and of the common suffix if these rules strip it.
    pub(crate) fn common_ends<T: Eq>(&self, reference: &[T], hypothesis: &[T]) -> (usize, usize) {
        let same = |(left, right): &(&T, &T)| left == right;
        let prefix = common_prefix(reference, hypothesis);
        let from_end = reference[prefix..].iter().rev().zip(hypothesis[prefix..].iter().rev());
        (prefix, if self.strips_ends { from_end.take_while(same).count() } else { 0 })
    }
}

/// How many tokens at the start of both sides are equal.
#[inline(always)]
pub(crate) fn common_prefix<T: Eq>(left: &[T], right: &[T]) -> usize {
    // Blocks of integers are compared in vector registers.
    const BLOCK: usize = 8;
    let blocks = left.as_chunks::<BLOCK>().0.iter().zip(right.as_chunks::<BLOCK>().0);
    let whole = BLOCK * blocks.take_while(|(left, right)| left == right).count();
    let rest = left[whole..].iter().zip(&right[whole..]);
    whole + rest.take_while(|(left, right)| left == right).count()
}

impl Default for Rules {
    fn default() -> Self {
        Self::KALDI
    }
}

impl FromStr for Rules {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        choose("rule set", name, &Self::NAMED)
    }
}
