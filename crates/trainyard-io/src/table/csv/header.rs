//! Finds the row of names, if there is one. What stands above it is a title.

use foldhash::HashSet;
use trainyard_base::spelling::{self, trim};

use super::sample::{Row, usual_width};
use crate::error::{Error, Place, Result};
use crate::table::cell::{Meaning, Spelling};
use crate::table::{EmptyRows, Options};

/// The header is looked for among this many rows, and held against as many below it.
const ROWS: usize = 50;

pub(super) struct Start {
    pub names: Option<Vec<String>>,
    pub width: usize,
    /// The position of the header among the rows, or else of the first row of data.
    pub row: usize,
}

struct Search<'a> {
    rows: &'a [Row],
    options: &'a Options,
    spelling: Spelling,
    /// The usual number of fields, and how many of them ever hold something.
    width: usize,
    used: usize,
    known_names: HashSet<String>,
    /// The cells of the first rows that the caller knows as categories.
    known_cells: HashSet<&'a str>,
}

/// How a row's cells compare with those below them.
#[derive(Default)]
struct Contrast<'a> {
    words_over_values: usize,
    /// Words over words, by whether they stand again below.
    new_words: usize,
    repeated_words: usize,
    numbers: Vec<&'a str>,
    /// Dates and times over their like.
    times: usize,
}

pub(super) fn find(rows: &[Row], options: &Options, at: impl Fn(&Row) -> Place) -> Result<Start> {
    let search = Search::new(rows, options);
    let header = search.header().map_err(|row| {
        let cause = "the first row may be names or data; say whether there is a header".into();
        Error::AmbiguousTable { place: at(&rows[row]), cause }
    })?;
    let Some(row) = header else {
        let width = search.width;
        let row = rows.iter().position(|row| !row.is_comment() || search.is_data_like(row));
        return Ok(Start { names: None, width, row: row.unwrap_or(0) });
    };
    if let Some(units) = rows.get(row + 1).filter(|next| search.may_be_units(next)) {
        return Err(Error::UnitsRow { place: at(units) });
    }
    let mut names = search.names(row);
    if search.is_one_short(row) {
        // R gives its column of row names no name.
        if !begin_with_row_names(&rows[row + 1..], names.len()) {
            let cause = "the header is one name short; if the rows begin with names of their own, \
                         begin the header with a separator";
            return Err(at(&rows[row]).malformed(cause));
        }
        names.insert(0, String::new());
    }
    let filled = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    names.truncate(search.used.max(filled));
    Ok(Start { width: names.len(), names: Some(names), row })
}

/// Whether the first cells are R's names for the rows, and not the halves of values that hold the
/// separator. R quotes them, or else they are different words or count up.
fn begin_with_row_names(rows: &[Row], other_columns: usize) -> bool {
    let firsts = || rows.iter().map(|row| row.cells[0].as_str());
    let are_different = firsts().collect::<HashSet<_>>().len() == rows.len();
    let are_words = firsts().all(|cell| cell.parse::<f64>().is_err());
    let count_up = firsts().zip(1_usize..).all(|(cell, number)| cell.parse() == Ok(number));
    let are_quoted = rows.iter().all(|row| row.begins_with_quote);
    are_different && (are_quoted || (other_columns > 1 && (are_words || count_up)))
}

impl<'a> Search<'a> {
    fn new(rows: &'a [Row], options: &'a Options) -> Self {
        // numpy's `# y a` has a field more than its rows.
        let plain = rows.iter().filter(|row| !row.is_comment() || rows.iter().all(Row::is_comment));
        let (width, _) = usual_width(plain.map(|row| row.record));
        let usual = rows.iter().filter(|row| row.cells.len() == width);
        let first_cells = rows.iter().take(ROWS).flat_map(|row| &row.cells);
        let first_cells: HashSet<&str> = first_cells.map(String::as_str).collect();
        let categories = options.known.iter().flat_map(|known| &known.categories);
        Self {
            rows,
            options,
            spelling: Spelling::new(options),
            width,
            used: usual.map(Row::filled).max().unwrap_or(1),
            known_names: options.known_names.iter().map(|name| spelling::column(name)).collect(),
            known_cells: categories
                .filter_map(|name| first_cells.get(trim(name)).copied())
                .collect(),
        }
    }

    /// Fails with the row that is in doubt.
    fn header(&self) -> Result<Option<usize>, usize> {
        if self.options.header == Some(false) {
            return Ok(None);
        }
        let is_sure = self.options.header.is_some();
        if let Some(is_header) = self.is_numbered() {
            return if is_header || is_sure { Ok(Some(0)) } else { Err(0) };
        }
        if let Some(row) = self.by_names(is_sure)? {
            return Ok(Some(row));
        }
        for row in self.candidates() {
            if !self.follows_data(row)
                && self.is_unlike_data(row).or(is_sure.then_some(true)).ok_or(row)?
            {
                return Ok(Some(row));
            }
        }
        let forced = self.candidates().find(|&row| !self.follows_data(row)).unwrap_or(0);
        Ok(is_sure.then_some(forced))
    }

