//! CSV output.

use std::ops::Range;

use ndarray::ArrayView1;
use rayon::prelude::*;

use crate::Output;
use crate::element::push_float;
use crate::error::Result;

/// One column of the rows to be written.
#[derive(Clone, Copy, Debug)]
pub enum Cells<'a> {
    /// Numbers, in the shortest digits that read back as the same `f64`.
    Numbers(ArrayView1<'a, f64>),
    /// Categories.
    Text {
        /// The categories' names.
        names: &'a [String],
        /// Each row's position in `names`.
        codes: &'a [usize],
    },
}

/// Writes a CSV file. A text that a spreadsheet would run as a formula gets an apostrophe before it.
#[derive(Debug)]
pub struct Writer {
    output: Output,
    width: usize,
}

impl Writer {
    /// Writes the header.
    pub fn new(mut output: Output, names: &[impl AsRef<str>]) -> Result<Self> {
        let fields: Vec<String> = names.iter().map(|name| field(name.as_ref())).collect();
        output.put((fields.join(",") + "\n").as_bytes())?;
        Ok(Self { output, width: names.len() })
    }

    /// Appends rows, given as one equally long column for each name.
    pub fn write(&mut self, columns: &[Cells]) -> Result<()> {
        const BLOCK_CELLS: usize = 1 << 13;
        let length = |cells: &Cells| match cells {
            Cells::Numbers(values) => Some(values.len()),
            Cells::Text { names, codes } => {
                codes.iter().all(|&code| code < names.len()).then_some(codes.len())
            }
        };
        let rows = columns.first().and_then(length).unwrap_or(0);
        if columns.len() != self.width || columns.iter().any(|cells| length(cells) != Some(rows)) {
            let width = self.width;
            let cause = format!("expected {width} equally long columns, and a name for every code");
            return Err(self.output.error(cause));
        }
        // Only alone on its line does an empty cell need quotes to be seen.
        let field =
            |text: &str| if text.is_empty() && self.width > 1 { "".into() } else { field(text) };
        let fields: Vec<Vec<String>> = (columns.iter())
            .map(|cells| match cells {
                Cells::Numbers(_) => Vec::new(),
                Cells::Text { names, .. } => names.iter().map(|name| field(name)).collect(),
            })
            .collect();
        let step = BLOCK_CELLS.div_ceil(self.width.max(1));
        let block = |start: usize| lines(columns, &fields, start..rows.min(start + step));
        if rows <= step {
            return self.output.put(&block(0));
        }
        let starts: Vec<usize> = (0..rows).step_by(step).collect();
        for starts in starts.chunks(4 * rayon::current_num_threads()) {
            let blocks: Vec<Vec<u8>> = starts.par_iter().copied().map(block).collect();
            blocks.iter().try_for_each(|block| self.output.put(block))?;
        }
        Ok(())
    }

    /// Puts the file in place; see [`Output::commit`].
    pub fn commit(self) -> Result<()> {
        self.output.commit()
    }
}

fn lines(columns: &[Cells], fields: &[Vec<String>], rows: Range<usize>) -> Vec<u8> {
    let mut text = Vec::with_capacity(rows.len() * columns.len() * 20);
    for row in rows {
        for (cells, fields) in columns.iter().zip(fields) {
            match cells {
                Cells::Numbers(values) => push_float(&mut text, values[row]),
                Cells::Text { codes, .. } => text.extend_from_slice(fields[codes[row]].as_bytes()),
            }
            text.push(b',');
        }
        text.pop();
        text.push(b'\n');
    }
    text
}

fn field(text: &str) -> String {
    let is_harmless = text.len() == 1 || text.parse::<f64>().is_ok_and(f64::is_finite);
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && !is_harmless;
    let guard = if is_formula { "'" } else { "" };
    // Some spreadsheets also split at semicolons and tabs, which would start a new cell.
    if text.is_empty() || text.contains([',', ';', '"', '\t', '\r', '\n']) {
        format!("\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        format!("{guard}{text}")
    }
}
