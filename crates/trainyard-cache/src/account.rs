//! Where every frame went.

use std::fmt;
use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Serialize};

/// Counts of frames. At all times `read = served + dropped + rejected + held`, and nothing is
/// held once an epoch has ended. The accounts of several ranks merge with `+`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    /// Taken from the source for this rank.
    pub read: u64,
    /// Handed out in batches.
    pub served: u64,
    /// Left out on request, by `drop_last`.
    pub dropped: u64,
    /// In segments that were refused with an error.
    pub rejected: u64,
    /// Waiting in the cache.
    pub held: u64,
}

impl Account {
    /// Counts stay below this, so that adding to them cannot overflow.
    pub(crate) const LIMIT: u64 = 1 << 62;

    /// Whether every frame read is accounted for.
    pub fn adds_up(&self) -> bool {
        let parts = [self.served, self.dropped, self.rejected, self.held];
        parts.into_iter().try_fold(0, u64::checked_add) == Some(self.read)
    }

    pub(crate) fn reject(&mut self, frames: usize) {
        self.read = self.read.saturating_add(frames as u64);
        self.rejected = self.rejected.saturating_add(frames as u64);
    }
}

impl Add for Account {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            read: self.read + other.read,
            served: self.served + other.served,
            dropped: self.dropped + other.dropped,
            rejected: self.rejected + other.rejected,
            held: self.held + other.held,
        }
    }
}

impl Sum for Account {
    fn sum<I: Iterator<Item = Self>>(accounts: I) -> Self {
        accounts.fold(Self::default(), Add::add)
    }
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { read, served, dropped, rejected, held } = self;
        write!(f, "{read} frames read: {served} served, {dropped} dropped, ")?;
        write!(f, "{rejected} rejected, {held} held")
    }
}