    /// Unnamed columns are often saved under their numbers. If the first row may be that, whether
    /// it surely is.
    fn is_numbered(&self) -> Option<bool> {
        let (first, below) = self.rows.split_first()?;
        (0..self.used).all(|at| first.cells.get(at) == Some(&at.to_string())).then_some(())?;
        let mut cells = below.iter().flat_map(|row| &row.cells);
        if self.used > 2 {
            let fractions = cells.clone().filter(|cell| cell.contains(['.', ','])).count();
            let wholes = cells.filter(|cell| cell.parse::<i64>().is_ok()).count();
            let is_by_position = self.options.known.is_some() && self.known_names.is_empty();
            return Some(fractions > if is_by_position { wholes } else { 0 });
        }
        // `0,1` is also an ordinary row, among whole numbers.
        (!below.is_empty() && !cells.any(|cell| cell.parse::<i64>().is_ok())).then_some(false)
    }

    /// The first full row that holds all the known names.
    fn by_names(&self, is_sure: bool) -> Result<Option<usize>, usize> {
        let holds_all =
            |&row: &usize| self.is_full(row) && self.known_names_in(row) == self.known_names.len();
        // A title may repeat the name of a column.
        let is_title = |&row: &usize| self.is_one_short(row) && holds_all(&(row + 1));
        let searched = 0..self.rows.len().min(2 * ROWS);
        let mut rows = searched.filter(|row| holds_all(row) && !is_title(row));
        let Some(row) = rows.next().filter(|&row| row < ROWS && !self.known_names.is_empty())
        else {
            return Ok(None);
        };
        let contrast = self.contrast(row);
        if self.is_known_data(row, &contrast) {
            return Ok(None);
        }
        if row == 0 {
            let are_small_numbers = self.known_names.iter().all(|name| name.parse::<u8>().is_ok());
            let is_in_doubt = are_small_numbers && contrast.words_over_values == 0 && !is_sure;
            return if is_in_doubt { Err(0) } else { Ok(Some(0)) };
        }
        // Further down, a name may also be a cell of data, such as a class.
        let are_numbers = self.known_names.iter().all(|name| name.parse::<f64>().is_ok());
        let is_proved = contrast.words_over_values > 0 || !self.follows_data(row);
        let is_header =
            !are_numbers && is_proved && rows.next().is_none() && contrast.may_be_names();
        Ok(is_header.then_some(row))
    }

    /// The first full row, and then the rows above it that are wide enough, from below. A title or
    /// a row of group names leaves gaps; a header leaves at most its corner empty.
    fn candidates(&self) -> impl Iterator<Item = usize> {
        let searched = self.rows.len().min(ROWS);
        let is_wide = |&row: &usize| self.names(row).len() >= self.used;
        let is_full = |&row: &usize| is_wide(&row) && self.is_full(row);
        let first_full = (0..searched).find(is_full);
        let above = (0..first_full.unwrap_or(searched)).rev();
        first_full
            .into_iter()
            .chain(above.filter(move |row| is_wide(row) || self.is_one_short(*row)))
    }

    /// Whether a row under the header is only dashes and gaps, where no row may be added on a guess.
    /// Real units are words among numbers, and stop reading as such.
    fn may_be_units(&self, row: &Row) -> bool {
        self.options.empty_rows == EmptyRows::Refuse
            && self.width > 1
            && !self.known_cells.contains("-")
            && row.cells.iter().all(|cell| cell.is_empty() || cell == "-")
    }

    /// A row's cells as names, less the `#` that numpy puts before them.
    fn names(&self, row: usize) -> Vec<String> {
        let mut names = self.rows[row].cells.clone();
        if names[0] == "#" && names.len() > self.width {
            names.remove(0);
        } else if let Some(name) = names[0].strip_prefix("# ").filter(|name| !name.contains(' ')) {
            names[0] = name.to_owned();
        }
        names
    }

    fn is_one_short(&self, row: usize) -> bool {
        let is_next_wide = self.rows.get(row + 1).is_some_and(|next| next.cells.len() >= self.used);
        self.rows[row].cells.len() + 1 == self.used && is_next_wide && !self.rows[row].is_comment()
    }

    fn is_full(&self, row: usize) -> bool {
        let names = self.names(row);
        let count = self.used - usize::from(self.is_one_short(row));
        names.get(1..count).is_some_and(|names| names.iter().all(|name| !name.is_empty()))
    }

    fn known_names_in(&self, row: usize) -> usize {
        let names: HashSet<String> =
            self.names(row).iter().map(|name| spelling::column(name)).collect();
        self.known_names.intersection(&names).count()
    }

    fn known_cells_in(&self, row: &Row) -> usize {
        let is_word = |cell: &&String| {
            !matches!(self.spelling.meaning(cell), Meaning::Number(_) | Meaning::Missing)
        };
        row.cells
            .iter()
            .filter(|cell| self.known_cells.contains(cell.as_str()))
            .filter(is_word)
            .count()
    }

