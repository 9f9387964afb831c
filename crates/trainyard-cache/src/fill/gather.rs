//! The hot loop: copying frames out of a fill, with their context.

use super::{Fill, Slot};
use crate::memory::{rows_ahead, warm};
use crate::{Context, Element, Layout, Origin};

impl<F: Element, T: Element> Fill<'_, F, T> {
    /// Moves frames into the staged batch until it has had `turns` or the fill runs out.
    pub fn gather(&mut self, turns: usize) {
        self.gather_between_gaps(turns);
        self.gather_frames(turns.saturating_sub(self.turns()).min(self.remaining()), turns);
    }

    /// Moves the next `count` slots, which are no gaps, into a batch of at most `rows`.
    pub(super) fn gather_frames(&mut self, count: usize, rows: usize) {
        let Some(layout) = self.layout() else { return };
        if count == 0 {
            return;
        }
        // One allocation for each buffer. Should it fail, the vectors grow as any others do.
        let _ = self.staged.reserve(rows, self.spliced(layout));
        let _ = self.origins.try_reserve_exact(rows - self.staged());
        match self.params.context {
            // The constant lets the compiler drop all that concerns context.
            Context { left: 0, right: 0 } => self.copy_features(count, layout, Context::default()),
            context => self.copy_features(count, layout, context),
        }

        let (slots, pieces) = (&self.slots[self.cursor..][..count], &self.pieces[..]);
        self.cursor += count;
        self.origins.extend(slots.iter().map(|&slot| {
            let piece = &pieces[slot.piece as usize];
            Origin { frame: piece.origin.frame + piece.offset(slot), ..piece.origin }
        }));
        copy_labels(&mut self.staged.targets, &self.stored.targets, layout.targets, slots);
        if layout.weighted {
            copy_labels(&mut self.staged.weights, &self.stored.weights, 1, slots);
        }
    }

    #[inline(always)]
    fn copy_features(&mut self, count: usize, layout: Layout, context: Context) {
        let (slots, pieces, width) =
            (&self.slots[self.cursor..], &self.pieces[..], layout.features);
        let (stored, targets) = (&self.stored.features[..], &self.stored.targets[..]);
        let row_bytes = layout.row_bytes::<F, T>(context.span()).unwrap_or(usize::MAX);
        let ahead = rows_ahead(row_bytes);
        let frames = if self.gaps == 0 { slots } else { &slots[..count] };
        let mut later = frames.get(ahead..).unwrap_or_default().iter();
        // A local vector keeps its length in a register.
        let mut out = std::mem::take(&mut self.staged.features);
        for &slot in &slots[..count] {
            if let Some(&slot) = later.next() {
                let (values, start) = pieces[slot.piece as usize].locate(slot, stored, width);
                warm(values, start.wrapping_sub(context.left * width), context.span() * width);
                // Class ids are few enough to be in the cache already.
                if layout.targets > 1 {
                    warm(targets, slot.row as usize * layout.targets, layout.targets);
                }
            }
            let piece = &pieces[slot.piece as usize];
            let left = context.left.min(piece.offset(slot));
            let right = context.right.min((piece.rows.end - 1 - slot.row) as usize);
            let (values, start) = piece.locate(slot, stored, width);
            let window = &values[start - left * width..start + (1 + right) * width];
            for _ in left..context.left {
                out.extend_from_slice(&window[..width]);
            }
            out.extend_from_slice(window);
            for _ in right..context.right {
                out.extend_from_slice(&window[window.len() - width..]);
            }
        }
        self.staged.features = out;
    }
}

fn copy_labels<V: Copy>(out: &mut Vec<V>, stored: &[V], width: usize, slots: &[Slot]) {
    if width == 1 {
        return out.extend(slots.iter().map(|slot| stored[slot.row as usize]));
    }
    for slot in slots {
        out.extend_from_slice(&stored[slot.row as usize * width..][..width]);
    }
}
