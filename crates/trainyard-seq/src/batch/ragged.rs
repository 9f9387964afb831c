use std::collections::HashMap;
use std::hash::Hash;
use std::iter;

use ndarray::{ArrayView2, ArrayViewMut2, AsArray, Ix2};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{VALID, append, common_width, joint_width};
use crate::error::expect_count;
use crate::{Cmvn, CmvnStats, Error, Normalize, Result, Transform, size};

/// Sequences of different lengths, end to end in one allocation.
///
/// The first frame sets the width. Sequences without frames are allowed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked<T>")]
pub struct Ragged<T> {
    width: usize,
    offsets: Vec<usize>,
    values: Vec<T>,
}

#[derive(Deserialize)]
#[serde(rename = "Ragged")]
struct Unchecked<T> {
    width: usize,
    offsets: Vec<usize>,
    values: Vec<T>,
}

impl<T> TryFrom<Unchecked<T>> for Ragged<T> {
    type Error = Error;

    fn try_from(Unchecked { width, offsets, values }: Unchecked<T>) -> Result<Self> {
        let mut previous = 0;
        for (at, &found) in offsets.iter().enumerate() {
            if found < previous || (at == 0 && found > 0) {
                let (what, allowed) = ("its offset", "in order, counting from 0");
                return Err(Error::Setting { what, allowed, found }.in_sequence(at));
            }
            previous = found;
        }
        Self::from_vec(offsets.windows(2).map(|ends| ends[1] - ends[0]), width, values)
    }
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self { width: 0, offsets: vec![0], values: Vec::new() }
    }
}

/// A sum too large for any array saturates, and is then refused as a shape.
pub(super) fn total(lengths: impl IntoIterator<Item = usize>) -> usize {
    lengths.into_iter().fold(0, usize::saturating_add)
}

impl<T> Ragged<T> {
    /// A batch without sequences.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes over the row-major `values` of sequences with these `lengths`.
    pub fn from_vec(
        lengths: impl IntoIterator<Item = usize>,
        width: usize,
        values: Vec<T>,
    ) -> Result<Self> {
        let mut frames = 0;
        let ends = lengths.into_iter().map(|length| {
            frames = total([frames, length]);
            frames
        });
        let offsets = iter::once(0).chain(ends).collect();
        joint_width(width, (frames, width))?;
        expect_count("values", size::volume(&[frames, width])?, values.len())?;
        Ok(Self { width, offsets, values })
    }

    /// Copies `sequences`, each with a frame in every row.
    pub fn from_sequences<'a>(
        sequences: impl IntoIterator<Item: AsArray<'a, T, Ix2>>,
    ) -> Result<Self>
    where
        T: Clone + 'a,
    {
        let sequences: Vec<ArrayView2<'a, T>> = sequences.into_iter().map(Into::into).collect();
        let width = common_width(&sequences)?;
        let lengths = sequences.iter().map(|sequence| sequence.nrows());
        let mut values = size::with_room(&[total(lengths.clone()), width])?;
        sequences.iter().for_each(|sequence| append(&mut values, sequence.view()));
        Self::from_vec(lengths, width, values)
    }

    /// Adds a copy of `sequence`. An error names its index and leaves the batch unchanged.
    pub fn push(&mut self, sequence: ArrayView2<'_, T>) -> Result<()>
    where
        T: Clone,
    {
        let index = self.len();
        let named = |error: Error| error.in_sequence(index);
        let width = joint_width(self.width, sequence.dim()).map_err(named)?;
        let frames = self.offsets[index] + sequence.nrows();
        size::reserve(&mut self.values, &[frames, width]).map_err(named)?;
        append(&mut self.values, sequence);
        self.width = width;
        self.offsets.push(frames);
        Ok(())
    }

    /// Removes all sequences and forgets the width, but keeps the allocation.
    pub fn clear(&mut self) {
        self.width = 0;
        self.offsets.truncate(1);
        self.values.clear();
    }

    /// The number of sequences.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no sequences.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of values in a frame; 0 until it is known.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The row of [`frames`](Self::frames) at which each sequence starts, then the number of rows.
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// The number of frames in each sequence.
    pub fn lengths(&self) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.offsets.windows(2).map(|ends| ends[1] - ends[0])
    }

    /// The frames of all sequences, end to end.
    pub fn frames(&self) -> ArrayView2<'_, T> {
        ArrayView2::from_shape((self.offsets[self.len()], self.width), &self.values).expect(VALID)
    }

    /// One sequence.
    pub fn get(&self, index: usize) -> Option<ArrayView2<'_, T>> {
        (index < self.len()).then(|| self.sequence(index))
    }

    /// Every sequence in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = ArrayView2<'_, T>> + Clone {
        (0..self.len()).map(|index| self.sequence(index))
    }

    /// Every sequence in turn, to write.
    pub fn iter_mut(&mut self) -> impl ExactSizeIterator<Item = ArrayViewMut2<'_, T>> {
        let (width, mut rest) = (self.width, self.values.as_mut_slice());
        self.offsets.windows(2).map(move |ends| {
            let length = ends[1] - ends[0];
            let values = rest.split_off_mut(..length * width).expect(VALID);
            ArrayViewMut2::from_shape((length, width), values).expect(VALID)
        })
    }

    fn sequence(&self, index: usize) -> ArrayView2<'_, T> {
        let (start, end) = (self.offsets[index], self.offsets[index + 1]);
        let values = &self.values[start * self.width..end * self.width];
        ArrayView2::from_shape((end - start, self.width), values).expect(VALID)
    }

    /// The values of one frame of one sequence.
    pub(super) fn frame(&self, index: usize, step: usize) -> &[T] {
        &self.values[(self.offsets[index] + step) * self.width..][..self.width]
    }
}

