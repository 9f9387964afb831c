//! What a model knows of its columns and classes.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use trainyard_boost::model::{self, Categories};

#[pyclass(frozen, eq, module = "trainyard._core.trees")]
#[derive(PartialEq)]
pub struct Schema(pub model::Schema);

#[pymethods]
impl Schema {
    /// Nameless columns of numbers.
    #[new]
    fn new(columns: usize) -> Self {
        Self(model::Schema::new(columns))
    }

    #[getter]
    fn columns(&self) -> usize {
        self.0.feature_count
    }

    #[getter]
    fn names(&self) -> Option<&Vec<String>> {
        self.0.feature_names.as_ref()
    }

    #[getter]
    fn classes(&self) -> Option<&Vec<String>> {
        self.0.class_names.as_ref()
    }

    #[getter]
    fn has_quoted_classes(&self) -> bool {
        self.0.has_quoted_classes
    }

    /// For each column of categories, whether they are texts, and their list unless they are codes.
    #[getter]
    fn categories(&self) -> BTreeMap<usize, (bool, Option<&[String]>)> {
        let all = self.0.categorical.iter();
        all.map(|(&column, of)| (column, (of.is_text(), of.list()))).collect()
    }

    /// Whether a table's numbers are the very values that the trees test.
    #[getter]
    fn takes_numbers(&self) -> bool {
        let are_codes = self.0.categorical.values().all(|of| *of == Categories::Codes);
        let has_times = self.0.reading.as_ref().is_some_and(|read| !read.contents.is_empty());
        are_codes && !has_times && self.0.unplaced.is_none()
    }

    /// Whether some column's categories are not their own codes.
    #[getter]
    fn has_lists(&self) -> bool {
        self.0.categorical.values().any(|of| of.list().is_some())
    }

    /// The column that holds offsets, if the model was trained with any.
    #[getter]
    fn offset(&self) -> Option<&String> {
        self.0.offset()
    }

    fn with_offset(&self, column: Option<String>) -> Self {
        let mut schema = self.0.clone();
        if schema.offset() != column.as_ref() {
            schema.reading.get_or_insert_default().offset = column;
        }
        Self(schema)
    }

    /// Whether each feature has a column among these.
    fn is_among(&self, names: Vec<String>) -> bool {
        self.0.match_columns(&names).is_ok()
    }

    fn with_names(&self, names: Option<Vec<String>>) -> Self {
        Self(model::Schema { feature_names: names, ..self.0.clone() })
    }

    fn with_classes(&self, names: Option<Vec<String>>, are_texts: bool) -> Self {
        Self(self.0.clone().with_classes(names, are_texts))
    }

    /// With these columns of categories too, given as in `categories` and matched as in LightGBM.
    fn with_categories(&self, columns: BTreeMap<usize, (bool, Option<Vec<String>>)>) -> Self {
        let mut schema = self.0.clone();
        for (column, given) in columns {
            let categories = match given {
                (_, None) => Categories::Codes,
                (true, Some(texts)) => Categories::ExactText(texts),
                (false, Some(literals)) => Categories::Literals(literals),
            };
            schema.categorical.insert(column, categories);
        }
        Self(schema)
    }

    /// With these columns' codes taken as amounts, as LightGBM takes ordered categories.
    fn without_categories(&self, columns: Vec<usize>) -> Self {
        let mut schema = self.0.clone();
        schema.categorical.retain(|column, _| !columns.contains(column));
        Self(schema)
    }
}
