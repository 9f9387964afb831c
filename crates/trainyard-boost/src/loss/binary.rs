//! Log loss for two classes, whose scores are the logarithm of the odds of class 1.

use trainyard_base::exp::rough_exp;

use super::derivatives::{Formula, row_by_row};
use super::{Derivatives, Labels, LeafValue, Loss, Targets, labels, log_odds, log_probability};
use crate::Error;
use crate::model::Output;

pub(super) struct Binary {
    pub sigmoid: f64,
    pub positive_weight: f64,
    pub boosts_minority: bool,
}

impl Loss for Binary {
    fn names(&self) -> &'static [&'static str] {
        &["binary"]
    }

    fn output(&self) -> Output {
        Output::Binary { sigmoid: self.sigmoid }
    }

    fn parameters(&self) -> Vec<(&'static str, f64)> {
        let weighted =
            (self.positive_weight != 1.0).then_some(("scale_pos_weight", self.positive_weight));
        weighted.into_iter().chain(self.boosts_minority.then_some(("is_unbalance", 1.0))).collect()
    }

    fn labels(&self) -> Labels {
        Labels::Classes(2)
    }

    fn initial_scores(&self, targets: Targets) -> Result<Vec<f64>, Error> {
        Ok(vec![log_odds(labels::mean(targets)?) / self.sigmoid])
    }

    fn derivatives<'a>(&'a self, targets: Targets<'a>) -> Result<Box<dyn Derivatives + 'a>, Error> {
        let positives = if self.boosts_minority { labels::class_counts(targets, 2)[1] } else { 0 };
        Ok(row_by_row(self.against_rest(1, positives, targets.weights.rows), targets))
    }

    fn leaf_value(&self, _: usize) -> LeafValue {
        LeafValue::LimitedNewton
    }

    fn of_row(&self, label: f64, predictions: &[f64]) -> f64 {
        -log_probability(if label == 1.0 { predictions[0] } else { 1.0 - predictions[0] })
    }
}

impl Binary {
    /// The derivatives for a `class` that has `members` of all `rows`.
    pub fn against_rest(&self, class: usize, members: usize, rows: usize) -> Logistic {
        let (mut inside, mut outside) = (self.positive_weight, 1.0);
        if self.boosts_minority && (1..rows).contains(&members) {
            let ratio = (rows - members) as f64 / members as f64;
            (inside, outside) = (inside * ratio.max(1.0), ratio.recip().max(1.0));
        }
        Logistic { class: class as f64, sigmoid: self.sigmoid, inside, outside }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Logistic {
    class: f64,
    sigmoid: f64,
    /// The weights of the class's rows and of the others.
    inside: f64,
    outside: f64,
}

impl Formula for Logistic {
    const IS_FLAT: bool = false;

    #[inline(always)]
    fn derive(self, _: usize, score: f64, label: f64) -> (f64, f64) {
        // From the odds against the label, so that a probability near 1 loses no digits.
        let is_member = label == self.class;
        let slope = if is_member { -self.sigmoid } else { self.sigmoid };
        let pull = slope * if is_member { self.inside } else { self.outside };
        let odds = rough_exp(slope * score);
        let right = (1.0 + odds).recip();
        (pull * (odds * right), (pull * slope) * (odds * right * right))
    }
}
