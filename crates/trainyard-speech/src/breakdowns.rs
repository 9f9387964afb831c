//! The systems' names and the keywords of an evaluation, from their files.

use trainyard_ctc::score::{self, Keywords, Scorer, short_names};
use trainyard_io::transcript::Transcript;

use crate::for_scoring;

/// A short name for each transcript: its field where a file gives several, and what tells its path
/// from the others.
pub fn system_names(reference: &Transcript, hypotheses: &[&Transcript]) -> Vec<String> {
    let is_one_file = hypotheses.iter().all(|one| one.path() == reference.path());
    let has_several_fields = hypotheses
        .windows(2)
        .any(|pair| pair[0].path() == pair[1].path() && pair[0].field() != pair[1].field());
    let name = |file: &&Transcript| match file.field() {
        Some(field) if is_one_file || has_several_fields => file.path().join(field),
        _ => file.path().to_owned(),
    };
    short_names(&Vec::from_iter(hypotheses.iter().map(|file| name(file).display().to_string())))
}

/// The keywords in a `file` from [`read_keywords`](trainyard_io::transcript::read_keywords).
pub fn keywords_from<'a>(
    file: &'a Transcript,
    scorer: &Scorer,
    references: impl IntoIterator<Item = score::Transcript<'a>>,
) -> Result<Keywords, score::Error> {
    if file.has_ids() {
        Keywords::by_id(scorer, references, for_scoring(file).1, str::split_whitespace)
    } else {
        Ok(Keywords::shared(scorer, file.utterances().map(|one| one.text)))
    }
}
