//! Scoring a CTC model's decoded labels against a packed batch of references.

use crate::{Aligner, Error, Side, Tally};

/// The output classes of a CTC model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Classes {
    /// How many there are, the blank included.
    pub count: usize,
    /// Which one is the blank.
    pub blank: usize,
}

impl Classes {
    fn check(self, side: Side, sequence: usize, labels: &[usize]) -> Result<(), Error> {
        let Self { count: classes, blank } = self;
        match labels.iter().enumerate().find(|&(_, &label)| label == blank || label >= classes) {
            None => Ok(()),
            Some((position, &label)) if label == blank => {
                Err(Error::BlankLabel { side, sequence, position })
            }
            Some((position, &label)) => {
                Err(Error::LabelOutOfRange { side, sequence, position, label, classes })
            }
        }
    }
}

/// The right labels of a batch of sequences, checked against the model's classes.
#[derive(Clone, Copy, Debug)]
pub struct References<'a> {
    labels: &'a [usize],
    offsets: &'a [usize],
    classes: Classes,
}

impl<'a> References<'a> {
    /// Sequences laid end to end: sequence `i` is `labels[offsets[i]..offsets[i + 1]]`.
    pub fn packed(
        labels: &'a [usize],
        offsets: &'a [usize],
        classes: Classes,
    ) -> Result<Self, Error> {
        if classes.blank >= classes.count {
            return Err(Error::BlankOutOfRange { blank: classes.blank, classes: classes.count });
        }
        let fits = |index: usize| {
            let lowest = if index + 1 >= offsets.len() { labels.len() } else { 0 };
            let allowed = match index {
                0 => lowest..=0,
                _ => lowest.max(offsets[index - 1])..=labels.len(),
            };
            offsets.get(index).is_some_and(|offset| allowed.contains(offset))
        };
        if let Some(index) = (0..offsets.len().max(1)).find(|&index| !fits(index)) {
            return Err(Error::InvalidOffset { index, labels: labels.len() });
        }
        let references = Self { labels, offsets, classes };
        for (sequence, labels) in references.sequences().enumerate() {
            classes.check(Side::Reference, sequence, labels)?;
        }
        Ok(references)
    }

    fn sequences(self) -> impl ExactSizeIterator<Item = &'a [usize]> {
        self.offsets.windows(2).map(move |ends| &self.labels[ends[0]..ends[1]])
    }
}

impl Aligner {
    /// Scores a batch of decoded labels. Add the result to a running tally with `+=`.
    pub fn score_labels(
        &mut self,
        references: References<'_>,
        hypotheses: &[impl AsRef<[usize]>],
    ) -> Result<Tally, Error> {
        let sequences = references.sequences();
        Error::check_counts(sequences.len(), hypotheses.len())?;
        let score = |(sequence, (reference, hypothesis))| {
            references.classes.check(Side::Hypothesis, sequence, hypothesis)?;
            Ok(Tally::from(self.align(reference, hypothesis)?.counts()))
        };
        sequences.zip(hypotheses.iter().map(AsRef::as_ref)).enumerate().map(score).sum()
    }
}
