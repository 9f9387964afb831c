//! A model that takes values by name, for a service to keep.

mod row;

use std::collections::HashMap;
use std::sync::Arc;

use ndarray::{Array, Array2, Array4, Axis, RemoveAxis};
use trainyard_base::spelling;
use trainyard_boost::Model;
use trainyard_boost::model::Error as ModelError;
use trainyard_io::table::{Known, Options, Source, Spelling};
use trainyard_io::{Place, Position};

pub use self::row::Value;
use crate::coder::{self, Coder};
use crate::lists::Placer;
use crate::predict::{self, Extras, Request, Scores, apply_link, feature_name};
use crate::{Coded, Error, Notes, Result};

/// What a model predicts for a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Predictions<Values = Array2<f64>> {
    /// As from the [`Model`]'s method of the same name. Predictions are rows by outputs.
    pub values: Values,
    /// What there is to say of the table.
    pub notes: Notes,
}

/// A model with all that it takes to read its cells. It is `Send + Sync`.
#[derive(Clone, Debug)]
pub struct Predictor {
    model: Model,
    coder: Arc<Coder>,
    spelling: Spelling,
    /// The features by name, and by the loose form of each name that shares it with no other.
    by_name: HashMap<String, usize>,
    by_loose_name: HashMap<String, Option<usize>>,
    placer: Option<Placer>,
    categorical: Vec<String>,
}

impl Predictor {
    /// Prepares a model. The features of one without names are `Column_0`, `Column_1` and so on.
    pub fn new(model: Model) -> Self {
        let (coder, schema) = (Coder::for_model(&model), model.schema());
        let named: Vec<usize> = match &schema.feature_names {
            Some(names) => (0..names.len()).collect(),
            None => coder.needed().into(),
        };
        let by_name: HashMap<_, _> =
            named.into_iter().map(|at| (feature_name(&model, at), at)).collect();
        let mut by_loose_name = HashMap::new();
        for (name, &feature) in &by_name {
            let entry = by_loose_name.entry(spelling::column(name));
            entry.and_modify(|shared| *shared = None).or_insert(Some(feature));
        }
        let known = Known { conventions: coder::conventions(schema), ..Known::default() };
        Self {
            coder: coder.into(),
            spelling: Spelling::new(&Options { known: Some(known), ..Options::default() }),
            by_name,
            by_loose_name,
            placer: schema.unplaced.as_ref().map(Placer::new),
            categorical: Vec::new(),
            model,
        }
    }

    /// Names the columns that pandas had as categories when LightGBM trained the model. That is
    /// needed only where a row or table leaves it in doubt, which is an error.
    pub fn with_categorical(mut self, columns: &[&str]) -> Result<Self> {
        let missing = |name: &str| misfit(ModelError::MissingColumn(name.into()));
        let features = columns.iter().map(|name| self.find(name).ok_or_else(|| missing(name)));
        let mut features = features.collect::<Result<Vec<_>>>()?;
        features.sort_unstable();
        if let Some(placer) = &mut self.placer {
            placer.tell(&features, &row_place())?;
            self.categorical = columns.iter().map(|&name| name.to_owned()).collect();
        }
        Ok(self)
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Predicts all rows of a table; see [`Request`].
    pub fn predict(&self, table: impl Into<Source>) -> Result<Predictions> {
        self.predict_with(
            table,
            &Request { categorical: self.categorical.clone(), ..Request::default() },
        )
    }

    /// Like [`predict`](Self::predict), for a table that needs a request of its own.
    pub fn predict_with(&self, table: impl Into<Source>, request: &Request) -> Result<Predictions> {
        let link = self.model.output();
        let empty = Array2::zeros((0, link.width()));
        self.collect(table.into(), request, Extras::default(), empty, |mut scores| {
            if !request.raw {
                apply_link(link, &mut scores.raw);
            }
            Some(scores.raw)
        })
    }

    /// [`Model::shap_values`] for all rows of a table.
    pub fn shap_values(&self, table: impl Into<Source>, request: &Request) -> Result<Predictions> {
        let extras = Extras { shap_values: true, ..Extras::default() };
        let empty = Array2::zeros((0, self.model.shap_columns()));
        self.collect(table.into(), request, extras, empty, |scores| scores.shap_values)
    }

    /// [`Model::shap_interactions`] for all rows of a table.
    pub fn shap_interactions(
        &self,
        table: impl Into<Source>,
        request: &Request,
    ) -> Result<Predictions<Array4<f64>>> {
        let extras = Extras { interactions: true, ..Extras::default() };
        let no_rows = Array2::<f64>::zeros((0, self.model.schema().feature_count));
        let empty =
            self.model.shap_interactions(.., &no_rows).map_err(trainyard_boost::Error::from)?;
        self.collect(table.into(), request, extras, empty, |scores| scores.interactions)
    }

    /// [`Model::leaf_indices`] for all rows of a table.
    pub fn leaf_indices(
        &self,
        table: impl Into<Source>,
        request: &Request,
    ) -> Result<Predictions<Array2<u32>>> {
        let extras = Extras { leaves: true, ..Extras::default() };
        let empty = Array2::zeros((0, self.model.trees().len()));
        self.collect(table.into(), request, extras, empty, |scores| scores.leaves)
    }

    /// Appends what `take` finds in each chunk to `values`.
    fn collect<A: Clone, D: RemoveAxis>(
        &self,
        table: Source,
        request: &Request,
        extras: Extras,
        mut values: Array<A, D>,
        take: impl Fn(Scores) -> Option<Array<A, D>>,
    ) -> Result<Predictions<Array<A, D>>> {
        let (request, mut notes) = (Request { extras, ..request.clone() }, Notes::default());
        for scores in predict::open(&self.model, self.coder.clone(), table, &request)?.1 {
            let mut scores = scores?;
            notes.append(std::mem::take(&mut scores.notes));
            let chunk = take(scores).expect("the request asked for it");
            values.append(Axis(0), chunk.view()).expect("every chunk has the model's shape");
        }
        Ok(Predictions { values, notes })
    }

    /// A table's rows, a chunk at a time, as the values that the trees test. This is the way to
    /// give a table to any other method of the [`Model`].
    pub fn coded_chunks(
        &self,
        table: impl Into<Source>,
        request: &Request,
    ) -> Result<impl Iterator<Item = Result<Coded>> + Send> {
        let chunks = predict::open_coded(&self.model, self.coder.clone(), table.into(), request)?.1;
        Ok(chunks.map(|chunk| Ok(chunk?.0)))
    }
}

fn row_place() -> Place {
    Place { path: "the row".into(), position: Position::File }
}

fn misfit(cause: ModelError) -> Error {
    Error::Model { place: row_place(), cause }
}
