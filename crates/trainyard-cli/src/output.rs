//! Results go to standard output, and remarks to standard error.
//!
//! `println!` panics when its pipe is closed, so commands print through this module.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Result, ensure};
pub use trainyard_base::terminal::{Align, brief, printable, write_table};
use trainyard_io::Output;

/// Runs `write` on buffered standard output.
pub fn print(write: impl FnOnce(&mut Output) -> Result<()>) -> Result<()> {
    let mut output = Output::create("-")?;
    write(&mut output)?;
    Ok(output.commit()?)
}

/// Prints a report, on standard error if a file has taken standard output.
pub fn print_report(text: &str, is_taken: bool) -> Result<()> {
    if is_taken {
        return Ok(io::stderr().write_all(text.as_bytes())?);
    }
    print(|out| Ok(out.put(text.as_bytes())?))
}

/// Prints `value` as JSON.
pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    print(|out| {
        serde_json::to_writer_pretty(&mut *out, value).map_err(io::Error::from)?;
        Ok(writeln!(out)?)
    })
}

/// Tells the user something that is no part of the result.
pub fn note(message: impl Display) {
    // A remark that nobody reads is no reason to fail.
    let _ = writeln!(io::stderr(), "note: {message}");
}

/// Fails if more than one of `inputs` is `-`, since the second would find nothing left.
pub fn check_standard_input(inputs: impl IntoIterator<Item: AsRef<Path>>) -> Result<()> {
    let count = inputs.into_iter().filter(|path| path.as_ref() == Path::new("-")).count();
    ensure!(count <= 1, "only one file can be `-`, standard input");
    Ok(())
}

/// A share as a percentage that shows zero only for zero.
pub fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.0005 { "<0.1%".into() } else { format!("{:.1}%", 100.0 * share) }
}

/// The first `most` of a user's `names`, each cut to a length that fits a line.
pub fn listed(names: &[String], most: usize) -> String {
    const LETTERS: usize = 24;
    let cut = |name: &String| match name.char_indices().nth(LETTERS) {
        Some((end, _)) => printable(&name[..end]) + "…",
        None => printable(name),
    };
    let rest = (names.len() > most).then(|| "…".to_owned());
    names.iter().take(most).map(cut).chain(rest).collect::<Vec<_>>().join(", ")
}
