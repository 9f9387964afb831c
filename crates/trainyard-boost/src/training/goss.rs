//! Gradient-based one-side sampling: keeps the rows that matter most, and a sample of the others.
//!
//! Rows are counted by the leading bits of their sizes, so the cut needs no sorting, and is the same
//! on any number of ranks. Those in the bucket that it runs through are kept by chance.

use fearless_simd::dispatch;
use rayon::prelude::*;
use trainyard_hist::{Cluster, Draws, vector_level};

use crate::loss::OfOutput;
use crate::{CHUNK, SamplingParams};

/// A bucket is a size's exponent and four more bits.
const SHIFT: u32 = 19;
const BUCKETS: usize = 1 << (31 - SHIFT);
/// Rows that share one batch of draws.
const BATCH: usize = 512;

pub(super) struct Goss {
    top_fraction: f64,
    other_fraction: f64,
    pub gradients: Vec<f32>,
    pub hessians: Vec<f32>,
    pub flags: Vec<bool>,
}

/// What a draw decides, as shares of `u32::MAX`.
#[derive(Clone, Copy)]
struct Cut {
    bucket: u32,
    /// In that bucket, a draw below the first is a top row, and below the second one of the others.
    within: [u32; 2],
    below: u32,
    boost: f32,
}

#[inline(always)]
fn bucket(gradient: f32, hessian: f32) -> u32 {
    (gradient * hessian).abs().to_bits() >> SHIFT
}

impl Goss {
    pub fn new(settings: &SamplingParams, rows: usize) -> Self {
        let SamplingParams { top_fraction, other_fraction, .. } = *settings;
        let (gradients, hessians) = (vec![0.0; rows], vec![0.0; rows]);
        Self { top_fraction, other_fraction, gradients, hessians, flags: vec![false; rows] }
    }

    /// Fills the flags and the reweighted derivatives. Rows that are not `allowed` count as absent.
    pub fn draw(
        &mut self,
        (gradients, hessians): OfOutput,
        allowed: Option<&[bool]>,
        (draws, first_row): (Draws, usize),
        cluster: &dyn Cluster,
    ) {
        let cut = self.cut(gradients, hessians, allowed, cluster);
        let derivatives =
            self.gradients.par_chunks_mut(CHUNK).zip(self.hessians.par_chunks_mut(CHUNK));
        let chunks = self.flags.par_chunks_mut(CHUNK).zip(derivatives);
        chunks.enumerate().for_each(|(index, (flags, (new_gradients, new_hessians)))| {
            let first = index * CHUNK;
            let (mut draws, mut batch) = (draws.starting_at(first_row + first), [0; BATCH]);
            for start in (0..flags.len()).step_by(BATCH) {
                let count = BATCH.min(flags.len() - start);
                batch.iter_mut().zip(&mut draws).for_each(|(slot, draw)| *slot = draw);
                dispatch!(vector_level(), _ => {
                    let (batch, flags) = (&batch[..count], &mut flags[start..][..count]);
                    let gradients = &gradients[first + start..][..count];
                    let hessians = hessians.map_or(&[1.0; BATCH][..], |all| &all[first + start..]);
                    let (hessians, new_hessians) = (&hessians[..count], &mut new_hessians[start..][..count]);
                    let new_gradients = &mut new_gradients[start..][..count];
                    for row in 0..count {
                        let (size, draw) = (bucket(gradients[row], hessians[row]), batch[row]);
                        let is_cut = size == cut.bucket;
                        let is_top = (size > cut.bucket) | (is_cut & (draw < cut.within[0]));
                        flags[row] = is_top | (draw < if is_cut { cut.within[1] } else { cut.below });
                        let boost = if is_top { 1.0 } else { cut.boost };
                        new_gradients[row] = gradients[row] * boost;
                        new_hessians[row] = hessians[row] * boost;
                    }
                });
            }
            if let Some(allowed) = allowed {
                flags.iter_mut().zip(&allowed[first..]).for_each(|(flag, allowed)| *flag &= allowed);
            }
        });
    }

    fn cut(
        &self,
        gradients: &[f32],
        hessians: Option<&[f32]>,
        allowed: Option<&[bool]>,
        cluster: &dyn Cluster,
    ) -> Cut {
        let count = |mut counts: Vec<i64>, (index, gradients): (usize, &[f32])| {
            for (row, &gradient) in (index * CHUNK..).zip(gradients) {
                let size = bucket(gradient, hessians.map_or(1.0, |hessians| hessians[row]));
                counts[size as usize] += i64::from(allowed.is_none_or(|allowed| allowed[row]));
            }
            counts
        };
        let add = |a: Vec<i64>, b: Vec<i64>| a.iter().zip(b).map(|(a, b)| a + b).collect();
        let parts = gradients.par_chunks(CHUNK).enumerate().fold(|| vec![0; BUCKETS], count);
        let mut counts = parts.reduce_with(add).unwrap_or_else(|| vec![0; BUCKETS]);
        cluster.sum(&mut counts);

        let mut wanted = (self.top_fraction * counts.iter().sum::<i64>() as f64).max(1.0);
        let mut bucket = BUCKETS - 1;
        while bucket > 0 && (counts[bucket] as f64) < wanted {
            wanted -= counts[bucket] as f64;
            bucket -= 1;
        }
        let top = (wanted / counts[bucket] as f64).min(1.0);
        let other = (self.other_fraction / (1.0 - self.top_fraction)).min(1.0);
        let limit = |chance: f64| (chance * f64::from(u32::MAX)) as u32;
        let within = [top, top + (1.0 - top) * other].map(limit);
        Cut { bucket: bucket as u32, within, below: limit(other), boost: other.recip() as f32 }
    }
}
