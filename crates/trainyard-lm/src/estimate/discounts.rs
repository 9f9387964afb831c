//! How much of each count is set aside for the words that a context was not seen with.

/// The discounts of the counts 0, 1, 2, and 3 or more.
#[derive(Clone, Copy, Debug)]
pub(super) struct Discounts([f64; 4]);

impl Discounts {
    /// For texts so small or so regular that the formula fails.
    pub(super) const FIXED: Self = Self([0.0, 0.5, 1.0, 1.5]);

    /// Chen and Goodman's estimate, from how many n-grams have each count from 1 to 4.
    pub(super) fn estimate(counts: &[u32]) -> Option<Self> {
        let mut having = [0_u64; 6];
        for &count in counts {
            having[count.min(5) as usize] += 1;
        }
        let having = having.map(|ngrams| ngrams as f64);
        let scale = having[1] / (having[1] + 2.0 * having[2]);
        let mut discounts = [0.0; 4];
        for count in 1..=3 {
            let whole = count as f64;
            discounts[count] = whole - (whole + 1.0) * scale * having[count + 1] / having[count];
            let leaves_some_to_both = 0.0 < discounts[count] && discounts[count] < whole;
            if !leaves_some_to_both {
                return None;
            }
        }
        Some(Self(discounts))
    }

    #[inline]
    pub(super) fn of(&self, count: u32) -> f64 {
        self.0[count.min(3) as usize]
    }
}
