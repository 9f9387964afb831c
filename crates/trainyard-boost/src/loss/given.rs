//! Derivatives that the caller works out between rounds.

use trainyard_hist::Error as InputError;

use super::derivatives::OfOutput;
use crate::{CustomObjective, Error, Failure};

/// Stands for the caller's loss, of which only the number of outputs is known.
#[derive(Debug)]
pub(crate) struct CallersLoss {
    pub outputs: usize,
}

impl CustomObjective for CallersLoss {
    fn outputs(&self) -> usize {
        self.outputs
    }

    fn try_derivatives(
        &self,
        _: &[f64],
        _: &[f64],
        _: &mut [f32],
        _: &mut [f32],
    ) -> Result<(), Failure> {
        Err("each round needs its gradients and hessians".into())
    }

    fn loss(&self, _: f64, _: &[f64]) -> f64 {
        f64::NAN
    }
}

/// One round's derivatives, output by output, in the unit of the scaled weights.
pub(crate) struct Given {
    rows: usize,
    gradients: Vec<f32>,
    hessians: Vec<f32>,
}

impl Given {
    pub fn new(
        gradients: &[f32],
        hessians: &[f32],
        (rows, outputs): (usize, usize),
        weight_scale: f64,
    ) -> Result<Self, Error> {
        InputError::check_length("gradients", rows * outputs, gradients.len())?;
        InputError::check_length("hessians", rows * outputs, hessians.len())?;
        let scale = |&value: &f32| (f64::from(value) * weight_scale) as f32;
        // A fault that showed only at a later output would leave half a round in the scores.
        let check = |what, values: &[f32], least: f32| {
            let is_invalid = |value| !(least..=f32::MAX).contains(&scale(value));
            match values.iter().position(is_invalid) {
                Some(at) => Err(InputError::Derivative { what, row: at % rows, value: values[at] }),
                None => Ok(()),
            }
        };
        check("gradient", gradients, f32::MIN)?;
        check("hessian", hessians, 0.0)?;
        let gradients = gradients.iter().map(scale).collect();
        Ok(Self { rows, gradients, hessians: hessians.iter().map(scale).collect() })
    }

    pub fn of_output(&self, output: usize) -> OfOutput<'_> {
        let rows = output * self.rows..(output + 1) * self.rows;
        (&self.gradients[rows.clone()], Some(&self.hessians[rows]))
    }
}
