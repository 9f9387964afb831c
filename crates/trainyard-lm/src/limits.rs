//! Sizes past which input is refused with [`Error::TooLarge`](crate::Error::TooLarge).

/// Words in an n-gram.
pub const ORDER: usize = 255;
/// Different words in a model.
pub const WORDS: usize = 1 << 28;
/// N-grams in a model, of all orders together.
pub const NGRAMS: usize = 1 << 31;
/// Bytes in a word.
pub const WORD_BYTES: usize = 1 << 16;
/// Bytes in a line of an ARPA file.
pub const LINE_BYTES: usize = 32 << 20;
/// Words and sentence marks in a text that a model is estimated from.
pub const TOKENS: usize = u32::MAX as usize;
