//! The flags that say how text is rewritten and compared.

use std::path::PathBuf;

use anyhow::Result;
use trainyard_score::{Normalize, Options, Scorer, Unit};
use trainyard_speech::SpellingsFile;

use super::args::named;

#[derive(Debug, clap::Args)]
pub struct TextArgs {
    /// What to count; the space between two words is a character, and `mixed` counts Han
    /// characters and other words
    #[arg(long, default_value = "word", ignore_case = true, help_heading = "Text")]
    #[arg(value_parser = named::<Unit>(Unit::ALL.map(Unit::name)))]
    unit: Unit,
    /// Rewrite both sides: `plain` folds case and punctuation, and Whisper's give published figures
    #[arg(long, default_value = "none", ignore_case = true, help_heading = "Text")]
    #[arg(value_parser = named::<Normalize>(Normalize::ALL.map(Normalize::name)))]
    #[arg(value_name = "NAME")]
    normalize: Normalize,
    /// Replace words by a Whisper model's normalizer.json, or by a pair on each line
    #[arg(long, value_name = "FILE", help_heading = "Text")]
    pub(super) spellings: Option<PathBuf>,
    /// Count no error where adjacent words on one side join to a word on the other
    #[arg(long, help_heading = "Text")]
    merge_compounds: bool,
    /// Leave spaces out of `--unit char`
    #[arg(long, help_heading = "Text")]
    ignore_spaces: bool,
    /// Fold the case of text and ids
    #[arg(long, help_heading = "Text")]
    ignore_case: bool,
}

impl TextArgs {
    /// A scorer with these flags, and the rest of its options from `others`.
    pub(super) fn scorer(&self, others: Options) -> Result<Scorer> {
        let Self { unit, normalize, merge_compounds, ignore_spaces, ignore_case, .. } = *self;
        let options =
            Options { unit, normalize, merge_compounds, ignore_spaces, ignore_case, ..others };
        options.check()?;
        let scorer = Scorer::new(options);
        match &self.spellings {
            Some(path) => Ok(SpellingsFile::read(path)?.apply(scorer)?),
            None => Ok(scorer),
        }
    }
}
