//! The classes of each frame that are worth trying.

use fearless_simd::dispatch;
use trainyard_base::vector::level;

use crate::softmax::Softmax;
use crate::vector::for_each_above;
use crate::{Error, Float, Scores};

/// A class in one frame.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub class: u32,
    pub probability: f64,
    pub log_probability: f64,
}

#[derive(Default)]
pub(super) struct Shortlist {
    /// Each frame's best class, and then its others above the floor.
    choices: Vec<Choice>,
    /// Where each frame's choices start, and where the last one's end.
    bounds: Vec<usize>,
    softmax: Softmax,
}

impl Shortlist {
    /// Checks `scores` and takes their frames, in place of any before. Errors count from `first`.
    pub fn fill<F: Float>(
        &mut self,
        scores: Scores<'_, F>,
        token_floor: f64,
        first: usize,
    ) -> Result<(), Error> {
        let Self { choices, bounds, softmax } = self;
        choices.clear();
        bounds.clear();
        bounds.push(0);
        // Rounding may leave a second class above a probability of 1.
        let least = match token_floor {
            0.0 => f64::INFINITY,
            floor => libm::exp(floor).max(f64::MIN_POSITIVE),
        };
        let mut spare = Vec::new();
        dispatch!(level(), simd => {
            for frame in 0..scores.frames() {
                scores.check_interrupt()?;
                let row = scores.row(frame, &mut spare);
                let best = scores.best_class(simd, frame, row);
                let best = best.map_err(|error| error.after_frames(first))?;
                let (weights, factor) = softmax.weights(simd, scores.kind, row, best);
                if weights[best] == 0.0 {
                    return Err(Error::NoHypothesis { frames: first + frame + 1 });
                }
                choices.push(Choice::new(best, weights[best] * factor));
                for_each_above(weights, least / factor, |class| {
                    if class != best {
                        choices.push(Choice::new(class, weights[class] * factor));
                    }
                });
                bounds.push(choices.len());
            }
            Ok(())
        })
    }

    pub fn frames(&self) -> impl Iterator<Item = &[Choice]> {
        self.bounds.windows(2).map(|bounds| &self.choices[bounds[0]..bounds[1]])
    }
}

impl Choice {
    #[inline]
    fn new(class: usize, probability: f64) -> Self {
        Self { class: class as u32, probability, log_probability: libm::log(probability) }
    }
}
