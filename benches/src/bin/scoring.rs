//! Our side of `cargo xtask compare scoring`.

use std::collections::HashMap;
use std::hash::Hash;

use anyhow::{Result, bail, ensure};
use trainyard_benches::{arguments, data, inputs, measure};
use trainyard_ctc::score::{Aligner, Error, Options, Scorer, Unit};
use trainyard_io::transcript::{self, Format};

fn main() -> Result<()> {
    let (case, _) = arguments()?;
    let Some((corpus, unit)) = case.split_once('-') else { bail!("no case is called {case}") };
    let unit: Unit = unit.trim_end_matches('s').parse()?;
    let (folder, names) = match corpus {
        "librispeech" => (
            data()?.join("transcripts/librispeech"),
            ["test-clean.ref.txt", "test-clean.rnnt.hyp.txt"],
        ),
        "earnings" => (data()?.join("transcripts/earnings21"), ["ref.txt", "rev-espnet.hyp.txt"]),
        _ => (inputs().join("scoring").join(corpus), ["ref.txt", "hyp.txt"]),
    };
    let [first, second] =
        names.map(|name| transcript::read(folder.join(name), Some(Format::Kaldi)));
    let files = [first?, second?];
    let [first_ids, second_ids] = files.each_ref().map(|file| file.utterances().map(|one| one.id));
    ensure!(first_ids.eq(second_ids), "the files must have the same ids in the same order");
    let texts: [Vec<&str>; 2] =
        files.each_ref().map(|file| file.utterances().map(|one| one.text).collect());

    let scorer = Scorer::new(Options { unit, ..Options::default() });
    let (report, cost) = measure(|| scorer.score(&texts[0], &texts[1]));
    cost.report("strings", report?.tally().counts().errors());

    match unit {
        Unit::Char => align_tokens(&texts, |text| text.chars().collect()),
        Unit::Word => {
            let mut numbers = HashMap::new();
            align_tokens(&texts, |text| {
                let number = |word| {
                    let next = numbers.len() as u32;
                    *numbers.entry(word).or_insert(next)
                };
                text.split_whitespace().map(number).collect()
            })
        }
        other => bail!("no case counts {other:?}"),
    }
}

/// Like RapidFuzz's `editops`, this keeps a list of steps for each pair.
fn align_tokens<'a, T: Eq + Hash>(
    texts: &[Vec<&'a str>; 2],
    mut split: impl FnMut(&'a str) -> Vec<T>,
) -> Result<()> {
    let pairs: Vec<_> = texts[0].iter().zip(&texts[1]).map(|(r, h)| (split(r), split(h))).collect();
    let (alignments, cost) = measure(|| {
        let mut aligner = Aligner::default();
        let alignments = pairs.iter().map(|(r, h)| Ok(aligner.align(r, h)?.ops().to_vec()));
        alignments.collect::<Result<Vec<_>, Error>>()
    });
    cost.report("tokens", alignments?.iter().flatten().filter(|op| op.is_error()).count());
    Ok(())
}
