//! Progress on standard error. It is drawn only on a terminal, and cleared when dropped.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar for `total` steps, which are called `unit`.
pub fn bar(unit: &'static str, total: u64) -> ProgressBar {
    styled(ProgressBar::new(total), unit, "{bar:30} {human_pos}/{human_len} {prefix}, {eta} left")
}

/// A count of steps whose total is not known.
pub fn counter(unit: &'static str) -> ProgressBar {
    styled(ProgressBar::no_length(), unit, "{spinner} {human_pos} {prefix}, {elapsed}")
}

/// A sign of life during `work` that has no steps to count.
pub fn spinner(work: &'static str) -> ProgressBar {
    let spinner = styled(ProgressBar::no_length(), work, "{spinner} {prefix}, {elapsed}");
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(200));
    }
    spinner
}

fn styled(bar: ProgressBar, unit: &'static str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{template}  {{wide_msg}}"))
        .expect("the templates above are valid");
    bar.with_style(style).with_prefix(unit).with_finish(ProgressFinish::AndClear)
}
