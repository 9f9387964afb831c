//! Greedy decoding: each frame's best class, with repeats merged and blanks dropped.

use fearless_simd::dispatch;
use rayon::prelude::*;
use trainyard_base::vector::level;

use crate::batch::{PARALLEL_WORK, worth_threads};
use crate::{Batch, Error, Float, Scores};

/// A frame takes only nanoseconds, so an interrupt is looked for once in this many.
const RUN_FRAMES: usize = 1024;

/// Each frame's best class, blanks and repeats included. The first of equal scores wins.
pub fn best_path<F: Float>(scores: Scores<'_, F>) -> Result<Vec<usize>, Error> {
    let mut path = vec![0; scores.frames()];
    if worth_threads(scores.values.len()) {
        let frames = (PARALLEL_WORK / 2).div_ceil(scores.classes());
        let parts = path.par_chunks_mut(frames).enumerate();
        let fault =
            parts.find_map_first(|(index, part)| fill_path(scores, index * frames, part).err());
        fault.map_or(Ok(()), Err)?;
    } else {
        fill_path(scores, 0, &mut path)?;
    }
    Ok(path)
}

fn fill_path<F: Float>(
    scores: Scores<'_, F>,
    first: usize,
    path: &mut [usize],
) -> Result<(), Error> {
    let mut spare = Vec::new();
    dispatch!(level(), simd => {
        for (first, run) in (first..).step_by(RUN_FRAMES).zip(path.chunks_mut(RUN_FRAMES)) {
            scores.check_interrupt()?;
            for (frame, class) in (first..).zip(run) {
                *class = scores.best_class(simd, frame, scores.row(frame, &mut spare))?;
            }
        }
        Ok(())
    })
}

/// The labels of the [`best_path`]: repeats are merged, and then blanks are dropped.
pub fn greedy<F: Float>(scores: Scores<'_, F>, blank: usize) -> Result<Vec<usize>, Error> {
    scores.check_blank(blank)?;
    let mut labels = best_path(scores)?;
    let (mut kept, mut previous) = (0, blank);
    // Always writing, and only sometimes advancing, leaves no branch to mispredict.
    for frame in 0..labels.len() {
        let class = labels[frame];
        labels[kept] = class;
        kept += usize::from((class != previous) & (class != blank));
        previous = class;
    }
    labels.truncate(kept);
    Ok(labels)
}

/// [`greedy`] on each sequence of a batch. An error names the first sequence at fault.
pub fn greedy_batch<F: Float>(
    batch: &Batch<'_, F>,
    blank: usize,
) -> Result<Vec<Vec<usize>>, Error> {
    batch.map(1, |_, scores| greedy(scores, blank)).into_iter().collect()
}
