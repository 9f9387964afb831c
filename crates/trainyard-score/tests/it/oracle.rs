//! The tie rules as they are defined: a whole table, and a walk back.

use trainyard_score::Op::{self, Deletion, Insertion, Match, Substitution};
use trainyard_score::{Costs, Rules};

pub const TOOLS: [&str; 3] = ["kaldi", "sclite", "jiwer"];

pub fn rules(tool: &str) -> Rules {
    tool.parse().unwrap()
}

pub fn align<T: Eq>(tool: &str, costs: Costs, reference: &[T], hypothesis: &[T]) -> Vec<Op> {
    let order = match tool {
        "kaldi" => [Insertion, Deletion, Match, Substitution],
        "sclite" => [Match, Substitution, Insertion, Deletion],
        _ => [Deletion, Substitution, Insertion, Match],
    };
    if tool != "jiwer" {
        return walk(order, costs, reference, hypothesis);
    }
    let prefix = reference.iter().zip(hypothesis).take_while(|(r, h)| r == h).count();
    let (mut reference, mut hypothesis) = (&reference[prefix..], &hypothesis[prefix..]);
    let mut suffix = Vec::new();
    while let ([rest @ .., r], [other @ .., h]) = (reference, hypothesis)
        && r == h
    {
        (reference, hypothesis) = (rest, other);
        suffix.push(Match);
    }
    [vec![Match; prefix], walk(order, costs, reference, hypothesis), suffix].concat()
}

fn walk<T: Eq>(order: [Op; 4], costs: Costs, reference: &[T], hypothesis: &[T]) -> Vec<Op> {
    let source = |op, i: usize, j: usize| match op {
        Deletion if i > 0 => Some((i - 1, j, costs.deletion)),
        Insertion if j > 0 => Some((i, j - 1, costs.insertion)),
        _ if i == 0 || j == 0 => None,
        Match if reference[i - 1] == hypothesis[j - 1] => Some((i - 1, j - 1, 0)),
        Substitution if reference[i - 1] != hypothesis[j - 1] => {
            Some((i - 1, j - 1, costs.substitution))
        }
        _ => None,
    };
    let mut table = vec![vec![0; hypothesis.len() + 1]; reference.len() + 1];
    for i in 0..=reference.len() {
        for j in 0..=hypothesis.len() {
            let sources = order.iter().filter_map(|&op| source(op, i, j));
            table[i][j] = sources.map(|(i, j, cost)| table[i][j] + cost).min().unwrap_or(0);
        }
    }
    let (mut i, mut j, mut ops) = (reference.len(), hypothesis.len(), Vec::new());
    while i + j > 0 {
        let mut moves = order.iter().filter_map(|&op| Some((op, source(op, i, j)?)));
        let (op, from) =
            moves.find(|&(_, (a, b, cost))| table[a][b] + cost == table[i][j]).unwrap();
        ops.push(op);
        (i, j, _) = from;
    }
    ops.reverse();
    ops
}
