//! Many sequences, however they are stored, and the sharing of them between threads.

use ndarray::{ArrayView3, Axis};
use rayon::prelude::*;

use crate::{Error, Float, Interrupt, ScoreKind, Scores};

/// Work that is worth handing to other threads, counted in scores read by an argmax. No call on
/// one sequence of fewer scores touches rayon.
pub const PARALLEL_WORK: usize = 1 << 19;
/// What a score costs in a lattice, by that count.
pub(crate) const LATTICE_COST: usize = 32;

/// The scores of many sequences, borrowed and never copied.
///
/// Build one from a packed matrix or a padded array, or collect separate [`Scores`] into it.
#[derive(Clone, Debug)]
pub struct Batch<'a, F> {
    sequences: Vec<Scores<'a, F>>,
}

impl<'a, F: Float> Batch<'a, F> {
    /// Sequences laid end to end: sequence `i` has the frames `offsets[i]..offsets[i + 1]`.
    ///
    /// The offsets start at 0 and end at the frame count, so that no frame is left out.
    pub fn packed(scores: Scores<'a, F>, offsets: &[usize]) -> Result<Self, Error> {
        let frames = scores.frames();
        let invalid = |index| Err(Error::InvalidOffset { index, frames });
        if offsets.first() != Some(&0) {
            return invalid(0);
        }
        if let Some(index) =
            offsets.windows(2).position(|ends| ends[0] > ends[1] || ends[1] > frames)
        {
            return invalid(index + 1);
        }
        if offsets.last() != Some(&frames) {
            return invalid(offsets.len() - 1);
        }
        Ok(offsets.windows(2).map(|ends| scores.slice(ends[0]..ends[1])).collect())
    }

    /// An array of sequences × frames × classes, with each sequence's true length.
    ///
    /// Padding is never read. For frames × sequences × classes, pass
    /// `values.view().permuted_axes([1, 0, 2])`.
    pub fn padded(
        values: impl Into<ArrayView3<'a, F>>,
        kind: ScoreKind,
        lengths: &[usize],
    ) -> Result<Self, Error> {
        let values = values.into();
        let (sequences, frames, _) = values.dim();
        if lengths.len() != sequences {
            return Err(Error::CountMismatch { sequences, found: lengths.len(), what: "lengths" });
        }
        let sequence = |(index, &length): (usize, &usize)| {
            if length > frames {
                return Err(Error::LengthOutOfRange { length, frames }.in_sequence(index));
            }
            Ok(Scores::new(values.index_axis_move(Axis(0), index), kind).slice(0..length))
        };
        lengths.iter().enumerate().map(sequence).collect()
    }

    /// [`Scores::until`] for every sequence.
    #[must_use]
    pub fn until(self, interrupt: Interrupt<'a>) -> Self {
        self.sequences.into_iter().map(|scores| scores.until(interrupt)).collect()
    }

    /// Each sequence's scores, without padding.
    pub fn sequences(&self) -> &[Scores<'a, F>] {
        &self.sequences
    }

    /// Runs `job` on each sequence, on several threads if its `cost` for each score warrants them.
    pub(crate) fn map<T: Send>(
        &self,
        cost: usize,
        job: impl Fn(usize, Scores<'a, F>) -> Result<T, Error> + Sync,
    ) -> Vec<Result<T, Error>> {
        let run = |(index, &scores)| job(index, scores).map_err(|error| error.in_sequence(index));
        let values: usize = self.sequences.iter().map(|scores| scores.values.len()).sum();
        if worth_threads(values.saturating_mul(cost)) {
            self.sequences.par_iter().enumerate().map(run).collect()
        } else {
            self.sequences.iter().enumerate().map(run).collect()
        }
    }

    /// Runs a lattice `job` on each sequence and its target.
    pub(crate) fn map_targets<T: Send>(
        &self,
        targets: &[impl AsRef<[usize]> + Sync],
        job: impl Fn(Scores<'a, F>, &[usize]) -> Result<T, Error> + Sync,
    ) -> Result<Vec<Result<T, Error>>, Error> {
        self.check_count(targets.len(), "targets")?;
        Ok(self.map(LATTICE_COST, |index, scores| job(scores, targets[index].as_ref())))
    }

    /// Checks that there is one of `what` for each sequence.
    pub(crate) fn check_count(&self, found: usize, what: &'static str) -> Result<(), Error> {
        let sequences = self.sequences.len();
        if sequences != found {
            return Err(Error::CountMismatch { sequences, found, what });
        }
        Ok(())
    }
}

pub(crate) fn worth_threads(work: usize) -> bool {
    work >= PARALLEL_WORK && rayon::current_num_threads() > 1
}

impl<'a, F> FromIterator<Scores<'a, F>> for Batch<'a, F> {
    fn from_iter<I: IntoIterator<Item = Scores<'a, F>>>(sequences: I) -> Self {
        Self { sequences: sequences.into_iter().collect() }
    }
}
