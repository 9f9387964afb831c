//! Where gradients and hessians are read from, a chunk of rows at a time.

use std::ops::Range;

use crate::Error;
use crate::pool::Pool;

/// Gradients and hessians that are computed when they are needed. On a long table that is faster
/// than storing them all and reading them back.
pub trait GradientSource: Sync {
    /// If not, each hessian counts as 1.
    fn has_hessians(&self) -> bool;

    /// Writes those of the rows from `first` on. A row may be asked for more than once.
    fn fill(&self, first: usize, gradients: &mut [f32], hessians: &mut [f32]);
}

#[derive(Clone, Copy)]
pub(crate) enum Input<'a> {
    Stored { gradients: &'a [f32], hessians: Option<&'a [f32]> },
    Computed { source: &'a dyn GradientSource, room: &'a Pool<Vec<f32>> },
}

impl Input<'_> {
    pub(super) fn has_hessians(self) -> bool {
        match self {
            Self::Stored { hessians, .. } => hessians.is_some(),
            Self::Computed { source, .. } => source.has_hessians(),
        }
    }

    pub(super) fn check_length(self, rows: usize) -> Result<(), Error> {
        let Self::Stored { gradients, hessians } = self else { return Ok(()) };
        std::iter::once(gradients).chain(hessians).try_for_each(|values| {
            Error::check_length("rows of gradients and hessians", rows, values.len())
        })
    }

    /// Calls `task` with the gradients and the hessians of `rows`.
    pub(super) fn with<R>(
        self,
        rows: Range<usize>,
        task: impl FnOnce(&[f32], Option<&[f32]>) -> R,
    ) -> R {
        match self {
            Self::Stored { gradients, hessians } => {
                task(&gradients[rows.clone()], hessians.map(|hessians| &hessians[rows]))
            }
            Self::Computed { source, room } => room.with(|room| {
                room.resize(room.len().max(2 * rows.len()), 0.0);
                let (gradients, hessians) = room[..2 * rows.len()].split_at_mut(rows.len());
                source.fill(rows.start, gradients, hessians);
                task(gradients, source.has_hessians().then_some(hessians))
            }),
        }
    }
}
