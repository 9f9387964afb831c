//! `score`: reads the transcripts, scores each system, and prints the evaluation.

mod args;
mod messages;
mod text_args;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use trainyard_io::Output;
use trainyard_io::transcript::{self, Transcript};
use trainyard_score::{Evaluation, Report, Scorer};
use trainyard_speech::for_scoring;

pub use self::args::Args;
use crate::output;

pub fn run(args: Args) -> Result<()> {
    let inputs = || args.hypotheses().chain([&args.reference]).chain(&args.text.spellings);
    output::check_standard_input(inputs())?;
    let scorer = args.scorer()?;
    let page = args.html.as_deref().map(|path| start_page(path, inputs())).transpose()?;
    let prints_page = page.as_ref().is_some_and(Output::is_standard_output);
    ensure!(!(prints_page && args.json), "--json and `--html -` cannot share standard output");

    let (reference, hypotheses) =
        transcript::read_set(&args.reference, args.hypotheses(), args.reading())
            .map_err(messages::advise)?;
    ensure!(
        reference.has_ids() || reference.speakers().is_some() || !args.speakers,
        "{}: --speakers needs utterance ids, and this file has none",
        args.reference.display()
    );
    let name = |file: &Transcript| file.path().display().to_string();
    let report = score(&scorer, &reference, &hypotheses[0])?;
    let mut evaluation =
        Evaluation::new(name(&reference), name(&hypotheses[0]), report, args.bootstrap())?;
    if let Some(second) = hypotheses.get(1) {
        evaluation = evaluation.with_second(name(second), score(&scorer, &reference, second)?)?;
    }
    if let Some(speakers) = reference.speakers() {
        evaluation = evaluation.with_speakers(speakers.to_vec())?;
    }
    evaluation.systems().iter().for_each(messages::give_notes);

    let view = args.view();
    // The file comes first, since a closed pipe ends the program.
    if let Some(mut page) = page {
        evaluation
            .write_html(&mut page, &view)
            .with_context(|| page.path().display().to_string())?;
        page.commit()?;
    }
    match (prints_page, args.json) {
        (true, _) => Ok(()),
        (_, true) => output::print(|out| Ok(evaluation.write_json(out, &view)?)),
        _ => output::print(|out| Ok(evaluation.write_text(out, &view)?)),
    }
}

fn score<'a>(
    scorer: &Scorer,
    reference: &'a Transcript,
    hypothesis: &'a Transcript,
) -> Result<Report<'a>> {
    let files = [reference, hypothesis];
    let [(reference_syntax, references), (hypothesis_syntax, hypotheses)] = files.map(for_scoring);
    scorer
        .with_syntax(reference_syntax, hypothesis_syntax)
        .score_by_id(references, hypotheses)
        .map_err(|error| messages::place(error, files))
}

fn start_page(path: &Path, inputs: impl Iterator<Item: AsRef<Path>>) -> Result<Output> {
    trainyard_io::check_not_replacing(path, inputs)?;
    Ok(Output::create(path)?)
}
