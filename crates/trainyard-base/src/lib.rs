//! What the trainyard crates share. It is for them alone, and may change in any release.

#![forbid(unsafe_code)]

#[cfg(feature = "spelling")]
pub mod spelling;
