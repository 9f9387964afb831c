use std::path::{Path, PathBuf};

use crate::error::{Place, Position};

/// How many rows were read, and where each stands in its file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rows {
    path: PathBuf,
    are_lines: bool,
    count: usize,
    /// The first row of each run of consecutive numbers, and its number.
    runs: Vec<(usize, u64)>,
}

impl Rows {
    /// Rows are numbered by their lines if `are_lines`.
    pub(super) fn new(path: &Path, are_lines: bool) -> Self {
        Self { path: path.to_owned(), are_lines, count: 0, runs: Vec::new() }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.count
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The file as a whole, for messages.
    pub fn file(&self) -> Place {
        Place::file(&self.path)
    }

    /// The file and line of a row, for messages. In a typed table it is the row's own number.
    pub fn place(&self, row: usize) -> Place {
        let run = self.runs[..self.runs.partition_point(|run| run.0 <= row)].last();
        let position = if self.are_lines { Position::Line } else { Position::Row };
        let number = run.map(|&(first, number)| number + (row - first) as u64);
        Place::new(&self.path, number.map_or(Position::File, position))
    }

    /// Adds a row for each of `numbers`.
    pub(super) fn extend(&mut self, numbers: impl IntoIterator<Item = u64>) {
        numbers.into_iter().for_each(|number| self.extend_run(number, 1));
    }

    /// Adds `count` rows with the numbers from `number` on.
    pub(super) fn extend_run(&mut self, number: u64, count: usize) {
        let next = self.runs.last().map(|&(first, start)| start + (self.count - first) as u64);
        if next != Some(number) {
            self.runs.push((self.count, number));
        }
        self.count += count;
    }
}
