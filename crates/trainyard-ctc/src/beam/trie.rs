//! The tree of prefixes, in which each prefix has one node however often it enters the beam.

/// No node, or no slot.
pub(super) const NONE: u32 = u32::MAX;

/// The fewest nodes that are worth sweeping.
const SWEEP_FROM: usize = 1 << 16;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub parent: u32,
    /// Where the prefix is in the beam.
    pub slot: u32,
    label: u32,
    first_child: u32,
    next_sibling: u32,
}

pub(super) struct Trie {
    /// Parents come before their children.
    pub nodes: Vec<Node>,
    sweep_at: usize,
}

impl Trie {
    /// The empty prefix. Node 0 is its stand-in parent, which is never in the beam.
    pub const ROOT: u32 = 1;

    pub fn new(room: usize) -> Self {
        let stand_in =
            Node { parent: 0, slot: NONE, label: NONE, first_child: NONE, next_sibling: NONE };
        let mut nodes = Vec::with_capacity(room);
        nodes.extend([stand_in, Node { slot: 0, ..stand_in }]);
        Self { nodes, sweep_at: SWEEP_FROM }
    }

    #[inline]
    pub fn child(&self, parent: u32, label: u32) -> Option<u32> {
        let mut child = self.nodes[parent as usize].first_child;
        while let Some(node) = self.nodes.get(child as usize) {
            if node.label == label {
                return Some(child);
            }
            child = node.next_sibling;
        }
        None
    }

    #[inline]
    pub fn add(&mut self, parent: u32, label: u32) -> u32 {
        let child = self.nodes.len() as u32;
        let next_sibling = std::mem::replace(&mut self.nodes[parent as usize].first_child, child);
        self.nodes.push(Node { parent, slot: NONE, label, first_child: NONE, next_sibling });
        child
    }

    pub fn labels(&self, mut node: u32) -> Vec<usize> {
        let mut labels = Vec::new();
        while node != Self::ROOT {
            labels.push(self.nodes[node as usize].label as usize);
            node = self.nodes[node as usize].parent;
        }
        labels.reverse();
        labels
    }

    /// Once the tree has doubled, drops the nodes that lead to no prefix in the beam, and tells
    /// `moved` each slot's new node and parent.
    pub fn sweep(&mut self, mut moved: impl FnMut(usize, u32, u32)) {
        if self.nodes.len() < self.sweep_at {
            return;
        }
        let old = std::mem::replace(self, Self::new(SWEEP_FROM)).nodes;
        let mut places = vec![NONE; old.len()];
        for (index, node) in old.iter().enumerate().rev() {
            if node.slot != NONE || places[index] != NONE {
                (places[index], places[node.parent as usize]) = (Self::ROOT, Self::ROOT);
            }
        }
        self.nodes[Self::ROOT as usize].slot = old[Self::ROOT as usize].slot;
        for (index, node) in old.iter().enumerate().skip(Self::ROOT as usize + 1) {
            if places[index] != NONE {
                let parent = places[node.parent as usize];
                places[index] = self.add(parent, node.label);
                self.nodes[places[index] as usize].slot = node.slot;
                if node.slot != NONE {
                    moved(node.slot as usize, places[index], parent);
                }
            }
        }
        self.sweep_at = SWEEP_FROM.max(2 * self.nodes.len());
    }
}
