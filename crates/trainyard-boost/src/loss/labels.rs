//! Which labels a loss takes.

use super::Targets;
use crate::{Error, exact};

/// Labels are at most this large, which keeps their gradients within `f32`.
const MAX_LABEL: f64 = 1e30;

#[derive(Clone, Copy)]
pub(crate) enum Labels {
    Numbers,
    NotNegative,
    Positive,
    /// From 0 to 1.
    Shares,
    /// How relevant a row is to its query: whole numbers below this.
    Grades(usize),
    /// Whole numbers below this.
    Classes(usize),
}

impl Labels {
    pub fn check(self, labels: &[f64]) -> Result<(), Error> {
        let (range, expected) = match self {
            Self::Numbers => (-MAX_LABEL..=MAX_LABEL, "a number from -1e30 to 1e30".into()),
            Self::NotNegative => (0.0..=MAX_LABEL, "from 0 to 1e30".into()),
            Self::Positive => (f64::MIN_POSITIVE..=MAX_LABEL, "above 0 and at most 1e30".into()),
            Self::Shares => (0.0..=1.0, "from 0 to 1".into()),
            Self::Classes(2) => (0.0..=1.0, "0 or 1".into()),
            Self::Classes(count) | Self::Grades(count) => {
                let last = count.saturating_sub(1);
                (0.0..=last as f64, format!("a whole number from 0 to {last}"))
            }
        };
        let is_class = matches!(self, Self::Classes(_) | Self::Grades(_));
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
pub(super) fn mean(Targets { labels, weights, cluster, .. }: Targets) -> Result<f64, Error> {
    let largest = exact::largest(labels, cluster);
    if largest > 0.0 && largest < MAX_LABEL.recip() {
        return Err(Error::TinyLabels { largest });
    }
    Ok(weights.mean(labels, cluster))
}

pub(super) fn log_mean(targets: Targets) -> Result<f64, Error> {
    let mean = mean(targets)?;
    if mean == 0.0 { Err(Error::AllLabelsZero) } else { Ok(libm::log(mean)) }
}

/// Each class's share of the weight of all ranks.
pub(crate) fn class_shares(targets: Targets, classes: usize) -> Vec<f64> {
    let Targets { labels, weights, cluster, .. } = targets;
    let mut members = vec![Vec::new(); classes];
    for (row, &label) in labels.iter().enumerate() {
        members[label as usize].push(weights.at(row));
    }
    members.iter().map(|members| exact::sum(members, cluster) / weights.total).collect()
}

/// Each class's rows of positive weight, on all ranks.
pub(super) fn class_counts(targets: Targets, classes: usize) -> Vec<usize> {
    let mut counts = vec![0; classes];
    for (row, &label) in targets.labels.iter().enumerate() {
        counts[label as usize] += i64::from(targets.weights.at(row) > 0.0);
    }
    targets.cluster.sum(&mut counts);
    counts.into_iter().map(|count| count as usize).collect()
}
