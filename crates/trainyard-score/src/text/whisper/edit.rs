//! Finding places in a text, and replacing them from left to right.

use std::ops::Range;

/// A text with replacements. It is copied only if there are any.
pub(super) struct Edit<'a> {
    text: &'a str,
    new: Option<String>,
    /// Where the last replacement ended.
    pub done: usize,
}

impl<'a> Edit<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, new: None, done: 0 }
    }

    pub fn replace(&mut self, place: Range<usize>, with: &str) {
        let new = self.new.get_or_insert_with(|| String::with_capacity(self.text.len() + 32));
        new.push_str(&self.text[self.done..place.start]);
        new.push_str(with);
        self.done = place.end;
    }

    pub fn finish(self) -> Option<String> {
        self.new.map(|new| new + &self.text[self.done..])
    }
}

/// The places of bytes that are rare enough for whole blocks to have none.
#[inline(always)]
pub(super) fn places(text: &str, is_wanted: impl Fn(u8) -> bool) -> impl Iterator<Item = usize> {
    const BLOCK: usize = 16;
    let (bytes, mut next) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        // A fold never stops early, so it compiles to vector instructions.
        while let Some(block) = bytes[next..].first_chunk::<BLOCK>()
            && !block.iter().fold(false, |seen, &byte| seen | is_wanted(byte))
        {
            next += BLOCK;
        }
        next += bytes[next..].iter().position(|&byte| is_wanted(byte))? + 1;
        Some(next - 1)
    })
}