    /// Whether a row as wide as the table holds a known category, or a number or time.
    fn is_data_like(&self, row: &Row) -> bool {
        let is_value = |cell: &String| {
            !matches!(self.spelling.meaning(cell), Meaning::Word | Meaning::Missing)
        };
        row.cells.len() == self.width
            && (self.known_cells_in(row) > 0 || row.cells.iter().any(is_value))
    }

    /// Whether some row above this one is data, and so no title.
    fn follows_data(&self, row: usize) -> bool {
        let is_data = |above: usize| {
            let contrast = self.contrast(above);
            let is_like_rest = contrast.repeated_words > 0 || self.is_data_like(&self.rows[above]);
            self.rows[above].cells.len() == self.width
                && is_like_rest
                && contrast.words_over_values == 0
        };
        (0..row).any(is_data)
    }

    /// Whether a row holds more known categories than known names. A text may be both.
    fn is_known_data(&self, row: usize, contrast: &Contrast) -> bool {
        let (categories, names) = (self.known_cells_in(&self.rows[row]), self.known_names_in(row));
        let has_values = !contrast.numbers.is_empty() && contrast.words_over_values == 0;
        let are_all_names = names > 0 && names == self.known_names.len();
        (categories > names && !are_all_names) || (categories >= names.max(1) && has_values)
    }

    /// `None` if it is in doubt.
    fn is_unlike_data(&self, row: usize) -> Option<bool> {
        let contrast = self.contrast(row);
        let has_heading = contrast.words_over_values > 0;
        let is_all_new_words = contrast.is_all_new() && contrast.new_words > 0 && self.is_full(row);
        let Some(known) = &self.options.known else {
            let counts_up = contrast.new_words > 0 && contrast.counts_up();
            return Some(contrast.may_be_names() && (has_heading || is_all_new_words || counts_up));
        };

        // Columns can go by position here, so a row that was taken for names would just be lost.
        let names = self.known_names_in(row);
        let is_remark = self.rows[row].is_comment() && self.known_names.is_empty();
        if is_remark || self.is_known_data(row, &contrast) {
            return Some(false);
        }
        let numbers = contrast.numbers.iter().filter(|cell| self.known_names.contains(**cell));
        let has_name = names > numbers.count();
        if has_name || (has_heading && (contrast.is_all_new() || contrast.counts_up())) {
            return Some(true);
        }
        let mut below = self.rows[row + 1..].iter().take(ROWS);
        let is_data_below =
            below.any(|row| known.categories.is_empty() || self.known_cells_in(row) > 0);
        if is_all_new_words && is_data_below { None } else { Some(false) }
    }

    fn contrast(&self, row: usize) -> Contrast<'a> {
        /// In a wide table, names that are not numbers stand at the ends.
        const COLUMNS: usize = 256;
        let cells = &self.rows[row].cells;
        let cells = &cells[cells.len() - self.names(row).len()..];
        let shift = usize::from(self.is_one_short(row));
        let below = self.rows[row + 1..].iter().take(ROWS);
        let mut contrast = Contrast::default();
        for (at, cell) in cells.iter().enumerate() {
            if at >= COLUMNS && at + COLUMNS < cells.len() {
                continue;
            }
            let mut column = below.clone().filter_map(|row| row.cells.get(at + shift));
            let mut meanings = column.clone().map(|cell| self.spelling.meaning(cell));
            let vote = |cell: &String| match self.spelling.meaning(cell) {
                Meaning::Missing => 0,
                Meaning::Word => -1,
                _ if self.known_cells.contains(cell.as_str()) => -1,
                _ => 1,
            };
            let is_time = |meaning| matches!(meaning, Meaning::Instant(_) | Meaning::Duration(_));
            match self.spelling.meaning(cell) {
                Meaning::Missing => {}
                Meaning::Number(_) | Meaning::Ambiguous | Meaning::Dressed => {
                    contrast.numbers.push(cell)
                }
                time if is_time(time) && (meanings.any(is_time) || below.len() == 0) => {
                    contrast.times += 1
                }
                _ if column.clone().map(vote).sum::<i32>() > 0 => contrast.words_over_values += 1,
                _ if column.any(|other| other == cell) => contrast.repeated_words += 1,
                _ => contrast.new_words += 1,
            }
        }
        contrast
    }
}

impl Contrast<'_> {
    /// Whether no cell is like those below it.
    fn is_all_new(&self) -> bool {
        self.repeated_words == 0 && self.numbers.is_empty() && self.times == 0
    }

    /// Years and pixel numbers can be names, but they are whole and do not repeat.
    fn may_be_names(&self) -> bool {
        let different: HashSet<&&str> = self.numbers.iter().collect();
        let are_whole = !self.numbers.iter().any(|cell| cell.contains(['.', ',']));
        let are_few = self.words_over_values > self.numbers.len() + self.times;
        are_few || (different.len() == self.numbers.len() && are_whole && self.times == 0)
    }

    fn counts_up(&self) -> bool {
        let values = self.numbers.iter().filter_map(|cell| cell.parse::<f64>().ok());
        self.numbers.len() > 2 && values.is_sorted_by(|a, b| *a + 1.0 == *b)
    }
}
