//! Bins many values at once.

use std::hint::select_unpredictable;

use super::BinMapper;
use crate::Value;

/// Searches in flight at once, to hide the latency of their loads.
const LANES: usize = 8;

/// A mapper laid out to bin many values of one type without branches.
pub(super) struct Lookup<'a, T> {
    mapper: &'a BinMapper,
    /// The bounds as a binary tree with its root at 1 and the children of `i` at `2i` and `2i + 1`.
    tree: Vec<T>,
    /// The bins of small category codes.
    by_code: Vec<u32>,
    missing_bin: u32,
}

impl<'a, T: Value> Lookup<'a, T> {
    pub fn new(mapper: &'a BinMapper) -> Self {
        let missing_bin = mapper.bin(f64::NAN);
        let (mut tree, mut by_code) = (Vec::new(), Vec::new());
        if mapper.is_categorical() {
            by_code.resize(16 * mapper.bin_count(), missing_bin);
            for (code, bin) in (0..).map_while(|bin| Some((mapper.category(bin)?, bin))) {
                if let Some(slot) = by_code.get_mut(code as usize) {
                    *slot = bin;
                }
            }
        } else {
            let size = mapper.bounds().len().next_power_of_two();
            tree.push(T::default());
            tree.extend((1..size).map(|node| {
                let span = size >> node.ilog2();
                let rank = (node - (1 << node.ilog2())) * span + span / 2 - 1;
                T::floor_of(mapper.bounds().get(rank).copied().unwrap_or(f64::INFINITY))
            }));
        }
        Self { mapper, tree, by_code, missing_bin }
    }

    pub fn bin_all(&self, values: &[T], bins: &mut [u32]) {
        let one = |(bin, &value): (&mut u32, &T)| {
            let value: f64 = value.into();
            let known = self.by_code.get(value as u32 as usize).filter(|_| value >= 0.0);
            *bin = known.copied().unwrap_or_else(|| self.mapper.bin(value));
        };
        let whole = if self.tree.is_empty() { 0 } else { values.len() - values.len() % LANES };
        bins[whole..].iter_mut().zip(&values[whole..]).for_each(one);
        let tree = &self.tree[..];
        for (values, bins) in
            values[..whole].as_chunks::<LANES>().0.iter().zip(bins.as_chunks_mut::<LANES>().0)
        {
            let mut nodes = [1; LANES];
            for _ in 0..tree.len().ilog2() {
                for (node, &value) in nodes.iter_mut().zip(values) {
                    *node = 2 * *node + usize::from(value > tree[*node & (tree.len() - 1)]);
                }
            }
            for ((bin, node), value) in bins.iter_mut().zip(nodes).zip(values) {
                let is_missing = value.partial_cmp(value).is_none();
                *bin =
                    select_unpredictable(is_missing, self.missing_bin, (node - tree.len()) as u32);
            }
        }
    }
}
