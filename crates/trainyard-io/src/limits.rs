//! Sizes past which input is refused with [`Error::TooLarge`](crate::Error::TooLarge).
//!
//! They apply after decompression. Below them, a size that a header claims is checked against the
//! file's length, and memory is taken only as the data arrives.

/// Bytes in a line of text, a table's record or a JSON vocabulary.
pub const LINE_BYTES: usize = 64 << 20;
/// Bytes in the key of a Kaldi entry.
pub const KEY_BYTES: usize = 4096;
/// Values in one matrix, vector or numpy array.
pub const ARRAY_VALUES: u64 = 1 << 32;
/// The product of the other axes of a numpy array that has an axis of length zero.
pub const EMPTY_ARRAY_EXTENT: u64 = 1 << 24;
/// Bytes in the header of a numpy file.
pub const NPY_HEADER_BYTES: usize = 1 << 16;
/// Tokens in a vocabulary.
pub const VOCABULARY_TOKENS: usize = 1 << 22;
/// Lines in a transcript, blank ones included.
pub const TRANSCRIPT_LINES: usize = 1 << 26;
/// Columns in a CSV or TSV file.
pub const TABLE_COLUMNS: usize = 1 << 20;
/// Columns in a LibSVM file: the largest index plus one.
pub const SPARSE_COLUMNS: usize = 1 << 24;
/// Different texts in one column of a table.
pub const CATEGORIES: usize = 1 << 24;
/// Bytes that a Parquet page may unpack to, unless it stores at least a thousandth of its size.
pub const PARQUET_PAGE_BYTES: u64 = 32 << 20;
/// Levels of folders above a part of a Parquet table.
pub const FOLDER_DEPTH: u64 = 16;
/// Bytes in a snapshot's payload.
pub const SNAPSHOT_BYTES: u64 = 16 << 30;
/// Bytes of a piped or gzipped npz or Parquet file, which is first copied to a temporary file.
pub const SPOOLED_BYTES: u64 = 64 << 30;
