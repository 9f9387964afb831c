use fearless_simd::dispatch;
use ndarray::ArrayViewMut2;
use trainyard_base::vector::level;

use super::{Cmvn, CmvnStats, Normalize, normalized};
use crate::transform::Transform;
use crate::{Error, Result};

/// A [`Cmvn`] that works in place and takes 16 bytes a column, so that one can be kept for each
/// of very many speakers. Both give the same bits.
#[derive(Clone, Debug, PartialEq)]
pub struct CompactCmvn {
    means_and_variances: Box<[(f64, f64)]>,
    normalize: Normalize,
}

impl CompactCmvn {
    /// Fails if `stats` have seen no frames.
    pub fn new(stats: &CmvnStats, normalize: Normalize) -> Result<Self> {
        if stats.frames() == 0 {
            return Err(Error::NoFrames);
        }
        Ok(Self { means_and_variances: stats.means_and_variances().collect(), normalize })
    }

    /// Normalises a sequence where it lies. An error leaves it unchanged.
    pub fn apply_in_place(&self, mut frames: ArrayViewMut2<'_, f32>) -> Result<()> {
        let cmvn = Cmvn::from_columns(self.means_and_variances.iter().copied(), self.normalize);
        cmvn.output_dim(frames.dim())?;
        let Some(values) = frames.as_slice_mut() else {
            let copy = frames.to_owned();
            return cmvn.apply_into(copy.view(), frames);
        };
        dispatch!(level(), _ => {
            for values in values.chunks_mut(cmvn.tile_len()) {
                let [coarse, fine, scale] = cmvn.tile_parts(values.len());
                for (at, value) in values.iter_mut().enumerate() {
                    *value = normalized(*value, coarse[at], fine[at], scale[at]);
                }
            }
        });
        Ok(())
    }
}
