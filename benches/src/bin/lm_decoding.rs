//! Our side of the comparison of decoding with a trigram and hotwords.

use anyhow::{Result, bail};
use ndarray::Array2;
use serde::Deserialize;
use trainyard_benches::{arguments, inputs, measure};
use trainyard_ctc::score::Scorer;
use trainyard_ctc::{Scores, Vocabulary, WordScratch, WordSearch};
use trainyard_io::npy::Archive;
use trainyard_speech::{NGrams, lm};

type Search = WordSearch<NGrams>;

/// What `lm_decoding_data.py` writes.
#[derive(Deserialize)]
struct Task {
    tokens: Vec<String>,
    ids: Vec<String>,
    texts: Vec<String>,
    hotwords: Vec<Vec<String>>,
    many: Vec<String>,
}

struct Corpus {
    task: Task,
    logits: Vec<Array2<f32>>,
}

impl Corpus {
    fn load(case: &str) -> Result<Self> {
        let path = |ending| inputs().join(format!("lm-decoding-{case}.{ending}"));
        let task: Task = serde_json::from_slice(&std::fs::read(path("json"))?)?;
        let mut archive = Archive::open(path("npz"))?;
        let read = |id: &String| Ok(archive.read(id)?.into_dimensionality()?);
        let logits = task.ids.iter().map(read).collect::<Result<_>>()?;
        Ok(Self { task, logits })
    }

    /// Each utterance's text, by the search that is made for its place.
    fn decode(&self, search: impl Fn(usize) -> Result<Search>) -> Result<Vec<String>> {
        let mut scratch = WordScratch::default();
        let decode = |(index, logits): (usize, &Array2<f32>)| {
            let search = search(index)?;
            let found = search.decode_with(&mut scratch, Scores::logits(logits))?;
            Ok(search.vocabulary().text(&found[0].labels())?)
        };
        self.logits.iter().enumerate().map(decode).collect()
    }

    fn report(&self, row: &str, work: impl FnMut() -> Result<Vec<String>>) -> Result<()> {
        let (texts, cost) = measure(work);
        let (mut scorer, mut errors) = (Scorer::default(), 0);
        for (reference, text) in self.task.texts.iter().zip(texts?) {
            errors += scorer.align(reference, &text)?.counts().errors();
        }
        cost.report(row, errors);
        Ok(())
    }
}

fn main() -> Result<()> {
    let (case, contender) = arguments()?;
    let corpus = Corpus::load(&case)?;
    let (model, _) = lm::load(inputs().join("lm-decoding.arpa"))?;
    let search = Search::new(&Vocabulary::new(&corpus.task.tokens)?, Some(NGrams::new(model)))?;
    let plain = || corpus.decode(|_| Ok(search.clone()));
    // Making the hotwords ready is part of the time.
    let with = |words: &[String]| Ok(search.clone().hotwords(words.iter().map(String::as_str))?);
    match &*contender {
        "trainyard" => {
            corpus.report("trigram", plain)?;
            corpus.report("hotwords", || corpus.decode(|at| with(&corpus.task.hotwords[at])))?;
            corpus.report("many_hotwords", || {
                let search: Search = with(&corpus.task.many)?;
                corpus.decode(|_| Ok(search.clone()))
            })
        }
        "no_hotwords" => corpus.report("many_hotwords", plain),
        _ => bail!("there is no contender {contender}"),
    }
}
