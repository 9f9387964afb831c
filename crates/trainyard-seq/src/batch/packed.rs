use std::cmp::Reverse;
use std::iter;

use ndarray::{Array2, ArrayView2};

use super::ragged::total;
use super::{Ragged, VALID, joint_width};
use crate::error::expect_count;
use crate::{Error, Result};

/// PyTorch's `PackedSequence`: with the sequences ordered longest first, all frames of step 0, then
/// all of step 1, and so on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packed<T> {
    /// Always in standard layout.
    data: Array2<T>,
    batch_sizes: Vec<usize>,
    sorted_indices: Vec<usize>,
    unsorted_indices: Vec<usize>,
}

impl<T: Copy> Packed<T> {
    /// Checks the parts of a `PackedSequence`. Without `sorted_indices` the batch was already in
    /// order.
    pub fn new(
        data: Array2<T>,
        batch_sizes: Vec<usize>,
        sorted_indices: Option<Vec<usize>>,
    ) -> Result<Self> {
        joint_width(0, data.dim())?;
        let mut previous = usize::MAX;
        for (step, &size) in batch_sizes.iter().enumerate() {
            if !(1..=previous).contains(&size) {
                return Err(Error::Packed(format!(
                    "batch sizes must be positive and never grow, but step {step} has {size}"
                )));
            }
            previous = size;
        }
        expect_count("packed frames", total(batch_sizes.iter().copied()), data.nrows())?;
        let sequences = batch_sizes.first().copied().unwrap_or(0);
        let sorted_indices = sorted_indices.unwrap_or_else(|| (0..sequences).collect());
        expect_count("sorted indices", sequences, sorted_indices.len())?;
        let mut unsorted_indices = vec![usize::MAX; sequences];
        for (rank, &index) in sorted_indices.iter().enumerate() {
            let Some(slot @ &mut usize::MAX) = unsorted_indices.get_mut(index) else {
                let problem = format!("the sorted index {index} is repeated or out of range");
                return Err(Error::Packed(problem));
            };
            *slot = rank;
        }
        let data =
            if data.is_standard_layout() { data } else { data.as_standard_layout().into_owned() };
        Ok(Self { data, batch_sizes, sorted_indices, unsorted_indices })
    }

    /// The frames, step by step.
    pub fn data(&self) -> ArrayView2<'_, T> {
        self.data.view()
    }

    /// How many sequences reach each step.
    pub fn batch_sizes(&self) -> &[usize] {
        &self.batch_sizes
    }

    /// The sequences' original indices, longest first.
    pub fn sorted_indices(&self) -> &[usize] {
        &self.sorted_indices
    }

    /// Each sequence's place within a step: the inverse of
    /// [`sorted_indices`](Self::sorted_indices).
    pub fn unsorted_indices(&self) -> &[usize] {
        &self.unsorted_indices
    }

    /// The sequences in their original order.
    pub fn unpack(&self) -> Ragged<T> {
        let (data, width) = (self.data.as_slice().expect(VALID), self.data.ncols());
        let length = |&rank: &usize| self.batch_sizes.partition_point(|&size| size > rank);
        let mut values = Vec::with_capacity(data.len());
        for rank in &self.unsorted_indices {
            let mut row = *rank;
            for size in &self.batch_sizes[..length(rank)] {
                values.extend_from_slice(&data[row * width..][..width]);
                row += size;
            }
        }
        Ragged::from_vec(self.unsorted_indices.iter().map(length), width, values).expect(VALID)
    }
}

impl<T: Copy> Ragged<T> {
    /// The batch in PyTorch's packed layout. Sequences of equal length keep their order. As in
    /// PyTorch, a sequence without frames is an error.
    pub fn pack(&self) -> Result<Packed<T>> {
        let lengths: Vec<_> = self.lengths().collect();
        if let Some(index) = lengths.iter().position(|&length| length == 0) {
            return Err(Error::EmptySequence.in_sequence(index));
        }
        let mut sorted: Vec<_> = (0..self.len()).collect();
        sorted.sort_by_key(|&index| Reverse(lengths[index]));
        let mut batch_sizes = Vec::new();
        for (rank, &index) in sorted.iter().enumerate().rev() {
            batch_sizes.extend(iter::repeat_n(rank + 1, lengths[index] - batch_sizes.len()));
        }
        let mut values = Vec::with_capacity(self.frames().len());
        for (step, &size) in batch_sizes.iter().enumerate() {
            for &index in &sorted[..size] {
                values.extend_from_slice(self.frame(index, step));
            }
        }
        let data = Array2::from_shape_vec(self.frames().dim(), values).expect(VALID);
        Packed::new(data, batch_sizes, Some(sorted))
    }
}
