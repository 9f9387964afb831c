//! The cheapest alignment of two sequences of tokens.
//!
//! `walk` goes back through the table, whichever way it was filled: bit-parallel for unit costs
//! (`short` and `unit`, on `myers`), or `general`. `strips` bounds time and memory for both.
//! `diagonals` is a short cut for unit costs when errors are few.

mod diagonals;
mod general;
mod joined;
mod lanes;
mod lattice;
mod myers;
mod numbering;
mod occurrences;
mod short;
mod strips;
mod unit;
mod walk;

use std::hash::Hash;

use fearless_simd::Level;

use self::diagonals::Diagonals;
use self::general::Prices;
pub(super) use self::joined::Join;
pub(super) use self::lattice::Node;
use self::walk::{Cell, Nested, Path};
use crate::{Costs, Counts, Error, Op, Rules, Stop};

/// Aligns sequences of any type of token, one pair after another.
///
/// It is a set of [`Rules`] with scratch space, so keep one for each thread and reuse it.
#[derive(Clone, Debug)]
pub struct Aligner {
    rules: Rules,
    level: Level,
    ops: Vec<Op>,
    numbering: numbering::Numbering,
    short: short::Short,
    reach: Vec<i32>,
    unit: unit::Scratch,
    general: general::Scratch,
}

impl Default for Aligner {
    fn default() -> Self {
        Self::new(Rules::default())
    }
}

impl Aligner {
    /// An aligner that follows these rules.
    pub fn new(rules: Rules) -> Self {
        Self {
            rules,
            level: trainyard_base::vector::level(),
            ops: Vec::new(),
            numbering: Default::default(),
            short: Default::default(),
            reach: Vec::new(),
            unit: Default::default(),
            general: Default::default(),
        }
    }

    /// The cheapest way to turn the reference into the hypothesis. Tokens are compared as they are.
    ///
    /// Time grows as length × errors, and memory with the length. The only error is
    /// [`Error::TooLong`], when both lengths together times the highest cost pass four billion.
    pub fn align<'a, T: Eq + Hash>(
        &'a mut self,
        reference: &'a [T],
        hypothesis: &'a [T],
    ) -> Result<Alignment<'a, T>, Error> {
        self.align_until(reference, hypothesis, Stop::NEVER)
    }

    pub(super) fn align_until<'a, T: Eq + Hash>(
        &'a mut self,
        reference: &'a [T],
        hypothesis: &'a [T],
        stop: Stop,
    ) -> Result<Alignment<'a, T>, Error> {
        check_length(reference.len().saturating_add(hypothesis.len()), self.rules.costs)?;
        let (prefix, suffix) = self.rules.common_ends(reference, hypothesis);
        let [rows, columns] =
            [reference, hypothesis].map(|side| &side[prefix..side.len() - suffix]);
        self.ops.clear();
        self.ops.resize(suffix, Op::Match);
        let edge = self.walk_to_edge(rows, columns, stop)?;

        let mut path = Path { order: &self.rules.order, ops: &mut self.ops, stop };
        if self.rules.strips_ends || edge.row == edge.column {
            path.repeat(Op::Deletion, edge.row);
            path.repeat(Op::Insertion, edge.column);
            path.repeat(Op::Match, prefix);
        } else {
            // The prefix needed no filling, but a tie can still lead the way back off its diagonal.
            let edge = Cell { row: prefix + edge.row, column: prefix + edge.column };
            let column = path.walk(&mut Nested { reference, hypothesis }, edge, 0);
            path.repeat(Op::Insertion, column);
        }
        self.ops.reverse();
        Ok(Alignment { ops: &self.ops, reference, hypothesis })
    }

    pub(super) fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Like [`align`](Self::align), where each of a side's joins also matches its token.
    ///
    /// Returns a step for each reference token and each insertion.
    pub(super) fn align_joined(
        &mut self,
        tokens: [&[u64]; 2],
        joins: [Vec<Join>; 2],
        stop: Stop,
    ) -> Result<&[Op], Error> {
        self.align_until(tokens[0], tokens[1], stop)?;
        if joins.iter().any(|side| !side.is_empty()) {
            let without_joins = self.rules.costs.thirds(&self.ops) / 3;
            self.ops = joined::align(&self.rules, tokens, joins, without_joins as u32, stop)?;
        }
        Ok(&self.ops)
    }

    /// Fills the table and walks back until it meets the first row or column.
    fn walk_to_edge<T: Eq + Hash>(
        &mut self,
        reference: &[T],
        hypothesis: &[T],
        stop: Stop,
    ) -> Result<Cell, Error> {
        let last = Cell { row: reference.len(), column: hypothesis.len() };
        if last.row == 0 || last.column == 0 {
            return Ok(last);
        }
        let Self { level, rules: Rules { costs, ref order, .. }, .. } = *self;
        let mut path = Path { order, ops: &mut self.ops, stop };
        let is_short = last.row.max(last.column) <= short::MAX_TOKENS;
        let column = if costs.are_equal()
            && let Some(mut table) = Diagonals::fill(&mut self.reach, reference, hypothesis)
        {
            path.walk(&mut table, last, 0)
        } else if costs.are_equal() && is_short {
            self.short.align(level, &mut self.numbering, [reference, hypothesis], &mut path)
        } else {
            self.numbering.assign(reference, hypothesis);
            if costs.are_equal() {
                unit::align(level, &self.numbering, &mut self.unit, &mut path)?
            } else {
                let prices = Prices::new(costs, &[], &[]);
                general::align(
                    level,
                    prices,
                    &[],
                    &[],
                    &self.numbering,
                    &mut self.general,
                    &mut path,
                )?
            }
        };
        // Take back the deletions that only ran up the first column.
        let mut row = 0;
        while column == 0 && self.ops.pop_if(|op| *op == Op::Deletion).is_some() {
            row += 1;
        }
        Ok(Cell { row, column })
    }

    /// Aligns with the cheapest path through a lattice, which has a token for each of its nodes.
    ///
    /// `optional` marks the hypothesis's optional tokens, or is empty if it has none.
    /// Returns the steps, and the indices of the nodes whose tokens are on that path.
    pub(super) fn align_lattice<T: Eq + Hash>(
        &mut self,
        nodes: &[Node],
        tokens: &[T],
        hypothesis: &[T],
        optional: &[bool],
        stop: Stop,
    ) -> Result<(Vec<Op>, Vec<usize>), Error> {
        if nodes.is_empty() {
            return Ok((all_inserted(hypothesis.len(), optional), Vec::new()));
        }
        let prices = Prices::new(self.rules.costs, nodes, optional);
        check_length(nodes.len() + hypothesis.len(), prices.edits)?;
        self.numbering.assign(tokens, hypothesis);
        self.ops.clear();
        let mut path = Path { order: &self.rules.order, ops: &mut self.ops, stop };
        let column = general::align(
            self.level,
            prices,
            nodes,
            optional,
            &self.numbering,
            &mut self.general,
            &mut path,
        )?;

        let (mut ops, mut chosen) = (vec![Op::Insertion; column], Vec::new());
        for &op in self.ops.iter().rev() {
            match self.general.visited.pop_if(|_| op.takes_reference()) {
                None => ops.push(op),
                Some(row) => {
                    if let Node::Token { optional, .. } = nodes[row - 1] {
                        ops.push(if optional && op == Op::Deletion { Op::Omission } else { op });
                        chosen.push(row - 1);
                    }
                }
            }
        }
        mark_additions(&mut ops, optional);
        Ok((ops, chosen))
    }
}

