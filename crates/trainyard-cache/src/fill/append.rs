//! Putting frames into a fill.

use super::{Features, Fill, Pending, Piece, Slot};
use crate::{Element, Origin, TargetDim};

impl<'a, F: Element, T: Element> Fill<'a, F, T> {
    /// Adds as many pending frames as fit, and takes them off the pending range. Their features
    /// are copied, unless those of the whole segment are `lent` and served without context.
    pub fn append<D: TargetDim>(&mut self, pending: &mut Pending<F, T, D>, lent: Option<&'a [F]>) {
        let (start, count) = (pending.frames.start, pending.frames.len().min(self.room()));
        if count == 0 {
            return;
        }
        pending.frames.start += count;

        let (context, segment) = (self.params.context, &pending.segment);
        let origin = Origin { segment: pending.index, frame: start.saturating_sub(context.left) };
        // With context a frame is read many times, which repays bringing it near.
        let lent = lent.filter(|_| context.span() == 1);
        // The scraps of a half-served fill share their context, rather than each store its own.
        if !self.pieces.last().is_some_and(|piece| piece.reaches(origin)) {
            let base = self.pieces.last().map_or(0, |piece| piece.rows.end);
            let features = match lent {
                Some(values) => Features::Lent(&values[origin.frame * segment.features.ncols()..]),
                None => Features::Stored(self.stored.features.len()),
            };
            self.pieces.push(Piece { origin, rows: base..base, features });
        }
        let number = self.pieces.len() - 1;
        let piece = &mut self.pieces[number];
        let added = piece.end_frame()..(start + count + context.right).min(segment.frames());
        if lent.is_none() {
            self.stored.extend_features(segment, added.clone());
        }
        self.stored.extend_labels(segment, added.clone(), added.clone());
        piece.rows.end += added.len() as u32;

        let first = piece.rows.start + (start - piece.origin.frame) as u32;
        let slot = |row| Slot { row, piece: number as u32 };
        self.slots.extend((first..first + count as u32).map(slot));
    }
}

impl<F> Piece<'_, F> {
    /// The frame of its segment that follows its last row.
    fn end_frame(&self) -> usize {
        self.origin.frame + self.rows.len()
    }

    /// Whether rows from this later origin on would join it without a gap.
    fn reaches(&self, origin: Origin) -> bool {
        self.origin.segment == origin.segment && origin.frame <= self.end_frame()
    }
}
