use std::fmt;
use std::ops::{Index, IndexMut};
use std::slice::{ChunksExact, ChunksExactMut};

use ndarray::{ArrayView, ArrayView2, ArrayViewD, ArrayViewMut2, ArrayViewMutD, Dimension};
use num_traits::{AsPrimitive, NumCast, ToPrimitive};
use serde::{Deserialize, Serialize};

use super::{Direction, Scan};
use crate::batch::append;
use crate::error::expect_count;
use crate::{Error, Result, size};

const VALID: &str = "the shape was checked against the values";

/// A row-major grid with any number of axes and a frame of `depth` values at each point.
///
/// No axes means one frame. Indexing with `[]` takes a flat index or coordinates and, like a
/// slice, panics out of range; [`frame`](Self::frame) and [`get`](Self::get) are the checked forms.
///
/// ```
/// use trainyard_seq::SeqBuffer;
///
/// let mut image = SeqBuffer::filled(&[2, 3], 2, 0_u8)?;
/// image[[1, 2]].copy_from_slice(&[6, 12]);
/// assert_eq!(image[5], [6, 12]);
/// assert_eq!(image.means(), Some(vec![1.0, 2.0]));
/// assert_eq!(image.to_string(), "0 0 0 0 0 6\n0 0 0 0 0 12\n");
/// # Ok::<(), trainyard_seq::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked<T>")]
pub struct SeqBuffer<T> {
    shape: Vec<usize>,
    depth: usize,
    values: Vec<T>,
}

#[derive(Deserialize)]
#[serde(rename = "SeqBuffer")]
struct Unchecked<T> {
    shape: Vec<usize>,
    depth: usize,
    values: Vec<T>,
}

impl<T> TryFrom<Unchecked<T>> for SeqBuffer<T> {
    type Error = Error;

    fn try_from(saved: Unchecked<T>) -> Result<Self> {
        Self::from_vec(&saved.shape, saved.depth, saved.values)
    }
}

/// The sequence axes followed by the depth.
fn full_shape(shape: &[usize], depth: usize) -> Result<Vec<usize>> {
    if depth == 0 { Err(Error::EmptyFrame) } else { Ok([shape, &[depth]].concat()) }
}

impl<T> SeqBuffer<T> {
    /// A buffer that holds `value` everywhere.
    pub fn filled(shape: &[usize], depth: usize, value: T) -> Result<Self>
    where
        T: Clone,
    {
        let values = size::filled(&full_shape(shape, depth)?, value)?;
        Ok(Self { shape: shape.to_vec(), depth, values })
    }

    /// Takes over row-major `values`.
    pub fn from_vec(shape: &[usize], depth: usize, values: Vec<T>) -> Result<Self> {
        expect_count("values", size::volume(&full_shape(shape, depth)?)?, values.len())?;
        Ok(Self { shape: shape.to_vec(), depth, values })
    }

    /// Copies an array whose last axis is the depth.
    pub fn from_view<D: Dimension>(array: ArrayView<'_, T, D>) -> Result<Self>
    where
        T: Clone,
    {
        let (&depth, shape) = array.shape().split_last().unwrap_or((&1, &[]));
        let mut values = size::with_room(array.shape())?;
        append(&mut values, array.view());
        Self::from_vec(shape, depth, values)
    }

    /// The length of each sequence axis; the depth is not among them.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of sequence axes.
    pub fn ndim(&self) -> usize {
        self.shape.len()
    }

    /// The number of values in a frame, at least 1.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// The number of frames.
    pub fn len(&self) -> usize {
        self.values.len() / self.depth
    }

    /// Whether an axis is empty.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// The flat index of `coords`, if they name a point of the grid.
    #[inline]
    pub fn index_of(&self, coords: &[usize]) -> Option<usize> {
        if coords.len() != self.shape.len() {
            return None;
        }
        let mut axes = coords.iter().zip(&self.shape);
        axes.try_fold(0, |index, (&coord, &len)| (coord < len).then(|| index * len + coord))
    }

    /// The frame at a flat index.
    #[inline]
    pub fn frame(&self, index: usize) -> Option<&[T]> {
        self.values.get(index.checked_mul(self.depth)?..)?.get(..self.depth)
    }

    /// The frame at a flat index, to write.
    #[inline]
    pub fn frame_mut(&mut self, index: usize) -> Option<&mut [T]> {
        self.values.get_mut(index.checked_mul(self.depth)?..)?.get_mut(..self.depth)
    }

    /// The frame at `coords`.
    #[inline]
    pub fn get(&self, coords: &[usize]) -> Option<&[T]> {
        self.frame(self.index_of(coords)?)
    }

    /// The frame at `coords`, to write.
    #[inline]
    pub fn get_mut(&mut self, coords: &[usize]) -> Option<&mut [T]> {
        self.frame_mut(self.index_of(coords)?)
    }

    /// Every frame in row-major order.
    pub fn frames(&self) -> ChunksExact<'_, T> {
        self.values.chunks_exact(self.depth)
    }

