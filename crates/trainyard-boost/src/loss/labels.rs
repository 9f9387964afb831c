//! Which labels a loss takes.

use super::Targets;
use crate::{Error, exact};

/// Labels are at most this large, which keeps their gradients within `f32`.
const MAX_LABEL: f64 = 1e30;

#[derive(Clone, Copy)]
pub(crate) enum Labels {
    Numbers,
    NotNegative,
    /// Whole numbers below this.
    Classes(usize),
}

impl Labels {
    pub fn check(self, labels: &[f64]) -> Result<(), Error> {
        let (range, expected) = match self {
            Self::Numbers => (-MAX_LABEL..=MAX_LABEL, "a number from -1e30 to 1e30".into()),
            Self::NotNegative => (0.0..=MAX_LABEL, "from 0 to 1e30".into()),
            Self::Classes(2) => (0.0..=1.0, "0 or 1".into()),
            Self::Classes(count) => {
                let last = count - 1;
                (0.0..=last as f64, format!("a whole number from 0 to {last}"))
            }
        };
        let is_class = matches!(self, Self::Classes(_));
        let is_valid = |&label: &f64| {
            range.contains(&label) && (!is_class || f64::from(label as u32) == label)
        };
        match labels.iter().position(|label| !is_valid(label)) {
            Some(row) => Err(Error::Label { row, label: labels[row], expected }),
            None => Ok(()),
        }
    }
}

/// The weighted mean label of all ranks. Fails if gradients of that scale would vanish in `f32`.
pub(super) fn mean(Targets { labels, weights, cluster }: Targets) -> Result<f64, Error> {
    let largest = exact::largest(labels, cluster);
    if largest > 0.0 && largest < MAX_LABEL.recip() {
        return Err(Error::TinyLabels { largest });
    }
    Ok(weights.mean(labels, cluster))
}
