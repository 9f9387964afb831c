//! Showing users' text in a terminal.

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

/// The side of its column that a cell keeps to.
#[derive(Clone, Copy, Debug)]
pub enum Align {
    /// As for names.
    Left,
    /// As for numbers.
    Right,
}

/// Writes `rows` under the titles of `columns`, lined up for a terminal.
pub fn write_table<const N: usize>(
    out: &mut impl Write,
    columns: [(&str, Align); N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<()> {
    let titles = columns.map(|(title, _)| title.to_owned());
    let rows: Vec<_> =
        [titles].into_iter().chain(rows).map(|row| row.map(|cell| printable(&cell))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    for row in &rows {
        let mut line = String::new();
        for ((cell, width), (_, align)) in row.iter().zip(widths).zip(columns) {
            let padding = " ".repeat(width - cell.width());
            line.extend(match align {
                Align::Left => [cell, &padding, "  "],
                Align::Right => [&padding, cell, "  "],
            });
        }
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

/// A user's text with its control characters spelled out, so that a terminal does not obey them.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// A number to six significant digits.
pub fn brief(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    let is_plain = rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs());
    if is_plain { rounded.to_string() } else { format!("{rounded:e}") }
}
