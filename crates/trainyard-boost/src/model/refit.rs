//! New values for the leaves of a model's trees.

use std::ops::Range;

use ndarray::{Array2, ArrayView1, ShapeBuilder};
use trainyard_hist::Alone;

use super::{Leaf, Model, Tree};
use crate::loss::OfOutput;
use crate::{Dataset, Error, Features, Params};

/// Leaves are found for this many rows times trees at once, since each search reads all the rows.
const LEAVES_AT_ONCE: usize = 1 << 22;

/// What limits Newton's step, as the model recorded it.
struct Penalties {
    l1: f64,
    l2: f64,
    max_step: f64,
}

impl Penalties {
    fn of(model: &Model) -> Self {
        let [l1, l2] = ["lambda_l1", "lambda_l2"].map(|name| model.recorded(name).unwrap_or(0.0));
        let max_step = model.recorded("max_delta_step").filter(|&step| step > 0.0);
        Self { l1, l2, max_step: max_step.unwrap_or(f64::INFINITY) }
    }

    fn step(&self, gradient: f64, hessian: f64) -> f64 {
        let pull = (gradient.abs() - self.l1).max(0.0).copysign(-gradient);
        let stiffness = hessian + self.l2;
        if stiffness > 0.0 { (pull / stiffness).clamp(-self.max_step, self.max_step) } else { 0.0 }
    }
}

impl Model {
    /// The same splits, with leaves that are moved towards other rows, as by LightGBM's `refit`.
    ///
    /// Tree by tree, a leaf keeps the share `decay` of its value, and takes the rest from Newton's
    /// step on the rows that reach it, if any. The loss, the penalties and the learning rate are
    /// those that the model recorded. Monotone constraints and smoothing are not recorded, and so
    /// not kept.
    pub fn refit(&self, data: Dataset, decay: f64) -> Result<Self, Error> {
        if !(0.0..=1.0).contains(&decay) {
            return Err(Error::parameter("the decay", "from 0 to 1", decay.to_string()));
        }
        if self.is_forest() {
            return Err(Error::ParametersClash("refitting", "a random forest"));
        }
        let unknown = Error::ParametersClash("refitting", "an objective that the model lacks");
        let loss = Params::of_model(self).ok_or(unknown)?.make_loss();
        let checked = data.check(&*loss, &Alone)?;
        let mut derivatives = loss.derivatives(checked.targets(data.labels, &Alone))?;

        let (rows, width) = (data.labels.len(), self.output.width());
        let mut scores = data.offsets.map_or_else(|| vec![0.0; rows * width], <[f64]>::to_vec);
        let (penalties, shrinkages) = (Penalties::of(self), Vec::from_iter(self.shrinkages()));
        let (mut trees, mut reached) = (Vec::new(), Array2::default((0, 0)));
        let at_once = (LEAVES_AT_ONCE / scores.len().max(1)).max(1);
        for round in 0..self.rounds() {
            if round % at_once == 0 {
                let end = self.rounds().min(round + at_once);
                reached = self.leaves_of_rounds(round..end, data.features)?;
            }
            derivatives.start_round(round, &scores)?;
            for (output, scores) in scores.chunks_mut(rows).enumerate() {
                let index = round * width + output;
                let reached = reached.column(round % at_once * width + output);
                let mut leaves = self.trees[index].leaves().to_vec();
                let sums = sum_by_leaf(&leaves, reached, derivatives.of_output(output, scores));
                for (leaf, sums) in leaves.iter_mut().zip(sums) {
                    let [gradient, hessian] = sums.map(|sum| sum / checked.weights.scale);
                    let fresh = shrinkages[index] * penalties.step(gradient, hessian);
                    leaf.value = decay * leaf.value + (1.0 - decay) * fresh;
                }
                for (score, &leaf) in scores.iter_mut().zip(reached) {
                    *score += leaves[leaf as usize].value;
                }
                trees.push(Tree::new(self.trees[index].nodes().to_vec(), leaves)?);
            }
        }
        let model = Self::from_trees(self.schema.clone(), self.output, trees)?;
        Ok(model.with_recipe(self.recipe.clone())?)
    }

    /// Rows by trees, with each tree's column in one piece.
    fn leaves_of_rounds(&self, rounds: Range<usize>, rows: Features) -> Result<Array2<u32>, Error> {
        let mut leaves = Array2::zeros((rows.shape().rows, rounds.len() * self.output.width()).f());
        match rows {
            Features::F32(table) => self.leaf_indices_into(rounds, table, leaves.view_mut())?,
            Features::F64(table) => self.leaf_indices_into(rounds, table, leaves.view_mut())?,
            Features::Binned(_) => return Err(Error::ParametersClash("refitting", "binned rows")),
        }
        Ok(leaves)
    }
}

/// Each leaf's gradient and hessian. The rows are added in order, so threads change no bit.
fn sum_by_leaf(leaves: &[Leaf], reached: ArrayView1<u32>, derivatives: OfOutput) -> Vec<[f64; 2]> {
    let (gradients, hessians) = derivatives;
    let mut sums = vec![[0.0; 2]; leaves.len()];
    for (row, &leaf) in reached.iter().enumerate() {
        let [gradient, hessian] = &mut sums[leaf as usize];
        *gradient += f64::from(gradients[row]);
        *hessian += hessians.map_or(1.0, |hessians| hessians[row].into());
    }
    sums
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use crate::model::{Child, Leaf, Model, Node, Output, Rule, Schema, Side, Tree};
    use crate::{Dataset, Error};

    #[test]
    fn a_leaf_moves_towards_the_weighted_mean_of_its_rows() -> Result<(), Error> {
        let rule = Rule::Threshold { threshold: 0.5, missing: Side::Right };
        let (left, right) = (Child::Leaf(0), Child::Leaf(1));
        let node = Node { feature: 0, rule, left, right, gain: 1.0, unsplit: Leaf::default() };
        let leaves = [-2.0, 2.0].map(|value| Leaf { value, ..Leaf::default() });
        let mut model = Model::new(Schema::new(1), Output::SquaredError)?;
        model.push_round(vec![Tree::new(vec![node], leaves.to_vec())?])?;

        let table = array![[0.0], [0.0]];
        let data = Dataset::new(&table, &[4.0, 8.0]).weighted(&[3.0, 1.0]);
        let predictions = model.refit(data, 0.5)?.predict(&array![[0.0], [1.0]])?;
        assert_eq!(predictions, array![[1.5], [1.0]]);
        assert!(model.refit(data, f64::NAN).is_err());
        Ok(())
    }
}
