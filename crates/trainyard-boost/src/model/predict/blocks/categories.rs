//! Replaces categories by one bit for each set that the trees test.

use trainyard_hist::Value;

use super::{Lane, Test};
use crate::model::Rule;
use crate::model::tree::category_code;

/// The sign bit would upset the comparison.
const SETS_PER_PLANE: usize = 7;

/// Its size follows the sets' total size, however many categories there are.
pub(super) struct CategoryCoder {
    plane_count: usize,
    /// The codes that are in some set, in increasing order.
    codes: Vec<u32>,
    /// Where each code's bytes begin, and where the last one's end.
    starts: Vec<usize>,
    /// Code by code, the planes in which it has bits, and those bits.
    bytes: Vec<(u32, i8)>,
}

impl CategoryCoder {
    /// A coder for the category rules of one column, and each rule's test.
    pub fn new<'a>(rules: impl Iterator<Item = &'a Rule>) -> (Self, Vec<Test>) {
        let (mut members, mut tests) = (Vec::new(), Vec::new());
        for rule in rules {
            let Rule::Categories(set) = rule else { continue };
            let (plane, mask) = (tests.len() / SETS_PER_PLANE, 1 << (tests.len() % SETS_PER_PLANE));
            members.extend(set.iter().map(|&code| (code, plane as u32, mask)));
            tests.push(Test { plane, mask, limit: 0, passes_left: true });
        }
        members.sort_unstable_by_key(|&(code, plane, _)| u64::from(code) << 32 | u64::from(plane));
        let (mut codes, mut starts, mut bytes) = (Vec::new(), vec![0], Vec::new());
        for of_code in members.chunk_by(|a, b| a.0 == b.0) {
            let planes = of_code.chunk_by(|a, b| a.1 == b.1);
            bytes.extend(planes.map(|bits| (bits[0].1, bits.iter().map(|bit| bit.2).sum::<i8>())));
            codes.push(of_code[0].0);
            starts.push(bytes.len());
        }
        (Self { plane_count: tests.len().div_ceil(SETS_PER_PLANE), codes, starts, bytes }, tests)
    }

    pub fn code<T: Value>(&self, values: &[T], planes: &mut [Lane<i8>]) {
        planes[..self.plane_count].iter_mut().for_each(|plane| plane.rows.fill(0));
        for (row, &value) in values.iter().enumerate() {
            if let Ok(index) = self.codes.binary_search(&category_code(value.into())) {
                for &(plane, byte) in &self.bytes[self.starts[index]..self.starts[index + 1]] {
                    planes[plane as usize].rows[row] = byte;
                }
            }
        }
    }
}
