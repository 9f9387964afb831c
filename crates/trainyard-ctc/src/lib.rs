//! CTC decoding, loss and forced alignment, and word error rates.
//!
//! ```
//! use ndarray::array;
//! use trainyard_ctc::{Scores, greedy};
//!
//! // One row a frame, one column a class. Class 0 is the blank.
//! let frames = array![[0.1, 0.8, 0.1], [0.2, 0.7, 0.1], [0.9, 0.05, 0.05], [0.1, 0.2, 0.7]];
//! assert_eq!(greedy(Scores::probabilities(frames.view()), 0)?, [1, 2]);
//! # Ok::<(), trainyard_ctc::Error>(())
//! ```

#![forbid(unsafe_code)]

mod align;
mod argmax;
mod batch;
mod beam;
mod error;
mod greedy;
mod lattice;
mod loss;
mod matching;
mod scores;
mod search;
mod softmax;
mod spans;
mod torch;
mod vector;
mod vocabulary;
mod word_search;

pub use align::{ForcedAlignment, forced_align, forced_align_batch};
pub use batch::{Batch, PARALLEL_WORK};
pub use beam::{BeamSearch, Hypothesis, LanguageModel, NoLanguageModel};
pub use error::Error;
pub use greedy::{best_path, greedy, greedy_batch};
pub use loss::{
    Loss, loss, loss_and_gradient, loss_and_gradient_batch, loss_and_gradient_padded, loss_batch,
};
pub use matching::{Matching, TextAlignment, TextWord, WordTime};
pub use scores::{Interrupt, ScoreKind, Scores};
pub use search::{Search, TimedHypothesis};
pub use spans::{GreedyStream, TokenSpan, greedy_tokens, greedy_tokens_batch};
pub use torch::{Reduction, TorchLoss, TorchLossOptions};
pub use trainyard_score as score;
pub use vector::Float;
pub use vocabulary::{Vocabulary, VocabularyOptions, WordBoundary, WordSpan};
pub use word_search::{
    Hotword, NoWordModel, Pruning, Weights, WordModel, WordScratch, WordSearch, WordStream,
};
