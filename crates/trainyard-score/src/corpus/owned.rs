//! A report that outlives the texts that were scored.

use super::report::Report;

self_cell::self_cell!(
    struct WithTexts {
        owner: String,
        #[covariant]
        dependent: Report,
    }

    impl {Debug}
);

/// A [`Report`] with its own copy of the ids and texts, from [`Report::into_owned`].
#[derive(Debug)]
pub struct OwnedReport(WithTexts);

impl OwnedReport {
    /// The report.
    pub fn report(&self) -> &Report<'_> {
        self.0.borrow_dependent()
    }
}

impl Report<'_> {
    /// Copies the ids and texts that the report borrows, so that it can be kept without them.
    pub fn into_owned(self) -> OwnedReport {
        // One string holds them all, since a corpus can have millions.
        let mut texts = String::new();
        let report = self.map_texts(&mut |text| {
            texts.push_str(text);
            text
        });
        OwnedReport(WithTexts::new(texts, |texts| {
            let mut rest = texts.as_str();
            report.map_texts(&mut |text| {
                let copy;
                (copy, rest) = rest.split_at(text.len());
                copy
            })
        }))
    }
}