/// The steps from an empty reference to a hypothesis of `tokens`, some of which may be optional.
pub(super) fn all_inserted(tokens: usize, optional: &[bool]) -> Vec<Op> {
    let mut ops = vec![Op::Insertion; tokens];
    mark_additions(&mut ops, optional);
    ops
}

fn mark_additions(ops: &mut [Op], optional: &[bool]) {
    for (op, &is_optional) in ops.iter_mut().filter(|op| op.takes_hypothesis()).zip(optional) {
        if is_optional && *op == Op::Insertion {
            *op = Op::Addition;
        }
    }
}

fn check_length(tokens: usize, costs: Costs) -> Result<(), Error> {
    if (tokens as u64).saturating_mul(costs.highest().into()) < general::COST_LIMIT.into() {
        return Ok(());
    }
    Err(Error::TooLong { tokens, limit: ((general::COST_LIMIT - 1) / costs.highest()) as usize })
}

/// The steps that turn a reference into a hypothesis.
#[derive(Debug)]
pub struct Alignment<'a, T> {
    ops: &'a [Op],
    reference: &'a [T],
    hypothesis: &'a [T],
}

impl<'a, T> Alignment<'a, T> {
    /// The steps, first to last.
    pub fn ops(&self) -> &'a [Op] {
        self.ops
    }

    /// How many steps there are of each kind.
    pub fn counts(&self) -> Counts {
        Counts::of(self.ops)
    }

    /// The steps with their tokens.
    pub fn pairs(&self) -> impl Iterator<Item = Pair<&'a T>> + use<'a, T> {
        pairs(self.ops.iter().copied(), self.reference.iter(), self.hypothesis.iter())
    }
}

/// One step of an alignment, with its tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair<T> {
    /// The kind of step.
    pub op: Op,
    /// The reference token, unless the step is an insertion or an addition.
    pub reference: Option<T>,
    /// The hypothesis token, unless the step is a deletion or an omission.
    pub hypothesis: Option<T>,
}

fn pairs<T>(
    ops: impl Iterator<Item = Op>,
    mut reference: impl Iterator<Item = T>,
    mut hypothesis: impl Iterator<Item = T>,
) -> impl Iterator<Item = Pair<T>> {
    ops.map(move |op| Pair {
        op,
        reference: if op.takes_reference() { reference.next() } else { None },
        hypothesis: if op.takes_hypothesis() { hypothesis.next() } else { None },
    })
}
