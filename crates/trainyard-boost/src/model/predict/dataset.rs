//! Raw scores for labelled rows, and those rows' parts.

use ndarray::{Array2, ShapeBuilder};

use crate::{Dataset, Error, Features, Model, memory};

/// What a [`Dataset`] was made from.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the methods of `Dataset` describe them")]
pub struct DatasetParts<'a> {
    pub features: Features<'a>,
    pub labels: &'a [f64],
    pub weights: Option<&'a [f64]>,
    pub offsets: Option<&'a [f64]>,
    pub queries: Option<&'a [usize]>,
}

impl<'a> Dataset<'a> {
    /// What it was made from.
    pub fn parts(self) -> DatasetParts<'a> {
        let Self { features, labels, weights, offsets, queries, .. } = self;
        DatasetParts { features, labels, weights, offsets, queries }
    }
}

impl Model {
    /// Raw scores as rows by outputs, stored output by output as
    /// [`Params::measure`](crate::Params::measure) takes them. Binned rows are refused.
    pub fn raw_scores_by_output(&self, features: Features<'_>) -> Result<Array2<f64>, Error> {
        let (rows, outputs) = (features.shape().rows, self.output.width());
        let zeros = memory::zeros("scores", rows, outputs)?;
        let mut scores =
            Array2::from_shape_vec((rows, outputs).f(), zeros).expect("the sizes agree");
        match features {
            Features::F32(table) => {
                self.add_raw_scores(0..self.rounds(), table, scores.view_mut())?
            }
            Features::F64(table) => {
                self.add_raw_scores(0..self.rounds(), table, scores.view_mut())?
            }
            Features::Binned(_) => return Err(Error::parameter("the rows", "raw values", "bins")),
        }
        Ok(scores)
    }
}
