use std::iter::repeat_n;

use fearless_simd::dispatch;
use ndarray::{Array2, Array3, ArrayView2, ArrayView3, AsArray, Axis, Ix2};
use trainyard_base::vector::level;

use super::ragged::total;
use super::{Ragged, VALID, append, common_width};
use crate::error::{expect_count, expect_shape};
use crate::vector::{copy_row, prefetch_past};
use crate::{Error, Result, size};

/// Values of a time-major array that are padded and then filled in while they are in the L1 cache.
const TILE_VALUES: usize = 8192;

/// The order of the first two axes of a padded array or a mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Layout {
    /// Sequence, then step: PyTorch's `batch_first=True`.
    BatchMajor,
    /// Step, then sequence: PyTorch's default.
    TimeMajor,
}

impl Layout {
    fn batch_axis(self) -> Axis {
        Axis(usize::from(self == Self::TimeMajor))
    }

    fn time_axis(self) -> Axis {
        Axis(usize::from(self == Self::BatchMajor))
    }
}

/// Stacks `sequences` into one array, filling each one's end with `padding` up to the longest.
///
/// This is [`Ragged::to_padded`] for sequences that lie apart in memory.
pub fn pad<'a, T: Copy + 'a>(
    sequences: impl IntoIterator<Item: AsArray<'a, T, Ix2>>,
    layout: Layout,
    padding: T,
) -> Result<Array3<T>> {
    let sequences: Vec<ArrayView2<'a, T>> = sequences.into_iter().map(Into::into).collect();
    pad_to_width(&sequences, common_width(&sequences)?, layout, padding)
}

/// Writes the output front to back, so that it passes through memory once.
fn pad_to_width<T: Copy>(
    sequences: &[ArrayView2<'_, T>],
    width: usize,
    layout: Layout,
    padding: T,
) -> Result<Array3<T>> {
    let steps = sequences.iter().map(|sequence| sequence.nrows()).max().unwrap_or(0);
    let mut shape = [sequences.len(), steps, width];
    shape.swap(0, layout.batch_axis().index());
    let mut values = size::with_room(&shape)?;
    match layout {
        Layout::BatchMajor => {
            for sequence in sequences {
                append(&mut values, sequence.view());
                values.extend(repeat_n(padding, (steps - sequence.nrows()) * width));
            }
        }
        Layout::TimeMajor if steps == 0 => {}
        Layout::TimeMajor => {
            let sequences: Vec<_> = sequences.iter().map(|s| s.as_standard_layout()).collect();
            let mut rests: Vec<_> = sequences.iter().filter_map(|s| s.as_slice()).collect();
            let step_len = rests.len() * width;
            let tile_steps = TILE_VALUES.div_ceil(step_len);
            dispatch!(level(), _ => {
                for first in (0..steps).step_by(tile_steps) {
                    values.resize(steps.min(first + tile_steps) * step_len, padding);
                    let tile = &mut values[first * step_len..];
                    for (index, rest) in rests.iter_mut().enumerate() {
                        for at in (index * width..tile.len()).step_by(step_len) {
                            let Some(frame) = rest.split_off(..width) else { break };
                            prefetch_past(frame, tile_steps * width);
                            copy_row(frame, &mut tile[at..at + width]);
                        }
                    }
                }
            });
        }
    }
    Ok(Array3::from_shape_vec(shape, values).expect(VALID))
}

impl<T: Copy> Ragged<T> {
    /// One array for the whole batch, with each sequence's end filled with `padding` up to the
    /// longest. [`lengths`](Self::lengths) and [`mask`](Self::mask) say which frames are real.
    pub fn to_padded(&self, layout: Layout, padding: T) -> Result<Array3<T>> {
        pad_to_width(&self.iter().collect::<Vec<_>>(), self.width(), layout, padding)
    }

    /// True where [`to_padded`](Self::to_padded) puts a real frame, false where it pads.
    pub fn mask(&self, layout: Layout) -> Result<Array2<bool>> {
        let ones = vec![true; self.lengths().max().unwrap_or(0)];
        let real = |length| ArrayView2::from_shape((length, 1), &ones[..length]).expect(VALID);
        let mask = pad_to_width(&self.lengths().map(real).collect::<Vec<_>>(), 1, layout, false)?;
        Ok(mask.remove_axis(Axis(2)))
    }

    /// Takes the first `lengths[i]` frames of each sequence `i` of a padded array.
    pub fn from_padded(
        padded: ArrayView3<'_, T>,
        lengths: &[usize],
        layout: Layout,
    ) -> Result<Self> {
        let (steps, width) = (padded.len_of(layout.time_axis()), padded.len_of(Axis(2)));
        expect_count("lengths", padded.len_of(layout.batch_axis()), lengths.len())?;
        if let Some(index) = lengths.iter().position(|&length| length > steps) {
            return Err(Error::PastPadding { length: lengths[index], steps }.in_sequence(index));
        }
        let mut values = size::with_room(&[total(lengths.iter().copied()), width])?;
        for (sequence, &length) in padded.axis_iter(layout.batch_axis()).zip(lengths) {
            append(&mut values, sequence.split_at(Axis(0), length).0);
        }
        Self::from_vec(lengths.iter().copied(), width, values)
    }

    /// Takes the frames of a padded array where `mask` is true, wherever the padding lies.
    pub fn from_masked(
        padded: ArrayView3<'_, T>,
        mask: ArrayView2<'_, bool>,
        layout: Layout,
    ) -> Result<Self> {
        expect_shape("the mask", &padded.shape()[..2], mask.shape())?;
        let (batch, width) = (layout.batch_axis(), padded.len_of(Axis(2)));
        let lengths: Vec<_> =
            mask.axis_iter(batch).map(|real| real.iter().filter(|&&real| real).count()).collect();
        let mut values = size::with_room(&[total(lengths.iter().copied()), width])?;
        for (sequence, real) in padded.axis_iter(batch).zip(mask.axis_iter(batch)) {
            for (frame, _) in sequence.outer_iter().zip(real).filter(|&(_, &real)| real) {
                append(&mut values, frame);
            }
        }
        Self::from_vec(lengths, width, values)
    }
}
