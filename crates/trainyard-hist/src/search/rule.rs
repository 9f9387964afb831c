//! Splits, in terms of bins.

use crate::{BinMapper, Error, Totals};

/// Which bins go left.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Test {
    /// The bins of numbers up to `bin`. Its threshold is `mapper.bounds()[bin]`.
    AtMost {
        /// The last bin on the left.
        bin: u32,
        /// Where the bin of missing values goes, if the column has one.
        missing_left: bool,
    },
    /// These bins of a category column.
    OneOf(Vec<u32>),
}

/// A test on one feature.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    /// The column.
    pub feature: usize,
    /// Which of its bins go left.
    pub test: Test,
}

/// A rule, and what it does to a leaf.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Split {
    /// Which rows go left.
    pub rule: Rule,
    /// The children's scores minus the leaf's, where a score is gradient² / hessian after
    /// penalties and constraints.
    pub gain: f64,
    /// The rows that pass the rule.
    pub left: Totals,
    /// The others.
    pub right: Totals,
}

impl Rule {
    /// Fails unless it is a rule for a table with these mappers.
    pub(crate) fn check(&self, mappers: &[BinMapper]) -> Result<(), Error> {
        Error::check_index("feature", self.feature, mappers.len())?;
        let mapper = &mappers[self.feature];
        let check = |bin: u32, count| Error::check_index("bin", bin as usize, count);
        match (&self.test, mapper.is_categorical()) {
            (&Test::AtMost { bin, .. }, false) => check(bin, mapper.bounds().len()),
            (Test::OneOf(bins), true) => {
                bins.iter().try_for_each(|&bin| check(bin, mapper.bin_count()))
            }
            _ => Err(Error::RuleKind(self.feature)),
        }
    }
}
