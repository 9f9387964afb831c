//! The tokens that hypotheses have finished, as a tree in which they share their beginnings.

use crate::TokenSpan;

/// The fewest tokens that are worth sweeping.
const SWEEP_FROM: usize = 1 << 14;

/// The last token of a hypothesis, or none.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link(usize);

impl Link {
    pub const NONE: Self = Self(usize::MAX);
}

#[derive(Default)]
pub(super) struct Trail {
    /// Each token with the one before it, which comes earlier here too.
    tokens: Vec<(Link, TokenSpan)>,
    /// How many the last sweep left.
    kept: usize,
}

impl Trail {
    pub fn clear(&mut self) {
        self.tokens.clear();
        self.kept = 0;
    }

    #[inline]
    pub fn push(&mut self, before: Link, token: TokenSpan) -> Link {
        self.tokens.push((before, token));
        Link(self.tokens.len() - 1)
    }

    pub fn tokens(&self, mut last: Link) -> Vec<TokenSpan> {
        let mut tokens = Vec::new();
        while let Some((before, token)) = self.tokens.get(last.0) {
            tokens.push(token.clone());
            last = *before;
        }
        tokens.reverse();
        tokens
    }

    /// Once the tree has doubled, drops the tokens that none of the `live` links leads back to.
    #[inline]
    pub fn sweep<'a>(&mut self, live: impl Iterator<Item = &'a mut Link>) {
        if self.tokens.len() < SWEEP_FROM.max(2 * self.kept) {
            return;
        }
        let live = Vec::from_iter(live);
        let mut is_used = vec![false; self.tokens.len()];
        for link in &live {
            let mut at = link.0;
            while is_used.get(at) == Some(&false) {
                is_used[at] = true;
                at = self.tokens[at].0.0;
            }
        }
        let mut moved = vec![Link::NONE; self.tokens.len()];
        let follow = |moved: &[Link], link: Link| moved.get(link.0).copied().unwrap_or(Link::NONE);
        self.kept = 0;
        for at in (0..is_used.len()).filter(|&at| is_used[at]) {
            let (before, token) = self.tokens[at].clone();
            self.tokens[self.kept] = (follow(&moved, before), token);
            moved[at] = Link(self.kept);
            self.kept += 1;
        }
        self.tokens.truncate(self.kept);
        live.into_iter().for_each(|link| *link = follow(&moved, *link));
    }
}
