use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use trainyard_io::transcript::{self, Format};
use trainyard_score::{
    Alignments, Bootstrap, Costs, Interface, Missing, Options, Rules, Scorer, Surplus, View,
};

use super::breakdown_args::BreakdownArgs;
use super::text_args::TextArgs;

/// Count word or character errors, as Kaldi, sclite or jiwer does
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  trainyard score ref.txt hyp.txt
  trainyard score ref.txt hyp.txt --unit char --align
  trainyard score ref.txt hyp.txt --normalize whisper --spellings normalizer.json
  trainyard score ref.trn old.trn new.trn --rules sclite --html report.html
  trainyard score ref.txt a.txt b.txt c.txt --groups utt2spk --keywords names.txt
  trainyard score results.csv --ref-field gold --hyp-field small --hyp-field large")]
pub struct Args {
    /// What was said: Kaldi text, trn, JSON Lines, CSV, Parquet or a sentence a line
    #[arg(value_name = "REF")]
    pub(super) reference: PathBuf,
    /// What each system wrote; later ones are tested against the first [default: fields of REF]
    #[arg(value_name = "HYP")]
    pub(super) hypotheses: Vec<PathBuf>,
    /// The format of all the files [default: told from their content]
    #[arg(long, value_name = "F", ignore_case = true)]
    #[arg(value_parser = named::<Format>(["kaldi", "trn", "jsonl", "lines", "csv", "parquet"]))]
    format: Option<Format>,
    /// The field or column with the reference's text [default: told from the names]
    #[arg(long, value_name = "NAME")]
    ref_field: Option<String>,
    /// The field or column with a hypothesis's text; repeat it for more systems
    /// [default: told from the names]
    #[arg(long, value_name = "NAME")]
    hyp_field: Vec<String>,
    /// The field or column with the id [default: told from the names]
    #[arg(long, value_name = "NAME")]
    id_field: Option<String>,

    #[command(flatten)]
    pub(super) text: TextArgs,

    /// Whose way of splitting errors into substitutions, deletions and insertions
    #[arg(long, default_value = "kaldi", ignore_case = true, help_heading = "Counting")]
    #[arg(value_parser = named::<Rules>(["kaldi", "sclite", "jiwer"]))]
    rules: Rules,
    /// The costs of a substitution, a deletion and an insertion [default: those of --rules]
    #[arg(long, value_name = "S,D,I", value_parser = costs, help_heading = "Counting")]
    costs: Option<Costs>,
    /// What to do with a reference that has no hypothesis
    #[arg(long, default_value = "error", ignore_case = true, help_heading = "Counting")]
    #[arg(value_parser = named::<Missing>(["error", "skip", "empty"]), value_name = "POLICY")]
    missing: Missing,
    /// What to do with a hypothesis that has no reference
    #[arg(long, default_value = "error", ignore_case = true, help_heading = "Counting")]
    #[arg(value_parser = named::<Surplus>(["error", "skip"]), value_name = "POLICY")]
    extra: Surplus,
    /// Let `(uh)` on either side match `uh` or nothing, as `sclite -D` does
    #[arg(long, help_heading = "Counting")]
    optional_words: bool,

    #[command(flatten)]
    pub(super) breakdowns: BreakdownArgs,

    /// Show each utterance's alignment
    #[arg(long, help_heading = "Output")]
    align: bool,
    /// Show only the alignments that have errors
    #[arg(long, requires = "align", help_heading = "Output")]
    only_errors: bool,
    /// Show the N commonest substitutions, deletions and insertions
    #[arg(long, value_name = "N", help_heading = "Output")]
    confusions: Option<usize>,
    /// Show each speaker's totals, by the field `speaker` or the id up to its first `-` or `_`
    #[arg(long, help_heading = "Output")]
    pub(super) speakers: bool,
    /// Show the rate's confidence interval, which JSON and HTML always have
    #[arg(long, help_heading = "Output")]
    interval: bool,
    /// Also write a self-contained report
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub(super) html: Option<PathBuf>,
    /// Also write each utterance's counts and texts as CSV
    #[arg(long, value_name = "FILE", help_heading = "Output")]
    pub(super) csv: Option<PathBuf>,
    /// Print JSON
    #[arg(long, help_heading = "Output")]
    pub(super) json: bool,

    /// The seed of the interval and the paired test
    #[arg(long, value_name = "N", help_heading = "Resampling")]
    #[arg(default_value_t = Bootstrap::default().seed)]
    seed: u64,
    /// How many corpora they draw
    #[arg(long, value_name = "N", help_heading = "Resampling")]
    #[arg(default_value_t = Bootstrap::default().resamples)]
    resamples: usize,
    /// The share of those that an interval covers
    #[arg(long, value_name = "X", help_heading = "Resampling")]
    #[arg(default_value_t = Bootstrap::default().confidence)]
    confidence: f64,
}

impl Args {
    /// Every file that is read.
    pub(super) fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        let transcripts = self.hypotheses.iter().chain([&self.reference]);
        transcripts.chain(&self.text.spellings).chain(self.breakdowns.files())
    }

    pub(super) fn reading(&self) -> transcript::Options {
        transcript::Options {
            format: self.format,
            reference_field: self.ref_field.clone(),
            hypothesis_fields: self.hyp_field.clone(),
            group_field: self.breakdowns.group_field(),
            id_field: self.id_field.clone(),
        }
    }

    /// Everything but the syntax, which follows from the files.
    pub(super) fn scorer(&self) -> Result<Scorer> {
        let Self { rules, optional_words, missing, extra, .. } = *self;
        self.text.scorer(Options {
            rules: self.costs.map_or(Ok(rules), |costs| rules.with_costs(costs))?,
            optional_words,
            missing,
            extra,
            ..Options::default()
        })
    }

    pub(super) fn bootstrap(&self) -> Bootstrap {
        Bootstrap { seed: self.seed, resamples: self.resamples, confidence: self.confidence }
    }

    pub(super) fn view(&self) -> View {
        let terminal = console::Term::stdout().size_checked();
        View {
            interval: self.interval,
            speakers: self.speakers,
            confusions: self.confusions,
            alignments: match (self.align, self.only_errors) {
                (false, _) => Alignments::None,
                (true, true) => Alignments::Wrong,
                (true, false) => Alignments::All,
            },
            columns: terminal.map_or(View::default().columns, |(_, columns)| columns.into()),
            coloured: console::colors_enabled(),
            interface: Interface::Program,
        }
    }
}

/// Parses as the library does, while help and completions list the names.
pub(super) fn named<T>(
    names: impl IntoIterator<Item = &'static str>,
) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err: ToString> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names)
        .try_map(|name| name.parse::<T>().map_err(|cause| cause.to_string()))
}

fn costs(text: &str) -> Result<Costs> {
    let costs: Result<Vec<u32>, _> = text.split(',').map(|cost| cost.trim().parse()).collect();
    let Ok(&[substitution, deletion, insertion]) = costs.as_deref() else {
        bail!("expected three whole numbers, such as 4,3,3");
    };
    Ok(Costs { substitution, deletion, insertion })
}
