//! How far a model's numbers are from the labels.

use serde::Serialize;

use super::outcomes::{self, Outcome};

const BINS: usize = 40;

/// Residuals are labels less predictions.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Residuals {
    /// The ends of the histogram. Strays beyond them count in its outer bins.
    pub range: [f64; 2],
    /// Each bin's share of the weight.
    pub histogram: Vec<f64>,
    /// The share of the weight whose label is at most its prediction. A quantile aims at its own.
    pub coverage: f64,
    pub calibration: Vec<Outcome>,
    #[serde(skip)]
    pub sample: Vec<Outcome>,
}

impl Residuals {
    pub fn new(sorted: &[Outcome], sample: Vec<Outcome>) -> Self {
        let residual = |outcome: &Outcome| outcome.label - outcome.prediction;
        let [low, high] = outcomes::central_range(sorted.iter().map(residual));
        let (total, mut histogram) = (outcomes::total_weight(sorted), vec![0.0; BINS]);
        for outcome in sorted {
            let bin = ((residual(outcome) - low) / (high - low) * BINS as f64) as usize;
            histogram[bin.min(BINS - 1)] += outcome.weight / total;
        }
        let covered = sorted.iter().filter(|outcome| outcome.label <= outcome.prediction);
        let coverage = covered.fold(0.0, |sum, outcome| sum + outcome.weight) / total;
        Self {
            range: [low, high],
            histogram,
            coverage,
            calibration: outcomes::calibration(sorted),
            sample,
        }
    }
}

/// A ranker's scores by the rows' relevance.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Grades {
    /// The mean score at each label.
    pub means: Vec<Outcome>,
    #[serde(skip)]
    pub sample: Vec<Outcome>,
}

impl Grades {
    pub fn new(mut outcomes: Vec<Outcome>, sample: Vec<Outcome>) -> Self {
        outcomes.sort_by(|a, b| a.label.total_cmp(&b.label));
        let grades = outcomes.chunk_by(|a, b| a.label == b.label);
        let means = grades.map(|grade| Outcome { label: grade[0].label, ..outcomes::mean(grade) });
        Self { means: means.collect(), sample }
    }
}
