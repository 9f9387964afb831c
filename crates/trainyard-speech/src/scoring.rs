//! A transcript file as the scorer takes it.

use trainyard_ctc::score::{self, Syntax};
use trainyard_io::transcript::{Format, Transcript};

/// Which marks in a file's texts have a meaning, and its utterances for
/// [`Scorer::score_by_id`](score::Scorer::score_by_id).
pub fn for_scoring(
    file: &Transcript,
) -> (Syntax, impl ExactSizeIterator<Item = score::Transcript<'_>> + Clone) {
    let syntax = if file.format() == Format::Trn { Syntax::Trn } else { Syntax::Plain };
    let utterances = file.utterances();
    (syntax, utterances.map(|one| score::Transcript { id: one.id, text: one.text, line: one.line }))
}
