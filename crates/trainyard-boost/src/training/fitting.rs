//! The labels and weights that the loss is minimised on, where they are not those that are measured.

use trainyard_hist::Error as InputError;

use crate::exact::Weights;
use crate::loss::{Labels, Loss, Targets, class_shares};
use crate::model::Output;
use crate::{ClassWeights, Error, Params};

pub(crate) struct Fitting {
    roots: Option<Vec<f64>>,
    weights: Option<Weights>,
}

impl Fitting {
    pub fn new(params: &Params, loss: &dyn Loss, targets: Targets) -> Result<Self, Error> {
        let root = |label: &f64| label.abs().sqrt().copysign(*label);
        let is_root = matches!(loss.output(), Output::OfRoot(_));
        let roots = is_root.then(|| targets.labels.iter().map(root).collect());
        let of_class = match (&params.loss.class_weights, loss.labels()) {
            (ClassWeights::Equal, _) => return Ok(Self { roots, weights: None }),
            (ClassWeights::Balanced, Labels::Classes(count)) => {
                let shares = class_shares(targets, count);
                let present = shares.iter().filter(|&&share| share > 0.0).count() as f64;
                let weight = |share: f64| if share > 0.0 { (share * present).recip() } else { 0.0 };
                shares.into_iter().map(weight).collect()
            }
            (ClassWeights::List(weights), Labels::Classes(count)) => {
                InputError::check_length("class weights", count, weights.len())?;
                weights.clone()
            }
            _ => {
                return Err(Error::Unsupported {
                    objective: loss.names()[0].into(),
                    with: "class weights",
                });
            }
        };
        let weigh =
            |(row, &label): (usize, &f64)| targets.weights.at(row) * of_class[label as usize];
        let values: Vec<_> = targets.labels.iter().enumerate().map(weigh).collect();
        let mut weights = Weights::new(Some(&values), values.len(), targets.cluster);
        weights.scale *= targets.weights.scale;
        InputError::check_not_empty(targets.weights.rows, weights.rows)?;
        Ok(Self { roots, weights: Some(weights) })
    }

    pub fn apply<'a>(&'a self, measured: Targets<'a>) -> Targets<'a> {
        let labels = self.roots.as_deref().unwrap_or(measured.labels);
        Targets { labels, weights: self.weights.as_ref().unwrap_or(measured.weights), ..measured }
    }
}
