//! What the trainyard crates share. It is for them alone, and may change in any release.

#![forbid(unsafe_code)]

#[cfg(feature = "saved")]
pub mod any_float;
pub mod exp;
pub mod prefetch;
#[cfg(feature = "random")]
pub mod random;
#[cfg(feature = "report")]
pub mod report;
#[cfg(feature = "saved")]
pub mod saved;
#[cfg(feature = "spelling")]
pub mod spelling;
#[cfg(feature = "terminal")]
pub mod terminal;
#[cfg(feature = "testing")]
pub mod testing;
pub mod vector;
