//! Our side of `cargo xtask compare normalizing`.

use std::collections::BTreeMap;
use std::fs::read_to_string;

use anyhow::{Result, bail};
use trainyard_benches::{arguments, data, inputs, measure};
use trainyard_ctc::score::{Counts, Normalize, Options, Scorer};

fn main() -> Result<()> {
    let (case, _) = arguments()?;
    let Some((corpus, job)) = case.split_once('-') else { bail!("no case is called {case}") };
    let (folder, names) = match corpus {
        "librispeech" => (
            data()?.join("transcripts/librispeech"),
            ["test-clean.ref.txt", "test-clean.rnnt.hyp.txt"],
        ),
        "numbers" => (inputs().join("normalizing"), ["ref.txt", "hyp.txt"]),
        _ => (data()?.join("transcripts/earnings21"), ["ref.txt", "rev-espnet.hyp.txt"]),
    };
    let files = [read_to_string(folder.join(names[0]))?, read_to_string(folder.join(names[1]))?];
    let utterances = if corpus == "call" { 1 } else { usize::MAX };
    let [references, hypotheses] = files.each_ref().map(|file| {
        let texts = file.lines().map(|line| line.split_once(' ').map_or("", |(_, text)| text));
        Vec::from_iter(texts.take(utterances))
    });

    if job == "compounds" {
        let scorer = Scorer::new(Options { merge_compounds: true, ..Options::default() });
        let (report, cost) = measure(|| scorer.score(&references, &hypotheses));
        let Counts { substitutions, deletions, insertions, .. } = report?.tally().counts();
        cost.report("score", format!("{substitutions} {deletions} {insertions}"));
        return Ok(());
    }
    let table = read_to_string(inputs().join("normalizing/normalizer.json"))?;
    let table: BTreeMap<String, String> = serde_json::from_str(&table)?;
    let options = Options { normalize: Normalize::Whisper, ..Options::default() };
    let scorer = Scorer::new(options).with_spellings(table)?;
    let (report, cost) = measure(|| scorer.score(&references, &hypotheses));
    cost.report("score", report?.tally().counts().errors());

    let texts = || references.iter().chain(&hypotheses);
    let (normalized, cost) = measure(|| Vec::from_iter(texts().map(|text| scorer.normalize(text))));
    cost.report("normalize", crc32fast::hash(normalized.join("\n").as_bytes()));
    Ok(())
}
