//! Giving up on long work.

use std::fmt;

use crate::Error;

/// A question that long work asks often, from any of its threads: should it give up?
///
/// If so, the work ends with [`Error::Stopped`]. Once the answer is yes, it must stay yes.
#[derive(Clone, Copy)]
pub struct Stop<'a>(Option<&'a (dyn Fn() -> bool + Sync)>);

impl<'a> Stop<'a> {
    /// The work runs to its end.
    pub const NEVER: Self = Self(None);

    /// The work gives up once `asked` is true.
    pub fn when(asked: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self(Some(asked))
    }

    /// Fails if it is time to give up.
    #[inline]
    pub fn check(self) -> Result<(), Error> {
        if self.0.is_some_and(|asked| asked()) { Err(Error::Stopped) } else { Ok(()) }
    }
}

impl fmt::Debug for Stop<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stop").finish_non_exhaustive()
    }
}