    /// Every frame in row-major order, to write.
    pub fn frames_mut(&mut self) -> ChunksExactMut<'_, T> {
        self.values.chunks_exact_mut(self.depth)
    }

    /// A scan of this buffer's shape; see [`Scan::new`].
    pub fn scan(&self, directions: &[Direction]) -> Result<Scan> {
        Scan::new(&self.shape, directions)
    }

    /// The frame that a scan in `directions` visits first; `None` in an empty buffer.
    pub fn front(&self, directions: &[Direction]) -> Result<Option<&[T]>> {
        Ok(self.scan(directions)?.first().map(|index| &self[index]))
    }

    /// The frame that a scan in `directions` visits last; `None` in an empty buffer.
    pub fn back(&self, directions: &[Direction]) -> Result<Option<&[T]>> {
        Ok(self.scan(directions)?.last().map(|index| &self[index]))
    }

    /// The mean of each component over all frames; `None` in an empty buffer.
    pub fn means(&self) -> Option<Vec<f64>>
    where
        T: AsPrimitive<f64>,
    {
        if self.is_empty() {
            return None;
        }
        // Summing several frames abreast fills the vector lanes at any depth.
        let abreast = self.depth * 64_usize.div_ceil(self.depth);
        let mut sums = vec![0.0; abreast];
        for values in self.values.chunks(abreast) {
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value.as_());
        }
        let total = |component| sums[component..].iter().step_by(self.depth).sum::<f64>();
        Some((0..self.depth).map(|component| total(component) / self.len() as f64).collect())
    }

    /// Sets every value.
    pub fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        self.values.fill(value);
    }

    /// A buffer of the same shape with `convert` applied to each value.
    pub fn map<U>(&self, convert: impl FnMut(&T) -> U) -> SeqBuffer<U> {
        let values = self.values.iter().map(convert).collect();
        SeqBuffer { shape: self.shape.clone(), depth: self.depth, values }
    }

    /// Converts to another number type as `as` does, but refuses NaN and values out of range for
    /// an integer type.
    pub fn cast<U: NumCast + Clone + Default>(&self) -> Result<SeqBuffer<U>>
    where
        T: ToPrimitive + Copy,
    {
        let mut converted = SeqBuffer { shape: vec![0], depth: 1, values: Vec::new() };
        converted.copy_from(self)?;
        Ok(converted)
    }

    /// Becomes a copy of `other`, reusing the allocation and converting as [`cast`](Self::cast)
    /// does. After an error this buffer is unchanged.
    pub fn copy_from<U: ToPrimitive + Copy>(&mut self, other: &SeqBuffer<U>) -> Result<()>
    where
        T: NumCast + Clone + Default,
    {
        if let Some(at) = other.values.iter().position(|&value| T::from(value).is_none()) {
            let (frame, column) = (at / other.depth, at % other.depth);
            return Err(Error::Cast { frame, column, target: std::any::type_name::<T>() });
        }
        self.reshape_like(other)?;
        for (value, &source) in self.values.iter_mut().zip(&other.values) {
            *value = T::from(source).unwrap_or_default();
        }
        Ok(())
    }

    /// All values in row-major order.
    pub fn as_slice(&self) -> &[T] {
        &self.values
    }

    /// All values in row-major order, to write.
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        &mut self.values
    }

    /// Gives up the values, in row-major order.
    pub fn into_vec(self) -> Vec<T> {
        self.values
    }

    /// A view with the sequence axes followed by the depth.
    pub fn view(&self) -> ArrayViewD<'_, T> {
        let shape = full_shape(&self.shape, self.depth).expect(VALID);
        ArrayViewD::from_shape(shape, &self.values).expect(VALID)
    }

    /// [`view`](Self::view), to write.
    pub fn view_mut(&mut self) -> ArrayViewMutD<'_, T> {
        let shape = full_shape(&self.shape, self.depth).expect(VALID);
        ArrayViewMutD::from_shape(shape, &mut self.values).expect(VALID)
    }

    /// A view with one row for each frame, as a [`Transform`](crate::Transform) takes.
    pub fn matrix(&self) -> ArrayView2<'_, T> {
        ArrayView2::from_shape((self.len(), self.depth), &self.values).expect(VALID)
    }

    /// [`matrix`](Self::matrix), to write.
    pub fn matrix_mut(&mut self) -> ArrayViewMut2<'_, T> {
        ArrayViewMut2::from_shape((self.len(), self.depth), &mut self.values).expect(VALID)
    }
}

