//! A uniform shuffle of more frames than fit in memory.
//!
//! The first pass writes runs, each a memoryful of frames in random order. The second draws a
//! memoryful at a time from the fronts of all runs, each frame's run chosen in proportion to what
//! is left of it, and shuffles that again. Every order of the whole is then equally likely.

mod records;
mod runs;

use std::io::{Read, Seek, Write};
use std::iter::FusedIterator;

use bytemuck::Pod;
use ndarray::Ix1;

use self::records::Records;
use self::runs::{Draw, Runs};
use crate::error::{Error, Result};
use crate::params::{MAX_FRAMES, within};
use crate::random::{Purpose, Random};
use crate::{Account, Batch, Layout, Segment, TargetDim};

/// Settings for a [`FullShuffle`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FullShuffleParams {
    /// Decides the order, together with `memory_bytes`. Default 0.
    pub seed: u64,
    /// The room for frames. One batch and the segment being pushed come on top. Default 256 MiB.
    pub memory_bytes: usize,
    /// Frames in each batch but the last. It has no effect on the order. Default 1,024.
    pub batch_size: usize,
}

impl Default for FullShuffleParams {
    fn default() -> Self {
        Self { seed: 0, memory_bytes: 256 << 20, batch_size: 1024 }
    }
}

/// Shuffles all frames of a corpus, in two passes and bounded memory.
///
/// The caller supplies scratch storage, usually a temporary file. It is overwritten from its
/// start with the frames and 16 bytes more for each, unless they all fit in memory.
///
/// ```
/// use ndarray::Array2;
/// use trainyard_cache::{FullShuffle, FullShuffleParams, Segment};
///
/// let scratch = std::io::Cursor::new(Vec::new());
/// let mut shuffle = FullShuffle::new(scratch, &FullShuffleParams::default())?;
/// shuffle.push(&Segment::new(Array2::<f32>::zeros((3, 13))).with_targets(&[7, 7, 8]))?;
/// let mut shuffled = shuffle.finish()?;
/// for batch in &mut shuffled {
///     assert_eq!(batch?.targets.sum(), 22);
/// }
/// assert_eq!(shuffled.account().served, 3);
/// # Ok::<(), trainyard_cache::Error>(())
/// ```
#[derive(Debug)]
pub struct FullShuffle<W, F, T = (), D = Ix1> {
    params: FullShuffleParams,
    random: Random,
    /// Made when the first frame shows how wide they are.
    records: Option<Records<F, T, D>>,
    runs: Runs<W>,
    segments: usize,
    account: Account,
}

impl<W: Read + Write + Seek, F: Pod, T: Pod, D: TargetDim> FullShuffle<W, F, T, D> {
    /// Starts the first pass.
    pub fn new(scratch: W, params: &FullShuffleParams) -> Result<Self> {
        within("batch_size", params.batch_size, 1..=MAX_FRAMES)?;
        within("memory_bytes", params.memory_bytes, 1..=usize::MAX)?;
        Ok(Self {
            params: *params,
            random: Random::new(params.seed, 0, Purpose::FullShuffle),
            records: None,
            runs: Runs::new(scratch),
            segments: 0,
            account: Account::default(),
        })
    }

    /// Adds a segment. A bad one is counted as rejected and changes nothing else; if the scratch
    /// storage fails, so are the frames that had not gone in yet.
    pub fn push(&mut self, segment: &Segment<'_, F, T, D>) -> Result<()> {
        let mut taken = 0;
        let outcome = self.take_in(segment, &mut taken);
        self.segments += 1;
        self.account.read += taken as u64;
        self.account.reject(segment.frames() - taken);
        outcome
    }

    fn take_in(&mut self, segment: &Segment<'_, F, T, D>, taken: &mut usize) -> Result<()> {
        let index = self.segments;
        segment.check_frames(index, self.layout())?;
        let records = match &mut self.records {
            Some(records) => records,
            None if segment.frames() == 0 => return Ok(()),
            None => self.records.insert(Records::new(segment, index, self.params.memory_bytes)?),
        };
        while *taken < segment.frames() {
            if records.is_full() {
                self.runs.spill(records, &mut self.random).map_err(Error::Scratch)?;
            }
            *taken += records.append(segment, index, *taken);
        }
        Ok(())
    }

    /// The shape of the frames, once there is one.
    pub fn layout(&self) -> Option<Layout> {
        self.records.as_ref().map(Records::layout)
    }

    /// Where the frames pushed so far went. Those in the scratch storage count as held.
    pub fn account(&self) -> Account {
        let in_memory = self.records.as_ref().map_or(0, Records::remaining);
        Account { held: self.runs.remaining() + in_memory as u64, ..self.account }
    }

    /// Ends the first pass and starts the second.
    pub fn finish(mut self) -> Result<Shuffled<W, F, T, D>> {
        match &mut self.records {
            Some(records) if self.runs.remaining() > 0 => {
                self.runs.spill(records, &mut self.random).map_err(Error::Scratch)?;
            }
            Some(records) => records.shuffle(&mut self.random),
            None => {}
        }
        Ok(Shuffled { draw: self.runs.start_drawing(), shuffle: self, failed: false })
    }
}

/// The batches of a [`FullShuffle`]. It ends after an error, with the frames left counted as held.
#[derive(Debug)]
pub struct Shuffled<W, F, T = (), D = Ix1> {
    shuffle: FullShuffle<W, F, T, D>,
    draw: Draw,
    failed: bool,
}

impl<W: Read + Write + Seek, F: Pod, T: Pod, D: TargetDim> Shuffled<W, F, T, D> {
    /// The shape of the frames, unless there are none.
    pub fn layout(&self) -> Option<Layout> {
        self.shuffle.layout()
    }

    /// Where the frames have gone so far; `held` is the number still to come.
    pub fn account(&self) -> Account {
        self.shuffle.account()
    }
}

impl<W: Read + Write + Seek, F: Pod, T: Pod, D: TargetDim> Iterator for Shuffled<W, F, T, D> {
    type Item = std::result::Result<Batch<F, T, D>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let size = self.account().held.min(self.shuffle.params.batch_size as u64) as usize;
        let FullShuffle { records, runs, random, account, .. } = &mut self.shuffle;
        let records = records.as_mut().filter(|_| size > 0 && !self.failed)?;
        while !records.gather(size) {
            if let Err(error) = runs.load(records, &mut self.draw, random) {
                self.failed = true;
                return Some(Err(Error::Scratch(error)));
            }
        }
        account.served += size as u64;
        Some(Ok(records.take()))
    }
}

impl<W: Read + Write + Seek, F: Pod, T: Pod, D: TargetDim> FusedIterator for Shuffled<W, F, T, D> {}
