//! The flags that name the systems and divide their totals.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use trainyard_io::transcript::{self, Transcript};
use trainyard_score::{Groups, Keywords, Scorer};
use trainyard_speech::{for_scoring, keywords_from, system_names};

use super::messages;

#[derive(Debug, clap::Args)]
pub struct BreakdownArgs {
    /// A name for each system [default: what tells their files or fields apart]
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = "Breakdowns")]
    names: Vec<String>,
    /// Each id's group, as in Kaldi's utt2spk; intervals and tests then resample whole groups
    #[arg(long, value_name = "FILE", help_heading = "Breakdowns")]
    groups: Option<PathBuf>,
    /// The field with the group, in the references or in the records of --groups
    #[arg(long, value_name = "FIELD", help_heading = "Breakdowns")]
    group_by: Option<String>,
    /// Count apart the errors on these words: one on each line, or each utterance's after its id
    #[arg(long, value_name = "FILE", help_heading = "Breakdowns")]
    keywords: Option<PathBuf>,
}

impl BreakdownArgs {
    pub(super) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.groups.iter().chain(&self.keywords)
    }

    /// The field of the references that has their groups.
    pub(super) fn group_field(&self) -> Option<String> {
        self.group_by.clone().filter(|_| self.groups.is_none())
    }

    pub(super) fn names(
        &self,
        reference: &Transcript,
        systems: &[Transcript],
    ) -> Result<Vec<String>> {
        if self.names.is_empty() {
            return Ok(system_names(reference, &Vec::from_iter(systems)));
        }
        let (names, systems) = (self.names.len(), systems.len());
        ensure!(names == systems, "--names has {names} names, but the systems number {systems}");
        Ok(self.names.clone())
    }

    pub(super) fn groups(&self, scorer: &Scorer, reference: &Transcript) -> Result<Option<Groups>> {
        let Some(path) = &self.groups else { return Ok(reference.groups().map(Groups::new)) };
        let name = reference.path().display();
        ensure!(
            reference.has_ids(),
            "{name}: --groups needs utterance ids, and this file has none"
        );
        let map =
            transcript::read_groups(path, self.group_by.as_deref()).map_err(messages::advise)?;
        let groups = Groups::by_id(scorer, for_scoring(reference).1, for_scoring(&map).1);
        Ok(Some(groups.map_err(|error| messages::place(error, [reference, &map]))?))
    }

    pub(super) fn keywords(
        &self,
        scorer: &Scorer,
        reference: &Transcript,
    ) -> Result<Option<Keywords>> {
        let Some(path) = &self.keywords else { return Ok(None) };
        let ids = reference.utterances().map(|one| one.id).filter(|_| reference.has_ids());
        let file = transcript::read_keywords(path, ids)?;
        let keywords = keywords_from(&file, scorer, for_scoring(reference).1);
        Ok(Some(keywords.map_err(|error| messages::place(error, [reference, &file]))?))
    }
}
