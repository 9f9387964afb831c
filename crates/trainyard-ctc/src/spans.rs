//! Tokens with their frames and confidence, from whole sequences or from a stream of chunks.

use std::ops::Range;

use fearless_simd::dispatch;
use serde::{Deserialize, Serialize};
use trainyard_base::vector::level;

use crate::softmax::Softmax;
use crate::{Batch, Error, Float, Scores, best_path};

/// One label of a path, and the run of frames that emit it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TokenSpan {
    /// The class.
    pub label: usize,
    /// Its frames, without the blanks around them.
    pub frames: Range<usize>,
    /// The mean of the label's probability over those frames.
    pub confidence: f64,
}

/// Cuts a path into tokens as its frames arrive.
#[derive(Clone, Debug)]
pub(crate) struct SpanCutter {
    blank: usize,
    frames: usize,
    /// The class of the current run, its first frame, and the sum of its probabilities.
    label: usize,
    start: usize,
    sum: f64,
}

impl SpanCutter {
    pub fn new(blank: usize) -> Self {
        Self { blank, frames: 0, label: blank, start: 0, sum: 0.0 }
    }

    /// Takes a frame, and returns the token that it ends. A blank's `probability` is ignored.
    #[inline(always)]
    pub fn push(&mut self, class: usize, probability: f64) -> Option<TokenSpan> {
        let mut ended = None;
        if class != self.label {
            ended = self.current();
            (self.label, self.start, self.sum) = (class, self.frames, 0.0);
        }
        self.frames += 1;
        self.sum += probability;
        ended
    }

    #[inline(always)]
    pub fn current(&self) -> Option<TokenSpan> {
        (self.label != self.blank).then(|| TokenSpan {
            label: self.label,
            frames: self.start..self.frames,
            confidence: self.sum / (self.frames - self.start) as f64,
        })
    }
}

/// Greedy decoding of a sequence that arrives in chunks.
///
/// However the frames are divided, the tokens are those of [`greedy_tokens`] on the whole.
///
/// ```
/// use ndarray::array;
/// use trainyard_ctc::{GreedyStream, Scores};
///
/// let mut stream = GreedyStream::new(0);
/// assert!(stream.push(Scores::probabilities(&array![[0.9, 0.1], [0.25, 0.75]]))?.is_empty());
/// let ended = stream.push(Scores::probabilities(&array![[0.0, 1.0], [0.8, 0.2]]))?;
/// assert_eq!((ended[0].frames.clone(), ended[0].confidence), (1..3, 0.875));
/// assert_eq!(stream.finish(), None);
/// # Ok::<(), trainyard_ctc::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GreedyStream {
    cutter: SpanCutter,
    classes: Option<usize>,
    softmax: Softmax,
}

impl GreedyStream {
    /// Starts a sequence.
    pub fn new(blank: usize) -> Self {
        Self { cutter: SpanCutter::new(blank), classes: None, softmax: Softmax::default() }
    }

    /// Takes the next frames, and returns the tokens that have ended.
    ///
    /// Frames count from the start of the stream. A refused chunk leaves the stream as it was.
    pub fn push<F: Float>(&mut self, chunk: Scores<'_, F>) -> Result<Vec<TokenSpan>, Error> {
        let blank = self.cutter.blank;
        chunk.check_blank(blank)?;
        if chunk.frames() == 0 {
            return Ok(Vec::new());
        }
        if let Some(before) = self.classes.filter(|&before| before != chunk.classes()) {
            return Err(Error::ClassesChanged { before, now: chunk.classes() });
        }
        let path = best_path(chunk).map_err(|mut error| {
            if let Error::InvalidScore { frame, .. } = &mut error {
                *frame += self.cutter.frames;
            }
            error
        })?;
        let mut cutter = self.cutter.clone();
        let (mut tokens, mut spare) = (Vec::new(), Vec::new());
        dispatch!(level(), simd => {
            for (frame, &class) in path.iter().enumerate() {
                let mut probability = 0.0;
                if class != blank {
                    chunk.check_interrupt()?;
                    let row = chunk.row(frame, &mut spare);
                    let (weights, factor) = self.softmax.weights(simd, chunk.kind, row, class);
                    probability = weights[class] * factor;
                }
                tokens.extend(cutter.push(class, probability));
            }
            Ok::<_, Error>(())
        })?;
        (self.cutter, self.classes) = (cutter, Some(chunk.classes()));
        Ok(tokens)
    }

    /// The token on the latest frame, if any, which later frames may lengthen.
    pub fn pending(&self) -> Option<TokenSpan> {
        self.cutter.current()
    }

    /// Ends the sequence, and returns the token on its last frame, if any.
    #[must_use = "the last token would be lost"]
    pub fn finish(self) -> Option<TokenSpan> {
        self.pending()
    }
}

/// The labels of [`greedy`](crate::greedy()), each with its frames and confidence.
pub fn greedy_tokens<F: Float>(
    scores: Scores<'_, F>,
    blank: usize,
) -> Result<Vec<TokenSpan>, Error> {
    let mut stream = GreedyStream::new(blank);
    let mut tokens = stream.push(scores)?;
    tokens.extend(stream.finish());
    Ok(tokens)
}

/// [`greedy_tokens`] on each sequence of a batch. An error names the first sequence at fault.
pub fn greedy_tokens_batch<F: Float>(
    batch: &Batch<'_, F>,
    blank: usize,
) -> Result<Vec<Vec<TokenSpan>>, Error> {
    batch.map(4, |_, scores| greedy_tokens(scores, blank)).into_iter().collect()
}
