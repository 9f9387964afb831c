//! A convolution over time and a linear layer, trained by Adam. Yours would take its place.

use anyhow::Result;
use ndarray::{Array2, Array3, ArrayView2, Axis};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};
use trainyard::cache::Padded;
use trainyard::ctc::score::{Aligner, Tally};
use trainyard::ctc::{self, Batch, ScoreKind};
use trainyard::speech::Corpus;

/// There is an output for every `HOP`-th frame, from `TAPS` frames around it that lie `GAP` apart.
const HOP: usize = 3;
const TAPS: usize = 9;
const GAP: usize = 4;
const HIDDEN: usize = 64;
const BLANK: usize = 0;

#[derive(Serialize, Deserialize)]
pub struct Model {
    hidden: Layer,
    output: Layer,
    steps: i32,
}

/// The values of one pass. The two matrices have a row for each output of each sequence.
struct Pass {
    windows: Array2<f32>,
    hidden: Array2<f32>,
    logits: Array3<f32>,
    lengths: Vec<usize>,
}

impl Model {
    pub fn new(corpus: &Corpus) -> Self {
        let classes = corpus.vocabulary().map_or(0, |vocabulary| vocabulary.tokens().len());
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let hidden = Layer::new(TAPS * corpus.width(), HIDDEN, &mut random);
        Self { hidden, output: Layer::new(HIDDEN, classes, &mut random), steps: 0 }
    }

    fn forward(&self, batch: &Padded<f32, usize>) -> Result<Pass> {
        let (sequences, frames, width) = batch.features.dim();
        let outputs = frames.div_ceil(HOP);
        let mut windows = Vec::with_capacity(sequences * outputs * TAPS * width);
        for sequence in batch.features.outer_iter() {
            for last in (0..frames).step_by(HOP).map(|centre| centre + TAPS / 2 * GAP) {
                for tap in 0..TAPS {
                    match last.checked_sub(tap * GAP).filter(|&frame| frame < frames) {
                        Some(frame) => windows.extend(sequence.row(frame)),
                        None => windows.resize(windows.len() + width, 0.0),
                    }
                }
            }
        }
        let windows = Array2::from_shape_vec((sequences * outputs, TAPS * width), windows)?;
        let hidden = self.hidden.forward(&windows)?.mapv_into(|value| value.max(0.0));
        let shape = (sequences, outputs, self.output.outputs);
        let logits = self.output.forward(&hidden)?.into_shape_with_order(shape)?;
        let lengths = batch.lengths.iter().map(|frames| frames.div_ceil(HOP)).collect();
        Ok(Pass { windows, hidden, logits, lengths })
    }

    /// One step. A text that is too long for its outputs has no gradient, and so is passed over.
    pub fn learn(&mut self, batch: &Padded<f32, usize>) -> Result<()> {
        let Pass { windows, hidden, logits, lengths } = self.forward(batch)?;
        let scores = Batch::padded(&logits, ScoreKind::Logits, &lengths)?;
        let mut by_logits = Array3::zeros(logits.dim());
        ctc::loss_and_gradient_padded(&scores, &batch.targets, BLANK, by_logits.view_mut())?;

        let by_logits = by_logits.into_shape_with_order((hidden.nrows(), self.output.outputs))?;
        let is_active = hidden.mapv(|value| f32::from(value > 0.0));
        let by_hidden = by_logits.dot(&self.output.weights()?.t()) * is_active;
        self.steps += 1;
        self.output.descend(&hidden, &by_logits, self.steps);
        self.hidden.descend(&windows, &by_hidden, self.steps);
        Ok(())
    }

    /// The errors in the labels that it reads.
    pub fn test(&self, batch: &Padded<f32, usize>) -> Result<Tally> {
        let Pass { logits, lengths, .. } = self.forward(batch)?;
        let scores = Batch::padded(&logits, ScoreKind::Logits, &lengths)?;
        let (mut tally, mut aligner) = (Tally::default(), Aligner::default());
        for (&scores, written) in scores.sequences().iter().zip(&batch.targets) {
            tally.record(aligner.align(written, &ctc::greedy(scores, BLANK)?)?.counts());
        }
        Ok(tally)
    }
}

#[derive(Serialize, Deserialize)]
struct Layer {
    outputs: usize,
    /// A row of weights for each input, and then the biases.
    values: Vec<f32>,
    /// For each of those, the running means of its slope and of that slope's square.
    moments: Vec<(f32, f32)>,
}

impl Layer {
    fn new(inputs: usize, outputs: usize, random: &mut ChaCha8Rng) -> Self {
        let (count, scale) = ((inputs + 1) * outputs, (inputs as f32).sqrt().recip());
        let small = |_| scale * (random.next_u32() as f32 / u32::MAX as f32 - 0.5);
        Self { outputs, values: (0..count).map(small).collect(), moments: vec![(0.0, 0.0); count] }
    }

    fn weights(&self) -> Result<ArrayView2<'_, f32>> {
        let inputs = self.values.len() / self.outputs - 1;
        Ok(ArrayView2::from_shape((inputs, self.outputs), &self.values)?)
    }

    fn forward(&self, inputs: &Array2<f32>) -> Result<Array2<f32>> {
        let biases = ndarray::aview1(&self.values[self.values.len() - self.outputs..]);
        Ok(inputs.dot(&self.weights()?) + biases)
    }

    fn descend(&mut self, inputs: &Array2<f32>, by_outputs: &Array2<f32>, step: i32) {
        const RATE: f32 = 0.02;
        let rate = RATE * (1.0 - 0.99_f32.powi(step)).sqrt() / (1.0 - 0.9_f32.powi(step));
        let slopes = inputs.t().dot(by_outputs).into_iter().chain(by_outputs.sum_axis(Axis(0)));
        for ((value, (mean, square)), slope) in
            self.values.iter_mut().zip(&mut self.moments).zip(slopes)
        {
            *mean += 0.1 * (slope - *mean);
            *square += 0.01 * (slope * slope - *square);
            *value -= rate * *mean / (square.sqrt() + 1e-8);
        }
    }
}