/// Reshaping reuses the allocation. Values keep their flat positions and new ones are
/// `T::default()`; chain [`fill`](Self::fill) to set them all. An error changes nothing.
impl<T: Clone + Default> SeqBuffer<T> {
    /// Takes a new shape and keeps the depth.
    pub fn reshape(&mut self, shape: &[usize]) -> Result<&mut Self> {
        self.reshape_with_depth(shape, self.depth)
    }

    /// Takes the shape and the depth of `other`.
    pub fn reshape_like<U>(&mut self, other: &SeqBuffer<U>) -> Result<&mut Self> {
        self.reshape_with_depth(&other.shape, other.depth)
    }

    /// Takes a new shape and a new depth.
    pub fn reshape_with_depth(&mut self, shape: &[usize], depth: usize) -> Result<&mut Self> {
        let len = size::reserve(&mut self.values, &full_shape(shape, depth)?)?;
        self.values.resize(len, T::default());
        shape.clone_into(&mut self.shape);
        self.depth = depth;
        Ok(self)
    }
}

impl<T> Index<usize> for SeqBuffer<T> {
    type Output = [T];

    #[inline]
    fn index(&self, index: usize) -> &[T] {
        self.frame(index).expect("frame index out of range")
    }
}

impl<T> IndexMut<usize> for SeqBuffer<T> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut [T] {
        self.frame_mut(index).expect("frame index out of range")
    }
}

impl<T, const N: usize> Index<[usize; N]> for SeqBuffer<T> {
    type Output = [T];

    #[inline]
    fn index(&self, coords: [usize; N]) -> &[T] {
        self.get(&coords).expect("coordinates outside the grid")
    }
}

impl<T, const N: usize> IndexMut<[usize; N]> for SeqBuffer<T> {
    #[inline]
    fn index_mut(&mut self, coords: [usize; N]) -> &mut [T] {
        self.get_mut(&coords).expect("coordinates outside the grid")
    }
}

/// One line for each component, frames across. Width and precision apply to each value.
impl<T: fmt::Display> fmt::Display for SeqBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for component in 0..self.depth.min(self.values.len()) {
            for (index, frame) in self.frames().enumerate() {
                if index > 0 {
                    f.write_str(" ")?;
                }
                frame[component].fmt(f)?;
            }
            f.write_str("\n")?;
        }
        Ok(())
    }
}
