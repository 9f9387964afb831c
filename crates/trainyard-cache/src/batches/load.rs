//! Reading the segments of a run into a fill.

use super::Batches;
use super::share::Place;
use crate::Source;
use crate::digest::Digest;
use crate::error::Result;
use crate::fill::Pending;
use crate::memory::lent;
use crate::state::FillMark;

impl<'a, S: Source<'a>> Batches<'a, S> {
    /// Turns to the start of one of the share's runs.
    pub(super) fn start_run(&mut self, run: usize) {
        self.run = run;
        let Some(&run) = self.share.runs.get(run) else { return };
        self.go_to(run.start);
        self.fill.reopen();
        (self.fill.run, self.fill.number) = (run.number, 0);
        self.start_fill();
    }

    pub(super) fn start_fill(&mut self) {
        // Resuming meets a rejected segment again if it reaches into this fill.
        let errors = u64::from(!self.lost.is_empty());
        self.mark =
            FillMark { number: self.fill.number, start: self.place, errors, ..<_>::default() };
        self.digest = Digest::default();
    }

    pub(super) fn go_to(&mut self, place: Place) {
        if self.share.rest.is_some() {
            self.first_frame += self.reader.frames_in(self.place.position..place.position);
            self.first_frame -= self.reader.frames_in(place.position..self.place.position);
        }
        self.place = place;
    }

    /// Reads until the fill is full or the run ends, then seals it. After an error it may be
    /// called again, and goes on with the next segment.
    pub(super) fn load(&mut self) -> Result<()> {
        self.reader.skip_to(self.place.position);
        while !self.fill.is_full() {
            if !self.lost.is_empty() {
                self.add_gaps();
            } else if self.pending.is_some() {
                self.add_frames();
            } else if !self.read_segment()? {
                break;
            }
        }
        self.fill.seal(self.fill.params.shuffle);
        self.digest = self.digest.join(self.fill.digest()).join(self.reader.trail);
        self.account.served += self.fill.pass_over(std::mem::take(&mut self.passed)) as u64;
        Ok(())
    }

    /// Moves a stretch of the pending segment into the fill.
    fn add_frames(&mut self) {
        let Some(pending) = &mut self.pending else { return };
        self.digest.add_segment(&pending.segment);
        let end = pending.frames.end;
        pending.frames = self.share.first_stretch(self.first_frame, pending.frames.clone());
        let start = pending.frames.start;
        self.fill.append(pending, lent(&pending.segment.features));
        self.waiting -= pending.frames.start - start;
        pending.frames.end = end;
        self.place.frame = pending.frames.start;
        if self.waiting == 0 {
            self.next_segment();
        }
    }

    /// Leaves gaps for a stretch of a rejected segment.
    fn add_gaps(&mut self) {
        let stretch = self.share.first_stretch(self.first_frame, self.lost.clone());
        let from = stretch.start + self.fill.append_gaps(stretch.len());
        self.lost.start = self.share.first_stretch(self.first_frame, from..self.lost.end).start;
        self.place.frame = self.lost.start;
        if self.lost.is_empty() {
            self.next_segment();
        }
    }

    fn next_segment(&mut self) {
        self.pending = None;
        self.go_to(Place { position: self.place.position + 1, frame: 0 });
    }

    /// Deals with the segment at the present place, unless the run has ended.
    fn read_segment(&mut self) -> Result<bool> {
        let (Place { position, frame: first }, end) = (self.place, self.share.runs[self.run].end);
        if end.is_some_and(|end| self.place >= end) {
            return Ok(false);
        }
        let index = self.reader.index(position);
        let cut = end.filter(|end| end.position == position).map(|end| end.frame);
        if self.share.rest.is_some()
            && let Some(end) = cut.or(self.reader.frames(index))
            && self.share.first_stretch(self.first_frame, first.min(end)..end).is_empty()
        {
            self.next_segment();
            return Ok(true);
        }
        let Some(item) = self.reader.read(index) else { return Ok(false) };
        let end = cut.unwrap_or_else(|| self.reader.length_of(index, &item));
        let frames = first.min(end)..end;
        let count = self.share.count(self.first_frame, frames.clone());

        match item.and_then(|segment| self.fill.admit(&segment, index).map(|()| segment)) {
            Ok(segment) => {
                self.account.read += count as u64;
                (self.pending, self.waiting) = (Some(Pending { segment, index, frames }), count);
                Ok(true)
            }
            Err(error) => {
                self.account.reject(count);
                self.mark.errors += 1;
                if count > 0 && self.can_leave_gaps() {
                    self.lost = frames;
                } else {
                    self.next_segment();
                }
                Err(error)
            }
        }
    }

    /// Rejected frames keep their turns, so that any rank can tell where the others stand. That
    /// takes the size of a fill, which for a capacity in bytes takes the width of a frame.
    fn can_leave_gaps(&mut self) -> bool {
        if !self.saved.lockstep {
            return false;
        }
        if self.fill.size_in_frames().is_none() {
            let layout = self.reader.borrow_layout();
            self.is_adrift |= layout.is_none_or(|layout| self.fill.set_layout(layout).is_err());
        }
        self.fill.size_in_frames().is_some()
    }
}
