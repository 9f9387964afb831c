//! Each utterance's counts as CSV.

use trainyard_ctc::score::{Evaluation, System, Utterance};
use trainyard_io::table::{Cells, Writer};
use trainyard_io::{Output, Result};

/// So many rows are held at a time.
const CHUNK_ROWS: usize = 4096;

/// Writes a row for each system and utterance: its counts, its texts as they were compared, and the
/// method. A text that a spreadsheet would run as a formula gets an apostrophe before it.
pub fn write_counts(evaluation: &Evaluation, output: Output) -> Result<()> {
    let mut titles = vec!["system", "id"];
    titles.extend(evaluation.groups().map(|_| "group"));
    titles.extend(["error_rate", "errors", "reference_length"]);
    titles.extend(["hits", "substitutions", "deletions", "insertions"]);
    if evaluation.keywords().is_some() {
        titles.extend(["keyword_errors", "keyword_length"]);
    }
    titles.extend(["reference", "hypothesis", "method"]);

    let mut writer = Writer::new(output, &titles)?;
    let codes: Vec<usize> = (0..CHUNK_ROWS).collect();
    for system in evaluation.systems() {
        let method = system.report().method().to_string();
        for chunk in system.report().utterances().chunks(CHUNK_ROWS) {
            let mut columns = vec![Vec::new(); titles.len()];
            for utterance in chunk {
                let cells = row(evaluation, system, utterance).into_iter().chain([method.clone()]);
                columns.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
            }
            let codes = &codes[..chunk.len()];
            writer
                .write(&Vec::from_iter(columns.iter().map(|names| Cells::Text { names, codes })))?;
        }
    }
    writer.commit()
}

fn row(evaluation: &Evaluation, system: &System, utterance: &Utterance) -> Vec<String> {
    let (alignment, counts) = (&utterance.alignment, utterance.alignment.counts());
    let id = utterance.id.map_or_else(|| (utterance.index + 1).to_string(), str::to_owned);
    let mut cells = vec![system.name().to_owned(), id];
    cells.extend(
        evaluation.groups().map(|groups| groups.of(utterance).unwrap_or_default().to_owned()),
    );
    cells.push(counts.error_rate().map(|rate| rate.to_string()).unwrap_or_default());
    let mut numbers = vec![counts.errors(), counts.reference_length()];
    numbers.extend([counts.hits, counts.substitutions, counts.deletions, counts.insertions]);
    if let Some(keywords) = evaluation.keywords() {
        let counts = keywords.counts_of(utterance).keywords;
        numbers.extend([counts.errors(), counts.reference_length()]);
    }
    cells.extend(numbers.iter().map(u64::to_string));
    cells.extend([alignment.reference(), alignment.hypothesis()].map(str::to_owned));
    cells
}
