//! How well a model tells classes apart.

use ndarray::ArrayView2;
use serde::Serialize;

use super::outcomes::{self, Outcome};

/// A curve keeps a point where it has moved by this share of an axis.
const RESOLUTION: f64 = 1.0 / 250.0;
/// The confusion table takes the rarer classes beyond these together.
const MOST_CONFUSED: usize = 20;

/// One class against the others.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Separation {
    /// The weight of the class, and of the others.
    pub positives: f64,
    pub negatives: f64,
    /// By falling threshold. Rows at the threshold are taken for the class.
    pub curve: Vec<Cut>,
    /// By rising round threshold. Rows above it are taken for the class, as in the error rate.
    #[serde(skip)]
    pub choices: Vec<Cut>,
    pub calibration: Vec<Outcome>,
}

/// The weight that a threshold takes for the class.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(super) struct Cut {
    pub threshold: f64,
    pub true_positives: f64,
    pub false_positives: f64,
}

impl Cut {
    pub fn precision(self) -> f64 {
        self.true_positives / (self.true_positives + self.false_positives)
    }

    fn add(&mut self, outcomes: &[Outcome]) {
        for outcome in outcomes {
            self.true_positives += outcome.weight * outcome.label;
            self.false_positives += outcome.weight * (1.0 - outcome.label);
        }
    }
}

impl Separation {
    pub fn new(sorted: &[Outcome]) -> Self {
        let mut all = Cut::default();
        outcomes::ties(sorted).rev().for_each(|tied| all.add(tied));
        let (mut cut, mut curve) = (Cut::default(), Vec::<Cut>::new());
        for tied in outcomes::ties(sorted).rev() {
            cut.threshold = tied[0].prediction;
            cut.add(tied);
            let is_apart = |kept: &Cut| {
                cut.true_positives - kept.true_positives > RESOLUTION * all.true_positives
                    || cut.false_positives - kept.false_positives > RESOLUTION * all.false_positives
                    || (cut.precision() - kept.precision()).abs() > RESOLUTION
            };
            // The newest point always stands last, so that a long jump starts where it should.
            if let [.., kept, newest] = &mut curve[..]
                && !is_apart(kept)
            {
                *newest = cut;
            } else {
                curve.push(cut);
            }
        }
        Self {
            positives: all.true_positives,
            negatives: all.false_positives,
            curve,
            choices: choices(sorted),
            calibration: outcomes::calibration(sorted),
        }
    }
}

/// Each hundredth, and finer steps as far down as a rare class's predictions go.
fn choices(sorted: &[Outcome]) -> Vec<Cut> {
    let median = sorted.get(sorted.len() / 2).map_or(0.0, |outcome| outcome.prediction);
    let fine = [1e5, 1e4, 1e3].into_iter().filter(|parts| median < 10.0 / parts);
    let fine = fine.flat_map(|parts| (1..10).map(move |step| f64::from(step) / parts));
    let thresholds = fine.chain((1..100).map(|step| f64::from(step) / 100.0));
    let (mut cut, mut rest, mut cuts) = (Cut::default(), sorted, Vec::new());
    for threshold in thresholds.rev() {
        let (below, above) = rest.split_at(rest.partition_point(|one| one.prediction <= threshold));
        outcomes::ties(above).rev().for_each(|tied| cut.add(tied));
        cuts.push(Cut { threshold, ..cut });
        rest = below;
    }
    cuts.reverse();
    cuts
}

/// The weight of each true class (a line) by the likeliest class (a column).
#[derive(Clone, Debug, Serialize)]
pub(super) struct Confusion {
    /// `None` stands for all the others.
    pub classes: Vec<Option<String>>,
    pub weights: Vec<Vec<f64>>,
}

impl Confusion {
    pub fn of_two(names: &[String], separation: &Separation) -> Self {
        let even = separation.choices.iter().find(|cut| cut.threshold == 0.5);
        let even = even.expect("a half is among the hundredths");
        let weights = vec![
            vec![separation.negatives - even.false_positives, even.false_positives],
            vec![separation.positives - even.true_positives, even.true_positives],
        ];
        Self { classes: names.iter().cloned().map(Some).collect(), weights }
    }

    pub fn of_many(
        names: &[String],
        probabilities: ArrayView2<f64>,
        labels: &[f64],
        weight_of: impl Fn(usize) -> f64,
    ) -> Self {
        let shown = commonest(names.len(), MOST_CONFUSED, labels, &weight_of);
        let mut classes: Vec<_> = shown.iter().map(|&class| Some(names[class].clone())).collect();
        classes.extend((shown.len() < names.len()).then_some(None));
        let place = |class: usize| shown.binary_search(&class).unwrap_or(shown.len());
        let mut weights = vec![vec![0.0; classes.len()]; classes.len()];
        for (row, of_row) in probabilities.rows().into_iter().enumerate() {
            weights[place(labels[row] as usize)][place(crate::predict::likeliest(of_row))] +=
                weight_of(row);
        }
        Self { classes, weights }
    }
}

/// At most `most` of the classes, those of the greatest weight, in the model's order.
pub(super) fn commonest(
    classes: usize,
    most: usize,
    labels: &[f64],
    weight_of: impl Fn(usize) -> f64,
) -> Vec<usize> {
    let mut weights = vec![0.0; classes];
    labels.iter().enumerate().for_each(|(row, &label)| weights[label as usize] += weight_of(row));
    let mut chosen: Vec<usize> = (0..classes).collect();
    chosen.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    chosen.truncate(most);
    chosen.sort_unstable();
    chosen
}
