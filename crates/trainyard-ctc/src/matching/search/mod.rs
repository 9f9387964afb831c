//! A Viterbi search that may also pass over audio between words, and over runs of words.
//!
//! Step 0 reads no frame: it lets the path skip the text's first words. Step `n` reads frame
//! `n - 1`. As in the lattice, a large search keeps only checkpoints and redoes each stretch on
//! the way back.

mod back;
mod column;
mod graph;

use std::ops::Range;

use self::back::WayBack;
use self::column::Column;
pub(super) use self::graph::Graph;
use super::costs::{Costs, Frame};
use super::heard::Heard;
use crate::{Error, Float};

/// Traces of this many bytes are kept whole. The unit tests always go through checkpoints.
const SMALL_TRACE: usize = if cfg!(test) { 1 } else { 1 << 24 };

/// A group that was spoken.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Match {
    pub group: usize,
    pub frames: Range<usize>,
    /// How much less it costs than leaving both the group and its frames unmatched.
    pub gain: f64,
    /// Whether speech without text comes between it and the match before, and the match after.
    pub gap_before: bool,
    pub gap_after: bool,
}

/// The frames between two matches, or between one and an end of the recording.
pub(super) fn frames_between(
    before: Option<&Match>,
    after: Option<&Match>,
    heard: &Heard,
) -> Range<usize> {
    before.map_or(0, |one| one.frames.end)..after.map_or(heard.frames, |one| one.frames.start)
}

/// The groups on the cheapest path that keeps to `windows`, which are the joints of each step.
pub(super) fn best_matches<F: Float>(
    graph: &Graph,
    costs: &Costs<'_, F>,
    windows: &[Range<usize>],
) -> Result<Vec<Match>, Error> {
    let size = |step: usize| {
        let window = &windows[step];
        window.len() + graph.starts[window.end - 1] - graph.starts[window.start]
    };
    let stretches = stretches(windows.len(), size);
    let (mut emissions, mut trace) = (vec![0.0; graph.classes.len()], Vec::new());
    let mut pass = |column: &mut Column, steps: Range<usize>, trace: &mut Vec<u8>| {
        trace.resize(steps.clone().map(size).sum(), 0);
        let mut rest = &mut trace[..];
        for step in steps {
            let frame = read(graph, costs, step, &mut emissions)?;
            let (trace, later) = rest.split_at_mut(size(step));
            column.advance(graph, &windows[step], &frame, &emissions, trace);
            rest = later;
        }
        Ok::<_, Error>(())
    };

    let mut checkpoints = vec![Column::start()];
    for (index, steps) in stretches[..stretches.len() - 1].iter().enumerate() {
        let mut column = checkpoints[index].clone();
        pass(&mut column, steps.clone(), &mut trace)?;
        checkpoints.push(column);
    }
    let mut back = WayBack::new(graph);
    for (mut column, steps) in checkpoints.into_iter().zip(stretches).rev() {
        pass(&mut column, steps.clone(), &mut trace)?;
        let mut rest = &trace[..];
        for step in steps.rev().filter(|&step| step > 0) {
            let (earlier, trace) = rest.split_at(rest.len() - size(step));
            back.retreat(costs, step - 1, &windows[step], trace)?;
            rest = earlier;
        }
    }
    back.matches.reverse();
    Ok(back.matches)
}

/// Cuts the steps so that the checkpoints and one stretch's trace take about equal memory.
fn stretches(steps: usize, size: impl Fn(usize) -> usize) -> Vec<Range<usize>> {
    let (total, widest) = (0..steps).map(&size).fold((0, 0), |(a, b), one| (a + one, one.max(b)));
    let most = SMALL_TRACE.max(4 * usize::isqrt(total) * usize::isqrt(widest));
    let (mut stretches, mut start, mut held) = (Vec::new(), 0, 0);
    for step in 0..steps {
        held += size(step);
        if held >= most || step + 1 == steps {
            stretches.push(start..step + 1);
            (start, held) = (step + 1, 0);
        }
    }
    stretches
}

fn read<F: Float>(
    graph: &Graph,
    costs: &Costs<'_, F>,
    step: usize,
    emissions: &mut [f64],
) -> Result<Frame, Error> {
    let Some(frame) = step.checked_sub(1) else {
        let never = [f64::INFINITY; 2];
        return Ok(Frame { gap_edges: never, word_edges: never, ..Frame::default() });
    };
    for (emission, &class) in emissions.iter_mut().zip(&graph.classes) {
        *emission = costs.label(frame, class);
    }
    costs.frame(frame)
}
