//! The hot loop: copying frames out of a fill, with their context.

use super::{Fill, Slot};
use crate::{Element, Origin};

impl<F: Element, T: Element> Fill<F, T> {
    /// Moves frames into the staged batch until it has `rows` of them or the fill runs out.
    pub fn gather(&mut self, rows: usize) {
        let Some(layout) = self.layout() else { return };
        let count = rows.saturating_sub(self.staged()).min(self.remaining());
        if count == 0 {
            return;
        }
        // One allocation for each buffer. Should it fail, the vectors grow as any others do.
        let _ = self.staged.reserve(rows, self.spliced(layout));
        self.origins.reserve_exact(rows - self.staged());

        let slots = &self.slots[self.cursor..][..count];
        self.cursor += count;
        let (context, width) = (self.params.context, layout.features);
        let (stored, out) = (&self.stored.features[..], &mut self.staged.features);
        for slot in slots {
            let (row, piece) = (slot.row as usize, &self.pieces[slot.piece as usize]);
            let (first, last) = (piece.rows.start as usize, piece.rows.end as usize - 1);
            let (left, right) = (context.left.min(row - first), context.right.min(last - row));
            for _ in left..context.left {
                out.extend_from_slice(&stored[first * width..][..width]);
            }
            out.extend_from_slice(&stored[(row - left) * width..(row + right + 1) * width]);
            for _ in right..context.right {
                out.extend_from_slice(&stored[last * width..][..width]);
            }
            self.origins.push(Origin { frame: piece.origin.frame + (row - first), ..piece.origin });
        }
        gather_rows(&mut self.staged.targets, &self.stored.targets, layout.targets, slots);
        if layout.weighted {
            gather_rows(&mut self.staged.weights, &self.stored.weights, 1, slots);
        }
    }
}

fn gather_rows<V: Copy>(out: &mut Vec<V>, stored: &[V], width: usize, slots: &[Slot]) {
    if width == 1 {
        return out.extend(slots.iter().map(|slot| stored[slot.row as usize]));
    }
    for slot in slots {
        out.extend_from_slice(&stored[slot.row as usize * width..][..width]);
    }
}
