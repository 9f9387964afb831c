//! `score`: reads the transcripts, scores each system, and hands the result to a view.

mod alignment;
mod args;
mod html;
mod json;
mod notes;
mod plot;
mod system;
mod text;

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use trainyard_ctc::score::Comparison;
use trainyard_io::{Error, Output, transcript};

pub use self::args::Args;
use self::system::System;
use crate::output;

/// Everything that a view shows.
struct Scored<'a> {
    args: &'a Args,
    /// One, or two for a paired test.
    systems: Vec<System<'a>>,
    comparison: Option<Comparison>,
}

pub fn run(args: Args) -> Result<()> {
    let inputs = || args.hypotheses().chain([&args.reference]);
    output::check_standard_input(inputs())?;
    let options = args.options()?;
    let page = args.html.as_deref().map(|path| start_page(path, inputs())).transpose()?;
    let prints_page = args.html.as_deref() == Some(Path::new("-"));
    ensure!(!(prints_page && args.json), "--json and `--html -` cannot share standard output");

    let (reference, hypotheses) =
        transcript::read_set(&args.reference, args.hypotheses(), args.format).map_err(advise)?;
    ensure!(
        reference.has_ids() || !args.speakers,
        "{}: --speakers needs utterance ids, and this file has none",
        args.reference.display()
    );
    let wants_interval = args.interval || args.json || page.is_some();
    let bootstrap = wants_interval.then(|| args.bootstrap());
    let systems = hypotheses.iter().map(|file| System::score(options, bootstrap, &reference, file));
    let systems = systems.collect::<Result<Vec<_>>>()?;
    let comparison = match &systems[..] {
        [first, second] => first.report.compare(&second.report, args.bootstrap())?,
        _ => None,
    };
    systems.iter().for_each(|system| notes::give(&options, system));
    let scored = Scored { args: &args, systems, comparison };

    // The file comes first, since a closed pipe ends the program.
    if let Some(mut page) = page {
        html::write(&mut page, &scored).with_context(|| page.path().display().to_string())?;
        page.commit()?;
    }
    match (prints_page, args.json) {
        (true, _) => Ok(()),
        (_, true) => json::print(&scored),
        _ => output::print(|out| Ok(text::write(out, &scored)?)),
    }
}

fn start_page(path: &Path, mut inputs: impl Iterator<Item: AsRef<Path>>) -> Result<Output> {
    let is_input = path.canonicalize().is_ok_and(|page| {
        inputs.any(|input| input.as_ref().canonicalize().is_ok_and(|input| input == page))
    });
    ensure!(!is_input, "{}: --html would overwrite this transcript", path.display());
    Ok(Output::create(path)?)
}

fn advise(error: Error) -> anyhow::Error {
    match error {
        Error::AmbiguousFormat { .. } => anyhow!(
            "{error}\nName it: `--format kaldi` if each line begins with an id, `--format trn` if \
             it ends with one in parentheses, or `--format lines` for bare sentences."
        ),
        _ => error.into(),
    }
}

/// A fraction in percent, rounded as the first three lines are.
fn percent(fraction: Option<f64>) -> String {
    fraction.map_or("n/a".to_owned(), |fraction| format!("{:.2}%", (100.0 * fraction) as f32))
}

impl Scored<'_> {
    /// The share that intervals cover, such as `95%`.
    fn confidence(&self) -> String {
        format!("{}%", (100.0 * self.args.bootstrap().confidence) as f32)
    }

    /// The paired test in sentences; there are none for a single system.
    fn verdict(&self) -> Vec<String> {
        let [first, second] = &self.systems[..] else { return Vec::new() };
        let Some(Comparison { utterances, difference, interval, p_value, .. }) = self.comparison
        else {
            return vec!["A paired test needs two or more utterances, and reference text.".into()];
        };
        let [points, low, high] = [difference, interval.low, interval.high].map(|x| 100.0 * x);
        let level = (1.0 - self.args.bootstrap().confidence) as f32;
        let conclusion = if p_value < level.into() {
            let better = if difference < 0.0 { second } else { first };
            format!("{} is better, significantly at the {level} level.", better.name)
        } else {
            format!("The difference is not significant at the {level} level.")
        };
        vec![
            format!("Paired test on {utterances} utterances, second system less first:"),
            format!(
                "{points:+.2} points of {} ({} interval {low:+.2} to {high:+.2}, p = {p_value:.4}).",
                self.args.names().0,
                self.confidence()
            ),
            conclusion,
        ]
    }
}
