//! Going on from a saved state: as before, on another rank, or under other settings.

use super::Batches;
use super::share::Walk;
use crate::error::{Error, Result};
use crate::fill::frames_in_fill;
use crate::reader::Reader;
use crate::state::{FillMark, Kind, Saved, Stage, require};
use crate::{Account, Capacity, Params, Source, State, Worker};

impl<'a, S: Source<'a>> Batches<'a, S> {
    /// Goes on after the batch at which `state` was saved, to the end of its epoch.
    ///
    /// The state may be that of any rank. The shard, the batch size and the capacity may differ
    /// from the saved ones, and the rest of the epoch is still served exactly once. If only the
    /// rank differs, or nothing, the batches are those of a run that never stopped.
    ///
    /// An indexed source rereads one fill; a stream must be given from its start. Other settings
    /// are refused, and so is a source that differs in its lengths or in what is reread: keys,
    /// lengths and, where they are primitive numbers, a sample of the values.
    pub fn resume(source: S, params: &Params, state: &State) -> Result<Self> {
        Self::resume_as(source, params, state, None)
    }

    /// [`resume`](Self::resume) if there is a state of this epoch, and otherwise
    /// [`new`](Self::new), so that a loop from the state's epoch on needs no special case.
    pub fn new_or_resume(
        source: S,
        params: &Params,
        epoch: u64,
        state: Option<&State>,
    ) -> Result<Self> {
        match state.filter(|state| state.epoch() == epoch) {
            Some(state) => Self::resume(source, params, state),
            None => Self::new(source, params, epoch),
        }
    }

    /// [`resume`](Self::resume) for one worker, as in [`for_worker`](Self::for_worker).
    pub fn resume_worker(
        source: S,
        params: &Params,
        state: &State,
        worker: Worker,
    ) -> Result<Self> {
        Self::resume_as(source, params, state, worker.checked::<S>(params.shard)?)
    }

    fn resume_as(
        source: S,
        params: &Params,
        state: &State,
        worker: Option<Worker>,
    ) -> Result<Self> {
        let saved = state.0.clone();
        let Kind::Frames(old, mark) = saved.kind else { return Err(saved.wrong_kind()) };
        params.check()?;
        params.check_same(&old)?;
        let reader = Reader::new(source, params.shuffle, params.seed, saved.epoch)?;
        reader.outline.check_same(&saved.source)?;

        let is_changed = saved.is_changed(params.cuts_like(&old), worker)?;
        if !is_changed && params.shard.rank == old.shard.rank {
            return Self::open(reader, params, saved.clone())?.reread(saved, mark);
        }
        let fill_frames = mark.frames.map_or_else(|| Self::fill_frames(&saved, &old), Ok)?;
        let was_alone = old.shard.world_size == 1 && saved.worker.is_none();
        if !was_alone && (saved.is_adrift || (!saved.lockstep && saved.account.rejected > 0)) {
            return Err(Error::Rejections);
        }
        if !is_changed {
            return Self::open(reader, params, saved)?.seek(fill_frames);
        }

        // Going on within the fill needs neither lengths nor a longer history.
        let is_alone = params.shard.world_size == 1 && worker.is_none();
        let keeps_size = params.capacity == Capacity::Frames(fill_frames);
        let cannot_replay = reader.outline.frames.is_none() || mark.errors > 0;
        if was_alone && is_alone && saved.steps > 0 && (keeps_size || cannot_replay) {
            let mark = FillMark { frames: Some(fill_frames), ..mark };
            let saved = Saved { kind: Kind::Frames(*params, mark), ..saved };
            return Self::open(reader, params, saved.clone())?.reread(saved, mark);
        }
        if was_alone && mark.errors > 0 {
            return Err(Error::Rejections);
        }
        let fill = was_alone.then_some(mark);
        let stage = Stage { fill, ..saved.stage(old.shard, old.batch_size, fill_frames) };
        let next = saved.after(stage, Kind::Frames(*params, FillMark::default()), worker)?;
        Self::open(reader, params, next)
    }

    /// The frames in a fill under the saved settings.
    fn fill_frames(saved: &Saved, params: &Params) -> Result<usize> {
        match (params.capacity, saved.layout) {
            (Capacity::Frames(frames), _) => Ok(frames),
            (_, Some(layout)) => frames_in_fill::<S::Feature, S::Target>(layout, params),
            // This rank has had no frame, so no other has had more than one.
            (_, None) => Ok(1),
        }
    }

    /// Turns to the run in which the last batch lay, and returns the steps taken in that.
    fn find_run(&mut self) -> Result<u64> {
        let steps_per_run = self.share.cuts.map_or(u64::MAX, |cuts| cuts.steps);
        let run = (self.saved.steps - 1).checked_div(steps_per_run);
        let run = run.filter(|&run| run < self.share.runs.len() as u64);
        let Some(run) = run else {
            return Err(Error::DamagedState { reason: "it has more steps than its epoch" });
        };
        self.start_run(run as usize);
        if let Some(layout) = self.saved.layout {
            self.fill.set_layout(layout)?;
        }
        Ok(self.saved.steps - run * steps_per_run)
    }

    /// Reads this rank's own last fill again, and checks it against the state.
    fn reread(mut self, saved: Saved, mark: FillMark) -> Result<Self> {
        if saved.steps == 0 {
            return Ok(self);
        }
        self.find_run()?;
        require(mark.start >= self.place, "it points before this rank's share")?;
        self.go_to(mark.start);
        (self.fill.number, self.fill.frames) = (mark.number, mark.frames);
        self.mark = FillMark { errors: 0, ..mark };
        while let Err(error) = self.load() {
            if self.mark.errors > mark.errors {
                return Err(error);
            }
        }
        saved.check_digest(self.digest)?;
        require(mark.served <= self.fill.len(), "it points past the end of its fill")?;
        self.fill.pass_over(mark.served);
        (self.account, self.saved) = (saved.account, saved);
        require(self.account() == self.saved.account, "its account does not match its fill")?;
        Ok(self)
    }

    /// Works out where this rank stood at the step at which another saved the state.
    fn seek(mut self, fill_frames: usize) -> Result<Self> {
        let Some(cuts) = self.share.cuts.filter(|_| self.saved.steps > 0) else { return Ok(self) };
        let steps = self.find_run()?;
        let number = self.share.runs[self.run].number;
        let turns = cuts.turns(number, steps);
        let fills = turns.saturating_sub(1) / fill_frames as u64;
        let before_fill = fills * fill_frames as u64;
        if fills > 0 {
            let frame = self.share.frame_number(cuts.run(number).start + before_fill);
            let place = Walk::new(self.reader.lengths()).place_of(frame);
            self.go_to(place);
        }
        self.fill.number = fills;
        self.mark = FillMark { number: fills, start: self.place, ..FillMark::default() };
        self.passed = (turns - before_fill) as usize;

        let (mut read, mut served) = (before_fill, before_fill);
        for run in &self.share.runs[..self.run] {
            read += cuts.run(run.number).end - cuts.run(run.number).start;
            served += cuts.turns(run.number, cuts.steps);
        }
        self.account = Account { read, served, dropped: read - served, ..Account::default() };
        Ok(self)
    }
}
