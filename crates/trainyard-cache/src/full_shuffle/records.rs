//! A memoryful of frames, each as one run of bytes: features, targets, weight and origin.

use std::io::{self, Read};
use std::marker::PhantomData;

use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};

use crate::batch::{Rows, reserve_total};
use crate::error::{Error, Result};
use crate::memory::{rows_ahead, warm};
use crate::params::MAX_FRAMES;
use crate::random::Random;
use crate::{Batch, Layout, Origin, Segment, TargetDim};

type StoredOrigin = [u64; 2];
/// Frames pass through flat rows about this many bytes at a time, whatever their memory order.
const CHUNK_BYTES: usize = 16 << 10;

#[derive(Debug)]
pub(super) struct Records<F, T, D> {
    layout: Layout,
    /// Bytes in a record.
    pub size: usize,
    pub capacity: usize,
    bytes: Vec<u8>,
    /// The records not yet gathered, last first.
    order: Vec<u32>,
    rows: Rows<F, T>,
    origins: Vec<Origin>,
    shape: PhantomData<D>,
}

impl<F: Pod, T: Pod, D: TargetDim> Records<F, T, D> {
    /// Room for as many frames like this segment's as fit in `memory` bytes.
    pub fn new(segment: &Segment<'_, F, T, D>, index: usize, memory: usize) -> Result<Self> {
        let layout = segment.layout();
        let too_large = || Error::TooLarge { segment: segment.name(index), layout };
        let row = layout.row_bytes::<F, T>(1).ok_or_else(too_large)?;
        let size = row.saturating_add(size_of::<StoredOrigin>());
        let needed = size.saturating_add(size_of::<u32>());
        let capacity = (memory / needed).min(MAX_FRAMES);
        if capacity == 0 {
            let segment = segment.name(index);
            return Err(Error::CapacityTooSmall { segment, bytes: memory, needed });
        }
        let (mut bytes, mut order, rows, origins, shape) = Default::default();
        // Pages that are never written cost nothing, so a small corpus stays small.
        reserve_total(&mut bytes, capacity * size).map_err(|_| too_large())?;
        reserve_total(&mut order, capacity).map_err(|_| too_large())?;
        Ok(Self { layout, size, capacity, bytes, order, rows, origins, shape })
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Frames held, those of the batch being gathered included.
    pub fn remaining(&self) -> usize {
        self.order.len() + self.origins.len()
    }

    pub fn is_full(&self) -> bool {
        self.order.len() == self.capacity
    }

    /// Adds some frames from `first` on, and returns how many.
    pub fn append(&mut self, segment: &Segment<'_, F, T, D>, index: usize, first: usize) -> usize {
        let room = (self.capacity - self.order.len()).min(CHUNK_BYTES.div_ceil(self.size));
        let frames = first..first + room.min(segment.frames() - first);
        self.rows.extend(segment, frames.clone(), frames.clone());
        let Layout { features, targets, weighted } = self.layout;
        for (row, frame) in frames.clone().enumerate() {
            self.order.push(self.order.len() as u32);
            self.bytes.extend_from_slice(row_bytes(&self.rows.features, row, features));
            self.bytes.extend_from_slice(row_bytes(&self.rows.targets, row, targets));
            self.bytes.extend_from_slice(row_bytes(&self.rows.weights, row, weighted.into()));
            self.bytes.extend_from_slice(bytes_of::<StoredOrigin>(&[index as u64, frame as u64]));
        }
        self.rows.clear();
        frames.len()
    }

    /// Adds `count` stored records, which are served only after [`Self::shuffle`].
    pub fn read(&mut self, from: impl Read, count: usize) -> io::Result<()> {
        let wanted = count * self.size;
        if from.take(wanted as u64).read_to_end(&mut self.bytes)? < wanted {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(())
    }

    pub fn shuffle(&mut self, random: &mut Random) {
        self.order.clear();
        self.order.extend(0..(self.bytes.len() / self.size) as u32);
        random.shuffle(&mut self.order);
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        in_order(&self.bytes, self.size, self.order.iter())
    }

    /// Forgets the records, but not the batch being gathered.
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.order.clear();
    }

    /// Moves frames into the batch, and says whether it has `frames` of them now.
    pub fn gather(&mut self, frames: usize) -> bool {
        let (had, count) = (self.origins.len(), self.order.len().min(frames - self.origins.len()));
        let Layout { features, targets, weighted } = self.layout;
        let mut fields = [
            new_rows(&mut self.rows.features, had, count, features),
            new_rows(&mut self.rows.targets, had, count, targets),
            new_rows(&mut self.rows.weights, had, count, weighted.into()),
        ];
        self.origins.reserve_exact(count);
        let records = in_order(&self.bytes, self.size, self.order.iter().rev());
        for (row, mut record) in records.take(count).enumerate() {
            for (out, width) in &mut fields {
                let (field, rest) = record.split_at(*width);
                out[row * *width..][..*width].copy_from_slice(field);
                record = rest;
            }
            let [segment, frame] = pod_read_unaligned::<StoredOrigin>(record).map(|n| n as usize);
            self.origins.push(Origin { segment, frame });
        }
        self.order.truncate(self.order.len() - count);
        self.origins.len() == frames
    }

    pub fn take(&mut self) -> Batch<F, T, D> {
        std::mem::take(&mut self.rows).into_batch(std::mem::take(&mut self.origins), self.layout)
    }
}

/// The records with these numbers, each asked for well before its turn.
fn in_order<'a>(
    bytes: &'a [u8],
    size: usize,
    order: impl ExactSizeIterator<Item = &'a u32> + Clone,
) -> impl ExactSizeIterator<Item = &'a [u8]> {
    let mut later = order.clone().skip(rows_ahead(size));
    order.map(move |&at| {
        if let Some(&at) = later.next() {
            warm(bytes, at as usize * size, size);
        }
        &bytes[at as usize * size..][..size]
    })
}

fn row_bytes<V: Pod>(values: &[V], row: usize, width: usize) -> &[u8] {
    cast_slice(&values[row * width..][..width])
}

/// Adds `count` rows after the `had` ones, and returns their bytes with the bytes in each.
fn new_rows<V: Pod>(
    values: &mut Vec<V>,
    had: usize,
    count: usize,
    width: usize,
) -> (&mut [u8], usize) {
    values.reserve_exact(count * width);
    values.resize((had + count) * width, V::zeroed());
    (cast_slice_mut(&mut values[had * width..]), width * size_of::<V>())
}
