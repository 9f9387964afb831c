//! Seeded models and tables, and the plain walk that every fast path must agree with.

use ndarray::{Array2, ArrayView2};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use trainyard_boost::model::{
    Categories, Child, Leaf, Model, Node, Output, Rule, Schema, Side, Tree,
};

pub const ZERO_BAND: f64 = 1e-35_f32 as f64;

pub fn walk(model: &Model, table: ArrayView2<f64>) -> Array2<f64> {
    let width = model.output().width();
    let mut scores = Array2::zeros((table.nrows(), width));
    for (index, row) in table.rows().into_iter().enumerate() {
        for (number, tree) in model.trees().iter().enumerate() {
            let mut at = if tree.nodes().is_empty() { Child::Leaf(0) } else { Child::Node(0) };
            let leaf = loop {
                let node = match at {
                    Child::Node(node) => &tree.nodes()[node as usize],
                    Child::Leaf(leaf) => break &tree.leaves()[leaf as usize],
                };
                at = if goes_left(&node.rule, row[node.feature]) { node.left } else { node.right };
            };
            scores[[index, number % width]] += leaf.value;
        }
    }
    scores
}

pub fn goes_left(rule: &Rule, value: f64) -> bool {
    match *rule {
        Rule::Threshold { missing, .. } if value.is_nan() => missing == Side::Left,
        Rule::ThresholdOfNonzero { missing, .. } if value.is_nan() || value.abs() <= ZERO_BAND => {
            missing == Side::Left
        }
        Rule::Threshold { threshold, .. } | Rule::ThresholdOfNonzero { threshold, .. } => {
            value <= threshold
        }
        Rule::Categories(ref codes) => codes.iter().any(|&code| f64::from(code) == value.trunc()),
    }
}

pub fn leaf(value: f64) -> Leaf {
    Leaf { value, ..Leaf::default() }
}

pub fn node(feature: usize, rule: Rule, left: Child, right: Child) -> Node {
    Node { feature, rule, left, right, gain: 1.0, unsplit: Leaf::default() }
}

pub fn at_most(threshold: f64) -> Rule {
    Rule::Threshold { threshold, missing: Side::Right }
}

/// One split, which predicts -1 on the left and 1 on the right.
pub fn stump(schema: Schema, feature: usize, rule: Rule) -> Model {
    let nodes = vec![node(feature, rule, Child::Leaf(0), Child::Leaf(1))];
    let mut model = Model::new(schema, Output::SquaredError).unwrap();
    model.push_round(vec![Tree::new(nodes, vec![leaf(-1.0), leaf(1.0)]).unwrap()]).unwrap();
    model
}

pub fn texts(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|text| text.to_string()).collect()
}

/// Draws models and tables whose values often lie on or beside a threshold. Every fourth column
/// holds categories.
pub struct Source {
    random: ChaCha8Rng,
    pub columns: usize,
    /// About how many thresholds or categories a column has.
    pub variety: usize,
    /// Whether every split is of the newest leaf.
    pub chains: bool,
}

impl Source {
    pub fn new(seed: u64, columns: usize, variety: usize) -> Self {
        Self { random: ChaCha8Rng::seed_from_u64(seed), columns, variety, chains: false }
    }

    fn below(&mut self, count: usize) -> usize {
        self.random.next_u32() as usize % count
    }

    fn threshold(&mut self) -> f64 {
        const RARE: [f64; 7] =
            [f64::INFINITY, f64::NEG_INFINITY, 1e300, -1e300, 16_777_217.0, ZERO_BAND, 1e-30];
        match RARE.get(self.below(100)) {
            Some(&rare) => rare,
            None => (self.below(self.variety) as f64 - (self.variety / 2) as f64 + 0.5) / 10.0,
        }
    }

    fn rule(&mut self, feature: usize) -> Rule {
        if feature % 4 == 3 {
            let size = self.below(self.variety.min(40) + 1);
            return Rule::Categories((0..size).map(|_| self.below(self.variety) as u32).collect());
        }
        let (threshold, missing) = (self.threshold(), [Side::Left, Side::Right][self.below(2)]);
        match self.below(8) {
            0 => Rule::ThresholdOfNonzero { threshold, missing },
            _ => Rule::Threshold { threshold, missing },
        }
    }

    fn tree(&mut self, leaf_count: usize) -> Tree {
        let mut nodes: Vec<Node> = Vec::new();
        let mut parents = vec![None; leaf_count];
        for new in 1..leaf_count {
            let old = if self.chains { new - 1 } else { self.below(new) };
            let [old_leaf, new_leaf] = [old, new].map(|index| Child::Leaf(index as u32));
            if let Some(parent) = parents[old] {
                let Node { left, right, .. }: &mut Node = &mut nodes[parent];
                let link = if *left == old_leaf { left } else { right };
                *link = Child::Node(new as u32 - 1);
            }
            // A chain's tests must pass most rows, or none gets far down it.
            let feature = self.below(self.columns);
            let rule = match self.chains {
                true => at_most((new as f64 - (leaf_count / 2) as f64) / 10.0),
                false => self.rule(feature),
            };
            nodes.push(node(feature, rule, old_leaf, new_leaf));
            (parents[old], parents[new]) = (Some(new - 1), Some(new - 1));
        }
        let leaves = (0..leaf_count).map(|count| Leaf {
            value: self.below(1 << 30) as f64 / 1e9 - 0.5,
            weight: 0.1 * count as f64,
            count: count as u64,
        });
        Tree::new(nodes, leaves.collect()).unwrap()
    }

    /// A round for each entry of `leaves`.
    pub fn model(&mut self, output: Output, leaves: &[usize]) -> Model {
        let categorical = (3..self.columns).step_by(4).map(|at| (at, Categories::Codes)).collect();
        let schema = Schema { categorical, ..Schema::new(self.columns) };
        let mut model = Model::new(schema, output).unwrap();
        for &count in leaves {
            model.push_round((0..output.width()).map(|_| self.tree(count)).collect()).unwrap();
        }
        model
    }

    pub fn table(&mut self, rows: usize) -> Array2<f64> {
        const ODD: [f64; 10] =
            [f64::NAN, f64::NAN, 0.0, 0.0, -0.0, -0.5, -1.0, 1e-36, -ZERO_BAND, 3e9];
        Array2::from_shape_fn((rows, self.columns), |(_, column)| match self.below(50) {
            odd @ 0..10 => ODD[odd],
            10..15 => self.threshold().next_up(),
            15..20 => self.threshold().next_down(),
            _ if column % 4 == 3 => self.below(2 * self.variety + 2) as f64 / 2.0,
            _ => self.threshold(),
        })
    }
}
