//! The report as text, and the wording that the page shares.

use std::fmt;

use trainyard_base::terminal::{Align, brief, write_table};

use super::Report;

impl Report {
    pub(super) fn overview(&self) -> String {
        let queries = self.queries.map(|count| format!(" in {count} queries")).unwrap_or_default();
        let weights = if self.is_weighted { ", weighted" } else { "" };
        let offsets = if self.has_offsets { ", with offsets" } else { "" };
        format!("{} rows{queries}{weights}{offsets}; objective {}", self.rows, self.objective)
    }
}

pub(super) fn metric_value(value: &f64) -> String {
    if value.is_nan() { "n/a".into() } else { brief(*value) }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let titles = [
            ("metric", Align::Left),
            ("model", Align::Right),
            ("constant", Align::Right),
            ("better is", Align::Left),
        ];
        let rows = self.measures.iter().map(|measure| {
            let [model, constant] = [&measure.model, &measure.constant].map(metric_value);
            [measure.name.clone(), model, constant, measure.better().into()]
        });
        let mut table = Vec::new();
        write_table(&mut table, titles, rows).map_err(|_| fmt::Error)?;
        write!(f, "{}\n\n{}", self.overview(), String::from_utf8_lossy(&table))
    }
}
