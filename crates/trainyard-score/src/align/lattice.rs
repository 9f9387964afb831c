//! A reference with alternatives and optional tokens, as the rows of a table.

/// One row. Row 0 is the start, and each row follows those that it names.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Node {
    /// A reference token.
    Token { from: usize, optional: bool },
    /// sclite's `@`: no token, at a cost that only breaks ties.
    Nothing { from: usize },
    /// The cheaper of two alternatives, or the first if they tie.
    Join { first: usize, second: usize },
}

/// The fewest tokens that must be, and the most that can be, matched on the way to a row.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reach {
    pub fewest: usize,
    pub most: usize,
}

/// The rows of a reference, which is a plain sequence of tokens if there are no nodes.
pub(super) struct Lattice<'a> {
    nodes: &'a [Node],
    reach: Vec<Reach>,
}

impl<'a> Lattice<'a> {
    pub fn new(nodes: &'a [Node]) -> Self {
        let mut reach = if nodes.is_empty() { Vec::new() } else { vec![Reach::default()] };
        for &node in nodes {
            reach.push(match node {
                Node::Token { from, optional } => Reach {
                    fewest: reach[from].fewest + usize::from(!optional),
                    most: reach[from].most + 1,
                },
                Node::Nothing { from } => reach[from],
                Node::Join { first, second } => Reach {
                    fewest: reach[first].fewest.min(reach[second].fewest),
                    most: reach[first].most.max(reach[second].most),
                },
            });
        }
        Self { nodes, reach }
    }

    pub fn is_plain(&self) -> bool {
        self.nodes.is_empty()
    }

    #[inline(always)]
    pub fn node(&self, row: usize) -> Node {
        let plain = Node::Token { from: row - 1, optional: false };
        self.nodes.get(row - 1).copied().unwrap_or(plain)
    }

    /// The tokens between two rows that every path crosses.
    pub fn between(&self, top: usize, bottom: usize) -> Reach {
        let reach = |row| self.reach.get(row).copied().unwrap_or(Reach { fewest: row, most: row });
        let (top, bottom) = (reach(top), reach(bottom));
        Reach { fewest: bottom.fewest - top.fewest, most: bottom.most - top.most }
    }

    /// Rows that every path crosses, from 0 to `last`, and about `spacing` apart.
    pub fn cuts(&self, last: usize, spacing: usize) -> Vec<usize> {
        let mut cuts = vec![last];
        let mut earliest_needed = last;
        for row in (1..=last).rev() {
            if earliest_needed == row && row + spacing <= cuts[cuts.len() - 1] {
                cuts.push(row);
            }
            earliest_needed = earliest_needed.min(match self.node(row) {
                Node::Token { from, .. } | Node::Nothing { from } => from,
                Node::Join { first, second } => first.min(second),
            });
        }
        cuts.push(0);
        cuts.reverse();
        cuts
    }
}
