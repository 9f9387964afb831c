//! The ranks of a job, and what they do together.

use std::fmt::Display;
use std::iter::Sum;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::Serialize;
use serde::de::DeserializeOwned;
use trainyard_cache::Shard;
use trainyard_hist::{Alone, Cluster};

use crate::Error;

/// All the processes of a job. It is the [`Cluster`] that boosting takes.
///
/// Methods that involve other ranks must be called by all of them, in the same order.
#[derive(Debug)]
pub struct World {
    link: Box<dyn Cluster>,
    calls: AtomicU64,
    bytes: AtomicU64,
}

/// What one rank has given to sums and gathers. MPI decides how often each byte crosses a wire.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// The number of sums and gathers.
    pub calls: u64,
    /// The size of this rank's part in them.
    pub bytes: u64,
}

impl World {
    /// This process as the only rank, without MPI.
    pub fn alone() -> Self {
        Self::over(Alone)
    }

    pub(crate) fn over(link: impl Cluster + 'static) -> Self {
        Self { link: Box::new(link), calls: AtomicU64::new(0), bytes: AtomicU64::new(0) }
    }

    /// This process's number, from 0.
    pub fn rank(&self) -> usize {
        self.link.rank()
    }

    /// The number of processes.
    pub fn size(&self) -> usize {
        self.link.size()
    }

    /// This rank's part of each epoch, for the cache's settings.
    pub fn cache_shard(&self) -> Shard {
        Shard { rank: self.rank(), world_size: self.size() }
    }

    /// This rank's traffic so far.
    pub fn traffic(&self) -> Traffic {
        Traffic { calls: self.calls.load(Relaxed), bytes: self.bytes.load(Relaxed) }
    }

    /// Every rank's value, in rank order. Values travel as JSON, so their floats must be finite.
    pub fn exchange<T: Serialize + DeserializeOwned>(&self, value: &T) -> Result<Vec<T>, Error> {
        fn encoding(error: impl Display) -> Error {
            Error::Encoding(error.to_string())
        }
        let ours = self.as_cluster().agree(serde_json::to_vec(value).map_err(encoding))?;
        self.gather(&ours)
            .iter()
            .map(|json| serde_json::from_slice(json).map_err(encoding))
            .collect()
    }

    /// The sum of every rank's value, such as an error tally or a frame account.
    pub fn total<T: Serialize + DeserializeOwned + Sum>(&self, value: &T) -> Result<T, Error> {
        Ok(self.exchange(value)?.into_iter().sum())
    }

    /// Replaces each value, such as a gradient's, with its sum over all ranks.
    ///
    /// The sum is taken in 64-bit fixed point, scaled to the largest value. Unlike MPI's own sum
    /// of floats, it has the same bits on every rank and in every run.
    pub fn sum_floats(&self, values: &mut [f32]) -> Result<(), Error> {
        // Magnitudes are ordered as their bits are, with NaN above infinity.
        let largest = values.iter().map(|value| value.abs().to_bits()).max().unwrap_or(0);
        let ranks = self.as_cluster().gather_values(&[values.len() as u64, largest.into()]);
        let mut largest = f32::MIN_POSITIVE;
        for (rank, theirs) in ranks.iter().enumerate() {
            let (expected, found, peak) =
                (ranks[0][0], theirs[0], f32::from_bits(theirs[1] as u32));
            if found != expected {
                return Err(Error::Length { rank, expected, found });
            }
            if !peak.is_finite() {
                return Err(Error::NotFinite { rank });
            }
            largest = largest.max(peak);
        }
        let scale =
            1.0 / power_of_two_below(f64::from(largest) * self.size() as f64 / 2f64.powi(61));
        let mut fixed: Vec<i64> = values.iter().map(|&v| (f64::from(v) * scale) as i64).collect();
        self.sum(&mut fixed);
        values.iter_mut().zip(fixed).for_each(|(value, sum)| *value = (sum as f64 / scale) as f32);
        Ok(())
    }

    fn as_cluster(&self) -> &dyn Cluster {
        self
    }

    fn count(&self, bytes: usize) {
        self.calls.fetch_add(1, Relaxed);
        self.bytes.fetch_add(bytes as u64, Relaxed);
    }
}

fn power_of_two_below(value: f64) -> f64 {
    let exponent_bits = f64::INFINITY.to_bits();
    f64::from_bits(value.to_bits() & exponent_bits)
}

impl Cluster for World {
    fn rank(&self) -> usize {
        self.link.rank()
    }

    fn size(&self) -> usize {
        self.link.size()
    }

    fn sum(&self, values: &mut [i64]) {
        self.count(size_of_val(values));
        self.link.sum(values);
    }

    fn gather(&self, bytes: &[u8]) -> Vec<Vec<u8>> {
        self.count(bytes.len());
        self.link.gather(bytes)
    }
}
