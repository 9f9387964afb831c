//! A checked target, laid out for the lattice.

use crate::softmax::Normaliser;
use crate::vector::LANES;
use crate::{Error, Float, Scores};

/// The labels of one cell of the lattice.
#[derive(Clone, Copy)]
pub(super) struct Labels {
    /// Where each label's class stands in [`Target::classes`].
    pub slots: [u32; LANES],
    /// A bit for each label that equals the one before, and so can only be entered from its blank.
    pub repeats: u8,
}

/// A target that fits its frames.
pub(crate) struct Target {
    /// The blank and the distinct labels. No other class is looked up, however many there are.
    pub classes: Vec<usize>,
    pub(super) cells: Vec<Labels>,
    pub(super) labels: usize,
    pub(super) frames: usize,
}

impl Target {
    pub(super) const BLANK_SLOT: usize = 0;

    pub fn new<F: Float>(
        scores: Scores<'_, F>,
        labels: &[usize],
        blank: usize,
    ) -> Result<Self, Error> {
        scores.check_blank(blank)?;
        let frames = scores.frames();
        let needed = labels.len() + labels.windows(2).filter(|pair| pair[0] == pair[1]).count();
        if needed > frames {
            return Err(Error::TargetTooLong { needed, frames });
        }
        for (position, &label) in labels.iter().enumerate() {
            if label == blank {
                return Err(Error::BlankInTarget { position, blank });
            } else if label >= scores.classes() {
                return Err(Error::LabelOutOfRange { position, label, classes: scores.classes() });
            }
        }
        let mut classes = labels.to_vec();
        classes.sort_unstable();
        classes.dedup();
        classes.insert(Self::BLANK_SLOT, blank);

        // Lanes past the last label point at a slot that is never written, and so impossible.
        let unused = Labels { slots: [classes.len() as u32; LANES], repeats: 0 };
        let mut cells = vec![unused; labels.len() / LANES + 1];
        for (position, &label) in labels.iter().enumerate() {
            let (cell, lane) = (&mut cells[position / LANES], position % LANES);
            cell.slots[lane] = 1 + classes[1..].partition_point(|&class| class < label) as u32;
            cell.repeats |= u8::from(position > 0 && labels[position - 1] == label) << lane;
        }
        Ok(Self { classes, cells, labels: labels.len(), frames })
    }

    /// The length of a table with an entry for each slot. It is a power of two, so that a mask
    /// can stand in for the bounds check of a look-up.
    pub(super) fn slots(&self) -> usize {
        (self.classes.len() + 1).next_power_of_two().max(LANES)
    }

    /// The [`Emissions`](super::Emissions) of scores, of which they check only those that they read.
    pub fn emissions<F: Float>(
        &self,
        scores: Scores<'_, F>,
        normalisers: &[Normaliser],
    ) -> impl Fn(usize, &mut [f64]) -> Result<(), Error> {
        let (least, greatest) = scores.kind.limits();
        move |frame, logs| {
            scores.check_interrupt()?;
            let (row, normaliser) = (scores.values.row(frame), normalisers[frame]);
            for (log, &class) in logs.iter_mut().zip(&self.classes) {
                let score: f64 = row[class].into();
                if !(least..=greatest).contains(&score) {
                    return Err(scores.fault_in(frame));
                }
                *log = normaliser.log_probability(scores.kind, score);
            }
            Ok(())
        }
    }
}

impl Labels {
    /// Each label's entry in a table of [`Target::slots`] entries.
    #[inline(always)]
    pub fn look_up<T: Copy>(&self, table: &[T]) -> [T; LANES] {
        let mut entries = [table[0]; LANES];
        for (entry, &slot) in entries.iter_mut().zip(&self.slots) {
            *entry = table[slot as usize & (table.len() - 1)];
        }
        entries
    }
}
