//! The way back along the cheapest path.

use std::ops::Range;

use super::column::{AFTER_LABEL, ENTERED};
use super::column::{DRIFT_BEGAN, DRIFTED, GAP_BEGAN, SKIP_BEGAN};
use super::column::{FROM_ADRIFT, FROM_GAP, FROM_SKIP, FROM_WORD};
use super::{Graph, Match};
use crate::matching::costs::{Costs, UNSPOKEN_LABEL};
use crate::{Error, Float};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Ready,
    /// Ready, and not by a skip.
    Arrived,
    Skipping,
    Gap,
    Adrift,
    Label(usize),
    BlankBefore(usize),
}

pub(super) struct WayBack<'a> {
    graph: &'a Graph,
    /// The joint at which the path stands, or after which its word does.
    joint: usize,
    state: State,
    /// Whether there was a gap since the latest match.
    has_gap: bool,
    /// The latest first.
    pub matches: Vec<Match>,
}

impl<'a> WayBack<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let joint = graph.groups();
        Self { graph, joint, state: State::Ready, has_gap: false, matches: Vec::new() }
    }

    /// Goes back over the moves that read no frame, and then over the one that read `frame`.
    pub fn retreat<F: Float>(
        &mut self,
        costs: &Costs<'_, F>,
        frame: usize,
        window: &Range<usize>,
        trace: &[u8],
    ) -> Result<(), Error> {
        let (joints, labels) = trace.split_at(window.len());
        let starts = &self.graph.starts;
        loop {
            let bits = joints[self.joint - window.start];
            let has = |bit: u8| bits & bit != 0;
            let (state, joints_back) = match self.state {
                State::Ready if has(FROM_SKIP) => (State::Skipping, 1),
                State::Ready => (State::Arrived, 0),
                State::Skipping if has(SKIP_BEGAN) => (State::Arrived, 0),
                State::Skipping => (State::Skipping, 1),
                State::Arrived if has(FROM_ADRIFT) => (State::Adrift, 0),
                State::Arrived if has(FROM_GAP) => (State::Gap, 0),
                State::Arrived if has(FROM_WORD) => {
                    self.begin_match(frame);
                    (State::Label(starts[self.joint] - 1), 1)
                }
                State::Adrift if has(DRIFTED) => (State::Adrift, 1),
                State::Arrived => {
                    self.state = State::Ready;
                    return Ok(());
                }
                State::Gap | State::Adrift => {
                    self.has_gap = true;
                    if let Some(next) = self.matches.last_mut() {
                        next.gap_before = true;
                    }
                    if has(if self.state == State::Gap { GAP_BEGAN } else { DRIFT_BEGAN }) {
                        self.state = State::Ready;
                    }
                    return Ok(());
                }
                State::Label(label) | State::BlankBefore(label) => {
                    let bits = labels[label - starts[window.start]];
                    return self.retreat_in_word(costs, frame, label, bits);
                }
            };
            self.state = state;
            self.joint -= joints_back;
        }
    }

    fn begin_match(&mut self, last_frame: usize) {
        let group = self.joint - 1;
        self.matches.push(Match {
            group,
            frames: last_frame..last_frame + 1,
            gain: UNSPOKEN_LABEL * self.graph.length(group) as f64,
            gap_before: false,
            gap_after: std::mem::take(&mut self.has_gap),
        });
    }

    fn retreat_in_word<F: Float>(
        &mut self,
        costs: &Costs<'_, F>,
        frame: usize,
        label: usize,
        bits: u8,
    ) -> Result<(), Error> {
        let (graph, others) = (self.graph, costs.frame(frame)?);
        let in_label = self.state == State::Label(label);
        if let Some(word) = self.matches.last_mut() {
            let cost =
                if in_label { costs.label(frame, graph.labels[label]) } else { others.within };
            word.gain += others.gap - cost;
            word.frames.start = frame;
        }
        self.state = if in_label && bits & ENTERED == 0 {
            State::Label(label)
        } else if label == graph.starts[self.joint] {
            State::Ready
        } else if bits & AFTER_LABEL == 0
            || in_label && graph.slots[label] == graph.slots[label - 1]
        {
            State::BlankBefore(label)
        } else {
            State::Label(label - 1)
        };
        Ok(())
    }
}
