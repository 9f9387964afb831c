//! `score`: reads the transcripts, scores each system, and prints the evaluation.

mod args;
mod breakdown_args;
mod messages;
mod text_args;

use std::path::Path;

use anyhow::{Context, Result, ensure};
use trainyard_io::Output;
use trainyard_io::transcript::{self, Transcript};
use trainyard_score::{Evaluation, Report, Scorer, Syntax};
use trainyard_speech::{for_scoring, write_counts};

pub use self::args::Args;
use crate::output;

pub fn run(args: Args) -> Result<()> {
    output::check_standard_input(args.inputs())?;
    let scorer = args.scorer()?;
    let page = args.html.as_deref().map(|path| start_file(path, args.inputs())).transpose()?;
    let table = args.csv.as_deref().map(|path| start_file(path, args.inputs().chain(&args.html)));
    let table = table.transpose()?;
    let printed = page.iter().chain(&table).filter(|file| file.is_standard_output()).count();
    ensure!(
        printed + usize::from(args.json) <= 1,
        "--json, `--html -` and `--csv -` cannot share standard output"
    );

    let files = match &args.hypotheses[..] {
        [] => transcript::read_columns(&args.reference, args.reading()),
        paths => transcript::read_set(&args.reference, paths, args.reading()),
    };
    let (reference, hypotheses) = files.map_err(messages::advise)?;
    let evaluation = evaluate(&args, &scorer, &reference, &hypotheses)?;
    messages::give_notes(&evaluation);

    // The files come first, since a closed pipe ends the program.
    let view = args.view();
    let write_page = |mut page: Output| -> Result<()> {
        let written = evaluation.write_html(&mut page, &view);
        written.with_context(|| page.path().display().to_string())?;
        Ok(page.commit()?)
    };
    let (printed_page, saved_page): (Vec<_>, _) =
        page.into_iter().partition(Output::is_standard_output);
    saved_page.into_iter().try_for_each(write_page)?;
    table.map(|table| write_counts(&evaluation, table)).transpose()?;
    printed_page.into_iter().try_for_each(write_page)?;
    match (printed, args.json) {
        (1.., _) => Ok(()),
        (_, true) => output::print(|out| Ok(evaluation.write_json(out, &view)?)),
        _ => output::print(|out| Ok(evaluation.write_text(out, &view)?)),
    }
}

fn evaluate<'a>(
    args: &Args,
    scorer: &Scorer,
    reference: &'a Transcript,
    hypotheses: &'a [Transcript],
) -> Result<Evaluation<'a>> {
    ensure!(
        reference.has_ids() || reference.speakers().is_some() || !args.speakers,
        "{}: --speakers needs utterance ids, and this file has none",
        args.reference.display()
    );
    let names = args.breakdowns.names(reference, hypotheses)?;
    let of_reference = scorer.with_syntax(for_scoring(reference).0, Syntax::Plain);
    let groups = args.breakdowns.groups(&of_reference, reference)?;
    let keywords = args.breakdowns.keywords(&of_reference, reference)?;

    let report = score(scorer, reference, &hypotheses[0])?;
    let reference_name = reference.path().display().to_string();
    let mut evaluation = Evaluation::new(reference_name, &names[0], report, args.bootstrap())?;
    for (name, hypothesis) in names.iter().zip(hypotheses).skip(1) {
        evaluation = evaluation.with_system(name, score(scorer, reference, hypothesis)?)?;
    }
    if let Some(speakers) = reference.speakers() {
        evaluation = evaluation.with_speakers(speakers.to_vec())?;
    }
    if let Some(groups) = groups {
        evaluation = evaluation.with_groups(groups)?;
    }
    if let Some(keywords) = keywords {
        evaluation = evaluation.with_keywords(keywords)?;
    }
    Ok(evaluation)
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

fn start_file(path: &Path, inputs: impl Iterator<Item: AsRef<Path>>) -> Result<Output> {
    trainyard_io::check_not_replacing(path, inputs)?;
    Ok(Output::create(path)?)
}
