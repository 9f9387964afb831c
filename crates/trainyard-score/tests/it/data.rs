//! Real transcripts, against the counts that the real tools gave.

use std::collections::BTreeMap;
use std::path::PathBuf;

use trainyard_io::transcript::{self, Format};
use trainyard_score::{Bootstrap, Options, Report, Scorer, Syntax, Transcript, Unit};

use crate::oracle::{TOOLS, rules};
use crate::{counts, split};

fn path(name: &str) -> PathBuf {
    let folder = std::env::var_os("TRAINYARD_DATA").expect("TRAINYARD_DATA is not set");
    PathBuf::from(folder).join("transcripts").join(name)
}

/// A row of a table of expected counts, by column name.
struct Row(BTreeMap<String, String>);

impl Row {
    fn number(&self, column: &str) -> u64 {
        self.0[column].parse().unwrap()
    }

    fn split(&self, prefix: &str) -> [u64; 3] {
        ["sub", "del", "ins"].map(|kind| self.number(&format!("{prefix}{kind}")))
    }

    fn options(&self) -> Options {
        let tool = &self.0["tool"];
        Options {
            rules: rules(tool.replace("compute-wer", "kaldi").trim_end_matches(" -D")),
            unit: self.0.get("unit").map_or(Unit::Word, |unit| unit.parse().unwrap()),
            optional_words: tool.ends_with("-D"),
            ..Options::default()
        }
    }
}

fn table(name: &str, rows: usize) -> Vec<Row> {
    let text = std::fs::read_to_string(path(name)).unwrap();
    let mut lines = text.lines().map(|line| line.split('\t').map(String::from));
    let header = lines.next().unwrap();
    let table: Vec<Row> = lines.map(|cells| Row(header.clone().zip(cells).collect())).collect();
    assert_eq!(table.len(), rows);
    table
}

struct Corpus([transcript::Transcript; 2]);

impl Corpus {
    fn read(reference: &str, hypothesis: &str) -> Self {
        let format = if reference.ends_with(".trn") { Format::Trn } else { Format::Kaldi };
        Self(
            [reference, hypothesis].map(|name| transcript::read(path(name), Some(format)).unwrap()),
        )
    }

    fn score(&self, options: Options) -> Report<'_> {
        let syntax = if self.0[0].format() == Format::Trn { Syntax::Trn } else { Syntax::Plain };
        let options = Options { reference_syntax: syntax, hypothesis_syntax: syntax, ..options };
        let [references, hypotheses] = self.0.each_ref().map(|file| {
            file.utterances().map(|one| Transcript { id: one.id, text: one.text, line: one.line })
        });
        Scorer::new(options).score_by_id(references, hypotheses).unwrap()
    }

    /// Checks each utterance that a table lists, scoring once for each tool.
    fn check_utterances(&self, rows: &[Row], id_column: &str) {
        let mut reports = BTreeMap::new();
        for row in rows {
            let report = reports.entry(&row.0["tool"]).or_insert_with(|| self.score(row.options()));
            let found = report.utterances().iter().find(|one| one.id == Some(&row.0[id_column]));
            let counts = found.unwrap().alignment.counts();
            assert_eq!(split(counts), row.split(""), "{:?}", row.0);
            match row.0.contains_key("correct") {
                true => assert_eq!(counts.hits, row.number("correct")),
                false => assert_eq!(counts.reference_length(), row.number("ref_len")),
            }
        }
    }
}

fn earnings() -> Corpus {
    Corpus::read("earnings21/ref.txt", "earnings21/rev-espnet.hyp.txt")
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn every_tie_breaks_as_in_each_tool() {
    for row in table("ties.tsv", 3000) {
        for tool in TOOLS {
            let options = Options { rules: rules(tool), ..Options::default() };
            let counts = counts(options, &row.0["ref"], &row.0["hyp"]);
            assert_eq!(split(counts), row.split(&format!("{tool}_")), "{tool} {:?}", row.0);
        }
    }
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn every_total_equals_the_tools() {
    for row in table("TOTALS.tsv", 13) {
        let tally = Corpus::read(&row.0["ref"], &row.0["hyp"]).score(row.options()).tally();
        assert_eq!(tally.utterances(), row.number("utterances"));
        assert_eq!(tally.counts().reference_length(), row.number("ref_len"), "{:?}", row.0);
        // jiwer cuts long inputs in two, and then no longer follows its own tie rule.
        if row.0["tool"] == "jiwer" && row.0["ref"].starts_with("earnings") {
            assert_eq!(tally.counts().errors(), row.split("").iter().sum::<u64>());
        } else {
            assert_eq!(split(tally.counts()), row.split(""), "{:?}", row.0);
        }
    }
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn every_call_and_alternation_equals_the_tools() {
    earnings().check_utterances(&table("earnings21/per-call.tsv", 47), "call");
    Corpus::read("sclite/alternations.ref.trn", "sclite/alternations.hyp.trn")
        .check_utterances(&table("sclite/alternations.counts.tsv", 28), "id");
}

/// The total is RapidFuzz's Levenshtein distance, summed over the calls.
#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn the_calls_align_by_character() {
    let corpus = earnings();
    let report = corpus.score(Options { unit: Unit::Char, ..Options::default() });
    assert_eq!(report.tally().counts().errors(), 228_236);
    for pair in report.utterances().iter().flat_map(|one| one.alignment.pairs()) {
        assert_eq!(pair.op.is_error(), pair.reference != pair.hypothesis);
    }
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn librispeech_prints_as_in_kaldi_and_the_language_model_helps() {
    let corpora = ["rnnt", "rnnt-nnlm"].map(|system| {
        let hypothesis = format!("librispeech/test-clean.{system}.hyp.txt");
        Corpus::read("librispeech/test-clean.ref.txt", &hypothesis)
    });
    let [first, second] = corpora.each_ref().map(|corpus| corpus.score(Options::default()));
    assert_eq!(
        first.to_string(),
        "%WER 3.65 [ 1921 / 52576, 195 ins, 225 del, 1501 sub ]\n\
         %SER 39.81 [ 1043 / 2620 ]\n\
         Scored 2620 sentences, 0 not present in hyp."
    );
    assert_eq!(first.tally_by(|utterance| utterance.speaker()).len(), 40);
    let interval = first.interval(Bootstrap::default()).unwrap().unwrap();
    assert!((0.033..0.036).contains(&interval.low) && (0.037..0.040).contains(&interval.high));
    let comparison = first.compare(&second, Bootstrap::default()).unwrap().unwrap();
    assert_eq!(comparison.difference, (1467.0 - 1921.0) / 52576.0);
    assert!(comparison.p_value < 0.001 && comparison.interval.high < 0.0);
}
