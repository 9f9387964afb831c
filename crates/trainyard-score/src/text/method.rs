//! What a rate must be quoted with.

use std::fmt;

use serde::Serialize;
use serde::ser::{SerializeStruct, Serializer};

use super::spellings::Summary;
use crate::{Costs, Normalize, Options, Unit};

/// The rules, the normaliser and all else that decides the counts of a pair of texts.
///
/// Rates are comparable if their methods are equal. It prints as one line, and serialises as a map.
///
/// ```
/// use trainyard_score::{Normalize, Options, Scorer};
///
/// let scorer = Scorer::new(Options { normalize: Normalize::Plain, ..Options::default() });
/// assert_eq!(scorer.method().to_string(), "kaldi rules, words, plain normaliser");
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Method {
    options: Options,
    spellings: Option<Summary>,
}

impl Method {
    pub(super) fn new(options: Options, spellings: Option<Summary>) -> Self {
        Self { options, spellings }
    }

    /// The scorer's options.
    pub fn options(&self) -> Options {
        self.options
    }

    /// How many pairs of spellings were given, if any list was.
    pub fn spellings(&self) -> Option<usize> {
        self.spellings.map(|summary| summary.pairs)
    }
}

impl PartialEq for Method {
    fn eq(&self, other: &Self) -> bool {
        // Each system has its own file, in which other ids may be missing.
        let Options { hypothesis_syntax, missing, extra, duplicates, .. } = self.options;
        let others = Options { hypothesis_syntax, missing, extra, duplicates, ..other.options };
        self.options == others && self.spellings == other.spellings
    }
}

impl Eq for Method {}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = &self.options;
        let (tool, own_rules) = options.rules.tool();
        write!(f, "{tool} rules")?;
        if options.rules != own_rules {
            let Costs { substitution, deletion, insertion } = options.rules.costs();
            write!(f, ", costs {substitution},{deletion},{insertion}")?;
        }
        match options.unit {
            Unit::Mixed => f.write_str(", Han characters and other words")?,
            unit => write!(f, ", {}", unit.plural())?,
        }
        match options.normalize {
            Normalize::None => f.write_str(", no normaliser")?,
            normalizer => write!(f, ", {} normaliser", normalizer.name())?,
        }
        match self.spellings() {
            Some(1) => f.write_str(", 1 spelling")?,
            Some(pairs) => write!(f, ", {pairs} spellings")?,
            None if options.normalize == Normalize::Whisper => f.write_str(", no spellings")?,
            None => {}
        }
        let switches = [
            (options.ignore_case, "case ignored"),
            (options.optional_words, "optional words"),
            (options.merge_compounds, "compounds merged"),
            (options.ignore_spaces, "spaces ignored"),
        ];
        switches.iter().filter(|(is_on, _)| *is_on).try_for_each(|(_, name)| write!(f, ", {name}"))
    }
}

impl Serialize for Method {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let options = &self.options;
        let Costs { substitution, deletion, insertion } = options.rules.costs();
        let mut fields = serializer.serialize_struct("Method", 9)?;
        fields.serialize_field("rules", options.rules.tool().0)?;
        fields.serialize_field("costs", &[substitution, deletion, insertion])?;
        fields.serialize_field("unit", options.unit.name())?;
        fields.serialize_field("normalize", options.normalize.name())?;
        fields.serialize_field("spellings", &self.spellings())?;
        fields.serialize_field("ignore_case", &options.ignore_case)?;
        fields.serialize_field("optional_words", &options.optional_words)?;
        fields.serialize_field("merge_compounds", &options.merge_compounds)?;
        fields.serialize_field("ignore_spaces", &options.ignore_spaces)?;
        fields.end()
    }
}
