//! Shuffled runs of records in the caller's scratch storage.

use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use bytemuck::Pod;

use super::records::Records;
use crate::TargetDim;
use crate::random::Random;

const WRITE_BUFFER_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct Runs<W> {
    scratch: W,
    /// The records of each run that have not been loaded again.
    runs: Vec<Range<u64>>,
    remaining: u64,
}

impl<W: Read + Write + Seek> Runs<W> {
    pub fn new(scratch: W) -> Self {
        Self { scratch, runs: Vec::new(), remaining: 0 }
    }

    pub fn remaining(&self) -> u64 {
        self.remaining
    }

    /// Moves the records into a new run. If that fails, they stay in memory.
    pub fn spill<F: Pod, T: Pod, D: TargetDim>(
        &mut self,
        records: &mut Records<F, T, D>,
        random: &mut Random,
    ) -> io::Result<()> {
        records.shuffle(random);
        let start = self.remaining;
        self.scratch.seek(SeekFrom::Start(start * records.size as u64))?;
        let mut out = BufWriter::with_capacity(WRITE_BUFFER_BYTES, &mut self.scratch);
        records.iter().try_for_each(|record| out.write_all(record))?;
        out.flush()?;
        self.remaining += records.iter().len() as u64;
        self.runs.push(start..self.remaining);
        records.clear();
        Ok(())
    }

    pub fn start_drawing(&self) -> Draw {
        Draw::new(self.runs.iter().map(|run| run.end - run.start))
    }

    /// Replaces the records with a uniform sample of those in the runs, in random order.
    pub fn load<F: Pod, T: Pod, D: TargetDim>(
        &mut self,
        records: &mut Records<F, T, D>,
        draw: &mut Draw,
        random: &mut Random,
    ) -> io::Result<()> {
        records.clear();
        let count = self.remaining.min(records.capacity as u64);
        for (run, frames) in draw.sample(count, random) {
            let run = &mut self.runs[run];
            self.scratch.seek(SeekFrom::Start(run.start * records.size as u64))?;
            records.read(&mut self.scratch, frames)?;
            run.start += frames as u64;
        }
        self.remaining -= count;
        records.shuffle(random);
        Ok(())
    }
}

/// Draws frames without replacement, and tells the run of each.
#[derive(Debug)]
pub(super) struct Draw {
    /// A binary tree of sums with its root at 1, whose leaves count the frames left in each run.
    sums: Vec<u64>,
    drawn: Vec<usize>,
}

impl Draw {
    fn new(lengths: impl ExactSizeIterator<Item = u64>) -> Self {
        let leaves = lengths.len().next_power_of_two();
        let mut sums = vec![0; leaves];
        sums.extend(lengths);
        sums.resize(2 * leaves, 0);
        for node in (1..leaves).rev() {
            sums[node] = sums[2 * node] + sums[2 * node + 1];
        }
        Self { sums, drawn: vec![0; leaves] }
    }

    /// The runs that `count` frames come from, in order, with the frames from each.
    fn sample(&mut self, count: u64, random: &mut Random) -> Vec<(usize, usize)> {
        let (leaves, mut touched) = (self.drawn.len(), Vec::new());
        for _ in 0..count {
            let (mut node, mut frame) = (1, random.below(self.sums[1]));
            while node < leaves {
                self.sums[node] -= 1;
                let left = self.sums[2 * node];
                node = 2 * node + usize::from(frame >= left);
                frame =
                    std::hint::select_unpredictable(frame >= left, frame.wrapping_sub(left), frame);
            }
            self.sums[node] -= 1;
            if self.drawn[node - leaves] == 0 {
                touched.push(node - leaves);
            }
            self.drawn[node - leaves] += 1;
        }
        touched.sort_unstable();
        touched.into_iter().map(|run| (run, std::mem::take(&mut self.drawn[run]))).collect()
    }
}
