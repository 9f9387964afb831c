//! Slots without frames, which keep the turns of a rejected segment.

use super::{Fill, Slot};
use crate::Element;

const GAP: Slot = Slot { row: 0, piece: u32::MAX };

impl Slot {
    pub(super) fn is_gap(self) -> bool {
        self.piece == GAP.piece
    }
}

impl<F: Element, T: Element> Fill<'_, F, T> {
    /// Adds as many of these gaps as fit, and returns their number.
    pub fn append_gaps(&mut self, count: usize) -> usize {
        let count = count.min(self.room());
        self.slots.extend(std::iter::repeat_n(GAP, count));
        self.gaps += count;
        count
    }

    /// The frames and the gaps in the batch being gathered.
    pub fn turns(&self) -> usize {
        self.staged() + self.staged_gaps
    }

    /// Moves on by some slots without gathering them, and returns the frames among them.
    pub fn pass_over(&mut self, slots: usize) -> usize {
        let passed = self.slots[self.cursor..].iter().take(slots);
        let (slots, gaps) = (passed.len(), passed.filter(|slot| slot.is_gap()).count());
        self.cursor += slots;
        self.gaps -= gaps;
        slots - gaps
    }

    /// Gathers stretch by stretch, until the batch has had `turns` or no gap is left.
    pub(super) fn gather_between_gaps(&mut self, turns: usize) {
        while self.gaps > 0 && self.turns() < turns {
            let ahead = self.slots[self.cursor..].iter().take(turns - self.turns());
            match ahead.take_while(|slot| !slot.is_gap()).count() {
                0 => {
                    self.pass_over(1);
                    self.staged_gaps += 1;
                }
                frames => self.gather_frames(frames, turns),
            }
        }
    }
}
