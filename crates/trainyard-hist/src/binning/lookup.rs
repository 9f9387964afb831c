//! Bins many values at once.

use super::{BinMapper, Grid};
use crate::Value;

/// Category codes are looked up directly up to this many times the number of bins.
const CODES_PER_BIN: usize = 16;

/// A mapper laid out to bin many values of one type without branches.
pub(super) enum Lookup<'a, T> {
    Numbers(Grid<T>),
    Categories { mapper: &'a BinMapper, by_code: Vec<u32> },
}

impl<'a, T: Value> Lookup<'a, T> {
    pub fn new(mapper: &'a BinMapper) -> Self {
        if !mapper.is_categorical() {
            let (_, inner) = mapper.bounds().split_last().expect("the last bound is infinity");
            return Self::Numbers(Grid::new(inner, mapper.bin(f64::NAN)));
        }
        let mut by_code = vec![mapper.bin(f64::NAN); CODES_PER_BIN * mapper.bin_count()];
        for (code, bin) in (0..).map_while(|bin| Some((mapper.category(bin)?, bin))) {
            if let Some(slot) = by_code.get_mut(code as usize) {
                *slot = bin;
            }
        }
        Self::Categories { mapper, by_code }
    }

    pub fn bin_all(&self, values: &[T], bins: &mut [u32]) {
        match self {
            Self::Numbers(grid) => grid.bin_all(values, bins),
            Self::Categories { mapper, by_code } => {
                for (bin, &value) in bins.iter_mut().zip(values) {
                    let value: f64 = value.into();
                    let known = by_code.get(value as u32 as usize).filter(|_| value >= 0.0);
                    *bin = known.copied().unwrap_or_else(|| mapper.bin(value));
                }
            }
        }
    }
}
