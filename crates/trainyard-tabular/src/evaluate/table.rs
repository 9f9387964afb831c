//! Evaluation on a table with named columns.

use trainyard_boost::{Metric, Model, Objective};
use trainyard_hist::Alone;
use trainyard_io::table::{Options, Source};

use super::{Report, Settings};
use crate::settled::Purpose;
use crate::{Error, Examples, Note, Result, Roles};

impl Report {
    /// Evaluates a model on a table, which is read as the model's own was. The `roles` name the
    /// label and any weights, offsets and queries. A column that no tree tests may be absent.
    pub fn of_table(
        model: &Model,
        table: impl Into<Source>,
        options: &Options,
        roles: &Roles,
        settings: &Settings,
    ) -> Result<Self> {
        let importance = model.importance().into_iter().enumerate();
        let untested: Vec<_> =
            importance.filter(|(_, of)| of.count == 0).map(|(at, _)| at).collect();
        let purpose = Purpose::Validating { empty: &untested };
        let objective = Objective::of_model(model).unwrap_or(Objective::SquaredError);
        let mut examples = Examples::read_settled(
            model.schema(),
            objective,
            purpose,
            table.into(),
            options,
            roles,
            &Alone,
        )?;
        // Validation may do without training's weights, but these were asked of this very table.
        for note in examples.notes.iter() {
            if let Note::Unweighted { table, column } = note {
                return Err(Error::unfit(table.clone(), format!("there is no column {column:?}")));
            }
        }
        if let (Some(column), None) = (&roles.group, &examples.plan.group) {
            return Err(Error::unfit(
                examples.rows.file(),
                format!("there is no column {column:?}"),
            ));
        }
        examples.repeat_offsets(model.output().width());
        let is_of_queries =
            |metric: &Metric| matches!(metric, Metric::Ndcg { .. } | Metric::Map { .. });
        if roles.group.is_some() || settings.metrics.iter().any(is_of_queries) {
            examples.read_queries(&Alone)?;
        }
        let report = Self::new(model, examples.view().dataset()?, settings);
        let mut report = report.map_err(|error| examples.locate(error))?;
        report.notes.extend(examples.notes.iter().map(Note::to_string));
        Ok(report)
    }
}