impl<T: Copy + Default + Send + Sync> Ragged<T> {
    /// Applies `transform` to each sequence alone, so that no context crosses a border. A large
    /// batch runs on the caller's rayon pool.
    pub fn transform(&self, transform: &(impl Transform<T> + Sync)) -> Result<Self> {
        self.transform_each(|_| transform)
    }

    fn transform_each<'a, F: Transform<T> + 'a>(
        &self,
        transform_of: impl Fn(usize) -> &'a F + Sync,
    ) -> Result<Self> {
        let (mut lengths, mut width) = (Vec::with_capacity(self.len()), 0);
        for (index, length) in self.lengths().enumerate() {
            let dim = transform_of(index).output_dim((length, self.width));
            let dim = dim.map_err(|error| error.in_sequence(index))?;
            lengths.push(dim.0);
            width = width.max(dim.1);
        }
        let values = size::filled(&[total(lengths.iter().copied()), width], T::default())?;
        let mut output = Self::from_vec(lengths, width, values)?;
        let parallel = size::worth_threads(output.values.len());
        let failure = |(index, out): (usize, ArrayViewMut2<'_, T>)| {
            if out.is_empty() {
                return None;
            }
            let result = transform_of(index).apply_into(self.sequence(index), out);
            result.err().map(|error| error.in_sequence(index))
        };
        let first_failure = if parallel {
            let outputs: Vec<_> = output.iter_mut().enumerate().collect();
            outputs.into_par_iter().find_map_first(failure)
        } else {
            output.iter_mut().enumerate().find_map(failure)
        };
        first_failure.map_or(Ok(output), Err)
    }
}

impl Ragged<f32> {
    /// Per-speaker CMVN: normalises each sequence by the statistics of all those that have the
    /// same entry in `speakers`.
    pub fn normalize_by_speaker<K: Hash + Eq + Sync>(
        &self,
        speakers: &[K],
        normalize: Normalize,
    ) -> Result<Self> {
        expect_count("speakers, one for each sequence", self.len(), speakers.len())?;
        let mut stats: HashMap<&K, CmvnStats> = HashMap::new();
        for (index, (speaker, frames)) in speakers.iter().zip(self.iter()).enumerate() {
            let added = stats.entry(speaker).or_default().accumulate(frames);
            added.map_err(|error| error.in_sequence(index))?;
        }
        let cmvns: HashMap<&K, Cmvn> =
            stats.iter().map(|(&speaker, stats)| (speaker, Cmvn::of(stats, normalize))).collect();
        self.transform_each(|index| &cmvns[&speakers[index]])
    }
}
