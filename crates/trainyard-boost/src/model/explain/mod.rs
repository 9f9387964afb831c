//! Exact SHAP values and interaction values.
//!
//! Let each feature be known with the chance `t`. A row follows its own way at splits of known
//! features, and at the others goes both ways, in the shares of the training rows. A feature's
//! SHAP value is the rate at which the expected score grows with its chance, integrated over `t`
//! from 0 to 1. That is a polynomial, so a few [`points`] give it exactly.
//!
//! At a split whose first way has the `share`, the row takes that way with the chance
//! `share + pull * known`. The `pull` is `1 - share` if the row goes that way, `-share` if not, and
//! zero if it failed an earlier test of the same feature. Only the pull depends on the row, and
//! only `known` on the point. One walk carries the chance to reach each split down, and each
//! split's expected value up. The split gives its feature
//! `pull * Σ reach * rate * (first way's expected value - second way's)`.
//!
//! All of these are chances and weighted means, so deep trees lose no precision.

mod group;
mod job;
mod pairs;
mod plan;
mod points;
mod row;

use std::ops::RangeBounds;
use std::sync::Arc;

use ndarray::{Array2, Array4, ArrayViewMut2, ArrayViewMut4};
use trainyard_hist::{Table, Value};

use super::predict::check_shape;
use super::{Error, Model};
use crate::memory;
use job::{Job, Memory};
pub(super) use plan::Plan;

const VALUES: &str = "SHAP values";
const INTERACTIONS: &str = "interaction values";

impl Model {
    /// Each feature's part in each row's raw scores, from the trees of `rounds` (`..` for all).
    ///
    /// As in LightGBM's `pred_contrib`, a row holds for each output a value for each feature and
    /// then the expected value. These add up to the output's raw score.
    ///
    /// ```
    /// use trainyard_boost::{Dataset, Params};
    ///
    /// let table = ndarray::Array2::from_shape_fn((400, 2), |(row, column)| (row >> column & 1) as f32);
    /// let labels: Vec<f64> = table.column(0).iter().map(|&x| f64::from(10.0 * x)).collect();
    /// let model = Params::default().fit(Dataset::new(&table, &labels))?;
    /// let values = model.shap_values(.., &ndarray::array![[1.0, 0.0]])?;
    /// assert_eq!(values.mapv(f64::round), ndarray::array![[5.0, 0.0, 5.0]]);
    /// # Ok::<(), trainyard_boost::Error>(())
    /// ```
    pub fn shap_values<'a, T: Value>(
        &self,
        rounds: impl RangeBounds<usize>,
        table: impl Into<Table<'a, T>>,
    ) -> Result<Array2<f64>, Error> {
        let table = table.into();
        self.schema.check_width(table.shape().columns)?;
        let job = self.explaining(rounds)?;
        let (rows, columns) = (table.shape().rows, self.shap_columns());
        let zeros = memory::zeros(VALUES, rows, columns)?;
        let mut values = Array2::from_shape_vec((rows, columns), zeros).expect("the sizes agree");
        job.explain(table, values.view_mut(), Memory::Zeros);
        Ok(values)
    }

    /// Writes [`Model::shap_values`] over `values`, which may have any memory order.
    pub fn shap_values_into<'a, T: Value>(
        &self,
        rounds: impl RangeBounds<usize>,
        table: impl Into<Table<'a, T>>,
        values: ArrayViewMut2<'_, f64>,
    ) -> Result<(), Error> {
        let table = table.into();
        self.schema.check_width(table.shape().columns)?;
        check_shape(VALUES, values.shape(), &[table.shape().rows, self.shap_columns()])?;
        self.explaining(rounds)?.explain(table, values, Memory::Anything);
        Ok(())
    }

    /// Writes one row of [`Model::shap_values`], with the same bits, on the calling thread.
    pub fn shap_values_row<T: Value>(
        &self,
        rounds: impl RangeBounds<usize>,
        row: &[T],
        values: &mut [f64],
    ) -> Result<(), Error> {
        self.schema.check_width(row.len())?;
        check_shape(VALUES, &[values.len()], &[self.shap_columns()])?;
        let job = self.explaining(rounds)?;
        values.fill(0.0);
        job.explain_row(|column| row[column].into(), values.into(), &mut Default::default());
        Ok(())
    }

    /// The length of a row of [`Model::shap_values`]: outputs times one more than the features.
    pub fn shap_columns(&self) -> usize {
        self.output.width().saturating_mul(self.schema.feature_count + 1)
    }

    /// Each output's mean raw score over the training rows, from which SHAP values count.
    pub fn expected_values(&self, rounds: impl RangeBounds<usize>) -> Result<Vec<f64>, Error> {
        let job = self.explaining(rounds)?;
        Ok((0..self.output.width()).map(|output| job.expected(output)).collect())
    }

    /// SHAP interaction values, as rows by outputs by features by features.
    ///
    /// As in the `shap` package, each matrix is symmetric, with half of a pair's effect on either
    /// side and the main effects on the diagonal. A feature's line adds up to its SHAP value.
    pub fn shap_interactions<'a, T: Value>(
        &self,
        rounds: impl RangeBounds<usize>,
        table: impl Into<Table<'a, T>>,
    ) -> Result<Array4<f64>, Error> {
        let table = table.into();
        self.schema.check_width(table.shape().columns)?;
        let job = self.explaining(rounds)?;
        let shape = self.interaction_shape(table.shape().rows);
        let per_row = shape[1..].iter().fold(1, |size: usize, &side| size.saturating_mul(side));
        let zeros = memory::zeros(INTERACTIONS, shape[0], per_row)?;
        // Even without rows, an array's other sides must have a product that can be addressed.
        let too_large =
            |_| Error::OutOfMemory { what: format!("the {INTERACTIONS}"), bytes: usize::MAX };
        let mut values = Array4::from_shape_vec(shape, zeros).map_err(too_large)?;
        job.explain_pairs(table, values.view_mut(), Memory::Zeros);
        Ok(values)
    }

    /// Writes [`Model::shap_interactions`] over `values`, which may have any memory order.
    pub fn shap_interactions_into<'a, T: Value>(
        &self,
        rounds: impl RangeBounds<usize>,
        table: impl Into<Table<'a, T>>,
        values: ArrayViewMut4<'_, f64>,
    ) -> Result<(), Error> {
        let table = table.into();
        self.schema.check_width(table.shape().columns)?;
        check_shape(INTERACTIONS, values.shape(), &self.interaction_shape(table.shape().rows))?;
        self.explaining(rounds)?.explain_pairs(table, values, Memory::Anything);
        Ok(())
    }

    fn interaction_shape(&self, rows: usize) -> [usize; 4] {
        [rows, self.output.width(), self.schema.feature_count, self.schema.feature_count]
    }

    fn explaining(&self, rounds: impl RangeBounds<usize>) -> Result<Job<'_>, Error> {
        let trees = self.trees_of(rounds)?;
        if self.engines.plan.get().is_none() {
            let what = || "the trees' layout for explanations".to_owned();
            memory::check_room(what, memory::bytes_of(&self.trees))?;
        }
        let plan = self.engines.plan.get_or_init(|| Arc::new(Plan::new(&self.trees)));
        plan.check(trees.clone())?;
        Ok(Job { model: self, plan, trees })
    }
}
