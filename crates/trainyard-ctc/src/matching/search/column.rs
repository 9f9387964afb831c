//! The cheapest way to each state at one frame, and the step to the next frame.

use std::ops::Range;

use super::Graph;
use crate::matching::costs::{AT_BREAK, Frame, IN_SENTENCE, UNSPOKEN_LABEL};

const NEVER: f64 = f64::INFINITY;

/// Bits of a label's trace: it was entered; the label before it beat the blank between them.
pub(super) const ENTERED: u8 = 1;
pub(super) const AFTER_LABEL: u8 = 2;

/// Bits of a joint's trace. Of the first three, the highest that is set says how it was reached.
pub(super) const FROM_WORD: u8 = 1;
pub(super) const FROM_GAP: u8 = 2;
pub(super) const FROM_ADRIFT: u8 = 4;
/// Words were skipped to get here, which beat all of those.
pub(super) const FROM_SKIP: u8 = 8;
/// The gap, or the drift, began at this frame.
pub(super) const GAP_BEGAN: u8 = 16;
pub(super) const DRIFT_BEGAN: u8 = 32;
/// The drift came from the joint before.
pub(super) const DRIFTED: u8 = 64;
/// The skip that leaves this joint began here.
pub(super) const SKIP_BEGAN: u8 = 128;

#[derive(Clone, Copy)]
struct LabelStates {
    /// The blank before the label, if that is within a word.
    blank: f64,
    label: f64,
}

#[derive(Clone, Copy)]
struct JointStates {
    /// Nothing is under way, and the next word may begin.
    ready: f64,
    /// In speech that has no text.
    gap: f64,
    /// In such speech, while also passing over text that nobody spoke.
    adrift: f64,
}

/// The states of the joints in a window, and of the groups between them.
#[derive(Clone)]
pub(super) struct Column {
    window: Range<usize>,
    joints: Vec<JointStates>,
    labels: Vec<LabelStates>,
}

impl Column {
    pub fn start() -> Self {
        let first = JointStates { ready: 0.0, gap: NEVER, adrift: NEVER };
        Self { window: 0..1, joints: vec![first], labels: Vec::new() }
    }

    /// Moves on to a window that overlaps this one, and is at neither end before it.
    fn slide(&mut self, graph: &Graph, window: &Range<usize>) {
        let starts = &graph.starts;
        self.joints.drain(..window.start - self.window.start);
        self.labels.drain(..starts[window.start] - starts[self.window.start]);
        self.joints.resize(window.len(), JointStates { ready: NEVER, gap: NEVER, adrift: NEVER });
        let labels = starts[window.end - 1] - starts[window.start];
        self.labels.resize(labels, LabelStates { blank: NEVER, label: NEVER });
        self.window = window.clone();
    }

    /// Reads one frame, whose costs for [`Graph::classes`] are `emissions`. `trace` gets a byte
    /// for each joint of the window, and then one for each label.
    pub fn advance(
        &mut self,
        graph: &Graph,
        window: &Range<usize>,
        frame: &Frame,
        emissions: &[f64],
        trace: &mut [u8],
    ) {
        if *window != self.window {
            self.slide(graph, window);
        }
        let (joint_trace, label_trace) = trace.split_at_mut(window.len());
        let first_label = graph.starts[window.start];
        let slots = &graph.slots[first_label..];
        let [gap_begins, gap_ends] = frame.gap_edges;
        let [word_begins, word_ends] = frame.word_edges;
        // What reaches a joint from the group before it, within this frame.
        let (mut word, mut skip, mut drift) = (NEVER, NEVER, NEVER);
        for ((index, states), trace) in window.clone().zip(&mut self.joints).zip(joint_trace) {
            let joint = &graph.joints[index];
            let openings = if joint.is_break { AT_BREAK } else { IN_SENTENCE };
            let was_ready = states.ready;
            let mut bits = 0;
            let mut lower = |cost: &mut f64, rival: f64, bit: u8| {
                bits |= u8::from(rival < *cost) * bit;
                *cost = least(*cost, rival);
            };

            let opening = was_ready + openings.gap + gap_begins;
            lower(&mut states.gap, opening, GAP_BEGAN);
            lower(&mut states.adrift, opening + openings.skip, DRIFT_BEGAN);
            states.gap += frame.gap;
            states.adrift += frame.gap;
            lower(&mut states.adrift, drift, DRIFTED);

            let waiting = if joint.unspelled_letters > 0 { frame.unspelled } else { frame.between };
            let mut ready = was_ready + waiting;
            lower(&mut ready, word + word_ends, FROM_WORD);
            lower(&mut ready, states.gap + gap_ends, FROM_GAP);
            lower(&mut ready, states.adrift + gap_ends + openings.skip, FROM_ADRIFT);
            states.ready = ready;
            lower(&mut states.ready, skip + openings.skip, FROM_SKIP);
            lower(&mut skip, ready + openings.skip, SKIP_BEGAN);
            *trace = bits;

            if index + 1 < window.end {
                let group =
                    graph.starts[index] - first_label..graph.starts[index + 1] - first_label;
                let unspoken = UNSPOKEN_LABEL * group.len() as f64;
                (skip, drift) = (skip + unspoken, states.adrift + unspoken);
                word = advance_word(
                    &mut self.labels[group.clone()],
                    &slots[group.clone()],
                    was_ready + word_begins,
                    (emissions, frame.within),
                    &mut label_trace[group],
                );
            }
        }
    }
}

/// The usual CTC step within one word. Returns the cost of being in its last label.
#[inline(always)]
fn advance_word(
    labels: &mut [LabelStates],
    slots: &[u32],
    entry: f64,
    (emissions, blank): (&[f64], f64),
    trace: &mut [u8],
) -> f64 {
    let (mut previous, mut previous_slot, mut last) = (NEVER, u32::MAX, NEVER);
    labels[0].blank = entry;
    for ((states, &slot), trace) in labels.iter_mut().zip(slots).zip(trace) {
        let between = least(states.blank, previous);
        let entry = if slot == previous_slot { states.blank } else { between };
        *trace = u8::from(entry < states.label) * ENTERED
            + u8::from(previous < states.blank) * AFTER_LABEL;
        (previous, previous_slot) = (states.label, slot);
        last = least(states.label, entry) + emissions[slot as usize];
        *states = LabelStates { blank: between + blank, label: last };
    }
    last
}

/// No cost is NaN, so this can be one instruction where `f64::min` is three.
#[inline(always)]
fn least(a: f64, b: f64) -> f64 {
    if b < a { b } else { a }
}
