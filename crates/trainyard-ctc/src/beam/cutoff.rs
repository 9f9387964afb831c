//! The probability that a prefix must beat to stay in the beam.

/// A probability this far below the previous frame's best counts as zero.
pub(super) const VANISHING: f64 = 1e-280;

pub(super) struct Cutoff {
    pub width: usize,
    /// The bits of the probabilities still in the running, which sort as the numbers do.
    keys: Vec<u64>,
    /// No more than the probability of the last prefix that will be kept.
    pub floor: f64,
}

impl Cutoff {
    pub fn new(width: usize, room: usize) -> Self {
        Self { width, keys: Vec::with_capacity(room), floor: VANISHING }
    }

    /// Starts a frame with the prefixes that are already in the beam.
    pub fn restart(&mut self, probabilities: &[f64]) {
        self.keys.clear();
        self.keys.extend(probabilities.iter().map(|probability| probability.to_bits()));
        self.floor = VANISHING;
        if self.keys.len() > self.width {
            self.select();
        } else if self.keys.len() == self.width {
            self.floor =
                f64::from_bits(self.keys.iter().fold(u64::MAX, |least, &key| least.min(key)))
                    .max(VANISHING);
        }
    }

    #[inline]
    pub fn offer(&mut self, probability: f64) {
        self.keys.push(probability.to_bits());
    }

    /// Raises the floor, if enough has been offered for that to pay.
    #[inline]
    pub fn tighten(&mut self) {
        if self.keys.len() > self.width + self.width / 2 {
            self.select();
        }
    }

    /// Makes the floor exact, and returns how many prefixes that equal it are to be kept.
    pub fn settle(&mut self) -> usize {
        if self.keys.len() > self.width {
            self.select();
        }
        let ties = self.keys.iter().filter(|&&key| key == self.floor.to_bits()).count();
        if self.floor > VANISHING { ties } else { 0 }
    }

    fn select(&mut self) {
        let (_, last, _) = self.keys.select_nth_unstable_by(self.width - 1, |a, b| b.cmp(a));
        self.floor = f64::from_bits(*last).max(VANISHING);
        self.keys.truncate(self.width);
    }
}
