//! A network with one hidden layer, which scores each frame alone. Yours would take its place.

use anyhow::Result;
use ndarray::{Array2, ArrayView2, Axis};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use trainyard::cache::SequenceBatch;
use trainyard::ctc::{self, Scores};

use crate::lines::{BLANK, CLASSES};

const HIDDEN: usize = 96;

/// The weights and biases of the hidden layer and of the output layer, or their gradient.
pub type Weights = [Array2<f32>; 4];

/// Gives each frame a score for each class.
#[derive(Debug)]
pub struct Network(Weights);

impl Network {
    /// Small random weights, for frames of `inputs` values.
    pub fn new(inputs: usize) -> Self {
        let mut random = ChaCha8Rng::seed_from_u64(2);
        let mut small = || 0.2 * (random.next_u32() as f32 / u32::MAX as f32 - 0.5);
        let shapes = [(inputs, HIDDEN), (1, HIDDEN), (HIDDEN, CLASSES), (1, CLASSES)];
        Self(shapes.map(|shape| Array2::from_shape_simple_fn(shape, &mut small)))
    }

    /// The hidden layer's values and the logits, a row of each for every frame.
    fn forward(&self, frames: ArrayView2<f32>) -> (Array2<f32>, Array2<f32>) {
        let [first, first_bias, second, second_bias] = &self.0;
        let hidden = (frames.dot(first) + first_bias).mapv_into(|value| value.max(0.0));
        let logits = hidden.dot(second) + second_bias;
        (hidden, logits)
    }

    /// The CTC loss of some lines, and its gradient. It needs their digits, but not where they are.
    pub fn gradient(&self, lines: &SequenceBatch<f32, usize>) -> Result<(f64, Weights)> {
        let frames = lines.features.view();
        let (hidden, logits) = self.forward(frames);
        let scores = ctc::Batch::packed(Scores::logits(&logits), &lines.offsets)?;
        let digits: Vec<_> = lines.iter().map(|(_, digits)| digits.to_vec()).collect();
        let (mut loss, mut by_logits) = (0.0, Array2::zeros((0, CLASSES)));
        for line in ctc::loss_and_gradient_batch(&scores, &digits, BLANK)? {
            let line = line?;
            loss += line.value;
            by_logits.append(Axis(0), line.gradient.view())?;
        }
        let by_hidden = by_logits.dot(&self.0[2].t()) * hidden.mapv(|value| f32::from(value > 0.0));
        let total = |rows: &Array2<f32>| rows.sum_axis(Axis(0)).insert_axis(Axis(0));
        let (first, second) = (frames.t().dot(&by_hidden), hidden.t().dot(&by_logits));
        Ok((loss, [first, total(&by_hidden), second, total(&by_logits)]))
    }

    /// Takes one step against the gradient.
    pub fn descend(&mut self, gradient: &Weights, rate: f32) {
        self.0
            .iter_mut()
            .zip(gradient)
            .for_each(|(weights, slope)| weights.scaled_add(-rate, slope));
    }

    /// The digits in a line.
    pub fn read(&self, frames: ArrayView2<f32>) -> Result<Vec<usize>> {
        Ok(ctc::greedy(Scores::logits(&self.forward(frames).1), BLANK)?)
    }
}
