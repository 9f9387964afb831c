//! Aligning a faulty text, against the strict search on the exact one.

use anyhow::{Result, ensure};
use ndarray::Array2;
use serde::Deserialize;
use trainyard_benches::{arguments, inputs, measure};
use trainyard_ctc::{Matching, Scores, Vocabulary, WordSpan, WordTime};

/// A tenth of a second.
const NEAR_FRAMES: usize = 5;

#[derive(Deserialize)]
struct Texts {
    tokens: Vec<String>,
    exact: String,
    faulty: String,
    /// For each word of the faulty text, its place in the exact one.
    places: Vec<Option<usize>>,
}

fn is_near(time: &Option<WordTime>, truth: &WordSpan) -> bool {
    time.as_ref().is_some_and(|time| {
        time.frames.start.abs_diff(truth.frames.start) <= NEAR_FRAMES
            && time.frames.end.abs_diff(truth.frames.end) <= NEAR_FRAMES
    })
}

fn share(verdicts: impl Iterator<Item = bool>) -> f64 {
    let verdicts = Vec::from_iter(verdicts);
    verdicts.iter().filter(|&&is_right| is_right).count() as f64 / verdicts.len() as f64
}

fn main() -> Result<()> {
    let (case, contender) = arguments()?;
    let path = inputs().join(format!("aligning-{case}.json"));
    let texts: Texts = serde_json::from_slice(&std::fs::read(&path)?)?;
    let logits: Array2<f32> = ndarray_npy::read_npy(path.with_extension("npy"))?;
    let (vocabulary, scores) = (Vocabulary::new(&texts.tokens)?, Scores::logits(&logits));
    let strict = || vocabulary.align(scores, &texts.exact);
    if contender == "exact" {
        // Its times are what the others are held to.
        let (found, cost) = measure(strict);
        let covered: usize = found?.iter().map(|word| word.frames.len()).sum();
        cost.report("spoken", 1.0);
        cost.report("unspoken", 1.0);
        cost.report("exact_text", covered as f64);
        return Ok(());
    }

    let align = |text| measure(|| vocabulary.align_text(scores, text, Matching::Tolerant));
    let ((faulty, cost), (exact, exact_cost)) = (align(&texts.faulty), align(&texts.exact));
    let (faulty, exact, truth) = (faulty?.words, exact?, strict()?);
    ensure!(faulty.len() == texts.places.len(), "words were lost");
    let words = || faulty.iter().zip(&texts.places);
    let spoken = words().filter_map(|(word, place)| Some((word, &truth[(*place)?])));
    cost.report("spoken", share(spoken.map(|(word, truth)| is_near(&word.time, truth))));
    let unspoken = words().filter(|(_, place)| place.is_none());
    cost.report("unspoken", share(unspoken.map(|(word, _)| word.time.is_none())));
    let covered: usize = exact.spoken().map(|(_, time)| time.frames.len()).sum();
    exact_cost.report("exact_text", covered as f64);
    Ok(())
}
